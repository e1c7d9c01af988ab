// SPDX-License-Identifier: Apache-2.0
// Solves a standard problem whose function JAX has exported, and prints what against_scipy_test.py
// checks.

#include <fstream>
#include <iomanip>
#include <iostream>

#include "support/arrays.h"
#include "tenzr/solve/solve.h"

namespace tz = tenzr;
using tz::Array;

void Print(const tz::solve::Result<Array>& result) {
  std::cout << result.converged.Item<int>() << ' ' << result.steps.Item<int>()
            << std::setprecision(17);
  for (const double number : result.value.ToVector<double>()) std::cout << ' ' << number;
  std::cout << '\n';
}

// Each row of `cases` has a start, then a scale and a shift for each unknown, then a weight and an
// offset for each residual, and last a constant residual for a fit. rescaled_problems.py makes
// them.
void SolveRescaled(bool is_fit, const tz::Txpr& program, const Array& cases) {
  const int64_t n = program.InputTypes()[0].shape.Dim(0), m = program.OutputTypes()[0].shape.Dim(0);
  const auto solve = tz::Jit([&](const Array& row) {
    const std::vector<Array> parts = tz::Split(row, {n, 2 * n, 3 * n, 3 * n + m, 3 * n + 2 * m});
    const auto f = [&](const Array& x) {
      return parts[3] * (tz::Eval(program, {(x - parts[2]) / parts[1]})[0] + parts[4] - parts[4]);
    };
    const auto with_constant = [&](const Array& x) { return std::pair{f(x), parts[5]}; };
    return is_fit ? tz::solve::LeastSquares(with_constant, parts[0]) : tz::solve::Root(f, parts[0]);
  });
  for (const Array& row : tz::Unstack(cases)) Print(solve(row));
}

// `f` takes the pair of x and a parameter, and `given` has that parameter and the limits. The value
// is the integral, then its derivative for the parameter in both modes, and then for each limit.
tz::solve::Result<Array> Integrated(const std::function<Array(const Array&)>& f,
                                    const Array& given) {
  const auto solve = [&](const Array& p, const Array& a, const Array& b) {
    return tz::solve::Quad([&](const Array& x) { return f(tz::Stack({x, p})); }, a, b,
                           {.rtol = 1e-8});
  };
  const auto area = [&](const Array& p, const Array& a, const Array& b) {
    return solve(p, a, b).value;
  };
  const Array p = given[0], a = given[1], b = given[2];
  tz::solve::Result<Array> result = solve(p, a, b);
  result.value = tz::Stack({result.value, tz::Grad(area)(p, a, b), tz::JacFwd(area)(p, a, b),
                            tz::Grad<1>(area)(p, a, b), tz::Grad<2>(area)(p, a, b)});
  return result;
}

// Takes the solver's name, the function's StableHLO, and an .npy file of the start or of cases. For
// an ODE, another file has the times, and then come rtol and atol.
int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string text = (std::ostringstream() << std::ifstream(words.at(1)).rdbuf()).str();
  const tz::Txpr program = tz::FromStablehlo(text);
  const auto f = [&](const Array& x) { return tz::Eval(program, {x})[0]; };
  const auto solve = [&](const Array& start) {
    if (words[0] == "root") return tz::solve::Root(f, start);
    if (words[0] == "fit") return tz::solve::LeastSquares(f, start);
    return tz::solve::Ode([&](const Array&, const Array& y) { return f(y); }, start,
                          tz::io::LoadNpy(words.at(3)),
                          {.rtol = std::stod(words.at(4)),
                           .atol = std::stod(words.at(5)),
                           .stiff = words[0] == "stiff"});
  };
  const Array input = tz::io::LoadNpy(words.at(2));
  if (input.shape().Rank() == 2) {
    SolveRescaled(words[0] == "fit", program, input);
  } else if (words[0] == "quad") {
    Print(Integrated(f, input));
  } else {
    Print(tz::Jit(solve)(input));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
