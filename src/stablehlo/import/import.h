// SPDX-License-Identifier: Apache-2.0
// Import, for callers that know where the text came from.
#pragma once

#include "txpr/op_table.h"

namespace tenzr::stablehlo {

// FromStablehlo, with errors that start "source:line:column:".
Txpr Import(std::string_view text, std::string_view source);

}  // namespace tenzr::stablehlo
