// SPDX-License-Identifier: Apache-2.0
// The passes that prepare collectives for an engine that exchanges the data.

#include "passes/collectives.h"

#include <map>

#include "passes/rewriter.h"
#include "txpr/collectives.h"
#include "txpr/program.h"

namespace tenzr::passes {
namespace {

using enum OpCode;

// Above this, copying an array into a shared message costs more than a message of its own.
constexpr int64_t kMaxMergedBytes = 256 << 10;
constexpr int64_t kMaxMessageBytes = 4 << 20;

bool IsSmallSum(const Txpr& txpr, const Equation& equation) {
  return equation.op == kAllReduce && equation.As<CollectiveAttrs>().combiner == Combiner::kAdd &&
         txpr.TypeOf(equation.inputs[0]).NumBytes() <= kMaxMergedBytes;
}

// The equations that wait for the same number of small sums, one after another.
struct Round {
  std::vector<const Equation*> work;
  std::map<std::string, std::vector<const Equation*>> sums;  // By type and groups.
};

std::vector<Round> IntoRounds(const Txpr& txpr) {
  std::vector<Round> rounds;
  std::vector<size_t> ready(txpr.Variables().size());
  size_t last_effect = 0;
  for (const Equation& equation : txpr.Equations()) {
    size_t round = HasEffects(equation) ? last_effect : 0;
    for (const VarId var : equation.inputs) round = std::max(round, ready[var]);
    if (HasEffects(equation)) last_effect = round;
    rounds.resize(std::max(rounds.size(), round + 1));
    if (IsSmallSum(txpr, equation)) {
      std::string key(1, static_cast<char>(txpr.DtypeOf(equation.inputs[0])));
      detail::AppendKey(equation.attributes, key);
      rounds[round++].sums[key].push_back(&equation);
    } else {
      rounds[round].work.push_back(&equation);
    }
    for (const VarId var : equation.outputs) ready[var] = round;
  }
  return rounds;
}

// `out` has the variables of the original program, under the same numbers.
void AppendMessage(Txpr& out, const std::vector<const Equation*>& sums) {
  Builder b(out);
  VarIds flat;
  for (const Equation* sum : sums) {
    flat.push_back(b.Reshape(sum->inputs[0], {b.TypeOf(sum->inputs[0]).shape.NumElements()}));
  }
  const VarId total =
      b.Op(kAllReduce, {b.Op(kConcatenate, flat, ConcatenateAttrs{0})}, sums[0]->attributes);
  int64_t start = 0;
  for (const Equation* sum : sums) {
    const Shape shape = b.TypeOf(sum->outputs[0]).shape;
    const VarId part =
        b.Op(kSlice, {total}, SliceAttrs{{start}, {start + shape.NumElements()}, {1}});
    out.AppendInstruction(kReshape, {part}, sum->outputs[0], ReshapeAttrs{shape});
    start += shape.NumElements();
  }
}

void AppendSums(Txpr& out, const std::vector<const Equation*>& sums) {
  std::vector<const Equation*> message;
  int64_t bytes = 0;
  for (const Equation* sum : sums) {
    message.push_back(sum);
    bytes += out.TypeOf(sum->inputs[0]).NumBytes();
    if (bytes < kMaxMessageBytes && sum != sums.back()) continue;
    AppendMessage(out, std::exchange(message, {}));
    bytes = 0;
  }
}

}  // namespace

Txpr LimitReductions(const Txpr& txpr, int64_t replicas, bool (*can_reduce)(Combiner, DType)) {
  const auto inner = [&](const Txpr& sub) { return LimitReductions(sub, replicas, can_reduce); };
  const auto rule = [&](Rewriter& rewriter, const Equation& equation) -> std::optional<VarIds> {
    if (!IsCollective(equation.op)) return std::nullopt;
    CollectiveAttrs attrs = equation.As<CollectiveAttrs>();
    attrs.groups = GroupsOf(attrs, replicas);
    attrs.axis_size = replicas;
    Builder& b = rewriter.builder();
    const bool reduces = equation.op == kAllReduce || equation.op == kReduceScatter;
    if (!reduces) return VarIds{b.Op(equation.op, equation.inputs, attrs)};
    const VarId x = equation.inputs[0];
    const DType dtype = b.TypeOf(x).dtype;
    const DType wide = IsFloating(dtype) ? PromoteTypes(dtype, DType::kFloat32) : dtype;
    if (!can_reduce(attrs.combiner, wide))
      return VarIds{ReduceByGathering(b, {equation.op, attrs}, x)};
    return VarIds{b.Convert(b.Op(equation.op, {b.Convert(x, wide)}, attrs), dtype)};
  };
  return Rewriter::Run(txpr, inner, rule);
}

Txpr CombineSums(const Txpr& txpr) {
  Txpr out;
  for (const ArrayType& type : txpr.Variables()) out.AddVar(type);
  for (const VarId var : txpr.InBinders()) out.MarkInput(var);
  for (const Round& round : IntoRounds(txpr)) {
    for (const Equation* equation : round.work) {
      std::vector<Program> programs;
      for (const Program& program : equation->programs)
        programs.emplace_back(CombineSums(*program));
      out.set_scope(equation->scope);
      out.AppendMultiOutInstruction(equation->op, equation->inputs, equation->outputs,
                                    equation->attributes, std::move(programs));
    }
    for (const auto& [key, sums] : round.sums) AppendSums(out, sums);
  }
  for (const VarId var : txpr.OutBinders()) out.MarkOutput(var);
  return out;
}

}  // namespace tenzr::passes
