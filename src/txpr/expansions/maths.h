// SPDX-License-Identifier: Apache-2.0
// The vocabulary of the expansions of elementwise functions, which are written for one element.

#pragma once

#include "common/precision.h"
#include "txpr/expansions/value.h"

namespace tenzr::expansions {

inline Value Exp(const Value& x) { return Apply(OpCode::kExp, {x}); }
inline Value Expm1(const Value& x) { return Apply(OpCode::kExpm1, {x}); }
inline Value Log(const Value& x) { return Apply(OpCode::kLog, {x}); }
inline Value Log1p(const Value& x) { return Apply(OpCode::kLog1p, {x}); }
inline Value Sin(const Value& x) { return Apply(OpCode::kSin, {x}); }
inline Value Cos(const Value& x) { return Apply(OpCode::kCos, {x}); }
inline Value Floor(const Value& x) { return Apply(OpCode::kFloor, {x}); }
inline Value Round(const Value& x) { return Apply(OpCode::kRoundNearestEven, {x}); }
inline Value IsFinite(const Value& x) { return Apply(OpCode::kIsFinite, {x}); }
inline Value IsWhole(const Value& x) { return Equal(x, Floor(x)); }
inline Value Pow(const Term& x, const Term& y) { return Binary(OpCode::kPow, x, y); }
inline Value Atan2(const Term& y, const Term& x) { return Binary(OpCode::kAtan2, y, x); }
// a b + c. The first is rounded once, and so recovers the rounding error of a product.
Value Fma(const Value& a, const Term& b, const Term& c);
Value MulAdd(const Value& a, const Term& b, const Term& c);

inline bool IsSingle(const Value& x) { return detail::RealOf(x.dtype()) == DType::kFloat32; }
// A float's bits, as a signed integer.
inline Value BitsOf(const Value& x) {
  return x.Reinterpreted(detail::IntegerOfSize(SizeOf(x.dtype()), true));
}
Value CopySign(const Value& size, const Value& sign);
// These two keep a NaN, and are quicker than Min and Max.
inline Value AtMost(const Value& x, const Term& limit) { return Where(x > limit, limit, x); }
inline Value AtLeast(const Value& x, const Term& limit) { return Where(x < limit, limit, x); }

// The highest degree comes first.
using Terms = std::span<const double>;
Value Polynomial(const Value& x, Terms terms);
// With the terms that were fitted for the precision of x. Each list interpolates its function at
// Chebyshev's nodes, and has a degree whose error is below the rounding error.
inline Value Polynomial(const Value& x, Terms single, Terms wide) {
  return Polynomial(x, IsSingle(x) ? single : wide);
}

// Cond, for one value. A vector of elements runs only the sides that some element takes.
inline Value Either(const Value& test, const std::function<Value()>& if_true,
                    const std::function<Value()>& if_false) {
  return Cond(test, [&] { return Values{if_true()}; }, [&] { return Values{if_false()}; })[0];
}
// `usual`, but for the elements that are exceptions.
inline Value Except(const Value& usual, const Value& is_exception,
                    const std::function<Value()>& otherwise) {
  return Either(is_exception, otherwise, [&] { return usual; });
}

// special.cc: the parts that the library's special functions share.
// exp(x^2) erfc(x), for x >= 0.
Value ScaledErfc(const Value& x);
// exp(factor x^2), without the error that rounding x^2 would bring. The factor is a power of two.
Value ExpOfSquare(const Value& x, double factor);
// log Gamma(x) less Stirling's formula, for x >= kStirlingFrom.
inline constexpr double kStirlingFrom = 8;
Value StirlingRest(const Value& x);
// log Gamma(2 + u), for |u| <= 1/2.
Value LogGammaNearTwo(const Value& u);
// Gamma(x), for x from 0 to kStirlingFrom.
Value GammaBySteps(const Value& x);
Value SinOfPiTimes(const Value& x);
// erf_inv(x) / x, from w = -log(1 - x^2), which is at most 36.
Value ErfInvRatio(const Value& w);

}  // namespace tenzr::expansions
