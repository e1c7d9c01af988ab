// SPDX-License-Identifier: Apache-2.0
// A call option's sensitivities, by differentiating a Monte Carlo price and Black-Scholes' formula.

#include <tenzr/tenzr.h>

#include <cstdio>
#include <numbers>

namespace tz = tenzr;
using tz::Array;

struct Market {
  Array spot, volatility, rate, years;
};
TENZR_TREE(Market, spot, volatility, rate, years);

constexpr double kStrike = 105;
constexpr int kBatches = 64, kPaths = 1 << 16;

Array NormalCdf(const Array& x) { return tz::Erfc(-x / std::numbers::sqrt2) / 2; }

Array BlackScholes(const Market& m) {
  const Array spread = m.volatility * tz::Sqrt(m.years);
  const Array d1 = (tz::Log(m.spot / kStrike) + m.rate * m.years) / spread + spread / 2;
  return m.spot * NormalCdf(d1) - kStrike * tz::Exp(-m.rate * m.years) * NormalCdf(d1 - spread);
}

Array MonteCarlo(const Market& m, const tz::random::Key& key) {
  const Array spread = m.volatility * tz::Sqrt(m.years);
  const Array shocks = tz::random::Normal(key, {kPaths}, tz::DType::kFloat64);
  const Array last = m.spot * tz::Exp(m.rate * m.years + spread * (shocks - spread / 2));
  // The payoff max(last - strike, 0) is straight on both sides of its kink, so every path would
  // report a gamma of 0. Rounding the kink off over a few cents lets the paths near it tell.
  constexpr double kRounding = 0.1;
  const Array payoff = kRounding * tz::nn::Softplus((last - kStrike) / kRounding);
  return tz::Exp(-m.rate * m.years) * tz::Mean(payoff);
}

constexpr const char* kNames[] = {"price", "delta", "gamma", "vega", "rho", "theta"};

// One backward pass gives every first derivative, and a forward pass over it gives gamma.
Array Greeks(const auto& price, const Market& market) {
  Market along_spot = tz::TreeMap(tz::ZerosLike, market);
  along_spot.spot += 1;
  const auto [first, second] = tz::Jvp(tz::ValueAndGrad(price), market, along_spot);
  const auto& [value, slope] = first;
  return tz::Stack(
      {value, slope.spot, second.second.spot, slope.volatility, slope.rate, -slope.years});
}

int main() {
  const Market market{Array(100.0), Array(0.2), Array(0.03), Array(1.0)};
  const auto one_batch = [&](const tz::random::Key& key) {
    return Greeks([&](const Market& m) { return MonteCarlo(m, key); }, market);
  };
  const Array batches =
      tz::Jit(tz::Vmap(one_batch))(tz::random::Split(tz::random::Key(0), kBatches));
  const Array estimates = tz::Mean(batches, 0);
  const Array errors = tz::Std(batches, 0, {.ddof = 1}) / std::sqrt(kBatches);
  const Array exact = Greeks(BlackScholes, market);

  std::printf("%-6s %12s %15s %14s\n", "", "Monte Carlo", "standard error", "Black-Scholes");
  for (int i = 0; i < std::ssize(kNames); ++i) {
    std::printf("%-6s %12.6f %15.6f %14.6f\n", kNames[i], estimates[i].Item<double>(),
                errors[i].Item<double>(), exact[i].Item<double>());
  }
}
