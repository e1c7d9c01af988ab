// SPDX-License-Identifier: Apache-2.0
// Replaces the shortest loops by copies of their body.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/loops.h"
#include "backend/cpu/schedule/passes.h"
#include "backend/cpu/schedule/rewrite.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// The first of the last axes that are to be unrolled, or the nest's rank.
int64_t FirstUnrolledAxis(const Nest& nest, bool keeps_rows) {
  if (nest.role == Role::kProduct) return nest.rank();
  if (!keeps_rows && nest.inner == 0 && cost::IsTiny(nest.extents)) return 0;
  int64_t first = nest.rank();
  while (first > 1 && nest.extents[first - 1] <= cost::kMaxUnrolledAxis &&
         !nest.IsInner(first - 1) &&
         Product(Part(nest.extents, first - 1)) * nest.exprs.size() <= cost::kMaxUnrolledExprs) {
    --first;
  }
  // Short axes that continue the one before them fill the lanes as they are.
  for (int64_t axis = first; axis < nest.rank(); ++axis) {
    if (!AreContiguous(nest, axis - 1)) return first;
  }
  return nest.rank();
}

}  // namespace

void UnrollShortAxes(Plan& plan) {
  RewriteKernels(plan, [](Region& region, Kernel kernel) {
    for (Nest& nest : kernel.nests) {
      const int64_t first = FirstUnrolledAxis(nest, kernel.tile > 0);
      if (first < nest.rank()) nest = Unrolled(nest, first);
      if (nest.rank() == 0) nest.is_ordered = false;
    }
    region.steps.push_back(StepOf(std::move(kernel)));
  });
}

}  // namespace tenzr::backend::cpu
