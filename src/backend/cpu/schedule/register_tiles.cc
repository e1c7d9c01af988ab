// SPDX-License-Identifier: Apache-2.0
// Chooses the loops of each product: its tile of accumulators, its blocks of terms, and their
// order.
//
// From the outside in, the loops run over the batch, the streamed factor's own axes (its panels),
// blocks of terms, and the rows. So one block of a panel is read from memory once, and from the
// second-level cache for every further group of rows. Meanwhile the next block is prefetched.

#include <bit>

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/product.h"
#include "backend/cpu/schedule/passes.h"
#include "backend/cpu/schedule/rewrite.h"
#include "common/lists.h"
#include "common/precision.h"
#include "kernels/parallel.h"

namespace tenzr::backend::cpu {
namespace {

using kernels::CeilDiv;

class ProductScheduler {
 public:
  ProductScheduler(const Plan& plan, const Step& step, Nest& nest, ProductAxes axes)
      : plan_(plan),
        step_(step),
        nest_(nest),
        axes_(std::move(axes)),
        dtype_(nest.exprs[axes_.streamed].dtype),
        extents_(nest.extents),
        steps_(nest.rank(), 1) {
    if (const int64_t tile = step.If<Kernel>()->tile; tile > 0)
      extents_[0] = std::min(extents_[0], tile);
  }

  void Run() {
    nest_.vector_axis = axes_.lanes;
    nest_.lanes = std::min<int64_t>(plan_.target.vector_bytes / SizeOf(dtype_),
                                    std::bit_ceil<uint64_t>(extents_[axes_.lanes]));
    nest_.lanes = std::max<int64_t>(nest_.lanes, 2);
    steps_[axes_.lanes] = nest_.lanes;
    FoldShortTerms();
    ChooseTile();
    RegisterTiling& tiling = nest_.tiling.emplace();
    const auto add = [&](const Ints& axes, std::vector<Loop>& loops) {
      for (const int64_t axis : axes) loops.push_back({axis, steps_[axis]});
    };
    add(Join(axes_.batch, axes_.columns), tiling.outer);
    const Ints terms = BlockTerms(tiling.outer);
    const size_t part_depth = tiling.outer.size();
    add(axes_.rows, tiling.outer);
    if (!IsAlongTerms()) add({axes_.lanes}, tiling.outer);
    add(terms, tiling.inner);
    tiling.prefetch = PrefetchAt(part_depth);
  }

 private:
  // An axis along which the tile may hold several copies of the body.
  struct Side {
    int64_t axis, spacing, most;
    int64_t count = 1;
  };

  bool IsAlongTerms() const { return nest_.IsInner(axes_.lanes); }
  bool Moves(ExprId id, int64_t axis) const { return (nest_.exprs[id].axes & AxisBit(axis)) != 0; }

  // If the last axis of terms fills only a part of a vector, that takes several steps of the axis
  // before. Each load must then be consecutive elements, or have one for each such step.
  void FoldShortTerms() {
    const int64_t length = extents_[axes_.lanes];
    const int64_t lanes = plan_.target.vector_bytes / SizeOf(dtype_);
    if (!IsAlongTerms() || axes_.terms.size() < 2 || length != nest_.lanes) return;
    const int64_t before = axes_.terms.end()[-2];
    for (const ExprId id : LoadsIn(nest_.exprs, nest_.stores[0].value)) {
      const int64_t stride = Moves(id, axes_.lanes) ? length : Moves(id, before) ? 1 : 0;
      if (nest_.exprs.Stride(nest_.exprs[id].args[0], before) != stride) return;
    }
    nest_.lanes = lanes;
    steps_[before] = lanes / length;
  }

  std::vector<Side> Sides() const {
    std::vector<Side> sides;
    const auto add = [&](int64_t axis, int64_t spacing, int64_t most) {
      if (HasStrides(nest_, axis))
        sides.push_back({axis, spacing, std::min(most, CeilDiv(extents_[axis], spacing))});
    };
    const Ints& streamed = axes_.columns.empty() ? axes_.batch : axes_.columns;
    if (!IsAlongTerms()) add(axes_.lanes, nest_.lanes, cost::kMaxTileVectors);
    if (IsAlongTerms() && !streamed.empty()) add(streamed.back(), 1, cost::kMaxTileVectors);
    for (const int64_t axis : Part(axes_.rows, std::max<size_t>(axes_.rows.size(), 2) - 2)) {
      add(axis, 1, axes_.batch.empty() ? cost::kMaxTileRows : cost::kMaxBatchedTileRows);
    }
    return sides;
  }

  cost::Tile TileOf(const std::vector<Side>& sides) const {
    cost::Tile tile;
    for (const Side& side : sides) {
      tile.sums *= side.count;
      if (Moves(axes_.streamed, side.axis)) tile.streamed *= side.count;
      if (Moves(axes_.shared, side.axis)) tile.shared *= side.count;
    }
    return tile;
  }

  // The time of one term for all the tiles, the smaller ones at the edges included.
  double TimeOf(std::vector<Side>& sides, size_t first, int64_t widening) const {
    if (first == sides.size()) return cost::OfTileTerm(TileOf(sides), widening);
    Side& side = sides[first];
    const int64_t count = side.count;
    const auto [whole, rest] = std::div(CeilDiv(extents_[side.axis], side.spacing), count);
    double time = static_cast<double>(whole) * TimeOf(sides, first + 1, widening);
    side.count = rest;
    if (rest > 0) time = (time + TimeOf(sides, first + 1, widening)) * cost::kEdgeTilePenalty;
    side.count = count;
    return time;
  }

  void ChooseTile() {
    const int64_t widening = cost::OfFormula(nest_.exprs, axes_.streamed);
    std::vector<Side> sides = Sides();
    double best = INFINITY;
    const std::function<void(size_t)> search = [&](size_t first) {
      if (first < sides.size()) {
        Side& side = sides[first];
        for (; side.count <= side.most && cost::Fits(TileOf(sides), widening, plan_.target);
             ++side.count) {
          search(first + 1);
        }
        side.count = 1;
      } else if (const double time = TimeOf(sides, 0, widening); time < best) {
        best = time;
        for (const Side& side : sides) steps_[side.axis] = side.count * side.spacing;
      }
    };
    search(0);
  }

  int64_t TermsInBlock() const {
    // A result that is narrower than its sum cannot be added to.
    if (SizeOf(plan_.buffers[nest_.stores[0].buffer].dtype) < SizeOf(dtype_)) return INT64_MAX;
    if (IsAlongTerms()) return cost::kMaxBlockTerms * nest_.lanes;
    return cost::TermsInBlock(extents_[axes_.lanes] * SizeOf(dtype_), plan_.target);
  }

  // Adds the loops over blocks of terms, and returns the axes that run within a block.
  Ints BlockTerms(std::vector<Loop>& outer) {
    int64_t room = TermsInBlock();
    for (size_t i = axes_.terms.size(); i-- > 0;) {
      const int64_t axis = axes_.terms[i];
      if (!HasStrides(nest_, axis)) {
        for (const int64_t earlier : Part(axes_.terms, 0, i + 1)) {
          outer.push_back({earlier, 1});
          extents_[earlier] = 1;
        }
        return Part(axes_.terms, i + 1);
      }
      if (room * 1.5 >= extents_[axis]) {
        room = std::max<int64_t>(room / extents_[axis], 1);
        continue;
      }
      const int64_t even = CeilDiv(extents_[axis], CeilDiv(extents_[axis], room));
      for (const int64_t earlier : Part(axes_.terms, 0, i)) {
        outer.push_back({earlier, 1});
        extents_[earlier] = 1;
      }
      extents_[axis] = CeilDiv(even, steps_[axis]) * steps_[axis];
      outer.push_back({axis, extents_[axis]});
      return Part(axes_.terms, i);
    }
    return axes_.terms;
  }

  // It pays for a large array whose parts are dense, and so follow one another.
  Prefetch PrefetchAt(size_t depth) const {
    const ExprIds loads = LoadsIn(nest_.exprs, axes_.streamed);
    if (loads.empty()) return {};
    const Expr& load = nest_.exprs[loads[0]];
    const auto buffer = static_cast<BufferId>(load.value);
    if (Has(step_.writes, buffer) || !cost::IsPrefetched(plan_.buffers[buffer], plan_.target))
      return {};
    int64_t elements = 1, reach = 1, steps = 1;
    for (int64_t axis = 0; axis < nest_.rank(); ++axis) {
      const bool is_fixed = Contains(Join(axes_.batch, axes_.columns), axis);
      const int64_t length = is_fixed ? steps_[axis] : extents_[axis];
      steps *= CeilDiv(length, steps_[axis]);
      if (!Moves(loads[0], axis) || length == 1) continue;
      const std::optional<int64_t> stride = nest_.exprs.Stride(load.args[0], axis);
      if (!stride) return {};
      elements *= length;
      reach += (length - 1) * *stride;
    }
    if (reach != elements) return {};
    const int64_t bytes = elements * SizeOf(load.dtype);
    return {loads[0], static_cast<int64_t>(depth), std::max(bytes, cost::kMinPrefetchDistance),
            CeilDiv(bytes, steps)};
  }

  const Plan& plan_;
  const Step& step_;
  Nest& nest_;
  ProductAxes axes_;
  DType dtype_;
  Ints extents_;  // Within a tile of the kernel, and then within a block of terms.
  Ints steps_;    // By axis: of its innermost loop.
};

}  // namespace

void TileProducts(Plan& plan) {
  ForEachStep(plan.main, [&](Step& step) {
    auto* kernel = step.If<Kernel>();
    if (kernel == nullptr) return;
    for (Nest& nest : kernel->nests) {
      std::optional<ProductAxes> axes = ProductAxes::Of(nest);
      // Vectors along the terms must not be cut by the kernel's tiles.
      if (!axes || (axes->lanes == 0 && nest.IsInner(0) && kernel->tile > 0)) continue;
      // A result that is narrower than its sum must take all its terms at once.
      const Store& store = nest.stores[0];
      const auto has_strides = [&](int64_t axis) { return HasStrides(nest, axis); };
      if (IsHalf(plan.buffers[store.buffer].dtype) &&
          !std::ranges::all_of(axes->terms, has_strides))
        continue;
      ProductScheduler(plan, step, nest, *std::move(axes)).Run();
    }
  });
}

}  // namespace tenzr::backend::cpu
