// SPDX-License-Identifier: Apache-2.0
// Compiling programs into a static library that needs no runtime.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tenzr/txpr/txpr.h"

namespace tenzr::backend {

// The target whose library is C source.
inline constexpr std::string_view kSourceTarget = "c";

// A leaf as CasADi sees it.
struct CasadiLeaf {
  std::string name;
  // Compressed columns: the two sizes, where each column starts, and then the row of each entry.
  // A leaf of rank 0 or 1 holds the entries in that order. Any other is a dense, row-major matrix.
  Ints sparsity;
};

// One program, and the C functions that run it. An empty symbol is left out.
struct LibraryEntry {
  Program program;
  std::string typed;   // It takes the address of each input and result, and then the work area.
  std::string listed;  // It takes a list of the inputs, one of the results, and the work area.
  std::string casadi;  // CasADi's function, and the start of the names that go with it.
  std::vector<CasadiLeaf> casadi_leaves;  // The inputs, and then the results.
  DType casadi_int = DType::kInt64;
};

// The symbols that go with CasADi's function are its name, an underscore and one of these.
inline constexpr const char* kCasadiSuffixes[] = {
    "n_in",         "n_out",      "name_in",  "name_out", "sparsity_in",
    "sparsity_out", "default_in", "work",     "incref",   "decref",
    "alloc_mem",    "init_mem",   "free_mem", "checkout", "release"};

// A 16-bit float is its bits, and a complex number is its two parts.
inline std::string CTypeOf(DType dtype) {
  const DType real = detail::RealOf(dtype);
  if (real == DType::kFloat32) return "float";
  if (real == DType::kFloat64) return "double";
  if (dtype == DType::kBool) return "bool";
  return (IsSignedInteger(dtype) ? "int" : "uint") + std::to_string(8 * SizeOf(dtype)) + "_t";
}
inline std::string CasadiIntOf(const LibraryEntry& entry) {
  return entry.casadi_int == DType::kInt32 ? "int" : "long long";
}

// What those functions return, besides 0.
inline constexpr int kBadPointer = 1, kOverlap = 2, kOutOfRange = 3;

// A work area starts at a multiple of this, and its size is one too.
inline constexpr int64_t kWorkAlignment = 64;

struct StaticLibrary {
  struct Needs {
    int64_t work_bytes;
    int64_t stack_bytes;  // Apart from what the C library's functions take.
  };

  std::string code;  // An archive, or C source.
  std::string triple, cpu;
  std::string requirement;   // For a microcontroller: what C's preprocessor must find true.
  std::vector<Needs> needs;  // Of each entry.
};

// The names are those of LibraryOptions. Throws for an op that only this process can run.
StaticLibrary CompileLibrary(std::span<const LibraryEntry> entries, const std::string& triple,
                             const std::string& cpu, Math math, Precision precision);

}  // namespace tenzr::backend
