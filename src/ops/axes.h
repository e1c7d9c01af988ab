// SPDX-License-Identifier: Apache-2.0
// Checking users' axes, and slicing along one.
#pragma once

#include <utility>

#include "tenzr/ops/axes.h"

namespace tenzr {

using detail::ListOf;

// In [0, rank + extra). `extra` counts the axes that the op adds. Errors name `op` and the type.
int64_t ResolveAxis(const char* op, int64_t axis, const Array& x, int64_t extra = 0);
// The same for each, in the order given; repeats are an error.
Ints ResolveAxes(const char* op, const Axes& axes, const Array& x, int64_t extra = 0);
// For functions of one axis: the array and that axis, or for kAll the flattened array and 0.
std::pair<Array, int64_t> AlongOneAxis(const char* op, const Array& x, const Axes& axes);

Array SliceAlong(const Array& x, int64_t axis, int64_t start, int64_t limit, int64_t stride = 1);
Array PadAlong(const Array& x, Scalar fill, int64_t axis, int64_t low, int64_t high,
               int64_t interior = 0);

}  // namespace tenzr
