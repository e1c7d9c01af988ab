// SPDX-License-Identifier: Apache-2.0
// Loops of the elementwise ops on complex numbers.

#include <cmath>

#include "kernels/scalar_loop.h"
#include "kernels/scalar_ops.h"

namespace tenzr::kernels {
namespace {

using enum OpCode;
// Functions are computed in double precision by libm, which minds branch cuts and overflow.
using Z = std::complex<double>;

Z Expm1(Z z) {
  if (!(std::abs(z.real()) < 1)) return std::exp(z) - 1.0;
  const double half_sine = std::sin(z.imag() / 2);
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half_sine * half_sine,
          std::exp(z.real()) * std::sin(z.imag())};
}

Z Log1p(Z z) {
  if (!(std::abs(z) < 0.5)) return std::log(1.0 + z);
  return {std::log1p(z.real() * (2 + z.real()) + z.imag() * z.imag()) / 2,
          std::atan2(z.imag(), 1 + z.real())};
}

Z Sign(Z z) { return z == 0.0 ? z : z / std::abs(z); }

Z Rsqrt(Z z) {
  const Z root = std::sqrt(z);
  const double norm = std::abs(root);
  return norm == 0 || std::isinf(norm) ? 1.0 / root : std::conj(root) / norm / norm;
}

Z Logistic(Z z) {
  if (z.real() >= 0) return 1.0 / (1.0 + std::exp(-z));
  const Z e = std::exp(z);
  return e / (1.0 + e);
}

Z Pow(Z base, Z exponent) {
  if (exponent == 0.0 || base == 1.0) return 1;
  if (base == 0.0 && exponent.imag() == 0 && exponent.real() > 0) return 0;
  return std::pow(base, exponent);
}

Z Atan2(Z y, Z x) {
  const Z angle = std::log((x + Z(-y.imag(), y.real())) / std::sqrt(x * x + y * y));
  return {angle.imag(), -angle.real()};
}

template <class T>
Loop LoopOf(OpCode op) {
  using Part = typename T::value_type;
  const auto exact = [](auto f) { return ScalarLoop<T, T, T>(f); };
  const auto wide = [](auto f) { return ScalarLoop<T, Z, T>(f); };
  const auto part = [](auto f) { return ScalarLoop<T, Z, Part>(f); };
  const auto test = [](auto f) { return ScalarLoop<T, T, bool>(f); };
  // clang-format off
  switch (op) {
    case kNeg: return exact([](T z) { return -z; });
    case kAdd: return exact([](T a, T b) { return a + b; });
    case kSub: return exact([](T a, T b) { return a - b; });
    case kMul: return exact([](T a, T b) { return Mul(a, b); });
    case kMin: return exact([](T a, T b) { return Min(a, b); });
    case kMax: return exact([](T a, T b) { return Max(a, b); });
    case kClamp: return exact([](T low, T z, T high) { return Clamp(low, z, high); });
    case kAbs: return part([](Z z) { return std::abs(z); });
    case kReal: return part([](Z z) { return z.real(); });
    case kImag: return part([](Z z) { return z.imag(); });
    case kEq: return test([](T a, T b) { return a == b; });
    case kNe: return test([](T a, T b) { return a != b; });
    case kLt: return test([](T a, T b) { return Less(a, b); });
    case kLe: return test([](T a, T b) { return Less(a, b) || a == b; });
    case kGt: return test([](T a, T b) { return Less(b, a); });
    case kGe: return test([](T a, T b) { return Less(b, a) || a == b; });
    case kSign: return wide([](Z z) { return Sign(z); });
    case kExp: return wide([](Z z) { return std::exp(z); });
    case kExpm1: return wide([](Z z) { return Expm1(z); });
    case kLog: return wide([](Z z) { return std::log(z); });
    case kLog1p: return wide([](Z z) { return Log1p(z); });
    case kSqrt: return wide([](Z z) { return std::sqrt(z); });
    case kRsqrt: return wide([](Z z) { return Rsqrt(z); });
    case kSin: return wide([](Z z) { return std::sin(z); });
    case kCos: return wide([](Z z) { return std::cos(z); });
    case kTan: return wide([](Z z) { return std::tan(z); });
    case kTanh: return wide([](Z z) { return std::tanh(z); });
    case kLogistic: return wide([](Z z) { return Logistic(z); });
    case kAsin: return wide([](Z z) { return std::asin(z); });
    case kAcos: return wide([](Z z) { return std::acos(z); });
    case kAtan: return wide([](Z z) { return std::atan(z); });
    case kSinh: return wide([](Z z) { return std::sinh(z); });
    case kCosh: return wide([](Z z) { return std::cosh(z); });
    case kAsinh: return wide([](Z z) { return std::asinh(z); });
    case kAcosh: return wide([](Z z) { return std::acosh(z); });
    case kAtanh: return wide([](Z z) { return std::atanh(z); });
    case kDiv: return wide([](Z a, Z b) { return a / b; });
    case kPow: return wide([](Z a, Z b) { return Pow(a, b); });
    case kAtan2: return wide([](Z y, Z x) { return Atan2(y, x); });
    case kComplex: return ScalarLoop<Part, Part, T>([](Part x, Part y) { return T(x, y); });
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace

Loop ComplexLoop(OpCode op, DType dtype) {
  if (op != kComplex && !IsComplex(dtype)) return nullptr;
  return detail::RealOf(dtype) == DType::kFloat32 ? LoopOf<std::complex<float>>(op) : LoopOf<Z>(op);
}

}  // namespace tenzr::kernels
