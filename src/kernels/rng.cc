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
  const uint32_t keys[] = {Low(key), High(key), Low(key) ^ High(key) ^ kThreefryParity};
  x += keys[0];
  y += keys[1];
#pragma GCC unroll 5
  for (uint32_t group = 1; group <= 5; ++group) {
#pragma GCC unroll 4
    for (int round = 0; round < 4; ++round) {
      x += y;
      y = std::rotl(y, kThreefryRotations[(group - 1) % 2][round]) ^ x;
    }
    x += keys[group % 3];
    y += keys[(group + 1) % 3] + group;
  }
  return {x, y};
}

std::array<uint32_t, 4> Philox(uint64_t key, uint64_t low, uint64_t high) {
  std::array<uint32_t, 4> x = {Low(low), High(low), Low(high), High(high)};
  for (uint32_t round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{kPhiloxFactors[0]} * x[0];
    const uint64_t second = uint64_t{kPhiloxFactors[1]} * x[2];
    x = {High(second) ^ x[1] ^ (Low(key) + round * kPhiloxSteps[0]), Low(second),
         High(first) ^ x[3] ^ (High(key) + round * kPhiloxSteps[1]), Low(first)};
  }
  return x;
}

// Each generator writes the words of some blocks.
void FillByThreefry(const RandomWords& plan, const uint64_t* state, int64_t begin, int64_t end,
                    uint32_t* words) {
  const int64_t length = plan.length;
  const int64_t stride = plan.stride;
  const int64_t pairs = CeilDiv(length, 2);
  for (int64_t i = begin; i < end; ++i) {
    const Pair block = Threefry(state[0], Low(state[1] + i), High(state[1] + i));
    const int64_t along = i / stride % pairs * 2;
    uint32_t* out = words + (i / stride / pairs * length + along) * stride + i % stride;
    out[0] = block.x;
    if (along + 1 < length) out[stride] = block.y;
  }
}

uint64_t CarryOf(uint64_t counter, uint64_t step) { return counter + step < step ? 1 : 0; }

void FillByPhilox(const RandomWords& plan, const uint64_t* state, int64_t begin, int64_t end,
                  uint32_t* words) {
  const uint64_t high = state[plan.state_size == 3 ? 2 : 0];
  for (int64_t i = begin; i < end; ++i) {
    const auto block = Philox(state[0], state[1] + i, high + CarryOf(state[1], i));
    std::copy_n(block.begin(), std::min<int64_t>(4, plan.count - 4 * i), words + 4 * i);
  }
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

RandomWords RandomWords::Of(RngAlgorithm algorithm, int64_t state_size, const ArrayType& words) {
  const int64_t count = words.NumBytes() / 4;
  RandomWords plan = {count, CeilDiv(count, 4), count, 1, algorithm, state_size};
  if (algorithm == RngAlgorithm::kThreeFry && count > 0) {
    const Ints& dims = words.shape.Dims();
    if (SizeOf(words.dtype) == 4 && !dims.empty()) {
      // It is the first even axis, or else the longest.
      auto axis = std::ranges::find_if(dims, [](int64_t size) { return size % 2 == 0; });
      if (axis == dims.end()) axis = std::ranges::max_element(dims);
      plan.length = *axis;
      plan.stride = Product(Ints(axis + 1, dims.end()));
    }
    plan.blocks = count / plan.length * CeilDiv(plan.length, 2);
  }
  return plan;
}

Tensors RngBitGenerator(Tensor state, const RngAttrs& attrs) {
  state = Dense(std::move(state));
  const int64_t size = SizeOf(attrs.type.dtype);
  Tensor next = Tensor::Allocate(state.type);
  Tensor words = Tensor::Allocate({attrs.type.shape, size == 8 ? DType::kUInt64 : DType::kUInt32});
  const auto plan = RandomWords::Of(attrs.algorithm, state.size(), words.type);
  const bool is_threefry = plan.algorithm == RngAlgorithm::kThreeFry;
  const auto* now = state.data<uint64_t>();
  ParallelFor(plan.blocks, kWorkPerBlock, [&](int64_t begin, int64_t end) {
    (is_threefry ? FillByThreefry : FillByPhilox)(plan, now, begin, end, words.data<uint32_t>());
  });
  auto* then = next.data<uint64_t>();
  std::copy_n(now, plan.state_size, then);
  then[1] += plan.blocks;
  if (!is_threefry && plan.state_size == 3) then[2] += CarryOf(now[1], plan.blocks);
  return {std::move(next),
          {attrs.type, Converted(std::move(words), detail::IntegerOfSize(size, false)).buffer}};
}

}  // namespace tenzr::kernels
