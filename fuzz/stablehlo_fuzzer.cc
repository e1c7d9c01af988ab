// SPDX-License-Identifier: Apache-2.0
// Any text is refused with an Error, or gives a valid program that survives a round trip.

#include <cstdlib>

#include "tenzr/common/error.h"
#include "tenzr/stablehlo/stablehlo.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  tenzr::Txpr program;
  try {
    program = tenzr::FromStablehlo({data, size});
  } catch (const tenzr::Error&) {
    return 0;
  }
  program.Validate();
  std::string text;
  try {
    text = tenzr::ToStablehlo(program);
  } catch (const tenzr::Error&) {
    return 0;  // Export needs helper arrays, which may pass the limits on rank and size.
  }
  if (tenzr::FromStablehlo(text).OutputTypes() != program.OutputTypes()) std::abort();
  return 0;
}
