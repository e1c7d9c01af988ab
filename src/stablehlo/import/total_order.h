// SPDX-License-Identifier: Apache-2.0
// IEEE's total order of floats, in which -NaN < -inf < -0 < 0 < inf < NaN, through integers.
#pragma once

#include "stablehlo/import/definitions.h"
#include "txpr/builder.h"

namespace tenzr::stablehlo {

// Integers that compare as the floats `x` do in the total order. Other types are their own keys.
VarId TotalOrderKey(Builder& b, VarId x);

// The floats that `key` was made from, if it was.
std::optional<VarId> MatchTotalOrderKey(Definitions& definitions, VarId key);

}  // namespace tenzr::stablehlo
