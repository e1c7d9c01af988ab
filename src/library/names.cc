// SPDX-License-Identifier: Apache-2.0
// Which names a library and its functions may have.

#include <algorithm>
#include <set>

#include "common/format.h"
#include "library/parts.h"

namespace tenzr::library {
namespace {

// Each list has a space on both sides of every name. The header is also read as C++.
constexpr std::string_view kKeywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t"
    " char8_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int linux long main mutable namespace new"
    " noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires restrict return short signed sizeof static static_assert"
    " static_cast struct switch template this thread_local throw true try typedef typeid typename"
    " typeof typeof_unqual union unix unsigned using virtual void volatile wchar_t while xor xor_eq"
    " int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t ";

// What generated code may call. A library with such a symbol would call itself.
constexpr std::string_view kRealFunctions =
    " acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 exp10"
    " expm1 fabs floor fma fmax fmin fmod hypot ldexp lgamma_r log log10 log1p log2 nearbyint pow"
    " rint round sin sincos sinh sqrt tan tanh tgamma trunc memcpy memmove memset ";

bool IsListed(std::string_view list, const std::string& name) {
  return list.find(" " + name + " ") != std::string_view::npos;
}

// Such as sin, sinf and csin.
bool IsOfCLibrary(const std::string& name) {
  return IsListed(kRealFunctions, name) ||
         (name.ends_with('f') && IsListed(kRealFunctions, name.substr(0, name.size() - 1))) ||
         (name.starts_with('c') && IsListed(kRealFunctions, name.substr(1)));
}

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsLower(char c) { return c >= 'a' && c <= 'z'; }

}  // namespace

std::string UpperCase(std::string name) {
  for (char& c : name) c = IsLower(c) ? static_cast<char>(c - 'a' + 'A') : c;
  return name;
}

void CheckSpelling(const char* kind, const std::string& name) {
  const auto fits = [](char c) { return IsDigit(c) || c == '_' || (c >= 'A' && c <= 'Z'); };
  if (name.empty() || IsDigit(name[0]) || !std::ranges::all_of(UpperCase(name), fits)) {
    Fail(
        "the {} name \"{}\" is not a C identifier; use letters, digits and underscores, and start "
        "with a letter",
        kind, name);
  }
}

void CheckSymbols(std::span<const backend::LibraryEntry> entries) {
  std::set<std::string> taken;
  // Macros have a function's name in capitals, so case does not tell two apart.
  const auto take = [&](const std::string& symbol) {
    if (symbol.empty()) return;
    if (IsListed(kKeywords, symbol) || symbol.starts_with("__"))
      Fail("the name \"{}\" is reserved in C or C++; choose another", symbol);
    if (IsOfCLibrary(symbol))
      Fail("the name \"{}\" is a function of the C library; choose another", symbol);
    if (!taken.insert(UpperCase(symbol)).second)
      Fail("two functions would both be named \"{}\"; rename one", symbol);
  };
  for (const backend::LibraryEntry& entry : entries) {
    for (const std::string& symbol : {entry.typed, entry.listed, entry.casadi}) take(symbol);
    if (entry.casadi.empty()) continue;
    for (const char* suffix : backend::kCasadiSuffixes) take(Format("{}_{}", entry.casadi, suffix));
  }
}

}  // namespace tenzr::library
