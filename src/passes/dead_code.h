// SPDX-License-Identifier: Apache-2.0
// Dead-code removal for callers that also drop results and inputs.
#pragma once

#include <vector>

#include "tenzr/txpr/txpr.h"

namespace tenzr::passes {

// The inputs that the `wanted` results and the program's effects depend on.
std::vector<bool> NeededInputs(const Txpr& txpr, const std::vector<bool>& wanted);

// The program with only the chosen inputs, which must include the needed ones, and results.
Txpr Prune(const Txpr& txpr, const std::vector<bool>& inputs, const std::vector<bool>& results);

}  // namespace tenzr::passes
