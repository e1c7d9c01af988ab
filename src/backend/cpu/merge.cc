// SPDX-License-Identifier: Apache-2.0
// Merges nests that have the same loops, and drops the stores that this makes dead.

#include "backend/cpu/nest.h"
#include "backend/cpu/stages.h"
#include "backend/cpu/tiling.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// A nest moves up past at most this many steps, which keeps the pass linear.
constexpr size_t kWindow = 48;
// LLVM's time grows faster than the length of a block, and registers and prefetchers run out.
constexpr int64_t kMaxScalarExprs = 600;
constexpr int64_t kMaxLoopExprs = 200;
constexpr size_t kMaxLoopStreams = 24;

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

bool CanMerge(const Step& first, const Step& next) {
  if (first.kind != Step::kKernel) return false;
  const Nest& a = first.nests[0];
  const Nest& b = next.nests[0];
  if (a.extents != b.extents || a.is_ordered || b.is_ordered) return false;
  if (a.inner != 0 && b.inner != 0 && (a.inner != b.inner || HasScan(a) != HasScan(b)))
    return false;
  const int64_t size = a.exprs.size() + b.exprs.size() + std::ssize(a.stores);
  if (size > (a.rank() == 0 ? kMaxScalarExprs : kMaxLoopExprs)) return false;
  const bool is_related = Conflict(first, next) || Overlap(first.reads, next.reads);
  if (a.rank() > 0 && (!is_related || first.reads.size() >= kMaxLoopStreams)) return false;
  return CanFollow(a, first, b);
}

void Merge(Step& first, const Nest& next) {
  Nest& nest = first.nests[0];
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
    if (nest.exprs[id].kind == Expr::kLoad && !Has(first.reads, buffer))
      first.reads.push_back(buffer);
  }
  for (const Store& store : next.stores) {
    if (!Has(first.writes, store.buffer)) first.writes.push_back(store.buffer);
  }
}

void Place(std::vector<Step>& steps, Step step) {
  size_t position = steps.size();
  Step* partner = nullptr;
  const size_t limit = step.kind == Step::kKernel ? std::min(steps.size(), kWindow) : 0;
  for (size_t i = steps.size(); i-- > steps.size() - limit;) {
    if (CanMerge(steps[i], step)) partner = &steps[i];
    if (Conflict(steps[i], step)) break;
    // Reading before the copy of an array may let the copy be dropped.
    if (steps[i].kind == Step::kCopy && Overlap(steps[i].reads, step.reads)) {
      position = i;
      partner = nullptr;
    }
  }
  if (partner != nullptr) return Merge(*partner, step.nests[0]);
  steps.insert(steps.begin() + static_cast<ptrdiff_t>(position), std::move(step));
}

void DropDeadStores(Region& region, std::vector<bool>& is_read) {
  for (const BufferId buffer : Join(region.results, region.targets)) is_read[buffer] = true;
  for (size_t i = region.steps.size(); i-- > 0;) {
    Step& step = region.steps[i];
    if (step.kind == Step::kKernel) {
      Nest& nest = step.nests[0];
      std::erase_if(nest.stores, [&](const Store& store) { return !is_read[store.buffer]; });
      if (std::ranges::all_of(nest.stores,
                              [](const Store& s) { return s.mode < Store::kReduce; })) {
        nest.inner = 0;
      }
      step = KernelOf(Compacted(nest));
    }
    for (const BufferId buffer : step.reads) is_read[buffer] = true;
  }
  std::erase_if(region.steps,
                [](const Step& step) { return step.kind == Step::kKernel && step.writes.empty(); });
}

}  // namespace

std::vector<Nest> Merged(std::vector<Nest> nests) {
  std::vector<Step> steps;
  for (Nest& nest : std::exchange(nests, {})) Place(steps, KernelOf(std::move(nest)));
  for (Step& step : steps) nests.push_back(std::move(step.nests[0]));
  return nests;
}

void MergeNests(Plan& plan) {
  std::vector<bool> is_read(plan.buffers.size());
  ForEachRegion(plan.main, [&](Region& region) {
    for (Step& step : std::exchange(region.steps, {})) Place(region.steps, std::move(step));
    DropDeadStores(region, is_read);
  });
}

}  // namespace tenzr::backend::cpu
