// SPDX-License-Identifier: Apache-2.0
// Telling when a decomposition's derivative divides by a rounding error.
//
// An eigenvector's tangent is divided by the gaps between its value and the others. Rounding splits
// a repeated value, so that a gap is 1e-16 instead of 0. The huge terms then cancel to a number
// that looks plausible and is wrong. A vector's *margin* is its least gap, as a fraction of the
// least that can be trusted, and at most 1. Below 1 its derivative is NaN.
#pragma once

#include "tenzr/frontend/array.h"

namespace tenzr {

// For a = left diag(values) right^H. Each has the shape of `values`.
struct SpectralMargins {
  SpectralMargins(const Array& a, const Array& left, const Array& values, const Array& right);

  Array from_others, from_zero;
};

// For a = q r, where the gap is a column's distance from those before it, which is r's diagonal.
Array MarginsOfQr(const Array& a, const Array& q, const Array& diagonal);

// The tangent of some vectors, as columns, with NaN in those whose margin is below 1. In reverse
// mode only the columns that the result depends on count.
Array NanUnlessResolved(const Array& tangent, const Array& margins);

}  // namespace tenzr
