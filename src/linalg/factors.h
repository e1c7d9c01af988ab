// SPDX-License-Identifier: Apache-2.0
// LU factors, and solving with triangles.
#pragma once

#include "linalg/operands.h"
#include "tenzr/plax/plax.h"

namespace tenzr::linalg {

// plax::TriangularSolve from the left, where `b` has the batch of both.
Array Substitute(const Array& a, const Array& b, const TriangularSolveAttrs& attrs);

// a[permutation] = L U.
struct Factors {
  explicit Factors(const Array& a);

  Array Solve(const Array& b) const;
  Array Inverse() const;
  // The diagonal of U, negated for each swap of rows: its product is the determinant.
  Array SignedDiagonal() const;

  Array packed, pivots, permutation;
};

}  // namespace tenzr::linalg
