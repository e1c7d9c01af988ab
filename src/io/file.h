// SPDX-License-Identifier: Apache-2.0
// Mapping a file, and replacing one all at once.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "tenzr/common/tensor.h"

namespace tenzr::io {

// Read-only bytes, valid while a copy of `owner` lives.
struct Bytes {
  std::string_view data;
  std::shared_ptr<const void> owner;
  bool is_mapped = false;
};

Bytes MapFile(const std::string& path);
// An aligned copy of a part of `file`, whose own pages are let go on the way.
detail::Buffer CopyOut(const Bytes& file, std::string_view part);
// The same memory, which goes back to the system when it is dropped, as a mapping's would.
detail::Buffer AsIfMapped(const detail::Buffer& copy, size_t size);

// Calls `write` with the name of an empty file beside `path`, then renames that to `path`.
void ReplaceFile(const std::string& path, const std::function<void(const std::string&)>& write);
void ReplaceFile(const std::string& path, std::span<const std::string_view> pieces);
// Fills an empty file that exists.
void WriteFile(const std::string& path, std::span<const std::string_view> pieces);

inline std::string_view BytesOf(const detail::Tensor& dense) {
  return {dense.data<char>(), static_cast<size_t>(dense.type.NumBytes())};
}

// Files may hold any byte for true, but a C++ bool must be 0 or 1.
inline void NormalizeBooleans(const detail::Tensor& dense) {
  if (dense.type.dtype != DType::kBool) return;
  for (uint8_t& byte : std::span(dense.data<uint8_t>(), dense.size())) byte = byte != 0;
}

}  // namespace tenzr::io
