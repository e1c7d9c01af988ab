// SPDX-License-Identifier: Apache-2.0
// The gamma and beta functions, and the logarithms of the densities that hold them.

// The densities follow C. Loader, "Fast and accurate computation of binomial probabilities".

#include <numbers>

#include "special/formulas.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/special/special.h"
#include "txpr/expansions/special_terms.h"

namespace tenzr::special {
namespace {

using expansions::kStirlingFrom;
using std::numbers::pi;

Value LogGamma(const Value& x) { return Apply(OpCode::kLgamma, Values{x}); }

// k log x, which is 0 for k = 0 and x = 0.
Value Weighted(const Value& k, const Value& log_x) {
  return Where(Equal(k, 0) & Equal(log_x, -INFINITY), 0, k * log_x);
}

// log(1 + t) - t, for t from -1/2 to 1, as 2 atanh(s) - t.
Value NearLog1pRest(const Value& t) {
  std::vector<double> terms;
  for (int k = IsSingle(t) ? 8 : 18; k > 0; --k) terms.push_back(2.0 / (2 * k + 1));
  const Value s = t / (2 + t), square = s * s;
  return s * MulAdd(square, Polynomial(square, terms), -t);
}

// k log(k / mean) + mean - k, given mean - k, and given log(mean) for a mean that has underflowed.
Value Deviance(const Value& k, const Value& excess, const Value& mean,
               const std::function<Value()>& log_mean) {
  const Value t = excess / k;
  const auto far = [&] {
    const Value ratio = mean / k;
    return Except(Log(ratio), ratio < SmallestNormal(k.dtype()),
                  [&] { return log_mean() - Log(k); }) -
           t;
  };
  return -k * Either((t >= -0.5) & (t <= 1), [&] { return NearLog1pRest(t); }, far);
}

// StirlingRest(x + p) - StirlingRest(x), by Horner's rule for a divided difference.
Value StirlingRise(const Value& x, const Value& p) {
  const Value r = 1 / x, s = 1 / (x + p);
  const expansions::Terms terms =
      IsSingle(x) ? expansions::Terms(expansions::kStirling32) : expansions::kStirling64;
  Value value = x.Like(terms[0]), difference = x.Like(0);
  for (const double term : terms.subspan(1)) {
    difference = MulAdd(difference, r * r, value);
    value = MulAdd(value, s * s, term);
  }
  return -p * r * s * MulAdd(difference, r * (r + s), value);
}

Value GammaOfPositive(const Value& a) {
  // The power is in two halves, of which neither overflows unless the result does.
  const auto by_stirling = [&] {
    const Value x = AtMost(a, IsSingle(a) ? 40 : 200), half = Pow(x, MulAdd(x, 0.5, -0.25));
    return half * Exp(-x) * (std::sqrt(2 * pi) * Exp(StirlingRest(x))) * half;
  };
  const auto factorial = [&] {
    const auto times = [](const Values& now) { return Values{now[0] * now[1], now[1] + 1}; };
    return While([&](const Values& now) { return now[1] < a; }, times,
                 Values{a.Like(1), a.Like(2)})[0];
  };
  constexpr double kLastExact = 23;
  return Either(
      a < kStirlingFrom, [&] { return GammaBySteps(a); },
      [&] { return Except(by_stirling(), IsWhole(a) & (a <= kLastExact), factorial); });
}

}  // namespace

Value Log1pRest(const Value& t) {
  return Either((t >= -0.5) & (t <= 1), [&] { return NearLog1pRest(t); },
                [&] { return Log1p(t) - t; });
}

// Whole steps bring q to where Stirling's formula holds. They multiply Gamma(q + p) / Gamma(q) by a
// product that is kept as its excess over 1.
Value LogGammaRise(const Value& q, const Value& p) {
  const Value steps = Either(
      q < kStirlingFrom,
      [&] {
        Value product = q, excess = p;
        for (int k = 1; k < kStirlingFrom; ++k) {
          excess = MulAdd(excess, q + p + k, product * p);
          product = product * (q + k);
        }
        return Log1p(excess / product);
      },
      [&] { return q.Like(0); });
  const Value x = Where(q < kStirlingFrom, q + kStirlingFrom, q);
  return (MulAdd(x, Log1pRest(p / x), -0.5 * Log1p(p / x)) + StirlingRise(x, p)) +
         MulAdd(p, Log(x + p), -steps);
}

Value LogBeta(const Value& a, const Value& b) {
  const Value p = Where(a < b, a, b), q = Where(a < b, b, a), n = p + q;
  const auto both_large = [&] {
    const Value rest =
        StirlingRest(p) + (StirlingRest(q) - StirlingRest(n)) + 0.5 * (std::log(2 * pi) - Log(q));
    // The slope of a tiny quotient would underflow.
    const Value log_share = Except(Log(p / n), p < 1e-9 * n, [&] { return Log(p) - Log(n); });
    return MulAdd(p - 0.5, log_share, MulAdd(-q, Log1pRest(p / q), rest) - p);
  };
  // A negative p rises from q + p back to q.
  const auto one_small = [&] {
    const Value rise = LogGammaRise(Where(p < 0, n, q), Where(p < 0, -p, p));
    return LogGamma(p) - Except(Where(p < 0, -rise, rise), (p < 0) & (n < kStirlingFrom),
                                [&] { return LogGamma(n) - LogGamma(q); });
  };
  return Where(Equal(q, INFINITY) & (p > 0), -INFINITY,
               Either(p >= kStirlingFrom, both_large, one_small));
}

Share Share::Of(const Value& x) { return {x, 1 - x, Log(x), Log1p(-x)}; }

Share Share::OfLogit(const Value& u) {
  const Value is_low = u < 0, minus = Where(is_low, u, -u), odds = Exp(minus);
  const Value large = 1 / (1 + odds), small = odds * large, log_large = -Log1p(odds),
              log_small = minus + log_large;
  return {Where(is_low, small, large), Where(is_low, large, small),
          Where(is_low, log_small, log_large), Where(is_low, log_large, log_small)};
}

Value LogGammaDensity(const Value& a, const Value& k, const Value& x) {
  const auto large = [&] {
    return -(Deviance(k, x - k, x, [&] { return Log(x); }) +
             MulAdd(Log(2 * pi * k), 0.5, StirlingRest(k)));
  };
  return Where(Equal(x, INFINITY), -INFINITY, Either(k >= kStirlingFrom, large, [&] {
                 return Weighted(k, Log(x)) - x - LogGamma(a);
               }));
}

Value LogBetaDensity(const Value& a, const Value& b, const Share& share, double less) {
  const auto large = [&] {
    const Value n = a + b, shortfall = share.Shortfall(a, b);
    const Value rest =
        0.5 * Log(a / n * b * (0.5 / pi)) - (StirlingRest(a) + StirlingRest(b) - StirlingRest(n));
    const Value y = rest -
                    Deviance(a, -shortfall, n * share.x, [&] { return Log(n) + share.log_x; }) -
                    Deviance(b, shortfall, n * share.y, [&] { return Log(n) + share.log_y; });
    return Where(Equal(y, -INFINITY), y, y - less * (share.log_x + share.log_y));
  };
  const auto small = [&] {
    return Weighted(a - less, share.log_x) + Weighted(b - less, share.log_y) - LogBeta(a, b);
  };
  return Either((a >= kStirlingFrom) & (b >= kStirlingFrom), large, small);
}

Value LogBinomialMass(const Value& k, const Value& n, const Value& p) {
  const Share share = Share::Of(p);
  const Value mass = LogBetaDensity(k + 1, n - k + 1, share, 1) - Log1p(n);
  return Where(Equal(k, 0), Weighted(n, share.log_y),
               Where(Equal(k, n), Weighted(n, share.log_x), mass));
}

Array GammaLogPdf(const Array& a, const Array& x) {
  static const ElementOp kOp(
      "GammaLogPdf", [](const Values& in) { return LogGammaDensity(in[0], in[0] - 1, in[1]); });
  return kOp({a, x});
}

Array BetaLogPdf(const Array& a, const Array& b, const Array& x) {
  static const ElementOp kOp("BetaLogPdf", [](const Values& in) {
    return LogBetaDensity(in[0], in[1], Share::Of(in[2]), 1);
  });
  return kOp({a, b, x});
}

Array Gamma(const Array& x) {
  const auto formula = [](const Values& in) {
    const Value &x = in[0], a = Abs(x), y = GammaOfPositive(a);
    const auto reflected = [&] { return Where(IsWhole(x), NAN, -pi / (a * SinOfPiTimes(a)) / y); };
    return Except(CopySign(y, x), x < -Epsilon(x.dtype()), reflected);
  };
  static const ElementOp kOp(
      "Gamma", formula, [](const auto& in, const Array& y, size_t) { return y * Digamma(in[0]); });
  return kOp({x});
}

Array Betaln(const Operand& a, const Operand& b) {
  static const ElementOp kOp("Betaln", [](const Values& in) { return LogBeta(in[0], in[1]); });
  return kOp({a, b});
}

}  // namespace tenzr::special
