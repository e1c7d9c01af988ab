// SPDX-License-Identifier: Apache-2.0
// Where the time of a compiled function goes.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace tenzr {

struct ProfileTable {
  // A kernel, or a whole loop of kernels that are too short to time one by one.
  struct Row {
    std::vector<std::string> ops, scopes;  // Those that were fused into it.
    int64_t runs;                          // In one call. So are the next three.
    double seconds;
    double flops;    // Floating operations. A function such as Exp counts as one.
    double bytes;    // Of the arrays that it reads and writes, from memory or from a cache.
    double percent;  // Of call_seconds.
  };
  // One run of a row, within the last call.
  struct Event {
    size_t row;
    double start, seconds;
  };

  // The rows, slowest first.
  std::string ToString() const;
  // The events in Chrome's trace format, which Perfetto opens.
  std::string ToChromeTrace() const;

  double call_seconds = 0;    // Of the function as Jit compiles it, without the clocks.
  std::vector<Row> rows;      // In the program's order.
  std::vector<Event> events;  // The first 100,000.
};

std::ostream& operator<<(std::ostream& out, const ProfileTable& table);

}  // namespace tenzr

#pragma GCC visibility pop
