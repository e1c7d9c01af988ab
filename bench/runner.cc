// SPDX-License-Identifier: Apache-2.0
// Times one workload.

#include "runner.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "tenzr/frontend/placement.h"
#include "tenzr/frontend/trace.h"
#include "tenzr/io/io.h"
#include "tenzr/stablehlo/stablehlo.h"
#include "tenzr/transforms/jit.h"

namespace bench {
namespace {

namespace tz = tenzr;

template <class F>
double SecondsOf(const F& f) {
  const auto start = std::chrono::steady_clock::now();
  f();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void Save(const std::filesystem::path& folder, const Arrays& arrays) {
  std::filesystem::create_directories(folder);
  for (size_t i = 0; i < arrays.size(); ++i) {
    tz::io::SaveNpy(folder / (std::to_string(i) + ".npy"), arrays[i]);
  }
}

}  // namespace

void Measure(const Workload& workload, bool compiles, const Options& options) {
  Arrays inputs = workload.inputs(options.scale);
  const tz::Math math = options.math == "fast" ? tz::Math::kFast : tz::Math::kStrict;
  const auto jitted = tz::Jit(workload.function, {.backend = options.backend, .math = math});
  const auto call = [&] { return tz::Wait(compiles ? jitted(inputs) : workload.function(inputs)); };
  nlohmann::ordered_json row = {{"name", workload.name}};
  if (compiles) {
    inputs = tz::DevicePut(inputs, tz::Devices(options.backend)[0]);
    row["compile_ms"] = 1e3 * SecondsOf([&] { jitted.Compile(inputs); });
  }
  tz::ResetPeakMemory();
  const int64_t held = tz::HostMemoryUse().live_bytes;
  Arrays results = call();
  row["peak_bytes"] = tz::HostMemoryUse().peak_bytes - held;
  if (!options.save.empty()) {
    Save(options.save / "inputs", inputs);
    Save(options.save / workload.name, results);
  }
  if (!options.save.empty() && compiles) {
    std::ofstream(options.save / (workload.name + ".mlir"))
        << tz::ToStablehlo(tz::Trace(workload.function, inputs));
  }
  results.clear();
  std::vector<double> times;
  // Reading the clock would be a tenth of the shortest calls, so those are timed several at once.
  const int batch = SecondsOf(call) < 5e-5 ? 16 : 1;
  for (double total = 0; total < options.seconds || times.size() < 3;) {
    const double seconds = SecondsOf([&] {
      for (int i = 0; i < batch; ++i) call();
    });
    total += seconds;
    times.push_back(seconds / batch);
  }
  std::ranges::sort(times);
  row["median_us"] = 1e6 * times[times.size() / 2];
  std::cout << row << '\n' << std::flush;
}

}  // namespace bench
