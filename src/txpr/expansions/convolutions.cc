// SPDX-License-Identifier: Apache-2.0
// Convolutions with padding or a dilated input, in terms of plain ones.

#include <algorithm>

#include "common/lists.h"
#include "txpr/expansions/expansions.h"
#include "txpr/indexing.h"

namespace tenzr::expansions {
namespace {

using enum OpCode;

// Each phase is a convolution of its own to compile.
constexpr int64_t kMaxPhases = 64;
constexpr int64_t kMaxReach = 1 << 12;

}  // namespace

// A fill and a copy take less code than a pad's tests of bounds.
Value Framed(const Value& x, const PadAttrs& pad, std::optional<Value> fill) {
  if (!fill) fill = x.Constant(0, x.dtype());
  const Value padded = Pad(x, *fill, pad);
  if (padded.var() == x.var() || std::ranges::max(pad.interior) > 0 ||
      std::ranges::min(Join<int64_t>(pad.low, pad.high)) < 0) {
    return padded;
  }
  Values operands = {fill->BroadcastTo(padded.dims()), x};
  for (const int64_t start : pad.low) operands.push_back(x.Constant(start, DType::kInt64));
  return Apply(kDynamicUpdateSlice, operands);
}

Values ConvolutionAfterPadding(const Primitive& primitive, const Values& in, const Types&) {
  ConvolutionAttrs attrs = primitive.As<ConvolutionAttrs>();
  const Value input = Framed(in[0], InputPadding(attrs));
  attrs.pad_low = attrs.pad_high = Ints(attrs.strides.size(), 0);
  attrs.lhs_dilation = Ints(attrs.strides.size(), 1);
  return {Apply(kConvolution, {input, in[1]}, attrs)};
}

bool HasPhases(const ConvolutionAttrs& attrs) {
  int64_t phases = 1;
  for (size_t i = 0; i < attrs.strides.size(); ++i) {
    if (attrs.lhs_dilation[i] == 1) continue;
    if (attrs.strides[i] != 1 || attrs.rhs_dilation[i] != 1 || attrs.lhs_dilation[i] > kMaxPhases)
      return false;
    phases = std::min(phases * attrs.lhs_dilation[i], kMaxPhases + 1);
  }
  return phases > 1 && phases <= kMaxPhases && std::ssize(attrs.out_layout) < Shape::kMaxRank;
}

// An input that is dilated by d is mostly zeros. The results at positions p, p + d, p + 2 d and so
// on meet real elements with the same taps, every d-th from some first one. So each such phase is a
// plain convolution with those taps alone. All the phases read one padded copy of the input.
Values ConvolutionByPhases(const Primitive& primitive, const Values& in, const Types& results) {
  ConvolutionAttrs attrs = primitive.As<ConvolutionAttrs>();
  const Ints dilation = attrs.lhs_dilation, low = attrs.pad_low;
  const Ints& dims = results[0].shape.Dims();
  const Value zero = in[0].Constant(0, in[0].dtype());
  // Along each axis: the results of a phase, and the first element that any phase reads.
  Ints counts = dims, earliest(dilation.size());
  for (size_t i = 0; i < dilation.size(); ++i) {
    const int64_t d = dilation[i], taps = in[1].dims()[attrs.rhs_layout[i + 2]];
    if (d == 1) continue;
    int64_t& count = counts[attrs.out_layout[i + 2]];
    count = (count + d - 1) / d;
    earliest[i] = (((low[i] % d) + d) % d - low[i]) / d;
    attrs.lhs_dilation[i] = 1;
    attrs.pad_low[i] = -earliest[i];
    attrs.pad_high[i] =
        earliest[i] + count + (taps + d - 1) / d - in[0].dims()[attrs.lhs_layout[i + 2]];
  }
  const Value padded = Framed(in[0], InputPadding(attrs));
  attrs.pad_low = attrs.pad_high = Ints(dilation.size(), 0);

  const std::function<Value(size_t, const Value&, const Value&, Ints)> phases_from =
      [&](size_t i, const Value& x, const Value& weights, Ints shape) -> Value {
    if (i == dilation.size()) return Apply(kConvolution, {x, weights}, attrs);
    const int64_t d = dilation[i], axis = attrs.out_layout[i + 2],
                  tap_axis = attrs.rhs_layout[i + 2];
    if (d == 1) return phases_from(i + 1, x, weights, shape);
    shape[axis] = counts[axis];
    Values parts;
    for (int64_t phase = 0; phase < d; ++phase) {
      const int64_t first = ((low[i] - phase) % d + d) % d;
      Value part = zero.BroadcastTo(shape);
      if (first < weights.dims()[tap_axis]) {
        const Ints none(weights.rank(), 0), ones(weights.rank(), 1);
        const Value taps = Apply(kSlice, {weights},
                                 SliceAttrs{Replaced(none, tap_axis, first), weights.dims(),
                                            Replaced(ones, tap_axis, d)});
        const int64_t start = (phase + first - low[i]) / d - earliest[i];
        const int64_t length = counts[axis] + taps.dims()[tap_axis] - 1;
        part = phases_from(i + 1, Slice(x, attrs.lhs_layout[i + 2], start, length), taps, shape);
      }
      parts.push_back(part.Reshaped(Inserted(shape, axis + 1, 1)));
    }
    const Value all = Apply(kConcatenate, parts, ConcatenateAttrs{axis + 1});
    return Slice(all.Reshaped(Replaced(shape, axis, counts[axis] * d)), axis, 0, dims[axis]);
  };
  return {phases_from(0, padded, in[1], dims)};
}

int64_t OverlapsOf(const ConvolutionAttrs& attrs, const Ints& weights) {
  const Ints ones(attrs.strides.size(), 1);
  if (attrs.strides != ones || attrs.lhs_dilation == ones || attrs.batch_groups > 1) return 0;
  int64_t terms = 1;
  for (size_t i = 0; i < ones.size(); ++i) {
    const int64_t reach = (weights[attrs.rhs_layout[i + 2]] - 1) * attrs.rhs_dilation[i];
    if (std::max(reach, attrs.lhs_dilation[i]) > kMaxReach) return 0;
    terms = std::min(terms * (reach / attrs.lhs_dilation[i] + 1), kMaxReach);
  }
  return terms;
}

// With the taps reversed, tap u takes input i to position i d + u r, where d and r are the two
// dilations. So along an axis, the taps fall into runs of d, and each further run lands one input
// further on. No inserted zero is multiplied.
Values ConvolutionByOverlaps(const Primitive& primitive, const Values& in, const Types& results) {
  const auto& attrs = primitive.As<ConvolutionAttrs>();
  const int64_t groups = attrs.feature_groups, spatial = std::ssize(attrs.strides);
  const Value x = in[0].Transposed(attrs.lhs_layout), kernel = in[1].Transposed(attrs.rhs_layout);
  const Ints places = Part(x.dims(), 2), taps = Part(kernel.dims(), 2);
  const Ints out = Pick(results[0].shape.Dims(), attrs.out_layout),
             trailing = Range(3, spatial + 3);
  const int64_t inputs = kernel.dims()[1], outputs = out[1] / groups;
  const Value weights = Apply(kReverse, {kernel}, ReverseAttrs{Range(2, spatial + 2)})
                            .Reshaped(Join(Ints{groups, outputs, inputs}, taps))
                            .Transposed(Join(Ints{0, 2}, trailing, Ints{1}));
  // Its axes are [group, batch, places..., the taps that are left..., output].
  Value y = Apply(kDotGeneral, {x.Reshaped(Join(Ints{out[0], groups, inputs}, places)), weights},
                  DotAttrs{{2}, {1}, {1}, {0}});
  const Value zero = x.Constant(0, x.dtype());
  const Ints zeros(out.size());
  PadAttrs edges = {zeros, zeros, zeros};
  Ints lengths = out;  // Before the edges are cut or padded.
  for (int64_t i = 0; i < spatial; ++i) {
    const int64_t d = attrs.lhs_dilation[i], r = attrs.rhs_dilation[i], axis = 2 + i;
    const int64_t reach = (taps[i] - 1) * r, runs = reach / d + 1, tap_axis = 2 + spatial;
    const auto padded = [&](const Value& v, int64_t at, int64_t low, int64_t high, int64_t gap) {
      const Ints none(v.rank());
      return Pad(v, zero,
                 {Replaced(none, at, low), Replaced(none, at, high), Replaced(none, at, gap)});
    };
    y = padded(y, tap_axis, 0, runs * d - reach - 1, r - 1);
    std::optional<Value> sum;
    for (int64_t run = 0; run < runs; ++run) {
      const Value term = padded(Slice(y, tap_axis, run * d, d), axis, run, runs - 1 - run, 0);
      sum = sum ? *sum + term : term;
    }
    const int64_t length = (places[i] + runs - 1) * d, low = attrs.pad_low[i] - reach;
    y = sum->Transposed(Inserted(Erased(Range(y.rank()), tap_axis), axis + 1, tap_axis))
            .Reshaped(Replaced(Erased(y.dims(), tap_axis), axis, length));
    const int64_t place = attrs.out_layout[axis];
    edges.low[place] = low;
    edges.high[place] = out[axis] - length - low;
    lengths[axis] = length;
  }
  y = y.Transposed(Join(Ints{1, 0, spatial + 2}, Range(2, spatial + 2)))
          .Reshaped(lengths)
          .Transposed(InversePermutation(attrs.out_layout));
  // Vectors along the last axis can follow its runs only while those start at 0, and end with it.
  if (edges.low.back() != 0 || edges.high.back() != 0) y = Apply(kBarrier, {y});
  return {Pad(y, zero, edges)};
}

// The windows are [batch, feature, places..., taps...].
Values ConvolutionByGather(const Primitive& primitive, const Values& in, const Types& results) {
  const auto& attrs = primitive.As<ConvolutionAttrs>();
  const Value kernel = in[1].Transposed(attrs.rhs_layout);
  const Ints out = Pick(results[0].shape.Dims(), attrs.out_layout), sizes = kernel.dims();
  const Ints places = Part(out, 2), taps = Part(sizes, 2), grid = Join(places, taps, Ints{1});
  const int64_t spatial = std::ssize(places);
  Value windows = Pad(in[0], in[0].Constant(0, in[0].dtype()), InputPadding(attrs))
                      .Transposed(attrs.lhs_layout);
  Values coordinates;
  for (int64_t i = 0; i < spatial; ++i) {
    coordinates.push_back(kernel.Iota(grid, i, DType::kInt64) * attrs.strides[i] +
                          kernel.Iota(grid, spatial + i, DType::kInt64) * attrs.rhs_dilation[i]);
  }
  if (spatial > 0) {
    const Ints axes = Range(2, 2 + spatial);
    windows = Apply(
        OpCode::kGather,
        {windows, Apply(OpCode::kConcatenate, coordinates, ConcatenateAttrs{2 * spatial})},
        GatherAttrs{{{0, 1}, axes, axes}, Join(Part(windows.dims(), 0, 2), Ints(spatial, 1))});
  }
  // At most one kind has several groups.
  const int64_t groups = attrs.batch_groups * attrs.feature_groups,
                axis = attrs.batch_groups > 1 ? 0 : 1;
  const Value product =  // [group, batch, place, feature]
      Apply(OpCode::kDotGeneral,
            {windows.Reshaped(
                 Inserted({out[0], sizes[1], Product(places), Product(taps)}, axis, groups)),
             kernel.Reshaped({groups, sizes[0] / groups, sizes[1], Product(taps)})},
            DotAttrs{{2, 4}, {2, 3}, {axis}, {0}});
  return {product.Transposed({1, 0, 3, 2})
              .Reshaped(out)
              .Transposed(InversePermutation(attrs.out_layout))};
}

}  // namespace tenzr::expansions
