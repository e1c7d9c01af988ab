// SPDX-License-Identifier: Apache-2.0
// Kernels along contiguous rows of float or double, at the speed of the cache.
#pragma once

#include "kernels/kernels.h"
#include "tenzr/common/view.h"

namespace tenzr::kernels {

// The sum, maximum or minimum of each of `count` rows, of at least kMinVectorRow elements. Sums
// accumulate in double precision, in an order that depends only on the length.
template <class T>
void ReduceRows(Combiner combiner, const T* in, int64_t count, int64_t length, T* out);

// Shorter rows do better in scalar loops.
inline constexpr int64_t kMinVectorRow = 16;

// The softmax of each row of a float32 or float64 array that is not empty. It applies the loops of
// the primitives that define it, but to a few rows at a time, which stay in the cache.
void SoftmaxOfRows(const InputView& x, const OutputView& result);

}  // namespace tenzr::kernels
