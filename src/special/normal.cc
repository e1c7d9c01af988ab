// SPDX-License-Identifier: Apache-2.0
// The normal distribution's functions, which all come from the scaled complement of erf.

#include <numbers>

#include "special/formulas.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/special/special.h"

namespace tenzr::special {
namespace {

using std::numbers::sqrt2, std::numbers::pi;
using Arrays = std::vector<Array>;

constexpr double kPeakDensity = std::numbers::inv_sqrtpi / sqrt2;

// The mass beyond |x|, over exp(-x^2 / 2).
Value ScaledTail(const Value& x) { return 0.5 * ScaledErfc(Abs(x) * (1 / sqrt2)); }
Array Density(const Array& x) { return kPeakDensity * Exp(-0.5 * Square(x)); }

}  // namespace

// Newton's method on log Ndtr, from the first terms of its asymptotic series.
Value NormalTailQuantile(const Value& log_p) {
  const Value square = -2 * log_p;
  const auto step = [&](const Value&, const Values& z) {
    const Value scaled = ScaledTail(z[0]);
    return Values{
        MulAdd(MulAdd(z[0], -0.5 * z[0], Log(scaled) - log_p), scaled * (1 / kPeakDensity), z[0])};
  };
  const Value z =
      For(IsSingle(log_p) ? 2 : 3, step, Values{Sqrt(square - Log(2 * pi * square))})[0];
  return Where(Equal(square, INFINITY), log_p, -z);
}

Value NormalQuantile(const Value& p) {
  const Value central = sqrt2 * MulAdd(p, 2, -1) * ErfInvRatio(-Log(4 * p * (1 - p)));
  const Value tail = Where(p < 0.5, p, 1 - p);
  return Except(central, tail < NormalTailStart(p),
                [&] { return CopySign(NormalTailQuantile(Log(tail)), p - 0.5); });
}

Array MillsRatio(const Array& x) { return Erfcx(x * (-1 / sqrt2)) * (0.5 / kPeakDensity); }

Array Erfcx(const Array& x) {
  static const ElementOp kOp("Erfcx", [](const Values& in) {
    const Value &x = in[0], y = ScaledErfc(Where(x < 0, -x, x));
    return Except(y, x < 0, [&] { return 2 * ExpOfSquare(x, 1) - y; });
  });
  return kOp({x});
}

Array Ndtr(const Array& x) {
  const auto formula = [](const Values& in) {
    const Value tail = ScaledTail(in[0]) * ExpOfSquare(in[0], -0.5);
    return Where(in[0] > 0, 1 - tail, tail);
  };
  static const ElementOp kOp("Ndtr", formula,
                             [](const Arrays& in, const Array&, size_t) { return Density(in[0]); });
  return kOp({x});
}

Array LogNdtr(const Array& x) {
  // One logarithm serves both sides. On the right, it gets back what rounding took from 1 - tail.
  const auto formula = [](const Values& in) {
    const Value &x = in[0], scaled = ScaledTail(x), tail = scaled * ExpOfSquare(x, -0.5),
                rest = 1 - tail;
    return Log(Where(x < 0, scaled, rest)) +
           Where(x < 0, -0.5 * x * x, ((1 - rest) - tail) * (1 + tail));
  };
  const auto slope = [](const Arrays& in, const Array&, size_t) {
    const Array &x = in[0], ratio = MillsRatio(Where(x < 0, x, -x)), density = Density(x);
    return Where(x < 0, 1, density) / Where(x < 0, ratio, 1 - ratio * density);
  };
  static const ElementOp kOp("LogNdtr", formula, slope);
  return kOp({x});
}

Array Ndtri(const Array& p) {
  // One over the density would magnify the rounding of y.
  const auto slope = [](const Arrays& in, const Array& y, size_t) {
    const Array is_low = in[0] < 0.5;
    return Where(IsInf(y), INFINITY,
                 MillsRatio(Where(is_low, y, -y)) / Where(is_low, in[0], 1 - in[0]));
  };
  static const ElementOp kOp(
      "Ndtri", [](const Values& in) { return NormalQuantile(in[0]); }, slope);
  return kOp({p});
}

}  // namespace tenzr::special
