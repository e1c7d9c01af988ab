// SPDX-License-Identifier: Apache-2.0
// Writing and reading the names in locations.

#include "stablehlo/locations.h"

#include <charconv>
#include <ranges>

#include "common/format.h"
#include "txpr/op_table.h"

namespace tenzr::stablehlo {

// MLIR writes any byte as a backslash and two hexadecimal digits.
std::string Unescaped(std::string_view quoted) {
  std::string text;
  for (size_t i = 0; i < quoted.size(); ++i) {
    uint8_t byte = quoted[i];
    if (byte == '\\' && i + 1 < quoted.size()) {
      const std::string_view digits = quoted.substr(++i, 2);
      byte = digits[0] == 'n' ? '\n' : digits[0] == 't' ? '\t' : digits[0];
      if (std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ec == std::errc())
        ++i;
    }
    text += static_cast<char>(byte);
  }
  return text;
}

std::string Escaped(std::string_view text) {
  std::string name;
  for (const char letter : text) {
    const bool is_plain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
    name += is_plain ? std::string(1, letter)
                     : Format("\\{:02X}", static_cast<int>(static_cast<uint8_t>(letter)));
  }
  return name;
}

std::string LocationText(const Equation& equation) {
  if (equation.scope.empty()) return "";
  return Format(" loc(\"{}/{}\")", Escaped(equation.scope.text()), InfoOf(equation.op).name);
}

ScopePath ScopeNamed(std::string_view quoted) {
  constexpr size_t kMaxBytes = 1024;
  std::string whole = Unescaped(quoted.substr(0, kMaxBytes));
  whole.resize(whole.rfind('/') + 1);
  std::string path;
  for (const auto part : std::views::split(whole, '/')) {
    std::string_view name(part.begin(), part.end());
    const auto unwrap = [&](std::string_view prefix) {
      if (!name.starts_with(prefix) || !name.ends_with(')')) return false;
      name = name.substr(prefix.size(), name.size() - prefix.size() - 1);
      return true;
    };
    for (bool is_wrapped = true; is_wrapped;) {
      is_wrapped = unwrap("jvp(") || unwrap("vmap(");
      if (!unwrap("transpose(")) continue;
      path += Format("/{}", ScopePath::kBackward);
      is_wrapped = true;
    }
    if (!name.empty() && !unwrap("jit(")) path += Format("/{}", name);
  }
  return ScopePath(path);
}

}  // namespace tenzr::stablehlo
