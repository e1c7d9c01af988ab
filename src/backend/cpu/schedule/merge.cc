// SPDX-License-Identifier: Apache-2.0
// Merges nests that have the same loops.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/loops.h"
#include "backend/cpu/schedule/passes.h"
#include "backend/cpu/schedule/rewrite.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// Whether two affine offsets never meet, in any two iterations.
bool AreApart(const Nest& nest, const Ints& a, const Ints& b) {
  if (Part(a, 0, nest.rank()) != Part(b, 0, nest.rank())) return false;
  // From the longest stride down: the gap must lie strictly between what the shorter strides reach
  // from no step and from one.
  Ints strides;
  int64_t reach = 0;
  for (int64_t axis = 0; axis < nest.rank(); ++axis) {
    strides.push_back(std::abs(a[axis]));
    reach += strides[axis] * (nest.extents[axis] - 1);
  }
  int64_t gap = std::abs(a.back() - b.back());
  const Ints axes = SortOrder(strides);
  for (size_t i = axes.size(); i-- > 0 && gap <= reach;) {
    const int64_t stride = strides[axes[i]];
    reach -= stride * (nest.extents[axes[i]] - 1);
    if (stride <= reach || gap >= stride || stride - gap <= reach) return false;
  }
  return gap > reach;
}

// Whether `next` meets what `first` writes only in the iteration that writes it, so that each load
// can take the value from the store.
bool CanFollow(const Nest& first, const Step& first_step, const Nest& next) {
  bool can = true;
  ForEachAccess(next, [&](BufferId buffer, ExprId offset, const Store* own) {
    // Scalar code keeps its stores in order, and its loads before them.
    if (!can || (own != nullptr && next.rank() == 0)) return;
    if (own != nullptr && Has(first_step.reads, buffer)) can = false;
    if (!Has(first_step.writes, buffer)) return;
    const std::optional<Ints> form = next.exprs.Affine(offset, next.rank());
    for (const Store& store : first.stores) {
      if (store.buffer != buffer) continue;
      const std::optional<Ints> stored = first.exprs.Affine(store.offset, first.rank());
      const bool is_simple = form && stored && store.mode == Store::kPlain && store.guard == kNone;
      can = can && is_simple &&
            ((own == nullptr && form == stored) || AreApart(next, *form, *stored));
    }
  });
  return can;
}

// Both steps are kernels of one nest.
class Merging final : public FusionRule {
 public:
  bool CanFuse(const Step& earlier, const Step& kernel) const override {
    if (earlier.If<Kernel>() == nullptr) return false;
    const Nest& a = earlier.If<Kernel>()->nests[0];
    const Nest& b = kernel.If<Kernel>()->nests[0];
    if (a.extents != b.extents || a.is_ordered || b.is_ordered) return false;
    if (a.role != Role::kPlain || b.role != Role::kPlain) return false;
    if (a.inner != 0 && b.inner != 0 && (a.inner != b.inner || HasScan(a) != HasScan(b)))
      return false;
    const int64_t size = a.exprs.size() + b.exprs.size() + std::ssize(a.stores);
    if (size > (a.rank() == 0 ? cost::kMaxScalarExprs : cost::kMaxLoopExprs)) return false;
    const bool is_related = Conflict(earlier, kernel) || Overlap(earlier.reads, kernel.reads);
    if (a.rank() > 0 && (!is_related || earlier.reads.size() >= cost::kMaxLoopOperands))
      return false;
    return CanFollow(a, earlier, b);
  }

  void Fuse(Step& earlier, Step kernel) const override {
    Nest& nest = earlier.If<Kernel>()->nests[0];
    const Nest& next = kernel.If<Kernel>()->nests[0];
    const ExprId old_size = nest.exprs.size();
    nest.inner |= next.inner;
    Import(next, AxesOf(nest), nest, [&](const Expr& load, ExprId offset) {
      for (size_t i = nest.stores.size(); i-- > 0;) {
        const Store& store = nest.stores[i];
        if (store.buffer == load.value && store.offset == offset) return store.value;
      }
      return kNone;
    });
    for (ExprId id = old_size; id < nest.exprs.size(); ++id) {
      const auto buffer = static_cast<BufferId>(nest.exprs[id].value);
      if (nest.exprs[id].kind == Expr::kLoad && !Has(earlier.reads, buffer))
        earlier.reads.push_back(buffer);
    }
    for (const Store& store : next.stores) {
      if (!Has(earlier.writes, store.buffer)) earlier.writes.push_back(store.buffer);
    }
  }
};

}  // namespace

void MergeKernels(Plan& plan) {
  ForEachRegion(plan.main, [](Region& region) { FuseSteps(region.steps, Merging()); });
}

void MergeWithinKernels(Plan& plan) {
  RewriteTiledKernels(plan, [](Region& region, Kernel kernel) {
    std::vector<Step> steps;
    for (Nest& nest : std::exchange(kernel.nests, {})) steps.push_back(StepOf(std::move(nest)));
    FuseSteps(steps, Merging());
    for (Step& step : steps) kernel.nests.push_back(std::move(step.If<Kernel>()->nests[0]));
    region.steps.push_back(StepOf(std::move(kernel)));
  });
}

}  // namespace tenzr::backend::cpu
