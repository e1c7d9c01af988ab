// SPDX-License-Identifier: Apache-2.0
// Compiling one loop body for several instruction sets, chosen at run time.
#pragma once

#include <tuple>

#include "common/dispatch.h"
#include "kernels/loops.h"

#define TENZR_INLINE [[gnu::always_inline]] inline

namespace tenzr::kernels {

// Whether the processor has vectors of kVectorBytes, with fused multiply-adds.
inline bool HasFullVectors() {
#ifdef __x86_64__
  static const bool kHas = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return kHas;
#else
  return true;
#endif
}

template <auto kBody>
struct Versions;

template <class... Args, void (*kBody)(Args...)>
struct Versions<kBody> {
  [[gnu::flatten]] static void Baseline(Args... args) { kBody(args...); }
#ifdef __x86_64__
  [[gnu::flatten, gnu::target("avx2,fma")]] static void Full(Args... args) { kBody(args...); }
  [[gnu::flatten, gnu::target("avx512f,fma")]] static void Wide(Args... args) { kBody(args...); }
#else
  static constexpr auto& Full = Baseline;
#endif
};

// The fastest version of a TENZR_INLINE function that this machine runs.
template <auto kBody>
auto ForHost() {
  return HasFullVectors() ? &Versions<kBody>::Full : &Versions<kBody>::Baseline;
}

// The same, but kWideBody where the processor has vectors of kWideVectorBytes.
template <auto kBody, auto kWideBody>
auto WidestForHost() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return &Versions<kWideBody>::Wide;
#endif
  return ForHost<kBody>();
}

// Loops hold booleans as bytes, which compilers vectorise more readily.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

template <class T>
inline constexpr bool kIsComplex = IsComplex(DTypeOf<T>());
template <class T>
inline constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

template <auto kFunction>
struct Mapping;

// Loops that apply a function of one to three scalars.
template <class Out, class... In, Out (*kFunction)(In...)>
struct Mapping<kFunction> {
  template <size_t... kI>
  TENZR_INLINE static void Apply(const void* const* in, Stored<Out>* out, int64_t count,
                                 std::index_sequence<kI...>) {
    const void* const operands[] = {in[kI]...};
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) {
      out[i] = kFunction(static_cast<const Stored<In>*>(operands[kI])[i]...);
    }
  }
  TENZR_INLINE static void Vector(const void* const* in, void* out, int64_t count) {
    Apply(in, static_cast<Stored<Out>*>(out), count, std::index_sequence_for<In...>());
  }
};

template <auto kFunction>
Loop VectorLoop() {
  return ForHost<&Mapping<kFunction>::Vector>();
}

}  // namespace tenzr::kernels
