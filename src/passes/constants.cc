// SPDX-License-Identifier: Apache-2.0
// Finds what is worth computing while compiling, and computes it.

#include "passes/constants.h"

#include <cstring>
#include <ranges>

#include "common/lists.h"
#include "kernels/strided.h"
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

Tensor FirstOf(const Tensor& x) { return {{{}, x.type.dtype}, x.buffer}; }

bool IsUniform(const Tensor& dense) {
  const int64_t step = SizeOf(dense.type.dtype);
  return std::memcmp(dense.data(), dense.data() + step, dense.type.NumBytes() - step) == 0;
}

// A forward pass finds what is known and worth keeping, and a backward pass what must be computed
// for that. The rewrite then computes it, and lets go of each value after its last reader.
class Folder {
 public:
  Folder(const Txpr& txpr, const Folding& folding)
      : txpr_(txpr), folding_(folding), facts_(txpr.Variables().size()) {}

  Txpr Run() {
    for (const Equation& equation : txpr_.Equations()) Classify(equation);
    for (const VarId var : txpr_.OutBinders()) facts_[var].is_used = true;
    bool has_work = false;
    for (const Equation& equation : std::views::reverse(txpr_.Equations())) {
      const bool is_computed = IsComputed(equation), is_replaced = IsReplaced(equation);
      for (size_t i = 0; i < equation.inputs.size(); ++i) {
        Facts& operand = facts_[equation.inputs[i]];
        operand.readers += is_computed || MovesInside(equation, i) ? 1 : 0;
        operand.is_used |= !is_replaced && (IsUsed(equation) || !IsFoldable(equation));
      }
      has_work = has_work || is_replaced || !equation.programs.empty();
    }
    if (!has_work) return txpr_;
    return Rewriter::Run(txpr_, nullptr,
                         [&](Rewriter& rewriter, const Equation& copy) -> std::optional<VarIds> {
                           const Equation& equation = rewriter.original();
                           if (!equation.programs.empty() && !HasTrait(equation.op, kOpaque))
                             return rewriter.out().Append(Specialized(equation), copy.inputs);
                           const kernels::Tensors values =
                               IsComputed(equation) ? Compute(equation) : kernels::Tensors();
                           if (!IsReplaced(equation)) return std::nullopt;
                           VarIds constants;
                           for (const Tensor& value : values)
                             constants.push_back(Write(rewriter.builder(), value));
                           return constants;
                         });
  }

 private:
  struct Facts {
    bool is_known = false;
    bool is_splat = false;  // One number throughout.
    bool is_small = false;  // As is all that goes into it.
    bool is_worth_keeping = false;
    bool is_used = false;      // By the program that remains.
    int64_t source_bytes = 0;  // Of the largest constant that goes into it.
    int64_t stored_bytes = 0;  // Of the largest array that a run would read to compute it.
    int32_t readers = 0;       // The equations that have yet to take its value.
    Tensor value;
  };

  bool IsSmall(const ArrayType& type) const {
    return type.shape.NumElements() > 0 && type.shape.NumElements() <= folding_.max_small_elements;
  }

  void Classify(const Equation& equation) {
    const OpCode op = equation.op;
    const auto all = [&](bool Facts::* fact) {
      return std::ranges::all_of(equation.inputs, [&](VarId var) { return facts_[var].*fact; });
    };
    if (!all(&Facts::is_known) || (!IsFoldable(equation) && op != kConstant && op != kIota)) return;
    const ArrayType& type = txpr_.TypeOf(equation.outputs[0]);
    const int64_t bytes = type.NumBytes();
    Facts result = {.is_known = true,
                    .is_splat = HasTrait(op, kElementwise | kRearranging) && all(&Facts::is_splat)};
    result.is_small = (result.is_splat || all(&Facts::is_small)) &&
                      std::ranges::all_of(equation.outputs,
                                          [&](VarId var) { return IsSmall(txpr_.TypeOf(var)); });
    int64_t largest = bytes;
    for (const VarId var : equation.inputs) {
      result.source_bytes = std::max(result.source_bytes, facts_[var].source_bytes);
      result.stored_bytes = std::max(result.stored_bytes, facts_[var].stored_bytes);
      largest = std::max(largest, txpr_.TypeOf(var).NumBytes());
    }
    if (op == kConstant) {
      result.is_splat = type.shape.NumElements() == 1 ||
                        (result.is_small && IsUniform(equation.As<ConstantAttrs>().value));
      result.is_worth_keeping = result.is_splat && type.shape.NumElements() > 1;
      result.source_bytes = result.stored_bytes = bytes;
    } else if (result.is_splat) {
      result.is_worth_keeping = op != kBroadcast || txpr_.ShapeOf(equation.inputs[0]).Rank() > 0;
    } else if (result.is_small) {
      // Broadcasts and iotas stay in the program, where they take no memory.
      result.is_worth_keeping = op != kBroadcast && op != kIota;
      if (result.is_worth_keeping) result.source_bytes = result.stored_bytes = bytes;
    } else if (op != kIota && !HasTrait(op, kRearranging)) {
      if (!folding_.takes_large || largest / kMaxGrowth > result.source_bytes) return;
      // Unpacking 4-bit weights doubles their size, so it stays in the product that reads them.
      if (HasTrait(op, kUnpacking)) result.stored_bytes /= 2;
      result.is_worth_keeping = !(IsElementwise(op) || op == kPad) || bytes <= result.stored_bytes;
      if (result.is_worth_keeping) result.stored_bytes = bytes;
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
  bool MovesInside(const Equation& equation, size_t operand) const {
    if (!facts_[equation.inputs[operand]].is_small) return false;
    return equation.op == kCase
               ? operand > 0
               : equation.op == kWhile && operand < equation.As<WhileAttrs>().num_captured;
  }

  Tensor Read(VarId var) {
    Facts& facts = facts_[var];
    return --facts.readers > 0 ? facts.value : std::move(facts.value);
  }

  kernels::Tensors Compute(const Equation& equation) {
    kernels::Tensors values;
    for (const VarId var : equation.inputs) values.push_back(Read(var));
    const Types types = txpr_.TypesOf(equation.outputs);
    if (equation.op == kConstant) {
      values = {equation.As<ConstantAttrs>().value};
    } else if (facts_[equation.outputs[0]].is_splat) {
      for (Tensor& value : values) value = FirstOf(value);
      if (IsElementwise(equation.op))
        values = folding_.compute(equation, std::move(values), {{{}, types[0].dtype}});
      values = {kernels::Splat(values[0], types[0].shape)};
    } else {
      values = folding_.compute(equation, std::move(values), types);
    }
    for (size_t i = 0; i < values.size(); ++i) {
      if (Facts& result = facts_[equation.outputs[i]]; result.readers > 0) result.value = values[i];
    }
    return values;
  }

  // As a broadcast if all the elements are equal, since other passes know those.
  VarId Write(Builder& b, Tensor value) const {
    if (!kernels::IsSplat(value)) value = folding_.write_out(std::move(value));
    const bool is_uniform = !value.IsDense() || (IsSmall(value.type) && IsUniform(value));
    return is_uniform ? b.Broadcast(b.Constant(FirstOf(value)), value.type.shape)
                      : b.Constant(std::move(value));
  }

  // The sub-programs keep their inputs, and dead-code removal drops those that are now unused.
  Primitive Specialized(const Equation& equation) {
    kernels::Tensors fixed;
    for (size_t i = equation.op == kCase ? 1 : 0; i < equation.inputs.size(); ++i)
      fixed.push_back(MovesInside(equation, i) ? kernels::Dense(Read(equation.inputs[i]))
                                               : Tensor());
    while (!fixed.empty() && !fixed.back().buffer) fixed.pop_back();
    Primitive primitive = equation;
    for (Program& program : primitive.programs)
      program = fixed.empty() ? FoldConstants(*program, folding_)
                              : FoldConstants(WithInputsFixed(*program, fixed), folding_);
    return primitive;
  }

  const Txpr& txpr_;
  const Folding& folding_;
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
  return equation.programs.empty() && !HasPackedWords(equation) &&
         (HasTrait(equation.op, kElementwise | kRearranging | kFactorization) ||
          std::ranges::count(kOthers, equation.op) > 0);
}

std::vector<bool> ConstantVariables(const Txpr& txpr, const Ints& constant_inputs) {
  std::vector<bool> is_constant(txpr.Variables().size());
  for (const int64_t i : constant_inputs) is_constant[txpr.InBinders()[i]] = true;
  for (const Equation& equation : txpr.Equations()) {
    const bool holds =
        equation.op == kConstant || equation.op == kIota ||
        (IsFoldable(equation) &&
         std::ranges::all_of(equation.inputs, [&](VarId var) { return is_constant[var]; }));
    for (const VarId var : equation.outputs) is_constant[var] = holds;
  }
  return is_constant;
}

Txpr FoldConstants(const Txpr& txpr, const Folding& folding) { return Folder(txpr, folding).Run(); }

}  // namespace tenzr::passes
