// SPDX-License-Identifier: Apache-2.0
// Shorthand for code that writes a Txpr: passes, import and export.
#pragma once

#include <functional>

#include "tenzr/common/scalar.h"
#include "txpr/op_table.h"

namespace tenzr {

// What leaves any value unchanged under kAdd, kMul, kMin or kMax.
Scalar IdentityOf(Combiner combiner, DType dtype);

// What a back end that cannot fail gives in place of an error: NaN, or the integer furthest from 0.
Scalar MarkOfFailure(DType dtype);

// Appends type-checked equations with one result. Conversions that change nothing append nothing.
class Builder {
 public:
  explicit Builder(Txpr& txpr) : txpr_(txpr) {}

  // By value: appending moves the table of variables.
  ArrayType TypeOf(VarId var) const { return txpr_.TypeOf(var); }

  VarId Op(OpCode op, VarIds inputs, Attributes attributes = {}) {
    return txpr_.Append({op, std::move(attributes)}, std::move(inputs))[0];
  }
  VarId Constant(detail::Tensor value);
  VarId Full(const ArrayType& type, Scalar value);
  VarId FullLike(VarId var, Scalar value) { return Full(TypeOf(var), value); }
  VarId Convert(VarId var, DType dtype);
  VarId Reshape(VarId var, const Shape& shape);
  VarId Transpose(VarId var, const Ints& permutation);
  VarId Broadcast(VarId var, const Shape& shape, const Ints& axes = {});
  // Copies the equations of `program` and returns its results. A call that `is_opened` accepts is
  // replaced by its callee's equations, at any depth.
  VarIds Inline(const Txpr& program, const VarIds& inputs,
                const std::function<bool(const Equation&)>& is_opened = nullptr);

 private:
  Txpr& txpr_;
};

// `program` with its inputs in the order `inputs`, returning its results at `outputs`.
Txpr Rearranged(const Txpr& program, const Ints& inputs, const Ints& outputs);

}  // namespace tenzr
