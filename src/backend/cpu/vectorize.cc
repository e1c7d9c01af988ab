// SPDX-License-Identifier: Apache-2.0
// Chooses the axis of each nest that runs across vector lanes, and how many.

#include <bit>

#include "backend/cpu/nest.h"
#include "backend/cpu/stages.h"
#include "common/lists.h"
#include "kernels/parallel.h"

namespace tenzr::backend::cpu {
namespace {

// The time of one vector iteration, in instructions.
int64_t VectorCost(const Nest& nest, int64_t axis, int64_t lanes) {
  int64_t cost = IterationCost(nest) + 1;
  ForEachAccess(nest, [&](BufferId, ExprId offset, const Store* store) {
    const std::optional<int64_t> stride = nest.exprs.Stride(offset, axis);
    const bool is_total =
        store != nullptr && store->mode != Store::kScan && store->mode >= Store::kReduce;
    if (stride && std::abs(*stride) <= 1) return;
    if (!is_total) cost += lanes * (stride ? 1 : 2);
  });
  return cost + (HasScan(nest) && nest.IsInner(axis) ? 8 : 0);
}

bool IsLegal(const Nest& nest, int64_t axis) {
  // Lanes must hit distinct places, or totals in registers, and those of a scatter one window.
  const auto collides = [&](const Store& store) {
    return (nest.exprs[store.offset].axes & AxisBit(axis)) == 0 &&
           (store.mode == Store::kUpdate || store.mode == Store::kTerm ||
            (store.mode == Store::kPartial && !nest.IsInner(axis)));
  };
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

// Several registers at once hide the latency of a reduction or of a long formula.
int64_t RegistersPerValue(const Nest& nest, int64_t axis) {
  bool is_contiguous = true;
  ForEachAccess(nest, [&](BufferId, ExprId offset, const Store*) {
    is_contiguous = is_contiguous && std::abs(nest.exprs.Stride(offset, axis).value_or(2)) <= 1;
  });
  if (!is_contiguous || (HasScan(nest) && nest.IsInner(axis))) return 1;
  if (Product(nest.extents) < 256 || nest.exprs.size() > 64) return 1;
  // More totals would spill out of the registers, which costs more than the latency.
  const auto is_total = [](const Store& store) { return store.mode >= Store::kReduce; };
  if (std::ranges::count_if(nest.stores, is_total) > 3) return 1;
  return nest.inner != 0 && nest.exprs.size() <= 16 && nest.stores.size() <= 2 ? 4 : 2;
}

void ChooseLanes(Nest& nest, int64_t tile, int64_t vector_bytes) {
  const int64_t register_lanes = std::max<int64_t>(vector_bytes / WidestElement(nest), 2);
  Ints extents = nest.extents;
  if (tile > 0) extents[0] = std::min(extents[0], tile);
  int64_t inner_size = 1;
  for (int64_t axis = 0; axis < nest.rank(); ++axis) {
    if (nest.IsInner(axis)) inner_size *= extents[axis];
  }
  // Per element. Scalar code is the one to beat, and a later axis wins a tie.
  double best = static_cast<double>(IterationCost(nest) + 1);
  for (int64_t axis = 0; axis < nest.rank(); ++axis) {
    const int64_t extent = extents[axis];
    if (extent == 1 || !IsLegal(nest, axis)) continue;
    const int64_t lanes = std::min<int64_t>(register_lanes, std::bit_ceil<uint64_t>(extent));
    double cost = static_cast<double>(VectorCost(nest, axis, lanes)) *
                  static_cast<double>(kernels::CeilDiv(extent, lanes)) /
                  static_cast<double>(extent);
    if (nest.IsInner(axis)) cost += 8.0 / static_cast<double>(inner_size);
    if (cost > best) continue;
    best = cost;
    nest.vector_axis = axis;
    nest.lanes = lanes;
  }
  if (nest.vector_axis == kNone) return;
  const int64_t extent = extents[nest.vector_axis];
  for (int64_t more = RegistersPerValue(nest, nest.vector_axis); more > 1; more /= 2) {
    if (extent % (2 * nest.lanes) == 0 || extent >= 8 * nest.lanes) nest.lanes *= 2;
  }
}

}  // namespace

void Vectorize(Plan& plan, int64_t vector_bytes) {
  ForEachStep(plan.main, [&](Step& step) {
    for (Nest& nest : step.nests) ChooseLanes(nest, nest.period > 0 ? 0 : step.tile, vector_bytes);
  });
}

}  // namespace tenzr::backend::cpu
