// SPDX-License-Identifier: Apache-2.0
// Transposes of dynamic slices, gather and scatter. They follow what was really read or written.

#include "ops/piecewise.h"
#include "ops/promotion.h"
#include "transforms/autodiff/transpose.h"
#include "transforms/windows.h"
#include "txpr/indexing.h"

namespace tenzr {
namespace {

Arrays TransposeDynamicSlice(const Linear& eq) {
  eq.sum_of(0).AddUpdate([g = eq.cotangent(), starts = Part(eq.operands, 1)](const Array& sum) {
    const Array part = plax::DynamicSlice(sum, starts, g.shape());
    return plax::DynamicUpdateSlice(sum, Plus(part, Widened(g)), starts);
  });
  return {};
}

// Zeros for the updates. The cotangent may have more bits than they have.
Array ZerosFor(const Linear& eq, size_t updates) {
  return plax::Full({eq.types[updates].shape, eq.cotangent().dtype()}, 0);
}

// Here and for scatter, the cotangent is read before it is updated, so the update can be in place.
Arrays TransposeDynamicUpdate(const Linear& eq) {
  const Arrays starts = Part(eq.operands, 2);
  Arrays cotangents(2);
  if (eq.IsLinear(1)) cotangents[1] = plax::DynamicSlice(eq.cotangent(), starts, eq.types[1].shape);
  if (eq.IsLinear(0)) {
    cotangents[0] = plax::DynamicUpdateSlice(eq.cotangent(), ZerosFor(eq, 1), starts);
  }
  return cotangents;
}

// A gather clamps where a scatter would drop.
Arrays TransposeGather(const Linear& eq) {
  const auto& [dims, sizes] = eq.primitive.As<GatherAttrs>();
  const Array starts = ClampedStarts(eq.Known(1), eq.types[0].shape, dims.index_map, sizes);
  eq.sum_of(0).AddUpdate([g = eq.cotangent(), starts, dims = dims](const Array& sum) {
    return plax::Scatter(sum, starts, Widened(g), {dims, Combiner::kAdd});
  });
  return {};
}

// Which index vectors come again later.
Array Repeated(const Array& indices, const Shape& points) {
  const int64_t count = points.NumElements();
  const Array rows = plax::Reshape(indices, {count, indices.shape().Dim(-1)});
  const Array is_later =
      plax::Iota({count, count}, 1, DType::kInt32) > plax::Iota({count, count}, 0, DType::kInt32);
  return plax::Reshape(Any(All(ExpandDims(rows, 1) == rows, -1) & is_later, 1), points);
}

// Which elements of the updates reach the result: those in range, and not overwritten later.
Array Survivors(const Linear& eq, const ScatterAttrs& attrs) {
  const Array& indices = eq.Known(1);
  const Shape& operand = eq.types[0].shape;
  const Shape& updates = eq.types[2].shape;
  const Ints point_axes = OtherAxes(updates.Rank(), attrs.dims.window_dims);
  const Shape points = Pick(updates.Dims(), point_axes);
  const Ints window = ScatterWindow(attrs.dims, operand, updates);
  const auto fitting = [&] {
    return All(ClampedStarts(indices, operand, attrs.dims.index_map, window) == indices, -1);
  };
  if (attrs.combiner != Combiner::kSet || attrs.unique_indices || points.NumElements() <= 1) {
    return plax::Broadcast(fitting(), updates, point_axes);
  }
  // Windows of one position meet only if their indices are equal. For a few, comparing those is
  // less work than a pass over the operand.
  if (attrs.dims.operand_batch_dims.empty() && Product(Pick(window, attrs.dims.index_map)) == 1 &&
      points.NumElements() < operand.NumElements() / points.NumElements()) {
    return plax::Broadcast(fitting() & !Repeated(indices, points), updates, point_axes);
  }
  const DType dtype = IndexDType(points.NumElements());
  const Array turns = plax::Broadcast(
      plax::Reshape(plax::Iota({points.NumElements()}, 0, dtype), points), updates, point_axes);
  const Array last =
      plax::Scatter(plax::Full({operand, dtype}, -1), indices, turns, {attrs.dims, Combiner::kMax});
  return GatherWindows(last, indices, attrs.dims, updates) == turns;
}

Arrays TransposeScatter(const Linear& eq) {
  const auto& attrs = eq.primitive.As<ScatterAttrs>();
  const Array& g = eq.cotangent();
  if (attrs.combiner == Combiner::kMul && !eq.IsLinear(2))
    return {plax::Scatter(g, eq.Known(1), Astype(eq.Known(2), g.dtype()), attrs)};
  if (attrs.combiner != Combiner::kAdd && attrs.combiner != Combiner::kSet) eq.FailAsNonlinear();
  Arrays cotangents(3);
  if (eq.IsLinear(2)) {
    cotangents[2] =
        Kink(Survivors(eq, attrs), GatherWindows(g, eq.Known(1), attrs.dims, eq.types[2].shape), 0);
  }
  if (eq.IsLinear(0)) {
    cotangents[0] = attrs.combiner == Combiner::kAdd
                        ? g
                        : plax::Scatter(g, eq.Known(1), ZerosFor(eq, 2), attrs);
  }
  return cotangents;
}

}  // namespace

void AddIndexingTransposes(TransposeRules& rules) {
  rules.Add(OpCode::kDynamicSlice, TransposeDynamicSlice);
  rules.Add(OpCode::kDynamicUpdateSlice, TransposeDynamicUpdate);
  rules.Add(OpCode::kGather, TransposeGather);
  rules.Add(OpCode::kScatter, TransposeScatter);
}

}  // namespace tenzr
