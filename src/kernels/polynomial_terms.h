// SPDX-License-Identifier: Apache-2.0
// The constants of polynomial_math.h, for each precision. The highest degree comes first.
#pragma once

namespace tenzr::kernels {

template <class Number>
struct PolynomialTerms;

template <>
struct PolynomialTerms<float> {
  static constexpr int kMantissaBits = 23;
  static constexpr int kBias = 127;
  // Adding this leaves the nearest integer in the low bits.
  static constexpr double kRoundingMagic = 0x1.8p23;
  // Beyond these, exp overflows, underflows, and is lost beside 1.
  static constexpr double kExpHigh = 89, kExpLow = -104, kExpNegligible = -20;
  // log 2 in two parts, the first short enough that its multiples are exact.
  static constexpr double kLn2High = 0.693359375, kLn2Low = -2.12194440e-4;
  // pi / 2 in three, which serve up to the limit. All are positive, so that -0 stays -0.
  static constexpr double kHalfPiParts[] = {0x1.921fb4p0, 0x1.4442dp-24, 0x1.846988p-48};
  static constexpr double kAngleLimit = 32768;
  // For a target without FMA: parts so short that their multiples are exact, up to this limit.
  static constexpr double kShortHalfPiParts[] = {0x1.92p0, 0x1.fbp-12, 0x1.51p-22, 0x1.0bp-34,
                                                 0x1.184698p-44};
  static constexpr double kShortAngleLimit = 32768;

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
  static constexpr float kSineTerms[] = {-1.9515295891e-4F, 8.3321608736e-3F, -1.6666654611e-1F,
                                         1.0F};
  static constexpr float kCosineTerms[] = {2.443315711809948e-5F, -1.388731625493765e-3F,
                                           4.166664568298827e-2F, -0.5F, 1.0F};
  // As for double.
  static constexpr float kAtanTerms[] = {-0.0644983522F, 0.107430997F, -0.142638971F, 0.199995388F,
                                         -0.333333318F};
  // Minimax fits: erf(x) / x - 1 in x^2, up to 1; and log erfc(x) in x - 1, from 1 to 4.
  static constexpr float kErfTerms[] = {7.80690316e-05F, -0.00079978531F, 0.0051871622F,
                                        -0.0268533472F,  0.112835787F,    -0.37612626F,
                                        0.128379166F};
  static constexpr float kErfTailTerms[] = {0.000114996685F, -0.00148472656F, 0.00931035075F,
                                            -0.041085761F,   -0.84323889F,    -2.63895535F,
                                            -1.84960568F};
};

// Each list interpolates its function at Chebyshev nodes, as mpmath's chebyfit does.
template <>
struct PolynomialTerms<double> {
  static constexpr int kMantissaBits = 52;
  static constexpr int kBias = 1023;
  static constexpr double kRoundingMagic = 0x1.8p52;
  static constexpr double kExpHigh = 710, kExpLow = -746, kExpNegligible = -40;
  static constexpr double kLn2High = 0x1.62e42fefa2p-1, kLn2Low = 0x1.9ef35793c7673p-41;
  static constexpr double kHalfPiParts[] = {0x1.921fb54442d18p0, 0x1.1a62633145c06p-54,
                                            0x1.c1cd129024e08p-107};
  static constexpr double kAngleLimit = 0x1p30;
  static constexpr double kShortHalfPiParts[] = {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
                                                 0x1.b839a252049c1p-104};
  static constexpr double kShortAngleLimit = 0x1p20;

  // exp(r), for |r| up to log(2) / 2. The fit is of (exp(r) - 1 - r) / r^2.
  static constexpr double kExpTerms[] = {2.5100472505694996e-08,
                                         2.7620201591031547e-07,
                                         2.7557268276905696e-06,
                                         2.4801521057868204e-05,
                                         0.00019841269863171557,
                                         0.0013888888917367081,
                                         0.008333333333330039,
                                         0.041666666666623824,
                                         0.16666666666666669,
                                         0.5000000000000001,
                                         1,
                                         1};
  // (2 atanh(s) / s - 2) / s^2 in s^2, for |s| up to 3 - 2 sqrt(2).
  static constexpr double kLogTerms[] = {
      0.14617807153417325, 0.15331611722055008, 0.1818289243253687, 0.22222211089379496,
      0.28571428626253836, 0.3999999999989889,  0.666666666666667};
  // sin(r) / r and cos(r) in r^2, for |r| up to pi / 4.
  static constexpr double kSineTerms[] = {1.5917988979397435e-10,
                                          -2.5051129896450185e-08,
                                          2.7557316093198404e-06,
                                          -0.00019841269836740532,
                                          0.008333333333330936,
                                          -0.16666666666666666,
                                          1};
  static constexpr double kCosineTerms[] = {-1.138254464534925e-11,
                                            2.087614504941318e-09,
                                            -2.755731726587808e-07,
                                            2.48015872987544e-05,
                                            -0.0013888888888887389,
                                            0.041666666666666664,
                                            -0.5,
                                            1};
  // (atan(t) / t - 1) / t^2 in t^2, for |t| up to tan(pi / 8).
  static constexpr double kAtanTerms[] = {
      -0.019162068915902577, 0.03921955253255129, -0.05085030492810941, 0.058580687568615106,
      -0.06664502215671447,  0.07692182535116648, -0.09090904549884611, 0.11111111014561013,
      -0.14285714284657894,  0.1999999999999548,  -0.3333333333333333};
};

}  // namespace tenzr::kernels
