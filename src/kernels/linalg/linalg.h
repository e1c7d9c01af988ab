// SPDX-License-Identifier: Apache-2.0
// The kernels of factorisations and solves. All compute in double precision.
#pragma once

#include "kernels/kernels.h"

namespace tenzr::kernels {

// Computes a primitive that has the trait kFactorization. `types` are those of its results.
using Factorizer = Tensors (*)(const Primitive& primitive, Tensors operands,
                               const std::vector<ArrayType>& types);

// Matrices go to LAPACK or, if that cannot be used, to the fallback.
Tensors Factorize(const Primitive& primitive, Tensors operands,
                  const std::vector<ArrayType>& types);

// The fallback runs the primitive's expansion, which takes layers that are built on this one. So
// the interpreter supplies it, as the library is loaded.
void SetFactorizationFallback(Factorizer fallback);

}  // namespace tenzr::kernels
