// SPDX-License-Identifier: Apache-2.0
// NumPy's functions whose results have a size that depends on the data.
#pragma once

#include <vector>

#include "tenzr/frontend/tree.h"

#pragma GCC visibility push(default)

namespace tenzr {

// Under Jit or Vmap a result's size must be known, so these need `size` there.
struct SizeOptions {
  std::optional<Int> size =
      std::nullopt;  // A longer result is cut to this, and a shorter one padded.
  // By default 0 for positions, and the least value for values.
  std::optional<Scalar> fill_value = std::nullopt;
};

// For each axis, the positions of the elements that are not 0, in row-major order.
std::vector<Array> Nonzero(const Array& x, const SizeOptions& options = {});

// The distinct values of the flattened array, ascending. All NaNs count as one, which is last.
Array Unique(const Array& x, const SizeOptions& options = {});

struct UniqueResult {
  Array values;
  Array indices;          // Of each value's first place in the flattened array.
  Array inverse_indices;  // Of each element's place in `values`, with the shape of x.
  Array counts;           // They are 0 for padding.
  TENZR_FIELDS(values, indices, inverse_indices, counts);
};
// The Array API's forms of Unique, in which each NaN is distinct.
UniqueResult UniqueAll(const Array& x, const SizeOptions& options = {});
Array UniqueValues(const Array& x, const SizeOptions& options = {});
std::pair<Array, Array> UniqueCounts(const Array& x, const SizeOptions& options = {});
std::pair<Array, Array> UniqueInverse(const Array& x, const SizeOptions& options = {});

// Whether each element of x equals some element of `values`.
Array IsIn(const Array& x, const Array& values);

}  // namespace tenzr

#pragma GCC visibility pop
