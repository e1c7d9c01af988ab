// SPDX-License-Identifier: Apache-2.0
// Transposing a matrix in blocks that fit in vector registers.
#pragma once

#include <algorithm>
#include <utility>

#include "kernels/vectorize.h"

namespace tenzr::kernels {

// A square whose rows are vectors. Interleaving its halves as often as its side has bits transposes
// it.
template <class T, size_t... kI>
TENZR_INLINE void TransposeSquare(const T* from, int64_t from_row, T* to, int64_t to_row,
                                  std::index_sequence<kI...>) {
  constexpr int kSide = sizeof...(kI), kHalf = kSide / 2;
  typedef T Row __attribute__((vector_size(kSide * sizeof(T)), aligned(sizeof(T)), may_alias));
  Row rows[kSide] = {*reinterpret_cast<const Row*>(from + kI * from_row)...};
#pragma GCC unroll 4
  for (int round = 1; round < kSide; round *= 2) {
    const Row old[kSide] = {rows[kI]...};
#pragma GCC unroll 8
    for (int i = 0; i < kHalf; ++i) {
      rows[2 * i] = __builtin_shufflevector(old[i], old[kHalf + i], (kI / 2 + kI % 2 * kSide)...);
      rows[2 * i + 1] =
          __builtin_shufflevector(old[i], old[kHalf + i], (kHalf + kI / 2 + kI % 2 * kSide)...);
    }
  }
  ((*reinterpret_cast<Row*>(to + kI * to_row) = rows[kI]), ...);
}

// to[i, j] = from[j, i] for `rows` by `columns` results of 4 or 8 bytes, given the rows' strides.
// The last squares overlap their neighbours.
template <class T, int64_t kBytes>
TENZR_INLINE void TransposeMatrix(const T* from, int64_t from_row, T* to, int64_t to_row,
                                  int64_t rows, int64_t columns) {
  constexpr int64_t kSide = kBytes / sizeof(T), kLine = 64 / sizeof(T);
  if (std::min(rows, columns) < kSide) {
    if constexpr (kBytes > 16) {
      return TransposeMatrix<T, 16>(from, from_row, to, to_row, rows, columns);
    }
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) to[i * to_row + j] = from[j * from_row + i];
    }
    return;
  }
  // Rows that lie far apart evict one another, so each cache line of `to` is written at one time.
  for (int64_t line = 0; line < columns; line += kLine) {
    for (int64_t row = 0; row < rows; row += kSide) {
      for (int64_t column = line; column < std::min(line + kLine, columns); column += kSide) {
        const int64_t i = std::min(row, rows - kSide), j = std::min(column, columns - kSide);
        TransposeSquare(from + j * from_row + i, from_row, to + i * to_row + j, to_row,
                        std::make_index_sequence<kSide>());
      }
    }
  }
}

}  // namespace tenzr::kernels
