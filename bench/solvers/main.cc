// SPDX-License-Identifier: Apache-2.0
// Times sparse derivatives, ODEs, roots, loops under reverse mode, and Number. Prints one JSON
// object.

#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>

#include "../../examples/collocation/problem.h"
#include "../control/peers.h"
#include "templated_arm.h"

namespace {

namespace tz = tenzr;
using nlohmann::json;
using tz::Array;
using Arrays = std::vector<Array>;

double Micros(const std::function<void()>& call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

// The best of three medians, each over 0.3 s of runs that are long enough for the clock.
double MedianMicros(const std::function<void()>& call) {
  call();
  const int repeats = Micros(call) < 10 ? 50 : 1;
  double best = INFINITY;
  for (int round = 0; round < 3; ++round) {
    std::vector<double> times;
    for (double total = 0; total < 3e5; total += times.back()) {
      times.push_back(Micros([&] {
        for (int i = 0; i < repeats; ++i) call();
      }));
    }
    std::ranges::sort(times);
    best = std::min(best, times[times.size() / 2] / repeats);
  }
  return best;
}

// Of a float64 function on one thread: its time, and its last result.
template <class F, class... Args>
json Timed(const F& f, const Args&... args) {
  const tz::Txpr program = tz::Trace(f, args...);
  tz::CompiledFunction code;
  const double compile_us = Micros([&] { code = tz::Compile(program, {.math = tz::Math::kFast}); });
  tz::Workspace work = code.MakeWorkspace();
  const std::vector<std::vector<double>> inputs = {args.template ToVector<double>()...};
  std::vector<std::vector<double>> outputs;
  for (const tz::ArrayType& type : program.OutputTypes())
    outputs.emplace_back(type.shape.NumElements());
  const std::vector<tz::CompiledFunction::Input> in(inputs.begin(), inputs.end());
  const std::vector<tz::CompiledFunction::Output> out(outputs.begin(), outputs.end());
  const double us = MedianMicros([&] { code.Run(work, in, out); });
  return {{"us", us}, {"compile_ms", compile_us / 1e3}, {"values", outputs.back()}};
}

Array Wave(int64_t n) { return tz::Sin(Array::Arange(1.0, static_cast<double>(n + 1))); }

template <class Derivative, class... Args>
json BesideCasadi(const control::Call& casadi, const Derivative& derivative, const Args&... args) {
  json row = Timed(derivative, args...);
  std::vector<double> values(collocation::kVariables * size_t{100});
  std::vector<const double*> in = {args.template View<double>().data()...};
  double* out = values.data();
  row["casadi_us"] = MedianMicros([&] { casadi(in.data(), &out); });
  row["casadi_norm"] = tz::linalg::Norm(Array::From(values)).Item<double>();
  row["passes"] = derivative.num_passes();
  return row;
}

json Collocation(const std::string& folder) {
  const Array x = Wave(collocation::kVariables), one(1.0),
              multipliers = Wave(collocation::kConstraints);
  return {{"jacobian", BesideCasadi(control::CasadiCall(folder, "jacobian"),
                                    tz::SparseJacobian(collocation::Constraints, x), x)},
          {"hessian", BesideCasadi(control::CasadiCall(folder, "hessian"),
                                   tz::SparseHessian(collocation::Lagrangian, x, one, multipliers),
                                   x, one, multipliers)}};
}

// The milliseconds to find and colour a band with one dense row, and the Hessian of a chain.
json Detection(int64_t n) {
  const auto band = [](const Array& x) {
    return tz::Concatenate(
        {tz::Roll(x, 1) * tz::Sin(x) - tz::Roll(x, -1), tz::ExpandDims(tz::Sum(x * x), 0)});
  };
  const auto chain = [](const Array& x) { return tz::Sum(tz::Square(tz::Roll(x, 1) - x * x)); };
  const Array x = Wave(n);
  return {Micros([&] { tz::SparseJacobian(band, x); }) / 1e3,
          Micros([&] { tz::SparseHessian(chain, x); }) / 1e3};
}

// The gradient of the sum of the solution at eleven times, for the parameters.
json Ode(const std::function<Arrays(const Array&, const Array&)>& rates,
         const std::vector<double>& start, const std::vector<double>& parameters, double end,
         bool stiff) {
  const auto loss = [&](const Array& p) {
    const auto f = [&](const Array&, const Array& y) { return tz::Stack(rates(y, p)); };
    return tz::Sum(tz::Square(tz::solve::Ode(f, Array::From(start), Array::Linspace(0, end, 11),
                                             {.rtol = 1e-8, .atol = 1e-10, .stiff = stiff})
                                  .value));
  };
  return Timed(tz::ValueAndGrad(loss), Array::From(parameters));
}

const std::vector<double> kLotka = {1.5, 1, 1, 3}, kRobertson = {0.04, 1e4, 3e7};

Arrays Lotka(const Array& y, const Array& p) {
  return {p[0] * y[0] - p[1] * y[0] * y[1], p[2] * y[0] * y[1] - p[3] * y[1]};
}

Arrays Robertson(const Array& y, const Array& p) {
  const Array first = p[1] * y[1] * y[2] - p[0] * y[0], third = p[2] * y[1] * y[1];
  return {first, -first - third, third};
}

json Odes() {
  return {{"lotka_volterra", Ode(Lotka, {10, 5}, kLotka, 15, false)},
          {"robertson", Ode(Robertson, {1, 0, 0}, kRobertson, 100, true)}};
}

// The value alone of smooth equations, at so many times.
json OdeValues() {
  using Rates = std::function<Array(const Array&, const Array&)>;
  const auto micros = [](const Rates& f, const Array& start, double end, int64_t count,
                         bool stiff = false) {
    const tz::solve::OdeOptions options = {.rtol = 1e-8, .atol = 1e-10, .stiff = stiff};
    const auto solved = [&](const Array& y0) {
      return tz::solve::Ode(f, y0, Array::Linspace(0, end, count), options).value;
    };
    return Timed(solved, start)["us"];
  };
  const Rates lotka = [](const Array&, const Array& y) {
    return tz::Stack(Lotka(y, Array::From(kLotka)));
  };
  const Rates robertson = [](const Array&, const Array& y) {
    return tz::Stack(Robertson(y, Array::From(kRobertson)));
  };
  const Rates pendulums = [](const Array&, const Array& y) {
    return tz::Stack({y[1], -tz::Sin(y[0])});
  };
  const Rates orbit = [](const Array&, const Array& y) {
    return tz::Stack({y[1], -y[0] / tz::Pow(tz::linalg::Norm(y[0]), 3)});
  };
  return {
      {"lotka_volterra", micros(lotka, Array::From<double>({10, 5}), 15, 11)},
      {"lotka_volterra_1000_times", micros(lotka, Array::From<double>({10, 5}), 15, 1000)},
      {"orbit", micros(orbit, tz::Reshape(Array::From<double>({1, 0, 0, 1.2}), {2, 2}), 50, 11)},
      {"pendulums_500", micros(pendulums, tz::Reshape(Wave(1000), {2, 500}), 15, 11)},
      {"robertson", micros(robertson, Array::From<double>({1, 0, 0}), 100, 11, true)}};
}

// The volatilities of 100,000 calls on a price of 100. solver_peers.py has the twin.
json ImpliedVolatilities() {
  const Array count = Array::Arange(1.0, 100'001.0);
  const Array strikes = 100 + 20 * tz::Sin(count), years = 1.125 + 0.875 * tz::Sin(2.3 * count);
  const auto call = [](const Array& volatility, const Array& strike, const Array& time) {
    const auto normal = [](const Array& x) { return tz::Erfc(x * -std::sqrt(0.5)) / 2; };
    const Array spread = volatility * tz::Sqrt(time);
    const Array above = (tz::Log(100 / strike) + 0.02 * time) / spread + spread / 2;
    return 100 * normal(above) - strike * tz::Exp(-0.02 * time) * normal(above - spread);
  };
  const auto implied = [&](const Array& price, const Array& strike, const Array& time) {
    const auto excess = [&](const Array& volatility) {
      return call(volatility, strike, time) - price;
    };
    const auto [value, converged, steps] = tz::solve::RootBetween(excess, 0.001, 5.0);
    return tz::Where(converged, value, NAN);
  };
  const Array truth = 0.35 + 0.25 * tz::Sin(3.7 * count);
  json row = Timed(implied, call(truth, strikes, years), strikes, years);
  row["error"] = tz::Max(tz::Abs(Array::From(row["values"].get<std::vector<double>>()) - truth))
                     .Item<double>();
  row.erase("values");
  return row;
}

// The microseconds for the gradient of 10,000 steps of so many pendulums, by While and by Scan.
json Loops(int64_t n) {
  using Pair = std::pair<Array, Array>;
  const auto swing = [](const Array& x, const tz::Operand& steps) {
    const auto step = [](const Array&, const Pair& now) {
      const Array speed = now.second - 1e-3 * tz::Sin(now.first);
      return Pair{now.first + 1e-3 * speed, speed};
    };
    return tz::Sum(tz::For(0, steps, step, Pair{x, x}).first);
  };
  const auto by_while = [&](const Array& x, const Array& steps) {
    return swing(x, tz::Astype(steps, tz::DType::kInt32));
  };
  return {Timed(tz::Grad(by_while), Wave(n), Array(1e4))["us"],
          Timed(tz::Grad([&](const Array& x) { return swing(x, 10'000); }), Wave(n))["us"]};
}

json Numbers() {
  const Array q = Wave(arm::kJoints);
  return {Timed(TemplatedTorques, q, 2 * q, 3 * q), Timed(arm::Torques, q, 2 * q, 3 * q)};
}

// Of an op on Numbers under an eager Grad, with its share of the backward pass.
double NanosOfEagerOp() {
  constexpr int kSteps = 10'000, kOpsInStep = 5;
  const auto gradient = tz::Grad([](const Array& x) {
    const std::vector<tz::Number> v = tz::ToNumbers(x);
    tz::Number y = v[0];
    for (int i = 0; i < kSteps; ++i) y = sin(y * v[1] + v[2]) / 2 - v[3];
    return Array(y);
  });
  const Array x = Wave(4);
  return 1e3 * MedianMicros([&] { gradient(x); }) / (kSteps * kOpsInStep);
}

}  // namespace

// Takes the folder where solver_peers.py has written CasADi's libraries, or one part that needs
// none.
int main(int argc, char** argv) try {
  if (argc != 2) throw tz::Error("usage: solvers FOLDER | odes | ode_values | volatilities");
  const tz::DefaultFloat precise(tz::DType::kFloat64);
  const std::map<std::string, json (*)()> parts = {
      {"odes", Odes}, {"ode_values", OdeValues}, {"volatilities", ImpliedVolatilities}};
  if (parts.contains(argv[1])) {
    std::cout << parts.at(argv[1])() << "\n";
    return 0;
  }
  std::cout << json{
      {"collocation", Collocation(argv[1])},
      {"detection", {{"100000", Detection(100'000)}, {"1000000", Detection(1'000'000)}}},
      {"loops", {{"1", Loops(1)}, {"16", Loops(16)}, {"1024", Loops(1024)}}},
      {"numbers", Numbers()},
      {"eager_op_ns", NanosOfEagerOp()}};
} catch (const std::exception& error) {
  std::cerr << "solvers: " << error.what() << "\n";
  return 1;
}
