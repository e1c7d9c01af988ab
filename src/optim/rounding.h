// SPDX-License-Identifier: Apache-2.0
// Rounding parameters to 16 bits without losing small steps.
#pragma once

#include "tenzr/frontend/array.h"

namespace tenzr {

// Converts float32 to the 16-bit float on either side of it, the nearer one more often, so that the
// result is x on average. The choices depend only on the integer `step`, on `leaf`, and on each
// element's position. The derivative is that of a plain conversion.
Array RoundStochastically(const Array& x, DType dtype, const Array& step, size_t leaf);

}  // namespace tenzr
