// SPDX-License-Identifier: Apache-2.0
// The loop that most passes share.

#include "passes/rewriter.h"

#include <algorithm>

namespace tenzr::passes {

bool HasOp(const Txpr& txpr, OpCode op) {
  return std::ranges::any_of(txpr.Equations(), [&](const Equation& equation) {
    const auto has = [&](const Program& program) { return HasOp(*program, op); };
    return equation.op == op ||
           (!HasTrait(equation.op, kOpaque) && std::ranges::any_of(equation.programs, has));
  });
}

Txpr Rewriter::Run(const Txpr& txpr, const Pass& inner, const Rule& rule) {
  Rewriter rewriter;
  Txpr& out = rewriter.out_;
  VarIds renamed(txpr.Variables().size());
  for (const VarId var : txpr.InBinders()) renamed[var] = out.AddInput(txpr.TypeOf(var));
  for (const Equation& original : txpr.Equations()) {
    rewriter.original_ = &original;
    Equation equation = original;
    out.set_scope(equation.scope);
    for (VarId& var : equation.inputs) var = renamed[var];
    if (inner && !HasTrait(equation.op, kOpaque)) {
      for (Program& program : equation.programs) program = inner(*program);
    }
    // A kept equation needs no type inference, as its operands' types have not changed.
    std::optional<VarIds> results = rule(rewriter, equation);
    if (!results) {
      for (VarId& var : equation.outputs) var = renamed[var] = out.AddVar(txpr.TypeOf(var));
      out.AppendMultiOutInstruction(equation.op, std::move(equation.inputs),
                                    std::move(equation.outputs), std::move(equation.attributes),
                                    std::move(equation.programs));
      continue;
    }
    for (size_t i = 0; i < results->size(); ++i) renamed[original.outputs[i]] = (*results)[i];
  }
  for (const VarId var : txpr.OutBinders()) out.MarkOutput(renamed[var]);
  return std::move(out);
}

const Equation* Rewriter::DefinitionOf(VarId var) {
  definitions_.resize(out_.Variables().size(), -1);
  for (; num_indexed_ < out_.Equations().size(); ++num_indexed_) {
    for (const VarId output : out_.Equations()[num_indexed_].outputs) {
      definitions_[output] = static_cast<int32_t>(num_indexed_);
    }
  }
  return definitions_[var] < 0 ? nullptr : &out_.Equations()[definitions_[var]];
}

std::optional<detail::Tensor> Rewriter::SplatOf(VarId var) {
  const Equation* definition = DefinitionOf(var);
  if (definition != nullptr && definition->op == OpCode::kBroadcast) {
    definition = DefinitionOf(definition->inputs[0]);
  }
  if (definition == nullptr || definition->op != OpCode::kConstant) return std::nullopt;
  const detail::Tensor& value = definition->As<ConstantAttrs>().value;
  if (value.size() != 1) return std::nullopt;
  return detail::Tensor{{{}, value.type.dtype}, value.buffer};
}

}  // namespace tenzr::passes
