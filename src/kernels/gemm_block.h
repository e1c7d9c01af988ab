// SPDX-License-Identifier: Apache-2.0
// One thread's part of a matrix product.
#pragma once

#include "tenzr/common/dtype.h"

namespace tenzr::kernels {

// c = a b for one matrix, or for a rectangle of its result. Strides count elements.
struct Block {
  const void* a;
  const void* b;
  void* c;
  int64_t m, n, k;
  int64_t a_row, a_column, b_row, b_column, c_row;
  // If set, offsets that take the place of a's strides.
  const int64_t* a_rows = nullptr;
  const int64_t* a_columns = nullptr;
};

// Six rows of 64 bytes of results fill 12 of AVX2's 16 registers, or 24 of NEON's 32. With AVX-512,
// a row has up to four vectors.
inline constexpr int kTileRows = 6;

struct BlockLoop {
  void (*run)(const Block&);
  int64_t tile_columns;
};

// The loop for any rectangle of this product.
BlockLoop FindBlockLoop(DType dtype, const Block& whole);

}  // namespace tenzr::kernels
