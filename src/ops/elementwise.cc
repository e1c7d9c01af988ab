// SPDX-License-Identifier: Apache-2.0
// The elementwise functions that keep their type or give booleans.

#include "tenzr/ops/elementwise.h"

#include <cmath>

#include "common/format.h"
#include "frontend/bind.h"
#include "ops/piecewise.h"
#include "ops/promotion.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr {
namespace {

bool HasSign(const Array& x) { return IsSignedInteger(x.dtype()) || IsInexact(x.dtype()); }

Array Rounded(Array (*round)(const Array&), const Array& x) {
  return IsInexact(x.dtype()) ? round(x) : x;
}

Array IntegerPower(const Array& x, int64_t exponent) {
  if (exponent < 0 && !IsInexact(x.dtype())) {
    Fail("Pow: {} cannot be raised to the power {}; convert it to a floating type", x.type(),
         exponent);
  }
  if (exponent == 0) return OnesLike(x);
  std::optional<Array> product;
  Array square = x;
  for (uint64_t bits = exponent < 0 ? -static_cast<uint64_t>(exponent) : exponent; bits != 0;
       bits >>= 1) {
    if ((bits & 1) != 0) product = product ? *product * square : square;
    if (bits > 1) square *= square;
  }
  return exponent < 0 ? 1 / *product : *product;
}

// Whether a truncated remainder has to move by the divisor to take its sign.
Array HasOtherSign(const Array& remainder, const Array& divisor) {
  return (remainder != 0) & ((remainder < 0) != (divisor < 0));
}

}  // namespace

Array Astype(const Array& x, DType dtype) {
  return dtype == DType::kBool ? ToBool(x) : plax::Convert(x, dtype);
}

Array Abs(const Array& x) { return HasSign(x) ? plax::Abs(x) : x; }
Array Sign(const Array& x) { return HasSign(x) ? plax::Sign(x) : Astype(ToBool(x), x.dtype()); }
Array Ceil(const Array& x) { return Rounded(plax::Ceil, x); }
Array Floor(const Array& x) { return Rounded(plax::Floor, x); }
Array Trunc(const Array& x) { return IsInexact(x.dtype()) ? Where(x < 0, Ceil(x), Floor(x)) : x; }
Array Round(const Array& x) {
  if (IsComplex(x.dtype())) return plax::Complex(Round(Real(x)), Round(Imag(x)));
  return Rounded(plax::RoundNearestEven, x);
}

// Unlike Maximum, this has gradient 0 at 0; and NaN passes through.
Array Relu(const Array& x) { return Kink(x <= 0, 0, x); }
Array Square(const Array& x) { return Pow(x, 2); }
Array Real(const Array& x) { return IsComplex(x.dtype()) ? plax::Real(x) : x; }
Array Imag(const Array& x) { return IsComplex(x.dtype()) ? plax::Imag(x) : ZerosLike(x); }
Array Conj(const Array& x) { return IsComplex(x.dtype()) ? plax::Complex(Real(x), -Imag(x)) : x; }

Array NanToNum(const Array& x) {
  if (IsComplex(x.dtype())) return plax::Complex(NanToNum(Real(x)), NanToNum(Imag(x)));
  if (!IsFloating(x.dtype())) return x;
  const double largest = LargestFinite(x.dtype());
  return Where(IsNan(x), 0, Where(x == INFINITY, largest, Where(x == -INFINITY, -largest, x)));
}

Array Pow(const Operand& x, const Operand& y) {
  const auto [base, exponent] = Unify("Pow", x, y, Widen::kBoolToInteger);
  if (BareNumber(y) && (IsInteger(BareNumber(y)->dtype()) || BareNumber(y)->AsComplex() == 2.0)) {
    return IntegerPower(base, BareNumber(y)->AsInteger());
  }
  return plax::Pow(base, exponent);
}

Array Remainder(const Operand& x, const Operand& y) {
  auto [dividend, divisor] = Unify("Remainder", x, y, Widen::kBoolToInteger);
  if (IsInteger(divisor.dtype())) divisor = Where(divisor == 0, 1, divisor);
  const Array remainder = plax::Rem(dividend, divisor);
  return Where(HasOtherSign(remainder, divisor), remainder + divisor, remainder);
}

Array FloorDivide(const Operand& x, const Operand& y) {
  const auto [dividend, divisor] = Unify("FloorDivide", x, y, Widen::kBoolToInteger);
  if (IsUnsignedInteger(divisor.dtype())) return plax::Div(dividend, divisor);
  const Array remainder = plax::Rem(dividend, divisor);
  const Array quotient = IsInteger(divisor.dtype()) ? plax::Div(dividend, divisor)
                                                    : Round((dividend - remainder) / divisor);
  return Where((remainder != 0) & (Sign(remainder) != Sign(divisor)), quotient - 1, quotient);
}

Array Maximum(const Operand& x, const Operand& y) {
  return std::apply(plax::Max, Unify("Maximum", x, y, Widen::kSaturating));
}
Array Minimum(const Operand& x, const Operand& y) {
  return std::apply(plax::Min, Unify("Minimum", x, y, Widen::kSaturating));
}

Array Clip(const Operand& x, const Operand& low, const Operand& high) {
  // A bare x takes its type from a bound that is an array.
  const Operand value = BareNumber(x) && BareNumber(low) ? ToArray(x, ResultDType(x, high)) : x;
  const Array raised = std::apply(plax::Max, Unify("Clip", value, low, Widen::kSaturating));
  return std::apply(plax::Min, Unify("Clip", raised, high, Widen::kSaturating));
}

namespace {

Arrays SelectOperands(const Operand& condition, const Operand& x, const Operand& y) {
  const auto [on_true, on_false] = Unify("Where", x, y);
  const Array predicate = ToBool(condition);
  const Shape shape = CommonShape("Where", predicate.type(), on_true.type());
  return {Expand(predicate, shape), Expand(on_true, shape), Expand(on_false, shape)};
}

}  // namespace

Array Where(const Operand& condition, const Operand& x, const Operand& y) {
  return BindOne(OpCode::kSelect, SelectOperands(condition, x, y));
}

Array Kink(const Operand& condition, const Operand& x, const Operand& y) {
  return BindOne(OpCode::kSelect, SelectOperands(condition, x, y), KinkAttrs{});
}

Array ShiftLeft(const Operand& x, const Operand& count) {
  return std::apply(plax::ShiftLeft, Unify("ShiftLeft", x, count, Widen::kBoolToInteger));
}

Array ShiftRight(const Operand& x, const Operand& count) {
  const auto [value, bits] = Unify("ShiftRight", x, count, Widen::kBoolToInteger);
  return HasSign(value) ? plax::ShiftRightArithmetic(value, bits)
                        : plax::ShiftRightLogical(value, bits);
}

Array IsFinite(const Array& x) {
  if (IsComplex(x.dtype())) return IsFinite(Real(x)) & IsFinite(Imag(x));
  return IsFloating(x.dtype()) ? plax::IsFinite(x) : Array::Ones(x.shape(), DType::kBool);
}

Array IsNan(const Array& x) { return plax::Ne(x, x); }

Array IsInf(const Array& x) {
  if (IsComplex(x.dtype())) return IsInf(Real(x)) | IsInf(Imag(x));
  return IsFloating(x.dtype()) ? Abs(x) == INFINITY : Array::Zeros(x.shape(), DType::kBool);
}

Array Signbit(const Array& x) {
  if (IsComplex(x.dtype())) Fail("Signbit: expected real numbers, got {}", x.type());
  if (!IsFloating(x.dtype())) return x < 0;
  return plax::BitcastConvert(x, detail::IntegerOfSize(SizeOf(x.dtype()), true)) < 0;
}

Array LogicalNot(const Array& x) { return !x; }

Array LogicalAnd(const Operand& x, const Operand& y) { return ToBool(x) & ToBool(y); }
Array LogicalOr(const Operand& x, const Operand& y) { return ToBool(x) | ToBool(y); }
Array LogicalXor(const Operand& x, const Operand& y) { return ToBool(x) ^ ToBool(y); }

Array IsClose(const Operand& x, const Operand& y, const CloseOptions& options) {
  const auto [a, b] = Unify("IsClose", x, y, Widen::kToInexact);
  const Array finite = IsFinite(a) & IsFinite(b);
  const Array reference = Where(finite, b, 0);
  const Array near =
      Abs(Where(finite, a, 0) - reference) <= options.atol + options.rtol * Abs(reference);
  const Array close = Where(finite, near, a == b);
  return options.equal_nan ? close | (IsNan(a) & IsNan(b)) : close;
}

bool AllClose(const Operand& x, const Operand& y, const CloseOptions& options) {
  return All(IsClose(x, y, options)).Item<bool>();
}

bool ArrayEqual(const Array& x, const Array& y) {
  return x.shape() == y.shape() && All(x == y).Item<bool>();
}

}  // namespace tenzr
