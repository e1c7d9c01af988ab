// SPDX-License-Identifier: Apache-2.0
// Sorting and searching. Sorts are stable, and NaN is larger than everything.
#pragma once

#include <utility>

#include "tenzr/ops/axes.h"
#include "tenzr/ops/reductions.h"

#pragma GCC visibility push(default)

namespace tenzr {

struct SortOptions {
  bool descending = false;
};

// Along one axis; kAll flattens first. Indices are int32, or int64 if the axis needs it.
Array Sort(const Array& x, const Axes& axis = -1, const SortOptions& options = {});
Array ArgSort(const Array& x, const Axes& axis = -1, const SortOptions& options = {});

// The k largest values along the axis, largest first, and their indices.
std::pair<Array, Array> TopK(const Array& x, Int k, Axis axis = -1);

// A float; NaN if any element is.
Array Median(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});

enum class Side : uint8_t { kLeft, kRight };
struct SearchOptions {
  Side side = Side::kLeft;  // Of any equal elements.
};

// Where each of `values` would go in the ascending vector `sorted`.
Array SearchSorted(const Array& sorted, const Operand& values, const SearchOptions& options = {});

// The line through the points (xp, fp), at x; constant beyond the ends. `xp` ascends.
Array Interp(const Operand& x, const Array& xp, const Array& fp);

}  // namespace tenzr

#pragma GCC visibility pop
