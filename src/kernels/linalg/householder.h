// SPDX-License-Identifier: Apache-2.0
// Reflections H = I - scale v v^H, in LAPACK's convention. Vectors are rows, to be contiguous.
#pragma once

#include "kernels/linalg/matrix.h"

namespace tenzr::kernels {

// The product H_0 H_1 ... of reflections, each of which leaves one more leading element alone.
template <class T>
class Reflections {
 public:
  // Vector j lives in row j of `vectors`, from column j on.
  explicit Reflections(Matrix<T> vectors)
      : vectors_(std::move(vectors)), scales_(std::min(vectors_.rows, vectors_.columns)) {}

  // Turns the x that is in the place of vector j into that vector, whose first element is 1.
  // Returns the real r of H_j^H x = (r, 0, ...).
  double Make(int64_t j);

  T scale(int64_t j) const { return scales_[j]; }

  // x = (H_begin ... H_end-1)^H x for each row x.
  void ApplyAdjoint(int64_t begin, int64_t end, const Matrix<T>& rows) const;
  // x = H_0 H_1 ... x for each row x.
  void Apply(const Matrix<T>& rows) const;

 private:
  void ApplyBlock(int64_t begin, int64_t end, bool adjoint, const Matrix<T>& rows) const;

  Matrix<T> vectors_;
  std::vector<T> scales_;
};

}  // namespace tenzr::kernels
