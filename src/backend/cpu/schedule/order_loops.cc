// SPDX-License-Identifier: Apache-2.0
// Chooses the first loop of each reduction.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/loops.h"
#include "backend/cpu/schedule/passes.h"
#include "backend/cpu/schedule/rewrite.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// The axis along which the rows of the largest operand follow one another, if the first axis
// runs within them. Otherwise 0.
int64_t AxisOfRows(const Nest& nest) {
  const Expr* largest = LargestLoadOf(nest);
  if (largest == nullptr || nest.exprs.Stride(largest->args[0], 0) != 1) return 0;
  int64_t best = 0;
  const auto stride = [&](int64_t i) { return nest.exprs.Stride(largest->args[0], i).value_or(0); };
  for (int64_t axis = 1; axis < nest.rank(); ++axis) {
    if (stride(axis) > stride(best)) best = axis;
  }
  return best;
}

// Threads and tiles divide the first axis, which should follow memory. They cannot if it is
// scanned, and if it is reduced each needs accumulators of its own, which must stay small.
int64_t FirstAxisOfReduction(const Nest& nest) {
  Ints kept = Range(nest.rank());
  std::erase_if(kept, [&](int64_t axis) { return nest.IsInner(axis); });
  if (kept.empty()) return 0;
  if (HasScan(nest)) return kept[0];
  const int64_t first = AxisOfRows(nest);
  const int64_t count = Product(Pick(nest.extents, kept));
  const bool are_cheap = cost::AreCheapAccumulators(count, Product(nest.extents) / count);
  return !nest.IsInner(first) || are_cheap ? first : kept[0];
}

}  // namespace

void OrderLoops(Plan& plan) {
  ForEachKernel(plan, [](Kernel& kernel) {
    for (Nest& nest : kernel.nests) {
      const int64_t first =
          nest.inner == 0 || nest.role == Role::kProduct ? 0 : FirstAxisOfReduction(nest);
      if (first != 0) nest = WithAxisFirst(nest, first);
    }
  });
}

}  // namespace tenzr::backend::cpu
