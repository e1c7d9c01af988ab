// SPDX-License-Identifier: Apache-2.0
// Each function of Numbers: on doubles, its slopes there, and on arrays.

#pragma once

#include "tenzr/number/scalar.h"

namespace tenzr {

struct ScalarResult {
  double value;
  // NaN leaves the derivative to the op on arrays.
  double slope_for_x = 0, slope_for_y = 0;
};

ScalarResult OnDoubles(detail::ScalarOp op, double x, double y, bool wants_slopes);
Array OnArrays(detail::ScalarOp op, const Array& x, const Array& y);

}  // namespace tenzr
