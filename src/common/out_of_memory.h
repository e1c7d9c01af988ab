// SPDX-License-Identifier: Apache-2.0
// Throwing an Error when no memory is left.
#pragma once

#include <string>

namespace tenzr {

// Throws an Error with this message or, if there is no room even for that, with a fixed one.
[[noreturn]] void FailWithoutMemory(const std::string& message);

}  // namespace tenzr
