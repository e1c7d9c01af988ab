// SPDX-License-Identifier: Apache-2.0
// Gauss's rule on the four parts of a panel, and the sum of a singular end as a geometric series.

#include "solve/panels.h"

#include <numbers>

#include "tenzr/transforms/vmap.h"

namespace tenzr::solve {
namespace {

constexpr int kNodes = 16, kParts = 4;
// So many more points lead from an outermost node to its edge, each so many times nearer.
constexpr int kRungs = 4, kRungRatio = 64;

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
    for (int k = 1; k <= kRungs; ++k) {
      rungs.push_back(nodes[0] * std::pow(kRungRatio, -k));
      for (const double node : nodes) {
        double lagrange = 1;
        for (const double other : nodes) {
          if (other != node) lagrange *= (rungs.back() - other) / (node - other);
        }
        to_rungs.push_back(lagrange);
      }
    }
  }

  std::vector<double> nodes, weights;
  std::vector<double> rungs, to_rungs;  // With the matrix that extrapolates from the nodes to them.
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

namespace {

// f dx/dv at each v, times the width of its part.
Array TermsAt(const Field& f, const Array& zeros, const Interval& interval, const Array& side,
              const Array& v, const Array& widths) {
  const Array heights = Vmap([&](const Array& x) { return f(x, zeros); })(interval.At(side, v));
  const DType real = detail::RealOf(zeros.dtype());
  return heights * ExpandDims(Astype(widths * interval.WeightAt(side, v), real), 1);
}

PanelSum SumOf(const Array& terms, const Interval& interval, const Panel& panel) {
  const DType real = detail::RealOf(terms.dtype());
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
  const Array inner_errors =
      doubt * Where(by_series, Stack({mismatch, ZerosLike(mismatch)}), inner);
  return {Where(by_series, tail, parts[0]) + Sum(parts[Slice{1}], 0),
          Concatenate({inner_errors, Reshape(sums(Slice{1}, Slice{1}), {2 * (kParts - 1), -1})}),
          parts};
}

}  // namespace

PanelSum SumOver(const Field& f, const Array& zeros, const Interval& interval, const Panel& panel) {
  const Array widths = Repeat(Diff(EdgesOf(panel)), kNodes);
  return SumOf(TermsAt(f, zeros, interval, panel.side, NodesOf(panel), widths), interval, panel);
}

PanelSum SumToEdges(const Field& f, const Array& zeros, const Interval& interval,
                    const Panel& panel) {
  constexpr int kAllNodes = kParts * kNodes;
  const DType real = detail::RealOf(zeros.dtype());
  const Array widths = Diff(EdgesOf(panel)),
              rungs = Astype(Array::From(Gauss().rungs), widths.dtype());
  // The end of the range has no panel beyond it, and f may be all rounding error there.
  const Array is_end = panel.low == 0, nodes = NodesOf(panel);
  const Array v = Concatenate({nodes, Where(is_end, nodes[0], panel.low + widths[0] * rungs),
                               panel.high - widths[-1] * rungs});
  const Array all_widths =
      Concatenate({Repeat(widths, kNodes), Repeat(Stack({widths[0], widths[-1]}), kRungs)});
  const Arrays terms = Split(TermsAt(f, zeros, interval, panel.side, v, all_widths),
                             {kAllNodes, kAllNodes + kRungs});
  // A rung stands for the stretch up to the one before, and counts with their geometric mean.
  const auto missed = [&](const Array& at_rungs, const Array& at_nodes) {
    const Array matrix = Reshape(Astype(Array::From(Gauss().to_rungs), real), {kRungs, kNodes});
    const Array stretch = ExpandDims(Astype(std::sqrt(kRungRatio) * rungs, real), 1);
    return FiniteOrZero(stretch * (at_rungs - Matmul(matrix, at_nodes)));
  };
  PanelSum sum = SumOf(terms[0], interval, panel);
  sum.errors =
      Concatenate({sum.errors, Where(is_end, 0, missed(terms[1], terms[0][Slice{.stop = kNodes}])),
                   missed(terms[2], Flip(terms[0][Slice{kAllNodes - kNodes}], 0))});
  return sum;
}

}  // namespace tenzr::solve
