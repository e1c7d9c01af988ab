// SPDX-License-Identifier: Apache-2.0
// What the standard library, Eigen and Ceres must know of a scalar type. It needs no header of
// theirs.

#pragma once

#include "tenzr/number/number.h"

#pragma GCC visibility push(default)

template <class T>
struct std::numeric_limits<tenzr::NumberOf<T>> : std::numeric_limits<T> {
  static tenzr::NumberOf<T> min() { return numeric_limits<T>::min(); }
  static tenzr::NumberOf<T> max() { return numeric_limits<T>::max(); }
  static tenzr::NumberOf<T> lowest() { return numeric_limits<T>::lowest(); }
  static tenzr::NumberOf<T> epsilon() { return numeric_limits<T>::epsilon(); }
  static tenzr::NumberOf<T> infinity() { return numeric_limits<T>::infinity(); }
  static tenzr::NumberOf<T> quiet_NaN() { return numeric_limits<T>::quiet_NaN(); }
};

namespace Eigen {

template <class T>
struct NumTraits;
template <class A, class B, class Op>
struct ScalarBinaryOpTraits;

template <class T>
struct NumTraits<tenzr::NumberOf<T>> : std::numeric_limits<tenzr::NumberOf<T>> {
  using Real = tenzr::NumberOf<T>;
  using NonInteger = Real;
  using Nested = Real;
  using Literal = Real;
  enum {
    IsComplex = 0,
    IsInteger = 0,
    IsSigned = 1,
    RequireInitialization = 1,
    ReadCost = 1,
    AddCost = 10,
    MulCost = 10
  };

  static Real dummy_precision() { return std::same_as<T, float> ? 1e-5 : 1e-12; }
  static Real highest() { return std::numeric_limits<T>::max(); }
  static int digits() { return std::numeric_limits<T>::digits; }
  static int digits10() { return std::numeric_limits<T>::digits10; }
  static int max_digits10() { return std::numeric_limits<T>::max_digits10; }
  static int min_exponent() { return std::numeric_limits<T>::min_exponent; }
  static int max_exponent() { return std::numeric_limits<T>::max_exponent; }
};

// A matrix of plain numbers may meet one of Numbers.
template <class T, class Op>
struct ScalarBinaryOpTraits<tenzr::NumberOf<T>, T, Op> {
  using ReturnType = tenzr::NumberOf<T>;
};
template <class T, class Op>
struct ScalarBinaryOpTraits<T, tenzr::NumberOf<T>, Op> {
  using ReturnType = tenzr::NumberOf<T>;
};

}  // namespace Eigen

// Ceres' functors often write ceres::sqrt, which is std::sqrt or the one for Jets.
namespace ceres {

// clang-format off
#define TENZR_FOR_CERES(name)                                 \
  using std::name;                                            \
  template <class... Args>                                    \
    requires(tenzr::detail::IsNumberOf<Args> || ...)          \
  auto name(const Args&... args) {                            \
    return name(std::common_type_t<Args...>(args)...);        \
  }
TENZR_FOR_CERES(abs) TENZR_FOR_CERES(sqrt) TENZR_FOR_CERES(cbrt) TENZR_FOR_CERES(exp)
TENZR_FOR_CERES(exp2) TENZR_FOR_CERES(expm1) TENZR_FOR_CERES(log) TENZR_FOR_CERES(log2)
TENZR_FOR_CERES(log10) TENZR_FOR_CERES(log1p) TENZR_FOR_CERES(sin) TENZR_FOR_CERES(cos)
TENZR_FOR_CERES(tan) TENZR_FOR_CERES(asin) TENZR_FOR_CERES(acos) TENZR_FOR_CERES(atan)
TENZR_FOR_CERES(sinh) TENZR_FOR_CERES(cosh) TENZR_FOR_CERES(tanh) TENZR_FOR_CERES(erf)
TENZR_FOR_CERES(erfc) TENZR_FOR_CERES(floor) TENZR_FOR_CERES(ceil) TENZR_FOR_CERES(pow)
TENZR_FOR_CERES(atan2) TENZR_FOR_CERES(hypot) TENZR_FOR_CERES(copysign) TENZR_FOR_CERES(fmin)
TENZR_FOR_CERES(fmax) TENZR_FOR_CERES(fma) TENZR_FOR_CERES(isfinite) TENZR_FOR_CERES(isinf)
TENZR_FOR_CERES(isnan) TENZR_FOR_CERES(isnormal) TENZR_FOR_CERES(signbit) TENZR_FOR_CERES(fpclassify)
#undef TENZR_FOR_CERES
// clang-format on

}  // namespace ceres

#pragma GCC visibility pop
