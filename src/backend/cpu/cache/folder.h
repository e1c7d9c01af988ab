// SPDX-License-Identifier: Apache-2.0
// The cache's files: private to the user, written at once, checked, and bounded in total size.
#pragma once

// The cache only saves time. So no fault of the file system is an error here: an entry that cannot
// be read is a miss, and one that cannot be written is left out.

#include <filesystem>
#include <optional>

#include "backend/cpu/codegen/codegen.h"

namespace tenzr::backend::cpu {

class CacheFolder {
 public:
  // Throws if TENZR_CACHE_MB is not a size.
  explicit CacheFolder(std::filesystem::path path);

  // What was written under this key, at the start of an aligned buffer.
  std::optional<detail::Buffer> Read(const std::string& key) const;
  // Whether something was, which then counts as used.
  bool Touch(const std::string& key) const;
  // Writes the pieces one after another, and then drops the entries that were used least recently.
  void Write(const std::string& key, std::span<const std::string_view> pieces) const;

 private:
  std::filesystem::path PathOf(const std::string& key) const;
  void Trim() const;

  std::filesystem::path path_;
  int64_t max_bytes_;
};

}  // namespace tenzr::backend::cpu
