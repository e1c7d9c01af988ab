// SPDX-License-Identifier: Apache-2.0
// NumPy's polynomials, and its integrals and convolutions of sampled data.
#pragma once

#include "tenzr/ops/axes.h"

#pragma GCC visibility push(default)

namespace tenzr {

// A polynomial's coefficients lie along a first axis, with the highest power first.

// Any other axes of `p` broadcast with x.
Array Polyval(const Array& p, const Operand& x);
// The least-squares fit to the points, or to each column of y. It is computed in float64. If
// too few points determine it, it is one of the polynomials through them.
Array Polyfit(const Array& x, const Array& y, Int degree);

struct VanderOptions {
  bool increasing = false;
};
// The powers of a vector, as columns. By default there are as many as it has elements.
Array Vander(const Array& x, std::optional<Int> columns = std::nullopt,
             const VanderOptions& options = {});

// The integral of y along an axis, by the trapezoid rule. `x` holds the positions, as a vector or
// with the rank of y; with rank 0 it is their spacing.
Array Trapezoid(const Array& y, const Operand& x = 1, Axis axis = -1);

enum class ConvolveMode : uint8_t {
  kFull,   // Wherever the two overlap.
  kSame,   // The middle of that, as long as the longer.
  kValid,  // Where they overlap wholly.
};
struct ConvolveOptions {
  ConvolveMode mode = ConvolveMode::kFull;
};
// Of two vectors. Types are as for Matmul, except that integers under 32 bits give int32.
Array Convolve(const Array& a, const Array& v, const ConvolveOptions& options = {});

}  // namespace tenzr

#pragma GCC visibility pop
