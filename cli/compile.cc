// SPDX-License-Identifier: Apache-2.0
// tenzr compile.

#include "load.h"
#include "tenzr/library/library.h"

namespace tenzr::cli {

void CompileLibrary(const Options& options) {
  ExportLibrary(options.output, options.name, {{"", LoadProgram(options)}},
                {options.target, options.cpu, options.math, options.casadi, options.casadi_int,
                 options.precision});
}

}  // namespace tenzr::cli
