// SPDX-License-Identifier: Apache-2.0
// Swings a pole up by pushing its cart: L-BFGS on the gradient of a simulation.

#include <tenzr/tenzr.h>

#include <cstdio>
#include <numbers>

#include "../plot.h"

namespace tz = tenzr;
using std::numbers::pi;
using tz::Array;

constexpr double kCartMass = 1, kPoleMass = 0.3, kLength = 0.5, kGravity = 9.81;
constexpr int kSteps = 50;
constexpr double kDt = 0.04;

// A state is the cart's position, the pole's angle from hanging down, and the speed of each.
Array Rates(const Array& state, const Array& force) {
  const Array sin = tz::Sin(state[1]), cos = tz::Cos(state[1]), spin = state[3];
  const Array acceleration = (force + kPoleMass * sin * (kLength * spin * spin + kGravity * cos)) /
                             (kCartMass + kPoleMass * sin * sin);
  return tz::Stack(
      {state[2], spin, acceleration, -(acceleration * cos + kGravity * sin) / kLength});
}

// The state after each step of the classical Runge-Kutta method, starting at rest.
Array Simulate(const Array& forces) {
  const auto step = [](const Array& state, const Array& force) {
    const Array k1 = Rates(state, force);
    const Array k2 = Rates(state + kDt / 2 * k1, force);
    const Array k3 = Rates(state + kDt / 2 * k2, force);
    const Array k4 = Rates(state + kDt * k3, force);
    const Array next = state + kDt / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
    return std::pair{next, next};
  };
  return tz::Scan(step, Array::Zeros({4}, forces.dtype()), forces).second;
}

// How far the last state is from standing upright and still, where the cart began.
Array Miss(const Array& forces) {
  return Simulate(forces)[-1] - Array::From<double>({0, pi, 0, 0});
}

Array Effort(const Array& forces) { return kDt * tz::Sum(forces * forces); }

// One round of the augmented Lagrangian method: minimises the effort plus a price and a penalty for
// missing, and then raises the price by what is still missed.
std::pair<Array, Array> Improve(const Array& guess, const Array& prices) {
  constexpr double kPenalty = 500;
  const auto cost = [&](const Array& forces) {
    const Array miss = Miss(forces);
    return Effort(forces) + tz::Sum(prices * miss + kPenalty / 2 * miss * miss);
  };
  const Array forces =
      tz::optim::Lbfgs{.memory = 20, .tolerance = 1e-4}.Minimize(guess, cost).first;
  return {forces, prices + kPenalty * Miss(forces)};
}

void Plot(const Array& forces, const Array& states, const std::string& path) {
  const Array time = kDt * Array::Arange(1, kSteps + 1, tz::DType::kFloat64);
  const Array cart = states(tz::kAll, 0), angle = states(tz::kAll, 1);
  const Array tip_x = cart + kLength * tz::Sin(angle), tip_y = -kLength * tz::Cos(angle);
  plot::Figure figure;
  figure.Chart("The pole at each step, and the path of its tip (m)", "position (m)",
               Array::From<double>({-1.8, 1.8}), tip_y);
  for (int i = 0; i < kSteps; ++i) {
    figure.Line(tz::Stack({cart[i], tip_x[i]}), tz::Stack({0 * tip_y[i], tip_y[i]}), plot::kGrey,
                i + 1 == kSteps ? 4 : 0.5);
  }
  figure.Line(tip_x, tip_y, plot::kOrange);
  figure.Chart("Angle from hanging down (degrees)", "time (s)", time, angle * 180 / pi);
  figure.Line(time, angle * 180 / pi, plot::kOrange);
  figure.Chart("Force on the cart (N)", "time (s)", time, forces);
  figure.Line(time, forces, plot::kBlue);
  figure.Save(path);
}

// Takes the path of the plot.
int main(int argc, char** argv) try {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) throw tz::Error("usage: trajectory [PLOT.svg]");
  const auto improve = tz::Jit(Improve);
  Array forces = Array::Zeros({kSteps}, tz::DType::kFloat64);
  Array prices = Array::Zeros({4}, tz::DType::kFloat64);
  for (int round = 1; round <= 12; ++round) {
    std::tie(forces, prices) = improve(forces, prices);
    std::printf("round %d: effort %.3f, miss %.1e\n", round, Effort(forces).Item<double>(),
                tz::linalg::Norm(Miss(forces)).Item<double>());
  }
  const Array states = Simulate(forces);
  std::printf("final angle: %.2f degrees\n", states(-1, 1).Item<double>() * 180 / pi);
  std::printf("forces:");
  for (const double force : forces.ToVector<double>()) std::printf(" %.3f", force);
  const std::string path = argc > 1 ? argv[1] : "trajectory.svg";
  Plot(forces, states, path);
  std::printf("\nwrote %s\n", path.c_str());
} catch (const tz::Error& error) {
  std::fprintf(stderr, "trajectory: %s\n", error.what());
  return 1;
}
