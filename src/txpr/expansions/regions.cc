// SPDX-License-Identifier: Apache-2.0
// Reductions, scatters and sorts with a general region, as loops with the region inlined.

#include "txpr/expansions/regions.h"

#include "common/lists.h"
#include "txpr/expansions/expansions.h"
#include "txpr/indexing.h"

namespace tenzr::expansions {
namespace {

using enum OpCode;

Values ElementOfEach(const Values& vectors, const Value& position) {
  return Each(vectors, [&](const Value& x) { return At(x, position); });
}

// For each update, where it goes in the flattened operand, or -1 if its window does not fit.
Value ScatterTargets(const IndexingDims& dims, const Value& x, const Value& indices,
                     const Ints& updates) {
  const Ints window = ScatterWindow(dims, x.dims(), updates);
  Value targets = Apply(kGather, {OffsetsOf(x), indices}, GatherAttrs{dims, window});
  const Ints points = OtherAxes(std::ssize(updates), dims.window_dims);
  for (int64_t i = 0; i < std::ssize(dims.index_map); ++i) {
    const int64_t axis = dims.index_map[i];
    const Value start =
        Slice(indices, indices.rank() - 1, i, 1).Reshaped(Pick(updates, points)).As(DType::kInt64);
    const Value fits = (start >= 0) & (start < x.dims()[axis] - window[axis] + 1);
    targets = Where(fits.BroadcastTo(updates, points), targets, -1);
  }
  return targets;
}

// One pass of a merge sort. `order` has rows of `length` offsets, in sorted runs of `width`, and
// the result has runs of twice that. It stays within bounds whatever `comes_first` answers.
Value MergeRuns(const Value& order, int64_t length, const Value& width,
                const std::function<Value(const Value&, const Value&)>& comes_first) {
  const auto step = [&](const Value& position, const Values& now) {
    const Value k = position.As(DType::kInt64);
    const Value row_end = k - k % length + length;
    const Value start = k - k % length % (2 * width);
    const Value middle = Binary(kMin, start + width, row_end);
    const Value end = Binary(kMin, middle + width, row_end);
    // The next elements of the two runs. Together they have given k - start.
    const Value i = Where(Equal(k, start), start, now[1]);
    const Value j = middle + (k - i);
    const Value left = At(order, i), right = At(order, j);
    const Value takes_right = (j < end) & ((i >= middle) | comes_first(right, left));
    return Values{WithElement(now[0], k, Where(takes_right, right, left)),
                  Where(takes_right, i, i + 1)};
  };
  return For(order.size(), step, {order, order.Constant(0, DType::kInt64)})[0];
}

}  // namespace

Value OffsetsOf(const Value& x) {
  return x.Iota({x.size()}, 0, IndexType(x.size())).Reshaped(x.dims());
}

Value ElementsAt(const Value& x, const Value& offsets) {
  return Apply(kGather, {x.Flat(), offsets.Reshaped({offsets.size(), 1})},
               GatherAttrs{{.collapsed_dims = {0}, .index_map = {0}}, {1}})
      .Reshaped(offsets.dims());
}

// Each step takes one term of every result.
Values ReduceByRegion(const Primitive& primitive, const Values& in, const Types& results) {
  const Ints& axes = primitive.As<ReduceAttrs>().axes;
  const Ints& kept = results[0].shape.Dims();
  const auto [arrays, initial] = Chop(in, results.size());
  const int64_t count = Product(Pick(in[0].dims(), axes));
  const Values terms = Each(arrays, [&](const Value& x) {
    return x.Transposed(AxesFirst(x.rank(), axes)).Reshaped(Inserted(kept, 0, count));
  });
  const auto step = [&](const Value& i, const Values& now) {
    const Values next = Each(terms, [&](const Value& x) { return Line(x, 0, i).Reshaped(kept); });
    return MapRegion(*primitive.programs[0], Join(now, next));
  };
  return For(count, step, Each(initial, [&](const Value& x) { return x.BroadcastTo(kept); }));
}

// Updates may collide, so each step takes one.
Values ScatterByRegion(const Primitive& primitive, const Values& in, const Types& results) {
  const IndexingDims& dims = primitive.As<ScatterAttrs>().dims;
  const auto [arrays, indices, written] = Chop(in, results.size(), 1);
  const auto in_order = [&](const Value& x) {
    return x.Transposed(AxesLast(x.rank(), dims.window_dims)).Flat();
  };
  const Value targets = in_order(ScatterTargets(dims, in[0], indices[0], written[0].dims()));
  const Values updates = Each(written, in_order);
  const auto step = [&](const Value& i, Values now) {
    const Value target = At(targets, i);
    const Values old = ElementOfEach(now, target);
    const Values combined = Inline(*primitive.programs[0], Join(old, ElementOfEach(updates, i)));
    for (size_t j = 0; j < now.size(); ++j) {
      now[j] = WithElement(now[j], target, Where(target < 0, old[j], combined[j]));
    }
    return now;
  };
  return For(targets.size(), step, Each(arrays, std::mem_fn(&Value::Flat)));
}

// Sorts the offsets of the elements, and then takes the elements.
Values SortByRegion(const Primitive& primitive, const Values& in, const Types&) {
  const int64_t axis = primitive.As<SortAttrs>().axis;
  const int64_t length = in[0].dims()[axis];
  const Ints axes = AxesLast(in[0].rank(), {axis});
  const Values flat = Each(in, std::mem_fn(&Value::Flat));
  const auto comes_first = [&](const Value& a, const Value& b) {
    Values pairs;
    for (const Value& x : flat) pairs.insert(pairs.end(), {At(x, a), At(x, b)});
    return Inline(*primitive.programs[0], pairs)[0];
  };
  const Value rows = OffsetsOf(in[0]).Transposed(axes);
  const Value sorted =
      While([&](const Values& now) { return now[1] < length; },
            [&](const Values& now) {
              return Values{MergeRuns(now[0], length, now[1], comes_first), 2 * now[1]};
            },
            {rows.Flat(), rows.Constant(1, DType::kInt64)})[0];
  const Value offsets = sorted.Reshaped(rows.dims()).Transposed(InversePermutation(axes));
  return Each(flat, [&](const Value& x) { return ElementsAt(x, offsets); });
}

}  // namespace tenzr::expansions
