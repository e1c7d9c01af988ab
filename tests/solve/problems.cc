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

// Takes the solver's name, the function's StableHLO, and an .npy file of the start. For an ODE,
// another file has the times, and then come rtol and atol.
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
  const auto [value, converged, steps] = tz::Jit(solve)(tz::io::LoadNpy(words.at(2)));
  std::cout << converged.Item<int>() << ' ' << steps.Item<int>() << std::setprecision(17);
  for (const double number : value.ToVector<double>()) std::cout << ' ' << number;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
