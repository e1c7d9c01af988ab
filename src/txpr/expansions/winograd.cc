// SPDX-License-Identifier: Apache-2.0
// Winograd's minimal filtering, for convolutions with 3 by 3 taps and the features last.
//
// Along one axis, m results of three taps are the coefficients of a product of polynomials. So they
// can be had by evaluating both at m + 2 points, multiplying there, and interpolating: m + 2
// multiplications in place of 3 m. The points are 0, 1, -1, for m = 4 also 2 and -2, and infinity.
// In two dimensions a tile of 4 by 4 results takes 36 multiplications in place of 144. Each is a
// matrix product over the features, while the transforms are paid only once for each feature.

#include "common/lists.h"
#include "txpr/expansions/expansions.h"
#include "txpr/indexing.h"

namespace tenzr::expansions {
namespace {

using enum OpCode;

// The m + 2 inputs of a tile, in the basis that the points give.
Values TransformInputs(const Values& d) {
  if (d.size() == 4) return {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[3] - d[1]};
  const Value even1 = d[4] - 4 * d[2], odd1 = d[3] - 4 * d[1];
  const Value even2 = d[4] - d[2], odd2 = d[3] - d[1];
  return {even2 + 4 * (d[0] - d[2]), even1 + odd1,     even1 - odd1,
          even2 + 2 * odd2,          even2 - 2 * odd2, (d[5] - d[3]) - 4 * odd2};
}

// Result i is the sum over the points p of p^i times the product there.
Values TransformProducts(const Values& y) {
  const Value sum1 = y[1] + y[2], difference1 = y[1] - y[2];
  if (y.size() == 4) return {y[0] + sum1, difference1 + y[3]};
  const Value sum2 = y[3] + y[4], difference2 = y[3] - y[4];
  return {y[0] + sum1 + sum2, difference1 + 2 * difference2, sum1 + 4 * sum2,
          difference1 + 8 * difference2 + y[5]};
}

// [points, points, 3, 3]: each tap's power of a point, over that point's interpolation weight.
Value TapTransform(const Value& like, int64_t points) {
  const std::vector<double> at = {0, 1, -1, 2, -2};
  const std::vector<double> weight =
      points == 4 ? std::vector<double>{1, 2, 2} : std::vector<double>{4, -6, -6, 24, 24};
  const auto element = [&](int64_t point, int64_t tap) {
    return point == points - 1 ? (tap == 2 ? 1.0 : 0.0) : std::pow(at[point], tap) / weight[point];
  };
  const auto table = detail::Tensor::Allocate({{points, points, 3, 3}, DType::kFloat64});
  for (int64_t i = 0; i < table.size(); ++i) {
    table.data<double>()[i] = element(i / 9 / points, i / 3 % 3) * element(i / 9 % points, i % 3);
  }
  return like.Constant(table).As(like.dtype());
}

// For each of `offsets` starts along the axis, `count` elements that are `step` apart.
Values Interleaved(const Value& x, int64_t axis, int64_t offsets, int64_t count, int64_t step) {
  Values parts;
  for (int64_t i = 0; i < offsets; ++i) {
    parts.push_back(Apply(kSlice, {x},
                          SliceAttrs{Replaced(Ints(x.rank(), 0), axis, i),
                                     Replaced(x.dims(), axis, i + (count - 1) * step + 1),
                                     Replaced(Ints(x.rank(), 1), axis, step)}));
  }
  return parts;
}

Values Unstacked(const Value& x, int64_t axis) {
  Values parts = Interleaved(x, axis, x.dims()[axis], 1, 1);
  for (Value& part : parts) part = part.Reshaped(Erased(x.dims(), axis));
  return parts;
}

Value Stacked(Values parts, int64_t axis) {
  for (Value& part : parts) part = part.Reshaped(Inserted(part.dims(), axis, 1));
  return Apply(kConcatenate, parts, ConcatenateAttrs{axis});
}

// Below, n is the example, h and w count tiles, a and b are points, and i and j lie within a tile.
Values Winograd(int64_t m, const Primitive& primitive, const Values& in, const Types& results) {
  ConvolutionAttrs attrs = primitive.As<ConvolutionAttrs>();
  const Ints to_nhwc = {0, 2, 3, 1};
  const Ints dims = Pick(results[0].shape.Dims(), Pick<int64_t>(attrs.out_layout, to_nhwc));
  const int64_t points = m + 2, down = (dims[1] + m - 1) / m, across = (dims[2] + m - 1) / m;
  const Value x = Framed(
      in[0].Transposed(Pick<int64_t>(attrs.lhs_layout, to_nhwc)),
      {{0, attrs.pad_low[0], attrs.pad_low[1], 0},
       {0, attrs.pad_high[0] + down * m - dims[1], attrs.pad_high[1] + across * m - dims[2], 0},
       Ints(4, 0)});
  const Value nha = Stacked(TransformInputs(Interleaved(x, 1, points, down, m)), 2);
  const Value nhabw = Stacked(TransformInputs(Interleaved(nha, 3, points, across, m)), 3);
  const Value weights =  // [a, b, input feature, output feature]
      Apply(kDotGeneral,
            {TapTransform(x, points),
             in[1].Transposed(Pick<int64_t>(attrs.rhs_layout, {2, 3, 1, 0}))},
            DotAttrs{{2, 3}, {0, 1}});
  const Value abnhw = Apply(kDotGeneral, {nhabw, weights}, DotAttrs{{5}, {2}, {2, 3}, {0, 1}});
  Values by_row = Unstacked(abnhw, 0);
  for (Value& bnhw : by_row) bnhw = bnhw.Transposed({1, 2, 0, 3, 4});
  const Value nhibw = Stacked(TransformProducts(by_row), 2);
  const Value nhiwj = Stacked(TransformProducts(Unstacked(nhibw, 3)), 4);
  const Value whole = nhiwj.Reshaped({dims[0], down * m, across * m, dims[3]});
  return {Slice(Slice(whole, 1, 0, dims[1]), 2, 0, dims[2])
              .Transposed(InversePermutation(Pick<int64_t>(attrs.out_layout, to_nhwc)))};
}

}  // namespace

bool HasWinogradForm(const ConvolutionAttrs& attrs, const Ints& weights) {
  return Part(Pick(weights, attrs.rhs_layout), 2) == Ints{3, 3} &&
         attrs.feature_groups * attrs.batch_groups == 1 &&
         Join<int64_t>(attrs.strides, attrs.lhs_dilation, attrs.rhs_dilation) == Ints(6, 1);
}

Values WinogradByTwos(const Primitive& primitive, const Values& in, const Types& results) {
  return Winograd(2, primitive, in, results);
}

Values WinogradByFours(const Primitive& primitive, const Values& in, const Types& results) {
  return Winograd(4, primitive, in, results);
}

}  // namespace tenzr::expansions
