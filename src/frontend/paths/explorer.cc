// SPDX-License-Identifier: Apache-2.0
// The forks of a function, depth first, and the paths that throw.

#include "frontend/paths/explorer.h"

#include <cmath>

#include "common/format.h"
#include "common/lists.h"
#include "frontend/bind.h"
#include "frontend/staging.h"
#include "tenzr/frontend/trace.h"
#include "txpr/program.h"

namespace tenzr::paths {
namespace {

const ArrayType kErrorNumber = {{}, DType::kInt64};

thread_local int num_linear_parts = 0;

std::string NameOfPlace(std::source_location place) {
  if (place.line() != 0)
    return Format(", most from {}:{} in {}", place.file_name(), int64_t{place.line()},
                  place.function_name());
  const ScopePath& scope = ScopePath::Current();
  return scope.empty() ? "" : Format(", most from the scope {}", scope.text());
}

[[noreturn]] void FailAsUnrepeatable() {
  throw StructureError(
      "a function with a branch on a traced value is traced once for each path, and must compute "
      "the same tests each time; this one depends on state that it changes");
}

}  // namespace

KeepSidesApart::KeepSidesApart() { ++num_linear_parts; }
KeepSidesApart::~KeepSidesApart() { --num_linear_parts; }

// A run repeats the last one up to its fork. That tells which calls with a custom rule are the
// same.
Node Explorer::NodeFor(const Equation& equation, const VarIds& inputs) {
  const size_t position = run_.num_equations;
  if (position < trail_.size() && trail_[position] != kNoNode) {
    const Equation& earlier = graph_[trail_[position]];
    const bool has_no_key = HasEffects(equation) || !equation.programs.empty();
    if (has_no_key && earlier.op == equation.op && earlier.inputs == inputs &&
        earlier.outputs.size() == equation.outputs.size())
      return trail_[position];
  }
  return graph_.Add(equation, inputs, equation.scope);
}

void Explorer::CatchUp(const Trace& trace) {
  const Txpr& txpr = trace.txpr;
  run_.vars.resize(txpr.Variables().size());
  for (size_t i = 0; i < trace.inputs.size(); ++i) {
    if (i == inputs_.size()) inputs_.push_back(graph_.AddInput(txpr.TypeOf(trace.inputs[i])));
    run_.vars[trace.inputs[i]] = inputs_[i];
  }
  for (size_t& i = run_.num_captured; i < trace.captured.size(); ++i)
    run_.vars[txpr.InBinders()[i]] = graph_.Outside(trace.captured[i]);
  for (size_t& i = run_.num_equations; i < txpr.Equations().size(); ++i) {
    const Equation& equation = txpr.Equations()[i];
    Node node = kNoNode;
    if (equation.op == OpCode::kCaptured ||
        (equation.op == OpCode::kConstant &&
         txpr.ShapeOf(equation.outputs[0]).NumElements() > kMaxLiteralElements)) {
      run_.vars[equation.outputs[0]] = graph_.Outside(ConstantValue(equation));
    } else {
      VarIds inputs;
      for (const VarId var : equation.inputs) inputs.push_back(run_.vars[var]);
      node = NodeFor(equation, inputs);
      for (size_t k = 0; k < equation.outputs.size(); ++k)
        run_.vars[equation.outputs[k]] = graph_[node].outputs[k];
      if (run_.seen.insert(node).second) run_.recent.push_back(node);
    }
    (i < trail_.size() ? trail_[i] : trail_.emplace_back()) = node;
  }
}

bool Explorer::Decide(const Trace& trace, VarId test, std::source_location place) {
  CatchUp(trace);
  test = run_.vars[test];
  if (const std::optional<bool> answer = run_.facts.Answer(test)) return *answer;
  if (run_.depth == forks_.size()) {
    ++places_[NameOfPlace(place)];
    if (++num_forks_ >= kMaxPaths) FailWithTooMany();
    forks_.push_back(
        {test, std::exchange(run_.recent, {}), run_.num_equations, num_linear_parts == 0});
  }
  const Fork& fork = forks_[run_.depth++];
  if (fork.test != test) FailAsUnrepeatable();
  run_.facts.Learn(test, !fork.if_true);
  return !fork.if_true;
}

void Explorer::FailWithTooMany() const {
  const auto most =
      std::ranges::max_element(places_, {}, [](const auto& place) { return place.second; });
  throw StructureError(Format(
      "the branches on traced values make more than {} paths{}; wrap each part that branches in "
      "Joined, and write a loop that depends on a traced value with While",
      kMaxPaths, most->first));
}

bool Explorer::Return(const Trace& trace, const VarIds& results) {
  CatchUp(trace);
  const Types types = trace.txpr.TypesOf(results);
  if (result_types_ && *result_types_ != types) {
    throw StructureError(
        Format("the paths through a function must return the same shapes and types, but one gives "
               "{} and another {}",
               *result_types_, types));
  }
  result_types_ = types;
  Side side = {{}, {graph_.Full(kErrorNumber, 0)}};
  for (const VarId var : results) side.results.push_back(run_.vars[var]);
  return Finish(std::move(side));
}

bool Explorer::Throw(const Trace& trace, const std::exception& error) {
  CatchUp(trace);
  if (!first_error_) first_error_ = std::current_exception();
  const auto position = std::ranges::find(messages_, error.what()) - messages_.begin();
  if (position == std::ssize(messages_)) messages_.emplace_back(error.what());
  return Finish({{}, {graph_.Full(kErrorNumber, position + 1)}});
}

// Gives results to a side that always throws, once their types are known. If it can, it takes the
// other side's, which needs no branch.
void Explorer::Complete(Side& side, const Side& other) {
  if (side.results.size() > 1 || !result_types_) return;
  const auto is_harmless = [&](Node node) { return IsHarmless(graph_[node]); };
  if (other.results.size() > 1 && std::ranges::all_of(other.nodes, is_harmless)) {
    side = {Join(side.nodes, other.nodes), Join(side.results, Part(other.results, 1))};
    return;
  }
  for (const ArrayType& type : *result_types_)
    side.results.push_back(graph_.Full(type, MarkOfFailure(type.dtype)));
}

bool Explorer::Finish(Side side) {
  if (run_.depth < forks_.size()) FailAsUnrepeatable();
  side.nodes = std::move(run_.recent);
  run_ = Run(graph_);
  for (; !forks_.empty() && forks_.back().if_true; forks_.pop_back()) {
    Fork& fork = forks_.back();
    Complete(*fork.if_true, side);
    Complete(side, *fork.if_true);
    side = JoinSides(graph_, fork.test, *fork.if_true, side, fork.may_pair);
    side.nodes = Join(std::move(fork.before), side.nodes);
  }
  if (forks_.empty()) {
    joined_ = std::move(side);
    return false;
  }
  forks_.back().if_true = std::move(side);
  trail_.resize(forks_.back().num_equations);
  for (const Fork& fork : forks_) run_.seen.insert(fork.before.begin(), fork.before.end());
  return true;
}

Arrays Explorer::BindJoined(const Arrays& inputs) {
  if (!result_types_) std::rethrow_exception(first_error_);
  Nodes& nodes = joined_.nodes;
  const VarId number = joined_.results[0];
  VarIds results = Part(joined_.results, 1);
  for (int64_t i = 0; i < std::ssize(messages_); ++i) {
    const VarId own = graph_.Full(kErrorNumber, i + 1);
    const VarId is_own = graph_.Append(nodes, {OpCode::kEq}, {number, own});
    const VarId passes = graph_.Append(
        nodes,
        {OpCode::kCheckRange, RangeAttrs{0, 0, messages_[i] + " (error ", " of a traced branch)"}},
        {graph_.Select(nodes, is_own, own, graph_.Full(kErrorNumber, 0))});
    // Where a check cannot fail, this makes the derivatives NaN too. Elsewhere it folds away.
    for (VarId& result : results) {
      const ArrayType type = graph_.TypeOf(result);
      if (!IsInexact(type.dtype)) {
        result = graph_.Select(nodes, passes, result, graph_.Full(type, MarkOfFailure(type.dtype)));
        continue;
      }
      const VarId factor =
          graph_.Select(nodes, passes, graph_.Full(type, 1), graph_.Full(type, NAN));
      result = graph_.Append(nodes, {OpCode::kMul}, {result, factor});
    }
  }
  return BindAll(graph_.Program(nodes, Join(graph_.outside_vars(), inputs_), results),
                 Join(graph_.outside_arrays(), inputs));
}

}  // namespace tenzr::paths
