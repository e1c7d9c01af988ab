// SPDX-License-Identifier: Apache-2.0
// Turns products of 8-bit and 16-bit operands into products of packed words.

#pragma once

#include "backend/cpu/options.h"
#include "tenzr/txpr/txpr.h"

namespace tenzr::backend::cpu {

// A quick test, which most programs fail.
bool MayNarrow(const Txpr& txpr, const Options& options);

// Takes each dot_general and convolution whose operands are narrow, or which the Precision lets it
// narrow, if the target has a row of the tile table for it.
Txpr NarrowProducts(const Txpr& txpr, const Options& options, const Ints& constant_inputs = {});

}  // namespace tenzr::backend::cpu
