// SPDX-License-Identifier: Apache-2.0
// Opening and closing clusters, and what goes in and out of each.

#include "backend/cpu/blocks/clusters.h"

#include <set>
#include <unordered_map>

#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;

bool IsView(OpCode op) {
  return HasTrait(op, kRearranging) || op == kConstant || op == kIota || op == kUninitialized;
}

void DropUnusedViews(const Txpr& txpr, std::vector<Equation>& equations) {
  std::vector<bool> is_used(txpr.Variables().size());
  for (const VarId var : txpr.OutBinders()) is_used[var] = true;
  const auto is_dead = [&](const Equation& equation) {
    return IsView(equation.op) && !is_used[equation.outputs[0]];
  };
  for (auto equation = equations.rbegin(); equation != equations.rend(); ++equation) {
    if (is_dead(*equation)) continue;
    for (const VarId var : equation->inputs) is_used[var] = true;
  }
  std::erase_if(equations, is_dead);
}

}  // namespace

Outliner::Outliner(const Txpr& txpr)
    : txpr_(txpr),
      equations_(txpr.Equations()),
      uses_(txpr),
      states_(txpr.Variables().size()),
      is_updated_(states_.size()),
      has_moved_(equations_.size()) {
  for (const ArrayType& type : txpr.Variables()) out_.AddVar(type);
  for (const VarId var : txpr.InBinders()) out_.MarkInput(var);
  for (const VarId var : txpr.OutBinders()) out_.MarkOutput(var);
  for (const Equation& equation : equations_) {
    const OpCode op = equation.op;
    const size_t count = op == kWhile || op == kCase                   ? equation.inputs.size()
                         : op == kScatter || op == kDynamicUpdateSlice ? 1
                                                                       : 0;
    for (size_t i = 0; i < count; ++i) is_updated_[equation.inputs[i]] = true;
  }
}

Txpr Outliner::Run(const std::function<Txpr(const Equation&, size_t)>& inner) {
  for (size_t e = 0; e < equations_.size(); ++e) Visit(e);
  Close(equations_.size());
  Equations result;
  for (size_t e = 0; e <= equations_.size(); ++e) {
    if (const auto found = calls_.find(e); found != calls_.end())
      result = Join(std::move(result), found->second);
    if (e < equations_.size() && !has_moved_[e]) result.push_back(equations_[e]);
  }
  DropUnusedViews(out_, result);
  for (Equation& equation : result) {
    if (inner && (equation.op == kWhile || equation.op == kCase)) {
      for (size_t i = 0; i < equation.programs.size(); ++i)
        equation.programs[i] = inner(equation, i);
    }
    out_.set_scope(equation.scope);
    out_.AppendMultiOutInstruction(equation.op, std::move(equation.inputs),
                                   std::move(equation.outputs), std::move(equation.attributes),
                                   std::move(equation.programs));
  }
  return std::move(out_);
}

void Outliner::Visit(size_t e) {
  const Equation& equation = equations_[e];
  const auto needs = [&](State state) {
    return std::ranges::any_of(equation.inputs, [&](VarId var) { return states_[var] == state; });
  };
  const auto join = [&](Cluster& list, State state) {
    list.push_back(e);
    for (const VarId var : equation.outputs) states_[var] = state;
  };
  const bool needs_cluster = needs(kInOpenCluster) || needs(kWaiting);
  if (IsView(equation.op) && !needs_cluster) {
    states_[equation.outputs[0]] = kLooseView;
    return;
  }
  if (!open_.empty() && !needs(kWaiting) && Fits(equation, rows_))
    return join(open_, kInOpenCluster);
  const std::optional<passes::Rows> rows = Opens(equation);
  if (needs_cluster && !rows && CanWait(equation)) return join(waiting_, kWaiting);
  if (needs_cluster || rows) Close(e);
  if (!rows) return;
  rows_ = *rows;
  join(open_, kInOpenCluster);
}

void Outliner::Close(size_t position) {
  const Cluster cluster = std::exchange(open_, {}), waiting = std::exchange(waiting_, {});
  for (const size_t e : Join(cluster, waiting)) {
    for (const VarId var : equations_[e].outputs) states_[var] = kOutside;
  }
  if (Outline(cluster, position)) {
    for (const size_t e : waiting) {
      calls_[position].push_back(equations_[e]);
      has_moved_[e] = true;
    }
    return;
  }
  for (const size_t e : cluster) {
    if (StandsAlone(equations_[e])) Outline({e}, e);
  }
}

// A call that read a large array late would stop an update of it in place.
bool Outliner::CanCopy(VarId var) const {
  if (states_[var] != kLooseView) return false;
  const Equation& view = *uses_.DefinitionOf(var);
  const bool precedes_update = !view.inputs.empty() && is_updated_[view.inputs[0]] &&
                               !cost::IsSmall(txpr_.ShapeOf(view.inputs[0]).Dims());
  const bool has_rows = rows_.AreIn(view.inputs) || rows_.AreIn(view.outputs);
  return !precedes_update && Fits(view, has_rows ? rows_ : passes::Rows());
}

Outliner::Cluster Outliner::WithViews(const Cluster& cluster) const {
  std::set<size_t> all(cluster.begin(), cluster.end());
  for (Cluster pending = cluster; !pending.empty();) {
    const Equation& equation = equations_[pending.back()];
    pending.pop_back();
    for (const VarId var : equation.inputs) {
      if (states_[var] != kLooseView || all.contains(PositionOf(var)) || !CanCopy(var)) continue;
      pending.push_back(*all.insert(PositionOf(var)).first);
    }
  }
  return {all.begin(), all.end()};
}

// Returns whether the cluster has become a call, before the equation at `position`. A broadcast
// that the rest of the program needs is made again outside, where it costs nothing.
bool Outliner::Outline(const Cluster& cluster, size_t position) {
  std::unordered_map<VarId, int32_t> inner_uses;
  const auto is_needed = [&](VarId var) { return inner_uses[var] < uses_.CountOf(var); };
  VarIds results;
  Equations broadcasts;
  for (auto e = cluster.rbegin(); e != cluster.rend(); ++e) {
    const Equation& equation = equations_[*e];
    if (equation.op == kBroadcast && is_needed(equation.outputs[0])) {
      broadcasts.push_back(equation);
      continue;
    }
    std::ranges::copy_if(equation.outputs, std::back_inserter(results), is_needed);
    for (const VarId var : equation.inputs) ++inner_uses[var];
  }
  if (results.empty()) return false;
  std::ranges::reverse(results);
  std::ranges::reverse(broadcasts);
  const Equations calls = CallsFor(cluster, results);
  if (calls.empty()) return false;
  calls_[position] = Join(std::move(calls_[position]), calls, broadcasts);
  for (const size_t e : cluster) has_moved_[e] = true;
  return true;
}

}  // namespace tenzr::backend::cpu
