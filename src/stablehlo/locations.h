// SPDX-License-Identifier: Apache-2.0
// Scopes as MLIR's named locations, which end in the op's name: loc("encoder/block3/add").
#pragma once

#include "tenzr/txpr/txpr.h"

namespace tenzr::stablehlo {

// Any text as what stands between the quotes of a string of MLIR, and back.
std::string Escaped(std::string_view text);
std::string Unescaped(std::string_view quoted);

// With a space before it. Empty if the equation has no scope.
std::string LocationText(const Equation& equation);

// From the text between such a location's quotes. JAX wraps names in those of its transformations,
// as in "jit(f)/transpose(jvp(block3))/mul", which gives "backward/block3".
ScopePath ScopeNamed(std::string_view quoted);

}  // namespace tenzr::stablehlo
