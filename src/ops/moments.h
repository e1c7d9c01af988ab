// SPDX-License-Identifier: Apache-2.0
// Means and roots of sums of squares that keep their digits over a type's whole range.
#pragma once

#include "tenzr/frontend/array.h"

// These take an inexact type of at least 32 bits, and their results keep the axes with size 1.
namespace tenzr {

struct Centred {
  Array deviations;  // From the mean. They are exactly 0 where all elements are equal.
  Array mean;
};
Centred Centre(const Array& x, const Ints& axes);

// The root of the sum of |x|^2 / divisor, even where the squares overflow or underflow. At 0 its
// gradient is 0, and its higher derivatives are NaN.
Array RootOfSquares(const Array& x, const Ints& axes, double divisor = 1);
// The same of the deviations from the mean.
Array StandardDeviation(const Array& x, const Ints& axes, double divisor);

}  // namespace tenzr
