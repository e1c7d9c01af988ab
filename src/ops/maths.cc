// SPDX-License-Identifier: Apache-2.0
// The elementwise functions that compute in floating point.

#include <cmath>
#include <numbers>

#include "frontend/bind.h"
#include "ops/kinks.h"
#include "ops/promotion.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/plax/plax.h"

namespace tenzr {

Array Exp(const Array& x) { return plax::Exp(ToInexact(x)); }
Array Expm1(const Array& x) { return plax::Expm1(ToInexact(x)); }
Array Log(const Array& x) { return plax::Log(ToInexact(x)); }
Array Log1p(const Array& x) { return plax::Log1p(ToInexact(x)); }
Array Sqrt(const Array& x) { return plax::Sqrt(ToInexact(x)); }
Array Rsqrt(const Array& x) { return plax::Rsqrt(ToInexact(x)); }
Array Cbrt(const Array& x) { return plax::Cbrt(ToInexact(x)); }
Array Sin(const Array& x) { return plax::Sin(ToInexact(x)); }
Array Cos(const Array& x) { return plax::Cos(ToInexact(x)); }
Array Tan(const Array& x) { return plax::Tan(ToInexact(x)); }
Array Tanh(const Array& x) { return plax::Tanh(ToInexact(x)); }
Array Asin(const Array& x) { return plax::Asin(ToInexact(x)); }
Array Acos(const Array& x) { return plax::Acos(ToInexact(x)); }
Array Atan(const Array& x) { return plax::Atan(ToInexact(x)); }
Array Sinh(const Array& x) { return plax::Sinh(ToInexact(x)); }
Array Cosh(const Array& x) { return plax::Cosh(ToInexact(x)); }
Array Asinh(const Array& x) { return plax::Asinh(ToInexact(x)); }
Array Acosh(const Array& x) { return plax::Acosh(ToInexact(x)); }
Array Atanh(const Array& x) { return plax::Atanh(ToInexact(x)); }
Array Erf(const Array& x) { return plax::Erf(ToInexact(x)); }
Array Erfc(const Array& x) { return plax::Erfc(ToInexact(x)); }
Array ErfInv(const Array& x) { return plax::ErfInv(ToInexact(x)); }
Array Lgamma(const Array& x) { return plax::Lgamma(ToInexact(x)); }
Array Digamma(const Array& x) { return plax::Digamma(ToInexact(x)); }
Array Exp2(const Array& x) { return Pow(2.0, ToInexact(x)); }
Array Sigmoid(const Array& x) { return plax::Logistic(ToInexact(x)); }
Array Reciprocal(const Array& x) { return 1 / x; }
Array Angle(const Array& x) { return Atan2(Imag(x), Real(x)); }

Array Log2(const Array& x) {
  if (IsComplex(x.dtype())) return Log(x) / std::numbers::ln2;
  return BindOne(OpCode::kLog2, {ToInexact(x)});
}

Array Log10(const Array& x) {
  if (IsComplex(x.dtype())) return Log(x) * std::numbers::log10e;
  return BindOne(OpCode::kLog10, {ToInexact(x)});
}

Array Atan2(const Operand& y, const Operand& x) {
  const auto [rise, run] = Unify("Atan2", y, x, Widen::kToInexact);
  return plax::Atan2(rise, run);
}

Array Hypot(const Operand& x, const Operand& y) {
  const auto [first, second] = Unify("Hypot", x, y, Widen::kToInexact);
  const Array is_origin = (first == 0) & (second == 0);
  const Array a = WithNanCurvature(first, is_origin), b = WithNanCurvature(second, is_origin);
  // With r = small / large, the result is large + small r / (1 + sqrt(1 + r^2)). Neither that nor
  // its derivative has a step that leaves the range where the result does not.
  const Array is_infinite = IsInf(a) | IsInf(b), is_first = Abs(a) >= Abs(b);
  const Array large = Abs(Where(is_infinite, 0, Where(is_first, a, b)));
  const Array small = Where(is_infinite, 0, Where(is_first, b, a));
  const Array ratio = small / Where(large == 0, 1, large);
  return Where(is_infinite, INFINITY, large + small * (ratio / (1 + Sqrt(1 + Square(ratio)))));
}

Array LogAddExp(const Operand& x, const Operand& y) {
  const auto [a, b] = Unify("LogAddExp", x, y, Widen::kToInexact);
  // Choosing a side, where Maximum and Abs would split a tie, keeps every derivative smooth.
  const Array larger = Where(a > b, a, b);
  const Array smaller = Where(a > b, b, a);
  const Array is_infinite = IsInf(larger) & !IsNan(smaller);
  return larger +
         Log1p(Exp(Where(is_infinite, -INFINITY, smaller - Where(is_infinite, 0, larger))));
}

Array NextAfter(const Operand& x, const Operand& towards) {
  const auto [from, to] = Unify("NextAfter", x, towards, Widen::kToInexact);
  return plax::NextAfter(from, to);
}

Array CopySign(const Operand& x, const Operand& sign) {
  const auto [value, model] = Unify("CopySign", x, sign, Widen::kToInexact);
  return Where(Signbit(value) == Signbit(model), value, -value);
}

}  // namespace tenzr
