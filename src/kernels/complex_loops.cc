// SPDX-License-Identifier: Apache-2.0
// Loops that join and part complex numbers, and of the arithmetic that reductions need.

#include "kernels/scalar_loop.h"
#include "kernels/scalar_ops.h"
#include "tenzr/common/dtype.h"

namespace tenzr::kernels {
namespace {

template <class Part>
Loop LoopOf(OpCode op) {
  using enum OpCode;
  using T = std::complex<Part>;
  const auto loop = [](auto f) { return ScalarLoop<T, T, T>(f); };
  // clang-format off
  switch (op) {
    case kAdd: return loop([](T a, T b) { return a + b; });
    case kSub: return loop([](T a, T b) { return a - b; });
    case kMul: return loop([](T a, T b) { return Mul(a, b); });
    case kMin: return loop([](T a, T b) { return Min(a, b); });
    case kMax: return loop([](T a, T b) { return Max(a, b); });
    case kReal: return ScalarLoop<T, T, Part>([](T z) { return z.real(); });
    case kImag: return ScalarLoop<T, T, Part>([](T z) { return z.imag(); });
    case kComplex: return ScalarLoop<Part, Part, T>([](Part x, Part y) { return T(x, y); });
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace

Loop ComplexLoop(OpCode op, DType dtype) {
  if (op != OpCode::kComplex && !IsComplex(dtype)) return nullptr;
  return detail::RealOf(dtype) == DType::kFloat32 ? LoopOf<float>(op) : LoopOf<double>(op);
}

}  // namespace tenzr::kernels
