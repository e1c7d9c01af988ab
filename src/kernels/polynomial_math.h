// SPDX-License-Identifier: Apache-2.0
// The commonest functions as polynomials, written once for eager loops and compiled code.
#pragma once

#include <limits>
#include <numbers>
#include <span>

#include "kernels/polynomial_terms.h"

namespace tenzr::kernels {

// `Ops` has the arithmetic: on numbers of the type Ops::Number, or on a compiler's names for them.
// Nothing branches.
template <class Ops>
class PolynomialMath : public Ops {
 public:
  using Ops::Ops;
  using Number = typename Ops::Number;
  using Real = typename Ops::Real;
  using Integer = typename Ops::Integer;
  using Terms = PolynomialTerms<Number>;

  // Scaling by 2^n in two halves overflows and underflows as it should.
  Real Exp(Real x) {
    const auto [r, biased] = Reduce(AtLeast(AtMost(x, Terms::kExpHigh), Terms::kExpLow), 2 * kBias);
    const Integer half = ShiftedDown(biased, 1);
    const Real y = Mul(Polynomial(r, Terms::kExpTerms), PowerOfTwo(half));
    return Mul(y, PowerOfTwo(Minus(biased, half)));
  }

  Real Log(Real x) {
    const auto is_subnormal = Less(x, K(std::numeric_limits<Number>::min()));
    const Real raised = Mul(x, K(static_cast<double>(uint64_t{1} << kMantissaBits)));
    Real y =
        LogOfNormal(Select(is_subnormal, raised, x), Select(is_subnormal, K(kMantissaBits), K(0)));
    y = Select(Less(x, K(kInfinity)), y, x);
    y = Select(Less(x, K(0)), K(std::numeric_limits<double>::quiet_NaN()), y);
    return Select(Equal(x, K(0)), K(-kInfinity), y);
  }

  // Half of the result is computed first, since 2^n may overflow where the result does not.
  Real Expm1(Real x) {
    const Real limited = AtLeast(AtMost(x, Terms::kExpHigh), Terms::kExpNegligible);
    const Real y = Mul(ScaledExpm1(limited, true), K(2));
    return Select(Less(Abs(x), K(std::numeric_limits<Number>::epsilon() / 128)), x, y);
  }

  Real Tanh(Real x) {
    const Real q = ScaledExpm1(Mul(AtMost(Abs(x), -Terms::kExpNegligible / 2), K(2)), false);
    return WithSignOf(x, Div(q, Add(q, K(2))));
  }

  // With e = exp(-|x|) nothing overflows. The power of two stays normal by holding 2^64 too much.
  Real Logistic(Real x) {
    const auto [r, biased] = Reduce(AtLeast(Negate(Abs(x)), Terms::kExpLow), kBias + 64);
    const Real e = Mul(Polynomial(r, Terms::kExpTerms, 0x1p-64), PowerOfTwo(biased));
    return Div(Select(Less(x, K(0)), e, K(1)), Add(e, K(1)));
  }

  // For float32.
  Real Erf(Real x) {
    const Real a = AtMost(Abs(x), 4);
    const Real near = MulAdd(Polynomial(Mul(a, a), Terms::kErfTerms), a, a);
    const auto [r, biased] = Reduce(Polynomial(Sub(a, K(1)), Terms::kErfTailTerms), kBias);
    const Real far = MulAdd(Negate(Polynomial(r, Terms::kExpTerms)), PowerOfTwo(biased), K(1));
    return WithSignOf(x, Select(Less(a, K(1)), near, far));
  }

  // What rounding takes from 1 + x comes back as a first-order term.
  Real Log1p(Real x) {
    const Real u = Add(x, K(1)), lost = Sub(x, Sub(u, K(1))), log = Log(u);
    const Real y = Select(Equal(lost, K(0)), log, Add(log, Div(lost, u)));
    return WithSignOf(x, Select(Equal(x, K(kInfinity)), x, y));
  }

 protected:
  using Ops::Abs, Ops::Add, Ops::Div, Ops::K, Ops::Mul, Ops::MulAdd, Ops::Negate, Ops::Sub;
  using Ops::Bits, Ops::FromBits, Ops::Masked, Ops::Minus, Ops::Plus;
  using Ops::Equal, Ops::Less, Ops::Select, Ops::ShiftedDown, Ops::ShiftedUp, Ops::WithSignOf;

  static constexpr double kInfinity = std::numeric_limits<double>::infinity();
  static constexpr int kBias = Terms::kBias, kMantissaBits = Terms::kMantissaBits;

  // Both keep NaN.
  Real AtMost(Real x, double limit) { return Select(Less(K(limit), x), K(limit), x); }
  Real AtLeast(Real x, double limit) { return Select(Less(x, K(limit)), K(limit), x); }

  // Highest degree first.
  Real Polynomial(Real x, std::span<const Number> terms, double factor = 1) {
    Real sum = K(factor * terms[0]);
    const size_t count = terms.size();
#pragma GCC unroll 12
    for (size_t i = 1; i < count; ++i) sum = MulAdd(sum, x, K(factor * terms[i]));
    return sum;
  }

  // The odd and even terms are two chains, which overlap in time.
  Real LongPolynomial(Real x, std::span<const Number> terms) {
    const Real square = Mul(x, x);
    Real sums[] = {K(terms[0]), K(terms[1])};
    const size_t count = terms.size();
#pragma GCC unroll 24
    for (size_t i = 2; i < count; ++i) sums[i % 2] = MulAdd(sums[i % 2], square, K(terms[i]));
    return MulAdd(sums[count % 2], x, sums[1 - count % 2]);
  }

 private:
  // x = n log 2 + r.
  struct Reduced {
    Real r;
    Integer biased;  // Its low bits are n and the bias.
  };

  Reduced Reduce(Real x, int bias) {
    const Real magic = K(Terms::kRoundingMagic + bias);
    const Real shifted = MulAdd(x, K(std::numbers::log2e), magic);
    const Real n = Sub(shifted, magic);
    return {MulAdd(n, K(-Terms::kLn2Low), MulAdd(n, K(-Terms::kLn2High), x)), Bits(shifted)};
  }

  Real PowerOfTwo(Integer biased) { return FromBits(ShiftedUp(biased, kMantissaBits)); }

  Real ScaledExpm1(Real x, bool is_halved) {
    const auto [r, biased] = Reduce(x, is_halved ? kBias - 1 : kBias);
    const Real scale = PowerOfTwo(biased);
    const std::span<const Number> terms(Terms::kExpTerms, std::size(Terms::kExpTerms) - 2);
    const Real small = MulAdd(Mul(r, r), Polynomial(r, terms), r);
    return MulAdd(small, scale, Sub(scale, K(is_halved ? 0.5 : 1)));
  }

  // log(x / 2^excess), where x = 2^n (1 + f) with 1 + f between the square roots of 1/2 and 2.
  Real LogOfNormal(Real x, Real excess) {
    const Integer root_half = Bits(K(std::numbers::sqrt2 / 2));
    const Integer shifted = Minus(Bits(x), root_half);
    const Integer fraction = Masked(shifted, (uint64_t{1} << kMantissaBits) - 1);
    const Real f = Sub(FromBits(Plus(fraction, root_half)), K(1));
    // The biased exponent becomes a number as the low bits of a large one.
    const Integer biased = ShiftedDown(Plus(shifted, Bits(K(1))), kMantissaBits);
    const Real large = FromBits(Plus(biased, Bits(K(Terms::kRoundingMagic))));
    const Real n = Sub(Sub(large, K(Terms::kRoundingMagic + kBias)), excess);
    if constexpr (sizeof(Number) == sizeof(float)) {
      const Real small =
          MulAdd(Mul(f, f), Polynomial(f, Terms::kLogTerms), Mul(n, K(Terms::kLn2Low)));
      return MulAdd(n, K(Terms::kLn2High), Add(f, small));
    } else {
      // With s = f / (2 + f), log(1 + f) is 2 atanh(s), and 2 s is f - s f.
      const Real s = Div(f, Add(f, K(2)));
      const Real square = Mul(s, s);
      const Real rest = MulAdd(square, Polynomial(square, Terms::kLogTerms), Negate(f));
      return MulAdd(n, K(Terms::kLn2High), MulAdd(n, K(Terms::kLn2Low), MulAdd(s, rest, f)));
    }
  }
};

}  // namespace tenzr::kernels
