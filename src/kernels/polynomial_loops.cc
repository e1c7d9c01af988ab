// SPDX-License-Identifier: Apache-2.0
// Loops of the float32 functions that compiled code also writes out.

#include <bit>
#include <cmath>

#include "kernels/single_math.h"
#include "kernels/vectorize.h"

namespace tenzr::kernels {
namespace {

// The compiler turns a loop of these into vector code.
struct FloatOps {
  using Real = float;
  using Integer = uint32_t;

  static float K(double value) { return static_cast<float>(value); }
  static float Add(float a, float b) { return a + b; }
  static float Sub(float a, float b) { return a - b; }
  static float Mul(float a, float b) { return a * b; }
  static float Div(float a, float b) { return a / b; }
  static float MulAdd(float a, float b, float c) { return std::fma(a, b, c); }
  static float Negate(float x) { return -x; }
  static float Abs(float x) { return std::abs(x); }
  static float WithSignOf(float x, float y) { return std::copysign(y, x); }
  static bool Less(float a, float b) { return a < b; }
  static bool Equal(float a, float b) { return a == b; }
  static float Select(bool test, float a, float b) { return test ? a : b; }

  static uint32_t Bits(float x) { return std::bit_cast<uint32_t>(x); }
  static float FromBits(uint32_t bits) { return std::bit_cast<float>(bits); }
  static float ToReal(uint32_t n) { return static_cast<float>(static_cast<int32_t>(n)); }
  static uint32_t Plus(uint32_t a, uint32_t b) { return a + b; }
  static uint32_t Minus(uint32_t a, uint32_t b) { return a - b; }
  static uint32_t Masked(uint32_t n, int mask) { return n & mask; }
  static uint32_t ShiftedUp(uint32_t n, int places) { return n << places; }
  static uint32_t ShiftedDown(uint32_t n, int places) { return static_cast<int32_t>(n) >> places; }
};

using Math = SingleMath<FloatOps>;

// clang-format off
float Exp(float x) { return Math().Exp(x); }
float Expm1(float x) { return Math().Expm1(x); }
float Log(float x) { return Math().Log(x); }
float Tanh(float x) { return Math().Tanh(x); }
float Erf(float x) { return Math().Erf(x); }
float Logistic(float x) { return Math().Logistic(x); }
// clang-format on

}  // namespace

Loop PolynomialLoop(OpCode op) {
  // Without an instruction for it, a fused multiply-add is slower than the C library's functions.
#ifndef __FP_FAST_FMAF
  if (!HasAvx2()) return nullptr;
#endif
  // clang-format off
  switch (op) {
    case OpCode::kExp: return VectorLoop<Exp>();
    case OpCode::kExpm1: return VectorLoop<Expm1>();
    case OpCode::kLog: return VectorLoop<Log>();
    case OpCode::kTanh: return VectorLoop<Tanh>();
    case OpCode::kErf: return VectorLoop<Erf>();
    case OpCode::kLogistic: return VectorLoop<Logistic>();
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace tenzr::kernels
