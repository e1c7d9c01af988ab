// SPDX-License-Identifier: Apache-2.0
// The tiles of each divided kernel, and the buffers that need hold only one.
//
// A tile is as many rows as keep the kernel's data in the cache. If a buffer is written and read
// only within one kernel, and each row only by its own tile, then no two tiles need it at once. It
// shrinks to one tile for each thread. That is how the scores of attention never exist as a whole.

#include <bit>

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/liveness.h"
#include "backend/cpu/schedule/passes.h"
#include "backend/cpu/schedule/rows.h"

namespace tenzr::backend::cpu {
namespace {

void ShrinkToTile(Plan& plan, Kernel& kernel, BufferId id) {
  Buffer& buffer = plan.buffers[id];
  const int64_t row_size = buffer.size / kernel.rows();
  const int64_t stride = cost::TaskStride(row_size * kernel.tile, buffer.dtype, kernel.tasks);
  kernel.task_buffers.push_back({id, stride, row_size});
  buffer.size = stride * kernel.tasks;
}

}  // namespace

void TileKernels(Plan& plan) {
  ForEachRegion(plan.main, [&](Region& region) {
    const Liveness liveness(region);
    for (Step& step : region.steps) {
      auto* kernel = step.If<Kernel>();
      if (kernel == nullptr || kernel->tile == 0) continue;
      kernel->tile = cost::TileFor(plan, *kernel);
      if (!kernel->flushes.empty()) {
        kernel->tile = std::min<int64_t>(std::bit_floor<uint64_t>(kernel->tile), kMaxSingleTerms);
      }
      for (const BufferId id : step.writes) {
        const bool is_private = id >= plan.num_inputs && plan.buffers[id].region == region.id &&
                                liveness.Of(id).first == liveness.Of(id).last;
        if (is_private && StaysInRows(plan, kernel->nests, id)) ShrinkToTile(plan, *kernel, id);
      }
    }
  });
}

}  // namespace tenzr::backend::cpu
