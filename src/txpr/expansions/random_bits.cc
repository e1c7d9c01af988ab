// SPDX-License-Identifier: Apache-2.0
// rng_bit_generator as arithmetic on its counters, with XLA's order of words.

#include "common/lists.h"
#include "txpr/expansions/expansions.h"
#include "txpr/expansions/threefry.h"

namespace tenzr::expansions {
namespace {

using enum OpCode;

Value LowWord(const Value& x) { return x.As(DType::kUInt32); }
Value HighWord(const Value& x) { return LowWord(x >> 32); }

Values ThreefryBlocks(const Value& key, const Value& counters) {
  const auto [x, y] = Threefry(LowWord(key), HighWord(key), LowWord(counters), HighWord(counters));
  return {x, y};
}

Values PhiloxBlocks(const Value& key, const Value& low, const Value& high) {
  Values x = {LowWord(low), HighWord(low), LowWord(high), HighWord(high)};
  for (uint32_t round = 0; round < 10; ++round) {
    const Value first = x[0].As(DType::kUInt64) * 0xD2511F53;
    const Value second = x[2].As(DType::kUInt64) * 0xCD9E8D57;
    x = {HighWord(second) ^ x[1] ^ (LowWord(key) + round * 0x9E3779B9), LowWord(second),
         HighWord(first) ^ x[3] ^ (HighWord(key) + round * 0xBB67AE85), LowWord(first)};
  }
  return x;
}

// How the 32-bit words of a result are laid out.
struct WordLayout {
  WordLayout(bool is_threefry, const ArrayType& type)
      : count(type.shape.NumElements() * (SizeOf(type.dtype) == 8 ? 2 : 1)),
        blocks((count + 3) / 4),
        length(count) {
    if (!is_threefry || count == 0) return;
    const Ints& dims = type.shape.Dims();
    if (SizeOf(type.dtype) < 8 && !dims.empty()) {
      // It is the first even axis, or else the longest.
      auto axis = std::ranges::find_if(dims, [](int64_t size) { return size % 2 == 0; });
      if (axis == dims.end()) axis = std::ranges::max_element(dims);
      length = *axis;
      stride = Product(Ints(axis + 1, dims.end()));
    }
    blocks = count / length * ((length + 1) / 2);
  }

  Value InOrder(Values words) const {
    const int64_t outer = count / length / stride, along = blocks / outer / stride;
    for (Value& word : words) word = word.Reshaped({outer, along, 1, stride});
    const Value joined = Apply(kConcatenate, words, ConcatenateAttrs{2});
    return Slice(joined.Reshaped({outer, along * std::ssize(words), stride}), 1, 0, length);
  }

  int64_t count;
  int64_t blocks;              // Each takes one step of the counter.
  int64_t length, stride = 1;  // The words of a block are neighbours along such an axis.
};

}  // namespace

Values RandomBitsFromCounters(const Primitive& primitive, const Values& in, const Types&) {
  const auto& [algorithm, type] = primitive.As<RngAttrs>();
  const int64_t size = SizeOf(type.dtype);
  const bool is_threefry = algorithm == RngAlgorithm::kThreeFry;
  const WordLayout plan(is_threefry, type);
  Values state;
  for (int64_t i = 0; i < in[0].size(); ++i) state.push_back(Slice(in[0], 0, i, 1));
  // Philox's counter has 128 bits. With a short state, the upper half starts at the key.
  const auto upper = [&](const Value& lower) {
    return state[state.size() == 3 ? 2 : 0] + (lower < state[1]).As(DType::kUInt64);
  };
  Values next = state;
  next[1] = state[1] + static_cast<double>(plan.blocks);
  if (!is_threefry && state.size() == 3) next[2] = upper(next[1]);
  const Value next_state = Apply(kConcatenate, next, ConcatenateAttrs{0});
  if (plan.count == 0) return {next_state, in[0].Constant(0, type.dtype).BroadcastTo({0})};

  const Value counters = state[1] + in[0].Iota({plan.blocks}, 0, DType::kUInt64);
  const Value words = plan.InOrder(is_threefry ? ThreefryBlocks(state[0], counters)
                                               : PhiloxBlocks(state[0], counters, upper(counters)));
  const Value bits = size == 8 ? words.Reshaped({plan.count / 2, 2})
                               : words.As(detail::IntegerOfSize(size, false));
  return {next_state, bits.Reinterpreted(type.dtype)};
}

}  // namespace tenzr::expansions
