// SPDX-License-Identifier: Apache-2.0
// Finds the results that would leave the cache before anything read them.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/schedule/passes.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// Whether each vector that the store writes is whole cache lines.
bool FillsLines(const Nest& nest, const Store& store, DType dtype) {
  const int64_t line = detail::Buffer::kAlignment / SizeOf(dtype);
  const int64_t last = nest.rank() - 1;
  std::optional<Ints> form = nest.exprs.Affine(store.offset, nest.rank());
  if (!form || nest.vector_axis != last || (*form)[last] != 1) return false;
  (*form)[last] = nest.lanes;
  return std::ranges::all_of(*form, [&](int64_t step) { return step % line == 0; });
}

}  // namespace

void MarkNonTemporalStores(Plan& plan) {
  ForEachStep(plan.main, [&](Step& step) {
    auto* kernel = step.If<Kernel>();
    if (kernel == nullptr || kernel->tile == 0) return;
    int64_t traffic = 0;
    for (const BufferId id : BuffersOf(*kernel)) traffic += plan.buffers[id].bytes();
    for (Nest& nest : kernel->nests) {
      for (Store& store : nest.stores) {
        const DType dtype = plan.buffers[store.buffer].dtype;
        store.is_non_temporal =
            store.mode == Store::kPlain && !nest.is_ordered && !Has(step.reads, store.buffer) &&
            cost::BypassesCache(Product(nest.extents) * SizeOf(dtype), traffic, plan.target) &&
            FillsLines(nest, store, dtype);
      }
    }
  });
}

}  // namespace tenzr::backend::cpu
