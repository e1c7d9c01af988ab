// SPDX-License-Identifier: Apache-2.0
// The commonest float32 functions as polynomials, written once for eager loops and compiled code.
#pragma once

#include <limits>
#include <numbers>
#include <span>

namespace tenzr::kernels {

// `Ops` has the arithmetic: on numbers, or on a compiler's names for them. Nothing branches.
template <class Ops>
class SingleMath : public Ops {
 public:
  using Ops::Ops;
  using Real = typename Ops::Real;
  using Integer = typename Ops::Integer;

  // Scaling by 2^n in two halves overflows and underflows as it should.
  Real Exp(Real x) {
    const auto [r, biased] = Reduce(AtLeast(AtMost(x, 89), -104), 2 * kBias);
    const Integer half = ShiftedDown(biased, 1);
    const Real y = Mul(Polynomial(r, kExpTerms), PowerOfTwo(half));
    return Mul(y, PowerOfTwo(Minus(biased, half)));
  }

  // x = 2^n (1 + f), with 1 + f between the square roots of 1/2 and 2.
  Real Log(Real x) {
    const auto is_subnormal = Less(x, K(0x1p-126));
    const Integer root_half = Bits(K(std::numbers::sqrt2 / 2));
    const Integer shifted = Minus(Bits(Select(is_subnormal, Mul(x, K(0x1p23)), x)), root_half);
    const Real n = Sub(ToReal(ShiftedDown(shifted, 23)), Select(is_subnormal, K(23), K(0)));
    const Real f = Sub(FromBits(Plus(Masked(shifted, 0x7FFFFF), root_half)), K(1));
    const Real small = MulAdd(Mul(f, f), Polynomial(f, kLogTerms), Mul(n, K(kLn2Low)));
    Real y = MulAdd(n, K(kLn2High), Add(f, small));
    y = Select(Less(x, K(kInfinity)), y, x);
    y = Select(Less(x, K(0)), K(std::numeric_limits<double>::quiet_NaN()), y);
    return Select(Equal(x, K(0)), K(-kInfinity), y);
  }

  // Half of the result is computed first, since 2^n may overflow where the result does not.
  Real Expm1(Real x) {
    const Real y = Mul(ScaledExpm1(AtLeast(AtMost(x, 89), -20), true), K(2));
    return Select(Less(Abs(x), K(0x1p-30)), x, y);
  }

  Real Tanh(Real x) {
    const Real q = ScaledExpm1(Mul(AtMost(Abs(x), 10), K(2)), false);
    return WithSignOf(x, Div(q, Add(q, K(2))));
  }

  Real Erf(Real x) {
    const Real a = AtMost(Abs(x), 4);
    const Real near = MulAdd(Polynomial(Mul(a, a), kErfTerms), a, a);
    const auto [r, biased] = Reduce(Polynomial(Sub(a, K(1)), kErfTailTerms), kBias);
    const Real far = MulAdd(Negate(Polynomial(r, kExpTerms)), PowerOfTwo(biased), K(1));
    return WithSignOf(x, Select(Less(a, K(1)), near, far));
  }

  // With e = exp(-|x|) nothing overflows. The power of two stays normal by holding 2^32 too much.
  Real Logistic(Real x) {
    const auto [r, biased] = Reduce(AtLeast(Negate(Abs(x)), -104), kBias + 32);
    const Real e = Mul(Polynomial(r, kExpTerms, 0x1p-32), PowerOfTwo(biased));
    return Div(Select(Less(x, K(0)), e, K(1)), Add(e, K(1)));
  }

 protected:
  using Ops::Abs, Ops::Add, Ops::Div, Ops::K, Ops::Mul, Ops::MulAdd, Ops::Negate, Ops::Sub;
  using Ops::Bits, Ops::FromBits, Ops::Masked, Ops::Minus, Ops::Plus, Ops::ToReal;
  using Ops::Equal, Ops::Less, Ops::Select, Ops::ShiftedDown, Ops::ShiftedUp, Ops::WithSignOf;

  static constexpr double kInfinity = std::numeric_limits<double>::infinity();
  // Adding this leaves the nearest integer in the low bits.
  static constexpr double kRoundingMagic = 0x1.8p23;

  // Both keep NaN.
  Real AtMost(Real x, double limit) { return Select(Less(K(limit), x), K(limit), x); }
  Real AtLeast(Real x, double limit) { return Select(Less(x, K(limit)), K(limit), x); }

  // Highest degree first.
  Real Polynomial(Real x, std::span<const float> terms, double factor = 1) {
    Real sum = K(factor * terms[0]);
    const size_t count = terms.size();
#pragma GCC unroll 10
    for (size_t i = 1; i < count; ++i) sum = MulAdd(sum, x, K(factor * terms[i]));
    return sum;
  }

 private:
  static constexpr int kBias = 127;
  // log 2 in two parts, the first short enough that its multiples are exact.
  static constexpr double kLn2High = 0.693359375;
  static constexpr double kLn2Low = -2.12194440e-4;

  // Minimax coefficients from S. Moshier's Cephes.
  static constexpr float kExpTerms[] = {1.9875691500e-4F,
                                        1.3981999507e-3F,
                                        8.3334519073e-3F,
                                        4.1665795894e-2F,
                                        1.6666665459e-1F,
                                        5.0000001201e-1F,
                                        1.0F,
                                        1.0F};
  static constexpr float kLogTerms[] = {
      7.0376836292e-2F,  -1.1514610310e-1F, 1.1676998740e-1F,  -1.2420140846e-1F, 1.4249322787e-1F,
      -1.6668057665e-1F, 2.0000714765e-1F,  -2.4999993993e-1F, 3.3333331174e-1F,  -0.5F};
  // Minimax fits: erf(x) / x - 1 in x^2, up to 1; and log erfc(x) in x - 1, from 1 to 4.
  static constexpr float kErfTerms[] = {7.80690316e-05F, -0.00079978531F, 0.0051871622F,
                                        -0.0268533472F,  0.112835787F,    -0.37612626F,
                                        0.128379166F};
  static constexpr float kErfTailTerms[] = {0.000114996685F, -0.00148472656F, 0.00931035075F,
                                            -0.041085761F,   -0.84323889F,    -2.63895535F,
                                            -1.84960568F};

  // x = n log 2 + r.
  struct Reduced {
    Real r;
    Integer biased;  // Its low bits are n and the bias.
  };

  Reduced Reduce(Real x, int bias) {
    const Real magic = K(kRoundingMagic + bias);
    const Real shifted = MulAdd(x, K(std::numbers::log2e), magic);
    const Real n = Sub(shifted, magic);
    return {MulAdd(n, K(-kLn2Low), MulAdd(n, K(-kLn2High), x)), Bits(shifted)};
  }

  Real PowerOfTwo(Integer biased) { return FromBits(ShiftedUp(biased, 23)); }

  Real ScaledExpm1(Real x, bool is_halved) {
    const auto [r, biased] = Reduce(x, is_halved ? kBias - 1 : kBias);
    const Real scale = PowerOfTwo(biased);
    const Real small = MulAdd(Mul(r, r), Polynomial(r, std::span(kExpTerms).first(6)), r);
    return MulAdd(small, scale, Sub(scale, K(is_halved ? 0.5 : 1)));
  }
};

}  // namespace tenzr::kernels
