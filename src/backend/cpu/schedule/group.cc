// SPDX-License-Identifier: Apache-2.0
// Groups nests into kernels that can run a few rows at a time, while those are in the cache.
//
// A softmax is three nests: a maximum, a sum and a division. Run in turn on a large array, each
// reads it from memory. But row i of each nest needs only row i of the one before. So the three can
// run on the first few rows, a tile, and then on the next few, and the array is read from memory
// once. This pass finds such groups. divide.cc gives their rows to threads, and tile.cc sizes the
// tiles.

#include <numeric>

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/product.h"
#include "backend/cpu/schedule/passes.h"
#include "backend/cpu/schedule/rewrite.h"
#include "backend/cpu/schedule/rows.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

class Grouping final : public FusionRule {
 public:
  explicit Grouping(const Plan& plan) : plan_(plan) {}

  bool CanFuse(const Step& earlier, const Step& kernel) const override {
    if (RowsOf(kernel) == 0 || RowsOf(earlier) != RowsOf(kernel)) return false;
    const std::vector<Nest>& group = earlier.If<Kernel>()->nests;
    if (group.size() >= cost::kMaxKernelNests) return false;
    const Nest& nest = kernel.If<Kernel>()->nests[0];
    // A product and its packing would gain nothing from strangers, and might be parted by them.
    if (nest.role == Role::kPanelPacking ||
        (nest.role != Role::kPlain && !Conflict(earlier, kernel)))
      return false;
    if ((nest.role != Role::kPlain || HasProduct(group)) && !LeavesEnoughRows(earlier, kernel))
      return false;
    return std::ranges::all_of(Join(kernel.reads, kernel.writes), [&](BufferId buffer) {
      return !IsShared(earlier, kernel, buffer) ||
             (StaysInRows(plan_, group, buffer) &&
              StaysInRows(plan_, kernel.If<Kernel>()->nests, buffer));
    });
  }

  void Fuse(Step& earlier, Step kernel) const override {
    Nest& nest = kernel.If<Kernel>()->nests[0];
    NoteAccesses(nest, earlier);
    earlier.If<Kernel>()->nests.push_back(std::move(nest));
  }

  // A large fill gains nothing by moving up, and its buffer would then live through the calls.
  bool StopsAt(const Step& step, const Step& kernel) const override {
    const bool is_large_fill = kernel.reads.empty() && !IsSmall(kernel);
    return step.If<Copy>() != nullptr || !step.regions().empty() ||
           (is_large_fill && step.If<LibraryCall>() != nullptr);
  }

  // A small nest goes as early as it can, so that it does not come between a kernel and the nests
  // that could join it. Small nests keep their order among themselves.
  size_t PositionOf(const Step& kernel, const std::vector<Step>& steps,
                    size_t earliest) const override {
    const Role role = kernel.If<Kernel>()->nests[0].role;
    // The last step probably makes the other factor, and the product should be able to join it.
    if (role == Role::kPacking) return std::max(earliest + 1, steps.size()) - 1;
    if (!IsSmall(kernel) || role != Role::kPlain) return steps.size();
    while (earliest < steps.size() && IsSmall(steps[earliest]) && RowsOf(steps[earliest]) == 0) {
      ++earliest;
    }
    return earliest;
  }

 private:
  static bool IsShared(const Step& earlier, const Step& kernel, BufferId buffer) {
    return Has(earlier.writes, buffer) ||
           (Has(kernel.writes, buffer) && Has(earlier.reads, buffer));
  }

  // Whether the group could still be cut finely enough for the threads and the cache. Attention's
  // scores stay in the cache only if nothing joins them that needs a whole example at once.
  bool LeavesEnoughRows(const Step& earlier, const Step& kernel) const {
    const Nest& added = kernel.If<Kernel>()->nests[0];
    int64_t rows = 0, bytes = 0;
    const auto note = [&](const Nest& nest) {
      rows = std::gcd(rows, MostRows(nest));
      ForEachAccess(nest, [&](BufferId id, ExprId offset, const Store* store) {
        const Buffer& buffer = plan_.buffers[id];
        if (store != nullptr && !nest.IsInner(0)) bytes = std::max(bytes, buffer.bytes());
        if (!IsShared(earlier, kernel, id) || (!Has(kernel.reads, id) && !Has(kernel.writes, id)))
          return;
        rows = std::gcd(rows, RowsKeptApart(nest, offset, buffer.size));
      });
    };
    std::ranges::for_each(earlier.If<Kernel>()->nests, note);
    note(added);
    return cost::AreEnoughRows(rows, bytes / rows, plan_.target);
  }

  // The iterations of the leading axes that could become rows. The last is left for the lanes.
  static int64_t MostRows(const Nest& nest) {
    int64_t end = 1;
    while (end < nest.rank() && nest.IsInner(end) == nest.IsInner(0)) ++end;
    const bool has_lanes =
        end > 1 && !nest.IsInner(0) && (end == nest.rank() || nest.role == Role::kProduct);
    return Product(Part(nest.extents, 0, end - (has_lanes ? 1 : 0)));
  }

  // The iterations of the leading axes that each have their own consecutive part of an array.
  static int64_t RowsKeptApart(const Nest& nest, ExprId offset, int64_t size) {
    int64_t rows = 1;
    for (int64_t axis = 0; axis < nest.rank(); ++axis) {
      if (nest.exprs.Stride(offset, axis).value_or(0) * rows * nest.extents[axis] != size) break;
      rows *= nest.extents[axis];
    }
    return rows;
  }

  static bool IsSmall(const Step& step) {
    const auto* kernel = step.If<Kernel>();
    return kernel != nullptr && kernel->nests.size() == 1 &&
           Product(kernel->nests[0].extents) <= cost::kSmallNest;
  }

  // The rows that the step could share with others, or 0.
  int64_t RowsOf(const Step& step) const {
    const auto* kernel = step.If<Kernel>();
    if (kernel == nullptr || !IsDivisible(plan_, kernel->nests[0])) return 0;
    const Ints& extents = kernel->nests[0].extents;
    // A short first axis will do if DivideKernels may lengthen it with the second.
    const bool has_second = extents.size() > 1 && extents[1] >= cost::kMinSecondAxis;
    const bool has_long_rows = extents.size() > 2 && Product(Part(extents, 1)) >= cost::kSmallNest;
    return has_long_rows || extents[0] * (has_second ? extents[1] : 1) >= cost::kMinRows
               ? extents[0]
               : 0;
  }

  const Plan& plan_;
};

}  // namespace

void GroupNests(Plan& plan) {
  ForEachRegion(plan.main, [&](Region& region) { FuseSteps(region.steps, Grouping(plan)); });
}

}  // namespace tenzr::backend::cpu
