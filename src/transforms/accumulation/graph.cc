// SPDX-License-Identifier: Apache-2.0
// The arithmetic of slopes, and the graph with its edges reversed.

#include "transforms/accumulation/graph.h"

#include <cmath>

namespace tenzr::accumulation {

Slope Terms::Add(Term term, double factor) {
  terms_.push_back(std::move(term));
  return {factor, static_cast<int32_t>(terms_.size() - 1)};
}

Slope Terms::Given(const Array& scalar) {
  // Products of constants of this size stay in range.
  const double size = scalar.IsSymbolic() ? NAN : std::abs(scalar.Item<double>());
  if (size == 0 || (size > 0x1p-20 && size < 0x1p20)) return {scalar.Item<double>()};
  return Add({scalar}, 1);
}

Slope Terms::Product(Slope a, Slope b) {
  const double factor = a.factor * b.factor;
  if (a.factor == 0 || b.factor == 0) return {0};
  if (!(std::abs(factor) > 0x1p-40 && std::abs(factor) < 0x1p40))
    return Add({{}, false, {a, b}}, 1);
  if (a.term == Slope::kOne || b.term == Slope::kOne) return {factor, std::max(a.term, b.term)};
  return Add({{}, false, {Slope{1, a.term}, Slope{1, b.term}}}, factor);
}

Slope Terms::Sum(Slope a, Slope b) {
  if (a.term == b.term) return {a.factor + b.factor, a.term};
  if (a.term == Slope::kOne || b.term == Slope::kOne || std::abs(a.factor) != std::abs(b.factor))
    return Add({{}, true, {a, b}}, 1);
  return Add({{}, true, {Slope{1, a.term}, Slope{b.factor / a.factor, b.term}}}, a.factor);
}

Array Terms::ValueOf(Slope slope) {
  const auto scaled = [&](Slope own) {
    const Array factor(Scalar(own.factor).ToTensor(dtype_));
    if (own.term == Slope::kOne) return factor;
    const Array& term = terms_[own.term].value;
    return own.factor == 1 ? term : own.factor == -1 ? plax::Neg(term) : plax::Mul(term, factor);
  };
  const auto is_waiting = [&](Slope own) {
    return own.term != Slope::kOne && IsNull(terms_[own.term].value);
  };
  for (std::vector stack = {slope}; is_waiting(slope);) {
    Term& term = terms_[stack.back().term];
    if (const auto next = std::ranges::find_if(term.operands, is_waiting);
        next != term.operands.end()) {
      stack.push_back(*next);
      continue;
    }
    const Array a = scaled(term.operands[0]), b = scaled(term.operands[1]);
    term.value = term.is_sum ? Accumulated(a, b) : plax::Mul(a, b);
    stack.pop_back();
  }
  return scaled(slope);
}

Array Accumulated(const Array& sum, const Array& term) {
  return BindOne(OpCode::kMulAdd, {term, plax::Full(term.type(), 1), sum});
}

Graph Graph::Transposed() const {
  const auto last = static_cast<Vertex>(edges.size() - 1);
  Graph reversed = {std::vector<std::vector<Edge>>(edges.size())};
  for (Vertex to = last; to >= 0; --to) {
    for (const Edge& edge : edges[to])
      reversed.edges[last - edge.from].emplace_back(edge).from = last - to;
  }
  for (const Vertex vertex : outputs) reversed.inputs.push_back(last - vertex);
  for (const Vertex vertex : inputs) reversed.outputs.push_back(last - vertex);
  return reversed;
}

}  // namespace tenzr::accumulation
