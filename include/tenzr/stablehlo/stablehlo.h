// SPDX-License-Identifier: Apache-2.0
// Programs as StableHLO text, and back.
#pragma once

#include <string>
#include <string_view>

#include "tenzr/txpr/txpr.h"

#pragma GCC visibility push(default)

namespace tenzr {

// A module whose function @main computes `txpr`, for any StableHLO consumer. Throws if the program
// is not valid, or holds DebugPrint or a user's op that has only a host kernel.
std::string ToStablehlo(const Txpr& txpr);

// The function @main of a module in text form, such as JAX prints, with its calls inlined. Shapes
// must be static. Throws for anything else, giving the line and column.
Txpr FromStablehlo(std::string_view text);

// The same for a module that JAX exported with symbolic sizes. `shapes` has one for each input.
Txpr FromStablehloWithShapes(std::string_view text, const std::vector<Shape>& shapes);

}  // namespace tenzr

#pragma GCC visibility pop
