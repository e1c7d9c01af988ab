// SPDX-License-Identifier: Apache-2.0
// Compiling programs into a static library that needs no runtime.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tenzr/txpr/txpr.h"

namespace tenzr::backend {

// One program, and the C functions that run it. An empty symbol is left out.
struct LibraryEntry {
  Program program;
  std::string typed;   // It takes the address of each input and result, and then the work area.
  std::string listed;  // It takes a list of the inputs, one of the results, and the work area.
  std::string casadi;  // CasADi's function, and the start of the names that go with it.
  // What CasADi calls the inputs, and then the results.
  std::vector<std::string> casadi_names;
};

// The symbols that go with CasADi's function are its name, an underscore and one of these.
inline constexpr const char* kCasadiSuffixes[] = {
    "n_in",         "n_out",      "name_in",  "name_out", "sparsity_in",
    "sparsity_out", "default_in", "work",     "incref",   "decref",
    "alloc_mem",    "init_mem",   "free_mem", "checkout", "release"};

// What those functions return, besides 0.
inline constexpr int kBadPointer = 1, kOverlap = 2, kOutOfRange = 3;

// A work area starts at a multiple of this, and its size is one too.
inline constexpr int64_t kWorkAlignment = 64;

struct StaticLibrary {
  struct Needs {
    int64_t work_bytes;
    int64_t stack_bytes;  // Apart from what the C library's functions take.
  };

  std::string archive;
  std::string triple, cpu;
  std::string requirement;   // For a microcontroller: what C's preprocessor must find true.
  std::vector<Needs> needs;  // Of each entry.
};

// The names are those of LibraryOptions. Throws for an op that only this process can run.
StaticLibrary CompileLibrary(std::span<const LibraryEntry> entries, const std::string& triple,
                             const std::string& cpu, Math math);

}  // namespace tenzr::backend
