// SPDX-License-Identifier: Apache-2.0
// Times Vmap beside the plain ways to do the same work. Prints a JSON line for each case.

#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>

#include "models.h"

namespace control {
namespace {

namespace tz = tenzr;
using Clock = std::chrono::steady_clock;
using Function = std::function<Arrays(const Arrays&)>;
using tz::Array;

double MicrosSince(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

void Compare(const std::string& name, int64_t examples, const Function& mapped,
             const Function& plain, const Arrays& inputs) {
  const std::array ways = {tz::Jit(mapped), tz::Jit(plain)};
  const auto start = Clock::now();
  const Arrays results = ways[0](inputs);
  const double compile_ms = MicrosSince(start) / 1e3;
  const Arrays expected = ways[1](inputs);
  for (size_t i = 0; i < results.size(); ++i) {
    const auto norm = [](const Array& x) { return tz::linalg::Norm(tz::Flatten(x)); };
    if (!(norm(results[i] - expected[i]) <= 1e-8 * norm(expected[i])).Item<bool>())
      throw std::runtime_error(name + ": the two ways differ");
  }
  std::array<double, 2> best = {INFINITY, INFINITY};
  const int calls = examples < 100 ? 20 : 1;
  for (int turn = 0; turn < 6; ++turn) {
    for (const auto begin = Clock::now(); MicrosSince(begin) < 2e4;) {
      const auto before = Clock::now();
      for (int i = 0; i < calls; ++i) ways[turn % 2](inputs);
      best[turn % 2] = std::min(best[turn % 2], MicrosSince(before) / calls);
    }
  }
  std::cout << nlohmann::json{{"name", name},
                              {"examples", examples},
                              {"vmap_us", best[0]},
                              {"plain_us", best[1]},
                              {"compile_ms", compile_ms}}
            << std::endl;
}

void BesideScan(const Model& model, int64_t examples) {
  Arrays inputs;
  for (const Array& x : model.inputs) {
    const Array spread = 1 + Array::Arange(examples, x.dtype()) / (1000 * examples);
    inputs.push_back(tz::Vmap([&](const Array& factor) { return factor * x; })(spread));
  }
  const auto step = [&](std::tuple<> none, const Arrays& x) {
    return std::pair{none, model.function(x)};
  };
  const auto scanned = [&](const Arrays& x) { return tz::Scan(step, std::tuple<>(), x).second; };
  Compare(model.name, examples, tz::Vmap(model.function), scanned, inputs);
}

// The roots of f(x) = c, beside Newton's method on all of them at once, with no safeguard.
void BesideNewton(const std::string& name, Array (*f)(const Array&)) {
  constexpr int64_t kRoots = 10'000;
  const auto root = [=](const Arrays& c) {
    const auto residual = [&](const Array& x) { return f(x) - c[0]; };
    return Arrays{tz::solve::Root(residual, tz::OnesLike(c[0])).value};
  };
  const auto newton = [=](const Arrays& c) {
    const auto goes_on = [&](const Array& x) { return tz::Max(tz::Abs(f(x) - c[0])) > 1e-12; };
    const auto step = [&](const Array& x) {
      const auto [y, slope] = tz::Jvp(f, x, tz::OnesLike(x));
      return x - (y - c[0]) / slope;
    };
    return Arrays{tz::While(goes_on, step, tz::OnesLike(c[0]))};
  };
  const Array c = 1.5 + 3 * tz::random::Uniform(tz::random::Key(0), {kRoots});
  Compare(name, kRoots, tz::Vmap(root), newton, {c});
}

}  // namespace
}  // namespace control

int main(int argc, char** argv) try {
  namespace tz = tenzr;
  const tz::DefaultFloat doubles(tz::DType::kFloat64);
  const std::vector<std::string> only(argv + 1, argv + argc);
  const auto is_wanted = [&](const std::string& name) {
    return only.empty() || std::ranges::count(only, name) > 0;
  };
  for (const control::Model& model : control::Models()) {
    if (!is_wanted(model.name)) continue;
    for (const int64_t examples : {8, 1024}) control::BesideScan(model, examples);
  }
  if (!is_wanted("roots")) return 0;
  control::BesideNewton("cubic_root", [](const tz::Array& x) { return x * x * x + x; });
  control::BesideNewton("kepler_root", [](const tz::Array& x) { return x - 0.5 * tz::Sin(x); });
  control::BesideNewton("lambert_root", [](const tz::Array& x) { return x * tz::Exp(x); });
} catch (const std::exception& error) {
  std::cerr << "mapped: " << error.what() << "\n";
  return 1;
}
