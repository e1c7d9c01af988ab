// SPDX-License-Identifier: Apache-2.0
// Calibrates Heston's model to quotes of implied volatility, and plots the smiles that it gives.

#include <cstdio>

#include "../plot.h"
#include "model.h"

namespace tz = tenzr;
using heston::Model;
using tz::Array;

constexpr double kQuoteNoise = 0.002;

Model ModelOf(double variance, double reversion, double level, double vol_of_vol,
              double correlation) {
  return {Array(variance), Array(reversion), Array(level), Array(vol_of_vol), Array(correlation)};
}

// The root has derivatives for the model, so a fit can work on volatilities directly.
Array ImpliedVolatility(const Model& model, const Array& strike, const Array& maturity) {
  const Array price = heston::Call(model, strike, maturity);
  const auto excess = [&](const Array& volatility) {
    return heston::BlackCall(strike, maturity, volatility) - price;
  };
  return tz::solve::RootBetween(excess, 0.01, 2.0).value;
}

void Print(const char* name, const Model& model) {
  std::printf("%-10s", name);
  for (const Array& value : tz::TreeLeaves(model)) std::printf("%12.4f", value.Item<double>());
  std::printf("\n");
}

// Takes the path of the plot.
int main(int argc, char** argv) try {
  const tz::DefaultFloat precise(tz::DType::kFloat64);
  const Array maturities = Array::From({0.25, 1.0, 3.0}, {3, 1});
  // For each maturity, strikes within about one and a half standard deviations.
  const auto strikes = [&](int count) {
    return tz::Exp(Array::Linspace(-0.35, 0.25, count) * tz::Sqrt(maturities));
  };
  // The quotes are made up: a known model's volatilities, with noise.
  const Model truth = ModelOf(0.03, 1.5, 0.05, 0.6, -0.7);
  const Array quoted = strikes(13);
  const Array quotes = tz::Jit(ImpliedVolatility)(truth, quoted, maturities) +
                       kQuoteNoise * tz::random::Normal(tz::random::Key(0), quoted.shape());

  const auto calibrate = tz::Jit([&](const Model& guess) {
    const auto misses = [&](const Model& model) {
      return ImpliedVolatility(model, quoted, maturities) - quotes;
    };
    return tz::solve::LeastSquaresWithin(misses, guess, ModelOf(0.005, 0.1, 0.005, 0.05, -0.95),
                                         ModelOf(1, 10, 1, 2, 0.95));
  });
  const auto fit = calibrate(ModelOf(0.06, 1, 0.06, 0.3, -0.3));
  if (!fit.converged) throw tz::Error("the fit did not converge");

  std::printf("%-10s%12s%12s%12s%12s%12s\n", "", "variance", "reversion", "level", "vol of vol",
              "correlation");
  Print("true", truth);
  Print("fitted", fit.value);
  const Array misses = tz::Jit(ImpliedVolatility)(fit.value, quoted, maturities) - quotes;
  std::printf("%d steps; the root mean square miss is %.4f, and the noise %.4f\n",
              fit.steps.Item<int>(), tz::Sqrt(tz::Mean(tz::Square(misses))).Item<double>(),
              kQuoteNoise);

  const Array grid = strikes(60), smiles = tz::Jit(ImpliedVolatility)(fit.value, grid, maturities);
  plot::Figure figure;
  for (int i = 0; i < 3; ++i) {
    std::ostringstream title;
    title << "Implied volatility at maturity " << maturities[i].Item<double>()
          << ": quotes, and the fitted model";
    figure.Chart(title.str(), "Strike over forward", grid[i],
                 tz::Concatenate({smiles[i], quotes[i]}));
    figure.Line(grid[i], smiles[i], plot::kBlue);
    figure.Dots(quoted[i], quotes[i], plot::kOrange);
  }
  const char* path = argc > 1 ? argv[1] : "heston.svg";
  figure.Save(path);
  std::printf("wrote %s\n", path);
} catch (const std::exception& error) {
  std::fprintf(stderr, "heston: %s\n", error.what());
  return 1;
}
