// SPDX-License-Identifier: Apache-2.0
// NumPy's .npz format: a zip archive of .npy files.
#pragma once

#include <map>

#include "io/npy.h"

namespace tenzr::io {

// Both throw in a build without libzip.
std::map<std::string, NpyArray> DecodeNpz(std::string_view bytes);
void WriteNpz(const std::string& path, const std::map<std::string, detail::Tensor>& tensors,
              bool compress);

}  // namespace tenzr::io
