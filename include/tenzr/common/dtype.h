// SPDX-License-Identifier: Apache-2.0
// Element types, their C++ counterparts, and promotion.
#pragma once

#include <complex>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

#include "tenzr/common/half.h"

#pragma GCC visibility push(default)

namespace tenzr {

enum class DType : uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kComplex64,
  kComplex128,
};

constexpr bool IsSignedInteger(DType t) { return t >= DType::kInt8 && t <= DType::kInt64; }
constexpr bool IsUnsignedInteger(DType t) { return t >= DType::kUInt8 && t <= DType::kUInt64; }
constexpr bool IsInteger(DType t) { return t >= DType::kInt8 && t <= DType::kUInt64; }
constexpr bool IsFloating(DType t) { return t >= DType::kFloat16 && t <= DType::kFloat64; }
constexpr bool IsComplex(DType t) { return t >= DType::kComplex64; }
// Floating or complex: the types that have derivatives.
constexpr bool IsInexact(DType t) { return t >= DType::kFloat16; }

// Bytes per element.
constexpr int64_t SizeOf(DType t) {
  constexpr int64_t kSizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
  return kSizes[static_cast<int>(t)];
}

// The short name used in errors and printed programs: "f32", "u8", "bool".
std::string_view DTypeName(DType dtype);
std::ostream& operator<<(std::ostream& out, DType dtype);

// The type of an operation on both, by JAX's table with 64-bit types on.
DType PromoteTypes(DType a, DType b);

// A C++ type that an array can hold.
template <class T>
concept Element =
    (std::is_integral_v<T> && sizeof(T) <= 8) || std::is_same_v<T, float> ||
    std::is_same_v<T, double> || std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16> ||
    std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

namespace detail {

constexpr DType IntegerOfSize(int64_t bytes, bool is_signed) {
  const int first = static_cast<int>(is_signed ? DType::kInt8 : DType::kUInt8);
  return static_cast<DType>(first + std::countr_zero(static_cast<uint64_t>(bytes)));
}

// The type of a complex number's parts; any other type is its own.
constexpr DType RealOf(DType t) {
  return t == DType::kComplex64 ? DType::kFloat32 : t == DType::kComplex128 ? DType::kFloat64 : t;
}

// float32, unless a DefaultFloat of this thread says otherwise.
DType FloatByDefault();

}  // namespace detail

// While it lives, all that its thread would make float32 by default has this type: factories,
// draws, layers, bare numbers, and integers that meet them. It is part of Jit's signature.
class DefaultFloat {
 public:
  // Throws unless it is float32 or float64.
  explicit DefaultFloat(DType dtype);
  DefaultFloat(const DefaultFloat&) = delete;
  DefaultFloat& operator=(const DefaultFloat&) = delete;
  ~DefaultFloat();

 private:
  DType previous_;
};

template <Element T>
constexpr DType DTypeOf() {
  if (std::is_same_v<T, bool>) return DType::kBool;
  if (std::is_integral_v<T>) return detail::IntegerOfSize(sizeof(T), std::is_signed_v<T>);
  if (std::is_same_v<T, Float16>) return DType::kFloat16;
  if (std::is_same_v<T, BFloat16>) return DType::kBFloat16;
  if (std::is_same_v<T, float>) return DType::kFloat32;
  if (std::is_same_v<T, double>) return DType::kFloat64;
  return sizeof(T) == 8 ? DType::kComplex64 : DType::kComplex128;
}

}  // namespace tenzr

#pragma GCC visibility pop
