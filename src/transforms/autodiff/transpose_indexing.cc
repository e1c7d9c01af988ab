// SPDX-License-Identifier: Apache-2.0
// Transposes of dynamic slices, gather and scatter. They follow what was really read or written.

#include "ops/promotion.h"
#include "transforms/autodiff/transpose.h"
#include "transforms/windows.h"
#include "txpr/indexing.h"

namespace tenzr {
namespace {

Arrays TransposeDynamicSlice(const Linear& eq) {
  return {
      plax::DynamicUpdateSlice(plax::Full(eq.types[0], 0), eq.cotangent(), Part(eq.operands, 1))};
}

Arrays TransposeDynamicUpdate(const Linear& eq) {
  const Arrays starts = Part(eq.operands, 2);
  return {eq.IsLinear(0)
              ? plax::DynamicUpdateSlice(eq.cotangent(), plax::Full(eq.types[1], 0), starts)
              : Array(),
          eq.IsLinear(1) ? plax::DynamicSlice(eq.cotangent(), starts, eq.types[1].shape) : Array()};
}

// A gather clamps where a scatter would drop.
Arrays TransposeGather(const Linear& eq) {
  const auto& [dims, sizes] = eq.primitive.As<GatherAttrs>();
  const Array starts = ClampedStarts(eq.Known(1), eq.types[0].shape, dims.index_map, sizes);
  return {
      plax::Scatter(plax::Full(eq.types[0], 0), starts, eq.cotangent(), {dims, Combiner::kAdd})};
}

// Which elements of the updates reach the result: those in range, and not overwritten later.
Array Survivors(const Linear& eq, const ScatterAttrs& attrs) {
  const Array& indices = eq.Known(1);
  const Shape& operand = eq.types[0].shape;
  const Shape& updates = eq.types[2].shape;
  const Ints point_axes = OtherAxes(updates.Rank(), attrs.dims.window_dims);
  if (attrs.combiner != Combiner::kSet || attrs.unique_indices) {
    const Array clamped = ClampedStarts(indices, operand, attrs.dims.index_map,
                                        ScatterWindow(attrs.dims, operand, updates));
    return plax::Broadcast(All(clamped == indices, -1), updates, point_axes);
  }
  const Shape points = Pick(updates.Dims(), point_axes);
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
    return {plax::Scatter(g, eq.Known(1), eq.Known(2), attrs)};
  if (attrs.combiner != Combiner::kAdd && attrs.combiner != Combiner::kSet) eq.FailAsNonlinear();
  Arrays cotangents(3);
  if (eq.IsLinear(0)) {
    cotangents[0] = attrs.combiner == Combiner::kAdd
                        ? g
                        : plax::Scatter(g, eq.Known(1), plax::Full(eq.types[2], 0), attrs);
  }
  if (eq.IsLinear(2)) {
    cotangents[2] = Where(Survivors(eq, attrs),
                          GatherWindows(g, eq.Known(1), attrs.dims, eq.types[2].shape), 0);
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
