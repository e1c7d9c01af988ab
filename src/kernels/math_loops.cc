// SPDX-License-Identifier: Apache-2.0
// Loops of the functions of real floats from which expansions make the rest.

#include <cmath>

#include "kernels/scalar_loop.h"
#include "kernels/vectorize.h"

namespace tenzr::kernels {
namespace {

template <class T>
Loop LibmLoop(OpCode op) {
  using enum OpCode;
  const auto loop = [](auto f) { return ScalarLoop<T, double, T>(f); };
  // clang-format off
  switch (op) {
    case kExp: return loop([](double x) { return std::exp(x); });
    case kExpm1: return loop([](double x) { return std::expm1(x); });
    case kLog: return loop([](double x) { return std::log(x); });
    case kLog1p: return loop([](double x) { return std::log1p(x); });
    case kSin: return loop([](double x) { return std::sin(x); });
    case kCos: return loop([](double x) { return std::cos(x); });
    case kTanh: return loop([](double x) { return std::tanh(x); });
    case kAtan: return loop([](double x) { return std::atan(x); });
    case kAtan2: return loop([](double y, double x) { return std::atan2(y, x); });
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace

Loop MathLoop(OpCode op, DType dtype) {
  if (dtype != DType::kFloat32 && dtype != DType::kFloat64) return nullptr;
  if (const Loop loop = HasFullVectors() ? PolynomialLoop(op, dtype) : nullptr) return loop;
#ifdef TENZR_HAS_SLEEF
  if (const Loop loop = HasFullVectors() ? SleefLoop(op, dtype) : nullptr) return loop;
#endif
  return dtype == DType::kFloat32 ? LibmLoop<float>(op) : LibmLoop<double>(op);
}

}  // namespace tenzr::kernels
