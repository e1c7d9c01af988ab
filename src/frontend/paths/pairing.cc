// SPDX-License-Identifier: Apache-2.0
// Chooses which equations of two sides become one.

#include <queue>
#include <set>

#include "common/lists.h"
#include "frontend/paths/join.h"
#include "txpr/program.h"

namespace tenzr::paths {
namespace {

using Pair = std::array<size_t, 2>;
using Pairs = std::vector<Pair>;

constexpr double kWorkOfDivision = 4, kWorkOfFunction = 12, kWorkOfSelect = 1;
constexpr double kWorkOfProgram = 1e6;  // Which may hold a loop of any length.

double SizeOf(const Graph& graph, VarId var) {
  return static_cast<double>(graph.TypeOf(var).shape.NumElements());
}

// The most pairs that keep the order of both lists. They are sorted by their first positions.
Pairs InOrder(const Pairs& pairs) {
  Ints ends, previous(pairs.size());  // By length: the last pair of the chain that ends soonest.
  for (int64_t i = 0; i < std::ssize(pairs); ++i) {
    const auto end =
        std::ranges::lower_bound(ends, pairs[i][1], {}, [&](int64_t j) { return pairs[j][1]; });
    previous[i] = end == ends.begin() ? -1 : end[-1];
    (end == ends.end() ? ends.emplace_back() : *end) = i;
  }
  Pairs chain;
  for (int64_t i = ends.empty() ? -1 : ends.back(); i >= 0; i = previous[i])
    chain.push_back(pairs[i]);
  std::ranges::reverse(chain);
  return chain;
}

class Pairing {
 public:
  Pairing(const Graph& graph, const std::array<Side, 2>& sides) : graph_(graph), sides_(sides) {
    for (const int side : {0, 1}) {
      for (const Node node : sides[side].nodes)
        positions_[side].emplace(node, positions_[side].size());
    }
  }

  Pairs Run() && { return Worthwhile(InOrder(FromResults())); }

 private:
  const Equation& At(int side, size_t position) const {
    return graph_[sides_[side].nodes[position]];
  }

  // The nodes of these variables, if they could be a pair.
  std::optional<Pair> Makers(VarId a, VarId b) const {
    const auto first = positions_[0].find(graph_.NodeOf(a)),
               second = positions_[1].find(graph_.NodeOf(b));
    if (first == positions_[0].end() || second == positions_[1].end() ||
        !graph_.AreAlike(first->first, second->first) ||
        a - graph_[first->first].outputs[0] != b - graph_[second->first].outputs[0]) {
      return std::nullopt;
    }
    return Pair{first->second, second->second};
  }

  Pairs FromResults() const {
    std::priority_queue<Pair> waiting;
    const auto consider = [&](const VarIds& a, const VarIds& b) {
      for (size_t i = 0; i < a.size(); ++i) {
        if (const std::optional<Pair> pair = Makers(a[i], b[i])) waiting.push(*pair);
      }
    };
    consider(sides_[0].results, sides_[1].results);
    // Nothing uses an effect, so those are paired from the last.
    for (Pair end = {sides_[0].nodes.size(), sides_[1].nodes.size()};;) {
      for (const int side : {0, 1}) {
        while (end[side] > 0 && !HasEffects(At(side, end[side] - 1))) --end[side];
      }
      if (end[0]-- == 0 || end[1]-- == 0) break;
      if (!graph_.AreAlike(sides_[0].nodes[end[0]], sides_[1].nodes[end[1]])) break;
      waiting.push(end);
    }
    Pairs pairs;
    for (std::vector<bool> is_taken(sides_[1].nodes.size()); !waiting.empty();) {
      const Pair pair = waiting.top();
      waiting.pop();
      if (is_taken[pair[1]] || (!pairs.empty() && pairs.back()[0] == pair[0])) continue;
      is_taken[pair[1]] = true;
      pairs.push_back(pair);
      consider(At(0, pair[0]).inputs, At(1, pair[1]).inputs);
    }
    std::ranges::reverse(pairs);
    return pairs;
  }

  // x * y and z * w would take two selects to save one product. But work that is joined by its
  // operands shares its selects, so each such group is judged as a whole.
  Pairs Worthwhile(const Pairs& pairs) const {
    Ints parents = Range(std::ssize(pairs));
    const auto group_of = [&](int64_t i) {
      while (parents[i] != i) i = parents[i] = parents[parents[i]];
      return i;
    };
    std::vector<double> gains(pairs.size());
    std::set<std::pair<VarId, VarId>> selected;
    for (int64_t i = 0; i < std::ssize(pairs); ++i) {
      const VarIds &a = At(0, pairs[i][0]).inputs, &b = At(1, pairs[i][1]).inputs;
      gains[i] = WorkOf(graph_, sides_[0].nodes[pairs[i][0]]);
      for (size_t k = 0; k < a.size(); ++k) {
        const std::optional<Pair> makers = Makers(a[k], b[k]);
        const auto found = makers ? std::ranges::lower_bound(pairs, *makers) : pairs.end();
        if (found != pairs.end() && *found == *makers) {
          parents[group_of(found - pairs.begin())] = i;
        } else if (a[k] != b[k] && selected.emplace(a[k], b[k]).second) {
          gains[i] -= kWorkOfSelect * SizeOf(graph_, a[k]);
        }
      }
    }
    std::vector<double> totals(pairs.size());
    for (int64_t i = 0; i < std::ssize(pairs); ++i) totals[group_of(i)] += gains[i];
    Pairs kept;
    for (int64_t i = 0; i < std::ssize(pairs); ++i) {
      if (totals[group_of(i)] >= 0) kept.push_back(pairs[i]);
    }
    return kept;
  }

  const Graph& graph_;
  const std::array<Side, 2>& sides_;
  std::array<std::unordered_map<Node, size_t>, 2> positions_;
};

}  // namespace

double WorkOf(const Graph& graph, Node node) {
  const Equation& equation = graph[node];
  const OpCode op = equation.op;
  if (!equation.programs.empty() || HasEffects(equation)) return kWorkOfProgram;
  const double results = SizeOf(graph, equation.outputs[0]);
  if (op == OpCode::kDotGeneral) {
    const Ints& dims = graph.TypeOf(equation.inputs[0]).shape.Dims();
    return results *
           static_cast<double>(Product(Pick(dims, equation.As<DotAttrs>().lhs_contracting)));
  }
  if (op == OpCode::kReduce) return SizeOf(graph, equation.inputs[0]);
  if (!IsHarmless(equation)) return kWorkOfProgram;
  if (!IsElementwise(op)) return op == OpCode::kConcatenate ? results : 0;
  return results * (HasTrait(op, kCostly)     ? kWorkOfFunction
                    : HasTrait(op, kDividing) ? kWorkOfDivision
                                              : 1);
}

bool IsHarmless(const Equation& equation) {
  using enum OpCode;
  constexpr OpCode kPlain[] = {kConstant, kIota,       kConcatenate,   kPad,
                               kReduce,   kDotGeneral, kBitcastConvert};
  const OpCode op = equation.op;
  return equation.programs.empty() && op != kMap &&
         (IsElementwise(op) || HasTrait(op, kRearranging) || std::ranges::count(kPlain, op) > 0);
}

std::vector<std::array<size_t, 2>> PairedNodes(const Graph& graph,
                                               const std::array<Side, 2>& sides) {
  return Pairing(graph, sides).Run();
}

}  // namespace tenzr::paths
