// SPDX-License-Identifier: Apache-2.0
// The state of lowering one Txpr into a region of steps.
#pragma once

#include "backend/cpu/formula.h"
#include "kernels/gemm.h"

namespace tenzr::backend::cpu {

class Lowering {
 public:
  // The region may overwrite `targets`, and inputs that it owns. `regions` counts regions so far.
  Lowering(const Txpr& txpr, Plan& plan, int32_t& regions, const BufferIds& inputs,
           const BufferIds& targets);

  Region Run() &&;

 private:
  // Where a library call finds an operand.
  struct Strided {
    BufferId buffer;
    int64_t offset;
    Ints strides;
  };

  const Ints& DimsOf(VarId var) const { return txpr_.ShapeOf(var).Dims(); }
  Formulas Loops(const Ints& dims, const Ints& inner_axes = {}) const {
    return {txpr_, fusion_, plan_, buffer_of_, dims, inner_axes};
  }

  // lower.cc: buffers and control flow.
  BufferId NewBuffer(VarId like);
  BufferId Define(VarId var, BufferId buffer);
  void Emit(Nest nest);
  // A new buffer, filled with the variable's elements with its axes in this order.
  BufferId Write(VarId var, const Ints& order);
  BufferId Write(VarId var);
  std::optional<Strided> AsStrided(VarId var);
  // A buffer that holds the variable densely, to read or to overwrite.
  BufferId Readable(VarId var);
  BufferId Writable(VarId var);
  void LowerEquation(const Equation& equation, Treatment treatment);
  void LowerControl(const Equation& equation);
  void LowerWhile(const Equation& loop);
  void LowerCase(const Equation& equation);

  // lower_nests.cc
  void LowerNest(const Equation& equation);
  void LowerReduce(const Equation& reduce);
  void LowerCumulative(const Equation& cumulative);
  void LowerDot(const Equation& dot);
  void LowerConcatenate(const Equation& concatenate);
  void LowerUpdate(const Equation& update);
  void LowerScatter(const Equation& scatter);
  void LowerSelectAndScatter(const Equation& equation);

  // lower_calls.cc
  // Has the product write the layout that its one user makes, if it can. Returns what it writes.
  VarId FoldTranspose(const Equation& dot, kernels::Gemm& gemm) const;
  // The array that the product's one user adds it to, if that may be overwritten now; or kNone.
  VarId DyingAddend(VarId product) const;
  void EmitCall(const VarIds& results, BufferIds operands, HostCall call);
  void LowerGemm(const Equation& dot);
  // How many leading elements of a sort are all that its users slice out, or 0.
  int64_t UsedPrefix(const Equation& sort) const;
  void LowerSort(const Equation& sort, const BufferIds& operands);
  void LowerCall(const Equation& equation);

  const Txpr& txpr_;
  const Fusion fusion_;
  Plan& plan_;
  int32_t& regions_;
  Region region_;
  BufferIds buffer_of_;
  std::vector<bool> owns_buffer_;  // Whether the variable alone names a buffer of this region.
};

}  // namespace tenzr::backend::cpu
