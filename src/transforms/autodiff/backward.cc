// SPDX-License-Identifier: Apache-2.0
// The backward pass.
//
// A linear program is a chain of linear maps, and the transpose of a chain is the chain of the
// transposes in the opposite order. So the equations are visited from last to first. Each takes the
// cotangent of its result, and its rule gives one for each linear operand. For dy = dx * c that is
// the cotangent of dy times c, and for a broadcast it is a sum.
//
// Using a variable twice is a copy, whose transpose is an addition. So each variable has a running
// sum, which is complete by the time that its own equation is reached.

#include <deque>

#include "ops/promotion.h"
#include "passes/footprint.h"
#include "transforms/autodiff/transpose.h"

namespace tenzr {
namespace {

const TransposeRules& AllTransposeRules() {
  static const TransposeRules kRules = [] {
    TransposeRules rules;
    AddSimpleTransposes(rules);
    AddIndexingTransposes(rules);
    AddLinalgTransposes(rules);
    AddCollectiveTransposes(rules);
    AddControlTransposes(rules);
    return rules;
  }();
  return kRules;
}

// Null stands for Array().
Arrays ValuesOf(const std::vector<const Array*>& values, const VarIds& vars) {
  Arrays picked;
  picked.reserve(vars.size());
  for (const VarId var : vars) picked.push_back(values[var] != nullptr ? *values[var] : Array());
  return picked;
}

}  // namespace

const Array& Linear::Known(size_t operand) const {
  if (IsLinear(operand)) FailAsNonlinear();
  return operands[operand];
}

Array Linear::TakeSum(size_t operand) const {
  const Array sum = sum_of(operand).Take(types[operand]);
  return IsNull(sum) ? sum : Widened(sum);
}

void Linear::FailAsNonlinear() const {
  Fail(
      "reverse mode cannot go through {} of a tangent; a custom rule's tangent must be linear in "
      "the tangents",
      InfoOf(primitive.op).name);
}

Mask KeptWide(const Program& program) {
  Mask wide;
  for (const VarId var : program->InBinders()) wide.push_back(IsHalf(program->DtypeOf(var)));
  if (Count(wide) == 0) return wide;
  const Mask& handed_on = passes::Footprint::Of(program).handed_on();
  for (size_t i = 0; i < wide.size(); ++i) wide[i] = wide[i] && handed_on[i];
  return wide;
}

Types WidenedWhere(const Mask& mask, Types types) {
  for (size_t i = 0; i < mask.size(); ++i) {
    if (mask[i]) types[i].dtype = Widened(types[i].dtype);
  }
  return types;
}

Arrays AsTypes(Arrays cotangents, const Types& types) {
  for (size_t i = 0; i < cotangents.size(); ++i)
    cotangents[i] = Astype(Instantiated(cotangents[i], types[i]), types[i].dtype);
  return cotangents;
}

Arrays Backward(const Program& program, const Arrays& inputs, const Arrays& cotangents,
                const Arrays& sums, const Mask& wide) {
  const Txpr& txpr = *program;
  const Scope pass(ScopePath::Current().IsBackward() ? "" : ScopePath::kBackward);
  // Equations with no linear operand, such as constants, are simply run.
  // They are held by address: copying a handle touches its array, and residuals are many and cold.
  std::vector<const Array*> known(txpr.Variables().size());
  std::deque<Array> computed;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!IsNull(inputs[i])) known[txpr.InBinders()[i]] = &inputs[i];
  }
  const auto is_linear = [&](VarId var) { return known[var] == nullptr; };
  for (const Equation& equation : txpr.Equations()) {
    if (IsOnlyTransposable(equation) || std::ranges::any_of(equation.inputs, is_linear)) continue;
    const Scope scope(equation.scope);
    Arrays results = Bind(equation, ValuesOf(known, equation.inputs));
    for (size_t i = 0; i < results.size(); ++i)
      known[equation.outputs[i]] = &computed.emplace_back(std::move(results[i]));
  }

  std::vector<CotangentSum> totals(txpr.Variables().size());
  const auto take_sum = [&](VarId var) { return totals[var].Take(txpr.TypeOf(var)); };
  const passes::Footprint* footprint = Count(wide) > 0 ? &passes::Footprint::Of(program) : nullptr;
  const auto is_wide = [&](VarId var) {
    return footprint != nullptr && footprint->OriginOf(var) != passes::Footprint::kNoInput &&
           wide[footprint->OriginOf(var)];
  };
  const auto take = [&](VarId var) {
    Array sum = take_sum(var);
    if (IsNull(sum) || !IsHalf(txpr.DtypeOf(var))) return sum;
    return is_wide(var) ? Widened(sum) : Astype(sum, txpr.DtypeOf(var));
  };
  const auto accumulate = [&](const VarIds& vars, const Arrays& parts) {
    for (size_t i = 0; i < parts.size(); ++i) {
      if (is_linear(vars[i]) && HasTangent(txpr.TypeOf(vars[i]))) totals[vars[i]].Add(parts[i]);
    }
  };
  accumulate(txpr.InBinders(), sums);
  accumulate(txpr.OutBinders(), cotangents);
  for (auto it = txpr.Equations().rbegin(); it != txpr.Equations().rend(); ++it) {
    if (it->op == OpCode::kReshape &&
        totals[it->outputs[0]].PassOnUpdates(txpr.ShapeOf(it->outputs[0]), totals[it->inputs[0]])) {
      continue;
    }
    const Scope scope(it->scope);
    Arrays incoming;
    for (const VarId var : it->outputs) incoming.push_back(take(var));
    if (std::ranges::all_of(incoming, IsNull)) continue;
    if (it->op == OpCode::kSlice) {
      totals[it->inputs[0]].AddSlice(it->As<SliceAttrs>(), incoming[0]);
      continue;
    }
    const Linear linear{
        *it, ValuesOf(known, it->inputs), txpr.TypesOf(it->inputs), std::move(incoming),
        [&](size_t operand) -> CotangentSum& { return totals[it->inputs[operand]]; }};
    const TransposeRules::Rule& rule = AllTransposeRules()[it->op];
    if (!rule) linear.FailAsNonlinear();
    accumulate(it->inputs, rule(linear));
  }
  Arrays by_input;
  by_input.reserve(inputs.size());
  for (const VarId var : txpr.InBinders()) {
    const bool has_sum = by_input.size() < sums.size() && !IsNull(sums[by_input.size()]);
    by_input.push_back(has_sum ? take_sum(var) : take(var));
  }
  return by_input;
}

}  // namespace tenzr
