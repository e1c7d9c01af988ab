// SPDX-License-Identifier: Apache-2.0
// Bypasses each vertex for which the scalar work is less than the vector work that it saves.

#include <bit>

#include "transforms/accumulation/graph.h"

namespace tenzr::accumulation {
namespace {

// Beside a scalar op. A vector that is spilled takes a whole line of the cache.
constexpr double kWorkOfVector = 1.5;
constexpr size_t kMaxNewEdges = 256;
// The clearest gains go first, since each bypass makes its neighbours dearer. A pass takes a vertex
// if the new work is at most this share of the old.
constexpr double kShares[] = {0.4, 0.6, 0.75, 0.9, 1, 1};

class Eliminator {
 public:
  Eliminator(Graph& graph, Terms& terms)
      : edges_(graph.edges),
        terms_(terms),
        users_(edges_.size()),
        sweeps_(edges_.size()),
        stays_(edges_.size()) {
    for (size_t i = 0; i < graph.inputs.size(); ++i)
      sweeps_[graph.inputs[i]] = uint64_t{1} << i / kDirections % 64;
    for (const Vertex vertex : Join(graph.inputs, graph.outputs)) stays_[vertex] = true;
    std::vector<bool> is_live = stays_;
    for (auto to = static_cast<Vertex>(edges_.size()); to-- > 0;) {
      if (!is_live[to]) edges_[to].clear();
      for (const Edge& edge : edges_[to]) is_live[edge.from] = true;
    }
    for (Vertex to = 0; to < std::ssize(edges_); ++to) {
      for (const Edge& edge : std::exchange(edges_[to], {})) {
        if (sweeps_[edge.from] == 0) continue;
        sweeps_[to] |= sweeps_[edge.from];
        // A slope on the side that is not taken may be NaN, so nothing is multiplied across a
        // select.
        if (!IsNull(edge.gate)) stays_[to] = stays_[edge.from] = true;
        Connect(edge, to);
      }
    }
  }

  double Run() && {
    for (const double share : kShares) {
      for (Vertex vertex = 0; vertex < std::ssize(edges_); ++vertex) {
        if (!stays_[vertex] && !edges_[vertex].empty() && IsWorthBypassing(vertex, share))
          Bypass(vertex);
      }
    }
    for (const std::vector<Edge>& edges : edges_) {
      for (const Edge& edge : edges) work_ += WorkAlong(edge, edges.size());
    }
    return work_;
  }

 private:
  // A copy takes none.
  double WorkAlong(const Edge& edge, size_t num_siblings) const {
    return num_siblings == 1 && edge.slope.IsUnit()
               ? 0
               : kWorkOfVector * std::popcount(sweeps_[edge.from]);
  }
  static double WorkOfProduct(Slope a, Slope b) {
    return a.IsUnit() || b.IsUnit() || (a.term == Slope::kOne && b.term == Slope::kOne) ? 0 : 1;
  }

  auto Find(Vertex from, Vertex to) {
    return std::ranges::find_if(
        edges_[to], [&](const Edge& edge) { return edge.from == from && IsNull(edge.gate); });
  }

  void Connect(const Edge& edge, Vertex to) {
    if (const auto old = Find(edge.from, to); old != edges_[to].end() && IsNull(edge.gate)) {
      old->slope = terms_.Sum(old->slope, edge.slope);
    } else {
      edges_[to].push_back(edge);
      users_[edge.from].push_back(to);
    }
  }

  bool IsWorthBypassing(Vertex vertex, double share) {
    const std::vector<Edge>& in = edges_[vertex];
    if (in.size() * users_[vertex].size() > kMaxNewEdges)
      return in.size() == 1 && in[0].slope.IsUnit();
    double before = 0, after = 0;
    for (const Edge& edge : in) before += WorkAlong(edge, 0);
    for (const Vertex user : users_[vertex]) {
      const Edge& out = *Find(vertex, user);
      before += WorkAlong(out, 0);
      for (const Edge& edge : in) {
        const bool is_new = Find(edge.from, user) == edges_[user].end();
        after += is_new ? WorkAlong(edge, 0) + WorkOfProduct(edge.slope, out.slope) : 1;
      }
    }
    return after <= share * before || (in.size() == 1 && in[0].slope.IsUnit());
  }

  void Bypass(Vertex vertex) {
    const std::vector<Edge> in = std::exchange(edges_[vertex], {});
    for (const Edge& edge : in) std::erase(users_[edge.from], vertex);
    for (const Vertex user : std::exchange(users_[vertex], {})) {
      const auto out = Find(vertex, user);
      const Slope slope = out->slope;
      edges_[user].erase(out);
      for (const Edge& edge : in) {
        work_ += Find(edge.from, user) == edges_[user].end() ? WorkOfProduct(edge.slope, slope) : 1;
        Connect({edge.from, terms_.Product(edge.slope, slope)}, user);
      }
    }
  }

  std::vector<std::vector<Edge>>& edges_;
  Terms& terms_;
  // By vertex.
  std::vector<Vertices> users_;
  std::vector<uint64_t> sweeps_;  // A bit for each that reaches it.
  std::vector<bool> stays_;
  double work_ = 0;
};

}  // namespace

double Eliminate(Graph& graph, Terms& terms) { return Eliminator(graph, terms).Run(); }

double WorkOfPlainSweeps(const Graph& graph) {
  // Each edge into a vertex but the first needs an addition, with which its product fuses.
  double work = 0;
  for (const std::vector<Edge>& edges : graph.edges)
    work += static_cast<double>(edges.size()) - (!edges.empty() && edges[0].slope.IsUnit() ? 1 : 0);
  const int64_t sweeps = (std::ssize(graph.inputs) + kDirections - 1) / kDirections;
  return kWorkOfVector * work * static_cast<double>(sweeps);
}

}  // namespace tenzr::accumulation
