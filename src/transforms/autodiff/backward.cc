// SPDX-License-Identifier: Apache-2.0
// The backward pass.

#include "transforms/autodiff/transpose.h"

namespace tenzr {
namespace {

const TransposeRules& AllTransposeRules() {
  static const TransposeRules kRules = [] {
    TransposeRules rules;
    AddSimpleTransposes(rules);
    AddIndexingTransposes(rules);
    AddLinalgTransposes(rules);
    AddControlTransposes(rules);
    return rules;
  }();
  return kRules;
}

Arrays ValuesOf(const Arrays& values, const VarIds& vars) {
  Arrays picked;
  picked.reserve(vars.size());
  for (const VarId var : vars) picked.push_back(values[var]);
  return picked;
}

}  // namespace

const Array& Linear::Known(size_t operand) const {
  if (IsLinear(operand)) FailAsNonlinear();
  return operands[operand];
}

void Linear::FailAsNonlinear() const {
  Fail(
      "reverse mode cannot go through {} of a tangent; a custom rule's tangent must be linear in "
      "the tangents",
      InfoOf(primitive.op).name);
}

Arrays Backward(const Txpr& txpr, const Arrays& inputs, const Arrays& cotangents) {
  // Equations with no linear operand, such as constants, are simply run.
  Arrays known(txpr.Variables().size());
  for (size_t i = 0; i < inputs.size(); ++i) known[txpr.InBinders()[i]] = inputs[i];
  const auto is_linear = [&](VarId var) { return IsNull(known[var]); };
  for (const Equation& equation : txpr.Equations()) {
    if (equation.op == OpCode::kCustomLinear || std::ranges::any_of(equation.inputs, is_linear))
      continue;
    Arrays results = Bind(equation, ValuesOf(known, equation.inputs));
    for (size_t i = 0; i < results.size(); ++i) known[equation.outputs[i]] = std::move(results[i]);
  }

  Arrays sums(txpr.Variables().size());
  const auto accumulate = [&](const VarIds& vars, const Arrays& parts) {
    for (size_t i = 0; i < parts.size(); ++i) {
      if (is_linear(vars[i]) && HasTangent(txpr.TypeOf(vars[i])))
        sums[vars[i]] = Plus(sums[vars[i]], parts[i]);
    }
  };
  accumulate(txpr.OutBinders(), cotangents);
  for (auto it = txpr.Equations().rbegin(); it != txpr.Equations().rend(); ++it) {
    Arrays incoming;
    for (const VarId var : it->outputs) incoming.push_back(std::move(sums[var]));
    if (std::ranges::all_of(incoming, IsNull)) continue;
    const Linear linear{*it, ValuesOf(known, it->inputs), txpr.TypesOf(it->inputs),
                        std::move(incoming)};
    const TransposeRules::Rule& rule = AllTransposeRules()[it->op];
    if (!rule) linear.FailAsNonlinear();
    accumulate(it->inputs, rule(linear));
  }
  return ValuesOf(sums, txpr.InBinders());
}

}  // namespace tenzr
