// SPDX-License-Identifier: Apache-2.0
// Writes the pairs of two sides, and the selects and cases between them.

#include "frontend/paths/join.h"

#include <map>
#include <set>
#include <unordered_set>

#include "common/lists.h"
#include "txpr/program.h"

namespace tenzr::paths {
namespace {

// Up to this, computing both sides costs less than a case, which also parts a block of
// straight-line code.
constexpr double kMaxWorkOfSelectedSides = 160;

// Each once, and none that is free.
Nodes LiveNodes(const Graph& graph, const Side& side) {
  std::unordered_set<Node> needed;
  for (const VarId var : side.results) needed.insert(graph.NodeOf(var));
  for (auto node = side.nodes.rbegin(); node != side.nodes.rend(); ++node) {
    if (HasEffects(graph[*node])) needed.insert(*node);
    if (!needed.contains(*node)) continue;
    for (const VarId var : graph[*node].inputs) needed.insert(graph.NodeOf(var));
  }
  Nodes live;
  for (const Node node : side.nodes) {
    if (needed.erase(node) > 0 && !graph.IsFree(node)) live.push_back(node);
  }
  return live;
}

// The lists are cut into stages. Stage 2k + 1 is pair k, and stage 2k is the gap before it.
class Joiner {
 public:
  Joiner(Graph& graph, VarId test, std::array<Side, 2> sides, Nodes common, bool may_pair)
      : graph_(graph), test_(test), sides_(std::move(sides)), out_(std::move(common)) {
    if (may_pair) pairs_ = PairedNodes(graph, sides_);
    pairs_.push_back({sides_[0].nodes.size(), sides_[1].nodes.size()});
    FindStages();
  }

  Side Run() && {
    for (size_t k = 0;; ++k) {
      WriteGap(k);
      if (k + 1 == pairs_.size()) break;
      const Equation a = graph_[sides_[0].nodes[pairs_[k][0]]],
                     b = graph_[sides_[1].nodes[pairs_[k][1]]];
      const Node joined = graph_.Add(a, Chosen(a.inputs, b.inputs), a.scope);
      out_.push_back(joined);
      Rename(0, a.outputs, joined);
      Rename(1, b.outputs, joined);
    }
    const VarIds results = Chosen(sides_[0].results, sides_[1].results);
    return {std::move(out_), results};
  }

 private:
  using Choice = std::array<VarId, 2>;
  static constexpr VarId kZeros = -1;  // In a choice, for a value that only the other side uses.

  Nodes Gap(int side, size_t k) const {
    return Part(sides_[side].nodes, k == 0 ? 0 : pairs_[k - 1][side] + 1, pairs_[k][side]);
  }

  int64_t StageOf(VarId var) const {
    const auto found = stages_.find(graph_.NodeOf(var));
    return found == stages_.end() ? -1 : found->second;
  }

  // Notes what each gap would have to give, as a case.
  void FindStages() {
    for (int64_t k = 0; k < std::ssize(pairs_); ++k) {
      for (const int side : {0, 1}) {
        for (const Node node : Gap(side, k)) stages_[node] = 2 * k;
        if (k + 1 < std::ssize(pairs_)) stages_[sides_[side].nodes[pairs_[k][side]]] = 2 * k + 1;
      }
    }
    const auto use = [&](int side, VarId var, int64_t stage) {
      if (StageOf(var) < stage)
        wanted_[StageOf(var)].insert(side == 0 ? Choice{var, kZeros} : Choice{kZeros, var});
    };
    const auto choose = [&](const VarIds& a, const VarIds& b) {
      for (size_t i = 0; i < a.size(); ++i) {
        const int64_t stage = std::max(StageOf(a[i]), StageOf(b[i]));
        wanted_[stage].insert({a[i], b[i]});
        use(0, a[i], stage);
        use(1, b[i], stage);
      }
    };
    choose(sides_[0].results, sides_[1].results);
    for (int64_t k = 0; k < std::ssize(pairs_); ++k) {
      for (const int side : {0, 1}) {
        for (const Node node : Gap(side, k)) {
          for (const VarId var : graph_[node].inputs) use(side, var, 2 * k);
        }
      }
      if (k + 1 < std::ssize(pairs_))
        choose(graph_[sides_[0].nodes[pairs_[k][0]]].inputs,
               graph_[sides_[1].nodes[pairs_[k][1]]].inputs);
    }
  }

  // The variable that equals `var` when its side is taken.
  VarId Renamed(int side, VarId var) const {
    const auto found = renamed_[side].find(var);
    return found == renamed_[side].end() ? var : found->second;
  }
  void Rename(int side, const VarIds& vars, Node node) {
    for (size_t i = 0; i < vars.size(); ++i) renamed_[side][vars[i]] = graph_[node].outputs[i];
  }

  VarIds Chosen(const VarIds& a, const VarIds& b) {
    VarIds chosen;
    for (size_t i = 0; i < a.size(); ++i) {
      const auto [entry, is_new] = chosen_.try_emplace({a[i], b[i]});
      if (is_new) entry->second = graph_.Select(out_, test_, Renamed(0, a[i]), Renamed(1, b[i]));
      chosen.push_back(entry->second);
    }
    return chosen;
  }

  void WriteGap(size_t k) {
    std::array<Nodes, 2> lists;
    double work = 0;
    for (const int side : {0, 1}) {
      for (const Node node : Gap(side, k)) {
        work += WorkOf(graph_, node);
        Equation equation = graph_[node];
        for (VarId& var : equation.inputs) var = Renamed(side, var);
        lists[side].push_back(graph_.Add(equation, equation.inputs, equation.scope));
        Rename(side, equation.outputs, lists[side].back());
      }
    }
    if (work > kMaxWorkOfSelectedSides)
      return WriteCase(lists, wanted_[2 * static_cast<int64_t>(k)]);
    out_ = Join(std::move(out_), lists[0], lists[1]);
  }

  void WriteCase(const std::array<Nodes, 2>& lists, const std::set<Choice>& wanted) {
    std::array<VarIds, 2> outputs;
    VarIds operands;
    std::unordered_set<VarId> is_operand;
    for (const int side : {0, 1}) {
      for (const Choice& choice : wanted) {
        outputs[side].push_back(choice[side] != kZeros
                                    ? Renamed(side, choice[side])
                                    : graph_.Full(ArrayType(graph_.TypeOf(choice[1 - side])), 0));
      }
      const std::unordered_set<Node> own(lists[side].begin(), lists[side].end());
      const auto take = [&](VarId var) {
        const Node node = graph_.NodeOf(var);
        if (!own.contains(node) && !graph_.IsFree(node) && is_operand.insert(var).second)
          operands.push_back(var);
      };
      for (const Node node : lists[side]) std::ranges::for_each(graph_[node].inputs, take);
      std::ranges::for_each(outputs[side], take);
    }
    const Primitive branches = {OpCode::kCase,
                                {},
                                {graph_.Program(lists[1], operands, outputs[1]),
                                 graph_.Program(lists[0], operands, outputs[0])}};
    const VarId index =
        graph_.Append(out_, {OpCode::kConvert, ConvertAttrs{DType::kInt32}}, {test_});
    out_.push_back(graph_.Add(branches, Join(VarIds{index}, operands)));
    auto result = graph_[out_.back()].outputs.begin();
    for (const Choice& choice : wanted) {
      for (const int side : {0, 1}) {
        if (choice[1 - side] == kZeros) renamed_[side][choice[side]] = *result;
      }
      chosen_[choice] = *result++;
    }
  }

  Graph& graph_;
  VarId test_;
  std::array<Side, 2> sides_;  // The true one first, without what both have.
  Nodes out_;
  std::vector<std::array<size_t, 2>> pairs_;  // The last is the two ends.
  std::unordered_map<Node, int64_t> stages_;
  std::unordered_map<int64_t, std::set<Choice>> wanted_;  // By stage.
  std::array<std::unordered_map<VarId, VarId>, 2> renamed_;
  std::map<Choice, VarId> chosen_;
};

}  // namespace

Side JoinSides(Graph& graph, VarId test, const Side& if_true, const Side& if_false, bool may_pair) {
  const Nodes a = LiveNodes(graph, if_true), b = LiveNodes(graph, if_false);
  const std::unordered_set<Node> in_a(a.begin(), a.end()), in_b(b.begin(), b.end());
  std::array<Side, 2> own = {Side{{}, if_true.results}, Side{{}, if_false.results}};
  Nodes common;
  for (const Node node : a) (in_b.contains(node) ? common : own[0].nodes).push_back(node);
  for (const Node node : b) {
    if (!in_a.contains(node)) own[1].nodes.push_back(node);
  }
  return Joiner(graph, test, std::move(own), std::move(common), may_pair).Run();
}

}  // namespace tenzr::paths
