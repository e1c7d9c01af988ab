// SPDX-License-Identifier: Apache-2.0
// Carries a vector of directions along the edges, and keeps its structural zeros exact.

#include <map>

#include "transforms/accumulation/graph.h"

namespace tenzr::accumulation {
namespace {

// A bit for each direction.
using Lanes = unsigned;

// The lanes that are not structural zeros are at least `surely` and at most `possibly`. Where those
// differ, `support` tells.
struct Tangent {
  Array value;
  Lanes surely = 0, possibly = 0;
  Array support = {};
};

class Sweeper {
 public:
  Sweeper(Terms& terms, int64_t width)
      : terms_(terms), type_{{width}, terms.dtype()}, all_((1U << width) - 1) {}

  Array Zeros() { return Constant(0, type_.dtype); }
  Tangent Seed(int64_t lane) { return {Constant(1U << lane, type_.dtype), 1U << lane, 1U << lane}; }

  Tangent Sum(const std::vector<Edge>& edges, const std::vector<Tangent>& tangents) {
    Tangent sum;
    std::map<const detail::ArrayImpl*, std::array<Lanes, 2>> by_gate;
    for (const Edge& edge : edges) {
      const Tangent& from = tangents[edge.from];
      sum.possibly |= from.possibly;
      (IsNull(edge.gate) ? sum.surely : by_gate[detail::ArrayImpl::Of(edge.gate)][edge.if_gate]) |=
          from.surely;
    }
    for (const auto& [gate, sides] : by_gate) sum.surely |= sides[0] & sides[1];
    for (const Edge& edge : edges) {
      const Tangent& from = tangents[edge.from];
      if (from.possibly == 0) continue;
      sum.value = Added(sum.value, edge, from);
      if (sum.surely == sum.possibly) continue;
      const Array support = Gated(edge, SupportOf(from), Constant(0, DType::kBool));
      sum.support = IsNull(sum.support) ? support : sum.support | support;
    }
    return sum;
  }

 private:
  const Array& Constant(Lanes ones, DType dtype) {
    Array& constant = constants_[{ones, dtype}];
    if (!IsNull(constant)) return constant;
    std::vector<int32_t> bits;
    for (const int64_t lane : Range(type_.shape.Dim(0)))
      bits.push_back(static_cast<int32_t>(ones >> lane & 1));
    const TracerScope untraced(nullptr);
    return constant = Astype(Array::From(bits), dtype);
  }

  Array Spread(const Array& scalar) const { return plax::Broadcast(scalar, type_.shape, {}); }
  Array SupportOf(const Tangent& tangent) {
    return IsNull(tangent.support) ? Constant(tangent.possibly, DType::kBool) : tangent.support;
  }
  Array Gated(const Edge& edge, const Array& x, const Array& otherwise) const {
    if (IsNull(edge.gate)) return x;
    return plax::Select(Spread(edge.gate), edge.if_gate ? x : otherwise,
                        edge.if_gate ? otherwise : x);
  }

  Array Added(const Array& sum, const Edge& edge, const Tangent& from) {
    Array term = Gated(edge, from.value, Zeros());
    if (edge.slope.IsUnit()) {
      if (edge.slope.factor < 0) term = plax::Neg(term);
    } else {
      const Array slope = Spread(terms_.ValueOf(edge.slope));
      const bool needs_mask = from.surely != all_ && edge.slope.term != Slope::kOne;
      if (!needs_mask && !IsNull(sum)) return BindOne(OpCode::kMulAdd, {slope, term, sum});
      term = plax::Mul(slope, term);
      if (needs_mask) term = plax::Select(SupportOf(from), term, Zeros());
    }
    return IsNull(sum) ? term : Accumulated(sum, term);
  }

  Terms& terms_;
  ArrayType type_;
  Lanes all_;
  std::map<std::pair<Lanes, DType>, Array> constants_;
};

}  // namespace

Arrays Sweep(const Graph& graph, Terms& terms, int64_t first, int64_t last) {
  Sweeper sweeper(terms, last - first);
  std::vector<Tangent> tangents(graph.edges.size());
  for (int64_t i = first; i < last; ++i) tangents[graph.inputs[i]] = sweeper.Seed(i - first);
  for (size_t vertex = 0; vertex < tangents.size(); ++vertex) {
    if (!graph.edges[vertex].empty()) tangents[vertex] = sweeper.Sum(graph.edges[vertex], tangents);
  }
  Arrays results;
  for (const Vertex vertex : graph.outputs)
    results.push_back(tangents[vertex].possibly != 0 ? tangents[vertex].value : sweeper.Zeros());
  return results;
}

}  // namespace tenzr::accumulation
