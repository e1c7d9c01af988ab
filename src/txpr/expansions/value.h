// SPDX-License-Identifier: Apache-2.0
// Arithmetic on the variables of a Txpr being written, so that expansions read as formulas.
#pragma once

// `Array` cannot serve here: it belongs to the front end, which is built on the back ends that need
// these expansions. This is the one array language below it, and a thin layer over Builder.

#include <functional>
#include <optional>

#include "txpr/builder.h"

namespace tenzr::expansions {

struct LoopBody;

// An array of the program. Operands promote, and broadcast from rank 0 or from axes of size 1.
class Value {
 public:
  Value(Txpr& txpr, VarId var, LoopBody* body = nullptr) : txpr_(&txpr), var_(var), body_(body) {}

  Txpr& txpr() const { return *txpr_; }
  VarId var() const { return var_; }
  // The test or body that it belongs to, while that is being written.
  LoopBody* body() const { return body_; }

  DType dtype() const { return txpr_->DtypeOf(var_); }
  Ints dims() const { return txpr_->ShapeOf(var_).Dims(); }
  ArrayType type() const { return txpr_->TypeOf(var_); }
  int64_t rank() const { return txpr_->ShapeOf(var_).Rank(); }
  int64_t size() const { return txpr_->ShapeOf(var_).NumElements(); }
  int64_t rows() const { return dims().end()[-2]; }
  int64_t columns() const { return dims().back(); }

  // New values of the same program.
  Value Constant(Scalar number, DType dtype) const;
  Value Constant(detail::Tensor elements) const;
  Value Like(Scalar number) const { return Constant(number, dtype()).BroadcastTo(dims(), Ints()); }
  Value Iota(const Ints& dims, int64_t axis, DType dtype) const;

  Value As(DType dtype) const;
  Value Reinterpreted(DType dtype) const;
  Value Reshaped(const Ints& dims) const;
  Value Flat() const { return Reshaped({size()}); }
  Value Transposed(const Ints& permutation) const;
  // Its axes become `axes` of the result, or by default the first ones.
  Value BroadcastTo(const Ints& dims, const std::optional<Ints>& axes = std::nullopt) const;

 private:
  Value Sibling(VarId var) const { return {*txpr_, var, body_}; }

  Txpr* txpr_;
  VarId var_;
  LoopBody* body_;
};
using Values = std::vector<Value>;

// A value, or a number that takes the type of the value that it meets.
struct Term {
  Term(Value value) : value(value) {}
  Term(double number) : number(number) {}
  std::optional<Value> value;
  double number = 0;
};

// The program that `f` writes for inputs of these types. If there are none, it gets a constant, by
// which to make other values.
Txpr Written(const Types& inputs, const std::function<Values(const Values&)>& f);

Values Apply(const Primitive& primitive, const Values& operands);
Value Apply(OpCode op, const Values& operands, Attributes attributes = {});
Value Binary(OpCode op, const Term& x, const Term& y);
// Copies the equations of a program that has inputs.
Values Inline(const Txpr& program, const Values& inputs);

inline Value operator+(const Term& x, const Term& y) { return Binary(OpCode::kAdd, x, y); }
inline Value operator-(const Term& x, const Term& y) { return Binary(OpCode::kSub, x, y); }
inline Value operator*(const Term& x, const Term& y) { return Binary(OpCode::kMul, x, y); }
inline Value operator/(const Term& x, const Term& y) { return Binary(OpCode::kDiv, x, y); }
inline Value operator%(const Term& x, const Term& y) { return Binary(OpCode::kRem, x, y); }
inline Value operator&(const Term& x, const Term& y) { return Binary(OpCode::kAnd, x, y); }
inline Value operator|(const Term& x, const Term& y) { return Binary(OpCode::kOr, x, y); }
inline Value operator^(const Term& x, const Term& y) { return Binary(OpCode::kXor, x, y); }
inline Value operator<<(const Term& x, const Term& y) { return Binary(OpCode::kShiftLeft, x, y); }
inline Value operator>>(const Term& x, const Term& y) {
  return Binary(OpCode::kShiftRightLogical, x, y);
}
inline Value operator<=(const Term& x, const Term& y) { return Binary(OpCode::kLe, x, y); }
inline Value operator<(const Term& x, const Term& y) { return Binary(OpCode::kLt, x, y); }
inline Value operator>(const Term& x, const Term& y) { return Binary(OpCode::kGt, x, y); }
inline Value operator>=(const Term& x, const Term& y) { return Binary(OpCode::kGe, x, y); }
inline Value Equal(const Term& x, const Term& y) { return Binary(OpCode::kEq, x, y); }
inline Value Min(const Term& x, const Term& y) { return Binary(OpCode::kMin, x, y); }
inline Value Max(const Term& x, const Term& y) { return Binary(OpCode::kMax, x, y); }
inline Value IsNan(const Value& x) { return Binary(OpCode::kNe, x, x); }
inline Value operator-(const Value& x) { return Apply(OpCode::kNeg, {x}); }
inline Value Not(const Value& x) { return Apply(OpCode::kNot, {x}); }
inline Value Abs(const Value& x) { return Apply(OpCode::kAbs, {x}); }
inline Value Sqrt(const Value& x) { return Apply(OpCode::kSqrt, {x}); }

Value Where(const Value& condition, const Term& x, const Term& y);
// These three take real values too.
Value Real(const Value& x);
Value Imag(const Value& x);
Value Conj(const Value& x);

// The axes stay, with size 1.
Value Reduce(Combiner combiner, const Value& x, Ints axes);
Value Sum(const Value& x, int64_t axis);

// `count` positions along an axis, from `start`.
Value Slice(const Value& x, int64_t axis, int64_t start, int64_t count);
Value Pad(const Value& x, const Value& fill, const PadAttrs& attrs);
// The part of x at a rank-0 position along an axis, which stays with size 1; and x with another.
Value Line(const Value& x, int64_t axis, const Value& position);
Value WithLine(const Value& x, int64_t axis, const Value& position, const Value& line);
// The same for an element of a vector, as rank 0.
Value At(const Value& vector, const Value& position);
Value WithElement(const Value& vector, const Value& position, const Value& element);

// The functions may use any value from outside. The state is not empty, and keeps its types.
Values While(const std::function<Value(const Values&)>& test,
             const std::function<Values(const Values&)>& body, const Values& state);
Values For(int64_t count, const std::function<Values(const Value& i, const Values&)>& body,
           const Values& state);

// The values of one of two functions, which give the same types. They may use any value from
// outside.
Values Cond(const Value& test, const std::function<Values()>& if_true,
            const std::function<Values()>& if_false);

// body(carry, rows) gives the next carry and then the rows of the results, which the scan stacks
// and returns after the last carry. `arrays` is not empty.
Values Scan(const std::function<Values(const Values&, const Values&)>& body, const Values& carry,
            const Values& arrays, bool reverse);

Types TypesOf(const Values& values);

// The narrower of i32 and i64 that holds this number.
constexpr DType IndexType(int64_t largest) {
  return largest <= INT32_MAX ? DType::kInt32 : DType::kInt64;
}

}  // namespace tenzr::expansions
