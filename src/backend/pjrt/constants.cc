// SPDX-License-Identifier: Apache-2.0
// Keeps a program's constants away from the plugin's constant folder.

#include "backend/pjrt/constants.h"

#include <cmath>

#include "tenzr/common/scalar.h"

namespace tenzr::backend::pjrt {
namespace {

constexpr int64_t kMaxLiteralBytes = 1024;

bool NeedsBarrier(const Tensor& value) {
  if (value.size() != 1) return value.size() > 1;
  return std::isnan(Scalar::Load(value.type.dtype, value.data()).AsDouble());
}

// `hoisted` is null in a sub-program, whose inputs are fixed.
Txpr Shield(const Txpr& txpr, std::vector<Tensor>* hoisted) {
  Txpr out;
  for (const ArrayType& type : txpr.Variables()) out.AddVar(type);
  for (const VarId var : txpr.InBinders()) out.MarkInput(var);
  for (Equation equation : txpr.Equations()) {
    const Tensor* value =
        equation.op == OpCode::kConstant ? &equation.As<ConstantAttrs>().value : nullptr;
    if (value != nullptr && hoisted != nullptr && value->type.NumBytes() > kMaxLiteralBytes) {
      out.MarkInput(equation.outputs[0]);
      hoisted->push_back(*value);
    } else if (value != nullptr && NeedsBarrier(*value)) {
      out.AppendInstruction(OpCode::kBarrier, out.Append(equation, {}), equation.outputs[0]);
    } else {
      if (equation.op == OpCode::kWhile || equation.op == OpCode::kCase) {
        for (Program& program : equation.programs) program = Shield(*program, nullptr);
      }
      out.AppendMultiOutInstruction(equation.op, equation.inputs, equation.outputs,
                                    equation.attributes, equation.programs);
    }
  }
  for (const VarId var : txpr.OutBinders()) out.MarkOutput(var);
  return out;
}

}  // namespace

Txpr ShieldConstants(const Txpr& txpr, std::vector<Tensor>& hoisted) {
  return Shield(txpr, &hoisted);
}

}  // namespace tenzr::backend::pjrt
