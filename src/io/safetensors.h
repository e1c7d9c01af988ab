// SPDX-License-Identifier: Apache-2.0
// The safetensors format.
#pragma once

#include <map>

#include "io/file.h"
#include "tenzr/io/io.h"

namespace tenzr::io {

// A tensor as it lies in a file.
struct StoredTensor {
  // Nothing, and a problem, for a format that Tenzr cannot read.
  std::optional<DType> LoadedType() const;
  std::string Problem() const;
  // If it `maps`, it shares the file's memory, unless its elements are misaligned there or have to
  // be widened.
  detail::Tensor Load(const std::string& name, bool maps = false) const;

  std::string format;  // As in "F32".
  Shape shape;
  std::string_view bytes;
  Bytes file;
};

struct StoredTensors {
  std::map<std::string, StoredTensor> tensors;
  Metadata metadata;
};

// Reads and checks the header.
StoredTensors DecodeSafetensors(const Bytes& file);
void WriteSafetensors(const std::string& path, const std::map<std::string, detail::Tensor>& tensors,
                      const Metadata& metadata);

}  // namespace tenzr::io
