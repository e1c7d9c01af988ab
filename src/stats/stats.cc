// SPDX-License-Identifier: Apache-2.0
// The distributions: their supports, valid parameters and scales.

#include "tenzr/stats/stats.h"

#include <numbers>

#include "common/format.h"
#include "ops/matrices.h"
#include "special/formulas.h"
#include "stats/inverses.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/plax/plax.h"
#include "tenzr/special/special.h"

namespace tenzr::stats {
namespace {

using special::Value, special::Values;
using A = const Array&;

constexpr double kLogRootTwoPi = 0.91893853320467274178;

Array IsPositive(A x) { return (x > 0) & IsFinite(x); }
Array IsProbability(A x) { return (x >= 0) & (x <= 1); }
Array IsCount(A x) { return (x >= 0) & IsFinite(x) & (x == Floor(x)); }

// A factor, unlike a select, makes the derivatives NaN too.
Array NanUnless(A is_valid, A y) { return y * Astype(Where(is_valid, 1.0, NAN), y.dtype()); }

// f(parameters..., x), with NaN where is_valid(parameters...) is false.
template <class IsValid, class F, class... Parameters>
Array Evaluate(const char* op, const IsValid& is_valid, const Operand& x, const F& f,
               const Parameters&... parameters) {
  return InReals(op, {parameters..., x}, [&](const std::vector<Array>& in) {
    return [&]<size_t... kI>(std::index_sequence<kI...>) {
      return NanUnless(is_valid(in[kI]...), f(in[kI]..., in.back()));
    }(std::index_sequence_for<Parameters...>());
  });
}

// The same for a count k, which float32 might not hold.
template <class IsValid, class F, class... Parameters>
Array EvaluateAtCount(const char* op, const IsValid& is_valid, const Operand& k, const F& f,
                      const Parameters&... parameters) {
  const DType dtype = InReals(op, {parameters..., k}, [](const auto& in) { return in[0]; }).dtype();
  const auto exact = [](A x) {
    return IsInteger(x.dtype()) && SizeOf(x.dtype()) > 2 ? Astype(x, DType::kFloat64) : x;
  };
  const bool is_huge = BareNumber(k) && BareNumber(k)->AsDouble() > 0x1p24;
  const Operand count = is_huge         ? ToArray(k, DType::kFloat64)
                        : BareNumber(k) ? k
                                        : exact(HeldArray(k));
  return Astype(Evaluate(op, is_valid, count, f, exact(parameters)...), dtype);
}

// These keep an end of the support, where a CDF is flat, from the parameters' derivatives.
Array Standardized(A x, A loc, A scale) { return Where(IsInf(x), x, (x - loc) / scale); }
Array AtRate(A x, A rate) { return x * Where(IsInf(x) | (x == 0), plax::StopGradient(rate), rate); }

Array HasScale(A loc, A scale) { return IsPositive(scale) & !IsNan(loc); }
Array ArePositive(A a, A b) { return IsPositive(a) & IsPositive(b); }
Array IsStudent(A df, A loc, A scale) { return (df > 0) & HasScale(loc, scale); }
Array IsRate(A rate) { return (rate >= 0) & IsFinite(rate); }
Array IsBinomial(A n, A p) { return IsCount(n) & IsProbability(p); }

Array NormalLogPdf(A loc, A scale, A x) {
  return -0.5 * Square((x - loc) / scale) - (Log(scale) + kLogRootTwoPi);
}
// With more, Student's distribution is the normal one to full precision.
Array Capped(A df) { return Where(df > 1e24, 1e24, df); }
// The logarithm of a mass, which is -inf for what is not one of its counts.
Array OnCounts(A is_count, A k, A log_mass) {
  return Where(is_count, log_mass, Where(IsNan(k), k, -INFINITY));
}

void ExpectVectors(const char* op, A parameter, A x) {
  if (parameter.shape().Rank() == 0 || x.shape().Rank() == 0 ||
      parameter.shape().Dim(-1) != x.shape().Dim(-1))
    Fail("{}: the parameter and x must have last axes of one size, got {} and {}", op,
         parameter.type(), x.type());
}

}  // namespace

Array Normal::LogPdf(const Operand& x) const {
  return Evaluate("Normal", HasScale, x, NormalLogPdf, loc, scale);
}

Array Normal::Cdf(const Operand& x) const {
  return Evaluate(
      "Normal", HasScale, x,
      [](A loc, A scale, A x) { return special::Ndtr(Standardized(x, loc, scale)); }, loc, scale);
}

Array Normal::Ppf(const Operand& q) const {
  return Evaluate(
      "Normal", HasScale, q, [](A loc, A scale, A q) { return loc + scale * special::Ndtri(q); },
      loc, scale);
}

Array LogNormal::LogPdf(const Operand& x) const {
  const auto f = [](A mu, A sigma, A x) {
    return Where(x <= 0, -INFINITY, NormalLogPdf(mu, sigma, Log(x)) - Log(x));
  };
  return Evaluate("LogNormal", HasScale, x, f, mu, sigma);
}

Array LogNormal::Cdf(const Operand& x) const {
  const auto f = [](A mu, A sigma, A x) {
    return Where(x <= 0, 0, special::Ndtr(Standardized(Log(x), mu, sigma)));
  };
  return Evaluate("LogNormal", HasScale, x, f, mu, sigma);
}

Array LogNormal::Ppf(const Operand& q) const {
  return Evaluate(
      "LogNormal", HasScale, q,
      [](A mu, A sigma, A q) { return Exp(mu + sigma * special::Ndtri(q)); }, mu, sigma);
}

Array Exponential::LogPdf(const Operand& x) const {
  return Evaluate(
      "Exponential", IsPositive, x,
      [](A rate, A x) { return Where(x < 0, -INFINITY, Log(rate) - rate * x); }, rate);
}

Array Exponential::Cdf(const Operand& x) const {
  return Evaluate(
      "Exponential", IsPositive, x,
      [](A rate, A x) { return Where(x < 0, 0, -Expm1(-AtRate(x, rate))); }, rate);
}

Array Exponential::Ppf(const Operand& q) const {
  return Evaluate(
      "Exponential", IsPositive, q,
      [](A rate, A q) { return NanUnless(q >= 0, -Log1p(-q) / rate); }, rate);
}

Array Gamma::LogPdf(const Operand& x) const {
  const auto f = [](A shape, A rate, A x) {
    return Where(x < 0, -INFINITY, special::GammaLogPdf(shape, rate * x) + Log(rate));
  };
  return Evaluate("Gamma", ArePositive, x, f, shape, rate);
}

Array Gamma::Cdf(const Operand& x) const {
  const auto f = [](A shape, A rate, A x) {
    return Where(x < 0, 0, special::Gammainc(shape, AtRate(x, rate)));
  };
  return Evaluate("Gamma", ArePositive, x, f, shape, rate);
}

Array Gamma::Ppf(const Operand& q) const {
  return Evaluate(
      "Gamma", ArePositive, q, [](A shape, A rate, A q) { return GammaQuantile(shape, q) / rate; },
      shape, rate);
}

Array Beta::LogPdf(const Operand& x) const {
  const auto f = [](A a, A b, A x) {
    return Where((x < 0) | (x > 1), -INFINITY, special::BetaLogPdf(a, b, x));
  };
  return Evaluate("Beta", ArePositive, x, f, a, b);
}

Array Beta::Cdf(const Operand& x) const {
  const auto f = [](A a, A b, A x) {
    return Where(x < 0, 0, Where(x > 1, 1, special::Betainc(a, b, x)));
  };
  return Evaluate("Beta", ArePositive, x, f, a, b);
}

Array Beta::Ppf(const Operand& q) const {
  return Evaluate("Beta", ArePositive, q, BetaQuantile, a, b);
}

Array StudentT::LogPdf(const Operand& x) const {
  const auto f = [](A df, A loc, A scale, A x) {
    return StudentLogPdf(Capped(df), (x - loc) / scale) - Log(scale);
  };
  return Evaluate("StudentT", IsStudent, x, f, df, loc, scale);
}

Array StudentT::Cdf(const Operand& x) const {
  const auto f = [](A df, A loc, A scale, A x) {
    return StudentCdf(Capped(df), Standardized(x, loc, scale));
  };
  return Evaluate("StudentT", IsStudent, x, f, df, loc, scale);
}

Array StudentT::Ppf(const Operand& q) const {
  const auto f = [](A df, A loc, A scale, A q) {
    return loc + scale * StudentQuantile(Capped(df), q);
  };
  return Evaluate("StudentT", IsStudent, q, f, df, loc, scale);
}

Array Poisson::LogPmf(const Operand& k) const {
  static const ElementOp kOp("PoissonLogPmf", [](const Values& in) {
    return special::LogGammaDensity(in[0] + 1, in[0], in[1]);
  });
  return EvaluateAtCount(
      "Poisson", IsRate, k, [](A rate, A k) { return OnCounts(IsCount(k), k, kOp({k, rate})); },
      rate);
}

// A float32 count of 2^24 has no successor, so these two count in float64.
Array Poisson::Cdf(const Operand& k) const {
  const auto f = [](A rate, A k) {
    return Where(
        k < 0, 0,
        Astype(special::Gammaincc(Floor(Astype(k, DType::kFloat64)) + 1, rate), k.dtype()));
  };
  return EvaluateAtCount("Poisson", IsRate, k, f, rate);
}

Array Binomial::Cdf(const Operand& k) const {
  static const ElementOp kOp(
      "BinomialCdf",
      [](const Values& in) {
        const Value k = Floor(in[0].As(DType::kFloat64));
        return special::BetaTails(k + 1, in[1] - k, special::Share::Of(in[2].As(DType::kFloat64)))
            .upper;
      },
      [](const std::vector<Array>& in, A, size_t operand) {
        const Array k = Floor(Astype(in[0], DType::kFloat64));
        return operand < 2 ? Array()
                           : -Exp(special::BetaLogPdf(k + 1, in[1] - k, Astype(in[2], k.dtype())));
      });
  return EvaluateAtCount(
      "Binomial", IsBinomial, k,
      [](A n, A p, A k) { return Where(k < 0, 0, Where(k >= n, 1, kOp({k, n, p}))); }, n, p);
}

Array Poisson::Ppf(const Operand& q) const {
  return Evaluate(
      "Poisson", IsRate, q,
      [](A rate, A q) { return NanUnless(IsProbability(q), PoissonQuantile(rate, q)); }, rate);
}

Array Binomial::LogPmf(const Operand& k) const {
  static const ElementOp kOp("BinomialLogPmf", [](const Values& in) {
    return special::LogBinomialMass(in[0], in[1], in[2]);
  });
  const auto f = [](A n, A p, A k) {
    return OnCounts(IsCount(k) & (k <= n), k,
                    kOp({plax::StopGradient(k), plax::StopGradient(n), p}));
  };
  return EvaluateAtCount("Binomial", IsBinomial, k, f, n, p);
}

Array Binomial::Ppf(const Operand& q) const {
  return Evaluate(
      "Binomial", IsBinomial, q,
      [](A n, A p, A q) { return NanUnless(IsProbability(q), BinomialQuantile(n, p, q)); }, n, p);
}

// It is the density of independent gamma variables, given that their sum is its mean. In that form,
// large parameters lose no digits. The last term is 0, and cancels the derivative of their
// exponentials.
Array Dirichlet::LogPdf(const Array& x) const {
  ExpectVectors("Dirichlet", alpha, x);
  const auto count = static_cast<double>(x.shape().Dim(-1));
  const double tolerance = std::max(
      1e-6, IsHalf(x.dtype()) ? 0x1p-7 : 4 * std::sqrt(count) * Epsilon(InexactOf(x.dtype())));
  const auto f = [&](A alpha, A x) {
    const Array total = Sum(alpha, -1), sum = Sum(x, -1);
    const Array parts = Sum(special::GammaLogPdf(alpha, ExpandDims(total, -1) * x), -1);
    const Array log = parts - special::GammaLogPdf(total, total) + (count - 1) * Log(total) +
                      total * (sum - plax::StopGradient(sum));
    return Where(Any(x < 0, -1) | (Abs(sum - 1) > tolerance), -INFINITY, log);
  };
  return Evaluate("Dirichlet", [](A alpha) { return All(IsPositive(alpha), -1); }, x, f, alpha);
}

Array MultivariateNormal::LogPdf(const Array& x) const {
  ExpectVectors("MultivariateNormal", mean, x);
  ExpectVectors("MultivariateNormal", cov, x);
  return InReals("MultivariateNormal", {mean, cov, x}, [](const std::vector<Array>& in) {
    const Array lower = linalg::Cholesky(in[1]), offsets = in[2] - in[0];
    const int64_t size = offsets.shape().Dim(-1);
    const auto solved = [&](A sides) {
      return linalg::SolveTriangular(lower, sides, {.lower = true});
    };
    // One matrix takes all the points as the columns of one system.
    const Array whitened = lower.shape().Rank() == 2 && size > 0
                               ? Reshape(Transpose(solved(Transpose(Reshape(offsets, {-1, size})))),
                                         offsets.shape().Dims())
                               : Squeeze(solved(AsColumn(offsets)), -1);
    return -0.5 * Sum(Square(whitened), -1) -
           (Sum(Log(MainDiagonal(lower)), -1) + static_cast<double>(size) * kLogRootTwoPi);
  });
}

}  // namespace tenzr::stats
