// SPDX-License-Identifier: Apache-2.0
// Finds the results that would leave the cache before anything read them.

#include "backend/cpu/nest.h"
#include "backend/cpu/stages.h"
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

void StreamStores(Plan& plan, int64_t cache_bytes) {
  ForEachStep(plan.main, [&](Step& kernel) {
    if (kernel.tile == 0) return;
    int64_t traffic = 0;
    for (const BufferId id : kernel.reads) {
      traffic += Has(kernel.writes, id) ? 0 : plan.buffers[id].bytes();
    }
    for (const BufferId id : kernel.writes) traffic += plan.buffers[id].bytes();
    if (traffic < cache_bytes) return;
    for (Nest& nest : kernel.nests) {
      for (Store& store : nest.stores) {
        const Buffer& buffer = plan.buffers[store.buffer];
        store.streams = store.mode == Store::kPlain && !nest.is_ordered &&
                        !Has(kernel.reads, store.buffer) &&
                        Product(nest.extents) * SizeOf(buffer.dtype) >= cache_bytes / 4 &&
                        FillsLines(nest, store, buffer.dtype);
      }
    }
  });
}

}  // namespace tenzr::backend::cpu
