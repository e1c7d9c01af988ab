// SPDX-License-Identifier: Apache-2.0
// Where, for the library's own piecewise functions.
#pragma once

#include "tenzr/frontend/array.h"

namespace tenzr {

// Where(condition, x, y), for a choice that hides no NaN of the function's argument, as in Relu.
// Its derivative is cheaper: see KinkAttrs.
Array Kink(const Operand& condition, const Operand& x, const Operand& y);

}  // namespace tenzr
