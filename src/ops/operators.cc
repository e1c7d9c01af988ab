// SPDX-License-Identifier: Apache-2.0
// Array's operators.

#include "frontend/bind.h"
#include "ops/promotion.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/plax/plax.h"

namespace tenzr {
namespace {

Array Binary(const char* name, OpCode op, const Operand& a, const Operand& b,
             Widen widen = Widen::kNo) {
  Arrays operands(2);
  if (widen == Widen::kNo && !BareNumber(a) && !BareNumber(b) &&
      HeldArray(a).type() == HeldArray(b).type()) {
    operands[0] = HeldArray(a);
    operands[1] = HeldArray(b);
  } else {
    // Moved in, so that a kernel may write over a converted copy.
    std::tie(operands[0], operands[1]) = Unify(name, a, b, widen);
  }
  return BindOne(op, std::move(operands));
}

}  // namespace

using enum OpCode;

// g++ takes the visibility of a friend from its definition.
#pragma GCC visibility push(default)
Array operator+(const Operand& a, const Operand& b) { return Binary("Add", kAdd, a, b); }
Array operator-(const Operand& a, const Operand& b) { return Binary("Subtract", kSub, a, b); }
Array operator*(const Operand& a, const Operand& b) { return Binary("Multiply", kMul, a, b); }
Array operator/(const Operand& a, const Operand& b) {
  return Binary("Divide", kDiv, a, b, Widen::kToInexact);
}
Array operator%(const Operand& a, const Operand& b) { return Remainder(a, b); }
Array operator&(const Operand& a, const Operand& b) { return Binary("BitwiseAnd", kAnd, a, b); }
Array operator|(const Operand& a, const Operand& b) { return Binary("BitwiseOr", kOr, a, b); }
Array operator^(const Operand& a, const Operand& b) { return Binary("BitwiseXor", kXor, a, b); }
Array operator==(const Operand& a, const Operand& b) {
  return Binary("Equal", kEq, a, b, Widen::kToCompare);
}
Array operator!=(const Operand& a, const Operand& b) {
  return Binary("NotEqual", kNe, a, b, Widen::kToCompare);
}
Array operator<(const Operand& a, const Operand& b) {
  return Binary("Less", kLt, a, b, Widen::kToCompare);
}
Array operator<=(const Operand& a, const Operand& b) {
  return Binary("LessEqual", kLe, a, b, Widen::kToCompare);
}
Array operator>(const Operand& a, const Operand& b) {
  return Binary("Greater", kGt, a, b, Widen::kToCompare);
}
Array operator>=(const Operand& a, const Operand& b) {
  return Binary("GreaterEqual", kGe, a, b, Widen::kToCompare);
}
#pragma GCC visibility pop

Array Array::operator-() const { return plax::Neg(*this); }
Array Array::operator~() const { return plax::Not(*this); }
Array Array::operator!() const { return plax::Not(ToBool(*this)); }

Array& Array::operator+=(const Operand& other) & { return *this = *this + other; }
Array& Array::operator-=(const Operand& other) & { return *this = *this - other; }
Array& Array::operator*=(const Operand& other) & { return *this = *this * other; }
Array& Array::operator/=(const Operand& other) & { return *this = *this / other; }
Array& Array::operator%=(const Operand& other) & { return *this = *this % other; }
Array& Array::operator&=(const Operand& other) & { return *this = *this & other; }
Array& Array::operator|=(const Operand& other) & { return *this = *this | other; }
Array& Array::operator^=(const Operand& other) & { return *this = *this ^ other; }

}  // namespace tenzr
