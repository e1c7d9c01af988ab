// SPDX-License-Identifier: Apache-2.0
// Clusters of equations that fit a block.
//
// One cluster is open at a time. An equation that fits joins it. One that does not stays where it
// is, and closes the cluster if it needs a value from it. A closed cluster becomes a call at that
// point, if its block is small enough; otherwise its equations stay where they were.
//
// Constants, and views of values from outside, join no cluster. Each block that uses one gets a
// copy, and the loops that use it can still fuse it.

#include "backend/cpu/blocks/outline.h"

#include <map>
#include <set>

#include "backend/cpu/blocks/fits.h"
#include "backend/cpu/blocks/scalarize.h"
#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"
#include "txpr/counted_loop.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;

// Positions of equations, ascending.
using Cluster = std::vector<size_t>;

bool IsView(OpCode op) { return HasTrait(op, kRearranging) || op == kConstant || op == kIota; }

// A program with the variables and signature of `like`, and without the views that nothing uses.
Txpr WithEquations(const Txpr& like, std::vector<Equation> equations) {
  std::vector<bool> is_used(like.Variables().size());
  for (const VarId var : like.OutBinders()) is_used[var] = true;
  const auto is_dead = [&](const Equation& equation) {
    return IsView(equation.op) && !is_used[equation.outputs[0]];
  };
  for (auto equation = equations.rbegin(); equation != equations.rend(); ++equation) {
    if (is_dead(*equation)) continue;
    for (const VarId var : equation->inputs) is_used[var] = true;
  }
  Txpr txpr;
  for (const ArrayType& type : like.Variables()) txpr.AddVar(type);
  for (const VarId var : like.InBinders()) txpr.MarkInput(var);
  for (const VarId var : like.OutBinders()) txpr.MarkOutput(var);
  for (Equation& equation : equations) {
    if (is_dead(equation)) continue;
    txpr.set_scope(equation.scope);
    txpr.AppendMultiOutInstruction(equation.op, std::move(equation.inputs),
                                   std::move(equation.outputs), std::move(equation.attributes),
                                   std::move(equation.programs));
  }
  return txpr;
}

class Outliner {
 public:
  Outliner(const Txpr& txpr, const Options& options, BlockTable& blocks)
      : txpr_(txpr),
        equations_(txpr.Equations()),
        uses_(txpr),
        options_(options),
        blocks_(blocks),
        states_(txpr.Variables().size()),
        is_updated_(states_.size()),
        is_outlined_(equations_.size()) {
    for (const Equation& equation : equations_) {
      const OpCode op = equation.op;
      const size_t count = op == kWhile || op == kCase                   ? equation.inputs.size()
                           : op == kScatter || op == kDynamicUpdateSlice ? 1
                                                                         : 0;
      for (size_t i = 0; i < count; ++i) is_updated_[equation.inputs[i]] = true;
      if (IsElementwise(op) &&
          txpr.ShapeOf(equation.outputs[0]).NumElements() >= cost::kLargeElements) {
        has_large_work_ = true;
      }
      const auto is_large = [&](VarId var) {
        return txpr.ShapeOf(var).NumElements() >= cost::kLargeFactorElements;
      };
      if (op == kDotGeneral && std::ranges::any_of(equation.inputs, is_large))
        has_large_work_ = true;
    }
  }

  // Makes either the blocks with rows, or the plain ones.
  std::vector<Equation> Run(bool with_rows) && {
    for (size_t e = 0; e < equations_.size(); ++e) Visit(e, with_rows);
    Close(equations_.size());
    std::vector<Equation> result;
    for (size_t e = 0; e <= equations_.size(); ++e) {
      if (const auto found = calls_.find(e); found != calls_.end()) {
        result = Join(std::move(result), found->second);
      }
      if (e < equations_.size() && !is_outlined_[e]) result.push_back(equations_[e]);
    }
    return result;
  }

 private:
  enum State : uint8_t { kOutside, kLooseView, kInOpenCluster };

  size_t PositionOf(VarId var) const { return uses_.DefinitionOf(var) - equations_.data(); }

  void Visit(size_t e, bool with_rows) {
    const Equation& equation = equations_[e];
    const bool needs_cluster = std::ranges::any_of(
        equation.inputs, [&](VarId var) { return states_[var] == kInOpenCluster; });
    if (IsView(equation.op) && !needs_cluster) {
      states_[equation.outputs[0]] = kLooseView;
      return;
    }
    if ((with_rows && open_.empty()) || !FitsBlock(txpr_, uses_, equation, rows_)) {
      const int64_t rows = with_rows ? BlockRowsOf(txpr_, uses_, equation) : 0;
      if (needs_cluster || rows > 1) Close(e);
      if (rows <= 1) return;
      rows_ = rows;
    }
    open_.push_back(e);
    for (const VarId var : equation.outputs) states_[var] = kInOpenCluster;
  }

  void Close(size_t position) {
    const Cluster cluster = std::exchange(open_, {});
    for (const size_t e : cluster) {
      for (const VarId var : equations_[e].outputs) states_[var] = kOutside;
    }
    if (Outline(cluster, position)) return;
    // Legalize has kept these for a block.
    for (const size_t e : cluster) {
      if (HasTrait(equations_[e].op, kFactorization)) Outline({e}, e);
    }
  }

  // A block that read a large array late would stop an update of it in place.
  bool CanCopy(VarId var) const {
    if (states_[var] != kLooseView) return false;
    const Equation& view = *uses_.DefinitionOf(var);
    const bool precedes_update = !view.inputs.empty() && is_updated_[view.inputs[0]] &&
                                 !cost::IsSmall(txpr_.ShapeOf(view.inputs[0]).Dims());
    const bool has_rows =
        Contains(txpr_.ShapeOf(var).Dims(), rows_) ||
        (!view.inputs.empty() && Contains(txpr_.ShapeOf(view.inputs[0]).Dims(), rows_));
    return !precedes_update && FitsBlock(txpr_, uses_, view, has_rows ? rows_ : 1);
  }

  Cluster WithViews(const Cluster& cluster) const {
    std::set<size_t> all(cluster.begin(), cluster.end());
    for (Cluster waiting = cluster; !waiting.empty();) {
      const Equation& equation = equations_[waiting.back()];
      waiting.pop_back();
      for (const VarId var : equation.inputs) {
        if (states_[var] != kLooseView || all.contains(PositionOf(var)) || !CanCopy(var)) continue;
        waiting.push_back(*all.insert(PositionOf(var)).first);
      }
    }
    return {all.begin(), all.end()};
  }

  // What the rest of the program needs of a cluster. A broadcast is made again outside, where it
  // costs nothing.
  struct Exports {
    VarIds results;
    std::vector<Equation> broadcasts;
  };

  Exports ExportsOf(const Cluster& cluster) const {
    std::unordered_map<VarId, int32_t> inner_uses;
    Exports exports;
    for (auto e = cluster.rbegin(); e != cluster.rend(); ++e) {
      const Equation& equation = equations_[*e];
      const auto is_needed = [&](VarId var) { return inner_uses[var] < uses_.CountOf(var); };
      if (equation.op == kBroadcast && is_needed(equation.outputs[0])) {
        exports.broadcasts.push_back(equation);
        continue;
      }
      std::ranges::copy_if(equation.outputs, std::back_inserter(exports.results), is_needed);
      for (const VarId var : equation.inputs) ++inner_uses[var];
    }
    std::ranges::reverse(exports.results);
    std::ranges::reverse(exports.broadcasts);
    return exports;
  }

  // The equations as a program of their own. Sets its operands.
  Txpr Extracted(const Cluster& cluster, const VarIds& results, VarIds& operands) const {
    Txpr program;
    std::unordered_map<VarId, VarId> renamed;
    for (const size_t e : cluster) {
      Equation copy = equations_[e];
      for (VarId& var : copy.inputs) {
        const auto [entry, is_new] = renamed.try_emplace(var);
        if (is_new) entry->second = program.AddInput(txpr_.TypeOf(operands.emplace_back(var)));
        var = entry->second;
      }
      for (VarId& var : copy.outputs) {
        const VarId original = var;
        var = renamed[original] = program.AddVar(txpr_.TypeOf(original));
      }
      program.set_scope(copy.scope);
      program.AppendMultiOutInstruction(copy.op, std::move(copy.inputs), std::move(copy.outputs),
                                        std::move(copy.attributes), std::move(copy.programs));
    }
    for (const VarId var : results) program.MarkOutput(renamed.at(var));
    return program;
  }

  // Returns whether the cluster has become a call, before the equation at `position`.
  bool Outline(const Cluster& cluster, size_t position) {
    cost::ClusterSummary summary = {rows_, has_large_work_};
    for (const size_t e : cluster) {
      const Equation& equation = equations_[e];
      summary.Add(equation.op, txpr_.ShapeOf(equation.outputs[0]).Dims());
      if (equation.op != kWhile || rows_ == 1) continue;
      const Txpr& body = *equation.programs[1];
      for (int64_t step = CountedLoop::Of(uses_, equation)->steps; step > 0; --step) {
        for (const Equation& inner : body.Equations())
          summary.Add(inner.op, body.ShapeOf(inner.outputs[0]).Dims());
      }
    }
    const bool is_forced = options_.blocks == Options::Blocks::kAlways ||
                           (summary.has_factorization && cluster.size() == 1);
    if (!is_forced && (options_.blocks == Options::Blocks::kNever || !summary.IsWorthTrying()))
      return false;
    const Cluster whole = WithViews(cluster);
    int64_t allowance = 0;
    for (const size_t e : whole) allowance += AllowanceOf(uses_, equations_[e]);
    if (is_forced) allowance = INT32_MAX;
    Exports exports = ExportsOf(cluster);
    if (exports.results.empty()) return false;
    VarIds operands;
    const Program program = Extracted(whole, exports.results, operands);
    std::optional<Block> block = Scalarize(*program, rows_, allowance, options_);
    if (!block || !(is_forced || summary.IsWorthKeeping(*block))) return false;
    std::vector<Equation>& calls = calls_[position];
    calls.push_back(
        {{kCodeBlock, BlockAttrs{std::ssize(blocks_)}, {program}}, operands, exports.results});
    blocks_.push_back(*std::move(block));
    calls = Join(std::move(calls), exports.broadcasts);
    for (const size_t e : cluster) is_outlined_[e] = true;
    return true;
  }

  const Txpr& txpr_;
  const std::vector<Equation>& equations_;
  const Uses uses_;
  const Options& options_;
  BlockTable& blocks_;
  // By variable.
  std::vector<State> states_;
  std::vector<bool> is_updated_;
  std::vector<bool> is_outlined_;  // By equation.
  bool has_large_work_ = false;
  Cluster open_;
  int64_t rows_ = 1;                               // Of the open cluster.
  std::map<size_t, std::vector<Equation>> calls_;  // By the position that they precede.
};

}  // namespace

Txpr OutlineBlocks(const Txpr& txpr, const Options& options, BlockTable& blocks) {
  const Txpr partly = WithEquations(txpr, Outliner(txpr, options, blocks).Run(true));
  std::vector<Equation> equations = Outliner(partly, options, blocks).Run(false);
  for (Equation& equation : equations) {
    if (equation.op != kWhile && equation.op != kCase) continue;
    for (Program& program : equation.programs) program = OutlineBlocks(*program, options, blocks);
  }
  return WithEquations(txpr, std::move(equations));
}

}  // namespace tenzr::backend::cpu
