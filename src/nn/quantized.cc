// SPDX-License-Identifier: Apache-2.0
// Rounding weights to a few bits, and products with them.

#include "tenzr/nn/quantized.h"

#include "common/lists.h"
#include "nn/support.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::nn {
namespace {

void ExpectBits(int64_t bits) {
  if (bits != 8 && bits != 4) Fail("QuantizedLinear: bits must be 8 or 4, got {}", bits);
}

Array OverGroup(const Array& x) { return Sum(x, -1, {.keepdims = true}); }

// The scale that makes the largest weight 127 in size. A subnormal one has few digits or none, so
// if the nearest would clip the weights, the next is taken.
Array EightBitScale(const Array& top, DType dtype) {
  const Array nearest = Astype(top / INT8_MAX, dtype);
  return Where(top > (INT8_MAX + 0.5) * Widened(nearest),
               plax::NextAfter(nearest, FullLike(nearest, INFINITY)), nearest);
}

Array StepsOf(const Array& groups, const Array& scale, int least, int most) {
  return Clip(Round(groups / Where(scale == 0, 1, scale)), least, most);
}

// The steps are -8 to 7, so a scale's sign gives the extreme weight the longer side. Each trial
// puts that weight near the end, rounds, and fits the scale to those steps by least squares.
Array FourBitScale(const Array& groups, const Array& top, DType dtype) {
  const Array unit = Where(top == 0, 1, top), weights = groups / unit;
  const Array extreme = Where(Max(weights, -1, {.keepdims = true}) == 1, 1, -1);
  const auto error_of = [&](const Array& scale) {
    const Array step = Widened(scale) / unit;
    return OverGroup(Square(weights - step * StepsOf(weights, step, -8, 7)));
  };
  // This one clips nothing, even where it is subnormal.
  Array best = Astype(top / 7, dtype);
  best = plax::NextAfter(best, Where(top == 0, best, FullLike(best, INFINITY)));
  Array least = error_of(best);
  for (const double end : {7.0, 7.25, 7.5, 7.75, 8.0, 8.25, 8.5, 8.75, 9.0}) {
    const Array steps = StepsOf(weights, Astype(extreme, top.dtype()) / -end, -8, 7);
    const Array scale =
        Astype(top * (OverGroup(weights * steps) / OverGroup(steps * steps)), dtype);
    const Array error = error_of(scale);
    best = Where(error < least, scale, best);
    least = Where(error < least, error, least);
  }
  return best;
}

}  // namespace

QuantizedLinear QuantizedLinear::From(const Linear& linear, const QuantizeOptions& options) {
  const int64_t bits = options.bits, group = options.group;
  const Shape& shape = linear.weight.shape();
  ExpectBits(bits);
  if (shape.Rank() != 2 || !IsFloating(linear.weight.dtype())) {
    Fail("QuantizedLinear: expected floating weights [inputs, outputs], got {}",
         linear.weight.type());
  }
  if (group <= 0 || shape.Dim(0) % group != 0 || group * bits % 8 != 0) {
    Fail("QuantizedLinear: the group must divide the {} inputs, and be even for 4 bits; got {}",
         shape.Dim(0), group);
  }
  const Array groups =
      Reshape(Transpose(Widened(linear.weight)), {shape.Dim(1), shape.Dim(0) / group, group});
  const Array top = Max(Abs(groups), -1, {.keepdims = true});
  const DType dtype = linear.weight.dtype();
  const Array scale = bits == 8 ? EightBitScale(top, dtype) : FourBitScale(groups, top, dtype);
  const Array steps = Astype(
      bits == 8 ? StepsOf(groups, scale, -127, 127) : StepsOf(groups, scale, -8, 7), DType::kInt8);
  if (bits == 8) return {steps, scale, linear.bias, bits};
  const Array low = steps(kEllipsis, Slice{0, group / 2}),
              high = steps(kEllipsis, Slice{group / 2});
  return {(low & 15) | ShiftLeft(high, 4), scale, linear.bias, bits};
}

Array QuantizedLinear::operator()(const Array& x) const {
  const Scope scope = LayerScope(weight);
  ExpectBits(bits);
  if (weight.dtype() != DType::kInt8 || weight.shape().Rank() != 3 ||
      scale.shape().Dims() != Replaced(weight.shape().Dims(), 2, 1)) {
    Fail(
        "QuantizedLinear: expected an i8 weight [outputs, groups, bytes] and a scale [outputs, "
        "groups, 1], got {} and {}",
        weight.type(), scale.type());
  }
  const int64_t groups = weight.shape().Dim(1), bytes = weight.shape().Dim(2),
                group = bytes * 8 / bits;
  ExpectFeatures("QuantizedLinear", x, groups * group);
  const DType dtype = PromoteTypes(x.dtype(), scale.dtype()), wide = Widened(dtype);
  const Array grouped = Reshape(
      Astype(x, wide), Join(Part(x.shape().Dims(), 0, x.shape().Rank() - 1), Ints{groups, group}));
  const Array unit = Astype(scale, wide);
  const auto product = [&](const Slice& part, const Array& steps) {
    return Tensordot(grouped(kEllipsis, part), Astype(steps, wide) * unit, {-2, -1}, {1, 2});
  };
  // Four bits are read as the top of a byte, which takes one instruction.
  const Array y =
      bits == 8 ? product({}, weight)
                : (product({0, bytes}, ShiftLeft(weight, 4)) + product({bytes}, weight & -16)) / 16;
  return AddBias("QuantizedLinear", Astype(y, dtype), bias);
}

}  // namespace tenzr::nn
