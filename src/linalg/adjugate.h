// SPDX-License-Identifier: Apache-2.0
// The adjugate, whose transpose is the determinant's gradient.
#pragma once

#include "tenzr/frontend/array.h"

namespace tenzr::linalg {

// det(a) a^-1, which stays finite as `a` turns singular. So does its derivative. `a` has at least
// three rows, and an inexact type of at least 32 bits.
Array Adjugate(const Array& a);

}  // namespace tenzr::linalg
