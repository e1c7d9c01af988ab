// SPDX-License-Identifier: Apache-2.0
// Computes what depends only on small constants, such as a Jacobian's seed or a robot's geometry,
// and carries it into control flow. Otherwise a loop's body would take it as an unknown operand.

#include <cstring>

#include "common/lists.h"
#include "kernels/kernels.h"
#include "passes/constants.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace tenzr::passes {
namespace {

using detail::Tensor;
using enum OpCode;

// A broadcast if all the elements are equal, since other passes know those.
VarId WriteConstant(Builder& b, Tensor value) {
  value = kernels::Dense(std::move(value));
  const int64_t bytes = SizeOf(value.type.dtype);
  if (std::memcmp(value.data(), value.data() + bytes, value.type.NumBytes() - bytes) != 0) {
    return b.Constant(std::move(value));
  }
  return b.Broadcast(b.Constant({{{}, value.type.dtype}, value.buffer}), value.type.shape);
}

class Propagation {
 public:
  explicit Propagation(int64_t max_elements) : max_elements_(max_elements) {}

  Txpr Run(const Txpr& txpr) const {
    return Rewriter::Run(txpr, nullptr, [&](Rewriter& rewriter, const Equation& equation) {
      return equation.op == kWhile || equation.op == kCase ? Specialized(rewriter, equation)
                                                           : Folded(rewriter, equation);
    });
  }

 private:
  bool IsSmall(const ArrayType& type) const {
    return type.shape.NumElements() > 0 && type.shape.NumElements() <= max_elements_;
  }

  // Broadcasts and iotas stay in the program, where they take no memory.
  bool IsKnown(Rewriter& rewriter, VarId var) const {
    const Equation* definition = rewriter.DefinitionOf(var);
    if (definition == nullptr || !IsSmall(rewriter.out().TypeOf(var))) return false;
    return definition->op == kConstant || definition->op == kIota ||
           (definition->op == kBroadcast && IsKnown(rewriter, definition->inputs[0]));
  }

  static kernels::Tensors Evaluate(Rewriter& rewriter, const Equation& equation) {
    if (equation.op == kConstant) return {equation.As<ConstantAttrs>().value};
    kernels::Tensors operands;
    for (const VarId var : equation.inputs) {
      operands.push_back(Evaluate(rewriter, *rewriter.DefinitionOf(var))[0]);
    }
    return kernels::Apply(equation, std::move(operands),
                          InferTypes(equation, rewriter.out().TypesOf(equation.inputs)));
  }

  std::optional<VarIds> Folded(Rewriter& rewriter, const Equation& equation) const {
    const auto is_known = [&](VarId var) { return IsKnown(rewriter, var); };
    if (!IsFoldable(equation) || equation.op == kBroadcast ||
        !std::ranges::all_of(equation.inputs, is_known) ||
        !std::ranges::all_of(InferTypes(equation, rewriter.out().TypesOf(equation.inputs)),
                             [&](const ArrayType& type) { return IsSmall(type); })) {
      return std::nullopt;
    }
    VarIds results;
    for (Tensor& value : Evaluate(rewriter, equation)) {
      results.push_back(WriteConstant(rewriter.builder(), std::move(value)));
    }
    return results;
  }

  // The sub-programs keep their inputs, and dead-code removal drops those that are now unused.
  std::optional<VarIds> Specialized(Rewriter& rewriter, Equation equation) const {
    const VarIds fixed = equation.op == kCase
                             ? Part(equation.inputs, 1)
                             : Part(equation.inputs, 0, equation.As<WhileAttrs>().num_captured);
    for (Program& program : equation.programs) {
      Txpr specialized;
      Builder b(specialized);
      VarIds inputs;
      for (const ArrayType& type : program->InputTypes())
        inputs.push_back(specialized.AddInput(type));
      for (size_t i = 0; i < fixed.size(); ++i) {
        if (!IsKnown(rewriter, fixed[i])) continue;
        inputs[i] = WriteConstant(b, Evaluate(rewriter, *rewriter.DefinitionOf(fixed[i]))[0]);
      }
      for (const VarId var : b.Inline(*program, inputs)) specialized.MarkOutput(var);
      program = Run(specialized);
    }
    return rewriter.out().Append(equation, equation.inputs);
  }

  int64_t max_elements_;
};

}  // namespace

Txpr PropagateConstants(const Txpr& txpr, int64_t max_elements) {
  return Propagation(max_elements).Run(txpr);
}

}  // namespace tenzr::passes
