// SPDX-License-Identifier: Apache-2.0
// The order of rows of keys, for compiled code.
#pragma once

#include <cstddef>

#include "tenzr/common/dtype.h"

namespace tenzr::kernels {

// For each of `rows` dense rows of `length` keys, the positions of the first `count` in a stable
// sort. It is plain data, which compiled code holds as a constant.
struct SortRows {
  int64_t rows, length, count;
  DType dtype;  // Neither a 16-bit float nor complex.
  bool descending;
  int16_t unused = 0;
  int32_t tasks = 1;

  // The same with `tasks` chosen.
  SortRows Scheduled(int64_t threads) const;
  // Of a key or a position, as the scratch memory holds them.
  int64_t WordBytes() const { return SizeOf(dtype) <= 4 && length <= UINT32_MAX ? 4 : 8; }
  int64_t ScratchBytes() const;
  // Allocates nothing.
  void Run(const void* keys, int64_t* positions, std::byte* scratch) const;
};

}  // namespace tenzr::kernels
