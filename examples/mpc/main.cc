// SPDX-License-Identifier: Apache-2.0
// Model-predictive control of an arm: one iLQR iteration in each tick, without allocating.

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "../plot.h"
#include "ilqr.h"

namespace tz = tenzr;
using arm::kHorizon, arm::kJoints;
using tz::Array;

constexpr int kTicks = 200, kPushedAt = 100;

using State = std::array<double, 2 * size_t{kJoints}>;
using Plan = std::array<double, size_t{kHorizon} * kJoints>;

void Plot(const Array& errors, const Array& micros, const std::string& path) {
  const Array time = arm::kDt * Array::Arange(kTicks, tz::DType::kFloat64);
  plot::Figure figure;
  figure.Chart("Each joint's distance from its goal (rad), with a push after 1 s", "time (s)", time,
               errors);
  for (int joint = 0; joint < kJoints; ++joint)
    figure.Line(time, errors(tz::kAll, joint), plot::kBlue);
  figure.Chart("Time to compute a tick (microseconds)", "time (s)", time,
               tz::Stack({0 * micros, micros}));
  figure.Line(time, micros, plot::kOrange);
  figure.Save(path);
}

// Takes the path of the plot.
int main(int argc, char** argv) try {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) throw tz::Error("usage: mpc [PLOT.svg]");
  const auto like = [](const tz::Shape& shape) { return Array::Zeros(shape, tz::DType::kFloat64); };
  const Array x = like({2 * kJoints});
  const tz::CompiledFunction tick =
      tz::Compile(tz::Trace(arm::Tick, x, like({kHorizon, kJoints}), x), {.math = tz::Math::kFast});
  const tz::CompiledFunction simulate = tz::Compile(tz::Trace(arm::Step, x, like({kJoints})));
  tz::Workspace tick_work = tick.MakeWorkspace(), simulate_work = simulate.MakeWorkspace();

  const State goal = {0.6, 0.5, -0.4, -0.9, 0.3, 0.7, -0.5};
  State state = {}, next = {};
  Plan guess = {}, next_guess = {};
  std::array<double, kJoints> torques = {};
  std::vector<double> errors, micros;
  for (int i = 0; i < kTicks; ++i) {
    if (i == kPushedAt) state[kJoints + 1] += 4;
    const auto start = std::chrono::steady_clock::now();
    tick.Run(tick_work, {state, guess, goal}, {torques, next_guess});
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    simulate.Run(simulate_work, {state, torques}, {next});
    state = next;
    guess = next_guess;
    micros.push_back(took.count());
    for (int joint = 0; joint < kJoints; ++joint) errors.push_back(state[joint] - goal[joint]);
  }

  const Array error_table = Array::From<double>(errors, {kTicks, kJoints});
  const std::string path = argc > 1 ? argv[1] : "mpc.svg";
  Plot(error_table, Array::From<double>(micros), path);
  std::ranges::sort(micros);
  std::printf("final error: %.4f rad\n", tz::Max(tz::Abs(error_table[-1])).Item<double>());
  std::printf("a tick takes %.0f microseconds, and at most %.0f\n", micros[kTicks / 2],
              micros.back());
  std::printf("wrote %s\n", path.c_str());
} catch (const tz::Error& error) {
  std::fprintf(stderr, "mpc: %s\n", error.what());
  return 1;
}
