// SPDX-License-Identifier: Apache-2.0
// European calls under Black and Scholes's model, and under Heston's stochastic volatility.

#pragma once

#include <tenzr/tenzr.h>

#include <numbers>

// Prices and strikes are fractions of the forward price, and are not discounted.
namespace heston {

namespace tz = tenzr;
using tz::Array;

inline Array BlackCall(const Array& strike, const Array& maturity, const Array& volatility) {
  const Array spread = volatility * tz::Sqrt(maturity), d = -tz::Log(strike) / spread + spread / 2;
  return tz::special::Ndtr(d) - strike * tz::special::Ndtr(d - spread);
}

// dv = reversion (level - v) dt + vol_of_vol sqrt(v) dW, from v = variance. W has this correlation
// with the price's own noise.
struct Model {
  Array variance, reversion, level, vol_of_vol, correlation;
  TENZR_FIELDS(variance, reversion, level, vol_of_vol, correlation);
};

// The logarithm of the log-price's characteristic function at u - i/2, in the form whose complex
// logarithm stays on one branch (Albrecher et al., 2007).
inline Array LogCharacteristic(const Model& m, const Array& u, const Array& maturity) {
  const Array square = tz::Square(m.vol_of_vol), tilt = m.correlation * m.vol_of_vol;
  const Array b = (m.reversion - tilt / 2) - tilt * u * std::complex<double>(0, 1);
  const Array d = tz::Sqrt(b * b + square * (u * u + 0.25));
  const Array g = (b - d) / (b + d), decay = tz::Exp(-d * maturity), rest = 1 - g * decay;
  return (m.reversion * m.level * ((b - d) * maturity - 2 * tz::Log(rest / (1 - g))) +
          m.variance * (b - d) * (1 - decay) / rest) /
         square;
}

// By Lewis's integral, less the same for Black's model. The difference has no poles, so the
// midpoint rule converges quickly. The strikes and maturities broadcast.
inline Array Call(const Model& m, const Array& strike, const Array& maturity) {
  constexpr int kNodes = 256;
  constexpr double kStep = 0.75;
  const Array u = (Array::Arange(kNodes, strike.dtype()) + 0.5) * kStep,
              t = tz::ExpandDims(maturity, -1);
  const Array difference =
      tz::Exp(-m.level * t * (u * u + 0.25) / 2) - tz::Exp(LogCharacteristic(m, u, t));
  const Array phase = u * tz::ExpandDims(tz::Log(strike), -1);
  const Array wave = tz::Real(difference) * tz::Cos(phase) + tz::Imag(difference) * tz::Sin(phase);
  return BlackCall(strike, maturity, tz::Sqrt(m.level)) +
         tz::Sqrt(strike) * tz::Sum(wave / (u * u + 0.25), -1) * (kStep / std::numbers::pi);
}

}  // namespace heston
