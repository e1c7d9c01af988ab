// SPDX-License-Identifier: Apache-2.0
// Drops stores that nothing reads, from the last step back, so that their operands die too.

#include "backend/cpu/ir/loops.h"
#include "backend/cpu/schedule/passes.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// Returns whether anything was dropped.
bool DropDeadStores(Kernel& kernel, std::vector<bool>& is_read) {
  const auto note_loads = [&](const Nest& nest) {
    ForEachAccess(nest, [&](BufferId buffer, ExprId, const Store* store) {
      if (store == nullptr) is_read[buffer] = true;
    });
  };
  std::ranges::for_each(kernel.flushes, note_loads);
  bool has_dropped = false;
  for (size_t i = kernel.nests.size(); i-- > 0;) {
    Nest& nest = kernel.nests[i];
    // A store is usually dead because its value went straight into another.
    Origins merged;
    const auto is_dead = [&](const Store& store) {
      if (!is_read[store.buffer]) merged.Add(store.origins);
      return !is_read[store.buffer];
    };
    if (std::erase_if(nest.stores, is_dead) > 0) {
      if (!nest.stores.empty()) nest.stores[0].origins.Add(merged);
      if (std::ranges::none_of(nest.stores, &Store::Accumulates)) nest.inner = 0;
      nest = Compacted(nest);
      has_dropped = true;
    }
    note_loads(nest);
  }
  std::erase_if(kernel.nests, [](const Nest& nest) { return nest.stores.empty(); });
  return has_dropped;
}

}  // namespace

void EliminateDeadStores(Plan& plan) {
  std::vector<bool> is_read(plan.buffers.size());
  ForEachRegion(plan.main, [&](Region& region) {
    for (const BufferId buffer : Join(region.results, region.targets)) is_read[buffer] = true;
    for (size_t i = region.steps.size(); i-- > 0;) {
      Step& step = region.steps[i];
      if (auto* kernel = step.If<Kernel>(); kernel != nullptr && DropDeadStores(*kernel, is_read)) {
        step = StepOf(std::move(*kernel));
      }
      for (const BufferId buffer : step.reads) is_read[buffer] = true;
    }
    std::erase_if(region.steps, [](const Step& step) {
      return step.If<Kernel>() != nullptr && step.If<Kernel>()->nests.empty();
    });
  });
}

}  // namespace tenzr::backend::cpu
