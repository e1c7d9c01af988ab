// SPDX-License-Identifier: Apache-2.0
// Diagonalising real matrices of two diagonals by shifted QR steps.
#pragma once

#include "kernels/linalg/matrix.h"

namespace tenzr::kernels {

// The largest element is about 1. Vectors are rows of matrices, which may have no columns.
struct Band {
  explicit Band(int64_t size) : diagonal(size), beside(size - 1) {}
  std::vector<double> diagonal, beside;
};

// Each leaves the values on the diagonal in no order, and rotates the vectors along, starting from
// the identity. False if the steps do not converge.
bool DiagonalizeSymmetric(Band& band, const Matrix<double>& vectors);
bool DiagonalizeUpper(Band& band, const Matrix<double>& left, const Matrix<double>& right);

}  // namespace tenzr::kernels
