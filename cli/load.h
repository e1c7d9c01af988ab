// SPDX-License-Identifier: Apache-2.0
// Reads the files named on the command line.
#pragma once

#include "commands.h"
#include "tenzr/frontend/trace.h"

namespace tenzr::cli {

struct Loaded {
  // What `run` and `bench` pass to Jit. It captures a model's weights.
  detail::FlatFn function;
  // The same as a program, in which those are constants. Nothing if its shapes depend on data.
  std::optional<Txpr> program;
  std::vector<Array> inputs;
};

// Throws, naming the argument and both types, unless the input files fit the program.
Loaded LoadWithInputs(const Options& options);

// The program alone. A model's symbolic dimensions take their sizes from --shape.
Txpr LoadProgram(const Options& options);

// From a value of --shape, such as "ids=1x128". Nothing after the sign stands for a scalar.
Shape ShapeInFlag(const std::string& flag);

}  // namespace tenzr::cli
