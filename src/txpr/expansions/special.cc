// SPDX-License-Identifier: Apache-2.0
// The special functions that CHLO has: of the error function, of the gamma function, and Bessel's.

#include <numbers>

#include "txpr/expansions/expansions.h"
#include "txpr/expansions/maths.h"
#include "txpr/expansions/special_terms.h"

namespace tenzr::expansions {
namespace {

using enum OpCode;
using std::numbers::pi;

Value ComplementaryErf(const Value& x) {
  const Value a = Abs(x), y = ScaledErfc(a) * ExpOfSquare(a, -1);
  return Where(x < 0, 2 - y, y);
}

Value ErrorFunction(const Value& x) {
  return Either(
      Abs(x) < 1, [&] { return MulAdd(Polynomial(x * x, kErfNear32, kErfNear64), x, x); },
      [&] { return CopySign(1 - ComplementaryErf(Abs(x)), x); });
}

// float32 takes XLA's steps, so that normal draws agree with JAX's.
Value InverseErf(const Value& x) {
  const Value w = IsSingle(x) ? -Log1p(-x * x) : -Log((1 - x) * (1 + x));
  return x * Where(Equal(Abs(x), 1), INFINITY, ErfInvRatio(w));
}

// Below kStirlingFrom, x is a whole number of steps from 2 + u, where |u| <= 1/2. Gamma(x) is then
// Gamma(2 + u) times the product of the numbers that they pass, or over it if x is the smaller.
struct StepsToTwo {
  explicit StepsToTwo(const Value& x)
      : u(x - Round(x)),
        is_below(x < 1.5),
        product(Where(x <= 0.5, x * (x + 1), Where(is_below, x, 1))),
        slope(Where(x <= 0.5, 2 * x + 1, is_below.As(x.dtype()))) {
    for (int k = 2; k < kStirlingFrom; ++k) {
      const Value is_passed = x - u > k;
      slope = Where(is_passed, MulAdd(slope, u + k, product), slope);
      product = Where(is_passed, product * (u + k), product);
    }
  }

  Value u, is_below, product;
  Value slope;  // Of the product.
};

Value LogGamma(const Value& x) {
  const Value a = Abs(x);
  const auto near = [&] {
    const StepsToTwo steps(a);
    const Value log = Log(steps.product);
    return LogGammaNearTwo(steps.u) + Where(steps.is_below, -log, log);
  };
  const auto far = [&] {
    return MulAdd(a - 0.5, Log(a) - 1, StirlingRest(a) + (std::log(2 * pi) - 1) / 2);
  };
  const Value y = Either(a < kStirlingFrom, near, far);
  // Gamma(-a) Gamma(a) a sin(pi a) = -pi. Near 0, the two sides are equal.
  const auto reflected = [&] { return Log(pi / Abs(a * SinOfPiTimes(a))) - y; };
  return Where(Equal(a, INFINITY), a, Except(y, x < -Epsilon(x.dtype()), reflected));
}

Value Digamma(const Value& x) {
  const Value a = Where(x < 0, 1 - x, x);
  const auto near = [&] {
    const StepsToTwo steps(a);
    const Value sum = steps.slope / steps.product;
    return Polynomial(steps.u, kDigammaNearTwo32, kDigammaNearTwo64) +
           Where(steps.is_below, -sum, sum);
  };
  const auto far = [&] {
    const Value r = 1 / a;
    return Log(a) - r * MulAdd(r, Polynomial(r * r, kDigammaFar32, kDigammaFar64), 0.5);
  };
  const Value y = Either(a < kStirlingFrom, near, far);
  const auto reflected = [&] {
    const Value angle = pi * (x - Round(x));
    return Where(IsWhole(x), NAN, y - pi * Cos(angle) / Sin(angle));
  };
  return Except(y, x <= 0, reflected);
}

// The sum of (q + k)^-s over k from 0, for s > 1 and q > 0. The first terms are added one by one,
// and the formula of Euler and Maclaurin gives the rest to full precision.
Value HurwitzSeries(const Value& s, const Value& q) {
  constexpr int kLeadingTerms = 12;
  constexpr double kBernoulli[] = {1.0 / 6,       -1.0 / 30,       1.0 / 42,      -1.0 / 30,
                                   5.0 / 66,      -691.0 / 2730,   7.0 / 6,       -3617.0 / 510,
                                   43867.0 / 798, -174611.0 / 330, 854513.0 / 138};
  const Value r = 1 / (q + kLeadingTerms), power = Pow(q + kLeadingTerms, 1 - s);
  Value tail = 1 / (s - 1) + 0.5 * r, factor = s * r * r / 2;
  for (int j = 1; j <= std::ssize(kBernoulli); ++j) {
    tail = MulAdd(factor, kBernoulli[j - 1], tail);
    factor =
        factor * ((s + (2 * j - 1)) * r) * ((s + 2 * j) * r) * (1.0 / ((2 * j + 1) * (2 * j + 2)));
  }
  const auto add = [&](const Value& k, const Values& sum) {
    return Values{sum[0] + Pow(q + k, -s)};
  };
  return For(kLeadingTerms, add, {Where(Equal(power, 0), 0, power * tail)})[0];
}

// The terms with a negative base are those of a series from 1 - q back to the fraction of q.
Value Zeta(const Value& s, const Value& q) {
  const Value sum = HurwitzSeries(s, Where(q > 0, q, q - Floor(q)));
  const auto of_negative = [&] {
    const Value is_even = IsWhole(s / 2);
    const Value back = HurwitzSeries(s, -Floor(-q) - q) - HurwitzSeries(s, 1 - q);
    return Where(IsWhole(q), Where(is_even, s.Like(INFINITY), NAN),
                 Where(IsWhole(s), sum + Where(is_even, back, -back), NAN));
  };
  return Where(s > 1, Except(sum, q <= 0, of_negative), Where(Equal(s, 1), s.Like(INFINITY), NAN));
}

Value Polygamma(const Value& n, const Value& x) {
  const auto higher = [&] {
    const auto goes_on = [&](const Values& now) { return (now[1] <= n) & IsFinite(now[0]); };
    const auto times = [](const Values& now) { return Values{now[0] * now[1], now[1] + 1}; };
    const Value size = While(goes_on, times, {n.Like(1), n.Like(2)})[0] * Apply(kZeta, {n + 1, x});
    return Where(IsWhole(n), Where(IsWhole(n / 2), -size, size), NAN);
  };
  return Either(Equal(n, 0), [&] { return Apply(kDigamma, {x}); }, higher);
}

Value BesselI1e(const Value& x) {
  const Value a = Abs(x);
  return Either(
      a <= 8, [&] { return x / (1 + a) * Polynomial(a / 4 - 1, kI1Near32, kI1Near64); },
      [&] { return CopySign(Polynomial(16 / a - 1, kI1Far32, kI1Far64) / Sqrt(a), x); });
}

}  // namespace

Value ScaledErfc(const Value& x) {
  const Value a = AtMost(x, 0x1p56), half_run = x + 0.5;
  const Value p = Polynomial(MulAdd(a / (a + 4), 2, -1), kScaledErfc32, kScaledErfc64);
  return MulAdd(p, 0.5, 0.5) / half_run;
}

Value ExpOfSquare(const Value& x, double factor) {
  const Value a = AtMost(Abs(x), 100), square = a * a;
  return Exp(square * factor) * MulAdd(Fma(a, a, -square), factor, 1);
}

Value StirlingRest(const Value& x) {
  const Value r = 1 / x;
  return r * Polynomial(r * r, kStirling32, kStirling64);
}

Value LogGammaNearTwo(const Value& u) {
  return u * Polynomial(u, kLogGammaNearTwo32, kLogGammaNearTwo64);
}

Value GammaBySteps(const Value& x) {
  const StepsToTwo steps(x);
  return Exp(LogGammaNearTwo(steps.u)) * Where(steps.is_below, 1 / steps.product, steps.product);
}

Value SinOfPiTimes(const Value& x) {
  const Value nearest = Round(x), y = Sin(pi * (x - nearest));
  return Where(IsWhole(nearest / 2), y, -y);
}

Value ErfInvRatio(const Value& w) {
  if (!IsSingle(w)) {
    return Either(
        w < 6.25, [&] { return Polynomial(w - 3.125, kErfInvCentre64); },
        [&] { return Polynomial(Sqrt(w) - 4.25, kErfInvTail64); });
  }
  return Either(
      w < 5, [&] { return Polynomial(w - 2.5, kErfInvCentre32); },
      [&] { return Polynomial(Sqrt(w) - 3, kErfInvTail32); });
}

Values Special(const Primitive& primitive, const Values& in, const Types&) {
  const Value& x = in[0];
  // clang-format off
  switch (primitive.op) {
    case kErf: return {ErrorFunction(x)};
    case kErfc: return {ComplementaryErf(x)};
    case kErfInv: return {InverseErf(x)};
    case kLgamma: return {LogGamma(x)};
    case kDigamma: return {Digamma(x)};
    case kBesselI1e: return {BesselI1e(x)};
    default: return {(primitive.op == kZeta ? Zeta : Polygamma)(x.As(DType::kFloat64), in[1].As(DType::kFloat64))};
  }
  // clang-format on
}

}  // namespace tenzr::expansions
