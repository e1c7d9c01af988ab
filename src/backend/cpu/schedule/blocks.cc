// SPDX-License-Identifier: Apache-2.0
// Finishes each block: the passes over its code, its tasks, and its scratch memory.

#include "backend/cpu/blocks/code_passes.h"
#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/schedule/passes.h"

namespace tenzr::backend::cpu {

void ScheduleBlocks(Plan& plan) {
  ForEachRegion(plan.main, [&](Region& region) {
    for (Step& step : region.steps) {
      auto* block = step.If<Block>();
      if (block == nullptr) continue;
      for (std::vector<Piece>* pieces : {&block->pieces, &block->fallback}) {
        if (pieces->empty()) continue;
        Code& code = pieces->front().code;
        if (block->lanes > 1) code = AcrossRows(std::move(code), block->lanes, block->row_bytes);
        if (block->lanes == 1 && !plan.target.is_source)
          code = PackCostlyOps(code, plan.target.vector_bytes);
        code = Reordered(FuseSums(code, plan.math));
      }
      for (const Instruction& store : block->pieces[0].code) {
        if (store.buffer == std::ssize(block->row_bytes)) block->guard_lanes = store.lanes;
      }
      block->tasks = cost::TasksFor(*block, plan.target);
      CutIntoPieces(*block);
      if (block->scratch_bytes == 0) continue;
      block->scratch_bytes = cost::TaskStride(block->scratch_bytes, DType::kUInt8, block->tasks);
      block->buffers.push_back(
          plan.AddBuffer(DType::kUInt8, block->scratch_bytes * block->tasks, region.id));
      step.writes.push_back(block->buffers.back());
    }
  });
}

}  // namespace tenzr::backend::cpu
