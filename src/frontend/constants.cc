// SPDX-License-Identifier: Apache-2.0
// Arrays as equations of a program, and back.

#include "common/format.h"
#include "frontend/array_impl.h"
#include "tenzr/frontend/trace.h"
#include "txpr/builder.h"

namespace tenzr {

VarId AddConstant(Txpr& txpr, const Array& value) {
  Builder builder(txpr);
  if (!value.IsSymbolic()) return builder.Constant(ReadTensor("AddConstant", value));
  return builder.Op(OpCode::kCaptured, {},
                    CapturedAttrs{value.type(), std::make_shared<const Array>(value)});
}

Array ConstantValue(const Equation& equation) {
  if (equation.op != OpCode::kConstant && equation.op != OpCode::kCaptured) {
    Fail("ConstantValue: expected a constant, got {}", InfoOf(equation.op).name);
  }
  try {
    if (equation.op == OpCode::kConstant) return Array(equation.As<ConstantAttrs>().value);
    return *static_cast<const Array*>(equation.As<CapturedAttrs>().array.get());
  } catch (const Error& error) {
    Fail("ConstantValue: {}", error.what());
  }
}

}  // namespace tenzr
