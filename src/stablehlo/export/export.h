// SPDX-License-Identifier: Apache-2.0
// Export for back ends, which have simplified the program and may alias its inputs.
#pragma once

#include <map>

#include "tenzr/txpr/txpr.h"

namespace tenzr::stablehlo {

struct ExportOptions {
  // Maps each input that may be overwritten to the output that takes its place.
  std::map<int64_t, int64_t> aliases;
  // Without this, accelerators round the factors of a float32 product to fewer bits.
  bool full_precision = true;
};

// The text of a valid program that passes::Expand has been through.
std::string Export(const Txpr& txpr, const ExportOptions& options = {});

}  // namespace tenzr::stablehlo
