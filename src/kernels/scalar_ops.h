// SPDX-License-Identifier: Apache-2.0
// The four combining operations on one element, shared by maps and reductions.
#pragma once

#include <bit>
#include <complex>
#include <type_traits>

namespace tenzr::kernels {

// The unsigned integer as wide as T.
template <class T>
using BitsOf =
    std::conditional_t<sizeof(T) == 1, uint8_t,
                       std::conditional_t<sizeof(T) == 2, uint16_t,
                                          std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>>;

// The type in which sums and products wrap around instead of overflowing.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, decltype(BitsOf<T>{} + 0U), T>;

template <class T>
T Add(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
}

template <class T>
T Mul(T a, T b) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
  } else {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  }
}

template <class T>
bool Less(T a, T b) {
  if constexpr (std::is_arithmetic_v<T>) {
    return a < b;
  } else {
    return a.real() == b.real() ? a.imag() < b.imag() : a.real() < b.real();
  }
}

// IEEE maximum or minimum: NaN wins, and -0 is below 0.
template <bool kMax, class T>
T Extreme(T a, T b) {
  const T chosen = (kMax ? Less(b, a) : Less(a, b)) ? a : b;
  if constexpr (std::is_floating_point_v<T>) {
    const auto x = std::bit_cast<BitsOf<T>>(a);
    const auto y = std::bit_cast<BitsOf<T>>(b);
    const T ordered = a == b ? std::bit_cast<T>(kMax ? x & y : x | y) : chosen;
    return a != a ? a : ordered;
  } else {
    return chosen;
  }
}

template <class T>
T Max(T a, T b) {
  return Extreme<true>(a, b);
}

template <class T>
T Min(T a, T b) {
  return Extreme<false>(a, b);
}

template <class T>
T Clamp(T low, T x, T high) {
  return Min(Max(x, low), high);
}

}  // namespace tenzr::kernels
