// SPDX-License-Identifier: Apache-2.0
// Finds in each large kernel a first axis that tiles and threads can divide.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/loops.h"
#include "backend/cpu/ir/product.h"
#include "backend/cpu/schedule/passes.h"
#include "backend/cpu/schedule/rewrite.h"
#include "backend/cpu/schedule/rows.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// Each row becomes `parts` rows, which share its second axis between them.
Nest WithShorterRows(const Nest& nest, int64_t parts) {
  const int64_t left = nest.extents[1] / parts;
  Nest finer = {Replaced(Replaced(nest.extents, 0, nest.extents[0] * parts), 1, left), nest.inner};
  if (left == 1) finer = {Erased(finer.extents, 1), nest.inner >> 1};
  finer.role = nest.role;
  ExprIds axes = AxesOf(finer);
  Exprs& e = finer.exprs;
  if (left == 1) axes.insert(axes.begin() + 1, e.Index(0));
  axes[1] = e.Sum({e.Modulo(axes[0], parts), axes[1]}, {left, 1});
  axes[0] = e.Quotient(axes[0], parts);
  Import(nest, axes, finer);
  return Compacted(finer);
}

// Into how many parts the rows of all the nests can be cut.
int64_t CommonParts(const std::vector<Nest>& nests) {
  int64_t parts = 0;
  for (const Nest& nest : nests) {
    if (nest.rank() < 2 || nest.is_ordered || nest.IsInner(0) != nest.IsInner(1)) return 1;
    parts = std::gcd(parts, nest.extents[1]);
  }
  return parts;
}

// Whether a nest's only loop is now the rows, and some access has no fixed stride along it. Cutting
// the rows of x[i, j] + y[j] into single elements does that: y is then read at row % columns, which
// cannot be one vector load.
bool LosesVectorAxis(const Nest& finer) {
  bool loses = false;
  ForEachAccess(finer, [&](BufferId, ExprId offset, const Store*) {
    loses = loses || (finer.rank() == 1 && !finer.exprs.Stride(offset, 0));
  });
  return loses;
}

// Whether a product has lost its vectors, the order of its terms, or the rows that share a panel.
bool HarmsProduct(const Nest& nest, const Nest& finer) {
  const std::optional<ProductAxes> before = ProductAxes::Of(nest), after = ProductAxes::Of(finer);
  if (!before) return false;
  if (!after || nest.IsInner(before->lanes) != finer.IsInner(after->lanes)) return true;
  // The iterations of those of the axes that a tile can span.
  const auto spanned = [](const Nest& of, const Ints& axes) {
    int64_t count = 1;
    for (const int64_t axis : axes) count *= HasStrides(of, axis) ? of.extents[axis] : 1;
    return count;
  };
  const auto shrinks = [](int64_t from, int64_t to, int64_t enough) {
    return to < std::min(from, enough);
  };
  return finer.extents[after->lanes] < nest.extents[before->lanes] ||
         shrinks(spanned(nest, before->terms), spanned(finer, after->terms),
                 cost::kMaxBlockTerms / 2) ||
         shrinks(spanned(nest, before->rows), spanned(finer, after->rows),
                 cost::kMaxTileRows / 2) ||
         shrinks(Product(Pick(nest.extents, before->rows)),
                 Product(Pick(finer.extents, after->rows)), cost::kMinSharingRows);
}

// Returns whether it could cut each row into so many.
bool CutRows(const Plan& plan, Kernel& kernel, int64_t parts) {
  std::vector<Nest> finer;
  for (const Nest& nest : kernel.nests) {
    finer.push_back(WithShorterRows(nest, parts));
    if (LosesVectorAxis(finer.back()) || HarmsProduct(nest, finer.back())) return false;
  }
  for (const BufferId id : StepOf(kernel).writes) {
    const auto touches = [&](const Nest& nest) { return Has(BuffersOf(nest), id); };
    const bool is_free = HasProduct(finer) && std::ranges::count_if(finer, touches) == 1;
    if (!is_free && StaysInRows(plan, kernel.nests, id) && !StaysInRows(plan, finer, id))
      return false;
  }
  kernel.nests = std::move(finer);
  return true;
}

// While rows are few or too large for the cache, makes more of them out of the second axis. A
// product may need a part of that axis to remain.
void RefineRows(const Plan& plan, Kernel& kernel) {
  while (cost::WantsFinerRows(plan, kernel)) {
    const int64_t parts = CommonParts(kernel.nests);
    if (parts == 1) return;
    if (CutRows(plan, kernel, parts)) continue;
    int64_t factor = 2;
    while (parts % factor != 0) ++factor;
    if (!HasProduct(kernel.nests) || !CutRows(plan, kernel, factor)) return;
  }
}

// Gives a scatter a first axis over blocks of its window's columns, one for each thread, if no
// update can reach from one into another. Returns whether it did.
bool SplitScatter(const Plan& plan, Nest& nest) {
  if (!nest.is_ordered || nest.stores.size() != 1) return false;
  const int64_t last = nest.rank() - 1;
  const int64_t columns = nest.extents[last];
  const Store& store = nest.stores[0];
  const Expr& offset = nest.exprs[store.offset];
  if (offset.kind != Expr::kSum || nest.exprs.Stride(store.offset, last) != 1) return false;
  for (size_t i = 0; i < offset.args.size(); ++i) {
    const bool is_column = (nest.exprs[offset.args[i]].axes & AxisBit(last)) != 0;
    if (!is_column && offset.factors[i] % columns != 0) return false;
  }
  int64_t blocks =
      std::min(plan.target.threads,
               columns * SizeOf(plan.buffers[store.buffer].dtype) / cost::kMinScatterBlockBytes);
  while (blocks > 1 && columns % blocks != 0) --blocks;
  if (blocks < 2) return false;
  nest = WithAxisFirst(Split(nest, last, columns / blocks), last);
  return true;
}

void LeadWithLongAxis(const Target& target, Nest& nest) {
  if (nest.extents[0] >= cost::kMinRows) return;
  // A few sums that give the threads equal shares read memory better as they are.
  if (nest.role == Role::kPlain && nest.inner != 0 && !nest.IsInner(0) &&
      cost::AreBalanced(nest.extents[0], target)) {
    return;
  }
  for (int64_t axis = 1; axis < nest.rank(); ++axis) {
    if (nest.extents[axis] < cost::kMinRows || nest.IsInner(axis)) continue;
    nest = WithAxisFirst(nest, axis);
    return;
  }
}

// Returns whether the kernel now has a first axis that is fit to be divided.
bool ChooseRows(const Plan& plan, Kernel& kernel) {
  const bool is_alone = kernel.nests.size() == 1;
  if (!IsDivisible(plan, kernel.nests[0])) return SplitScatter(plan, kernel.nests[0]);
  const bool joins_rows = is_alone && !kernel.nests[0].is_ordered;
  for (Nest& nest : kernel.nests) nest = SimplifyAxes(std::move(nest), joins_rows ? 0 : 1);
  if (joins_rows && (!HasProduct(kernel.nests) || !cost::AreBalanced(kernel.rows(), plan.target))) {
    LeadWithLongAxis(plan.target, kernel.nests[0]);
  }
  RefineRows(plan, kernel);
  return is_alone || kernel.rows() >= std::min(cost::kMinRows, plan.target.threads);
}

void Divide(const Plan& plan, Region& region, Kernel kernel) {
  const bool is_large = cost::OfKernel(kernel) >= cost::kLargeWork;
  if (is_large && ChooseRows(plan, kernel)) {
    kernel.tile = kernel.rows();
    kernel.tasks = cost::TasksFor(kernel, plan.target);
    return region.steps.push_back(StepOf(std::move(kernel)));
  }
  for (Nest& nest : kernel.nests) {
    if (is_large && kernel.nests.size() > 1) {
      Divide(plan, region, {{std::move(nest)}});  // It may still find a long axis of its own.
    } else {
      region.steps.push_back(StepOf(SimplifyAxes(std::move(nest), 0)));
    }
  }
}

}  // namespace

void DivideKernels(Plan& plan) {
  RewriteKernels(plan,
                 [&](Region& region, Kernel kernel) { Divide(plan, region, std::move(kernel)); });
}

}  // namespace tenzr::backend::cpu
