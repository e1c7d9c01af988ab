// SPDX-License-Identifier: Apache-2.0
// Rules that slice, gather and scatter.

#include "frontend/array_impl.h"
#include "onnx/rules.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/range_check.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/sets.h"
#include "tenzr/ops/shape.h"
#include "tenzr/ops/sorting.h"
#include "tenzr/plax/plax.h"

namespace tenzr::onnx {
namespace {

// A backward slice is the forward one over the same elements, reversed.
Array SliceRule(const Call& call) {
  const Array& x = call[0];
  const int64_t rank = x.shape().Rank();
  const Ints starts = call.KnownInts(1), ends = call.KnownInts(2);
  const Ints axes = AxesIn(rank, call.Has(3) ? call.KnownInts(3) : Range(std::ssize(starts)));
  const Ints steps = call.Has(4) ? call.KnownInts(4) : Ints(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    Fail("the starts {}, ends {}, axes {} and steps {} differ in length", starts, ends, axes,
         steps);
  }
  Ints low(rank), high = x.shape().Dims(), strides(rank, 1), reversed;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = axes[i], size = x.shape().Dim(axis);
    if (steps[i] == 0) Fail("a step is 0");
    if (size == 0) continue;
    const auto bound = [&](int64_t index, int64_t least, int64_t most) {
      return std::clamp(index < 0 ? index + size : index, least, most);
    };
    const int64_t stride = strides[axis] = std::abs(std::clamp(steps[i], -size, size));
    if (steps[i] > 0) {
      low[axis] = bound(starts[i], 0, size);
      high[axis] = bound(ends[i], 0, size);
    } else {
      const int64_t first = bound(starts[i], 0, size - 1), end = bound(ends[i], -1, size - 1);
      low[axis] = first > end ? first - (first - end - 1) / stride * stride : first + 1;
      high[axis] = first + 1;
      reversed.push_back(axis);
    }
    high[axis] = std::max(low[axis], high[axis]);
  }
  const Array part = plax::Slice(x, low, high, strides);
  return reversed.empty() ? part : Flip(part, reversed);
}

const Array& IndicesOf(const Call& call) {
  if (!IsInteger(call[1].dtype())) Fail("the indices must be integers, got {}", call[1].type());
  return call[1];
}

// ONNX makes an index out of range an error, where Tenzr's own reads clamp it.
Array CheckIndices(const Call& call, const Array& indices, int64_t axis) {
  const int64_t size = call[0].shape().Dim(axis);
  return detail::CheckRange(indices, {-size, size - 1, "the index ",
                                      Format(" is out of range for axis {} of {} in '{}'", axis,
                                             call[0].type(), ScopePath::Current().text())});
}

// For indices whose last axis addresses the data's axes from `first` on.
Array CheckCoordinates(const Call& call, const Array& indices, int64_t first) {
  Array in_range;
  for (int64_t i = 0; i < indices.shape().Dim(-1); ++i) {
    const Array one = CheckIndices(call, indices(kEllipsis, i), first + i);
    if (!IsNull(one)) in_range = IsNull(in_range) ? one : in_range & one;
  }
  return in_range;
}

Array GatherRule(const Call& call) {
  const int64_t axis = AxisIn(call[0].shape().Rank(), call.Integer("axis", 0));
  const Array in_range = CheckIndices(call, IndicesOf(call), axis);
  return detail::NanUnless(in_range, Take(call[0], call[1], axis), axis);
}

// Along the other axes the indices may be shorter than the data, and do not broadcast.
Array GatherElementsRule(const Call& call) {
  const Array &x = call[0], &indices = IndicesOf(call);
  const int64_t rank = x.shape().Rank(), axis = AxisIn(rank, call.Integer("axis", 0));
  if (indices.shape().Rank() != rank) {
    Fail("the indices {} must have the rank of {}", indices.type(), x.type());
  }
  const Ints limits = Replaced(indices.shape().Dims(), axis, x.shape().Dim(axis));
  const Array in_range = CheckIndices(call, indices, axis);
  return detail::NanUnless(in_range,
                           TakeAlongAxis(plax::Slice(x, Ints(rank), limits), indices, axis));
}

// The last axis of the indices addresses the axes of the data that follow the batch.
Array GatherNdRule(const Call& call) {
  const Array &x = call[0], &indices = IndicesOf(call);
  const Ints& dims = x.shape().Dims();
  const int64_t batch = call.Integer("batch_dims", 0), depth = indices.shape().Dim(-1);
  const int64_t positions = indices.shape().Rank() - 1;
  if (batch < 0 || batch > positions || batch + depth > std::ssize(dims)) {
    Fail("the indices {} with batch_dims {} do not fit {}", indices.type(), batch, x.type());
  }
  const Array sizes = Array::From(Part(dims, batch, batch + depth));
  const Ints addressed = Range(batch, batch + depth), window = Part(dims, batch + depth);
  const Ints places = Part(indices.shape().Dims(), 0, positions);
  if (Product(places) == 0) return Array::Zeros(Join(places, window), x.dtype());
  const Array in_range = CheckCoordinates(call, indices, batch);
  const Array read = plax::Gather(x, Where(indices < 0, indices + sizes, indices),
                                  {{.window_dims = Range(positions, positions + std::ssize(window)),
                                    .collapsed_dims = addressed,
                                    .index_map = addressed,
                                    .operand_batch_dims = Range(batch),
                                    .indices_batch_dims = Range(batch)},
                                   Join(Ints(batch + depth, 1), window)});
  return detail::NanUnless(in_range, read);
}

// Writes `updates` where the last axis of `indices` addresses the leading axes of the data.
Array Scattered(const Call& call, const Array& indices, const Array& updates) {
  const std::map<std::string, Combiner> combiners = {{"none", Combiner::kSet},
                                                     {"add", Combiner::kAdd},
                                                     {"mul", Combiner::kMul},
                                                     {"max", Combiner::kMax},
                                                     {"min", Combiner::kMin}};
  const Combiner combiner =
      combiners.at(call.Choice("reduction", {"none", "add", "mul", "max", "min"}));
  const Array& x = call[0];
  const int64_t depth = indices.shape().Dim(-1), positions = indices.shape().Rank() - 1;
  if (depth > x.shape().Rank()) Fail("the indices {} do not fit {}", indices.type(), x.type());
  const Array sizes = Array::From(Part(x.shape().Dims(), 0, depth));
  const Array in_range = CheckCoordinates(call, indices, 0);
  const Array written = plax::Scatter(x, Where(indices < 0, indices + sizes, indices), updates,
                                      {{.window_dims = Range(positions, updates.shape().Rank()),
                                        .collapsed_dims = Range(depth),
                                        .index_map = Range(depth)},
                                       combiner});
  return IsNull(in_range) ? written : detail::NanUnless(All(in_range), written);
}

Array ScatterNdRule(const Call& call) { return Scattered(call, IndicesOf(call), call[2]); }

Array ScatterElementsRule(const Call& call) {
  const Array& indices = IndicesOf(call);
  const int64_t rank = call[0].shape().Rank(), axis = AxisIn(rank, call.Integer("axis", 0));
  Arrays coordinates;
  for (int64_t i = 0; i < rank; ++i) {
    coordinates.push_back(i == axis ? indices : plax::Iota(indices.shape(), i, indices.dtype()));
  }
  return Scattered(call, Stack(coordinates, -1), call[2]);
}

// The third operand holds the values for off and for on.
Array OneHotRule(const Call& call) {
  const auto depth = call.Known(1).Item<int64_t>();
  const int64_t axis = AxisIn(call[0].shape().Rank() + 1, call.Integer("axis", -1));
  const Array labels = ExpandDims(Astype(call[0], DType::kInt64), axis);
  const Array classes =
      plax::Iota(Replaced(labels.shape().Dims(), axis, depth), axis, DType::kInt64);
  return Where(Where(labels < 0, labels + depth, labels) == classes, call[2][1], call[2][0]);
}

// The row-major positions of the elements that are not zero.
Ints NonZeroPositions(const Array& x) {
  Ints positions;
  const std::vector<double> elements = x.ToVector<double>();
  for (const int64_t i : Range(std::ssize(elements))) {
    if (elements[i] != 0) positions.push_back(i);
  }
  return positions;
}

Array NonZeroRule(const Call& call) {
  const Ints positions = NonZeroPositions(call.Known(0)), &dims = call[0].shape().Dims(),
             strides = DenseStrides(dims);
  Ints coordinates;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    for (const int64_t position : positions)
      coordinates.push_back(position / strides[axis] % dims[axis]);
  }
  return Array::From(coordinates, {std::ssize(dims), std::ssize(positions)});
}

Array CompressRule(const Call& call) {
  const Ints positions = NonZeroPositions(call.Known(1));
  const std::optional<int64_t> axis = call.Find<int64_t>("axis");
  const int64_t size = axis ? call[0].shape().Dim(*axis) : call[0].shape().NumElements();
  if (!positions.empty() && positions.back() >= size)
    Fail("the condition chooses element {} of {}", positions.back(), size);
  const Array kept = Array::From(positions);
  return axis ? Take(call[0], kept, *axis) : Take(call[0], kept);
}

// Gives the distinct elements, or slices along the axis. Then come the first place of each, which
// of them each of the operand's is, and their counts.
Arrays UniqueRule(const Call& call) {
  const Array& x = call.Known(0);
  const std::optional<int64_t> axis = call.Find<int64_t>("axis");
  // Ranks stand for the elements, so that slices of any type compare as lists of integers.
  const Data ranked = OutsideTrace([&] {
    const Array ranks = SearchSorted(Unique(x), x);
    return Data{axis ? MoveAxis(ranks, *axis, 0) : Flatten(ranks)};
  });
  const Ints ranks = std::get<Array>(ranked[0]).ToVector<int64_t>();
  const int64_t count = std::get<Array>(ranked[0]).shape().Dim(0),
                width = std::ssize(ranks) / std::max<int64_t>(count, 1);
  std::map<Ints, Ints> places_by_slice;
  for (const int64_t i : Range(count))
    places_by_slice[Part(ranks, i * width, (i + 1) * width)].push_back(i);
  std::vector<Ints> groups;
  for (auto& [slice, places] : places_by_slice) groups.push_back(std::move(places));
  if (!call.Flag("sorted", true)) std::ranges::sort(groups);
  Ints firsts, inverse(count), counts;
  for (const Ints& places : groups) {
    for (const int64_t place : places) inverse[place] = std::ssize(firsts);
    firsts.push_back(places[0]);
    counts.push_back(std::ssize(places));
  }
  const Array kept = Array::From(firsts);
  return {axis ? Take(x, kept, *axis) : Take(x, kept), kept, Array::From(inverse),
          Array::From(counts)};
}

}  // namespace

Rules IndexingRules() {
  return {
      {"Compress", {2, 2}, CompressRule, {"axis"}, {1}},
      {"Gather", {2, 2}, GatherRule, {"axis"}},
      {"GatherElements", {2, 2}, GatherElementsRule, {"axis"}},
      {"GatherND", {2, 2}, GatherNdRule, {"batch_dims"}},
      {"NonZero", {1, 1}, NonZeroRule, {}, {0}},
      {"OneHot", {3, 3}, OneHotRule, {"axis"}, {1}},
      {"ScatterElements", {3, 3}, ScatterElementsRule, {"axis", "reduction"}},
      {"ScatterND", {3, 3}, ScatterNdRule, {"reduction"}},
      {"Slice", {3, 5}, SliceRule, {}, {1, 2, 3, 4}},
      {"Unique", {1, 1}, UniqueRule, {"axis", "sorted"}, {0}, 4},
  };
}

}  // namespace tenzr::onnx
