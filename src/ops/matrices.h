// SPDX-License-Identifier: Apache-2.0
// Shorthand for batches of matrices, which lie along the last two axes.
#pragma once

#include "ops/axes.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"

namespace tenzr {

inline int64_t NumRows(const Array& x) { return x.shape().Dim(-2); }
inline int64_t NumColumns(const Array& x) { return x.shape().Dim(-1); }

inline Array Rows(const Array& x, int64_t begin, int64_t end) {
  return SliceAlong(x, x.shape().Rank() - 2, begin, end);
}
inline Array Columns(const Array& x, int64_t begin, int64_t end) {
  return SliceAlong(x, x.shape().Rank() - 1, begin, end);
}

// With zeros below and to the right, up to this size.
inline Array Enlarged(const Array& x, int64_t rows, int64_t columns) {
  const int64_t rank = x.shape().Rank();
  return PadAlong(PadAlong(x, 0, rank - 2, 0, rows - NumRows(x)), 0, rank - 1, 0,
                  columns - NumColumns(x));
}

inline Array Adjoint(const Array& x) { return Conj(SwapAxes(x, -1, -2)); }
inline Array MainDiagonal(const Array& x) { return Diagonal(x, 0, -2, -1); }
// One matrix of booleans, true on the diagonal.
inline Array OnDiagonal(const Array& x) {
  return Array::Eye(NumRows(x), NumColumns(x), DType::kBool);
}
inline Array AsRow(const Array& vectors) { return ExpandDims(vectors, -2); }
inline Array AsColumn(const Array& vectors) { return ExpandDims(vectors, -1); }

}  // namespace tenzr
