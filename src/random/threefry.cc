// SPDX-License-Identifier: Apache-2.0
// Keys and bits from Threefry-2x32 (Salmon et al., 2011), composed from primitives.

#include "common/format.h"
#include "frontend/tracer.h"
#include "kernels/rng.h"
#include "ops/promotion.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"
#include "tenzr/random/random.h"

namespace tenzr::random {
namespace {

constexpr DType kWord = DType::kUInt32;
using Block = std::pair<Array, Array>;

Block Threefry(const char* op, const Key& key, Block block) {
  constexpr int kRotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  constexpr uint32_t kParity = 0x1BD11BDA;
  if (key.data().shape() != Shape{2}) {
    Fail("{}: expected one key, got keys {}; index them, or map over them with Vmap", op,
         key.data().type());
  }
  const Array first = key.data()[0];
  const Array second = key.data()[1];
  const Array schedule[] = {first, second, first ^ second ^ kParity};
  auto& [x, y] = block;
  x += first;
  y += second;
  for (int group = 1; group <= 5; ++group) {
    for (const int rotation : kRotations[(group - 1) % 2]) {
      x += y;
      y = x ^ (ShiftLeft(y, rotation) | ShiftRight(y, 32 - rotation));
    }
    x += schedule[group % 3];
    y += schedule[(group + 1) % 3] + group;
  }
  return block;
}

// Each element is enciphered from its own position, as a 64-bit counter.
Block Encipher(const char* op, const Key& key, const Shape& shape) {
  const int64_t count = shape.NumElements();
  const bool is_short = count <= UINT32_MAX;
  const Array positions =
      plax::Reshape(plax::Iota({count}, 0, is_short ? kWord : DType::kUInt64), shape);
  const Array high =
      is_short ? Array::Zeros(shape, kWord) : Astype(ShiftRight(positions, 32), kWord);
  return Threefry(op, key, {high, Astype(positions, kWord)});
}

Key KeyOf(const Block& block) { return Key::FromData(Stack({block.first, block.second}, -1)); }

void CheckIntegerScalar(const char* op, const Array& x) {
  if (x.shape().Rank() != 0 || !IsInteger(x.dtype()))
    Fail("{}: expected a rank-0 integer, got {}", op, x.type());
}

}  // namespace

Key::Key(const Array& seed) {
  CheckIntegerScalar("Key", seed);
  const Array high = plax::ShiftRightLogical(seed, FullLike(seed, 32));
  words = Stack({Astype(high, kWord), Astype(seed, kWord)});
}

Key Key::FromData(const Array& data) {
  if (data.dtype() != kWord || data.shape().Rank() == 0 || data.shape().Dim(-1) != 2) {
    Fail("Key: its data must be u32[..., 2], got {}", data.type());
  }
  Key key;
  key.words = data;
  return key;
}

Key Split(const Key& key, Int count) {
  if (count < 0) Fail("Split: the count of keys must not be negative, got {}", count);
  return KeyOf(Encipher("Split", key, {count}));
}

Key FoldIn(const Key& key, const Operand& data) {
  const Array value = BareNumber(data) ? ToArray(data, BareNumber(data)->dtype()) : HeldArray(data);
  CheckIntegerScalar("FoldIn", value);
  return KeyOf(Threefry("FoldIn", key, {Array::Zeros({}, kWord), Astype(value, kWord)}));
}

Array Bits(const Key& key, const Shape& shape, DType dtype) {
  if (!IsUnsignedInteger(dtype)) Fail("Bits: expected an unsigned type, got {}", dtype);
  // With nothing to trace, one kernel does in a pass what the primitives do in a hundred.
  if (Tracer::Current() == nullptr && !key.data().IsSymbolic() && key.data().shape() == Shape{2} &&
      dtype != DType::kUInt64 && shape.NumElements() <= UINT32_MAX) {
    const std::vector<uint32_t> words = key.data().ToVector<uint32_t>();
    return Astype(Array(kernels::ThreefryWords(words[0], words[1], shape)), dtype);
  }
  const auto [high, low] = Encipher("random", key, shape);
  if (dtype == DType::kUInt64) return ShiftLeft(Astype(high, dtype), 32) | Astype(low, dtype);
  return Astype(high ^ low, dtype);
}

}  // namespace tenzr::random
