// SPDX-License-Identifier: Apache-2.0
// The special functions that libm lacks, in float64.

#include <cmath>
#include <numbers>

#include "backend/cpu/codegen/standalone.h"

namespace tenzr::backend::cpu {
namespace {

constexpr double kPi = std::numbers::pi;
// B2, B4, and so on.
constexpr double kBernoulli[] = {1.0 / 6,       -1.0 / 30,       1.0 / 42,      -1.0 / 30,
                                 5.0 / 66,      -691.0 / 2730,   7.0 / 6,       -3617.0 / 510,
                                 43867.0 / 798, -174611.0 / 330, 854513.0 / 138};
// A series takes so many terms one by one. The Euler-Maclaurin formula gives the rest to full
// precision.
constexpr int kLeadingTerms = 12;

Double Floor(Double x) { return x.Intrinsic("llvm.floor"); }
Val IsWhole(Double x) { return AreEqual(x, Floor(x)); }

// Applies next(value, k) for k = 0, 1, ..., count - 1, in a loop.
Double Iterated(Double start, int64_t count, const std::function<Double(Double, Double)>& next) {
  Ir& ir = start.ir();
  const Variable value(ir, start), k(ir, start.Like(0));
  ir.For(ir.Index(0), ir.Index(count), 1, [&](Val) {
    const Double now(ir, k.Get());
    value.Set(next({ir, value.Get()}, now));
    k.Set(now + 1);
  });
  return {ir, value.Get()};
}

Double Digamma(Double x) {
  const Val is_reflected = x < 0;
  const Double y = Where(is_reflected, 1 - x, x), a = y + kLeadingTerms;
  const Double inverse_square = 1 / (a * a);
  Double tail = x.Like(0);
  for (int j = std::size(kBernoulli); j > 0; --j)
    tail = (tail + kBernoulli[j - 1] / (2 * j)) * inverse_square;
  const Double psi = Iterated(a.Libm("log") - 0.5 / a - tail, kLeadingTerms,
                              [&](Double sum, Double k) { return sum - 1 / (y + k); });
  const Double fraction = x - Floor(x + 0.5);
  const Double reflected = Where(IsWhole(x), NAN, psi - kPi / (kPi * fraction).Libm("tan"));
  return Where(is_reflected, reflected, Where(AreEqual(x, 0), NAN, psi));
}

// The sum of (q + k)^-s over k from 0, for s > 1 and q > 0.
Double HurwitzSeries(Double s, Double q) {
  const Double a = q + kLeadingTerms, power = a.Libm("pow", 1 - s);
  Double tail = 1 / (s - 1) + 0.5 / a, factor = s / (2 * a * a);
  for (int j = 1; j <= std::ssize(kBernoulli); ++j) {
    tail = tail + kBernoulli[j - 1] * factor;
    factor = factor * ((s + (2 * j - 1)) / (a * (2 * j + 1))) * ((s + 2 * j) / (a * (2 * j + 2)));
  }
  return Iterated(Where(AreEqual(power, 0), 0, power * tail), kLeadingTerms,
                  [&](Double sum, Double k) { return sum + (q + k).Libm("pow", -s); });
}

// The terms with a negative base are those of a series from 1 - q back to the fraction of q.
Double Zeta(Double s, Double q) {
  const auto of_negative = [&]() -> Val {
    const Double fraction = q - Floor(q);
    const Val is_even = IsWhole(s / 2);
    const Double back = HurwitzSeries(s, -Floor(-q) - q) - HurwitzSeries(s, 1 - q);
    const Double sum = HurwitzSeries(s, fraction) + Where(is_even, back, -back);
    return Where(IsWhole(q), Where(is_even, s.Like(INFINITY), NAN), Where(IsWhole(s), sum, NAN));
  };
  const Double sum(s.ir(),
                   s.ir().Choose(0 < q, [&]() -> Val { return HurwitzSeries(s, q); }, of_negative));
  return Where(1 < s, sum, Where(AreEqual(s, 1), s.Like(INFINITY), NAN));
}

Double Polygamma(Double n, Double x) {
  const Double size = (n + 1).Libm("tgamma") * Zeta(n + 1, x);
  const Double higher = Where(IsWhole(n), Where(IsWhole(n / 2), -size, size), NAN);
  return Where(AreEqual(n, 0), Digamma(x), higher);
}

// The power series, whose terms are positive, or else the asymptotic one. Both are in Horner's
// form.
Double BesselI1e(Double x) {
  constexpr int kNearTerms = 48, kFarTerms = 24;
  const Double a = Abs(x);
  const Double near = Iterated(x.Like(1), kNearTerms, [&](Double sum, Double i) {
    const Double k = kNearTerms - i;
    return 1 + sum * (a * a / 4) / (k * (k + 1));
  });
  const Double far = Iterated(x.Like(1), kFarTerms, [&](Double sum, Double i) {
    const Double k = kFarTerms - i, odd = 2 * k - 1;
    return 1 + sum * (odd * odd - 4) / (8 * k * a);
  });
  const Double y = Where(a < 22, near * (a / 2) * (-a).Libm("exp"),
                         far / (std::sqrt(2 * kPi) * a.Intrinsic("llvm.sqrt")));
  return {x.ir(), x.ir().Intrinsic("llvm.copysign", {y, x})};
}

// Winitzki's estimate, refined by Halley's method. Near 1, erfc keeps the digits that erf loses.
Double ErfInv(Double x) {
  const Double a = Abs(x), w = (-a).Libm("log1p") + a.Libm("log1p");
  const Double t = 2 / (kPi * 0.147) + w / 2;
  const Val is_small = a < 0.5;
  const Double far = ((t * t - w / 0.147).Intrinsic("llvm.sqrt") - t).Intrinsic("llvm.sqrt");
  const Double start = Where(is_small, a * (std::sqrt(kPi) / 2), far);
  const Double y = Iterated(start, 3, [&](Double y, Double) {
    const Double error = Where(is_small, y.Libm("erf") - a, (1 - a) - y.Libm("erfc"));
    const Double step = error / (2 * std::numbers::inv_sqrtpi * (-(y * y)).Libm("exp"));
    return y - step / (1 + y * step);
  });
  return {x.ir(), x.ir().Intrinsic("llvm.copysign", {Where(AreEqual(a, 1), INFINITY, y), x})};
}

}  // namespace

Val EmitSpecialFunction(OpCode op, Double first, Double last) {
  Ir& ir = first.ir();
  // clang-format off
  switch (op) {
    case OpCode::kDigamma: return Digamma(first);
    case OpCode::kZeta: return Zeta(first, last);
    case OpCode::kPolygamma: return Polygamma(first, last);
    case OpCode::kBesselI1e: return BesselI1e(first);
    case OpCode::kErfInv: return ErfInv(first);
    case OpCode::kLgamma:  // lgamma itself writes a global.
      return ir.CallRuntime("lgamma_r", {first, ir.Allocate(ir.IntType(32))}, LLVMTypeOf(first));
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace tenzr::backend::cpu
