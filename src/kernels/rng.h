// SPDX-License-Identifier: Apache-2.0
// The words of random::Bits, for draws outside a trace.
#pragma once

#include "kernels/kernels.h"

namespace tenzr::kernels {

// Element i is the exclusive or of the two words that Threefry makes of (0, i) under this key.
// There are fewer than 2^32.
Tensor ThreefryWords(uint32_t first, uint32_t second, const Shape& shape);

}  // namespace tenzr::kernels
