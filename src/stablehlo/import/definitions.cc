// SPDX-License-Identifier: Apache-2.0
// Where the variables of a program come from.

#include "stablehlo/import/definitions.h"

#include "txpr/op_table.h"

namespace tenzr::stablehlo {

detail::Buffer Definitions::SplatMadeBy(const Equation& equation) const {
  if (equation.op == OpCode::kConstant) {
    const detail::Tensor& value = equation.As<ConstantAttrs>().value;
    return value.size() == 1 ? value.buffer : detail::Buffer();
  }
  if (equation.inputs.size() != 1 || !entries_[equation.inputs[0]].splat) return {};
  const detail::Buffer& operand = entries_[equation.inputs[0]].splat;
  if (equation.op == OpCode::kBroadcast || equation.op == OpCode::kReshape) return operand;
  if (equation.op != OpCode::kConvert) return {};
  const Scalar value = Scalar::Load(txpr_.DtypeOf(equation.inputs[0]), operand.data());
  return value.ToTensor(equation.As<ConvertAttrs>().dtype).buffer;
}

const Definitions::Entry& Definitions::EntryOf(VarId var) {
  entries_.resize(txpr_.Variables().size());
  for (; num_indexed_ < txpr_.Equations().size(); ++num_indexed_) {
    const Equation& equation = txpr_.Equations()[num_indexed_];
    for (const VarId out : equation.outputs) entries_[out] = {num_indexed_, SplatMadeBy(equation)};
  }
  return entries_[var];
}

const Equation* Definitions::Of(VarId var) {
  const int32_t position = EntryOf(var).equation;
  return position < 0 ? nullptr : &txpr_.Equations()[position];
}

const Equation* Definitions::Match(VarId var, OpCode op) {
  const Equation* equation = Of(var);
  return equation != nullptr && equation->op == op ? equation : nullptr;
}

std::optional<detail::Tensor> Definitions::SplatOf(VarId var) {
  const detail::Buffer& splat = EntryOf(var).splat;
  if (!splat) return std::nullopt;
  return detail::Tensor{{{}, txpr_.DtypeOf(var)}, splat};
}

std::optional<Scalar> Definitions::ScalarOf(VarId var) {
  const auto splat = SplatOf(var);
  if (!splat) return std::nullopt;
  return Scalar::Load(splat->type.dtype, splat->data());
}

bool Definitions::Holds(VarId var, Scalar value) {
  const std::optional<Scalar> held = ScalarOf(var);
  if (!held) return false;
  const Scalar wanted = Scalar::Load(held->dtype(), value.ToTensor(held->dtype()).data());
  return held->AsComplex() == wanted.AsComplex() && held->AsInteger() == wanted.AsInteger();
}

}  // namespace tenzr::stablehlo
