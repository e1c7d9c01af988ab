// SPDX-License-Identifier: Apache-2.0
// Finds what is worth computing while compiling, and computes it.

#include "passes/constants.h"

#include "common/lists.h"
#include "kernels/kernels.h"
#include "passes/passes.h"
#include "passes/rewriter.h"
#include "txpr/op_table.h"

namespace tenzr::passes {
namespace {

using detail::Tensor;
using enum OpCode;

// No array that is computed here, even in passing, is more than this many times as large as the
// largest constant that goes into it.
constexpr int64_t kMaxGrowth = 8;

class Precomputation {
 public:
  explicit Precomputation(const Txpr& txpr) : txpr_(txpr), facts_(txpr.Variables().size()) {}

  // Returns whether there is anything to compute.
  bool Choose() {
    for (const Equation& equation : txpr_.Equations()) Classify(equation);
    for (const VarId var : txpr_.OutBinders()) facts_[var].is_used = true;
    bool has_work = false;
    for (size_t i = txpr_.Equations().size(); i-- > 0;) {
      const Equation& equation = txpr_.Equations()[i];
      const bool is_computed = IsComputed(equation), is_replaced = IsReplaced(equation);
      for (const VarId var : equation.inputs) {
        facts_[var].readers += is_computed ? 1 : 0;
        facts_[var].is_used |= !is_replaced && (IsUsed(equation) || !IsFoldable(equation));
      }
      has_work = has_work || is_replaced;
    }
    return has_work;
  }

  Txpr Run() {
    auto original = txpr_.Equations().begin();
    return Rewriter::Run(txpr_, nullptr, [&](Rewriter& rewriter, const Equation&) {
      const Equation& equation = *original++;
      std::optional<VarIds> constants;
      if (!IsComputed(equation)) return constants;
      const kernels::Tensors values = Compute(equation);
      if (!IsReplaced(equation)) return constants;
      constants.emplace();
      for (const Tensor& value : values)
        constants->push_back(rewriter.builder().Constant(kernels::Dense(value)));
      return constants;
    });
  }

 private:
  struct Facts {
    bool is_known = false;
    bool is_worth_keeping = false;
    bool is_used = false;      // By the program that remains.
    int64_t source_bytes = 0;  // Of the largest constant that goes into it.
    int64_t stored_bytes = 0;  // Of the largest array that a run would read to compute it.
    int32_t readers = 0;       // The equations that have yet to be computed from it.
    Tensor value;
  };

  void Classify(const Equation& equation) {
    const OpCode op = equation.op;
    if (!IsFoldable(equation) && op != kConstant && op != kIota) return;
    Facts result = {.is_known = true};
    int64_t largest = 0;
    for (const VarId var : equation.inputs) {
      if (!facts_[var].is_known) return;
      result.source_bytes = std::max(result.source_bytes, facts_[var].source_bytes);
      result.stored_bytes = std::max(result.stored_bytes, facts_[var].stored_bytes);
      largest = std::max(largest, txpr_.TypeOf(var).NumBytes());
    }
    const ArrayType& type = txpr_.TypeOf(equation.outputs[0]);
    const int64_t bytes = type.NumBytes();
    if (op == kConstant) result.source_bytes = result.stored_bytes = bytes;
    if (op != kConstant && op != kIota && !HasTrait(op, kRearranging)) {
      if (std::max(largest, bytes) / kMaxGrowth > result.source_bytes) return;
      // Work on bytes unpacks quantised weights, two from one.
      const bool is_fused = (IsElementwise(op) || op == kPad) &&
                            (bytes > result.stored_bytes || SizeOf(type.dtype) == 1);
      result.is_worth_keeping = !is_fused;
      if (!is_fused) result.stored_bytes = bytes;
    }
    for (const VarId var : equation.outputs) facts_[var] = result;
  }

  bool IsUsed(const Equation& equation) const {
    return std::ranges::any_of(equation.outputs, [&](VarId var) { return facts_[var].is_used; });
  }
  bool IsReplaced(const Equation& equation) const {
    return IsUsed(equation) && facts_[equation.outputs[0]].is_worth_keeping;
  }
  bool IsComputed(const Equation& equation) const {
    return IsReplaced(equation) || std::ranges::any_of(equation.outputs, [&](VarId var) {
             return facts_[var].readers > 0;
           });
  }

  kernels::Tensors Compute(const Equation& equation) {
    kernels::Tensors operands;
    for (const VarId var : equation.inputs) {
      Facts& operand = facts_[var];
      operands.push_back(--operand.readers > 0 ? operand.value : std::move(operand.value));
    }
    const kernels::Tensors values =
        equation.op == kConstant
            ? kernels::Tensors{equation.As<ConstantAttrs>().value}
            : kernels::Apply(equation, std::move(operands), txpr_.TypesOf(equation.outputs));
    for (size_t i = 0; i < values.size(); ++i) {
      if (Facts& result = facts_[equation.outputs[i]]; result.readers > 0) result.value = values[i];
    }
    return values;
  }

  const Txpr& txpr_;
  std::vector<Facts> facts_;  // By variable.
};

}  // namespace

Txpr WithInputsFixed(const Txpr& txpr, const std::vector<Tensor>& values) {
  Txpr fixed;
  Builder b(fixed);
  VarIds inputs;
  for (const ArrayType& type : txpr.InputTypes()) inputs.push_back(fixed.AddInput(type));
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i].buffer) inputs[i] = b.Constant(values[i]);
  }
  for (const VarId var : b.Inline(txpr, inputs)) fixed.MarkOutput(var);
  return fixed;
}

bool IsFoldable(const Equation& equation) {
  constexpr OpCode kOthers[] = {kPad,        kConcatenate, kDynamicSlice, kDynamicUpdateSlice,
                                kGather,     kScatter,     kReduce,       kDotGeneral,
                                kCumulative, kConvolution, kReduceWindow, kSort,
                                kArgMax,     kArgMin,      kFft,          kBitcastConvert};
  return equation.programs.empty() &&
         (HasTrait(equation.op, kElementwise | kRearranging | kFactorization) ||
          std::ranges::count(kOthers, equation.op) > 0);
}

std::vector<bool> ConstantVariables(const Txpr& txpr) {
  std::vector<bool> is_constant(txpr.Variables().size());
  for (const Equation& equation : txpr.Equations()) {
    const bool holds =
        equation.op == kConstant || equation.op == kIota ||
        (IsFoldable(equation) &&
         std::ranges::all_of(equation.inputs, [&](VarId var) { return is_constant[var]; }));
    for (const VarId var : equation.outputs) is_constant[var] = holds;
  }
  return is_constant;
}

Txpr Precompute(const Txpr& txpr) {
  Precomputation precomputation(txpr);
  return precomputation.Choose() ? EliminateDeadCode(precomputation.Run()) : txpr;
}

}  // namespace tenzr::passes
