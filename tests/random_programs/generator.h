// SPDX-License-Identifier: Apache-2.0
// Seeded random programs.
#pragma once

#include "support/arrays.h"

namespace tenzr::test {

struct RandomProgram {
  Function f;
  Arrays inputs;
  bool has_custom_vjp = false;  // Then there is no forward mode.
};

// A function with empty and size-1 axes, mixed types, indexing and nested control flow. Its
// floating inputs and results are float64. `large` takes sizes around vector widths and thread
// thresholds.
RandomProgram GenerateProgram(uint64_t seed, bool large);

}  // namespace tenzr::test
