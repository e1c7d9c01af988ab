// SPDX-License-Identifier: Apache-2.0
// Keys and bits from Threefry-2x32 (Salmon et al., 2011), composed from primitives.

#include "txpr/expansions/threefry.h"

#include "common/format.h"
#include "frontend/defined_op.h"
#include "kernels/parallel.h"
#include "kernels/vectorize.h"
#include "ops/promotion.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"
#include "tenzr/random/random.h"

namespace tenzr::random {
namespace {

constexpr DType kWord = DType::kUInt32;
using Block = std::pair<Array, Array>;

const Array& WordsOf(const char* op, const Key& key) {
  if (key.data().shape() != Shape{2}) {
    Fail("{}: expected one key, got keys {}; index them, or map over them with Vmap", op,
         key.data().type());
  }
  return key.data();
}

Block Threefry(const Array& key, const Array& high, const Array& low) {
  const auto rotate = [](const Array& x, int places) {
    return ShiftLeft(x, places) | ShiftRight(x, 32 - places);
  };
  return expansions::Threefry<Array>(key[0], key[1], high, low, rotate);
}

TENZR_INLINE void FillWords(uint32_t first, uint32_t second, const uint32_t* positions,
                            uint32_t* words, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) {
    const auto [x, y] = expansions::Threefry<uint32_t>(first, second, 0, positions[i]);
    words[i] = x ^ y;
  }
}

// A word for each position. Its kernel does in one pass what the primitives do in a hundred.
const Primitive& WordsOp() {
  constexpr int64_t kWorkPerWord = 16;
  const auto compute = [](const std::vector<InputView>& in, const OutputView& out) {
    const auto key = in[0].As<uint32_t>(), positions = in[1].As<uint32_t>();
    kernels::ParallelFor(std::ssize(positions), kWorkPerWord, [&](int64_t begin, int64_t end) {
      kernels::ForHost<&FillWords>()(key[0], key[1], &positions[begin], &out.As<uint32_t>()[begin],
                                     end - begin);
    });
  };
  const auto expand = [](const Arrays& in) {
    const auto [x, y] = Threefry(in[0], ZerosLike(in[1]), in[1]);
    return x ^ y;
  };
  static const auto* const kOp =
      new Primitive(PrimitiveOf({.name = "random_words",
                                 .infer = [](const Types& in) { return in[1]; },
                                 .compute = compute,
                                 .expand = expand}));
  return *kOp;
}

// Each element is enciphered from its own position, as a 64-bit counter.
Array Positions(const Shape& shape) {
  const int64_t count = shape.NumElements();
  return plax::Reshape(plax::Iota({count}, 0, count <= UINT32_MAX ? kWord : DType::kUInt64), shape);
}

Block Encipher(const Array& key, const Array& positions) {
  const Array high =
      positions.dtype() == kWord ? ZerosLike(positions) : Astype(ShiftRight(positions, 32), kWord);
  return Threefry(key, high, Astype(positions, kWord));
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
  return KeyOf(Encipher(WordsOf("Split", key), Positions({count})));
}

Key FoldIn(const Key& key, const Operand& data) {
  const Array value = BareNumber(data) ? ToArray(data, BareNumber(data)->dtype()) : HeldArray(data);
  CheckIntegerScalar("FoldIn", value);
  return KeyOf(Encipher(WordsOf("FoldIn", key), Astype(value, kWord)));
}

Array Bits(const Key& key, const Shape& shape, DType dtype) {
  if (!IsUnsignedInteger(dtype)) Fail("Bits: expected an unsigned type, got {}", dtype);
  const Array words = WordsOf("random", key), positions = Positions(shape);
  if (dtype != DType::kUInt64 && positions.dtype() == kWord)
    return Astype(Bind(WordsOp(), {words, positions})[0], dtype);
  const auto [high, low] = Encipher(words, positions);
  if (dtype == DType::kUInt64) return ShiftLeft(Astype(high, dtype), 32) | Astype(low, dtype);
  return Astype(high ^ low, dtype);
}

}  // namespace tenzr::random
