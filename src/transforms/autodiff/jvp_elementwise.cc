// SPDX-License-Identifier: Apache-2.0
// Derivatives of the elementwise primitives. x is the operand, y the result, d a tangent.
//
// A slope must be accurate wherever its type can hold it, so no formula squares a large or small
// operand, or subtracts what has been rounded: that of expm1 is exp(x), since y + 1 is 0 at -20.
// The slopes of tanh and the logistic function are the exceptions, as networks need them cheap.

#include <numbers>

#include "ops/kinks.h"
#include "ops/piecewise.h"
#include "ops/promotion.h"
#include "transforms/autodiff/jvp.h"

namespace tenzr {
namespace {

using enum OpCode;
using A = const Array&;

constexpr double kErfSlope = 2 * std::numbers::inv_sqrtpi;

Array OneWhereZero(A x) { return Where(x == 0, 1, x); }
Array Direction(A x, A length) {
  return IsComplex(x.dtype()) ? WithNanSlope(x / OneWhereZero(length), length == 0) : Sign(x);
}

// All of `d` where `x` alone gave the extreme `y`, and a half at a tie. The rest is dropped by
// selection, since a factor of 0 would turn an infinite `d` into NaN.
Array Share(A x, A other, A y, A d) {
  return Kink(x == y, d, 0) * Where(other == y, 0.5, OnesLike(y));
}

Array TimesI(A z) { return plax::Complex(-Imag(z), Real(z)); }

// A complex operand may be huge, and then the product of these two factors would overflow.
Array AsinSlope(A x) {
  return IsComplex(x.dtype()) ? Rsqrt(1 - x) * Rsqrt(1 + x) : Rsqrt((1 - x) * (1 + x));
}
Array AtanhTangent(A x, A d) {
  return IsComplex(x.dtype()) ? d / (1 - x) / (1 + x) : d / ((1 - x) * (1 + x));
}

// numerator / (a^2 + b^2).
Array OverSquares(A numerator, A a, A b) {
  if (IsComplex(a.dtype())) return numerator / (a + TimesI(b)) / (a - TimesI(b));
  const Array length = Hypot(a, b);
  return numerator / length * (1 / length);  // XLA would join two divisions into one.
}

Array ComplexSignTangent(A x, A y, A d) {
  return (d - y * Real(Conj(y) * d)) * Where(x == 0, 0, 1 / OneWhereZero(Abs(x)));
}

struct UnaryRule {
  OpCode op;
  Array (*tangent)(A x, A y, A d);
};

// clang-format off
constexpr UnaryRule kUnaryRules[] = {
    {kAbs, [](A x, A y, A d) { return Real(d * Conj(Direction(x, y))); }},
    {kSign, [](A x, A y, A d) { return IsComplex(x.dtype()) ? ComplexSignTangent(x, y, d) : Array(); }},
    {kExp, [](A, A y, A d) { return d * y; }},
    {kExpm1, [](A x, A, A d) { return d * Exp(x); }},
    {kLog, [](A x, A, A d) { return d / x; }},
    {kLog1p, [](A x, A, A d) { return d / (x + 1); }},
    {kLog2, [](A x, A, A d) { return d * (std::numbers::log2e / x); }},
    {kLog10, [](A x, A, A d) { return d * (std::numbers::log10e / x); }},
    {kSqrt, [](A, A y, A d) { return d * (0.5 / y); }},
    {kRsqrt, [](A x, A y, A d) { return d * (-0.5 * y) / x; }},
    {kCbrt, [](A, A y, A d) { return d / (3 * y * y); }},
    {kSin, [](A x, A, A d) { return d * Cos(x); }},
    {kCos, [](A x, A, A d) { return d * -Sin(x); }},
    {kTan, [](A, A y, A d) { return d * (1 + y * y); }},
    {kTanh, [](A, A y, A d) { return d * (1 - y * y); }},
    {kLogistic, [](A, A y, A d) { return d * (y * (1 - y)); }},
    {kAsin, [](A x, A, A d) { return d * AsinSlope(x); }},
    {kAcos, [](A x, A, A d) { return d * -AsinSlope(x); }},
    {kAtan, [](A x, A, A d) { return IsComplex(x.dtype()) ? AtanhTangent(TimesI(x), d) : d / (1 + x * x); }},
    {kSinh, [](A x, A, A d) { return d * Cosh(x); }},
    {kCosh, [](A x, A, A d) { return d * Sinh(x); }},
    {kAsinh, [](A x, A, A d) { return IsComplex(x.dtype()) ? d * AsinSlope(TimesI(x)) : d / Hypot(x, 1); }},
    {kAcosh, [](A x, A, A d) { return d * (Rsqrt(x - 1) * Rsqrt(x + 1)); }},
    {kAtanh, [](A x, A, A d) { return AtanhTangent(x, d); }},
    {kErf, [](A x, A, A d) { return d * (kErfSlope * Exp(-x * x)); }},
    {kErfc, [](A x, A, A d) { return d * (-kErfSlope * Exp(-x * x)); }},
    {kErfInv, [](A, A y, A d) { return d * (Exp(y * y) / kErfSlope); }},
    {kLgamma, [](A x, A, A d) { return d * Digamma(x); }},
    {kDigamma, [](A x, A, A d) { return d * plax::Polygamma(OnesLike(x), x); }},
};

// The tangent from each of the operands a and b alone.
struct BinaryRule {
  OpCode op;
  Array (*from_a)(A a, A b, A y, A d);
  Array (*from_b)(A a, A b, A y, A d);
};

constexpr BinaryRule kBinaryRules[] = {
    {kAdd, [](A, A, A, A d) { return d; },
           [](A, A, A, A d) { return d; }},
    {kMul, [](A, A b, A, A d) { return d * b; },
           [](A a, A, A, A d) { return a * d; }},
    {kRem, [](A, A, A, A d) { return d; },
           [](A a, A b, A y, A d) { return d * Round((y - a) / b); }},
    {kPow, [](A a, A b, A, A d) { return d * (b * Pow(a, Where((a == 0) & (b == 0), 1, b - 1))); },
           [](A a, A, A y, A d) { return d * (y * Log(OneWhereZero(a))); }},
    {kAtan2, [](A a, A b, A, A d) { return d * OverSquares(b, a, b); },
             [](A a, A b, A, A d) { return d * OverSquares(-a, a, b); }},
    {kMin, [](A a, A b, A y, A d) { return Share(a, b, y, d); },
           [](A a, A b, A y, A d) { return Share(b, a, y, d); }},
    {kMax, [](A a, A b, A y, A d) { return Share(a, b, y, d); },
           [](A a, A b, A y, A d) { return Share(b, a, y, d); }},
    {kNextAfter, [](A, A, A, A d) { return d; },
                 [](A, A, A, A) { return Array(); }},
    {kPolygamma, [](A, A, A, A) -> Array { FailWithoutDerivative("the order of polygamma"); },
                 [](A a, A b, A, A d) { return d * plax::Polygamma(a + 1, b); }},
    {kZeta, [](A, A, A, A) -> Array { FailWithoutDerivative("the exponent of zeta"); },
            [](A a, A b, A, A d) { return d * (-a * plax::Zeta(a + 1, b)); }},
};
// clang-format on

// Its two terms are one. In reverse mode the cotangent is then doubled, which 16 bits may not hold.
bool IsSquare(const Arrays& x, const Arrays& d) {
  using detail::ArrayImpl;
  return ArrayImpl::Of(x[0]) == ArrayImpl::Of(x[1]) && ArrayImpl::Of(d[0]) == ArrayImpl::Of(d[1]) &&
         !IsNull(d[0]) && SizeOf(x[0].dtype()) > 2;
}

Array SubTangent(const Primitive&, const Arrays&, A, const Arrays& d) {
  return IsNull(d[1]) ? d[0] : IsNull(d[0]) ? -d[1] : d[0] - d[1];
}

// The tangent is divided last, since the slope y / b overflows long before y does.
Array DivTangent(const Primitive&, const Arrays& x, A y, const Arrays& d) {
  return Plus(d[0], IsNull(d[1]) ? Array() : -y * d[1]) / x[1];
}

Array FmaTangent(const Primitive&, const Arrays& x, A, const Arrays& d) {
  const auto term = [](A tangent, A factor) {
    return IsNull(tangent) ? Array() : tangent * factor;
  };
  return Plus(Plus(term(d[0], x[1]), term(d[1], x[0])), d[2]);
}

// A slope of several steps is computed in float32 for 16-bit floats, whose range or digits those
// steps would exhaust.
JvpRules::Rule InWideEnoughType(OpCode op, const TangentFormula& formula) {
  const bool has_steps = HasTrait(op, kCostly) || op == kDiv;
  if (!has_steps || op == kExp || op == kTanh || op == kLogistic) return FromFormula(formula);
  return FromFormula([formula](const Primitive& primitive, Arrays x, A y, Arrays d) {
    if (!IsHalf(y.dtype())) return formula(primitive, x, y, d);
    for (Array& operand : x) operand = Widened(operand);
    for (Array& tangent : d) tangent = IsNull(tangent) ? tangent : Widened(tangent);
    const Array wide = formula(primitive, x, Bind(primitive, x)[0], d);
    return IsNull(wide) ? wide : Astype(wide, y.dtype());
  });
}

// On a bound, x has the gradient.
Array ClampTangent(const Primitive&, const Arrays& x, A, const Arrays& dx) {
  const Arrays d = Instantiated(dx, TypesOf(x));
  return Kink(Maximum(x[0], x[1]) > x[2], d[2], Kink(x[1] < x[0], d[0], d[1]));
}

}  // namespace

void AddElementwiseJvps(JvpRules& rules) {
  for (const UnaryRule& rule : kUnaryRules) {
    const auto formula = [rule](const Primitive&, const Arrays& x, A y, const Arrays& d) {
      return rule.tangent(x[0], y, d[0]);
    };
    rules.Add(rule.op, InWideEnoughType(rule.op, formula));
  }
  for (const BinaryRule& rule : kBinaryRules) {
    const auto formula = [rule](const Primitive&, const Arrays& x, A y, const Arrays& d) {
      if (rule.op == kMul && IsSquare(x, d)) return 2 * (x[0] * d[0]);
      const Array from_a = IsNull(d[0]) ? Array() : rule.from_a(x[0], x[1], y, d[0]);
      return Plus(from_a, IsNull(d[1]) ? Array() : rule.from_b(x[0], x[1], y, d[1]));
    };
    rules.Add(rule.op, InWideEnoughType(rule.op, formula));
  }
  rules.Add({kNeg, kReal, kImag, kComplex, kConvert, kReducePrecision}, LinearIn());
  rules.Add(kSelect, LinearIn(1));
  rules.Add(kSub, FromFormula(SubTangent));
  rules.Add(kDiv, InWideEnoughType(kDiv, DivTangent));
  rules.Add({kFma, kMulAdd}, FromFormula(FmaTangent));
  rules.Add(kClamp, FromFormula(ClampTangent));
  rules.Add({kCeil, kFloor, kRoundNearestAfz, kRoundNearestEven, kIsFinite, kEq, kNe, kLt, kLe, kGt,
             kGe, kBitcastConvert, kStopGradient, kArgMax, kArgMin, kDebugPrint},
            [](const Primitive& primitive, const Arrays& x, const Arrays&) {
              const Arrays y = Bind(primitive, x);
              return Duals{y, Arrays(y.size())};
            });
}

}  // namespace tenzr
