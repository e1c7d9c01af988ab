// SPDX-License-Identifier: Apache-2.0
// Loops of the transcendental and special functions of real floats.

#include <cmath>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "kernels/erf_inv.h"
#include "kernels/scalar_loop.h"
#include "kernels/vectorize.h"

namespace tenzr::kernels {
namespace {

using enum OpCode;

// std::lgamma writes a global.
double Lgamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

// Eigen takes a step for each negative term of the series. They are those of a series from 1 - q
// back to the fraction of q, and so are the difference of two series with positive terms.
double Zeta(double s, double q) {
  using Eigen::numext::zeta;
  // The series' terms underflow long before their sum, which is then its asymptotic expansion.
  if (s > 1 && q > 1e9 * s) return std::pow(q, 1 - s) * (1 / (s - 1) + 0.5 / q);
  const double fraction = q - std::floor(q);
  if (!(q < 0 && s > 1 && fraction > 0 && fraction < 1) || s != std::floor(s)) return zeta(s, q);
  const double sign = std::fmod(s, 2) == 0 ? 1 : -1;
  return zeta(s, fraction) + sign * (zeta(s, std::ceil(q) - q) - zeta(s, 1 - q));
}

double Polygamma(double n, double x) {
  if (n < 1 || n != std::floor(n)) return Eigen::numext::polygamma(n, x);
  return (std::fmod(n, 2) == 0 ? -1 : 1) * std::tgamma(n + 1) * Zeta(n + 1, x);
}

// clang-format off
float MinusSquare(float x) { return -x * x; }
template <class T> T MinusAbs(T x) { return -std::abs(x); }
template <class T> T LogisticFromExp(T x, T e) { return (x < 0 ? e : 1) / (1 + e); }
// clang-format on

float ErfInvFromLog(float x, float log) {
  const bool is_central = log > -5;
  const float w = is_central ? -log - 2.5F : std::sqrt(-log) - 3;
  float centre = 0;
  float tail = 0;
#pragma GCC unroll 9
  for (size_t i = 0; i < kErfInvCentre.size(); ++i) {
    centre = centre * w + kErfInvCentre[i];
    tail = tail * w + kErfInvTail[i];
  }
  const float ratio = is_central ? centre : tail;
  return x * (std::abs(x) == 1 ? std::numeric_limits<float>::infinity() : ratio);
}

// kAfter(x, kOp(kBefore(x))), a block at a time, so that each step is vectorised.
template <class T, auto kBefore, OpCode kOp, auto kAfter>
void Composed(const void* const* in, void* out, int64_t count) {
  constexpr int64_t kBlock = 256;
  static const Loop kMiddle = MathLoop(kOp, DTypeOf<T>());
  T inner[kBlock];
  for (int64_t i = 0; i < count; i += kBlock) {
    const int64_t size = std::min(kBlock, count - i);
    const void* const operands[] = {static_cast<const T*>(in[0]) + i, inner};
    VectorLoop<kBefore>()(operands, inner, size);
    kMiddle(operands + 1, inner, size);
    VectorLoop<kAfter>()(operands, static_cast<T*>(out) + i, size);
  }
}

template <class T>
Loop LibraryLoop(OpCode op) {
  const auto loop = [](auto f) { return ScalarLoop<T, double, T>(f); };
  namespace special = Eigen::numext;
  // clang-format off
  switch (op) {
    case kExp: return loop([](double x) { return std::exp(x); });
    case kExpm1: return loop([](double x) { return std::expm1(x); });
    case kLog: return loop([](double x) { return std::log(x); });
    case kLog1p: return loop([](double x) { return std::log1p(x); });
    case kLog2: return loop([](double x) { return std::log2(x); });
    case kLog10: return loop([](double x) { return std::log10(x); });
    case kCbrt: return loop([](double x) { return std::cbrt(x); });
    case kSin: return loop([](double x) { return std::sin(x); });
    case kCos: return loop([](double x) { return std::cos(x); });
    case kTan: return loop([](double x) { return std::tan(x); });
    case kTanh: return loop([](double x) { return std::tanh(x); });
    case kAsin: return loop([](double x) { return std::asin(x); });
    case kAcos: return loop([](double x) { return std::acos(x); });
    case kAtan: return loop([](double x) { return std::atan(x); });
    case kSinh: return loop([](double x) { return std::sinh(x); });
    case kCosh: return loop([](double x) { return std::cosh(x); });
    case kAsinh: return loop([](double x) { return std::asinh(x); });
    case kAcosh: return loop([](double x) { return std::acosh(x); });
    case kAtanh: return loop([](double x) { return std::atanh(x); });
    case kErf: return loop([](double x) { return std::erf(x); });
    case kErfc: return loop([](double x) { return std::erfc(x); });
    case kLgamma: return loop([](double x) { return Lgamma(x); });
    case kDigamma: return loop([](double x) { return special::digamma(x); });
    case kBesselI1e: return loop([](double x) { return special::bessel_i1e(x); });
    case kRem: return loop([](double x, double y) { return std::fmod(x, y); });
    case kPow: return loop([](double x, double y) { return std::pow(x, y); });
    case kAtan2: return loop([](double y, double x) { return std::atan2(y, x); });
    case kPolygamma: return loop([](double n, double x) { return Polygamma(n, x); });
    case kZeta: return loop([](double x, double q) { return Zeta(x, q); });
    case kLogistic: return Composed<T, MinusAbs<T>, kExp, LogisticFromExp<T>>;
    case kErfInv:
      if (std::is_same_v<T, float>) return Composed<float, MinusSquare, kLog1p, ErfInvFromLog>;
      return DoubleErfInv;
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace

Loop MathLoop(OpCode op, DType dtype) {
  if (dtype != DType::kFloat32 && dtype != DType::kFloat64) return nullptr;
  if (const Loop loop = dtype == DType::kFloat32 && HasFullVectors() ? PolynomialLoop(op) : nullptr)
    return loop;
#ifdef TENZR_HAS_SLEEF
  if (const Loop loop = HasFullVectors() ? SleefLoop(op, dtype) : nullptr) return loop;
#endif
  return dtype == DType::kFloat32 ? LibraryLoop<float>(op) : LibraryLoop<double>(op);
}

}  // namespace tenzr::kernels
