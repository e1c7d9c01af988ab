// SPDX-License-Identifier: Apache-2.0
// Timing workloads from the command line.
#pragma once

#include <filesystem>

#include "workloads.h"

namespace bench {

struct Options {
  std::string backend;
  std::string math = "strict";
  std::vector<std::string> only;
  int64_t scale = 1;
  double seconds = 0.3;
  std::filesystem::path save;
};

// Prints a line of JSON.
void Measure(const Workload& workload, bool compiles, const Options& options);

// Times the workloads that the arguments choose, and prints a line of JSON for each. `programs` are
// compiled with Jit first, and `plain` ones are called as they are. Returns the exit status.
int Main(int argc, char** argv, const std::vector<Workload>& programs,
         const std::vector<Workload>& plain);

}  // namespace bench
