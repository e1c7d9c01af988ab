// SPDX-License-Identifier: Apache-2.0
// tenzr run, bench and devices.

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>

#include "backend/backend.h"
#include "common/format.h"
#include "io/file.h"
#include "load.h"
#include "tenzr/frontend/placement.h"
#include "tenzr/io/io.h"
#include "tenzr/transforms/profile.h"

namespace tenzr::cli {
namespace {

using Arrays = std::vector<Array>;
using Clock = std::chrono::steady_clock;

constexpr size_t kMinCalls = 3;
// Bounds the memory that the timings take.
constexpr size_t kMaxCalls = 10'000'000;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

auto JitProgram(const Loaded& loaded, const Options& options) {
  return Jit(loaded.function, {.backend = options.backend,
                               .threads = options.threads,
                               .math = options.math,
                               .precision = options.precision});
}

// The seconds that each call took, ascending.
template <class F>
std::vector<double> TimeCalls(double seconds, const F& call) {
  call();
  std::vector<double> times;
  const Clock::time_point begin = Clock::now();
  while (times.size() < kMinCalls || (SecondsSince(begin) < seconds && times.size() < kMaxCalls)) {
    const Clock::time_point start = Clock::now();
    call();
    times.push_back(SecondsSince(start));
  }
  std::ranges::sort(times);
  return times;
}

nlohmann::json RowsAsJson(const ProfileTable& table) {
  nlohmann::json rows = nlohmann::json::array();
  for (const ProfileTable::Row& row : table.rows) {
    rows.push_back({{"ops", row.ops},
                    {"scopes", row.scopes},
                    {"runs", row.runs},
                    {"us", 1e6 * row.seconds},
                    {"percent", row.percent},
                    {"flops", row.flops},
                    {"bytes", row.bytes}});
  }
  return rows;
}

}  // namespace

void Run(const Options& options) {
  const Loaded loaded = LoadWithInputs(options);
  if (!options.output.empty()) {
    std::error_code error;
    std::filesystem::create_directories(options.output, error);
    if (error) Fail("{}: cannot make this folder: {}", options.output, error.message());
  }
  const Arrays results = Wait(JitProgram(loaded, options)(loaded.inputs));
  for (size_t i = 0; i < results.size(); ++i) {
    if (options.output.empty()) {
      std::cout << Format("result {}: {}\n", i, results[i].type()) << results[i] << "\n";
    } else {
      io::SaveNpy(Format("{}/{}.npy", options.output, i), results[i]);
    }
  }
}

void Bench(const Options& options) {
  const Loaded loaded = LoadWithInputs(options);
  const Device device = Devices(options.backend)[0];
  const Arrays inputs = DevicePut(loaded.inputs, device);

  // A model that runs in parts compiles them in its first call, and keeps no one work area.
  const auto jitted = JitProgram(loaded, options);
  const Clock::time_point start = Clock::now();
  std::unique_ptr<backend::Executable> executable;
  if (loaded.program) {
    executable = backend::Get(options.backend)
                     .Compile(*loaded.program, {.threads = options.threads,
                                                .math = options.math,
                                                .precision = options.precision});
  } else {
    Wait(jitted(inputs));
  }
  const double compile_ms = 1e3 * SecondsSince(start);
  const int64_t temp_bytes = executable ? executable->TempBytes() : 0;

  const std::vector<double> times = TimeCalls(options.seconds, [&] { Wait(jitted(inputs)); });
  const double median_us = 1e6 * times[times.size() / 2];
  const double min_us = 1e6 * times[0];
  const bool profiles = options.profile || !options.trace.empty();
  const ProfileTable table = profiles ? Profile(jitted, inputs) : ProfileTable();
  try {
    if (!options.trace.empty()) io::ReplaceFile(options.trace, {{table.ToChromeTrace()}});
  } catch (const Error& error) {
    Fail("{}: {}", options.trace, error.what());
  }
  if (options.json) {
    nlohmann::json figures = {{"backend", device.backend}, {"calls", times.size()},
                              {"compile_ms", compile_ms},  {"median_us", median_us},
                              {"min_us", min_us},          {"temp_bytes", temp_bytes}};
    if (options.profile) figures["profile"] = RowsAsJson(table);
    std::cout << figures.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << "\n";
  } else {
    std::cout << Format(
        "back end   {}\ncompile    {:.1f} ms\nmedian     {:.2f} us of {} calls\n"
        "fastest    {:.2f} us\ntemporary  {} bytes\n",
        device.backend, compile_ms, median_us, times.size(), min_us, temp_bytes);
    if (options.profile) std::cout << "\n" << table;
  }
}

void ListDevices() {
  for (const std::string& name : backend::AllNames()) {
    try {
      for (const Device& device : Devices(name)) {
        const bool is_default = name == backend::DefaultName() && device.index == 0;
        std::cout << Format("{}:{}{}\n", name, device.index, is_default ? " (default)" : "");
      }
    } catch (const Error& error) {
      std::cout << Format("{} is unavailable: {}\n", name, error.what());
    }
  }
}

}  // namespace tenzr::cli
