// SPDX-License-Identifier: Apache-2.0
// The function that runs a whole plan, and calls of it.
#pragma once

#include "backend/cpu/codegen/emit_block.h"

namespace tenzr::backend::cpu {

// A function of the type EntryFunction, with all that it calls.
Val EmitPlan(const Plan& plan, const Module& module, BlockEmitter& blocks, const std::string& name);

// The table of slots in a work area for the plan.
Val SlotsIn(Ir& ir, const Plan& plan, Val work);
// Puts the addresses of these buffers of the plan into that table.
void FillSlots(Ir& ir, const Plan& plan, Val work, const BufferIds& buffers, const Vals& addresses);

}  // namespace tenzr::backend::cpu
