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
// floating inputs and results are float64. `large` takes the sizes of sizes.h.
RandomProgram GenerateProgram(uint64_t seed, bool large);

// A few products, convolutions, reductions and updates, or their gradient, on arrays that have the
// sizes of sizes.h and are large enough for tiles and threads. The elements are small whole
// numbers, so float32 adds them exactly in any order.
RandomProgram GenerateTiledProgram(uint64_t seed);

}  // namespace tenzr::test
