// SPDX-License-Identifier: Apache-2.0
// Export for back ends, which have simplified the program and may alias its inputs.
#pragma once

#include <map>

#include "tenzr/txpr/txpr.h"

namespace tenzr::stablehlo {

// The text of a valid program that passes::Expand has been through. `aliases` maps each input that
// may be overwritten to the output that takes its place.
std::string Export(const Txpr& txpr, const std::map<int64_t, int64_t>& aliases = {});

}  // namespace tenzr::stablehlo
