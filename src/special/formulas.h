// SPDX-License-Identifier: Apache-2.0
// The formulas, for one element, that special functions, distributions and samplers share.

#pragma once

// Slopes are derived from these. So they choose by Where, and not by Abs, Min or Max, whose
// derivatives at a tie are conventions.

#include "ops/element_op.h"

namespace tenzr::special {

using expansions::Value;
using expansions::Values;

// normal.cc
Value NormalQuantile(const Value& p);
// The same from log p, for a p below NormalTailStart.
Value NormalTailQuantile(const Value& log_p);
inline double NormalTailStart(const Value& like) { return IsSingle(like) ? 1e-7 : 1e-16; }
// Ndtr(x) over the density at x.
Array MillsRatio(const Array& x);

// gamma.cc
// log(1 + t) - t.
Value Log1pRest(const Value& t);
// log Gamma(q + p) - log Gamma(q), for q > 0 and p from 0 to 8, however small p is.
Value LogGammaRise(const Value& q, const Value& p);
Value LogBeta(const Value& a, const Value& b);

// A number from 0 to 1 and its complement, each to full relative precision. The logarithms hold
// even where those underflow.
struct Share {
  static Share Of(const Value& x);
  static Share OfLogit(const Value& u);
  // a y - b x, which is a + b times the distance of x below the mean of a beta distribution.
  Value Shortfall(const Value& a, const Value& b) const {
    return Where(x < y, Fma(-(a + b), x, a), Fma(a + b, y, -b));
  }

  Value x, y, log_x, log_y;
};

// These keep their digits for large parameters, where the plain formulas are differences of huge
// terms. log(x^k exp(-x) / Gamma(a)), for k = a - 1. Both are given, as either may be the more
// exact.
Value LogGammaDensity(const Value& a, const Value& k, const Value& x);
// log(x^(a - less) y^(b - less) / B(a, b)), where `less` is 0 or 1.
Value LogBetaDensity(const Value& a, const Value& b, const Share& share, double less);
Value LogBinomialMass(const Value& k, const Value& n, const Value& p);

// incomplete.cc. These take float64.
struct Tails {
  Value lower, upper;  // Each to full relative precision.
  Value density;       // Along log x, or along logit x.
};
Tails GammaTails(const Value& a, const Value& x);
Tails BetaTails(const Value& a, const Value& b, const Share& share);

// gamma.cc: the first of those densities as an op, for a > 0 and x >= 0.
Array GammaLogPdf(const Array& a, const Array& x);
Array BetaLogPdf(const Array& a, const Array& b, const Array& x);
// incomplete.cc: how log x moves with a, while Gammainc(a, x) stays the same.
Array LogQuantileSlope(const Array& a, const Array& log_x);

}  // namespace tenzr::special
