// SPDX-License-Identifier: Apache-2.0
// What the subcommands of `tenzr` do. Each prints to standard output, or throws.
#pragma once

#include <string>
#include <vector>

#include "tenzr/common/math_mode.h"

namespace tenzr::cli {

struct Options {
  std::string program;
  std::vector<std::string> inputs;
  std::vector<std::string> shapes;
  std::string backend;
  std::string output;
  std::string name, target, cpu;
  std::string stage = "txpr";
  int threads = 0;
  Math math = Math::kStrict;
  double seconds = 1;
  std::string trace;
  Precision precision = Precision::kFull;
  int64_t seed = 0;
  bool profile = false;
  bool json = false;
  bool casadi = false;
  std::string casadi_int = "long long";
};

void Run(const Options& options);
void Bench(const Options& options);
void CompileLibrary(const Options& options);
void Show(const Options& options);
void ListDevices();

// The values of --stage in this build.
std::vector<std::string> Stages();

}  // namespace tenzr::cli
