// SPDX-License-Identifier: Apache-2.0
// Inverts the incomplete gamma and beta functions, in float64.

#include "stats/inverses.h"

#include "special/formulas.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"
#include "tenzr/special/special.h"
#include "tenzr/transforms/autodiff.h"

namespace tenzr::stats {
namespace {

using special::Share, special::Tails, special::Value, special::Values;
using Arrays = std::vector<Array>;

Value Wide(const Value& x) { return x.As(DType::kFloat64); }

// The u, a logarithm or a logit, at which the tails are `lower` and `upper`. Along u the density is
// log-concave, and so is each tail. Newton's method on the smaller tail's logarithm therefore
// converges from anywhere, and bisection steps in only where that tail underflows. `width` is the
// density's.
Value Solve(const Value& lower, const Value& upper, const Value& centre, const Value& width,
            const std::function<Tails(const Value& u)>& tails_at) {
  constexpr double kReach = 1500, kMaxSteps = 200;
  enum { kPoint, kLow, kHigh, kMove, kSteps };
  const Value is_low = lower < upper, target = Where(is_low, lower, upper);
  const auto goes_on = [&](const Values& now) {
    return (Abs(now[kMove]) > MulAdd(Abs(now[kPoint]), 1e-15, 1e-9 * AtMost(width, 1))) &
           (now[kSteps] < kMaxSteps) & (target > 0);
  };
  const auto step = [&](const Values& now) {
    const Value& u = now[kPoint];
    const Tails tails = tails_at(u);
    const Value tail = Where(is_low, tails.lower, tails.upper),
                is_left = Where(is_low, tail<target, tail> target);
    const Value low = Where(is_left, u, now[kLow]), high = Where(is_left, now[kHigh], u);
    const Value newton = u + Log(tail / target) * Where(is_low, -tail, tail) / tails.density;
    const Value next = Where(IsNan(tail), tail,
                             Where((newton >= low) & (newton <= high), newton, (low + high) / 2));
    return Values{next, low, high, next - u, now[kSteps] + 1};
  };
  const Value z = special::NormalQuantile(target),
              start = Max(Min(MulAdd(Where(is_low, z, -z), AtMost(width, 1), centre), 700), -700);
  const Values end =
      While(goes_on, step, Values{start, z.Like(-kReach), z.Like(kReach), z.Like(1), z.Like(0)});
  const Value is_beyond = Equal(target, 0) | (Abs(end[kPoint]) > kReach - 1);
  const Value side = Where(Equal(target, 0), lower - upper, end[kPoint]);
  return Where((end[kSteps] < kMaxSteps) & (target >= 0),
               Where(is_beyond, side * INFINITY, end[kPoint]), NAN);
}

Value BetaLogit(const Value& a, const Value& b, const Value& lower, const Value& upper) {
  return Solve(lower, upper, Log(a / b), Sqrt(1 / a + 1 / b),
               [&](const Value& u) { return special::BetaTails(a, b, Share::OfLogit(u)); });
}

// The least whole k in (-1, most] whose CDF reaches q. The CDF is rounded as Cdf rounds it.
Value LeastCount(const Value& q, const Value& most,
                 const std::function<Value(const Value& k)>& cdf) {
  constexpr double kSlack =
      0x1p-45;  // The CDF's own error, which would hide a tie such as a median.
  const auto middle = [](const Values& ends) { return Floor((ends[0] + ends[1]) / 2); };
  const auto goes_on = [&](const Values& ends) {
    return (middle(ends) > ends[0]) & (middle(ends) < ends[1]);
  };
  const auto step = [&](const Values& ends) {
    const Value k = middle(ends), reaches = cdf(k).As(q.dtype()) >= q - kSlack * Min(q, 1 - q);
    return Values{Where(reaches, ends[0], k), Where(reaches, k, ends[1])};
  };
  return Where(Equal(q, 0), -1, While(goes_on, step, Values{most.Like(-1), most})[1]);
}

// No q below 1 lies further above a count's mean.
Value Beyond(const Value& mean) { return Floor(mean + 9 * Sqrt(mean) + 40); }

// A quantile x keeps cdf(x) the same, so it moves against the CDF's own slope.
Array ImplicitSlope(const std::function<Array(const Array&)>& cdf, const Array& parameter,
                    const Array& log_pdf) {
  const Array rise = Jvp(cdf, parameter, OnesLike(parameter)).second;
  return Where(rise == 0, 0, -rise * Exp(-log_pdf));
}

}  // namespace

Array GammaQuantile(const Array& a, const Array& q) {
  const auto formula = [](const Values& in) {
    const Value a = Wide(in[0]), q = Wide(in[1]);
    const auto tails_at = [&](const Value& u) { return special::GammaTails(a, Exp(u)); };
    // Where x is tiny, the lower tail is x^a / Gamma(a + 1).
    const Value leading = (Log(q) + Apply(OpCode::kLgamma, Values{a + 1})) / a;
    return Exp(Except(leading, Not(leading < -40),
                      [&] { return Solve(q, 1 - q, Log(a), 1 / Sqrt(a), tails_at); }));
  };
  const auto slope = [](const Arrays& in, const Array& x, size_t operand) {
    if (operand == 1) return Exp(-special::GammaLogPdf(in[0], x));
    return Where(x == 0, 0, x * special::LogQuantileSlope(in[0], Log(Astype(x, DType::kFloat64))));
  };
  static const ElementOp kOp("GammaQuantile", formula, slope);
  return kOp({a, q});
}

Array BetaQuantile(const Array& a, const Array& b, const Array& q) {
  const auto formula = [](const Values& in) {
    return expansions::Apply(OpCode::kLogistic,
                             {BetaLogit(Wide(in[0]), Wide(in[1]), Wide(in[2]), 1 - Wide(in[2]))});
  };
  const auto slope = [](const Arrays& in, const Array& x, size_t operand) {
    const Array log_pdf = special::BetaLogPdf(in[0], in[1], x);
    const auto cdf = [&](const Array& moved) {
      return special::Betainc(operand == 0 ? moved : in[0], operand == 1 ? moved : in[1], x);
    };
    return operand == 2 ? Exp(-log_pdf) : ImplicitSlope(cdf, in[operand], log_pdf);
  };
  static const ElementOp kOp("BetaQuantile", formula, slope);
  return kOp({a, b, q});
}

Array StudentLogPdf(const Array& df, const Array& t) {
  const Array ratio = t * Rsqrt(df), is_huge = Abs(ratio) > 1e9;
  const Array log = Where(is_huge, 2 * Log(Abs(ratio)), Log1p(Square(ratio)));
  return -0.5 * (Log(df) + (df + 1) * log) - special::Betaln(df / 2, 0.5);
}

// Twice the tail beyond |t| is a beta distribution's lower tail, at the logit log(df / t^2).
Array StudentCdf(const Array& df, const Array& t) {
  const auto formula = [](const Values& in) {
    const Value df = Wide(in[0]), t = Wide(in[1]), ratio = t * t / df, is_near = ratio < 1e100;
    const Share far = Share::OfLogit(Log(df) - 2 * Log(Abs(t)));
    const Share share = {Where(is_near, 1 / (1 + ratio), far.x),
                         Where(is_near, ratio / (1 + ratio), far.y),
                         Where(is_near, -Log1p(ratio), far.log_x),
                         Where(is_near, Log(ratio) - Log1p(ratio), far.log_y)};
    const Value tail = special::BetaTails(df / 2, df.Like(0.5), share).lower / 2;
    return Where(t > 0, 1 - tail, tail);
  };
  const auto slope = [](const Arrays& in, const Array&, size_t operand) {
    return operand == 0 ? Array() : Exp(StudentLogPdf(in[0], in[1]));
  };
  static const ElementOp kOp("StudentCdf", formula, slope);
  return kOp({df, t});
}

Array StudentQuantile(const Array& df, const Array& q) {
  const auto formula = [](const Values& in) {
    const Value df = Wide(in[0]), q = Wide(in[1]), inside = Abs(2 * q - 1);
    const Value u = BetaLogit(df / 2, df.Like(0.5), 2 * Min(q, 1 - q), inside);
    return CopySign(Sqrt(df) * Exp(-u / 2), q - 0.5);
  };
  const auto slope = [](const Arrays& in, const Array& t, size_t operand) {
    const Array log_pdf = StudentLogPdf(in[0], t);
    return operand == 1 ? Exp(-log_pdf)
                        : ImplicitSlope([&](const Array& moved) { return StudentCdf(moved, t); },
                                        in[0], log_pdf);
  };
  static const ElementOp kOp("StudentQuantile", formula, slope);
  return kOp({df, q});
}

Array PoissonQuantile(const Array& rate, const Array& q) {
  static const ElementOp kOp("PoissonQuantile", [](const Values& in) {
    const Value rate = Wide(in[0]);
    const auto cdf = [&](const Value& k) { return special::GammaTails(k + 1, rate).upper; };
    return Where(Equal(in[1], 1) & (rate > 0), INFINITY, LeastCount(in[1], Beyond(rate), cdf));
  });
  return kOp({plax::StopGradient(rate), plax::StopGradient(q)});
}

Array BinomialQuantile(const Array& n, const Array& p, const Array& q) {
  static const ElementOp kOp("BinomialQuantile", [](const Values& in) {
    const Value n = Wide(in[0]), p = Wide(in[1]);
    const auto cdf = [&](const Value& k) {
      return special::BetaTails(k + 1, n - k, Share::Of(p)).upper;
    };
    return Where(Equal(in[2], 1), n, LeastCount(in[2], Min(n, Beyond(n * p)), cdf));
  });
  return kOp({plax::StopGradient(n), plax::StopGradient(p), plax::StopGradient(q)});
}

}  // namespace tenzr::stats
