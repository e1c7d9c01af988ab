// SPDX-License-Identifier: Apache-2.0
// From a run-time element type to a C++ one.
#pragma once

#include <limits>

#include "tenzr/common/dtype.h"

namespace tenzr {

inline constexpr int kNumDTypes = static_cast<int>(DType::kComplex128) + 1;

// Calls f(T{}) with the C++ type T of `dtype`.
template <class F>
decltype(auto) Dispatch(DType dtype, F&& f) {
  // clang-format off
  switch (dtype) {
    case DType::kBool: return f(bool{});
    case DType::kInt8: return f(int8_t{});
    case DType::kInt16: return f(int16_t{});
    case DType::kInt32: return f(int32_t{});
    case DType::kInt64: return f(int64_t{});
    case DType::kUInt8: return f(uint8_t{});
    case DType::kUInt16: return f(uint16_t{});
    case DType::kUInt32: return f(uint32_t{});
    case DType::kUInt64: return f(uint64_t{});
    case DType::kFloat16: return f(Float16{});
    case DType::kBFloat16: return f(BFloat16{});
    case DType::kFloat32: return f(float{});
    case DType::kFloat64: return f(double{});
    case DType::kComplex64: return f(std::complex<float>{});
    case DType::kComplex128: break;
  }
  // clang-format on
  return f(std::complex<double>{});
}

// Truncates towards zero. Unlike a cast it is defined everywhere: it saturates, and NaN gives 0.
template <class To, class From>
To SaturatingCast(From value) {
  using Limits = std::numeric_limits<To>;
  if (value != value) return 0;
  if (value <= static_cast<From>(Limits::min())) return Limits::min();
  if (value >= static_cast<From>(Limits::max())) return Limits::max();
  return static_cast<To>(value);
}

}  // namespace tenzr
