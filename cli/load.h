// SPDX-License-Identifier: Apache-2.0
// Reads the files named on the command line.
#pragma once

#include "commands.h"
#include "tenzr/frontend/array.h"
#include "tenzr/txpr/txpr.h"

namespace tenzr::cli {

Txpr LoadProgram(const Options& options);

// Throws, naming the argument and both types, unless the files fit the program's inputs.
std::vector<Array> LoadInputs(const Options& options, const Txpr& program);

}  // namespace tenzr::cli
