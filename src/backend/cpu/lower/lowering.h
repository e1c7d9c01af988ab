// SPDX-License-Identifier: Apache-2.0
// The state of lowering one Txpr into a region of steps.
#pragma once

#include "backend/cpu/lower/factor.h"
#include "backend/cpu/lower/formula.h"
#include "backend/cpu/lower/lower.h"
#include "backend/cpu/lower/treatment.h"

namespace tenzr::backend::cpu {

class Lowering {
 public:
  // What all the regions of one plan share.
  struct Shared {
    const Options& options;
    BlockTable blocks;
    const Planner& planner;
    Plan plan;
    int32_t num_regions = 0;
    // By callee: its routine, and the buffers of its constants.
    std::unordered_map<const Txpr*, std::pair<Subroutine, BufferIds>> subroutines;
  };

  // The region may overwrite `targets`, and inputs that it owns.
  Lowering(const Txpr& txpr, Shared& shared, const BufferIds& inputs, const BufferIds& targets);

  Region Run() &&;

 private:
  struct Strided {
    BufferId buffer;
    int64_t offset;
    Ints strides;
  };
  // An array in which a product's result will end up.
  struct Destination {
    VarId var;
    VarId part;    // If it is a concatenation, the operand that the product makes.
    Ints strides;  // Along the result's axes, and then the start.
  };
  struct DotOperand;
  // How a factor from the rows and one from the columns make a term.
  struct Multiplier {
    ExprId operator()(Formulas& f, ExprId of_rows, ExprId of_columns) const;

    Packing packing;
    bool rows_are_right;  // Of the equation.
  };
  // out[batch, rows, column] = the sum over the terms of left * right.
  struct Contraction {
    Ints batch, rows;
    int64_t columns;
    Ints terms;
    Factor left;  // Its axes are the batch, rows and terms.
    std::function<ExprId(Formulas&, const ExprIds& batch, ExprId column, const ExprIds& terms)>
        right;
    Strided out;  // Its strides are those of the batch and rows.
    Multiplier multiply;
    bool has_groups = false;  // Whether the batch lies within the rows in memory.
  };
  // Consecutive runs of `width` columns, from column `first`.
  struct Panels {
    int64_t first, count, width;
  };

  const Ints& DimsOf(VarId var) const { return txpr_.ShapeOf(var).Dims(); }
  Formulas Loops(const Ints& dims, const Ints& inner_axes = {}) const {
    return {txpr_, uses_, plan_, buffer_of_, dims, inner_axes};
  }

  // lower.cc: the buffers of variables.
  BufferId NewBuffer(VarId like);
  BufferId AddConstant(detail::Tensor value);
  BufferId Define(VarId var, BufferId buffer);
  void Emit(const Nest& nest);
  // A new dense buffer, in which each element is what `element` gives at the nest's position.
  BufferId Tabulate(DType dtype, const Ints& dims, const std::function<ExprId(Formulas&)>& element);
  // A new buffer, filled with the variable's elements with its axes in this order.
  BufferId Write(VarId var, const Ints& order);
  BufferId Write(VarId var);
  std::optional<Strided> AsStrided(VarId var);
  // Whether the variable has a buffer already, which its one user may overwrite.
  bool IsExpiring(VarId var) const { return owns_buffer_[var] && uses_.CountOf(var) == 1; }
  // A buffer that holds the variable densely, to read or to overwrite.
  BufferId Readable(VarId var);
  BufferId Writable(VarId var);
  void LowerEquation(const Equation& equation, Treatment treatment);
  // For an equation that may fail a check, whose steps start at `first_step`.
  void KeepThroughCheck(const VarIds& donated, size_t first_step, bool is_last);

  // origins.cc
  // Those of the equation, and of all that is fused into it.
  Origins OriginsOf(const Equation& equation) const;
  void NoteOrigins(const Origins& origins, size_t first_step);

  // lower_control.cc
  void LowerStep(const Equation& equation);
  void LowerWhile(const Equation& loop);
  void LowerCase(const Equation& equation);

  // lower_nests.cc
  void LowerNest(const Equation& equation);
  // The nest that combines term(formulas, index, position) over the positions of `reduced`. If it
  // `may_reorder`, it writes in the layout that the result's user wants.
  Nest Accumulation(VarId result, Combiner combiner, const Ints& reduced, bool reduced_first,
                    const std::function<ExprId(Formulas&, const ExprIds&, const ExprIds&)>& term,
                    bool may_reorder = false);
  void LowerReduce(const Equation& reduce);
  void LowerCumulative(const Equation& cumulative);
  void LowerDot(const Equation& dot);
  void LowerConcatenate(const Equation& concatenate);
  void LowerThinConvolution(const Equation& convolution);
  BufferId WriteFrame(VarId var, const Ints& starts, const Ints& window);
  void LowerUpdate(const Equation& update);
  void LowerScatter(const Equation& scatter);

  // lower_calls.cc
  void EmitCall(const Routine& routine, BufferIds operands, BufferIds results);
  void LowerCall(const Equation& equation);
  void LowerBlock(const Equation& call);
  void LowerSubroutine(const Equation& call);

  // lower_products.cc
  std::vector<Destination> DestinationsOf(VarId result) const;
  // Defines the destination's array, if that has not been done, and returns its buffer.
  BufferId Claim(const Destination& destination);
  void LowerProduct(const Equation& dot);
  void MultiplyAlongTerms(const DotOperand& rows, const DotOperand& matrix,
                          const Destination& destination, Multiplier multiply);
  void MultiplyAcrossColumns(const DotOperand& rows, const DotOperand& columns, VarId result,
                             const std::vector<Destination>& destinations, Multiplier multiply);
  void MultiplyAcrossBatch(const DotOperand& left, const DotOperand& right, VarId result,
                           const Destination* destination);
  // Defines it as a dense copy of a buffer that holds it with these strides.
  void DefineFromStrided(VarId var, BufferId buffer, const Ints& strides);
  void LowerConvolution(const Equation& convolution);

  // lower_panels.cc
  Factor FactorOf(const Ints& dims,
                  const std::function<ExprId(Formulas&, const ExprIds&)>& element) const;
  Factor Stored(const Factor& factor, Role role);
  Factor PackedIfConstant(const Factor& factor);
  // Emits a sum of products as a product, if it can have vectors, and otherwise as a reduction.
  void EmitProduct(Nest nest);
  Factor PackedPanels(const Contraction& product, const Panels& panels, Role role);
  void EmitPanels(const Contraction& product, const Panels& panels, const Factor& right,
                  bool divides_panels);
  void LowerContraction(Contraction product, bool packs_left);

  // lower_sort.cc
  // How many leading elements of a sort are all that its users slice out, or 0.
  int64_t UsedPrefix(const Equation& sort) const;
  BufferId SortedPositions(const Equation& sort, const Ints& order, int64_t count);
  void LowerSort(const Equation& sort);

  const Txpr& txpr_;
  Shared& shared_;
  Plan& plan_;
  const Uses uses_;
  std::vector<Treatment> treatments_;  // By equation.
  Region region_;
  // By variable.
  std::vector<bool> is_stored_;
  BufferIds buffer_of_;
  // Whether it alone names a buffer that this region may overwrite.
  std::vector<bool> owns_buffer_;
  std::vector<bool> is_in_place_;  // Whether it has been written into its concatenation.
};

}  // namespace tenzr::backend::cpu
