// SPDX-License-Identifier: Apache-2.0
// Blocks the loops that read an array across its rows.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/schedule/passes.h"
#include "backend/cpu/schedule/rewrite.h"

namespace tenzr::backend::cpu {
namespace {

// If the last axis jumps through an array that another axis reads in order, that axis goes inside
// the vector loop, and so uses up the cache lines that one vector touches.
void BlockTransposition(Nest& nest) {
  const int64_t last = nest.rank() - 1;
  ForEachAccess(nest, [&](BufferId, ExprId offset, const Store*) {
    if (nest.inner != 0 || nest.is_ordered || last < 1) return;
    if (nest.extents[last] < cost::kMinRepackColumns) return;
    if (nest.exprs.Stride(offset, last).value_or(0) < cost::kLineElements) return;
    for (int64_t axis = 0; axis < last; ++axis) {
      if (nest.exprs.Stride(offset, axis) == 1 && nest.extents[axis] >= cost::kLineElements)
        nest.inner = AxisBit(axis);
    }
  });
}

}  // namespace

void BlockTranspositions(Plan& plan) {
  ForEachKernel(plan,
                [](Kernel& kernel) { std::ranges::for_each(kernel.nests, BlockTransposition); });
}

}  // namespace tenzr::backend::cpu
