// SPDX-License-Identifier: Apache-2.0
// Running a program through Bind.

#include "common/format.h"
#include "frontend/bind.h"
#include "passes/rewriter.h"
#include "tenzr/frontend/named_axis.h"
#include "tenzr/frontend/trace.h"
#include "txpr/collectives.h"

namespace tenzr {
namespace {

bool LacksAxis(const Equation* equation) {
  return IsCollective(equation->op) && equation->As<CollectiveAttrs>().axis_name.empty();
}

// Puts imported collectives over the innermost named axis.
Txpr OverInnermostAxis(const Txpr& txpr) {
  const auto name = [](passes::Rewriter& rewriter,
                       const Equation& equation) -> std::optional<VarIds> {
    if (!LacksAxis(&equation)) return std::nullopt;
    CollectiveAttrs attrs = equation.As<CollectiveAttrs>();
    attrs.axis_name = detail::FindAxis()->name();
    if (attrs.axis_size == 0) attrs.axis_size = detail::FindAxis()->size();
    return rewriter.out().Append({equation.op, attrs}, equation.inputs);
  };
  return passes::Rewriter::Run(txpr, OverInnermostAxis, name);
}

}  // namespace

Arrays BindAll(const Txpr& txpr, Arrays inputs) {
  std::vector<int32_t> uses_left(txpr.Variables().size());
  for (const Equation& equation : txpr.Equations()) {
    for (const VarId var : equation.inputs) ++uses_left[var];
  }
  for (const VarId var : txpr.OutBinders()) ++uses_left[var];

  Arrays values(txpr.Variables().size());
  const auto write = [&](const VarIds& vars, Arrays arrays) {
    for (size_t i = 0; i < vars.size(); ++i) {
      if (uses_left[vars[i]] > 0) values[vars[i]] = std::move(arrays[i]);
    }
  };
  const auto read = [&](const VarIds& vars) {
    Arrays arrays;
    arrays.reserve(vars.size());
    for (const VarId var : vars) {
      arrays.push_back(--uses_left[var] == 0 ? std::move(values[var]) : Array(values[var]));
    }
    return arrays;
  };
  write(txpr.InBinders(), std::move(inputs));
  for (const Equation& equation : txpr.Equations()) {
    const Scope scope(equation.scope);
    if (equation.op == OpCode::kCaptured) {
      write(equation.outputs, {ConstantValue(equation)});
    } else {
      write(equation.outputs, Bind(equation, read(equation.inputs)));
    }
  }
  return read(txpr.OutBinders());
}

std::vector<Array> Eval(const Txpr& txpr, const ArrayList& inputs) {
  txpr.Validate();
  const Types wanted = txpr.InputTypes();
  if (inputs.size() != wanted.size()) {
    Fail("Eval: the program takes {} inputs, {}, but got {}", wanted.size(), wanted, inputs.size());
  }
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (inputs[i].type() != wanted[i]) {
      Fail("Eval: input {} must be {}, got {}", i, wanted[i], inputs[i].type());
    }
  }
  if (detail::FindAxis() != nullptr && std::ranges::any_of(CollectivesOf(txpr), LacksAxis)) {
    return BindAll(OverInnermostAxis(txpr), inputs);
  }
  return BindAll(txpr, inputs);
}

}  // namespace tenzr
