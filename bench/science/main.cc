// SPDX-License-Identifier: Apache-2.0
// Runs calls of the scientific library that a file lists, and may time them. science_calls.py
// drives it.

#include <tenzr/tenzr.h>

#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>

#include "functions.h"

namespace {

namespace tz = tenzr;
using bench::Arrays;
using Function = std::function<Arrays(const Arrays&)>;

// The slope of the first result's sum, for one operand.
Function SlopeOf(const Function& f, size_t operand) {
  return [=](const Arrays& x) {
    const auto total = [&](const tz::Array& moved) {
      Arrays operands = x;
      operands.at(operand) = moved;
      return tz::Sum(f(operands)[0]);
    };
    return Arrays{tz::Grad(total)(x.at(operand))};
  };
}

double MedianMicros(const Function& f, const Arrays& x, double seconds) {
  std::vector<double> times;
  for (double total = 0; total < 1e6 * seconds || times.size() < 3; total += times.back()) {
    const auto start = std::chrono::steady_clock::now();
    f(x);
    times.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
            .count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw tz::Error("usage: science CALLS.safetensors RESULTS.safetensors SECONDS");
  const tz::io::NamedArrays operands = tz::io::LoadSafetensors(argv[1]);
  const double seconds = std::stod(argv[3]);
  tz::io::NamedArrays results;
  for (const auto& call :
       nlohmann::json::parse(tz::io::LoadSafetensorsMetadata(argv[1]).at("calls"))) {
    const std::string id = call["id"], mode = call["mode"];
    Function f = bench::ScienceFunctions().at(call["name"]);
    for (const size_t operand : call["slopes"]) f = SlopeOf(f, operand);
    if (mode != "eager") f = tz::Jit(f, {.backend = mode});
    Arrays x;
    while (operands.contains(id + std::to_string(x.size())))
      x.push_back(operands.at(id + std::to_string(x.size())));
    for (size_t i = 0; const tz::Array& y : f(x)) {
      // The format has no complex128.
      results[id + std::to_string(i++)] =
          IsComplex(y.dtype()) ? tz::Stack({tz::Real(y), tz::Imag(y)}) : y;
    }
    if (seconds > 0) results[id + "us"] = tz::Array(MedianMicros(f, x, seconds));
  }
  tz::io::SaveSafetensors(argv[2], results);
} catch (const std::exception& error) {
  std::cerr << "science: " << error.what() << "\n";
  return 1;
}
