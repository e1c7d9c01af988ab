// SPDX-License-Identifier: Apache-2.0
// The element types of sums and products of many numbers.
#pragma once

#include "tenzr/common/dtype.h"
#include "tenzr/txpr/attributes.h"

namespace tenzr {

// The type in which `count` elements are added up or multiplied. Booleans and integers under 32
// bits give int32, or int64 for a sum that could pass the range of int32. Other types stay.
constexpr DType AccumulatedDType(Combiner combiner, DType dtype, int64_t count) {
  if (IsInexact(dtype) || SizeOf(dtype) >= 4) return dtype;
  const int64_t bits = dtype == DType::kBool ? 1 : 8 * SizeOf(dtype);
  // A signed sum reaches furthest with the least value, and int32 has one more on that side too.
  const int64_t most_terms =
      IsSignedInteger(dtype) ? int64_t{1} << (32 - bits) : INT32_MAX / ((int64_t{1} << bits) - 1);
  return combiner == Combiner::kAdd && count > most_terms ? DType::kInt64 : DType::kInt32;
}

}  // namespace tenzr
