// SPDX-License-Identifier: Apache-2.0
// NumPy's .npz format: a zip archive of .npy files.
#pragma once

#include <functional>
#include <map>

#include "io/npy.h"

namespace tenzr::io {

inline bool IsZip(std::string_view bytes) {
  return bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6");
}

// Each member by name, as a function that decodes it. The bytes must outlive the functions.
using NpzMembers = std::map<std::string, std::function<NpyArray()>>;

// These throw in a build without libzip. Without `names`, every member is decoded.
std::vector<Entry> ListNpz(std::string_view bytes);
NpzMembers OpenNpz(std::string_view bytes);
std::map<std::string, NpyArray> DecodeNpz(std::string_view bytes,
                                          const std::vector<std::string>* names = nullptr);
void WriteNpz(const std::string& path, const std::map<std::string, detail::Tensor>& tensors,
              bool compress);

}  // namespace tenzr::io
