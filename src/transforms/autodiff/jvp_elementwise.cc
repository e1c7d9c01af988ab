// SPDX-License-Identifier: Apache-2.0
// Derivatives of the elementwise primitives. x is the operand, y the result, d a tangent.

#include <numbers>

#include "transforms/autodiff/jvp.h"

namespace tenzr {
namespace {

using enum OpCode;
using A = const Array&;

constexpr double kErfSlope = 2 * std::numbers::inv_sqrtpi;

Array OneWhereZero(A x) { return Where(x == 0, 1, x); }
Array Direction(A x, A length) { return IsComplex(x.dtype()) ? x / OneWhereZero(length) : Sign(x); }

// 1 where `x` alone gave the extreme `y`, a half at a tie.
Array Share(A x, A other, A y) { return Where(x == y, Where(other == y, 0.5, OnesLike(y)), 0); }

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
    {kExpm1, [](A, A y, A d) { return d * (y + 1); }},
    {kLog, [](A x, A, A d) { return d / x; }},
    {kLog1p, [](A x, A, A d) { return d / (x + 1); }},
    {kSqrt, [](A, A y, A d) { return d * (0.5 / y); }},
    {kRsqrt, [](A, A y, A d) { return -0.5 * (d * (y * y * y)); }},
    {kCbrt, [](A, A y, A d) { return d / (3 * y * y); }},
    {kSin, [](A x, A, A d) { return d * Cos(x); }},
    {kCos, [](A x, A, A d) { return d * -Sin(x); }},
    {kTan, [](A, A y, A d) { return d * (1 + y * y); }},
    {kTanh, [](A, A y, A d) { return d * (1 - y * y); }},
    {kLogistic, [](A, A y, A d) { return d * (y * (1 - y)); }},
    {kAsin, [](A x, A, A d) { return d * Rsqrt((1 - x) * (1 + x)); }},
    {kAcos, [](A x, A, A d) { return d * -Rsqrt((1 - x) * (1 + x)); }},
    {kAtan, [](A x, A, A d) { return d / (1 + x * x); }},
    {kSinh, [](A x, A, A d) { return d * Cosh(x); }},
    {kCosh, [](A x, A, A d) { return d * Sinh(x); }},
    {kAsinh, [](A x, A, A d) { return d * Rsqrt(x * x + 1); }},
    {kAcosh, [](A x, A, A d) { return d * (Rsqrt(x - 1) * Rsqrt(x + 1)); }},
    {kAtanh, [](A x, A, A d) { return d / ((1 - x) * (1 + x)); }},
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
    {kDiv, [](A, A b, A, A d) { return d / b; },
           [](A, A b, A y, A d) { return d * (-y / b); }},
    {kRem, [](A, A, A, A d) { return d; },
           [](A a, A b, A y, A d) { return d * Round((y - a) / b); }},
    {kPow, [](A a, A b, A, A d) { return d * (b * Pow(a, Where((a == 0) & (b == 0), 1, b - 1))); },
           [](A a, A, A y, A d) { return d * (y * Log(OneWhereZero(a))); }},
    {kAtan2, [](A a, A b, A, A d) { return d * (b / (a * a + b * b)); },
             [](A a, A b, A, A d) { return d * (-a / (a * a + b * b)); }},
    {kMin, [](A a, A b, A y, A d) { return d * Share(a, b, y); },
           [](A a, A b, A y, A d) { return d * Share(b, a, y); }},
    {kMax, [](A a, A b, A y, A d) { return d * Share(a, b, y); },
           [](A a, A b, A y, A d) { return d * Share(b, a, y); }},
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

// On a bound, x has the gradient.
Array ClampTangent(const Primitive&, const Arrays& x, A, const Arrays& dx) {
  const Arrays d = Instantiated(dx, TypesOf(x));
  return Where(Maximum(x[0], x[1]) > x[2], d[2], Where(x[1] < x[0], d[0], d[1]));
}

}  // namespace

void AddElementwiseJvps(JvpRules& rules) {
  for (const UnaryRule& rule : kUnaryRules) {
    rules.Add(rule.op, FromFormula([rule](const Primitive&, const Arrays& x, A y, const Arrays& d) {
                return rule.tangent(x[0], y, d[0]);
              }));
  }
  for (const BinaryRule& rule : kBinaryRules) {
    rules.Add(rule.op, FromFormula([rule](const Primitive&, const Arrays& x, A y, const Arrays& d) {
                if (rule.op == kMul && IsSquare(x, d)) return 2 * (x[0] * d[0]);
                const Array from_a = IsNull(d[0]) ? Array() : rule.from_a(x[0], x[1], y, d[0]);
                return Plus(from_a, IsNull(d[1]) ? Array() : rule.from_b(x[0], x[1], y, d[1]));
              }));
  }
  rules.Add({kNeg, kReal, kImag, kComplex, kConvert, kReducePrecision}, LinearIn());
  rules.Add(kSelect, LinearIn(1));
  rules.Add(kSub, FromFormula(SubTangent));
  rules.Add(kClamp, FromFormula(ClampTangent));
  rules.Add({kCeil, kFloor, kRoundNearestAfz, kRoundNearestEven, kIsFinite, kEq, kNe, kLt, kLe, kGt,
             kGe, kBitcastConvert, kStopGradient, kArgMax, kArgMin, kDebugPrint},
            [](const Primitive& primitive, const Arrays& x, const Arrays&) {
              const Arrays y = Bind(primitive, x);
              return Duals{y, Arrays(y.size())};
            });
}

}  // namespace tenzr
