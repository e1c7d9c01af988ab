// SPDX-License-Identifier: Apache-2.0
// Telling users what a model file is, when it is of a kind that Tenzr does not read.
#pragma once

#include <string>

namespace tenzr::detail {

// Throws, with the way to convert it, if the file is PyTorch's own or GGUF. Otherwise does nothing.
void RefuseForeignModel(const std::string& path);

}  // namespace tenzr::detail
