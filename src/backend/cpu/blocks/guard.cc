// SPDX-License-Identifier: Apache-2.0
// Bounds on the sizes of values, from bounds on their sources.

#include "backend/cpu/blocks/guard.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "txpr/op_table.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;

// The sources pass the test up to the first, which leaves room for a product of several.
double SourceLimit(DType dtype) { return dtype == DType::kFloat32 ? 0x1p30 : 0x1p128; }
double ValueLimit(DType dtype) { return dtype == DType::kFloat32 ? 0x1p124 : 0x1p1020; }

bool Passes(const Instruction& instruction) {
  return instruction.kind == Instruction::kLane || instruction.kind == Instruction::kPack;
}

// Infinite if it does not follow from those of the operands. A select's other side may well be.
double BoundOf(const Graph& graph, Node node, const std::vector<double>& bounds) {
  const Instruction& made = graph[node];
  if (graph.IsConstant(node)) return std::abs(graph.ValueOf(node).AsDouble());
  if (made.num_args == 0) return INFINITY;
  const double a = bounds[made.args()[0]], b = bounds[made.args().back()];
  if (Passes(made) || made.Is(kNeg) || made.Is(kAbs) || made.Is(kMin) || made.Is(kMax))
    return bounds[*std::ranges::max_element(made.args(), {},
                                            [&](Node arg) { return bounds[arg]; })];
  if (made.Is(kAdd) || made.Is(kSub)) return a + b;
  if (made.Is(kMul)) return a * b;
  if (made.Is(kDiv) && graph.IsConstant(made.args()[1])) return a / b;
  if (made.Is(kSin) || made.Is(kCos) || made.Is(kTanh) || made.Is(kAtan) || made.Is(kAtan2))
    return 4;
  return INFINITY;
}

// The operands that must not be 0, because that zero's sign may be wrong and would show.
Nodes DoubtfulOperands(const Graph& graph, const std::vector<bool>& is_live) {
  std::vector<bool> is_doubtful(graph.size());
  for (const Node node : graph.assumptions().of_either_sign) {
    is_doubtful[node] = true;
    if (graph[node].kind == Instruction::kLane) is_doubtful[graph[node].args()[0]] = true;
  }
  Nodes operands;
  for (Node node = 0; node < graph.size(); ++node) {
    const Instruction& made = graph[node];
    const auto doubtful = [&](Node arg) { return is_doubtful[arg]; };
    if (made.kind == Instruction::kOp && is_live[node])
      std::ranges::copy_if(SignReaders(made.op, made.dtype, made.args()),
                           std::back_inserter(operands), doubtful);
    const bool loses_sign = made.Is(kAbs) || made.Is(kCos) || made.Is(kExp) ||
                            (made.Is(kMul) && made.args()[0] == made.args()[1]);
    if (IsFloating(made.dtype) && !loses_sign && std::ranges::any_of(made.args(), doubtful))
      is_doubtful[node] = true;
  }
  return operands;
}

std::vector<bool> LiveNodes(const Graph& graph) {
  std::vector<bool> is_live(graph.size());
  for (auto node = static_cast<Node>(graph.size()); node-- > 0;) {
    if (graph[node].kind == Instruction::kStore) is_live[node] = true;
    for (const Node arg : graph[node].args()) is_live[arg] = is_live[arg] || is_live[node];
  }
  return is_live;
}

Nodes SourcesOf(const Graph& graph, const Nodes& finite) {
  std::vector<double> bounds(graph.size());
  std::vector<bool> is_source(graph.size()), is_needed(graph.size());
  for (Node node = 0; node < graph.size(); ++node) {
    const DType dtype = graph[node].dtype;
    if (!IsFloating(dtype)) continue;
    bounds[node] = BoundOf(graph, node, bounds);
    is_source[node] = !(bounds[node] <= ValueLimit(dtype));
    if (is_source[node]) bounds[node] = SourceLimit(dtype);
  }
  for (const Node node : finite) is_needed[node] = true;
  Nodes sources;
  for (auto node = static_cast<Node>(graph.size()); node-- > 0;) {
    if (is_needed[node] && is_source[node]) sources.push_back(node);
    if (!is_needed[node] || is_source[node]) continue;
    for (const Node arg : graph[node].args()) is_needed[arg] = true;
  }
  std::ranges::reverse(sources);
  return sources;
}

// The same values, with adjacent loads as vectors.
Nodes WithWideLoads(Graph& graph, const Nodes& sources, int64_t lanes) {
  std::map<std::pair<int32_t, int64_t>, Node> loads;
  Nodes result;
  for (const Node node : sources) {
    const Instruction& load = graph[node];
    if (load.kind != Instruction::kLoad) result.push_back(node);
    for (int64_t lane = 0; load.kind == Instruction::kLoad && lane < load.lanes; ++lane)
      loads[{load.buffer, load.value + lane * load.stride}] = node;
  }
  while (!loads.empty()) {
    const auto [buffer, start] = loads.begin()->first;
    Instruction load = graph[loads.begin()->second];
    int64_t count = 1;
    while (count < lanes && loads.contains({buffer, start + count * load.stride})) ++count;
    load.lanes = static_cast<uint8_t>(count == lanes ? lanes : 1);
    load.value = start;
    for (int64_t lane = 0; lane < load.lanes; ++lane) loads.erase(loads.begin());
    result.push_back(graph.Intern(load));
  }
  return result;
}

Node Total(Graph& graph, Nodes terms) {
  for (size_t step = 1; step < terms.size(); step *= 2) {
    for (size_t i = 0; i + step < terms.size(); i += 2 * step)
      terms[i] =
          graph.Apply({kAdd, graph[terms[i]].dtype, true}, std::array{terms[i], terms[i + step]});
  }
  return terms[0];
}

}  // namespace

void AddGuard(Graph& graph, int32_t buffer, int64_t max_lanes) {
  Nodes finite = graph.assumptions().finite;
  const Nodes doubtful = DoubtfulOperands(graph, LiveNodes(graph));
  for (const Nodes& nonzero : {Nodes(graph.assumptions().divisors), doubtful}) {
    for (const Node node : nonzero) {
      const DType dtype = graph[node].dtype;
      finite.push_back(graph.Apply(kDiv, dtype, {graph.Constant(1, dtype), node}));
    }
  }
  std::map<DType, std::map<int, Nodes>> squares;  // By type and lanes.
  for (const Node node :
       WithWideLoads(graph, SourcesOf(graph, finite), std::min<int64_t>(max_lanes, 4))) {
    const Instruction source = graph[node];
    squares[source.dtype][source.lanes].push_back(graph.Apply(kMul, source.dtype, {node, node}));
  }
  Node holds = graph.Constant(true, DType::kBool);
  for (const auto& [dtype, by_lanes] : squares) {
    Nodes terms;
    for (const auto& [lanes, vectors] : by_lanes) {
      const Node sum = Total(graph, vectors);
      for (int lane = 0; lane < lanes; ++lane) terms.push_back(graph.LaneOf(sum, lane));
    }
    const Node limit = graph.Constant(SourceLimit(dtype) * SourceLimit(dtype), dtype);
    holds = graph.Apply(kAnd, DType::kBool,
                        {holds, graph.Apply(kLt, DType::kBool, {Total(graph, terms), limit})});
  }
  graph.Intern(
      Instruction{.kind = Instruction::kStore, .dtype = DType::kBool, .buffer = buffer, .stride = 1}
          .With({&holds, 1}));
}

}  // namespace tenzr::backend::cpu
