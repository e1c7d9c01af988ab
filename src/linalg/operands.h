// SPDX-License-Identifier: Apache-2.0
// Checking and promoting the operands of linalg's functions. Errors name `op`.
#pragma once

#include "ops/matrices.h"
#include "tenzr/linalg/linalg.h"

namespace tenzr::linalg {

// The sizes of the axes before the last two.
Ints BatchOf(const Array& x);

// In an inexact type of at least 32 bits.
Array Matrices(const char* op, const Array& a);
Array SquareMatrices(const char* op, const Array& a);

// a x = b in one type, with `b` as matrices that have the batch of both.
struct System {
  System(const char* op, const Array& matrices, const Array& sides);

  // A result with a column for each of b's, in the form that b was given in.
  Array LikeB(const Array& x) const { return is_vector ? Squeeze(x, -1) : x; }

  Array a, b;
  bool is_vector;
};

}  // namespace tenzr::linalg
