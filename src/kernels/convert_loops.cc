// SPDX-License-Identifier: Apache-2.0
// Loops that convert between element types.

#include "kernels/scalar_loop.h"
#include "kernels/scalar_ops.h"
#include "kernels/vectorize.h"

namespace tenzr::kernels {
namespace {

template <class To, class From>
To Cast(From value) {
  if constexpr (std::is_same_v<To, bool>) {
    return value != From{};
  } else if constexpr (kIsComplex<From> && !kIsComplex<To>) {
    return Cast<To>(value.real());
  } else if constexpr (kIsComplex<To> && !kIsComplex<From>) {
    return To(static_cast<typename To::value_type>(value));
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    return SaturatingCast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class Half>
float Widen(uint16_t bits) {
  Half half;
  half.bits = bits;
  return half;
}

template <class Half>
uint16_t Narrow(float value) {
  return Half(value).bits;
}

template <class From, class To>
Loop LoopBetween() {
  if constexpr (kIsHalf<From>) {
    return std::is_same_v<To, float> ? VectorLoop<Widen<From>>() : nullptr;
  } else if constexpr (kIsHalf<To>) {
    return std::is_same_v<From, float> ? VectorLoop<Narrow<To>>() : nullptr;
  } else if constexpr (kIsComplex<From> || kIsComplex<To>) {
    return ScalarLoop<From, From, To>([](From value) { return Cast<To>(value); });
  } else if constexpr (std::is_integral_v<From> && IsInteger(DTypeOf<To>())) {
    // Only widening depends on a sign, the source's.
    using Source = std::conditional_t<(sizeof(To) > sizeof(From)), Stored<From>, BitsOf<From>>;
    return VectorLoop<Cast<BitsOf<To>, Source>>();
  } else {
    return VectorLoop<Cast<To, Stored<From>>>();
  }
}

}  // namespace

Loop ConvertLoop(DType from, DType to) {
  return Dispatch(from, [&]<class From>(From) {
    return Dispatch(to, []<class To>(To) { return LoopBetween<From, To>(); });
  });
}

}  // namespace tenzr::kernels
