// SPDX-License-Identifier: Apache-2.0
// The kernels of factorisations and solves. All compute in double precision.
#pragma once

#include "kernels/kernels.h"

namespace tenzr::kernels {

Tensor Cholesky(Tensor a, const CholeskyAttrs& attrs);
Tensor TriangularSolve(Tensor a, Tensor b, const TriangularSolveAttrs& attrs);

// The results of lu, qr, eigh or svd.
Tensors Decompose(const Primitive& primitive, Tensor a, const std::vector<ArrayType>& types);

// These fill `results`. All is dense and in double precision, and `a` is not empty.
void Lu(const Tensor& a, const Tensors& results);
void Qr(const Tensor& a, QrMode mode, const Tensors& results);
void Eigh(const Tensor& a, bool lower, const Tensors& results);
void Svd(const Tensor& a, const Tensors& results);

}  // namespace tenzr::kernels
