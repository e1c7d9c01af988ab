// SPDX-License-Identifier: Apache-2.0
// Loops of the functions that compiled code also writes out, with the same bits.

// On x86-64 this file is compiled for AVX2, so it must not instantiate inline functions that others
// share.

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <cmath>
#include <cstring>

#include "kernels/loops.h"
#include "kernels/polynomial_math.h"

namespace tenzr::kernels {
namespace {

template <class T>
auto VectorOf(T) {
  typedef T Vector __attribute__((vector_size(kVectorBytes)));
  return Vector{};
}

#ifdef __x86_64__
auto Fused(__m256 x, __m256 y, __m256 z) { return _mm256_fmadd_ps(x, y, z); }
auto Fused(__m256d x, __m256d y, __m256d z) { return _mm256_fmadd_pd(x, y, z); }
#else
template <class Vector>
Vector Fused(Vector x, Vector y, Vector z) {
  for (size_t i = 0; i < sizeof(x) / sizeof(x[0]); ++i) z[i] = std::fma(x[i], y[i], z[i]);
  return z;
}
#endif

// A function is one long chain of dependent steps. Taking each step for several vectors in turn
// keeps the processor busy.
template <class Vector>
struct Several {
  Vector a, b, c, d;
};

template <class F, class... Vectors>
auto Each(const F& f, const Several<Vectors>&... x) {
  return Several<decltype(f(x.a...))>{f(x.a...), f(x.b...), f(x.c...), f(x.d...)};
}

template <class T>
struct VectorOps {
  using Number = T;
  using Word = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  using Floats = decltype(VectorOf(T()));
  using Words = decltype(VectorOf(Word()));
  using Real = Several<Floats>;
  using Integer = Several<Words>;

  static Real K(double value) {
    const Floats x = static_cast<T>(value) - Floats{};
    return {x, x, x, x};
  }
  static Real Add(Real a, Real b) {
    return Each([](Floats x, Floats y) { return x + y; }, a, b);
  }
  static Real Sub(Real a, Real b) {
    return Each([](Floats x, Floats y) { return x - y; }, a, b);
  }
  static Real Mul(Real a, Real b) {
    return Each([](Floats x, Floats y) { return x * y; }, a, b);
  }
  static Real Div(Real a, Real b) {
    return Each([](Floats x, Floats y) { return x / y; }, a, b);
  }
  static Real MulAdd(Real a, Real b, Real c) {
    return Each([](Floats x, Floats y, Floats z) { return Fused(x, y, z); }, a, b, c);
  }
  static Real Negate(Real a) {
    return Each([](Floats x) { return -x; }, a);
  }
  static Real Abs(Real a) { return FromBits(Masked(Bits(a), ~kSign)); }
  static Real WithSignOf(Real a, Real b) {
    return FromBits(
        Each([](Words x, Words y) { return (x & kSign) | (y & ~kSign); }, Bits(a), Bits(b)));
  }
  static auto Less(Real a, Real b) {
    return Each([](Floats x, Floats y) { return x < y; }, a, b);
  }
  static auto Equal(Real a, Real b) {
    return Each([](Floats x, Floats y) { return x == y; }, a, b);
  }
  template <class Mask>
  static Real Select(Several<Mask> test, Real a, Real b) {
    return Each([](Mask holds, Floats x, Floats y) { return holds ? x : y; }, test, a, b);
  }

  static Integer Bits(Real a) {
    return Each([](Floats x) { return reinterpret_cast<Words>(x); }, a);
  }
  static Real FromBits(Integer n) {
    return Each([](Words x) { return reinterpret_cast<Floats>(x); }, n);
  }
  static Integer Plus(Integer a, Integer b) {
    return Each([](Words x, Words y) { return x + y; }, a, b);
  }
  static Integer Minus(Integer a, Integer b) {
    return Each([](Words x, Words y) { return x - y; }, a, b);
  }
  static Integer Masked(Integer n, Word mask) {
    return Each([=](Words x) { return x & mask; }, n);
  }
  static Integer ShiftedUp(Integer n, int places) {
    return Each([=](Words x) { return x << places; }, n);
  }
  static Integer ShiftedDown(Integer n, int places) {
    return Each([=](Words x) { return x >> places; }, n);
  }

  static constexpr Word kSign = Word{1} << (8 * sizeof(T) - 1);
};

template <class T>
using Functions = PolynomialMath<VectorOps<T>>;
template <class T>
constexpr int64_t kLanes = sizeof(typename VectorOps<T>::Real) / sizeof(T);

// One body serves whole vectors and the rest, so that both round alike.
template <class T, auto kFunction>
[[gnu::flatten, gnu::noinline]] void ApplyToVectors(const T* in, T* out, int64_t count) {
  for (int64_t at = 0; at < count; at += kLanes<T>) {
    // `auto` would drop these attributes.
    typedef T Unaligned __attribute__((vector_size(kVectorBytes), aligned(sizeof(T)), may_alias));
    const Unaligned* from = reinterpret_cast<const Unaligned*>(in + at);
    Unaligned* to = reinterpret_cast<Unaligned*>(out + at);
    const auto [a, b, c, d] = (Functions<T>().*kFunction)({from[0], from[1], from[2], from[3]});
    to[0] = a, to[1] = b, to[2] = c, to[3] = d;
  }
}

template <class T, auto kFunction>
void Apply(const void* const* in, void* out, int64_t count) {
  const auto* from = static_cast<const T*>(in[0]);
  const int64_t whole = count / kLanes<T> * kLanes<T>;
  ApplyToVectors<T, kFunction>(from, static_cast<T*>(out), whole);
  if (whole == count) return;
  T rest[kLanes<T>] = {};
  std::memcpy(rest, from + whole, (count - whole) * sizeof(T));
  ApplyToVectors<T, kFunction>(rest, rest, kLanes<T>);
  std::memcpy(static_cast<T*>(out) + whole, rest, (count - whole) * sizeof(T));
}

template <class T>
Loop PolynomialLoopOf(OpCode op) {
  // clang-format off
  switch (op) {
    case OpCode::kExp: return Apply<T, &Functions<T>::Exp>;
    case OpCode::kExpm1: return Apply<T, &Functions<T>::Expm1>;
    case OpCode::kLog: return Apply<T, &Functions<T>::Log>;
    case OpCode::kLog1p: return Apply<T, &Functions<T>::Log1p>;
    case OpCode::kTanh: return Apply<T, &Functions<T>::Tanh>;
    case OpCode::kLogistic: return Apply<T, &Functions<T>::Logistic>;
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace

Loop PolynomialLoop(OpCode op, DType dtype) {
  if (dtype == DType::kFloat64) return PolynomialLoopOf<double>(op);
  return op == OpCode::kErf ? Apply<float, &Functions<float>::Erf> : PolynomialLoopOf<float>(op);
}

}  // namespace tenzr::kernels
