// SPDX-License-Identifier: Apache-2.0
// Refusing ids that are out of range, where a read would clamp them.
#pragma once

#include "tenzr/frontend/array.h"
#include "tenzr/txpr/attributes.h"

#pragma GCC visibility push(default)

namespace tenzr::detail {

// Throws, now or when the program runs, if an id is out of range. XLA cannot fail, so the result
// says which ids are in range. It is Array() if all are known to be.
Array CheckRange(const Array& ids, RangeAttrs range);

// What was read by those ids, with NaN in its value and its derivative for those that were not in
// range. An integer gets the value of its type that is furthest from 0. The axes of the ids start
// at `first_axis`.
Array NanUnless(const Array& in_range, const Array& read, int64_t first_axis = 0);

}  // namespace tenzr::detail

#pragma GCC visibility pop
