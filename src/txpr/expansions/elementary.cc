// SPDX-License-Identifier: Apache-2.0
// Elementary functions of real numbers, from exp, log, sin, cos and atan2, to within 4 ULP.

#include <numbers>

#include "txpr/expansions/expansions.h"
#include "txpr/expansions/maths.h"

namespace tenzr::expansions {
namespace {

using enum OpCode;
using std::numbers::ln2;

// x = 2^e m, with m near 1 wherever x is a normal number.
std::pair<Value, Value> ExponentAndMantissa(const Value& x) {
  const double digits = MantissaBits(x.dtype()), bias = IsSingle(x) ? 127 : 1023;
  const Value unbounded =
      Binary(kShiftRightArithmetic, BitsOf(x * std::numbers::sqrt2), digits) - bias;
  const Value e = Min(Max(unbounded, 1 - bias), bias - 1);
  return {e.As(DType::kInt32).As(x.dtype()), x * ((bias - e) << digits).Reinterpreted(x.dtype())};
}

// The logarithm of m is small, and its rounding error vanishes beside e. For base 10, log10(2) is
// in two parts, the first short enough that its multiples are exact.
Value LogToBase(OpCode op, const Value& x) {
  const auto [e, m] = ExponentAndMantissa(x);
  if (op == kLog2) return e + Log(m) * std::numbers::log2e;
  constexpr double kHigh = 0x1.344p-2, kLow = 4.6050389811952137389e-6;
  return e * kHigh + (e * kLow + Log(m) * std::numbers::log10e);
}

// One step of Newton's method mends the error that exp has magnified.
Value CubeRoot(const Value& x) {
  const Value a = Abs(x), y = Exp(Log(a) * (1.0 / 3));
  return Where(IsFinite(x) & (a > 0), CopySign(MulAdd(a / (y * y) - y, 1.0 / 3, y), x), x);
}

// e^|x| overflows before the result does, and is then the square of e^(|x| / 2).
Value Hyperbolic(OpCode op, const Value& x) {
  const Value a = Abs(x), is_large = a > (IsSingle(x) ? 88 : 709), part = Where(is_large, a / 2, a);
  const Value q = op == kSinh ? Expm1(part) : Exp(part);
  const Value y = Where(is_large, q * 0.5 * q, 0.5 * (q + (op == kSinh ? q / (q + 1) : 1 / q)));
  return op == kSinh ? CopySign(y, x) : y;
}

// log(1 + t), or log(2 a) where a is so large that a^2 + 1 is a^2.
Value LogOfSum(const Value& a, const Value& t) {
  const Value is_large = a > 0x1p28, y = Log1p(Where(is_large, a - 1, t));
  return Where(is_large, y + ln2, y);
}

Value InverseHyperbolic(OpCode op, const Value& x) {
  const Value a = Abs(x), t = x - 1;
  if (op == kAsinh) return CopySign(LogOfSum(a, a + a * a / (1 + Sqrt(MulAdd(a, a, 1)))), x);
  if (op == kAcosh) return Where(t < 0, NAN, LogOfSum(x, t + Sqrt(MulAdd(t, t, t + t))));
  return CopySign(0.5 * Log1p((a + a) / (1 - a)), x);
}

// Each step takes away a whole multiple of the divisor, which is exact if the quotient is a whole
// number that the type holds. A larger quotient goes in parts, by the divisor times a power of two.
Value RealRemainder(const Value& x, const Value& y) {
  const double most = std::ldexp(1, MantissaBits(x.dtype()) - 2);
  const Value divisor = Abs(y), is_defined = IsFinite(x) & (divisor > 0);
  const auto step = [&](const Values& rest) {
    const Value d = While([&](const Values& now) { return now[0] * most < rest[0]; },
                          [&](const Values& now) { return Values{now[0] * most}; }, {divisor})[0];
    const Value r = Fma(-Floor(rest[0] / d), d, rest[0]);
    return Values{Where(r < 0, r + d, r)};
  };
  const auto goes_on = [&](const Values& rest) { return is_defined & (rest[0] >= divisor); };
  return Where(is_defined, CopySign(While(goes_on, step, {Abs(x)})[0], x), NAN);
}

// By squaring. A negative power is 0, unless the base is 1 or -1.
Value IntegerPower(const Value& base, const Value& exponent) {
  const auto step = [](const Values& now) {
    return Values{Where(Equal(now[2] & 1, 0), now[0], now[0] * now[1]), now[1] * now[1],
                  now[2] >> 1};
  };
  const Value power = While([](const Values& now) { return Not(Equal(now[2], 0)); }, step,
                            {base.Like(1), base, exponent})[0];
  if (!IsSignedInteger(base.dtype())) return power;
  return Where((exponent >= 0) | Equal(Abs(base), 1), power, 0);
}

// A float64 with what rounding took from it.
struct Doubled {
  Value high, low;

  static Doubled Product(const Value& a, const Term& b) {
    const Value high = a * b;
    return {high, Fma(a, b, -high)};
  }
  Doubled operator*(const Doubled& b) const {
    const auto [product, lost] = Product(high, b.high);
    return {product, MulAdd(high, b.low, MulAdd(low, b.high, lost))};
  }
  // This is the larger, or 0.
  Doubled operator+(const Doubled& b) const {
    const Value sum = high + b.high;
    return {sum, (high - sum) + b.high + (low + b.low)};
  }
};

// Of float64, by squaring, from the highest bit down. Each squaring doubles the relative error, so
// a float64 result keeps that error beside it. It is then exact wherever the type holds it.
Value WholePower(const Value& x, const Value& y, bool is_doubled) {
  const Value n = Abs(y).As(DType::kInt32), zero = x.Like(0);
  const auto step = [&](const Values& now) {
    const Value left = now[2] - 1, factor = Where(Equal((n >> left) & 1, 0), 1, x);
    if (!is_doubled) return Values{now[0] * now[0] * factor, zero, left};
    const auto [square, lost] = Doubled::Product(now[0], now[0]);
    const auto [high, low] = Doubled::Product(square, factor);
    return Values{high, MulAdd(MulAdd(now[0] + now[0], now[1], lost), factor, low), left};
  };
  const Values power = While([](const Values& now) { return now[2] > 0; }, step,
                             {x.Like(1), zero, 32 - Apply(kCountLeadingZeros, {n})});
  const Value inverse = 1 / power[0];
  if (!is_doubled) return Where(y < 0, inverse, power[0]);
  const Value error = MulAdd(-inverse, power[1], Fma(-inverse, power[0], 1));
  return Where(y < 0, MulAdd(inverse, error, inverse), power[0] + power[1]);
}

// (2 atanh(s) - 2 s - 2 s^3 / 3) / s^5 in s^2, for |s| up to 3 - 2 sqrt(2).
constexpr double kAtanhRest[] = {
    0.11725771221811145, 0.11705988156500907, 0.13334813971292003, 0.15384594791762352,
    0.1818181833699257,  0.2222222222164882,  0.2857142857142938,  0.4};

// a^y for float64, where a >= 0. Exp magnifies the error of y log a up to 745 times, so that is
// computed to 64 bits: log m is 2 atanh(s), with s = (m - 1) / (m + 1).
Value PreciseExpOfLog(const Value& a, const Value& y) {
  constexpr double kLn2High = 0x1.62e42fefa2p-1, kLn2Low = 0x1.9ef35793c7673p-41;
  const Value is_tiny = a < 0x1p-1000, is_huge = a > 0x1p1000;
  const Value shift = Where(is_tiny, 64, Where(is_huge, a.Like(-64), 0));
  const auto [shifted, m] =
      ExponentAndMantissa(Where(is_tiny, a * 0x1p64, Where(is_huge, a * 0x1p-64, a)));
  const Value e = shifted - shift, f = m - 1, inverse = 1 / (m + 1), rough = f * inverse;
  const Doubled s = {rough, Fma(-rough, f, f - 2 * rough) * inverse}, square = s * s,
                cube = square * s;
  Doubled third = cube * Doubled{a.Like(2.0 / 3), a.Like(0x1.5555555555555p-55)};
  third =
      third + Doubled{cube.high * square.high * Polynomial(square.high, kAtanhRest), e * kLn2Low};
  const Doubled log = Doubled{e * kLn2High, a.Like(0)} + (Doubled{2 * s.high, 2 * s.low} + third);
  const Value high = log.high + log.low, low = (log.high - high) + log.low;
  const auto [product, lost] =
      Doubled::Product(Where(Equal(a, 0), -INFINITY, Where(IsFinite(a), high, a)), y);
  const Value power = Exp(product);
  return Where(IsFinite(power) & (power > 0), MulAdd(power, MulAdd(low, y, lost), power), power);
}

Value RealPower(const Value& base, const Value& exponent) {
  const bool is_doubled = !IsSingle(base);
  const Value x = base.As(DType::kFloat64), y = exponent.As(DType::kFloat64), is_whole = IsWhole(y);
  const auto by_logarithm = [&] {
    const Value a = Abs(x), size = is_doubled ? PreciseExpOfLog(a, y) : Exp(y * Log(a));
    const Value power = Where(is_whole & Not(IsWhole(y / 2)), CopySign(size, x), size);
    const Value is_one = Equal(y, 0) | Equal(x, 1) | (Equal(a, 1) & Equal(Abs(y), INFINITY));
    return Where(is_one, 1, Where((x < 0) & IsFinite(x) & Not(is_whole), NAN, power));
  };
  // Longer squaring would be slower. Near the ends of the range, it loses its error.
  const Value squared = Either(
      is_whole & (Abs(y) < 1024), [&] { return WholePower(x, y, is_doubled); },
      [&] { return x.Like(NAN); });
  return Except(squared, Not((Abs(squared) > 0x1p-960) & (Abs(squared) < 0x1p960)), by_logarithm);
}

}  // namespace

Values Elementary(const Primitive& primitive, const Values& in, const Types& results) {
  const Value& x = in[0];
  if (IsComplex(x.dtype())) return OfComplex(primitive, in, results);
  const auto other_side = [&] { return Sqrt(Fma(-x, x, 1)); };
  // clang-format off
  switch (primitive.op) {
    case kLog2: case kLog10: return {LogToBase(primitive.op, x)};
    case kCbrt: return {CubeRoot(x)};
    case kTan: return {Sin(x) / Cos(x)};
    case kAsin: return {Atan2(x, other_side())};
    case kAcos: return {Atan2(other_side(), x)};
    case kSinh: case kCosh: return {Hyperbolic(primitive.op, x)};
    case kRem: return {RealRemainder(x, in[1])};
    case kLogistic: {
      const Value e = Exp(-Abs(x));
      return {Where(x < 0, e, 1) / (1 + e)};
    }
    default: return {InverseHyperbolic(primitive.op, x)};
  }
  // clang-format on
}

Values Power(const Primitive& primitive, const Values& in, const Types& results) {
  if (IsComplex(in[0].dtype())) return OfComplex(primitive, in, results);
  return {(IsFloating(in[0].dtype()) ? RealPower : IntegerPower)(in[0], in[1])};
}

}  // namespace tenzr::expansions
