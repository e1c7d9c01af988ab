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
  const int largest = bits == 8 ? 127 : 7;
  const Array groups =
      Reshape(Transpose(Widened(linear.weight)), {shape.Dim(1), shape.Dim(0) / group, group});
  const Array top = Max(Abs(groups), -1, {.keepdims = true});
  const Array nearest = Astype(top / largest, linear.weight.dtype());
  // A subnormal scale has few digits or none. If the nearest would clip the weights, the next is
  // taken.
  const Array scale = Where(top > (largest + 0.5) * Widened(nearest),
                            plax::NextAfter(nearest, FullLike(nearest, INFINITY)), nearest);
  const Array steps =
      Astype(Clip(Round(groups / Where(scale == 0, 1, scale)), -largest, largest), DType::kInt8);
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
  // Four bits are read as the top of a byte, which takes one instruction.
  const Array unit = Astype(scale, wide) * (bits == 8 ? 1.0 : 1.0 / 16);
  const auto product = [&](const Slice& part, const Array& steps) {
    return Tensordot(grouped(kEllipsis, part), Astype(steps, wide) * unit, {-2, -1}, {1, 2});
  };
  const Array y = bits == 8
                      ? product({}, weight)
                      : product({0, bytes}, ShiftLeft(weight, 4)) + product({bytes}, weight & -16);
  return AddBias("QuantizedLinear", Astype(y, dtype), bias);
}

}  // namespace tenzr::nn
