// SPDX-License-Identifier: Apache-2.0
// Chooses the axis of each nest that runs across vector lanes, and how many.

#include <bit>

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/schedule/passes.h"
#include "backend/cpu/schedule/rewrite.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

bool IsLegal(const Nest& nest, int64_t axis) {
  // Lanes must hit distinct places, or accumulators in registers, and those of a scatter one
  // window.
  const auto collides = [&](const Store& store) {
    return (nest.exprs[store.offset].axes & AxisBit(axis)) == 0 &&
           (store.mode == Store::kUpdate || store.mode == Store::kTerm ||
            (store.mode == Store::kPartial && !nest.IsInner(axis)));
  };
  // The order of complex numbers with NaN is not total, so their terms must come in turn.
  const auto is_complex = [&](const Store& store) {
    return store.Accumulates() && IsComplex(nest.exprs[store.value].dtype);
  };
  if (nest.IsInner(axis) && std::ranges::any_of(nest.stores, is_complex)) return false;
  if (!nest.is_ordered) return std::ranges::none_of(nest.stores, collides);
  return axis == nest.rank() - 1 && nest.stores.size() == 1 &&
         nest.exprs.Stride(nest.stores[0].offset, axis) == 1 &&
         (nest.stores[0].guard == kNone ||
          (nest.exprs[nest.stores[0].guard].axes & AxisBit(axis)) == 0);
}

int64_t WidestElement(const Nest& nest) {
  int64_t widest = 4;
  for (const Expr& expr : nest.exprs) {
    if (expr.kind == Expr::kLoad || expr.kind == Expr::kOp) {
      if (expr.axes != 0 && (expr.kind == Expr::kLoad || IsInexact(expr.dtype))) {
        widest = std::max(widest, SizeOf(expr.dtype));
      }
    }
  }
  return widest;
}

void ChooseLanes(Nest& nest, int64_t tile, const Target& target) {
  if (target.is_source) return;
  const int64_t register_lanes = std::max<int64_t>(target.vector_bytes / WidestElement(nest), 2);
  Ints extents = nest.extents;
  // A tile holds whole vectors, so they can be no longer than the power of two that divides it.
  if (tile > 0) extents[0] = std::min(extents[0], tile & -tile);
  if (IsTransposition(nest) && IsLegal(nest, nest.rank() - 1) && !nest.IsInner(nest.rank() - 1)) {
    nest.vector_axis = nest.rank() - 1;
    nest.lanes = std::min<int64_t>(register_lanes, std::bit_ceil<uint64_t>(extents.back()));
    return;
  }
  // Scalar code is the one to beat, and a later axis wins a tie.
  double best = cost::OfScalarElement(nest);
  for (int64_t axis = 0; axis < nest.rank(); ++axis) {
    if (extents[axis] == 1 || !IsLegal(nest, axis)) continue;
    const int64_t lanes = std::min<int64_t>(register_lanes, std::bit_ceil<uint64_t>(extents[axis]));
    const double time = cost::OfVectorElement(nest, extents, axis, lanes);
    if (time > best) continue;
    best = time;
    nest.vector_axis = axis;
    nest.lanes = lanes;
  }
  if (nest.vector_axis != kNone)
    nest.lanes = cost::WidenedLanes(nest, extents[nest.vector_axis], target);
}

}  // namespace

void Vectorize(Plan& plan) {
  ForEachKernel(plan, [&](Kernel& kernel) {
    for (Nest& nest : kernel.nests) {
      if (nest.tiling) continue;
      ChooseLanes(nest, kernel.tile, plan.target);
      nest.peels_interior = cost::IsWorthPeeling(nest);
    }
    for (Nest& flush : kernel.flushes) ChooseLanes(flush, 0, plan.target);
  });
}

}  // namespace tenzr::backend::cpu
