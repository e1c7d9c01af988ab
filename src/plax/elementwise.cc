// SPDX-License-Identifier: Apache-2.0
// The elementwise primitives.

#include "frontend/bind.h"
#include "tenzr/plax/plax.h"

namespace tenzr::plax {

Array Neg(const Array& x) { return BindOne(OpCode::kNeg, {x}); }
Array Abs(const Array& x) { return BindOne(OpCode::kAbs, {x}); }
Array Sign(const Array& x) { return BindOne(OpCode::kSign, {x}); }
Array Ceil(const Array& x) { return BindOne(OpCode::kCeil, {x}); }
Array Floor(const Array& x) { return BindOne(OpCode::kFloor, {x}); }
Array RoundNearestAfz(const Array& x) { return BindOne(OpCode::kRoundNearestAfz, {x}); }
Array RoundNearestEven(const Array& x) { return BindOne(OpCode::kRoundNearestEven, {x}); }
Array IsFinite(const Array& x) { return BindOne(OpCode::kIsFinite, {x}); }
Array Exp(const Array& x) { return BindOne(OpCode::kExp, {x}); }
Array Expm1(const Array& x) { return BindOne(OpCode::kExpm1, {x}); }
Array Log(const Array& x) { return BindOne(OpCode::kLog, {x}); }
Array Log1p(const Array& x) { return BindOne(OpCode::kLog1p, {x}); }
Array Sqrt(const Array& x) { return BindOne(OpCode::kSqrt, {x}); }
Array Rsqrt(const Array& x) { return BindOne(OpCode::kRsqrt, {x}); }
Array Cbrt(const Array& x) { return BindOne(OpCode::kCbrt, {x}); }
Array Sin(const Array& x) { return BindOne(OpCode::kSin, {x}); }
Array Cos(const Array& x) { return BindOne(OpCode::kCos, {x}); }
Array Tan(const Array& x) { return BindOne(OpCode::kTan, {x}); }
Array Tanh(const Array& x) { return BindOne(OpCode::kTanh, {x}); }
Array Logistic(const Array& x) { return BindOne(OpCode::kLogistic, {x}); }
Array Not(const Array& x) { return BindOne(OpCode::kNot, {x}); }
Array Popcnt(const Array& x) { return BindOne(OpCode::kPopcnt, {x}); }
Array CountLeadingZeros(const Array& x) { return BindOne(OpCode::kCountLeadingZeros, {x}); }
Array Real(const Array& x) { return BindOne(OpCode::kReal, {x}); }
Array Imag(const Array& x) { return BindOne(OpCode::kImag, {x}); }
Array Asin(const Array& x) { return BindOne(OpCode::kAsin, {x}); }
Array Acos(const Array& x) { return BindOne(OpCode::kAcos, {x}); }
Array Atan(const Array& x) { return BindOne(OpCode::kAtan, {x}); }
Array Sinh(const Array& x) { return BindOne(OpCode::kSinh, {x}); }
Array Cosh(const Array& x) { return BindOne(OpCode::kCosh, {x}); }
Array Asinh(const Array& x) { return BindOne(OpCode::kAsinh, {x}); }
Array Acosh(const Array& x) { return BindOne(OpCode::kAcosh, {x}); }
Array Atanh(const Array& x) { return BindOne(OpCode::kAtanh, {x}); }
Array Erf(const Array& x) { return BindOne(OpCode::kErf, {x}); }
Array Erfc(const Array& x) { return BindOne(OpCode::kErfc, {x}); }
Array ErfInv(const Array& x) { return BindOne(OpCode::kErfInv, {x}); }
Array Lgamma(const Array& x) { return BindOne(OpCode::kLgamma, {x}); }
Array Digamma(const Array& x) { return BindOne(OpCode::kDigamma, {x}); }
Array BesselI1e(const Array& x) { return BindOne(OpCode::kBesselI1e, {x}); }
Array StopGradient(const Array& x) { return BindOne(OpCode::kStopGradient, {x}); }

Array Add(const Array& x, const Array& y) { return BindOne(OpCode::kAdd, {x, y}); }
Array Sub(const Array& x, const Array& y) { return BindOne(OpCode::kSub, {x, y}); }
Array Mul(const Array& x, const Array& y) { return BindOne(OpCode::kMul, {x, y}); }
Array Div(const Array& x, const Array& y) { return BindOne(OpCode::kDiv, {x, y}); }
Array Rem(const Array& x, const Array& y) { return BindOne(OpCode::kRem, {x, y}); }
Array Pow(const Array& x, const Array& y) { return BindOne(OpCode::kPow, {x, y}); }
Array Atan2(const Array& x, const Array& y) { return BindOne(OpCode::kAtan2, {x, y}); }
Array Min(const Array& x, const Array& y) { return BindOne(OpCode::kMin, {x, y}); }
Array Max(const Array& x, const Array& y) { return BindOne(OpCode::kMax, {x, y}); }
Array And(const Array& x, const Array& y) { return BindOne(OpCode::kAnd, {x, y}); }
Array Or(const Array& x, const Array& y) { return BindOne(OpCode::kOr, {x, y}); }
Array Xor(const Array& x, const Array& y) { return BindOne(OpCode::kXor, {x, y}); }
Array ShiftLeft(const Array& x, const Array& y) { return BindOne(OpCode::kShiftLeft, {x, y}); }
Array ShiftRightArithmetic(const Array& x, const Array& y) {
  return BindOne(OpCode::kShiftRightArithmetic, {x, y});
}
Array ShiftRightLogical(const Array& x, const Array& y) {
  return BindOne(OpCode::kShiftRightLogical, {x, y});
}
Array Eq(const Array& x, const Array& y) { return BindOne(OpCode::kEq, {x, y}); }
Array Ne(const Array& x, const Array& y) { return BindOne(OpCode::kNe, {x, y}); }
Array Lt(const Array& x, const Array& y) { return BindOne(OpCode::kLt, {x, y}); }
Array Le(const Array& x, const Array& y) { return BindOne(OpCode::kLe, {x, y}); }
Array Gt(const Array& x, const Array& y) { return BindOne(OpCode::kGt, {x, y}); }
Array Ge(const Array& x, const Array& y) { return BindOne(OpCode::kGe, {x, y}); }
Array Complex(const Array& x, const Array& y) { return BindOne(OpCode::kComplex, {x, y}); }
Array NextAfter(const Array& x, const Array& y) { return BindOne(OpCode::kNextAfter, {x, y}); }
Array Polygamma(const Array& x, const Array& y) { return BindOne(OpCode::kPolygamma, {x, y}); }
Array Zeta(const Array& x, const Array& y) { return BindOne(OpCode::kZeta, {x, y}); }

Array Select(const Array& predicate, const Array& on_true, const Array& on_false) {
  return BindOne(OpCode::kSelect, {predicate, on_true, on_false});
}

Array Clamp(const Array& low, const Array& x, const Array& high) {
  const auto expand = [&](const Array& bound) {
    return bound.shape().Rank() == 0 ? Broadcast(bound, x.shape()) : bound;
  };
  return BindOne(OpCode::kClamp, {expand(low), x, expand(high)});
}

Array Convert(const Array& x, DType dtype) {
  return x.dtype() == dtype ? x : BindOne(OpCode::kConvert, {x}, ConvertAttrs{dtype});
}

Array BitcastConvert(const Array& x, DType dtype) {
  return x.dtype() == dtype ? x : BindOne(OpCode::kBitcastConvert, {x}, ConvertAttrs{dtype});
}

Array ReducePrecision(const Array& x, Int exponent_bits, Int mantissa_bits) {
  return BindOne(OpCode::kReducePrecision, {x}, ReducePrecisionAttrs{exponent_bits, mantissa_bits});
}

}  // namespace tenzr::plax
