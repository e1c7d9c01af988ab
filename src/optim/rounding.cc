// SPDX-License-Identifier: Apache-2.0
// Stochastic rounding.
//
// The bfloat16 below 1 is 0.996, so 1 - 0.001 rounds back to 1, however often the step is taken.
// Going down in about a quarter of the steps instead moves it by 0.001 a step on average.

#include "optim/rounding.h"

#include "common/precision.h"
#include "ops/promotion.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/plax/plax.h"

namespace tenzr {
namespace {

// MurmurHash3's finaliser, which permutes the uint32s so that each bit depends on all the others.
// It takes 8 ops, where the generator of `random` would add some hundreds for each leaf.
Array Scrambled(Array bits) {
  bits = (bits ^ ShiftRight(bits, 16)) * 0x85EBCA6BU;
  bits = (bits ^ ShiftRight(bits, 13)) * 0xC2B2AE35U;
  return bits ^ ShiftRight(bits, 16);
}

// Uniform in [0, 1).
Array Noise(const Shape& shape, const Array& step, size_t leaf) {
  constexpr uint32_t kStart = 0x9E3779B9;  // Without it the first number of all would be 0.
  const Array of_step = Scrambled(Astype(step, DType::kUInt32) + kStart);
  const Array key = Scrambled(of_step + static_cast<uint32_t>(leaf));
  const int64_t count = shape.NumElements();
  const Array positions = Astype(plax::Iota({count}, 0, IndexDType(count)), DType::kUInt32);
  const Array top = Astype(ShiftRight(Scrambled(positions + key), 8), DType::kInt32);
  return plax::Reshape(Astype(top, DType::kFloat32) * 0x1p-24, shape);
}

}  // namespace

// It stays in float32 until the end, since XLA may drop a conversion to 16 bits and back.
Array RoundStochastically(const Array& x, DType dtype, const Array& step, size_t leaf) {
  const bool is_float16 = dtype == DType::kFloat16;
  const Array value = plax::StopGradient(x);
  const Array exponent_bits = plax::BitcastConvert(value, DType::kInt32) & 0x7F800000;
  const Array power = plax::BitcastConvert(exponent_bits, DType::kFloat32);
  const Array gap = Maximum(power, SmallestNormal(dtype)) * (is_float16 ? 0x1p-10 : 0x1p-7);
  const Array gaps = value / gap, below = Floor(gaps);
  const Array chosen = Where(Noise(x.shape(), step, leaf) < gaps - below, below + 1, below) * gap;
  // Beyond these there is no finite number above, or the gap is too small for float32.
  const Array size = Abs(value);
  const Array is_in_range = (size < LargestFinite(dtype)) & (size > 0x1p-100);
  return Astype(x + Where(is_in_range, chosen - value, -0.0), dtype);
}

}  // namespace tenzr
