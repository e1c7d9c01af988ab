// SPDX-License-Identifier: Apache-2.0
// Points where a function's gradient is 0 by convention, and no higher derivative exists.
//
// The norm has no derivative at 0, but its square has all of them. The chain rule cannot find
// those, since it sees only the norm's slope of 0. So the slope's own derivative is made NaN there,
// where zeros would pass for the square's curvature.
#pragma once

#include <optional>

#include "tenzr/frontend/array.h"

// `is_kink` broadcasts to x.
namespace tenzr {

// x, with the derivative NaN at the kinks. A derivative rule applies it to its slope.
Array WithNanSlope(const Array& x, const Array& is_kink);

// x, which must be 0 at the kinks. There any function of it keeps its first derivative, and has the
// second derivative NaN.
Array WithNanCurvature(const Array& x, const Array& is_kink);

// The slope of the function above with this name, if there is one. Exported text keeps only names.
std::optional<Array> SlopeOfKink(std::string_view name, const std::vector<Array>& operands);

}  // namespace tenzr
