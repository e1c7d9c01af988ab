// SPDX-License-Identifier: Apache-2.0
// The steps of ExportLibrary.
#pragma once

#include <optional>

#include "backend/library.h"
#include "tenzr/library/library.h"

namespace tenzr::library {

// names.cc: throws unless it is a C identifier.
void CheckSpelling(const char* kind, const std::string& name);
// Throws if a symbol is taken by C or its library, or if two symbols or macros would be the same.
void CheckSymbols(std::span<const backend::LibraryEntry> entries);
std::string UpperCase(std::string name);

// casadi.cc: the entry with CasADi's functions in the place of its typed one, and then those of its
// derivatives that it can have.
std::vector<backend::LibraryEntry> ForCasadi(backend::LibraryEntry entry, DType casadi_int);
// What goes before a function's name in theirs.
inline constexpr std::string_view kCasadiDerivatives[] = {"jac_", "adj1_", "jac_adj1_", "jac_jac_"};

// header.cc.
std::string HeaderOf(const std::string& name, std::span<const backend::LibraryEntry> entries,
                     const backend::StaticLibrary& library, Math math);

// The name by which C calls the entry, or nothing for one that only CasADi calls.
inline std::string NameOf(const backend::LibraryEntry& entry) {
  return entry.listed.empty() ? "" : entry.typed.empty() ? entry.casadi : entry.typed;
}

}  // namespace tenzr::library
