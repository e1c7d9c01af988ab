// SPDX-License-Identifier: Apache-2.0
// Serves requests of changing sizes through plain Jit, three times over. serving.py runs it.

#include <chrono>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "tenzr/onnx/onnx.h"
#include "tenzr/tenzr.h"

namespace {

namespace tz = tenzr;
using tz::Array;
using Arrays = std::vector<Array>;

double Seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double Megabytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != field) {
  }
  status >> word;
  return 1.024e-3 * std::stod(word);
}

// As in serving_peer.py. The decoder's size is its position, and its cache is the last results.
Arrays InputsOf(const std::string& kind, int64_t size, const Arrays& last) {
  const Array positions = Array::Arange(size, tz::DType::kInt64)(tz::kNewAxis);
  if (kind == "minilm") return {positions + 1000, 0 * positions + 1, 0 * positions};
  if (kind == "resnet") return {Array::Ones({1, 3, size, 480 - size})};
  Arrays inputs = size == 1 ? Arrays(13, Array::Zeros({1, 12, 1, 64})) : last;
  inputs[0] = Array::Full({1, 1}, 1000 + size, tz::DType::kInt64);
  return inputs;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 5) throw tz::Error("usage: serving minilm|resnet|decoder MODEL strict|fast SIZE...");
  const tz::Math math = std::string_view(argv[3]) == "fast" ? tz::Math::kFast : tz::Math::kStrict;
  double start = Seconds();
  const auto model = tz::Jit(tz::onnx::Model::Load(argv[2]), {.math = math});
  nlohmann::json report;
  Arrays results;
  for (int pass = 0; pass < 3; ++pass) {
    double total = 0;
    for (int i = 4; i < argc; ++i) {
      const Arrays inputs = InputsOf(argv[1], std::stoi(argv[i]), results);
      const double before = Seconds();
      results = model(inputs);
      report["calls"][pass].push_back(Seconds() - before);
      if (pass == 0) report["megabytes"].push_back(Megabytes("VmRSS:"));
      total += tz::Sum(tz::Square(results[0])).Item<double>();
    }
    const double now = Seconds();
    report["seconds"].push_back(now - std::exchange(start, now));
    report["total"] = total;
  }
  report["peak"] = Megabytes("VmHWM:");
  std::cout << report << "\n";
} catch (const std::exception& error) {
  std::cerr << "serving: " << error.what() << "\n";
  return 1;
}
