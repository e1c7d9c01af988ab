// SPDX-License-Identifier: Apache-2.0
// Writes an op's expansion as code for a vector of elements.

#include <bit>
#include <cstring>

#include "backend/cpu/codegen/emit.h"
#include "backend/cpu/cost/cost_model.h"
#include "common/format.h"
#include "common/lists.h"
#include "common/precision.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;

class ExpansionEmitter {
 public:
  ExpansionEmitter(Ir& ir, int64_t lanes) : ir_(ir), lanes_(lanes) {}

  Vals Emit(const Txpr& txpr, const Vals& inputs) {
    Vals values(txpr.Variables().size());
    const auto read = [&](const VarIds& vars) {
      return Pick(values, Ints(vars.begin(), vars.end()));
    };
    for (size_t i = 0; i < inputs.size(); ++i) values[txpr.InBinders()[i]] = inputs[i];
    for (const Equation& equation : txpr.Equations()) {
      const Vals in = read(equation.inputs);
      const Types types = txpr.TypesOf(equation.outputs);
      const Vals results =
          equation.op == kWhile  ? Loop(equation, in)
          : equation.op == kCase ? Branches(equation, in, types)
          : in.empty()
              ? Vals{Constant(equation.As<ConstantAttrs>().value)}
              : Vals{Operation(equation, in, txpr.TypesOf(equation.inputs), types[0].dtype)};
      for (size_t i = 0; i < results.size(); ++i) values[equation.outputs[i]] = results[i];
    }
    return read(txpr.OutBinders());
  }

 private:
  Val Constant(const detail::Tensor& value) {
    const DType dtype = value.type.dtype, real = detail::RealOf(dtype);
    const auto part = [&](int64_t position) {
      int64_t bits = 0;
      std::memcpy(&bits, value.data() + position * SizeOf(real), SizeOf(real));
      return ir_.Splat(ir_.FromBits(real, bits), lanes_);
    };
    return real == dtype ? part(0) : EmitOp(ir_, kComplex, real, dtype, {part(0), part(1)});
  }

  Val Operation(const Equation& equation, Vals in, const Types& operands, DType result) {
    const DType operand = operands.back().dtype;
    // Without the instruction, LLVM would call libm for each lane.
    const Target& target = ir_.target();
    const bool can_fuse = target.has_fma || target.is_source ||
                          (target.is_microcontroller && operand == DType::kFloat32);
    if (equation.op == kReducePrecision || (equation.op == kFma && !can_fuse))
      return EmitExpansion(ir_, *ElementProgramOf(equation, operands), in);
    if (HasTrait(equation.op, kOnBits)) return EmitOp(ir_, equation.op, operand, result, in);
    for (Val& x : in) x = EmitConvert(ir_, x, operand, Widened(operand));
    return EmitConvert(ir_, EmitOp(ir_, equation.op, Widened(operand), Widened(result), in),
                       Widened(result), result);
  }

  Val Any(Val x) {
    const Val tests = ir_.Compare(LLVMIntNE, x, ir_.IntLike(x, 0));
    return lanes_ == kScalar ? tests : ir_.Intrinsic("llvm.vector.reduce.or", {tests});
  }

  using Variables = std::vector<Variable>;
  static Vals Get(const Variables& variables) {
    Vals values;
    for (const Variable& variable : variables) values.push_back(variable.Get());
    return values;
  }
  static void Set(const Variables& variables, const Vals& values) {
    for (size_t i = 0; i < values.size(); ++i) variables[i].Set(values[i]);
  }

  Vals Loop(const Equation& loop, const Vals& in) {
    const auto [captured, start] = Chop(in, loop.As<WhileAttrs>().num_captured);
    Variables state;
    for (const Val value : start) state.emplace_back(ir_, value);
    const auto run = [&, &captured = captured](int part) {
      return Emit(*loop.programs[part], Join(captured, Get(state)));
    };
    ir_.While([&] { return Any(run(0)[0]); }, [&] { Set(state, run(1)); });
    return Get(state);
  }

  Vals Branches(const Equation& choice, const Vals& in, const Types& types) {
    Variables results;
    for (const ArrayType& type : types)
      results.emplace_back(ir_, LLVMConstNull(ir_.TypeOf(type.dtype, lanes_)));
    const auto run = [&](int side) { Set(results, Emit(*choice.programs[side], Part(in, 1))); };
    ir_.If(Any(in[0]), [&] { run(1); }, [&] { run(0); });
    return Get(results);
  }

  Ir& ir_;
  int64_t lanes_;
};

// The lanes from `first` on, or with kScalar that one. Lanes beyond the vector's repeat its last.
Val LanesFrom(Ir& ir, Val vector, int64_t first, int64_t lanes) {
  if (lanes == Ir::LanesOf(vector)) return vector;
  if (lanes == kScalar) return ir.Lane(vector, first);
  Ints positions = Range(first, first + lanes);
  for (int64_t& position : positions) position = std::min(position, Ir::LanesOf(vector) - 1);
  return ir.Shuffle(vector, vector, positions);
}

}  // namespace

Val CallShared(Ir& ir, const std::string& name, Vals args, DType result,
               const std::function<Val(Ir&, const Vals&)>& body, int64_t parts, int64_t part) {
  const int64_t lanes = Ir::LanesOf(args[0]);
  const auto width = static_cast<int64_t>(std::bit_ceil<uint64_t>(lanes));
  const int64_t padded = lanes == kScalar ? kScalar : width;
  const std::string symbol = Format("{}x{}", name, padded);
  std::vector<Type> parameters;
  for (Val& arg : args) parameters.push_back(LLVMTypeOf(arg = LanesFrom(ir, arg, 0, padded)));
  const Type type = ir.TypeOf(result, parts > 1 ? parts * width : padded);
  Val function = LLVMGetNamedFunction(ir.module().get(), symbol.c_str());
  if (function == nullptr) {
    Ir shared(ir.module(), symbol, parameters, type);
    shared.DeclarePure();
    Vals own;
    for (size_t i = 0; i < args.size(); ++i) own.push_back(shared.Parameter(i));
    shared.Return(body(shared, own));
    function = shared.function();
  }
  return LanesFrom(ir, ir.Call(function, args, type), part * width, lanes);
}

Val EmitExpansion(Ir& ir, const ElementProgram& element, const Vals& args) {
  const auto body = [&](Ir& where, const Vals& in) {
    return ExpansionEmitter(where, Ir::LanesOf(in[0])).Emit(*element.program, in)[0];
  };
  if (element.cost <= cost::kMaxInlinedCost) return body(ir, args);
  return CallShared(ir, element.name, args, element.program->OutputTypes()[0].dtype, body);
}

}  // namespace tenzr::backend::cpu
