// SPDX-License-Identifier: Apache-2.0
// Index arithmetic that the rules of gather, scatter and convolution share.
#pragma once

#include "tenzr/frontend/array.h"
#include "tenzr/txpr/attributes.h"

namespace tenzr {

// Index vectors whose components address `axes` of `operand`, clamped so that `window` fits.
Array ClampedStarts(const Array& indices, const Shape& operand, const Ints& axes,
                    const Ints& window);

// The windows of `x` that a scatter of `updates` touches.
Array GatherWindows(const Array& x, const Array& indices, const IndexingDims& dims,
                    const Shape& updates);

// An axis made of `groups` blocks gains the first axis of x inside each block: the first axis goes,
// and `axis` counts without it.
Array MergeFirstAxis(const Array& x, int64_t axis, int64_t groups = 1);
// The inverse, for a first axis of this size.
Array SplitOffFirstAxis(const Array& x, int64_t axis, int64_t size, int64_t groups = 1);

}  // namespace tenzr
