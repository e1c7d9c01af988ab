// SPDX-License-Identifier: Apache-2.0
// The safetensors format.
#pragma once

#include <map>

#include "io/file.h"

namespace tenzr::io {

struct Safetensors {
  std::map<std::string, detail::Tensor> tensors;
  std::map<std::string, std::string> metadata;
};

// The tensors share the file's memory, unless their elements are misaligned there.
Safetensors DecodeSafetensors(const Bytes& file);
void WriteSafetensors(const std::string& path, const Safetensors& contents);

}  // namespace tenzr::io
