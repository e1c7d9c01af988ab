// SPDX-License-Identifier: Apache-2.0
// Scaling by powers of two, which is exact, to keep long products within their type's range.
#pragma once

#include "tenzr/frontend/array.h"

// These take inexact types of at least 32 bits. Exponents are int32.
namespace tenzr::linalg {

// 2^exponent for float32. For float64, whose range is 8 times as wide, the 8th power of that.
double PowerInRangeOf(DType dtype, int exponent);

// x 2^exponent, for any exponent.
Array Ldexp(const Array& x, const Array& exponent);

// Numbers of unlimited range, as mantissa 2^exponent.
struct Unbounded {
  // The mantissa's size is near 1, unless x is 0 or not finite.
  static Unbounded Of(const Array& x);
  // Along the last axis.
  static Unbounded ProductOf(const Array& x);

  Array mantissa, exponent;
};

// a = diag(2^exponents) matrices. The exponents are 0, unless the rows differ so much in size that
// the multipliers of an LU factorisation could underflow.
struct BalancedRows {
  explicit BalancedRows(const Array& a);

  Array matrices, exponents;
};

}  // namespace tenzr::linalg
