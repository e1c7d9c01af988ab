// SPDX-License-Identifier: Apache-2.0
// A library's own loops for the elementwise ops that have no inline code.

#include "backend/cpu/codegen/standalone.h"
#include "common/precision.h"

namespace tenzr::backend::cpu {
namespace {

Double InDouble(Ir& ir, Val x, DType dtype) {
  return {ir, EmitConvert(ir, x, dtype, DType::kFloat64)};
}

Val RealElement(Ir& ir, OpCode op, DType dtype, const Vals& args) {
  const Double first = InDouble(ir, args[0], dtype), last = InDouble(ir, args.back(), dtype);
  if (const Val special = EmitSpecialFunction(op, first, last))
    return EmitConvert(ir, special, DType::kFloat64, dtype);
  const std::string name(op == OpCode::kRem ? "fmod" : InfoOf(op).name);
  return ir.CallPure(dtype == DType::kFloat32 ? name + "f" : name, args);
}

Val ComplexElement(Ir& ir, OpCode op, DType operand, DType result, const Vals& args) {
  const DType real = detail::RealOf(operand);
  const auto pair = [&](Val z) {
    return DoublePair{InDouble(ir, PartOf(ir, z, real, 0), real),
                      InDouble(ir, PartOf(ir, z, real, 1), real)};
  };
  const DoublePair first = pair(args[0]);
  const DoublePair z = EmitComplexFunction(op, first, pair(args.back()));
  return EmitConvert(ir, FromParts(ir, z.real, z.imaginary, DType::kComplex128), DType::kComplex128,
                     result);
}

}  // namespace

void DefineLoop(const Module& module, OpCode op, DType operand, DType result) {
  const std::string symbol = LoopSymbol(op, operand);
  if (LLVMGetNamedFunction(module.get(), symbol.c_str()) != nullptr) return;
  Ir ir(module, symbol, 2, 1);
  ir.For(ir.Index(0), ir.Parameter(2), 1, [&](Val i) {
    Vals args;
    for (int position = 0; position < InfoOf(op).arity; ++position) {
      const Val array = ir.Load(ir.PointerType(),
                                ir.Address(ir.Parameter(0), ir.PointerType(), ir.Index(position)));
      args.push_back(ir.Load(ir.TypeOf(operand), ir.Address(array, ir.TypeOf(operand), i)));
    }
    const Val value = IsComplex(operand) ? ComplexElement(ir, op, operand, result, args)
                                         : RealElement(ir, op, operand, args);
    ir.Store(value, ir.Address(ir.Parameter(1), ir.TypeOf(result), i));
  });
  ir.Return();
}

}  // namespace tenzr::backend::cpu
