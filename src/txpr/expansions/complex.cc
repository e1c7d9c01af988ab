// SPDX-License-Identifier: Apache-2.0
// Arithmetic and functions of complex numbers, on their parts.
//
// The sign of a zero picks the side of a branch cut, and no step overflows unless the result does.
// The inverse functions and tanh follow W. Kahan, "Branch cuts for complex elementary functions".

#include <numbers>

#include "txpr/expansions/expansions.h"
#include "txpr/expansions/maths.h"

namespace tenzr::expansions {
namespace {

using enum OpCode;

struct Parts {
  static Parts Of(const Value& z) { return {Real(z), Imag(z)}; }
  Value Joined() const { return Apply(kComplex, {x, y}); }
  Parts Like(double real) const { return {x.Like(real), x.Like(0)}; }
  Parts TimesI() const { return {-y, x}; }
  Parts OverI() const { return {y, -x}; }
  Value Is(double real) const { return Equal(x, real) & Equal(y, 0); }

  Parts operator-() const { return {-x, -y}; }
  Parts operator+(double real) const { return {x + real, y}; }
  Parts operator+(const Parts& b) const { return {x + b.x, y + b.y}; }
  Parts operator*(const Parts& b) const { return {x * b.x - y * b.y, x * b.y + y * b.x}; }
  Parts operator/(const Value& real) const { return {x / real, y / real}; }

  Value x, y;
};

Parts Chosen(const Value& test, const Parts& a, const Parts& b) {
  return {Where(test, a.x, b.x), Where(test, a.y, b.y)};
}

// Smith's method, which divides by the larger part of the divisor first.
Parts Quotient(Parts a, Parts b) {
  const Value is_tall = Abs(b.y) > Abs(b.x);
  a = Chosen(is_tall, a.OverI(), a);
  b = Chosen(is_tall, b.OverI(), b);
  const Value is_huge = Abs(b.x) + Abs(a.x) + Abs(a.y) > (IsSingle(a.x) ? 0x1p126 : 0x1p1022);
  const Value half = Where(is_huge, 0.5, a.x.Like(1)), x = a.x * half, y = a.y * half;
  const Value r = Where(Equal(b.y, 0) | Equal(Abs(b.x), INFINITY), 0, b.y / b.x);
  const Value run = Where(Equal(r, 0), b.x * half, MulAdd(b.y * half, r, b.x * half));
  return Chosen(Equal(r, 0) & Not(IsFinite(x + y)), {x, y}, {MulAdd(y, r, x), MulAdd(-x, r, y)}) /
         run;
}

// |z|^2 times the square of a power of two that keeps it in range.
struct ScaledSquare {
  explicit ScaledSquare(const Parts& z)
      : shift(IsSingle(z.x) ? 0x1p88 : 0x1p600),
        is_large(Abs(z.x) + Abs(z.y) > std::sqrt(shift)),
        is_small(Abs(z.x) + Abs(z.y) < 1 / std::sqrt(shift)),
        x(z.x * Pick(1 / shift, 1, shift, z.x)),
        y(z.y * Pick(1 / shift, 1, shift, z.x)),
        square(Where(Equal(Abs(x), INFINITY) | Equal(Abs(y), INFINITY), INFINITY,
                     MulAdd(x, x, y * y))) {}

  Value Pick(double if_large, double usually, double if_small, const Value& like) const {
    return Where(is_large, if_large, Where(is_small, if_small, like.Like(usually)));
  }

  double shift;
  Value is_large, is_small, x, y, square;
};

Value Modulus(const Parts& z) {
  const ScaledSquare s(z);
  return Sqrt(s.square) * s.Pick(s.shift, 1, 1 / s.shift, z.x);
}

Parts SquareRoot(const Parts& z) {
  const ScaledSquare s(z);
  const Value is_vertical = Equal(Abs(z.y), INFINITY);
  const Value unscale = s.Pick(std::sqrt(s.shift), 1, 1 / std::sqrt(s.shift), z.x);
  const Value large =
      Where(is_vertical, INFINITY, Sqrt((Abs(s.x) + Sqrt(s.square)) * 0.5) * unscale);
  const Value small = Where(is_vertical | Equal(large, 0), large, Abs(z.y) / (large + large));
  return {Where(z.x < 0, small, large), CopySign(Where(z.x < 0, large, small), z.y)};
}

// Near the unit circle, what rounding takes from |z|^2 comes back as a first-order term.
Parts Logarithm(const Parts& z) {
  const ScaledSquare s(z);
  const Value is_flat = Abs(z.x) > Abs(z.y), large = Where(is_flat, z.x, z.y),
              small = Where(is_flat, z.y, z.x);
  const Value lost = MulAdd(small, small, (large - 1) * (large + 1)) - (s.square - 1);
  const Value log = Log(s.square) + Where(Abs(s.square - 1) < 0.25, lost, 0);
  return {MulAdd(log, 0.5, s.Pick(std::log(s.shift), 0, -std::log(s.shift), z.x)), Atan2(z.y, z.x)};
}

// a b, where a zero stays one although `a` has overflowed.
Value TimesSmall(const Value& a, const Value& b) {
  return Where(Equal(b, 0), b * CopySign(a.Like(1), a), a * b);
}

Parts Exponential(const Parts& z) {
  const Value is_large = z.x > (IsSingle(z.x) ? 88 : 709), e = Exp(Where(is_large, z.x / 2, z.x));
  const Value again = Where(is_large, e, 1),
              angle = Where(Equal(e, 0) & Not(IsFinite(z.y)), 0, z.y);
  return {e * Cos(angle) * again, Where(Equal(z.y, 0), z.y, e * Sin(angle) * again)};
}

Parts ExponentialLessOne(const Parts& z) {
  const Parts e = Exponential(z);
  const Value half_sine = Sin(z.y / 2);
  return {Where(Abs(z.x) < 1, Expm1(z.x) * Cos(z.y) - 2 * half_sine * half_sine, e.x - 1), e.y};
}

Parts LogarithmOfOnePlus(const Parts& z) {
  const Parts log = Logarithm(z + 1);
  const Value is_near = Abs(z.x) + Abs(z.y) < 0.5;
  return {Where(is_near, Log1p(MulAdd(z.x, 2 + z.x, z.y * z.y)) / 2, log.x), log.y};
}

Parts ComplexLogistic(const Parts& z) {
  const Parts e = Exponential(Chosen(z.x < 0, z, -z));
  return Quotient(Chosen(z.x < 0, e, z.Like(1)), e + 1);
}

Parts ComplexPower(const Parts& base, const Parts& exponent) {
  const Value vanishes = base.Is(0) & Equal(exponent.y, 0) & (exponent.x > 0);
  const Parts power = Chosen(vanishes, base.Like(0), Exponential(exponent * Logarithm(base)));
  return Chosen(exponent.Is(0) | base.Is(1), base.Like(1), power);
}

Parts ComplexHyperbolic(OpCode op, const Parts& z) {
  const Value sinh = Apply(kSinh, {z.x}), cosh = Apply(kCosh, {z.x}), sin = Sin(z.y),
              cos = Cos(z.y);
  if (op == kSinh) return {sinh * cos, TimesSmall(cosh, sin)};
  if (op == kCosh) return {cosh * cos, TimesSmall(sinh, sin)};
  const Parts far = {CopySign(sin.Like(1), z.x), 4 * sin * cos * Exp(-2 * Abs(z.x))};
  return Chosen(Abs(z.x) > 20, far, Parts{sinh * cosh, sin * cos} / MulAdd(sinh, sinh, cos * cos));
}

// asin, acos and acosh, from the roots of 1 + z and of 1 - z or z - 1.
Parts InverseByRoots(OpCode op, const Parts& z) {
  const Parts a = SquareRoot(op == kAcosh ? z + -1 : -z + 1), b = SquareRoot(z + 1);
  const auto asinh = [](const Value& x) { return Apply(kAsinh, {x}); };
  if (op == kAsin) return {Atan2(z.x, a.x * b.x - a.y * b.y), asinh(a.x * b.y - a.y * b.x)};
  if (op == kAcos) return {2 * Atan2(a.x, b.x), asinh(b.x * a.y - b.y * a.x)};
  return {asinh(a.x * b.x + a.y * b.y), 2 * Atan2(a.y, b.x)};
}

Parts InverseTanh(const Parts& z) {
  const Value a = Abs(z.x), d = Modulus({1 - a, z.y});
  const Value real = Either(
      d < 0x1p-30, [&] { return (std::numbers::ln2 - Log(d)) / 2; },
      [&] { return Log1p(Where(IsFinite(d), 4 * (a / d) / d, 1 / d)) / 4; });
  const Value run = Where(Equal(d, INFINITY), -1, ((1 - a) * (1 + a) - z.y * z.y) / 2);
  return {CopySign(real, z.x),
          Atan2(Where(Equal(d, INFINITY), CopySign(a.Like(0), z.y), z.y), run) / 2};
}

Parts FunctionOf(OpCode op, const Parts& a, const Parts& b) {
  // clang-format off
  switch (op) {
    case kNeg: return -a;
    case kAdd: return a + b;
    case kSub: return {a.x - b.x, a.y - b.y};
    case kMul: return a * b;
    case kDiv: return Quotient(a, b);
    case kSign: return Chosen(a.Is(0), a, a / Modulus(a));
    case kExp: return Exponential(a);
    case kExpm1: return ExponentialLessOne(a);
    case kLog: return Logarithm(a);
    case kLog1p: return LogarithmOfOnePlus(a);
    case kSqrt: return SquareRoot(a);
    case kRsqrt: return Quotient(a.Like(1), SquareRoot(a));
    case kLogistic: return ComplexLogistic(a);
    case kPow: return ComplexPower(a, b);
    case kSinh: case kCosh: case kTanh: return ComplexHyperbolic(op, a);
    case kSin: return ComplexHyperbolic(kSinh, a.TimesI()).OverI();
    case kCos: return ComplexHyperbolic(kCosh, a.TimesI());
    case kTan: return ComplexHyperbolic(kTanh, a.TimesI()).OverI();
    case kAsin: case kAcos: case kAcosh: return InverseByRoots(op, a);
    case kAsinh: return InverseByRoots(kAsin, a.TimesI()).OverI();
    case kAtanh: return InverseTanh(a);
    case kAtan: return InverseTanh(a.TimesI()).OverI();
    default: return Logarithm(Quotient(b + a.TimesI(), SquareRoot(a * a + b * b))).OverI();
  }
  // clang-format on
}

// A real number gains no imaginary part, and a complex one loses its own.
Value ComplexConversion(const Value& z, DType to) {
  if (to == DType::kBool) return Not(Parts::Of(z).Is(0));
  const DType real = detail::RealOf(to);
  return IsComplex(to) ? Parts{Real(z).As(real), Imag(z).As(real)}.Joined() : Real(z).As(to);
}

}  // namespace

Values OfComplex(const Primitive& primitive, const Values& in, const Types& results) {
  const OpCode op = primitive.op;
  if (op == kConvert) return {ComplexConversion(in[0], results[0].dtype)};
  const Parts a = Parts::Of(in[0]), b = in.size() == 2 ? Parts::Of(in[1]) : a;
  if (op == kAbs) return {Modulus(a)};
  if (op == kEq || op == kNe)
    return {Binary(op == kEq ? kAnd : kOr, Binary(op, a.x, b.x), Binary(op, a.y, b.y))};
  // The real parts decide the order, unless they are equal.
  if (IsComparison(op)) return {Where(Equal(a.x, b.x), Binary(op, a.y, b.y), Binary(op, a.x, b.x))};
  if (op == kMin || op == kMax) return {Where(Apply(op == kMin ? kLt : kGt, in), in[0], in[1])};
  return {FunctionOf(op, a, b).Joined()};
}

}  // namespace tenzr::expansions
