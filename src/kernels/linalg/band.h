// SPDX-License-Identifier: Apache-2.0
// Diagonalising small real matrices of two diagonals by shifted QR steps.
#pragma once

#include <cstdint>
#include <span>

namespace tenzr::kernels::small {

// The largest element is about 1.
struct Band {
  std::span<double> diagonal, beside;
};

// A square matrix with a vector in each row. If the vectors are not wanted, its size is 0.
struct Vectors {
  double* data;
  int64_t size;
};

// Each leaves the values on the diagonal in no order, and rotates the vectors along, starting from
// the identity. False if the steps do not converge.
bool DiagonalizeSymmetric(Band& band, const Vectors& vectors);
bool DiagonalizeUpper(Band& band, const Vectors& left, const Vectors& right);

}  // namespace tenzr::kernels::small
