// SPDX-License-Identifier: Apache-2.0
// The table of the functions of Numbers.

#include "number/functions.h"

#include <cmath>
#include <numbers>

#include "frontend/bind.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/plax/plax.h"
#include "tenzr/special/special.h"

namespace tenzr {
namespace {

using std::numbers::ln2, std::numbers::log10e, std::numbers::log2e;

constexpr double kErfSlope = 2 * std::numbers::inv_sqrtpi;

struct OfOne {
  double (*value)(double x);
  double (*slope)(double x, double value);
  Array (*traced)(const Array& x);
};

double Flat(double, double) { return 0; }
double LeftToArrays(double, double) { return NAN; }

// As with Ceres' Jets, the slope at 0 is that of one side. Code such as atan2(n, abs(w)) counts on
// it.
Array OneSidedAbs(const Array& x) { return Where(x < 0, -x, x + 0); }

OfOne FunctionOfOne(detail::ScalarOp op) {
  using enum detail::ScalarOp;
  using D = double;
  // clang-format off
  switch (op) {
    case kNeg: return {[](D x) { return -x; }, [](D, D) { return -1.0; }, plax::Neg};
    case kAbs: return {std::abs, [](D x, D) { return x < 0 ? -1.0 : 1.0; }, OneSidedAbs};
    case kSqrt: return {std::sqrt, [](D, D y) { return 0.5 / y; }, Sqrt};
    case kCbrt: return {std::cbrt, [](D, D y) { return 1 / (3 * y * y); }, Cbrt};
    case kExp: return {std::exp, [](D, D y) { return y; }, Exp};
    case kExp2: return {std::exp2, [](D, D y) { return ln2 * y; }, Exp2};
    case kExpm1: return {std::expm1, [](D x, D) { return std::exp(x); }, Expm1};
    case kLog: return {std::log, [](D x, D) { return 1 / x; }, Log};
    case kLog2: return {std::log2, [](D x, D) { return log2e / x; }, Log2};
    case kLog10: return {std::log10, [](D x, D) { return log10e / x; }, Log10};
    case kLog1p: return {std::log1p, [](D x, D) { return 1 / (1 + x); }, Log1p};
    case kSin: return {std::sin, [](D x, D) { return std::cos(x); }, Sin};
    case kCos: return {std::cos, [](D x, D) { return -std::sin(x); }, Cos};
    case kTan: return {std::tan, [](D, D y) { return 1 + y * y; }, Tan};
    case kAsin: return {std::asin, [](D x, D) { return 1 / std::sqrt((1 - x) * (1 + x)); }, Asin};
    case kAcos: return {std::acos, [](D x, D) { return -1 / std::sqrt((1 - x) * (1 + x)); }, Acos};
    case kAtan: return {std::atan, [](D x, D) { return 1 / (1 + x * x); }, Atan};
    case kSinh: return {std::sinh, [](D x, D) { return std::cosh(x); }, Sinh};
    case kCosh: return {std::cosh, [](D x, D) { return std::sinh(x); }, Cosh};
    case kTanh: return {std::tanh, [](D, D y) { return 1 - y * y; }, Tanh};
    case kAsinh: return {std::asinh, [](D x, D) { return 1 / std::hypot(x, 1); }, Asinh};
    case kAcosh:
      return {std::acosh, [](D x, D) { return 1 / (std::sqrt(x - 1) * std::sqrt(x + 1)); }, Acosh};
    case kAtanh: return {std::atanh, [](D x, D) { return 1 / ((1 - x) * (1 + x)); }, Atanh};
    case kErf: return {std::erf, [](D x, D) { return kErfSlope * std::exp(-x * x); }, Erf};
    case kErfc: return {std::erfc, [](D x, D) { return -kErfSlope * std::exp(-x * x); }, Erfc};
    case kLgamma: return {std::lgamma, LeftToArrays, Lgamma};
    case kTgamma: return {std::tgamma, LeftToArrays, special::Gamma};
    case kFloor: return {std::floor, Flat, Floor};
    case kCeil: return {std::ceil, Flat, Ceil};
    case kTrunc: return {std::trunc, Flat, Trunc};
    case kRound: return {std::round, Flat, plax::RoundNearestAfz};
    default: return {std::nearbyint, Flat, plax::RoundNearestEven};
  }
  // clang-format on
}

}  // namespace

ScalarResult OnDoubles(detail::ScalarOp op, double x, double y, bool wants_slopes) {
  using enum detail::ScalarOp;
  switch (op) {
    case kAdd:
      return {x + y, 1, 1};
    case kSub:
      return {x - y, 1, -1};
    case kMul:
      return {x * y, y, x};
    case kDiv:
      return {x / y, 1 / y, -(x / y) / y};
    case kFmod:
      return {std::fmod(x, y), 1, -std::round((x - std::fmod(x, y)) / y)};
    case kCopysign:
      return {std::copysign(x, y), x == 0 ? NAN : std::copysign(1, x * std::copysign(1, y))};
    case kPow: {
      const double power = std::pow(x, y);
      return wants_slopes ? ScalarResult{power, y * std::pow(x, y - 1), power * std::log(x)}
                          : ScalarResult{power};
    }
    case kAtan2:
    case kHypot: {
      const double length = std::hypot(x, y);
      if (op == kHypot) return {length, x / length, y / length};
      return {std::atan2(x, y), y / length / length, -x / length / length};
    }
    default: {
      const OfOne function = FunctionOfOne(op);
      const double value = function.value(x);
      return {value, wants_slopes ? function.slope(x, value) : 0};
    }
  }
}

Array OnArrays(detail::ScalarOp op, const Array& x, const Array& y) {
  using enum detail::ScalarOp;
  // clang-format off
  switch (op) {
    case kAdd: return plax::Add(x, y);
    case kSub: return plax::Sub(x, y);
    case kMul: return plax::Mul(x, y);
    case kDiv: return plax::Div(x, y);
    case kAtan2: return Atan2(x, y);
    case kHypot: return Hypot(x, y);
    case kFmod: return plax::Rem(x, y);
    case kCopysign: return CopySign(x, y);
    case kPow: break;
    default: return FunctionOfOne(op).traced(x);
  }
  // clang-format on
  // A small whole power is a product, and so has derivatives at 0 and below.
  const double exponent = y.IsSymbolic() ? NAN : y.Item<double>();
  const bool is_product = std::abs(exponent) <= 64 && exponent == std::floor(exponent);
  return is_product ? Pow(x, static_cast<int>(exponent)) : Pow(x, y);
}

}  // namespace tenzr
