// SPDX-License-Identifier: Apache-2.0
// Row-wise fusion: kernels of several nests, their tiles, and their threads.

#include <bit>

#include "backend/cpu/nest.h"
#include "backend/cpu/stages.h"
#include "common/lists.h"
#include "kernels/parallel.h"
#include "txpr/builder.h"

namespace tenzr::backend::cpu {
namespace {

using kernels::CeilDiv;

constexpr size_t kWindow = 48;
constexpr size_t kMaxNests = 32;
// With fewer rows, a nest does better to divide another axis.
constexpr int64_t kMinRows = 8;
// What one tile touches should stay well inside the second-level cache.
constexpr int64_t kTileBytes = 128 << 10;
// The work, in additions, from which tiles and threads pay.
constexpr double kLargeWork = 1 << 18;

double WorkOf(const Step& kernel) {
  double work = 0;
  for (const Nest& nest : kernel.nests) {
    work += static_cast<double>(Product(nest.extents)) * static_cast<double>(IterationCost(nest));
  }
  return work;
}

bool IsDivisible(const Nest& nest) {
  return nest.rank() > 0 && !nest.is_ordered && !(nest.IsInner(0) && HasScan(nest));
}

// The rows that the step could share with others, or 0.
int64_t RowsOf(const Step& step) {
  if (step.kind != Step::kKernel || !IsDivisible(step.nests[0])) return 0;
  return step.nests[0].extents[0] >= kMinRows ? step.nests[0].extents[0] : 0;
}

class Tiler {
 public:
  Tiler(Plan& plan, int64_t threads)
      : plan_(plan), threads_(threads), users_(plan.buffers.size()) {}

  void Run() {
    for (const BufferId input : plan_.inputs) ++users_[input];
    ForEachRegion(plan_.main, [&](Region& region) {
      for (Step& step : std::exchange(region.steps, {})) Place(region.steps, std::move(step));
      for (const BufferId buffer : Join(region.results, region.targets)) users_[buffer] += 2;
    });
    ForEachStep(plan_.main, [&](const Step& step) {
      for (const BufferId buffer : step.writes) ++users_[buffer];
      for (const BufferId buffer : step.reads) {
        if (step.kind != Step::kKernel || !Has(step.writes, buffer)) ++users_[buffer];
      }
    });
    ForEachRegion(plan_.main, [&](Region& region) {
      for (Step& step : std::exchange(region.steps, {})) Finish(region, std::move(step));
    });
  }

 private:
  bool StaysInRows(const Step& kernel, BufferId buffer) const {
    return std::ranges::all_of(kernel.nests, [&](const Nest& nest) {
      return StaysInRow(nest, buffer, plan_.buffers[buffer].size);
    });
  }

  bool CanJoin(const Step& kernel, const Step& next) const {
    if (RowsOf(next) == 0 || RowsOf(kernel) != RowsOf(next) || kernel.nests.size() >= kMaxNests) {
      return false;
    }
    return std::ranges::all_of(Join(next.reads, next.writes), [&](BufferId buffer) {
      const bool is_shared =
          Has(kernel.writes, buffer) || (Has(next.writes, buffer) && Has(kernel.reads, buffer));
      return !is_shared || (StaysInRows(kernel, buffer) && StaysInRows(next, buffer));
    });
  }

  // A nest joins the earliest kernel that it can. Failing that, a small one goes as early as it
  // can, so that it does not come between a kernel and the nests that could join it.
  void Place(std::vector<Step>& steps, Step step) const {
    size_t earliest = steps.size();
    Step* partner = nullptr;
    const size_t limit = step.kind == Step::kKernel ? std::min(steps.size(), kWindow) : 0;
    for (size_t i = steps.size(); i-- > steps.size() - limit; earliest = i) {
      if (CanJoin(steps[i], step)) partner = &steps[i];
      if (Conflict(steps[i], step) || steps[i].kind > Step::kCall) break;
    }
    if (partner != nullptr) {
      NoteAccesses(step.nests[0], *partner);
      partner->nests.push_back(std::move(step.nests[0]));
      return;
    }
    // Small nests keep their order among themselves.
    const auto is_small = [](const Step& other) {
      return other.kind == Step::kKernel && other.nests.size() == 1 &&
             Product(other.nests[0].extents) <= 4096;
    };
    if (!is_small(step)) earliest = steps.size();
    while (earliest < steps.size() && is_small(steps[earliest]) && RowsOf(steps[earliest]) == 0) {
      ++earliest;
    }
    steps.insert(steps.begin() + static_cast<ptrdiff_t>(earliest), std::move(step));
  }

  void Finish(Region& region, Step step) {
    if (step.kind != Step::kKernel) return region.steps.push_back(std::move(step));
    if (WorkOf(step) < kLargeWork || !IsDivisible(step.nests[0])) {
      for (Nest& nest : step.nests)
        region.steps.push_back(KernelOf(SimplifyAxes(std::move(nest), 0)));
      return;
    }
    const bool is_alone = step.nests.size() == 1;
    for (Nest& nest : step.nests) nest = SimplifyAxes(std::move(nest), is_alone ? 0 : 1);
    if (is_alone) LeadWithLongAxis(step.nests[0]);
    std::ranges::for_each(step.nests, BlockTransposition);
    ChooseTile(step);
    if (!is_alone) ShrinkBuffers(step);
    std::vector<Step> after = SplitTotals(region, step);
    region.steps.push_back(std::move(step));
    std::ranges::move(after, std::back_inserter(region.steps));
  }

  static void LeadWithLongAxis(Nest& nest) {
    if (nest.extents[0] >= kMinRows) return;
    for (int64_t axis = 1; axis < nest.rank(); ++axis) {
      if (nest.extents[axis] < kMinRows || nest.IsInner(axis)) continue;
      nest = WithAxisFirst(nest, axis);
      return;
    }
  }

  // If the last axis jumps through an array that another axis reads in order, that axis goes inside
  // the vector loop, and so uses up the cache lines that one vector touches.
  static void BlockTransposition(Nest& nest) {
    constexpr int64_t kLine = 16;
    const int64_t last = nest.rank() - 1;
    ForEachAccess(nest, [&](BufferId, ExprId offset, const Store*) {
      if (nest.inner != 0 || nest.exprs.Stride(offset, last).value_or(0) < kLine) return;
      for (int64_t axis = 0; axis < last; ++axis) {
        if (nest.exprs.Stride(offset, axis) == 1 && nest.extents[axis] >= kLine)
          nest.inner = AxisBit(axis);
      }
    });
  }

  void ChooseTile(Step& kernel) const {
    const int64_t rows = kernel.nests[0].extents[0];
    int64_t row_bytes = 1;
    int64_t least = 1;
    BufferIds seen;
    for (const Nest& nest : kernel.nests) {
      // Totals over rows go to memory once a tile, and a nest with one loop needs whole vectors.
      if (nest.IsInner(0)) least = 16;
      if (nest.rank() == 1 && rows >= 256) least = std::max<int64_t>(least, 4);
      ForEachAccess(nest, [&](BufferId buffer, ExprId offset, const Store*) {
        if ((nest.exprs[offset].axes & AxisBit(0)) == 0 || Has(seen, buffer)) return;
        seen.push_back(buffer);
        row_bytes +=
            std::min(plan_.buffers[buffer].bytes() / rows, Product(nest.extents) / rows * 16);
      });
    }
    const int64_t cached = std::max(kTileBytes / row_bytes, least);
    const int64_t balanced = std::max(rows / (8 * threads_), std::min(least, rows / threads_));
    kernel.tile = std::bit_floor<uint64_t>(std::max<int64_t>(std::min(cached, balanced), 1));
    const auto worthwhile = static_cast<int64_t>(std::min(2 * WorkOf(kernel) / kLargeWork, 1e6));
    kernel.tasks =
        std::min({threads_, CeilDiv(rows, kernel.tile), std::max<int64_t>(worthwhile, 1)});
  }

  // Each task's part starts on a cache line of its own.
  static int64_t PaddedSize(int64_t size, DType dtype) {
    const int64_t line = detail::Buffer::kAlignment / SizeOf(dtype);
    return CeilDiv(size, line) * line;
  }

  void ShrinkBuffers(Step& kernel) {
    for (const BufferId id : kernel.writes) {
      if (users_[id] != 1 || !StaysInRows(kernel, id)) continue;
      Buffer& buffer = plan_.buffers[id];
      const int64_t row_size = buffer.size / kernel.nests[0].extents[0];
      const int64_t stride = PaddedSize(row_size * kernel.tile, buffer.dtype);
      kernel.task_buffers.push_back({id, stride, row_size});
      buffer.size = stride * kernel.tasks;
    }
  }

  // Gives each task its own totals of the reductions over rows. Emits the step that clears them,
  // and returns those that combine them.
  std::vector<Step> SplitTotals(Region& region, Step& kernel) {
    std::vector<Step> after;
    for (Nest& nest : kernel.nests) {
      if (!nest.IsInner(0)) continue;
      std::unordered_map<BufferId, BufferId> totals_of;
      for (Store& store : nest.stores) {
        if (store.mode != Store::kReduce) continue;
        const auto [entry, is_new] = totals_of.try_emplace(store.buffer);
        if (is_new)
          entry->second = AddTotals(region, kernel, store, nest.exprs[store.value].dtype, after);
        store.buffer = entry->second;
        store.mode = Store::kPartial;
      }
    }
    return after;
  }

  BufferId AddTotals(Region& region, Step& kernel, const Store& store, DType dtype,
                     std::vector<Step>& after) {
    if (dtype == DType::kFloat32 && store.combiner == Combiner::kAdd) dtype = DType::kFloat64;
    const int64_t size = plan_.buffers[store.buffer].size;
    const int64_t stride = PaddedSize(size, dtype);
    const BufferId totals = plan_.AddBuffer(dtype, stride * kernel.tasks, region.id);
    kernel.task_buffers.push_back({totals, stride, 0});
    std::ranges::replace(kernel.writes, store.buffer, totals);

    Nest clear = {{stride * kernel.tasks}};
    clear.stores = {
        {totals, AxesOf(clear)[0], clear.exprs.Constant(IdentityOf(store.combiner, dtype), dtype)}};
    region.steps.push_back(KernelOf(std::move(clear)));

    Nest combine = {{size, kernel.tasks}, AxisBit(1)};
    const ExprIds axes = AxesOf(combine);
    const ExprId part = combine.exprs.Load(totals, dtype, stride * kernel.tasks,
                                           combine.exprs.Sum(axes, {1, stride}));
    combine.stores = {{store.buffer, axes[0], part, Store::kReduce, store.combiner}};
    after.push_back(KernelOf(std::move(combine)));
    return totals;
  }

  Plan& plan_;
  int64_t threads_;
  std::vector<int32_t> users_;  // How many steps, or callers, touch each buffer.
};

}  // namespace

void TileKernels(Plan& plan, int64_t threads) { Tiler(plan, threads).Run(); }

}  // namespace tenzr::backend::cpu
