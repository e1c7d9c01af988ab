// SPDX-License-Identifier: Apache-2.0
// Arithmetic on variables of a program being written, so that algorithms read as formulas.
#pragma once

#include <functional>
#include <optional>

#include "txpr/builder.h"

namespace tenzr::stablehlo::linalg {

// A batch of matrices, [batch, rows, columns], or a rank-0 value. Operands broadcast and promote.
class Value {
 public:
  Value(Txpr& txpr, VarId var) : txpr_(&txpr), var_(var) {}

  Txpr& txpr() const { return *txpr_; }
  VarId var() const { return var_; }
  DType dtype() const { return txpr_->DtypeOf(var_); }
  Ints dims() const { return txpr_->ShapeOf(var_).Dims(); }
  int64_t rows() const { return dims()[1]; }
  int64_t columns() const { return dims()[2]; }

  // Rank 0, in the same program.
  Value Constant(Scalar number, DType dtype) const;
  Value BroadcastTo(const Ints& dims) const;
  Value As(DType dtype) const;

 private:
  Txpr* txpr_;
  VarId var_;
};
using Values = std::vector<Value>;

inline constexpr int64_t kDown = 1, kAcross = 2;

// A value, or a number that takes the type of the value that it meets.
struct Term {
  Term(Value value) : value(value) {}
  Term(double number) : number(number) {}
  std::optional<Value> value;
  double number = 0;
};

Values Apply(const Primitive& primitive, const Values& operands);
Value Apply(OpCode op, const Values& operands, Attributes attributes = {});
Value Binary(OpCode op, const Term& x, const Term& y);

inline Value operator+(const Term& x, const Term& y) { return Binary(OpCode::kAdd, x, y); }
inline Value operator-(const Term& x, const Term& y) { return Binary(OpCode::kSub, x, y); }
inline Value operator*(const Term& x, const Term& y) { return Binary(OpCode::kMul, x, y); }
inline Value operator/(const Term& x, const Term& y) { return Binary(OpCode::kDiv, x, y); }
inline Value operator&(const Term& x, const Term& y) { return Binary(OpCode::kAnd, x, y); }
inline Value operator<(const Term& x, const Term& y) { return Binary(OpCode::kLt, x, y); }
inline Value operator>(const Term& x, const Term& y) { return Binary(OpCode::kGt, x, y); }
inline Value operator>=(const Term& x, const Term& y) { return Binary(OpCode::kGe, x, y); }
inline Value Equal(const Term& x, const Term& y) { return Binary(OpCode::kEq, x, y); }
inline Value Abs(const Value& x) { return Apply(OpCode::kAbs, {x}); }
inline Value Sqrt(const Value& x) { return Apply(OpCode::kSqrt, {x}); }

Value Where(const Value& condition, const Term& x, const Term& y);
// These three take real values too.
Value Real(const Value& x);
Value Imag(const Value& x);
Value Conj(const Value& x);
// With 1 in place of 0, to divide by.
Value NonZero(const Value& x);

// The axis stays, with size 1.
Value Reduce(Combiner combiner, const Value& x, int64_t axis);
Value Sum(const Value& x, int64_t axis);
// Of each matrix.
Value Largest(const Value& x);

// 0, 1, ... along one axis of x, with size 1 along the others.
Value Positions(const Value& x, int64_t axis);
// Matrices of this size with ones on the diagonal, as many as in x and of its type.
Value Identity(const Value& x, int64_t rows, int64_t columns);
// The row or column at a rank-0 position.
Value Line(const Value& x, int64_t axis, const Value& position);
// The first rows or columns.
Value First(const Value& x, int64_t axis, int64_t count);
// The rows or columns at a row of positions.
Value Take(const Value& x, int64_t axis, const Value& positions);
Value Transpose(const Value& x);
Value Adjoint(const Value& x);
// As a row.
Value Diagonal(const Value& x);

// The functions may use no value from outside, and the state keeps its types.
Values While(const std::function<Value(const Values&)>& test,
             const std::function<Values(const Values&)>& body, const Values& state);
Values For(int64_t count, const std::function<Values(const Value& i, const Values&)>& body,
           const Values& state);

// `var` as a batch of matrices, where its last `rank` axes are a matrix (2) or a row (1).
Value AsMatrices(Txpr& txpr, VarId var, int64_t rank = 2);

}  // namespace tenzr::stablehlo::linalg
