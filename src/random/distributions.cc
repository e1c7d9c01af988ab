// SPDX-License-Identifier: Apache-2.0
// Distributions from random bits, by the same steps as JAX so that the draws are equal.
// docs/semantics.md lists the exceptions.

#include <cmath>
#include <limits>
#include <numbers>

#include "common/format.h"
#include "common/lists.h"
#include "common/precision.h"
#include "ops/axes.h"
#include "ops/promotion.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"
#include "tenzr/random/random.h"
#include "txpr/builder.h"

namespace tenzr::random {
namespace {

DType UnsignedLike(DType dtype) { return detail::IntegerOfSize(SizeOf(dtype), false); }

int MantissaBits(const char* op, DType dtype) {
  if (!IsFloating(dtype)) Fail("{}: expected a floating type, got {}", op, dtype);
  return tenzr::MantissaBits(dtype);
}

Array Parameter(const char* op, const Operand& value, DType dtype, const Shape& shape) {
  Array array = ToArray(value, dtype);
  if (CommonShape(op, array.type(), {shape, dtype}) != shape)
    Fail("{}: cannot broadcast {} to {}", op, array.type(), shape);
  return array;
}

// An integer bound as int64 or uint64, within the range of `dtype`; and whether it was above it.
std::pair<Array, Array> BoundWithin(const Operand& bound, DType dtype, const Shape& shape) {
  const DType given = BareNumber(bound) ? BareNumber(bound)->dtype() : HeldArray(bound).dtype();
  if (IsInexact(given)) Fail("RandInt: the bounds must be integers, got {}", given);
  const bool is_huge = given == DType::kUInt64;
  const Array wide = Parameter("RandInt", bound, is_huge ? given : DType::kInt64, shape);
  const Scalar least = is_huge ? Scalar(0) : IdentityOf(Combiner::kMax, dtype);
  const Scalar most =
      dtype == DType::kUInt64 && !is_huge ? Scalar(INT64_MAX) : IdentityOf(Combiner::kMin, dtype);
  return {Clip(wide, least, most), wide > most};
}

}  // namespace

// Random mantissa bits under the exponent of 1 make a number in [1, 2).
Array Uniform(const Key& key, const Shape& shape, const UniformOptions& options) {
  const DType dtype = options.dtype;
  const int mantissa = MantissaBits("Uniform", dtype);
  const Array low = Parameter("Uniform", options.minval, dtype, shape);
  const Array high = Parameter("Uniform", options.maxval, dtype, shape);
  const DType word = UnsignedLike(dtype);
  const DType drawn = mantissa < 8 ? DType::kUInt8 : word;
  const Array fraction =
      ShiftRight(Astype(Bits(key, shape, drawn), word), 8 * SizeOf(drawn) - mantissa);
  const Array unit =
      plax::BitcastConvert(fraction | plax::BitcastConvert(Array::Ones({}, dtype), word), dtype) -
      1;
  // A range whose width overflows is drawn at half its size.
  const Array factor = Where(IsFinite(high - low), 1, Array::Full({}, 2, dtype));
  const Array drawn_value = (unit * (high / factor - low / factor) + low / factor) * factor;
  // Rounding may reach the upper bound, which is not in the range.
  const Array top = Where(IsInf(high), high, plax::NextAfter(high, FullLike(high, -INFINITY)));
  return Maximum(low, Where(drawn_value > top, top, drawn_value));
}

Array Uniform(const Key& key, const Shape& shape, DType dtype) {
  return Uniform(key, shape, UniformOptions{dtype});
}

Array Normal(const Key& key, const Shape& shape, DType dtype) {
  const double above_minus_one = std::ldexp(1.0, -MantissaBits("Normal", dtype) - 1) - 1;
  return std::numbers::sqrt2 * ErfInv(Uniform(key, shape, {dtype, above_minus_one, 1}));
}

// Two draws make a number of twice the width, whose remainder by the span is nearly unbiased.
Array RandInt(const Key& key, const Shape& shape, const Operand& minval, const Operand& maxval,
              DType dtype) {
  if (!IsInteger(dtype)) Fail("RandInt: expected an integer type, got {}", dtype);
  const DType word = SizeOf(dtype) == 8 ? DType::kUInt64 : DType::kUInt32;
  const Array low = Astype(BoundWithin(minval, dtype, shape).first, dtype);
  const auto [clipped, reaches_top] = BoundWithin(maxval, dtype, shape);
  const Array high = Astype(clipped, dtype);
  const Array width = Astype(high, word) - Astype(low, word) + Astype(reaches_top, word);
  const Array span = Expand(Where(high <= low, 1, width), shape);  // 0 for the whole range.

  const auto [first, second] = Split<2>(key);
  const Array root = plax::Rem(Array::Full(shape, uint64_t{1} << (4 * SizeOf(word)), word), span);
  const Array offset = plax::Rem(Bits(first, shape, word), span) * plax::Rem(root * root, span) +
                       plax::Rem(Bits(second, shape, word), span);
  return low + Astype(plax::Rem(offset, span), dtype);
}

Array Bernoulli(const Key& key, const Operand& p) { return Bernoulli(key, p, ShapeOf(p)); }

Array Bernoulli(const Key& key, const Operand& p, const Shape& shape) {
  const DType dtype = BareNumber(p) ? detail::FloatByDefault() : HeldArray(p).dtype();
  MantissaBits("Bernoulli", dtype);
  return Uniform(key, shape, Widened(dtype)) < Parameter("Bernoulli", p, Widened(dtype), shape);
}

// The largest of the logits plus Gumbel noise. In 16 bits the noise would have ties, which the
// first class wins, and no tail.
Array Categorical(const Key& key, const Array& logits, const CategoricalOptions& options) {
  MantissaBits("Categorical", logits.dtype());
  const int64_t axis = ResolveAxis("Categorical", options.axis, logits);
  const Shape batch = Erased(logits.shape().Dims(), axis);
  const Shape shape = options.shape.value_or(batch);
  Parameter("Categorical", Array::Zeros(batch), logits.dtype(), shape);
  const DType dtype = Widened(logits.dtype());
  const int64_t classes = axis + shape.Rank() - batch.Rank();
  const Array unit = Uniform(key, Inserted(shape.Dims(), classes, logits.shape().Dim(axis)),
                             {dtype, SmallestNormal(dtype), 1});
  return ArgMax(logits - Log(-Log(unit)), classes);
}

// Sorts by random 32-bit keys, often enough that ties are unlikely to leave any order behind.
Array Permutation(const Key& key, Int count) {
  if (count < 0) Fail("Permutation: the count must not be negative, got {}", count);
  const double rounds = std::ceil(3 * std::log(std::max<int64_t>(count, 1)) / std::log(UINT32_MAX));
  Array order = Array::Arange(int64_t{count});
  Key rest = key;
  for (int round = 0; round < rounds; ++round) {
    const auto [next, drawn] = Split<2>(rest);
    order = plax::Sort({Bits(drawn, {count}), order}, {})[1];
    rest = next;
  }
  return order;
}

Array Permutation(const Key& key, const Array& x, Axis axis) {
  const int64_t along = ResolveAxis("Permutation", axis, x);
  return Take(x, Permutation(key, x.shape().Dim(along)), along);
}

}  // namespace tenzr::random
