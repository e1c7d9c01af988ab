// SPDX-License-Identifier: Apache-2.0
// The one instantiation of fmt, header-only so that the library links nothing for it.

#define FMT_HEADER_ONLY
#include "common/format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tenzr {

std::string detail::VFormat(std::string_view format, fmt::format_args args) {
  return fmt::vformat(format, args);
}

std::string ListText(const Ints& values, std::string_view separator) {
  return fmt::format("[{}]", fmt::join(values, separator));
}

std::string ListText(const std::vector<ArrayType>& types) {
  std::vector<std::string> names;
  for (const ArrayType& type : types) names.push_back(type.ToString());
  return fmt::format("({})", fmt::join(names, ", "));
}

std::string OneLine(std::string_view text) {
  std::string line(text);
  for (char& letter : line) {
    if (static_cast<unsigned char>(letter) < ' ') letter = ' ';
  }
  return line;
}

}  // namespace tenzr
