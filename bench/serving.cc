// SPDX-License-Identifier: Apache-2.0
// Serves MiniLM requests of the given lengths in one way, several times over. serving.py runs it.

#include <unistd.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "tenzr/onnx/onnx.h"
#include "tenzr/tenzr.h"

namespace tz = tenzr;
using tz::Array;

int64_t ResidentMegabytes() {
  int64_t mapped = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE) / 1'000'000;
}

int main(int argc, char** argv) try {
  if (argc < 4) throw tz::Error("usage: serving MODEL jit|eager|compile_after|buckets LENGTH...");
  const std::string way = argv[2];
  auto start = std::chrono::steady_clock::now();
  const auto model = tz::onnx::Model::Load(argv[1]);
  const auto jitted =
      tz::Jit(model, {.math = tz::Math::kFast, .compile_after = way == "compile_after" ? 20 : 0});
  const auto serve = [&](int64_t length) {
    const int64_t padded = way == "buckets" ? (length + 31) / 32 * 32 : length;
    const Array positions = Array::Arange(padded, tz::DType::kInt64)(tz::kNewAxis);
    const std::vector inputs = {positions + 1000, tz::Astype(positions < length, tz::DType::kInt64),
                                0 * positions};
    return (way == "eager" ? model(inputs) : jitted(inputs))[0](0, tz::Slice{0, length});
  };

  nlohmann::json report;
  for (int pass = 0; pass < 3; ++pass) {
    double total = 0;
    for (int i = 3; i < argc; ++i)
      total += tz::Sum(tz::Square(serve(std::stoi(argv[i])))).Item<double>();
    const auto now = std::chrono::steady_clock::now();
    report["seconds"].push_back(
        std::chrono::duration<double>(now - std::exchange(start, now)).count());
    report["megabytes"].push_back(ResidentMegabytes());
    report["total"] = total;
  }
  std::cout << report << "\n";
} catch (const std::exception& error) {
  std::cerr << "serving: " << error.what() << "\n";
  return 1;
}
