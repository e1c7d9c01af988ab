// SPDX-License-Identifier: Apache-2.0
// Programs as StableHLO text, and back.
#pragma once

#include <string>
#include <string_view>

#include "tenzr/txpr/txpr.h"

namespace tenzr {

// A module whose function @main computes `txpr`, for any StableHLO consumer. Throws if the program
// is not valid, or holds DebugPrint or a user's op that has only a host kernel.
std::string ToStablehlo(const Txpr& txpr);

}  // namespace tenzr
