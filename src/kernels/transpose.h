// SPDX-License-Identifier: Apache-2.0
// Transposing a matrix in blocks that fit in vector registers.
#pragma once

#include <cstring>

#include "kernels/vectorize.h"

namespace tenzr::kernels {

// A square of 16-byte rows. Interleaving its halves as often as its side has bits transposes it.
template <class T>
TENZR_INLINE void TransposeSquare(const T* from, int64_t from_row, T* to, int64_t to_row) {
  constexpr int kSide = 16 / sizeof(T);
  typedef T Row __attribute__((vector_size(16)));
  Row r[kSide];
#pragma GCC unroll 4
  for (int i = 0; i < kSide; ++i) std::memcpy(&r[i], from + i * from_row, 16);
  if constexpr (kSide == 2) {
    const Row first = __builtin_shufflevector(r[0], r[1], 0, 2);
    r[1] = __builtin_shufflevector(r[0], r[1], 1, 3);
    r[0] = first;
  } else {
#pragma GCC unroll 2
    for (int round = 0; round < 2; ++round) {
      const Row a = r[0], b = r[1], c = r[2], d = r[3];
      r[0] = __builtin_shufflevector(a, c, 0, 4, 1, 5);
      r[1] = __builtin_shufflevector(a, c, 2, 6, 3, 7);
      r[2] = __builtin_shufflevector(b, d, 0, 4, 1, 5);
      r[3] = __builtin_shufflevector(b, d, 2, 6, 3, 7);
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < kSide; ++i) std::memcpy(to + i * to_row, &r[i], 16);
}

// to[i, j] = from[j, i] for `rows` by `columns` results of 4 or 8 bytes, given the rows' strides.
template <class T>
TENZR_INLINE void TransposeMatrix(const T* from, int64_t from_row, T* to, int64_t to_row,
                                  int64_t rows, int64_t columns) {
  constexpr int64_t kSide = 16 / sizeof(T);
  for (int64_t j = 0; j < columns; j += kSide) {
    int64_t i = 0;
    for (; j + kSide <= columns && i + kSide <= rows; i += kSide) {
      TransposeSquare(from + j * from_row + i, from_row, to + i * to_row + j, to_row);
    }
    for (; i < rows; ++i) {
      for (int64_t k = j; k < j + kSide && k < columns; ++k)
        to[i * to_row + k] = from[k * from_row + i];
    }
  }
}

}  // namespace tenzr::kernels
