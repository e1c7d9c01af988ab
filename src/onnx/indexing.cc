// SPDX-License-Identifier: Apache-2.0
// Rules that slice and gather.

#include "onnx/rules.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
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

Array GatherRule(const Call& call) {
  return Take(call[0], IndicesOf(call), call.Integer("axis", 0));
}

// Along the other axes the indices may be shorter than the data, and do not broadcast.
Array GatherElementsRule(const Call& call) {
  const Array &x = call[0], &indices = IndicesOf(call);
  const int64_t rank = x.shape().Rank(), axis = AxisIn(rank, call.Integer("axis", 0));
  if (indices.shape().Rank() != rank) {
    Fail("the indices {} must have the rank of {}", indices.type(), x.type());
  }
  const Ints limits = Replaced(indices.shape().Dims(), axis, x.shape().Dim(axis));
  return TakeAlongAxis(plax::Slice(x, Ints(rank), limits), indices, axis);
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
  return plax::Gather(x, Where(indices < 0, indices + sizes, indices),
                      {{.window_dims = Range(positions, positions + std::ssize(window)),
                        .collapsed_dims = addressed,
                        .index_map = addressed,
                        .operand_batch_dims = Range(batch),
                        .indices_batch_dims = Range(batch)},
                       Join(Ints(batch + depth, 1), window)});
}

}  // namespace

Rules IndexingRules() {
  return {
      {"Gather", {2, 2}, GatherRule, {"axis"}},
      {"GatherElements", {2, 2}, GatherElementsRule, {"axis"}},
      {"GatherND", {2, 2}, GatherNdRule, {"batch_dims"}},
      {"Slice", {3, 5}, SliceRule, {}, {1, 2, 3, 4}},
  };
}

}  // namespace tenzr::onnx
