// SPDX-License-Identifier: Apache-2.0
// Reads UTF-8 character by character.

#include "text.h"

#include <unicode/utf8.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <unordered_map>

#include "tenzr/common/error.h"

namespace {

std::string ReadFile(const std::string& path) {
  const uintmax_t size = std::filesystem::file_size(path);
  if (size > 256 << 20) throw tenzr::Error(path + " is larger than 256 MiB");
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw tenzr::Error("cannot read " + path);
  }
  return bytes;
}

}  // namespace

Text ReadText(const std::string& path) {
  const std::string bytes = ReadFile(path);
  Text text{};
  std::unordered_map<std::string_view, int32_t> ids;
  int64_t line = 1;
  for (int64_t end = bytes.starts_with("\uFEFF") ? 3 : 0; end < std::ssize(bytes);) {
    const int64_t start = end;
    UChar32 code = 0;
    U8_NEXT(bytes.data(), end, std::ssize(bytes), code);
    if (code <= 0) {
      throw tenzr::Error(path + ": line " + std::to_string(line) +
                         " is not UTF-8 text, or has a NUL; save the file as UTF-8");
    }
    if (code == '\r' && bytes[end] == '\n') continue;
    const std::string_view character =
        code == '\r' ? "\n" : std::string_view(bytes).substr(start, end - start);
    line += character == "\n";
    const auto [entry, is_new] = ids.emplace(character, ids.size());
    if (is_new) text.alphabet.emplace_back(character);
    text.ids.push_back(entry->second);
    text.checksum =
        crc32_z(text.checksum, reinterpret_cast<const Bytef*>(character.data()), character.size());
  }
  return text;
}
