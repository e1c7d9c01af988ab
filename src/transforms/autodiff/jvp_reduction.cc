// SPDX-License-Identifier: Apache-2.0
// Derivatives of reductions. Those with no formula are rewritten in simpler primitives.

#include "ops/axes.h"
#include "ops/piecewise.h"
#include "transforms/autodiff/jvp.h"
#include "transforms/batching/batch.h"
#include "txpr/builder.h"

namespace tenzr {
namespace {

Arrays SliceEach(Arrays arrays, int64_t start, int64_t limit, int64_t stride) {
  for (Array& array : arrays) array = SliceAlong(array, 0, start, limit, stride);
  return arrays;
}

// A combiner or region, applied to whole arrays.
Arrays Combine(const Primitive& primitive, Combiner combiner, const Arrays& a, const Arrays& b) {
  if (combiner != Combiner::kRegion) return {BindOne(OpOf(combiner), Join(a, b))};
  Arrays flat = Join(a, b);
  for (Array& array : flat) array = Flatten(array);
  Arrays results = RunBatched(AsFunction(primitive.programs[0]),
                              {flat, Mask(flat.size(), true), flat[0].shape().Dim(0)})
                       .AllBatched();
  for (Array& result : results) result = plax::Reshape(result, a[0].shape());
  return results;
}

// Reduces the first axis by combining neighbours, in a logarithmic number of rounds.
Arrays ReducePairwise(const Primitive& primitive, Combiner combiner, Arrays rows,
                      const Arrays& inits) {
  const Ints rest = Part(rows[0].shape().Dims(), 1);
  for (size_t i = 0; i < inits.size(); ++i) {
    rows[i] = Concatenate({plax::Broadcast(inits[i], Inserted(rest, 0, 1)), rows[i]});
  }
  for (int64_t count = rows[0].shape().Dim(0); count > 1; count = (count + 1) / 2) {
    const int64_t even = count / 2 * 2;
    const Arrays paired =
        Combine(primitive, combiner, SliceEach(rows, 0, even, 2), SliceEach(rows, 1, even, 2));
    for (size_t i = 0; i < rows.size(); ++i) {
      rows[i] =
          even == count ? paired[i] : Concatenate({paired[i], SliceAlong(rows[i], 0, even, count)});
    }
  }
  for (Array& row : rows) row = plax::Reshape(row, rest);
  return rows;
}

// The primitive's own results, with the tangents of an equivalent function.
Duals JvpThrough(const Primitive& primitive, const Arrays& x, const Arrays& dx, const FlatFn& f) {
  Arrays y = Bind(primitive, x);
  if (y[0].shape().NumElements() == 0) return {y, Arrays(y.size())};
  return {std::move(y), RunJvp(f, x, dx).tangents};
}

Array ExtremeTangent(const Primitive& primitive, const Arrays& x, const Array& y,
                     const Arrays& dx) {
  const Ints& axes = primitive.As<ReduceAttrs>().axes;
  const Array wins = x[0] == ExpandDims(y, axes);
  return Sum(Kink(wins, dx[0], 0), axes) / Sum(Astype(wins, y.dtype()), axes);
}

Duals ReduceJvp(const Primitive& primitive, const Arrays& x, const Arrays& dx) {
  const auto& attrs = primitive.As<ReduceAttrs>();
  if (attrs.combiner == Combiner::kAdd) return LinearIn()(primitive, x, dx);
  if (attrs.combiner == Combiner::kMin || attrs.combiner == Combiner::kMax)
    return FromFormula(ExtremeTangent)(primitive, x, dx);
  return JvpThrough(primitive, x, dx, [&](const Arrays& in) {
    auto [rows, inits] = Chop(in, (in.size() + 1) / 2);
    const Ints& dims = in[0].shape().Dims();
    const Ints kept = OtherAxes(std::ssize(dims), attrs.axes);
    for (Array& row : rows) {
      row = plax::Reshape(plax::Transpose(row, Join(attrs.axes, kept)),
                          Inserted(Pick(dims, kept), 0, Product(Pick(dims, attrs.axes))));
    }
    return ReducePairwise(primitive, attrs.combiner, rows, inits);
  });
}

// Along the first axis: combine neighbours, recurse for the odd positions, then fill in the even.
Array CumulativePairwise(OpCode op, const Array& x) {
  const int64_t size = x.shape().Dim(0);
  if (size < 2) return x;
  const Array odd = CumulativePairwise(
      op, BindOne(op, {SliceAlong(x, 0, 0, size - 1, 2), SliceAlong(x, 0, 1, size, 2)}));
  const Array later_even =
      BindOne(op, {SliceAlong(odd, 0, 0, (size - 1) / 2), SliceAlong(x, 0, 2, size, 2)});
  const Array even = Concatenate({SliceAlong(x, 0, 0, 1), later_even});
  return PadAlong(even, 0, 0, 0, 1 - size % 2, 1) + PadAlong(odd, 0, 0, 1, size % 2, 1);
}

Duals CumulativeJvp(const Primitive& primitive, const Arrays& x, const Arrays& dx) {
  const auto& attrs = primitive.As<CumulativeAttrs>();
  if (attrs.combiner == Combiner::kAdd) return LinearIn()(primitive, x, dx);
  return JvpThrough(primitive, x, dx, [&](const Arrays& in) {
    const Ints flipped = attrs.reverse ? Ints{0} : Ints{};
    const Array running =
        CumulativePairwise(OpOf(attrs.combiner), Flip(MoveAxis(in[0], attrs.axis, 0), flipped));
    return Arrays{MoveAxis(Flip(running, flipped), 0, attrs.axis)};
  });
}

// The elements of every window, along a new first axis.
Array StackedTaps(const Array& x, const Array& fill, const WindowAttrs& window,
                  const Shape& counts) {
  Ints gaps = window.base_dilation;
  for (int64_t& gap : gaps) --gap;
  const Array padded = plax::Pad(x, fill, window.pad_low, window.pad_high, gaps);
  const Ints tap_strides = DenseStrides(window.sizes);
  Arrays taps;
  for (int64_t tap = 0; tap < Product(window.sizes); ++tap) {
    Ints starts, limits;
    for (size_t i = 0; i < gaps.size(); ++i) {
      starts.push_back(tap / tap_strides[i] % window.sizes[i] * window.window_dilation[i]);
      limits.push_back(starts[i] + (counts.Dims()[i] - 1) * window.strides[i] + 1);
    }
    taps.push_back(plax::Slice(padded, starts, limits, window.strides));
  }
  return Stack(taps);
}

Duals ReduceWindowJvp(const Primitive& primitive, const Arrays& x, const Arrays& dx) {
  const auto& window = primitive.As<WindowAttrs>();
  if (window.combiner == Combiner::kAdd) return LinearIn()(primitive, x, dx);
  const Shape counts = InferTypes(primitive, TypesOf(x))[0].shape;
  const Ints ones(counts.Rank(), 1);
  if ((window.combiner == Combiner::kMin || window.combiner == Combiner::kMax) &&
      IsFloating(x[0].dtype()) && window.base_dilation == ones && window.window_dilation == ones) {
    return {Bind(primitive, x), {plax::SelectAndGather(x[0], dx[0], window)}};
  }
  return JvpThrough(primitive, x, dx, [&](const Arrays& in) {
    auto [rows, inits] = Chop(in, (in.size() + 1) / 2);
    for (size_t i = 0; i < rows.size(); ++i) {
      const DType dtype = rows[i].dtype();
      const Array fill =
          inits.empty() ? Array(IdentityOf(window.combiner, dtype).ToTensor(dtype)) : inits[i];
      rows[i] = StackedTaps(rows[i], fill, window, counts);
    }
    return ReducePairwise(primitive, window.combiner, rows, inits);
  });
}

}  // namespace

void AddReductionJvps(JvpRules& rules) {
  rules.Add(OpCode::kReduce, ReduceJvp);
  rules.Add(OpCode::kCumulative, CumulativeJvp);
  rules.Add(OpCode::kReduceWindow, ReduceWindowJvp);
  rules.Add(OpCode::kSelectAndGather, LinearIn(1));
  rules.Add(OpCode::kSelectAndScatter,
            [](const Primitive& primitive, const Arrays& x, const Arrays& dx) {
              if (!primitive.programs.empty())
                FailWithoutDerivative("select_and_scatter with general regions");
              return LinearIn(1)(primitive, x, dx);
            });
}

}  // namespace tenzr
