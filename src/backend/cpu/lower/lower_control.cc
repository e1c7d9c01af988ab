// SPDX-License-Identifier: Apache-2.0
// The equations that become steps other than kernels and calls.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/lower/lowering.h"
#include "common/lists.h"
#include "passes/footprint.h"
#include "txpr/counted_loop.h"

namespace tenzr::backend::cpu {
namespace {

// Vmap broadcasts such an array.
bool IsUninitialized(const Uses& uses, VarId var) {
  const Equation* definition = uses.DefinitionOf(var);
  return definition != nullptr &&
         (definition->op == OpCode::kUninitialized ||
          (definition->op == OpCode::kBroadcast && IsUninitialized(uses, definition->inputs[0])));
}

}  // namespace

void Lowering::LowerStep(const Equation& equation) {
  if (equation.op == OpCode::kWhile) return LowerWhile(equation);
  if (equation.op == OpCode::kCase) return LowerCase(equation);
  if (equation.op == OpCode::kConstant) {
    buffer_of_[equation.outputs[0]] = AddConstant(equation.As<ConstantAttrs>().value);
    return;
  }
  if (equation.op == OpCode::kBitcastConvert) {
    const BufferId from = Readable(equation.inputs[0]);
    const VarId result = equation.outputs[0];
    return region_.steps.push_back(StepOf(Copy{from, Define(result, NewBuffer(result))}));
  }
  BufferIds buffers;
  for (size_t i = 0; i < equation.inputs.size(); ++i) {
    buffers.push_back(buffer_of_[equation.outputs[i]] = Readable(equation.inputs[i]));
  }
  region_.steps.push_back({Barrier{}, buffers, buffers});
}

void Lowering::LowerWhile(const Equation& loop) {
  const size_t num_captured = loop.As<WhileAttrs>().num_captured;
  BufferIds captured, state;
  for (const VarId var : Part(loop.inputs, 0, num_captured)) captured.push_back(Readable(var));
  const std::optional<CountedLoop> counted = CountedLoop::Of(uses_, loop);
  const Uses in_body(*loop.programs[1]);
  for (size_t i = num_captured; i < loop.inputs.size(); ++i) {
    const bool needs_start =
        !IsUninitialized(uses_, loop.inputs[i]) && (!counted || !counted->Fills(loop, in_body, i));
    state.push_back(needs_start ? Writable(loop.inputs[i]) : NewBuffer(loop.inputs[i]));
    plan_.buffers[state.back()].starts_undefined |= !needs_start;
  }
  const BufferIds inputs = Join(captured, state);
  While action;
  action.regions.push_back(Lowering(*loop.programs[0], shared_, inputs, {}).Run());
  action.regions.push_back(Lowering(*loop.programs[1], shared_, inputs, state).Run());
  region_.steps.push_back({std::move(action), inputs, state});
  for (size_t i = 0; i < state.size(); ++i) {
    const VarId result = loop.outputs[i];
    Define(result, state[i]);
    if (cost::IsTiny(DimsOf(result))) Define(result, Write(result));
  }
}

void Lowering::LowerCase(const Equation& equation) {
  const VarIds operands = Part(equation.inputs, 1);
  BufferIds inputs(operands.size(), kNone);
  BufferIds targets(equation.outputs.size(), kNone);
  // A result that some branch makes by updating an operand takes that operand's place.
  for (const Program& branch : equation.programs) {
    for (size_t i = 0; i < targets.size(); ++i) {
      const int64_t source = passes::Footprint::Of(branch).result_origins()[i];
      if (source == passes::Footprint::kNoInput || targets[i] != kNone || inputs[source] != kNone)
        continue;
      targets[i] = inputs[source] = Writable(operands[source]);
    }
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == kNone) inputs[i] = Readable(operands[i]);
  }
  for (size_t i = 0; i < targets.size(); ++i) {
    if (targets[i] == kNone) targets[i] = NewBuffer(equation.outputs[i]);
    Define(equation.outputs[i], targets[i]);
  }
  const BufferId index = Readable(equation.inputs[0]);
  Case action = {index};
  for (const Program& branch : equation.programs) {
    action.regions.push_back(Lowering(*branch, shared_, inputs, targets).Run());
  }
  region_.steps.push_back({std::move(action), Join(BufferIds{index}, inputs), targets});
}

}  // namespace tenzr::backend::cpu
