// SPDX-License-Identifier: Apache-2.0
// Finds the scan in a counted while loop, so that the loop has a reverse-mode derivative.
#pragma once

#include "stablehlo/import/definitions.h"

namespace tenzr::stablehlo {

// Appends a valid while loop to `txpr`, whose `definitions` are given, and returns its results.
// State that the body passes on unchanged becomes captured. If a counter with constant start, step
// and bound ends the loop, it becomes a scan; arrays that are read or filled a row each step become
// its sliced operands and stacked results.
VarIds AppendLoop(Txpr& txpr, Definitions& definitions, const Primitive& loop, const VarIds& in);

}  // namespace tenzr::stablehlo
