// SPDX-License-Identifier: Apache-2.0
// The attributes of a legalized equation as StableHLO text.
#pragma once

#include "txpr/op_table.h"

namespace tenzr::stablehlo {

// The inside of the attribute dictionary of the op's generic form; perhaps empty.
std::string AttributesText(const Primitive& primitive, const Types& operands);

}  // namespace tenzr::stablehlo
