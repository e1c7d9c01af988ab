// SPDX-License-Identifier: Apache-2.0
// Formatting text and throwing errors, with fmt's heavy half kept in one source file.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "tenzr/common/error.h"
#include "tenzr/common/shape.h"

namespace tenzr {

// As in "[1, 2]".
std::string ListText(const Ints& values, std::string_view separator = ", ");
// As in "(f32[2], i32[])".
std::string ListText(const std::vector<ArrayType>& types);

namespace detail {

std::string VFormat(std::string_view format, fmt::format_args args);

template <class T>
decltype(auto) Printable(const T& value) {
  if constexpr (requires { value.ToString(); }) {
    return value.ToString();
  } else if constexpr (requires { value.at(0).ToString(); } &&
                       !std::is_same_v<T, std::vector<ArrayType>>) {
    std::string text;
    for (const auto& item : value) text += (text.empty() ? "" : ", ") + item.ToString();
    return '(' + text + ')';
  } else if constexpr (std::is_same_v<T, DType>) {
    return DTypeName(value);
  } else if constexpr (std::is_same_v<T, Int>) {
    return int64_t{value};
  } else if constexpr (std::is_base_of_v<Ints, T> || std::is_same_v<T, std::vector<ArrayType>>) {
    return ListText(value);
  } else {
    return value;
  }
}

template <class... Args>
std::string FormatPrintable(std::string_view format, const Args&... args) {
  return VFormat(format, fmt::make_format_args(args...));
}

}  // namespace detail

// fmt::format that also takes dtypes, lists of integers or types, and anything with ToString().
template <class... Args>
std::string Format(std::string_view format, const Args&... args) {
  return detail::FormatPrintable(format, detail::Printable(args)...);
}

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(std::string_view format, const Args&... args) {
  throw Error(Format(format, args...));
}

inline void ExpectPositive(const char* op, const char* name, int64_t value) {
  if (value <= 0) Fail("{}: {} must be positive, got {}", op, name, value);
}

// A user's text on one line: control characters become spaces.
std::string OneLine(std::string_view text);

}  // namespace tenzr
