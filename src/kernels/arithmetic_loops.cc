// SPDX-License-Identifier: Apache-2.0
// Loops of the exact elementwise ops on booleans, integers and real floats.

#include <algorithm>
#include <cmath>

#include "kernels/scalar_loop.h"
#include "kernels/scalar_ops.h"
#include "kernels/vectorize.h"

namespace tenzr::kernels {
namespace {

using enum OpCode;

template <class T>
constexpr unsigned kBits = 8 * sizeof(T);

// clang-format off
template <class T> T Neg(T a) { return static_cast<T>(-a); }
template <class T> T Sub(T a, T b) { return static_cast<T>(a - b); }
template <class T> T Not(T a) { return static_cast<T>(~a); }
template <class T> T And(T a, T b) { return a & b; }
template <class T> T Or(T a, T b) { return a | b; }
template <class T> T Xor(T a, T b) { return a ^ b; }
template <class T> bool Equal(T a, T b) { return a == b; }
template <class T> bool NotEqual(T a, T b) { return a != b; }
template <class T> bool LessEqual(T a, T b) { return a <= b; }
template <class T> T Select(uint8_t p, T a, T b) { return p != 0 ? a : b; }
template <class T> T ShiftLeft(T a, T n) { return n < kBits<T> ? Wrapping<T>{a} << n : 0; }
template <class T> T ShiftRight(T a, T n) { return n < kBits<T> ? a >> n : 0; }
template <class T> T IntegerAbs(T a) { return a < 0 ? Mul<T>(a, -1) : a; }
template <class T> T Sign(T a) { return a > 0 ? 1 : a < 0 ? -1 : a; }
template <class T> T FloatAbs(T a) { return std::abs(a); }
template <class T> T Fma(T a, T b, T c) { return std::fma(a, b, c); }
template <class T> T FloatDiv(T a, T b) { return a / b; }
template <class T> T Ceil(T a) { return std::ceil(a); }
template <class T> T Floor(T a) { return std::floor(a); }
template <class T> T RoundEven(T a) { return std::nearbyint(a); }
template <class T> T Sqrt(T a) { return std::sqrt(a); }
template <class T> T Rsqrt(T a) { return 1 / std::sqrt(a); }
template <class T> bool IsFinite(T a) { return std::abs(a) <= std::numeric_limits<T>::max(); }
uint8_t LogicalNot(uint8_t a) { return a ^ 1; }
// clang-format on

template <class T>
T RoundAway(T a) {
  const T whole = std::trunc(a);
  return std::abs(a - whole) >= T{0.5} ? whole + std::copysign(T{1}, a) : whole;
}

template <class T>
T ShiftRightArithmetic(T a, T n) {
  return static_cast<std::make_signed_t<T>>(a) >> (n < kBits<T> ? n : kBits<T> - 1);
}

template <class T>
T IntegerDiv(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? Mul(a, b) : a / b;
}

template <class T>
T IntegerRem(T a, T b) {
  if (b == 0) return a;
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? 0 : a % b;
}

// Greater and greater-or-equal are their mirror images.
template <auto kCompare>
Loop Swapped() {
  return [](const void* const* in, void* out, int64_t count) {
    const void* const operands[] = {in[1], in[0]};
    VectorLoop<kCompare>()(operands, out, count);
  };
}

// clang-format off
template <class T>
Loop OrderLoop(OpCode op) {
  switch (op) {
    case kMin: return VectorLoop<Min<T>>();
    case kMax: return VectorLoop<Max<T>>();
    case kClamp: return VectorLoop<Clamp<T>>();
    case kLt: return VectorLoop<Less<T>>();
    case kLe: return VectorLoop<LessEqual<T>>();
    case kGt: return Swapped<Less<T>>();
    case kGe: return Swapped<LessEqual<T>>();
    default: return nullptr;
  }
}

// Signed integers share these with unsigned ones.
template <class T>
Loop RingLoop(OpCode op) {
  switch (op) {
    case kNeg: return VectorLoop<Neg<T>>();
    case kAdd: return VectorLoop<Add<T>>();
    case kSub: return VectorLoop<Sub<T>>();
    case kMul: return VectorLoop<Mul<T>>();
    case kEq: return VectorLoop<Equal<T>>();
    case kNe: return VectorLoop<NotEqual<T>>();
    default: return nullptr;
  }
}

template <class T>
Loop IntegerLoop(OpCode op) {
  using U = BitsOf<T>;
  using S = std::make_signed_t<T>;
  switch (op) {
    case kAbs: return VectorLoop<IntegerAbs<S>>();
    case kSign: return VectorLoop<Sign<S>>();
    case kNot: return VectorLoop<Not<U>>();
    case kAnd: return VectorLoop<And<U>>();
    case kOr: return VectorLoop<Or<U>>();
    case kXor: return VectorLoop<Xor<U>>();
    case kShiftLeft: return VectorLoop<ShiftLeft<U>>();
    case kShiftRightLogical: return VectorLoop<ShiftRight<U>>();
    case kShiftRightArithmetic: return VectorLoop<ShiftRightArithmetic<U>>();
    case kPopcnt: return ScalarLoop<U, U, U>([](U a) { return std::popcount(a); });
    case kCountLeadingZeros: return ScalarLoop<U, U, U>([](U a) { return std::countl_zero(a); });
    case kDiv: return ScalarLoop<T, T, T>([](T a, T b) { return IntegerDiv(a, b); });
    case kRem: return ScalarLoop<T, T, T>([](T a, T b) { return IntegerRem(a, b); });
    default: return RingLoop<U>(op);
  }
}

template <class T>
Loop FloatLoop(OpCode op) {
  switch (op) {
    case kAbs: return VectorLoop<FloatAbs<T>>();
    case kSign: return VectorLoop<Sign<T>>();
    case kCeil: return VectorLoop<Ceil<T>>();
    case kFloor: return VectorLoop<Floor<T>>();
    case kRoundNearestAfz: return VectorLoop<RoundAway<T>>();
    case kRoundNearestEven: return VectorLoop<RoundEven<T>>();
    case kIsFinite: return VectorLoop<IsFinite<T>>();
    case kSqrt: return VectorLoop<Sqrt<T>>();
    case kRsqrt: return VectorLoop<Rsqrt<T>>();
    case kDiv: return VectorLoop<FloatDiv<T>>();
    case kFma: return VectorLoop<Fma<T>>();
    case kMulAdd: return HasFullVectors() ? VectorLoop<Fma<T>>() : nullptr;
    default: return RingLoop<T>(op);
  }
}
// clang-format on

template <class Part>
void NegateParts(const void* const* in, void* out, int64_t count) {
  VectorLoop<Neg<Part>>()(in, out, 2 * count);
}

template <class T>
void SelectWideLoop(const void* const* in, void* out, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const void* chosen = static_cast<const bool*>(in[0])[i] ? in[1] : in[2];
    static_cast<T*>(out)[i] = static_cast<const T*>(chosen)[i];
  }
}

}  // namespace

Loop SelectLoop(DType dtype) {
  return Dispatch(dtype, []<class T>(T) {
    return sizeof(T) > 8 ? SelectWideLoop<T> : VectorLoop<Select<BitsOf<T>>>();
  });
}

Loop ArithmeticLoop(OpCode op, DType dtype) {
  if (dtype == DType::kBool) {
    if (op == kNot) return VectorLoop<LogicalNot>();
    return ArithmeticLoop(op == kAdd ? kOr : op == kMul ? kAnd : op, DType::kUInt8);
  }
  return Dispatch(dtype, [&]<class T>(T) -> Loop {
    if constexpr (IsInteger(DTypeOf<T>())) {
      const Loop loop = IntegerLoop<T>(op);
      return loop != nullptr ? loop : OrderLoop<T>(op);
    } else if constexpr (std::is_floating_point_v<T>) {
      const Loop loop = FloatLoop<T>(op);
      return loop != nullptr ? loop : OrderLoop<T>(op);
    } else if constexpr (IsComplex(DTypeOf<T>())) {
      return op == kNeg ? NegateParts<typename T::value_type> : nullptr;
    } else {
      return nullptr;
    }
  });
}

}  // namespace tenzr::kernels
