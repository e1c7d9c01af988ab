// SPDX-License-Identifier: Apache-2.0
// rng_bit_generator as arithmetic on its counters, with the bits of kernels/rng.cc.

#include "common/lists.h"
#include "kernels/rng.h"
#include "passes/expansions/expansions.h"

namespace tenzr::passes::expansions {
namespace {

using enum OpCode;

Value Xor(const Term& x, const Term& y) { return Binary(kXor, x, y); }
Value LowWord(const Value& x) { return x.As(DType::kUInt32); }
Value HighWord(const Value& x) { return LowWord(Binary(kShiftRightLogical, x, 32)); }

Values ThreefryBlocks(const Value& key, const Value& counters) {
  const Values keys = {LowWord(key), HighWord(key),
                       Xor(Xor(LowWord(key), HighWord(key)), kernels::kThreefryParity)};
  Value x = LowWord(counters) + keys[0], y = HighWord(counters) + keys[1];
  for (int group = 1; group <= 5; ++group) {
    for (const int places : kernels::kThreefryRotations[(group - 1) % 2]) {
      x = x + y;
      y = Xor(Binary(kShiftLeft, y, places) | Binary(kShiftRightLogical, y, 32 - places), x);
    }
    x = x + keys[group % 3];
    y = y + (keys[(group + 1) % 3] + group);
  }
  return {x, y};
}

Values PhiloxBlocks(const Value& key, const Value& low, const Value& high) {
  Values x = {LowWord(low), HighWord(low), LowWord(high), HighWord(high)};
  for (uint32_t round = 0; round < 10; ++round) {
    const Value first = x[0].As(DType::kUInt64) * kernels::kPhiloxFactors[0];
    const Value second = x[2].As(DType::kUInt64) * kernels::kPhiloxFactors[1];
    x = {Xor(Xor(HighWord(second), x[1]), LowWord(key) + round * kernels::kPhiloxSteps[0]),
         LowWord(second),
         Xor(Xor(HighWord(first), x[3]), HighWord(key) + round * kernels::kPhiloxSteps[1]),
         LowWord(first)};
  }
  return x;
}

// The words of a block become neighbours along an axis of the plan's length and stride.
Value InPlanOrder(Values words, const kernels::RandomWords& plan) {
  const int64_t outer = plan.count / plan.length / plan.stride;
  const int64_t along = plan.blocks / outer / plan.stride;
  for (Value& word : words) word = word.Reshaped({outer, along, 1, plan.stride});
  const Value joined = Apply(kConcatenate, words, ConcatenateAttrs{2});
  return Slice(joined.Reshaped({outer, along * std::ssize(words), plan.stride}), 1, 0, plan.length);
}

}  // namespace

Values RandomBitsFromCounters(const Primitive& primitive, const Values& in, const Types&) {
  const auto& [algorithm, type] = primitive.As<RngAttrs>();
  const int64_t size = SizeOf(type.dtype);
  const DType word = size == 8 ? DType::kUInt64 : DType::kUInt32;
  const auto plan = kernels::RandomWords::Of(algorithm, in[0].size(), {type.shape, word});
  const bool is_threefry = algorithm == RngAlgorithm::kThreeFry;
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
  const Value words = InPlanOrder(is_threefry ? ThreefryBlocks(state[0], counters)
                                              : PhiloxBlocks(state[0], counters, upper(counters)),
                                  plan);
  const Value bits = size == 8 ? words.Reshaped({plan.count / 2, 2})
                               : words.As(detail::IntegerOfSize(size, false));
  return {next_state, Apply(kBitcastConvert, {bits}, ConvertAttrs{type.dtype})};
}

}  // namespace tenzr::passes::expansions
