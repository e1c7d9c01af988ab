// SPDX-License-Identifier: Apache-2.0
// Readies check_range for a back end that fails on it.

#include "common/lists.h"
#include "passes/passes.h"
#include "passes/rewriter.h"
#include "txpr/program.h"

namespace tenzr::passes {

using enum OpCode;

bool MayFailCheck(const Equation& equation) {
  const auto holds_one = [](const Program& program) {
    return Memo<bool>(program, "checks a range",
                      [&] { return std::ranges::any_of(program->Equations(), MayFailCheck); });
  };
  return equation.op == kCheckRange ||
         (HasEffects(equation) && std::ranges::any_of(equation.programs, holds_one));
}

Txpr ReduceChecks(const Txpr& txpr) {
  const auto reduce = [](Rewriter& rewriter, const Equation& check) -> std::optional<VarIds> {
    if (check.op != kCheckRange) return std::nullopt;
    Builder& b = rewriter.builder();
    const VarId ids = check.inputs[0];
    const Shape shape = b.TypeOf(ids).shape;
    const auto extreme = [&](Combiner combiner) {
      return b.Op(kReduce, {ids}, ReduceAttrs{combiner, Range(shape.Rank())});
    };
    if (shape.NumElements() > 0) {
      const VarId largest = extreme(Combiner::kMax);
      const VarId is_beyond =
          b.Op(kGt, {largest, b.FullLike(largest, check.As<RangeAttrs>().high)});
      b.Op(kCheckRange, {b.Op(kSelect, {is_beyond, largest, extreme(Combiner::kMin)})},
           check.attributes);
    }
    return VarIds{b.Full({shape, DType::kBool}, true)};
  };
  return Rewriter::Run(txpr, ReduceChecks, reduce);
}

Txpr PutChecksFirst(const Txpr& txpr) {
  const std::vector<Equation>& equations = txpr.Equations();
  std::vector<bool> is_needed(txpr.Variables().size()), is_early(equations.size());
  bool has_later_check = false;
  for (size_t i = equations.size(); i-- > 0;) {
    const Equation& equation = equations[i];
    has_later_check = has_later_check || MayFailCheck(equation);
    is_early[i] = (has_later_check && HasEffects(equation)) ||
                  std::ranges::any_of(equation.outputs, [&](VarId var) { return is_needed[var]; });
    for (const VarId var : equation.inputs) is_needed[var] = is_needed[var] || is_early[i];
  }
  Txpr out;
  for (const ArrayType& type : txpr.Variables()) out.AddVar(type);
  for (const VarId var : txpr.InBinders()) out.MarkInput(var);
  for (const bool takes_early : {true, false}) {
    for (size_t i = 0; i < equations.size(); ++i) {
      if (is_early[i] != takes_early) continue;
      const Equation& equation = equations[i];
      out.set_scope(equation.scope);
      out.AppendMultiOutInstruction(equation.op, equation.inputs, equation.outputs,
                                    equation.attributes, equation.programs);
    }
  }
  for (const VarId var : txpr.OutBinders()) out.MarkOutput(var);
  return out;
}

}  // namespace tenzr::passes
