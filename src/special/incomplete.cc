// SPDX-License-Identifier: Apache-2.0
// The incomplete gamma and beta functions.

// Each computes the tail that lies away from the bulk of the distribution, and the other as its
// complement. Power series and continued fractions (A. Didonato and A. Morris, ACM TOMS 12 and 18)
// take about 9 sqrt(a) terms near the mean, so large parameters integrate the density instead. The
// slopes for the parameters are these same steps in forward mode.

#include <numbers>
#include <utility>

#include "special/formulas.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/special/special.h"
#include "tenzr/transforms/autodiff.h"

namespace tenzr::special {
namespace {

using Arrays = std::vector<Array>;

constexpr double kLargeParameter = 100;
constexpr double kTolerance = 0x1p-56;
constexpr double kMaxTerms = 2000;  // No argument needs as many, and one that did would give NaN.

// The sum of a series. Its state starts with the latest term. For each k from 1, `next` gives the
// next state, but with the ratio of the new term to the last in that place. A term vanishes at k =
// `root` if that is whole, but its derivative does not. So a bound that skips that factor decides
// when to stop.
Value SumOfTerms(const Values& first, const Value& root,
                 const std::function<Values(const Value& k, const Values& state)>& next) {
  enum { kCount, kSum, kBound, kState };
  const auto goes_on = [](const Values& now) {
    return (now[kBound] > kTolerance * Abs(now[kSum])) & (now[kCount] <= kMaxTerms);
  };
  const auto step = [&](const Values& now) {
    const Value& k = now[kCount];
    Values state = next(k, Values(now.begin() + kState, now.end()));
    const Value ratio = state[0];
    state[0] = now[kState] * ratio;
    state.insert(state.begin(),
                 {k + 1, now[kSum] + state[0],
                  Where(Abs(k - root) < 0.5, now[kBound], now[kBound] * Abs(ratio))});
    return state;
  };
  Values start = first;
  start.insert(start.begin(), {root.Like(1), first[0], Abs(first[0])});
  const Values end = While(goes_on, step, start);
  return Where(end[kCount] > kMaxTerms, NAN, end[kSum]);
}

// 1 / (b0 + a1 / (b1 + a2 / (b2 + ...))). From b1 on, it is the sum of its convergents'
// differences, by Steed's method. With b0, which may be tiny, those would cancel.
Value ContinuedFraction(const Value& b0, const Value& root,
                        const std::function<std::pair<Value, Value>(const Value& k)>& part) {
  const auto next = [&](const Value& k, const Values& state) {
    const auto [a, b] = part(k + 1);
    const Value scaled = a * state[1], d = 1 / (b + scaled);
    return Values{-scaled * d, d};
  };
  const auto [a1, b1] = part(b0.Like(1));
  return 1 / MulAdd(a1, SumOfTerms({1 / b1, 1 / b1}, root - 1, next), b0);
}

// Both tails, from log(x^a) plus a constant and the series of a parameter a < 1. The lower tail may
// be so near 1 that the upper needs a formula of its own. Term k of the series is the product of
// factor(1) to factor(k), over a + k.
Values TailsOfSmall(const Value& a, const Value& log_lead, const Value& root,
                    const std::function<Value(const Value& k)>& factor) {
  const auto ratio = [&](const Value& k, const Values&) {
    return Values{factor(k + 1) * (a + k) / (a + k + 1)};
  };
  // The first factor may vanish too, so it stays outside.
  const Value lead = Exp(log_lead),
              rest = lead * a * factor(a.Like(1)) * SumOfTerms({1 / (a + 1)}, root - 1, ratio);
  return {lead + rest, -Expm1(log_lead) - rest};
}

Values Both(const Value& is_lower, const Value& tail) {
  return {Where(is_lower, tail, 1 - tail), Where(is_lower, 1 - tail, tail)};
}

// The positive nodes of Gauss's rule on [-1, 1], and their weights.
constexpr int kNodePairs = 16;
std::vector<std::pair<double, double>> GaussRule() {
  constexpr int kDegree = 2 * kNodePairs;
  std::vector<std::pair<double, double>> rule;
  for (int i = 0; i < kNodePairs; ++i) {
    long double x = std::cos(std::numbers::pi * (i + 0.75) / (kDegree + 0.5)), slope = 0;
    for (int step = 0; step < 6; ++step) {
      // Legendre's polynomial and the one before it, by their recurrence. libc++ has neither.
      long double value = x, before = 1;
      for (int n = 2; n <= kDegree; ++n)
        before = std::exchange(value, ((2 * n - 1) * x * value - (n - 1) * before) / n);
      slope = kDegree * (x * value - before) / (x * x - 1);
      x -= value / slope;
    }
    rule.emplace_back(x, 2 / ((1 - x * x) * slope * slope));
  }
  return rule;
}

// exp(w) - 1 - w, for |w| up to 1.6.
Value Expm1Rest(const Value& w) {
  std::vector<double> terms = {0.5};
  for (int k = 3; k <= 22; ++k) terms.insert(terms.begin(), terms[0] / k);
  return w * w * Polynomial(w, terms);
}

// The integral from 0 of exp(-slope v - bend(v)), where bend(v) starts as curvature v^2 / 2. It
// ends about where the exponent reaches kDepth.
Value TailIntegral(const Value& slope, const Value& curvature,
                   const std::function<Value(const Value&)>& bend) {
  constexpr double kDepth = 42;
  const auto exponent = [&](const Value& v) { return MulAdd(slope, v, bend(v)); };
  const Value guess = 2 * kDepth / (slope + Sqrt(MulAdd(slope, slope, 2 * kDepth * curvature)));
  const Value half = 0.5 * guess * Sqrt(kDepth / exponent(guess));
  const auto add = [&](const Value& i, const Values& sum) {
    Value node = half.Like(0), weight = node;
    for (int j = 0; const auto& [x, w] : GaussRule()) {
      const Value is_this = Equal(i >> 1, j++);
      node = Where(is_this, x, node);
      weight = Where(is_this, w, weight);
    }
    return Values{MulAdd(
        weight, Exp(-exponent(MulAdd(Where(Equal(i & 1, 0), node, -node), half, half))), sum[0])};
  };
  return half * For(int64_t{2} * kNodePairs, add, Values{half.Like(0)})[0];
}

Value Scaled(const Value& density, const Value& factor) {
  return Where(Equal(density, 0), 0, density * factor);
}

Value Wide(const Value& x) { return x.As(DType::kFloat64); }

template <bool kIsLower>
Array IncompleteGamma(const char* name, const Operand& a, const Operand& x) {
  const auto formula = [](const Values& in) {
    const Tails tails = GammaTails(Wide(in[0]), Wide(in[1]));
    return kIsLower ? tails.lower : tails.upper;
  };
  const auto slope = [](const Arrays& in, const Array&, size_t operand) {
    return operand == 0 ? Array() : (kIsLower ? 1 : -1) * Exp(GammaLogPdf(in[0], in[1]));
  };
  static const ElementOp kOp(name, formula, slope);
  return kOp({a, x});
}

}  // namespace

Tails GammaTails(const Value& a, const Value& x) {
  const Value density = x * Exp(LogGammaDensity(a, a - 1, x)), is_lower = x < a;
  const auto integrated = [&] {
    const Value sign = Where(is_lower, -1, a.Like(1));
    return Both(is_lower, Scaled(density, TailIntegral(sign * (x - a), x, [&](const Value& v) {
                                   return x * Expm1Rest(sign * v);
                                 })));
  };
  const auto of_small = [&] {
    const Value log_factorial =
        Where(a <= 0.5, -Log1p(a), 0) + LogGammaNearTwo(Where(a <= 0.5, a, a - 1));
    return TailsOfSmall(a, a * Log(x) - log_factorial, a.Like(0),
                        [&](const Value& k) { return -x / k; });
  };
  const auto series = [&] {
    return SumOfTerms({1 / a}, a.Like(0),
                      [&](const Value& k, const Values&) { return Values{x / (a + k)}; });
  };
  const auto fraction = [&] {
    return ContinuedFraction(
        x + 1 - a, a, [&](const Value& k) { return std::pair{k * (a - k), (x + 1 - a) + 2 * k}; });
  };
  const auto of_moderate = [&] {
    const Value is_near = x < a + 1;
    return Both(is_near, Scaled(density, Either(is_near, series, fraction)));
  };
  const Values tails = Cond(a >= kLargeParameter, integrated,
                            [&] { return Cond((a < 1) & (x < 2), of_small, of_moderate); });
  const Value is_none = (Equal(x, 0) & (a > 0)) | (Equal(a, INFINITY) & (x >= 0) & (x < INFINITY));
  const Value is_all = (Equal(a, 0) & (x > 0)) | (Equal(x, INFINITY) & (a >= 0) & (a < INFINITY));
  const Value is_inside = (a > 0) & (x > 0) & IsFinite(a) & IsFinite(x);
  const Value edge = Where(is_none, 0, Where(is_all, 1, a.Like(NAN)));
  return {Where(is_inside, tails[0], edge), Where(is_inside, tails[1], 1 - edge), density};
}

Tails BetaTails(const Value& a, const Value& b, const Share& share) {
  const Value n = a + b, density = Exp(LogBetaDensity(a, b, share, 0)),
              shortfall = share.Shortfall(a, b);
  const auto integrated = [&] {
    const Value is_lower = shortfall > 0, is_near_zero = share.x < share.y,
                z = Where(is_near_zero, share.x, share.y);
    const auto bend = [&](const Value& v) {
      const Value w = Where(is_lower ^ is_near_zero, v, -v), rest = Expm1Rest(w);
      return n * MulAdd(z, rest, Log1pRest(z * (w + rest)));
    };
    return Both(is_lower, Scaled(density, TailIntegral(Where(is_lower, shortfall, -shortfall),
                                                       n * share.x * share.y, bend)));
  };
  // By symmetry, the lower tail at z of a distribution with parameters p and q.
  const auto summed = [&] {
    const Value is_lower = shortfall > share.x - share.y;
    const Value p = Where(is_lower, a, b), q = Where(is_lower, b, a),
                z = Where(is_lower, share.x, share.y);
    const auto of_small = [&] {
      const Value log_lead = MulAdd(p, Where(is_lower, share.log_x, share.log_y),
                                    LogGammaRise(q, p) - LogGammaRise(p.Like(1), p));
      return TailsOfSmall(p, log_lead, q, [&](const Value& k) { return (k - q) * z / k; });
    };
    const Value gap = Where(is_lower, shortfall, -shortfall) + 1;
    const auto part = [&](const Value& k) {
      const Value r = 1 / (p + (2 * k - 1)), shared = k * (q - k) * z * r;
      return std::pair{shared * ((p + (k - 1)) * r) * ((n + (k - 1)) * z),
                       k + shared + (p + k) / (p + (2 * k + 1)) * MulAdd(k, 2 - z, gap)};
    };
    const auto fraction = [&] {
      const Value tail = Scaled(density, ContinuedFraction(p / (p + 1) * gap, q, part));
      return Values{tail, 1 - tail};
    };
    const Values tails = Cond(p < 1, of_small, fraction);
    return Values{Where(is_lower, tails[0], tails[1]), Where(is_lower, tails[1], tails[0])};
  };
  const Values tails = Cond((a >= kLargeParameter) & (b >= kLargeParameter), integrated, summed);
  const Value is_valid = (a > 0) & (b > 0) & IsFinite(n),
              is_inside = is_valid & IsFinite(share.log_x + share.log_y);
  const Value edge = Where(is_valid & (share.x >= 0) & (share.y >= 0), share.x, NAN);
  return {Where(is_inside, tails[0], Floor(edge)), Where(is_inside, tails[1], 1 - Floor(edge)),
          density};
}

Array LogQuantileSlope(const Array& a, const Array& log_x) {
  // Below this, Gammainc is x^a / Gamma(a + 1) to full precision, and x may underflow.
  constexpr double kTiny = -40;
  const Array log = Astype(log_x, DType::kFloat64),
              shape = Expand(Astype(a, DType::kFloat64), log.shape());
  const Array x = Exp(Where(log < kTiny, kTiny, log));
  const Array rise =
      Jvp([&](const Array& moved) { return Gammainc(moved, x); }, shape, OnesLike(shape)).second;
  return Astype(Where(log < kTiny, (Digamma(shape + 1) - log) / shape,
                      -rise / (x * Exp(GammaLogPdf(shape, x)))),
                log_x.dtype());
}

Array Gammainc(const Operand& a, const Operand& x) {
  return IncompleteGamma<true>("Gammainc", a, x);
}
Array Gammaincc(const Operand& a, const Operand& x) {
  return IncompleteGamma<false>("Gammaincc", a, x);
}

Array Betainc(const Operand& a, const Operand& b, const Operand& x) {
  const auto formula = [](const Values& in) {
    return BetaTails(Wide(in[0]), Wide(in[1]), Share::Of(Wide(in[2]))).lower;
  };
  const auto slope = [](const Arrays& in, const Array&, size_t operand) {
    return operand < 2 ? Array() : Exp(BetaLogPdf(in[0], in[1], in[2]));
  };
  static const ElementOp kOp("Betainc", formula, slope);
  return kOp({a, b, x});
}

}  // namespace tenzr::special
