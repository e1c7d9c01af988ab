// SPDX-License-Identifier: Apache-2.0
// How exact the floating types are, and which one arithmetic happens in.
#pragma once

#include "tenzr/common/dtype.h"

namespace tenzr {

constexpr bool IsHalf(DType dtype) { return IsFloating(dtype) && SizeOf(dtype) == 2; }

// The type that arithmetic happens in.
constexpr DType Widened(DType dtype) { return IsHalf(dtype) ? DType::kFloat32 : dtype; }

// Those that a floating type stores.
constexpr int MantissaBits(DType dtype) {
  return IsHalf(dtype) ? (dtype == DType::kBFloat16 ? 7 : 10) : dtype == DType::kFloat32 ? 23 : 52;
}

// The gap between 1 and the next number, in an inexact type of at least 32 bits.
constexpr double Epsilon(DType dtype) {
  return detail::RealOf(dtype) == DType::kFloat32 ? 0x1p-23 : 0x1p-52;
}

// The least number with full precision, in an inexact type.
constexpr double SmallestNormal(DType dtype) {
  if (dtype == DType::kFloat16) return 0x1p-14;
  return detail::RealOf(dtype) == DType::kFloat64 ? 0x1p-1022 : 0x1p-126;
}

}  // namespace tenzr
