// SPDX-License-Identifier: Apache-2.0
// An elementwise function on some of its elements.
#pragma once

#include "solve/problem.h"

namespace tenzr::solve {

// The elements of x at these flat indices. A scalar stands for all, and stays as it is.
Array ElementsAt(const Array& x, const Array& indices);

// Whether every op of `f` that depends on its one argument is elementwise.
bool HasSubsets(const Closure& f);

// For such an `f`, the function that maps ElementsAt(x, indices) to ElementsAt(f(x), indices). What
// does not depend on x is computed here, once. Custom derivatives are dropped.
Closure OnSubset(const Closure& f, const Array& indices);

}  // namespace tenzr::solve
