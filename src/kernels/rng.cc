// SPDX-License-Identifier: Apache-2.0
// rng_bit_generator: Threefry and Philox, with XLA's counters and order of words.

#include "kernels/rng.h"

#include <array>
#include <bit>

#include "common/lists.h"
#include "kernels/elementwise.h"
#include "kernels/families.h"
#include "kernels/parallel.h"
#include "kernels/vectorize.h"

namespace tenzr::kernels {
namespace {

constexpr int64_t kWorkPerBlock = 32;

constexpr uint32_t Low(uint64_t x) { return static_cast<uint32_t>(x); }
constexpr uint32_t High(uint64_t x) { return static_cast<uint32_t>(x >> 32); }

struct Pair {
  uint32_t x, y;
};

TENZR_INLINE Pair Threefry(uint64_t key, uint32_t x, uint32_t y) {
  constexpr int kRotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  const uint32_t keys[] = {Low(key), High(key), Low(key) ^ High(key) ^ 0x1BD11BDA};
  x += keys[0];
  y += keys[1];
#pragma GCC unroll 5
  for (uint32_t group = 1; group <= 5; ++group) {
#pragma GCC unroll 4
    for (int round = 0; round < 4; ++round) {
      x += y;
      y = std::rotl(y, kRotations[(group - 1) % 2][round]) ^ x;
    }
    x += keys[group % 3];
    y += keys[(group + 1) % 3] + group;
  }
  return {x, y};
}

std::array<uint32_t, 4> Philox(uint64_t key, uint64_t low, uint64_t high) {
  std::array<uint32_t, 4> x = {Low(low), High(low), Low(high), High(high)};
  for (uint32_t round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53} * x[0];
    const uint64_t second = uint64_t{0xCD9E8D57} * x[2];
    x = {High(second) ^ x[1] ^ (Low(key) + round * 0x9E3779B9), Low(second),
         High(first) ^ x[3] ^ (High(key) + round * 0xBB67AE85), Low(first)};
  }
  return x;
}

// Each generator fills `words`, which is u32 or u64, and advances the state.
void FillByThreefry(uint64_t* state, const Tensor& words) {
  // The two words of a block are neighbours along the first even axis, or else the longest.
  const Ints& dims = words.dims();
  auto axis = std::ranges::find_if(dims, [](int64_t size) { return size % 2 == 0; });
  if (axis == dims.end()) axis = std::ranges::max_element(dims);
  const bool is_wide = words.type.dtype == DType::kUInt64;
  const int64_t length = is_wide ? 2 * words.size() : dims.empty() ? 1 : *axis;
  const int64_t inner = is_wide || dims.empty() ? 1 : Product(Ints(axis + 1, dims.end()));
  const int64_t pairs = CeilDiv(length, 2);
  const int64_t blocks =
      is_wide || words.size() == 0 ? words.size() : words.size() / length * pairs;
  ParallelFor(blocks, kWorkPerBlock, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const Pair block = Threefry(state[0], Low(state[1] + i), High(state[1] + i));
      const int64_t along = i / inner % pairs * 2;
      uint32_t* out =
          words.data<uint32_t>() + (i / inner / pairs * length + along) * inner + i % inner;
      out[0] = block.x;
      if (along + 1 < length) out[inner] = block.y;
    }
  });
  state[1] += blocks;
}

void FillByPhilox(uint64_t* state, bool has_long_counter, const Tensor& words) {
  const int64_t count = words.type.NumBytes() / 4;
  const int64_t blocks = CeilDiv(count, 4);
  const uint64_t high = state[has_long_counter ? 2 : 0];
  const auto carry = [&](uint64_t step) { return state[1] + step < step ? 1 : 0; };
  ParallelFor(blocks, kWorkPerBlock, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const auto block = Philox(state[0], state[1] + i, high + carry(i));
      std::copy_n(block.begin(), std::min<int64_t>(4, count - 4 * i),
                  words.data<uint32_t>() + 4 * i);
    }
  });
  if (has_long_counter) state[2] += carry(blocks);
  state[1] += blocks;
}

TENZR_INLINE uint32_t Folded(uint64_t key, uint32_t position) {
  const Pair block = Threefry(key, 0, position);
  return block.x ^ block.y;
}

TENZR_INLINE void FoldedBlocks(uint64_t key, uint32_t begin, size_t count, uint32_t* words) {
#pragma omp simd
  for (size_t i = 0; i < count; ++i) words[i] = Folded(key, begin + static_cast<uint32_t>(i));
}

}  // namespace

Tensor ThreefryWords(uint32_t first, uint32_t second, const Shape& shape) {
  Tensor words = Tensor::Allocate({shape, DType::kUInt32});
  ParallelFor(words.size(), kWorkPerBlock / 4, [&](int64_t begin, int64_t end) {
    ForHost<&FoldedBlocks>()(uint64_t{second} << 32 | first, begin, end - begin,
                             words.data<uint32_t>() + begin);
  });
  return words;
}

Tensors RngBitGenerator(Tensor state, const RngAttrs& attrs) {
  state = Writable(std::move(state));
  const int64_t size = SizeOf(attrs.type.dtype);
  Tensor words = Tensor::Allocate({attrs.type.shape, size == 8 ? DType::kUInt64 : DType::kUInt32});
  if (attrs.algorithm == RngAlgorithm::kThreeFry) {
    FillByThreefry(state.data<uint64_t>(), words);
  } else {
    FillByPhilox(state.data<uint64_t>(), state.size() == 3, words);
  }
  return {std::move(state),
          {attrs.type, Converted(std::move(words), detail::IntegerOfSize(size, false)).buffer}};
}

}  // namespace tenzr::kernels
