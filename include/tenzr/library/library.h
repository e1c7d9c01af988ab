// SPDX-License-Identifier: Apache-2.0
// ExportLibrary: programs as a C library that needs no runtime.
#pragma once

#include <string>
#include <vector>

#include "tenzr/txpr/txpr.h"

#pragma GCC visibility push(default)

namespace tenzr {

struct LibraryFunction {
  // The C function is LIBRARY_NAME. With an empty name it has the library's own.
  std::string name;
  // From Trace or FromStablehlo.
  Txpr program;
};

struct LibraryOptions {
  // x86_64-linux-gnu, aarch64-linux-gnu or thumbv7em-none-eabihf. Empty or "native" is this
  // machine's. "c" gives portable C99 source.
  std::string target;
  // As LLVM spells it, such as x86-64-v3, cortex-a76 or cortex-m7; or "native". Empty or "default"
  // is this machine's processor if no target is named, and otherwise x86-64, generic or cortex-m7.
  std::string cpu;
  // Whether arithmetic may be rewritten as if it were exact.
  Math math = Math::kStrict;
  // Whether casadi.external can load the functions too.
  bool casadi = false;
  // The type of CasADi's integers: "long long", or "int" for acados, which implies `casadi`.
  std::string casadi_int = "long long";
  // Whether the compiler may narrow large float32 products.
  Precision precision = Precision::kFull;
};

// Writes the C99 header NAME.h and the static library libNAME.a, or the source NAME.c, into
// `folder`, which it makes if need be. The library needs only libm. Throws, and leaves any old
// files whole, for a name that C cannot use, an unknown target or processor, DebugPrint, a
// collective, or an op that has only a Compute step.
void ExportLibrary(const std::string& folder, const std::string& name,
                   const std::vector<LibraryFunction>& functions,
                   const LibraryOptions& options = {});

}  // namespace tenzr

#pragma GCC visibility pop
