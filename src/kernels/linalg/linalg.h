// SPDX-License-Identifier: Apache-2.0
// The kernels of factorisations and solves. All compute in double precision.
#pragma once

#include <optional>

#include "kernels/kernels.h"

namespace tenzr::kernels {

// Computes a primitive that has the trait kFactorization. `types` are those of its results. It
// gives nothing if LAPACK is missing or cannot take these matrices.
std::optional<Tensors> Factorize(const Primitive& primitive, const Tensors& operands,
                                 const std::vector<ArrayType>& types);

// For each dense square matrix of float64 or complex128: its eigenvalues, and then if they are
// wanted its eigenvectors as the columns of a matrix. Returns false if LAPACK cannot be used.
bool Eig(const Tensor& a, bool has_vectors, std::complex<double>* results);

}  // namespace tenzr::kernels
