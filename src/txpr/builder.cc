// SPDX-License-Identifier: Apache-2.0
// Shorthand for code that writes a Txpr.

#include "txpr/builder.h"

#include "common/dispatch.h"
#include "common/lists.h"

namespace tenzr {

Scalar IdentityOf(Combiner combiner, DType dtype) {
  if (combiner == Combiner::kAdd) return 0;
  if (combiner == Combiner::kMul) return 1;
  const bool lowest = OpOf(combiner) == OpCode::kMax;
  return Dispatch(dtype, [&]<class T>(T) -> Scalar {
    if constexpr (std::is_integral_v<T>) {
      return lowest ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
    } else {
      const double bound = (lowest ? -1 : 1) * std::numeric_limits<double>::infinity();
      return std::complex<double>(bound, bound);
    }
  });
}

Scalar MarkOfFailure(DType dtype) {
  if (IsInexact(dtype)) return NAN;
  return IdentityOf(IsSignedInteger(dtype) ? Combiner::kMax : Combiner::kMin, dtype);
}

VarId Builder::Constant(detail::Tensor value) {
  return Op(OpCode::kConstant, {}, ConstantAttrs{std::move(value)});
}

VarId Builder::Full(const ArrayType& type, Scalar value) {
  const Shape shape = type.shape;
  return Broadcast(Constant(value.ToTensor(type.dtype)), shape);
}

VarId Builder::Convert(VarId var, DType dtype) {
  return txpr_.DtypeOf(var) == dtype ? var : Op(OpCode::kConvert, {var}, ConvertAttrs{dtype});
}

VarId Builder::Reshape(VarId var, const Shape& shape) {
  return txpr_.ShapeOf(var) == shape ? var : Op(OpCode::kReshape, {var}, ReshapeAttrs{shape});
}

VarId Builder::Transpose(VarId var, const Ints& permutation) {
  if (permutation == Range(txpr_.ShapeOf(var).Rank())) return var;
  return Op(OpCode::kTranspose, {var}, TransposeAttrs{permutation});
}

VarId Builder::Broadcast(VarId var, const Shape& shape, const Ints& axes) {
  if (txpr_.ShapeOf(var) == shape && axes == Range(shape.Rank())) return var;
  return Op(OpCode::kBroadcast, {var}, BroadcastAttrs{shape, axes});
}

VarIds Builder::Inline(const Txpr& program, const VarIds& inputs,
                       const std::function<bool(const Equation&)>& is_opened) {
  VarIds renamed(program.Variables().size());
  const auto define = [&](const VarIds& from, const VarIds& to) {
    for (size_t i = 0; i < from.size(); ++i) renamed[from[i]] = to[i];
  };
  const auto rename = [&](VarIds vars) {
    for (VarId& var : vars) var = renamed[var];
    return vars;
  };
  define(program.InBinders(), inputs);
  const ScopePath outer = txpr_.scope();
  for (const Equation& equation : program.Equations()) {
    txpr_.set_scope(outer.Then(equation.scope));
    const VarIds operands = rename(equation.inputs);
    define(equation.outputs, is_opened && is_opened(equation)
                                 ? Inline(*equation.programs[0], operands, is_opened)
                                 : txpr_.Append(equation, operands));
  }
  txpr_.set_scope(outer);
  return rename(program.OutBinders());
}

Txpr Rearranged(const Txpr& program, const Ints& inputs, const Ints& outputs) {
  Txpr txpr;
  VarIds arguments(inputs.size());
  for (const int64_t i : inputs)
    arguments[i] = txpr.AddInput(program.TypeOf(program.InBinders()[i]));
  for (const VarId var : Pick(Builder(txpr).Inline(program, arguments), outputs))
    txpr.MarkOutput(var);
  return txpr;
}

}  // namespace tenzr
