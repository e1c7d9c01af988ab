// SPDX-License-Identifier: Apache-2.0
// Fits a Gaussian process by following its likelihood's gradient through a Cholesky factor.

#include <tenzr/tenzr.h>

#include <cstdio>
#include <numbers>

#include "../plot.h"

namespace tz = tenzr;
using tz::Array;

// As logarithms, which keeps them positive.
struct Hyperparameters {
  Array amplitude, length, noise;
};
TENZR_TREE(Hyperparameters, amplitude, length, noise);

constexpr tz::DType kDouble = tz::DType::kFloat64;
constexpr int kPoints = 60;
constexpr double kNoise = 0.15;

Array Truth(const Array& x) { return tz::Sin(2 * x) + 0.3 * x; }

Array Covariance(const Hyperparameters& h, const Array& x, const Array& y) {
  const Array distance = (x(tz::kAll, tz::kNewAxis) - y) / tz::Exp(h.length);
  return tz::Exp(2 * h.amplitude - distance * distance / 2);
}

// L, where L L^T is the covariance of noisy readings at x.
Array Factor(const Hyperparameters& h, const Array& x) {
  return tz::linalg::Cholesky(Covariance(h, x, x) + tz::Exp(2 * h.noise) * Array::Eye(kPoints));
}

Array Whiten(const Array& factor, const Array& values) {
  return tz::linalg::SolveTriangular(factor, values, {.lower = true});
}

Array LogLikelihood(const Hyperparameters& h, const Array& x, const Array& y) {
  const Array factor = Factor(h, x);
  return -tz::Sum(tz::Square(Whiten(factor, y))) / 2 - tz::Sum(tz::Log(tz::Diag(factor))) -
         kPoints * std::log(2 * std::numbers::pi) / 2;
}

// The mean and standard deviation of the curve at `grid`, given the readings.
std::pair<Array, Array> Predict(const Hyperparameters& h, const Array& x, const Array& y,
                                const Array& grid) {
  const Array factor = Factor(h, x);
  const Array shared = Whiten(factor, Covariance(h, x, grid));
  return {tz::Matmul(Whiten(factor, y), shared),
          tz::Sqrt(tz::Exp(2 * h.amplitude) - tz::Sum(shared * shared, 0))};
}

// Takes the path of the plot.
int main(int argc, char** argv) try {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-'))
    throw tz::Error("usage: gaussian_process [PLOT.svg]");
  // Noisy readings between -4 and 4, with a gap between -1 and 1.
  const auto [x_key, noise_key] = tz::random::Split<2>(tz::random::Key(0));
  const Array spread = 6 * tz::random::Uniform(x_key, {kPoints}, kDouble) - 3;
  const Array x = spread + tz::Sign(spread);
  const Array y = Truth(x) + kNoise * tz::random::Normal(noise_key, {kPoints}, kDouble);

  const auto loss = [&](const Hyperparameters& h) { return -LogLikelihood(h, x, y); };
  const auto fit =
      tz::Jit([&](const Hyperparameters& h) { return tz::optim::Lbfgs().Minimize(h, loss); });
  const Hyperparameters guess{Array(0.0), Array(0.0), Array(0.0)};
  const auto [fitted, search] = fit(guess);

  const Array grid = Array::Linspace(-5, 5, 200, kDouble);
  const auto [mean, deviation] = Predict(fitted, x, y, grid);
  const Array low = mean - 2 * deviation, high = mean + 2 * deviation;
  std::printf("log likelihood: %.2f, then %.2f after %d steps\n", -loss(guess).Item<double>(),
              -search.loss.Item<double>(), search.step.Item<int>());
  std::printf("amplitude: %.3f\n", tz::Exp(fitted.amplitude).Item<double>());
  std::printf("length: %.3f\n", tz::Exp(fitted.length).Item<double>());
  std::printf("noise: %.3f (truly %.3f)\n", tz::Exp(fitted.noise).Item<double>(), kNoise);
  std::printf("inside the band: %.0f%% of the true curve\n",
              100 * tz::Mean((low < Truth(grid)) & (Truth(grid) < high)).Item<double>());

  plot::Figure figure;
  figure.Chart("Readings (dots), the true curve (orange), and the fit with two deviations (blue)",
               "x", grid, tz::Stack({low, high}));
  figure.Band(grid, low, high, plot::kBlue);
  figure.Line(grid, Truth(grid), plot::kOrange);
  figure.Line(grid, mean, plot::kBlue);
  figure.Dots(x, y, plot::kGrey);
  const std::string path = argc > 1 ? argv[1] : "gaussian_process.svg";
  figure.Save(path);
  std::printf("wrote %s\n", path.c_str());
} catch (const tz::Error& error) {
  std::fprintf(stderr, "gaussian_process: %s\n", error.what());
  return 1;
}
