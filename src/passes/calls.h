// SPDX-License-Identifier: Apache-2.0
// Deciding which calls to inline, by how often each callee is called.
#pragma once

#include <optional>

#include "tenzr/txpr/txpr.h"

namespace tenzr::passes {

// Turns into subroutines, which a back end compiles once, the calls whose copies would add up to at
// least so many equations.
Txpr KeepRepeatedCalls(const Txpr& txpr, int64_t min_equations);

// Inlines the calls, and the calls within them, whose callee is called only there. Gives nothing if
// there is none.
std::optional<Txpr> InlineSingleCalls(const Txpr& txpr);

}  // namespace tenzr::passes
