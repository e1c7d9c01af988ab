// SPDX-License-Identifier: Apache-2.0
// SciPy's cubic interpolants, as trees that can be called.
#pragma once

#include "tenzr/frontend/tree.h"

#pragma GCC visibility push(default)

// Fit takes a vector x of at least two ascending knots, and a row of y for each. It has derivatives
// for both. Knots that do not ascend give NaN. A call gives the axes of `at` and then those of a
// row. It gives the derivative of that order, and continues the first and last pieces beyond the
// knots.
namespace tenzr::interpolate {

enum class Ends : uint8_t {
  kNotAKnot,  // The first two pieces are one cubic, as are the last two.
  kNatural,   // The second derivative is 0 there.
  kClamped,   // The first derivative is.
};
struct SplineOptions {
  Ends ends = Ends::kNotAKnot;
};

// It has two continuous derivatives.
struct CubicSpline {
  static CubicSpline Fit(const Array& x, const Array& y, const SplineOptions& options = {});
  Array operator()(const Operand& at, Int order = 0) const;

  Array knots;
  Array coefficients;  // [4, pieces, ...], for the powers of the distance from a piece's start,
                       // highest first.
  TENZR_FIELDS(knots, coefficients);
};

// It has one continuous derivative, and is monotone wherever the data are, so it never overshoots.
struct Pchip {
  static Pchip Fit(const Array& x, const Array& y);
  Array operator()(const Operand& at, Int order = 0) const;

  Array knots, coefficients;  // As for CubicSpline.
  TENZR_FIELDS(knots, coefficients);
};

}  // namespace tenzr::interpolate

#pragma GCC visibility pop
