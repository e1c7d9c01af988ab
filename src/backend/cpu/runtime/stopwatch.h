// SPDX-License-Identifier: Apache-2.0
// What one run of a profiled plan records.
#pragma once

#include <algorithm>
#include <chrono>

#include "tenzr/backend/profile.h"

namespace tenzr::backend::cpu {

class Stopwatch {
 public:
  Stopwatch(size_t num_rows, size_t num_counters)
      : seconds(num_rows), runs(num_rows), counters(num_counters) {}

  void Start() {
    std::ranges::fill(seconds, 0);
    std::ranges::fill(runs, 0);
    std::ranges::fill(counters, 0);
    events.clear();
    last_ = 0;
    start_ = Clock::now();
  }

  // The row gets the time since the one before it ended.
  void EndRow(size_t row) {
    const double now = std::chrono::duration<double>(Clock::now() - start_).count();
    seconds[row] += now - last_;
    ++runs[row];
    if (events.size() < kMaxEvents) events.push_back({row, last_, now - last_});
    last_ = now;
  }

  std::vector<double> seconds;
  std::vector<int64_t> runs, counters;
  std::vector<ProfileTable::Event> events;

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr size_t kMaxEvents = 100'000;

  Clock::time_point start_;
  double last_ = 0;
};

}  // namespace tenzr::backend::cpu
