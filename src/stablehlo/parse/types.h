// SPDX-License-Identifier: Apache-2.0
// Reads tensor types.
#pragma once

#include "stablehlo/parse/lexer.h"

namespace tenzr::stablehlo {

// Refuses by name what Txpr has no type for: dynamic shapes, tuples, tokens, other element types.
ArrayType ParseType(Lexer& lexer);

}  // namespace tenzr::stablehlo
