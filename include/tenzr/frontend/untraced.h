// SPDX-License-Identifier: Apache-2.0
// Computing with known values in the middle of a trace.
#pragma once

#include "tenzr/frontend/flat.h"

#pragma GCC visibility push(default)

namespace tenzr::detail {

// Calls `f` with every transformation set aside, so that its ops run at once and its results can be
// read. It must use no traced array, and a Jit does not watch the arrays that it reads.
Arrays Untraced(const std::function<Arrays()>& f);

}  // namespace tenzr::detail

#pragma GCC visibility pop
