// SPDX-License-Identifier: Apache-2.0
// Loops of the float32 functions that compiled code also writes out.

// On x86-64 this file is compiled for AVX2, so it must not instantiate inline functions that others
// share. It is also compiled with contraction, which fuses MulAdd.

#include <cstring>

#include "kernels/loops.h"
#include "kernels/polynomial_math.h"

namespace tenzr::kernels {
namespace {

typedef float Floats __attribute__((vector_size(kVectorBytes)));
typedef uint32_t Words __attribute__((vector_size(kVectorBytes)));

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

struct VectorOps {
  using Number = float;
  using Real = Several<Floats>;
  using Integer = Several<Words>;

  static Real K(double value) {
    const Floats x = static_cast<float>(value) - Floats{};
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
  static Real MulAdd(Real a, Real b, Real c) { return Add(Mul(a, b), c); }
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
  static Integer Masked(Integer n, uint32_t mask) {
    return Each([=](Words x) { return x & mask; }, n);
  }
  static Integer ShiftedUp(Integer n, int places) {
    return Each([=](Words x) { return x << places; }, n);
  }
  static Integer ShiftedDown(Integer n, int places) {
    return Each([=](Words x) { return x >> places; }, n);
  }

  static constexpr uint32_t kSign = 0x80000000;
};

using Functions = PolynomialMath<VectorOps>;

using Function = VectorOps::Real (Functions::*)(VectorOps::Real);
constexpr int64_t kLanes = sizeof(VectorOps::Real) / sizeof(float);

// One body serves whole vectors and the rest, so that both round alike.
template <Function kFunction>
[[gnu::flatten, gnu::noinline]] void ApplyToVectors(const float* in, float* out, int64_t count) {
  for (int64_t at = 0; at < count; at += kLanes) {
    // `auto` would drop these attributes.
    typedef float Unaligned __attribute__((vector_size(kVectorBytes), aligned(4), may_alias));
    const Unaligned* from = reinterpret_cast<const Unaligned*>(in + at);
    Unaligned* to = reinterpret_cast<Unaligned*>(out + at);
    const auto [a, b, c, d] = (Functions().*kFunction)({from[0], from[1], from[2], from[3]});
    to[0] = a, to[1] = b, to[2] = c, to[3] = d;
  }
}

template <Function kFunction>
void Apply(const void* const* in, void* out, int64_t count) {
  const auto* from = static_cast<const float*>(in[0]);
  const int64_t whole = count / kLanes * kLanes;
  ApplyToVectors<kFunction>(from, static_cast<float*>(out), whole);
  if (whole == count) return;
  float rest[kLanes] = {};
  std::memcpy(rest, from + whole, (count - whole) * sizeof(float));
  ApplyToVectors<kFunction>(rest, rest, kLanes);
  std::memcpy(static_cast<float*>(out) + whole, rest, (count - whole) * sizeof(float));
}

}  // namespace

Loop PolynomialLoop(OpCode op) {
  // clang-format off
  switch (op) {
    case OpCode::kExp: return Apply<&Functions::Exp>;
    case OpCode::kExpm1: return Apply<&Functions::Expm1>;
    case OpCode::kLog: return Apply<&Functions::Log>;
    case OpCode::kTanh: return Apply<&Functions::Tanh>;
    case OpCode::kErf: return Apply<&Functions::Erf>;
    case OpCode::kLogistic: return Apply<&Functions::Logistic>;
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace tenzr::kernels
