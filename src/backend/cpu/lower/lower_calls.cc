// SPDX-License-Identifier: Apache-2.0
// The equations that become one library call or block, on dense buffers.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/lower/lowering.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {

void Lowering::EmitCall(const Routine& routine, BufferIds operands, BufferIds results) {
  const int64_t bytes = ScratchBytesOf(routine);
  const BufferId scratch = bytes > 0 ? plan_.AddBuffer(DType::kUInt8, bytes, region_.id) : kNone;
  region_.steps.push_back(
      StepOf(LibraryCall{routine, std::move(operands), std::move(results), scratch}));
}

void Lowering::LowerBlock(const Equation& call) {
  Block block = std::move(shared_.blocks[call.As<BlockAttrs>().index]);
  for (const VarId var : call.inputs) block.buffers.push_back(Readable(var));
  for (const VarId var : call.outputs) block.buffers.push_back(Define(var, NewBuffer(var)));
  region_.steps.push_back(StepOf(std::move(block)));
}

void Lowering::LowerSubroutine(const Equation& call) {
  const auto [entry, is_new] = shared_.subroutines.try_emplace(&*call.programs[0]);
  auto& [routine, constants] = entry->second;
  if (is_new) {
    const Txpr& program = *call.programs[0];
    const int64_t rows = call.As<SubroutineAttrs>().rows;
    const Plan& callee = plan_.subroutines.emplace_back(shared_.planner(program, rows > 0));
    const TeamNeeds needs = TeamNeedsOf(callee);
    routine = {std::ssize(plan_.subroutines) - 1, callee.WorkBytes(), needs.tasks,
               needs.allocates ? 1 : 0};
    if (rows > 0) {
      routine.rows = rows;
      routine.chunk = program.OutputTypes()[0].shape.Dim(0);
      routine.tasks = cost::TasksForChunks(routine.rows, routine.chunk, plan_.target);
      routine.work_bytes = cost::TaskStride(routine.work_bytes, DType::kUInt8, routine.tasks);
    }
    for (const BufferId id : ConstantsOf(callee))
      constants.push_back(AddConstant(callee.buffers[id].constant));
  }
  BufferIds operands, results;
  for (const VarId var : call.inputs) operands.push_back(Readable(var));
  for (const VarId var : call.outputs) results.push_back(Define(var, NewBuffer(var)));
  EmitCall(routine, Join(std::move(operands), constants), std::move(results));
}

void Lowering::LowerCall(const Equation& equation) {
  const OpCode op = equation.op;
  if (op == OpCode::kSubroutine) return LowerSubroutine(equation);
  if (op == OpCode::kCodeBlock) return LowerBlock(equation);
  if (op == OpCode::kSort) return LowerSort(equation);
  if (op == OpCode::kCheckRange)  // Nothing reads its result after ReduceChecks.
    return EmitCall(RangeCheck(equation.As<RangeAttrs>()), {Readable(equation.inputs[0])}, {});
  const Types in = txpr_.TypesOf(equation.inputs);
  const Types out = txpr_.TypesOf(equation.outputs);
  Routine routine = HostOpCall{std::ssize(plan_.host_ops)};
  if (HasTrait(op, kFactorization)) {
    routine = FactorizeRoutine(equation, in);
  } else {
    plan_.host_ops.push_back({equation, Join(in, out)});
  }
  BufferIds operands, results;
  for (const VarId var : equation.inputs) operands.push_back(Readable(var));
  for (const VarId var : equation.outputs) results.push_back(Define(var, NewBuffer(var)));
  EmitCall(routine, std::move(operands), std::move(results));
}

}  // namespace tenzr::backend::cpu
