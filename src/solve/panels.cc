// SPDX-License-Identifier: Apache-2.0
// Gauss's rule on the four parts of a panel, and the sum of a singular end as a geometric series.

#include "solve/panels.h"

#include <numbers>

#include "tenzr/transforms/vmap.h"

namespace tenzr::solve {
namespace {

constexpr int kNodes = 16, kParts = 4;

// Gauss and Legendre's rule on [0, 1], and two rules that give 0 for a polynomial of lower degree:
// the last two coefficients of f in Legendre's polynomials. One is even and one is odd, so they do
// not both vanish by symmetry or by chance.
struct GaussRule {
  GaussRule() : nodes(kNodes), weights(size_t{3} * kNodes) {
    for (int i = 0; i < kNodes; ++i) {
      long double x = -std::cos(std::numbers::pi * (i + 0.75) / (kNodes + 0.5)), slope = 0;
      std::array<long double, kNodes + 1> p = {1};
      for (int newton = 0; newton < 8; ++newton) {
        p[1] = x;
        for (int k = 2; k <= kNodes; ++k)
          p[k] = ((2 * k - 1) * x * p[k - 1] - (k - 1) * p[k - 2]) / k;
        slope = kNodes * (x * p[kNodes] - p[kNodes - 1]) / (x * x - 1);
        x -= p[kNodes] / slope;
      }
      const long double weight = 1 / ((1 - x * x) * slope * slope);
      nodes[i] = static_cast<double>((x + 1) / 2);
      weights[i] = static_cast<double>(weight);
      for (const int k : {1, 2})
        weights[k * kNodes + i] =
            static_cast<double>(weight * p[kNodes - k] * std::sqrt(2 * (kNodes - k) + 1));
    }
  }

  std::vector<double> nodes, weights;
};

const GaussRule& Gauss() {
  static const GaussRule kRule;
  return kRule;
}

// The parts are equal, except that those of a panel at an end halve toward it.
Array EdgesOf(const Panel& panel) {
  const auto shares = [&](std::initializer_list<double> list) {
    return Astype(Array::From<double>(list), panel.low.dtype());
  };
  return panel.low + (panel.high - panel.low) * Where(panel.low == 0,
                                                      shares({0, 0.125, 0.25, 0.5, 1}),
                                                      shares({0, 0.25, 0.5, 0.75, 1}));
}

}  // namespace

Interval::Interval(const Array& a, const Array& b) : a_(a), b_(b) {
  const Array first = StopGradient(a), last = StopGradient(b),
              finite = FiniteOrZero(first) + FiniteOrZero(last);
  const Array outward = Where(IsInf(first), Sign(first), 0) + Where(IsInf(last), Sign(last), 0);
  scale_ = Maximum(Abs(finite), 1);
  middle_ = Where(IsInf(first) | IsInf(last), finite + outward * scale_, first / 2 + last / 2);
}

// The halves meet exactly, so that no switch can change between them unseen.
Array Interval::At(const Array& side, const Array& v) const {
  const Array end = End(side), near = FiniteOrZero(end);
  const Array x = Where(IsInf(end), middle_ + Sign(end) * scale_ * (1 / Square(v) - 1),
                        near + (middle_ - near) * Square(v));
  return Where(v == 1, middle_, x);
}

Array Interval::WeightAt(const Array& side, const Array& v) const {
  const Array end = End(side);
  const Array slope =
      Where(IsInf(end), -Sign(end) * scale_ / Pow(v, 3), (middle_ - FiniteOrZero(end)) * v);
  return 2 * Where(side == 0, slope, -slope);
}

// Near an end that is not 0, the distance to it keeps few digits. At the root of the precision,
// that error balances the one of taking f for a pure power.
Array Interval::IsAtResolution(const Panel& panel) const {
  const double epsilon = Epsilon(middle_.dtype());
  const Array end = StopGradient(End(panel.side));
  const Array distance = Abs(middle_ - end) * Square(panel.high / 8);
  return (panel.low == 0) & ((panel.high <= epsilon) |
                             (IsFinite(end) & (distance <= 16 * std::sqrt(epsilon) * Abs(end))));
}

Array NodesOf(const Panel& panel) {
  const Array edges = ExpandDims(EdgesOf(panel), 1);
  return Flatten(edges[Slice{.stop = -1}] +
                 Diff(edges, 1, 0) * Astype(Array::From(Gauss().nodes), edges.dtype()));
}

PanelSum SumOver(const Field& f, const Array& zeros, const Interval& interval, const Panel& panel) {
  const DType real = detail::RealOf(zeros.dtype());
  const Array v = NodesOf(panel), widths = Repeat(Diff(EdgesOf(panel)), kNodes);
  const Array heights =
      Vmap([&](const Array& x) { return f(x, zeros); })(interval.At(panel.side, v));
  const Array terms =
      heights * ExpandDims(Astype(widths * interval.WeightAt(panel.side, v), real), 1);
  const Array rules = Reshape(Astype(Array::From(Gauss().weights), real), {3, kNodes});
  const Array sums = Matmul(rules, Reshape(terms, {kParts, kNodes, -1}));
  const Array parts = sums(kAll, 0), inner = sums(0, Slice{1});

  // If f is a power of the distance from the end, the parts shrink toward it by a fixed ratio. The
  // nearer that is to 1, the more of the innermost part lies below its first node. At 1 it
  // diverges.
  const Array sizes = Abs(StopGradient(parts)), ratio = sizes[1] / PositiveOrOne(sizes[2]);
  const Array doubt = Where(panel.low == 0, 1 / Maximum(1 - ratio, 1e-3), 1);
  const auto series = [&](const Array& holds) {
    const auto beyond = [&](int i) {
      return parts[i] * (parts[i] / Where(holds, parts[i + 1] - parts[i], 1));
    };
    return std::pair{beyond(1), beyond(2) - parts[1] - beyond(1)};
  };
  const Array shrinks = interval.IsAtResolution(panel) & (ratio < 0.999) & (sizes[2] < sizes[3]);
  const Array by_series = shrinks & (Abs(series(shrinks).second) < Sum(Abs(inner), 0));
  const auto [tail, mismatch] = series(by_series);
  const Array inner_errors = doubt * Where(by_series, Stack({mismatch, zeros}), inner);
  return {Where(by_series, tail, parts[0]) + Sum(parts[Slice{1}], 0),
          Concatenate({inner_errors, Reshape(sums(Slice{1}, Slice{1}), {2 * (kParts - 1), -1})}),
          parts};
}

}  // namespace tenzr::solve
