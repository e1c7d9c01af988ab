// SPDX-License-Identifier: Apache-2.0
// The expression for one element of an array, through views and fused producers.
#pragma once

#include <map>

#include "backend/cpu/ir/plan.h"
#include "txpr/uses.h"

namespace tenzr::backend::cpu {

// Builds one nest over the arrays of a Txpr.
class Formulas {
 public:
  // The nest gets a loop for each of `dims` above 1. `buffer_of` says which variables are stored.
  Formulas(const Txpr& txpr, const Uses& uses, const Plan& plan, const BufferIds& buffer_of,
           const Ints& dims, const Ints& inner_axes = {});

  Nest& nest() { return nest_; }
  Exprs& exprs() { return nest_.exprs; }
  // The current position along each of `dims`.
  const ExprIds& position() const { return position_; }

  ExprId At(VarId var, const ExprIds& index);
  // The same in the type that arithmetic happens in.
  ExprId WideAt(VarId var, const ExprIds& index);
  ExprId Offset(const ExprIds& index, const Ints& dims);
  ExprId Combine(Combiner combiner, ExprId a, ExprId b);

  // One term of a dot_general's sum, for this index of the result and of the contracted axes.
  ExprId DotTerm(const Equation& dot, const ExprIds& index, const ExprIds& contracted);
  // Where a convolution without padding reads its input for one term. `tap` is an input feature and
  // a spatial position.
  ExprIds ConvolvedIndex(const Equation& convolution, const ExprIds& index, const ExprIds& tap);
  // The element of a reduce_window's operand at a position within the window of `index`.
  ExprId WindowTerm(const Equation& reduce, const ExprIds& index, ExprIds position);
  // The index in an array of `to` of the element that has `index` in one of `from`.
  ExprIds Reshaped(const ExprIds& index, const Ints& from, const Ints& to);
  // The strides along `dims`, those of the nest, and then the start, if `offset` has such a form.
  std::optional<Ints> StridesOf(ExprId offset, const Ints& dims) const;
  // Moves `index` within a window to where the rank-0 `starts` put it in an array of `dims`.
  ExprIds InWindow(ExprIds index, const VarIds& starts, const Ints& window, const Ints& dims);

  // Where an element of a gather's result or a scatter's updates lies in the operand.
  struct Target {
    ExprIds index;
    ExprId fits;  // Whether the window needed no clamping.
  };
  Target Locate(const IndexingDims& dims, const Ints& operand, const Ints& window, VarId indices,
                const ExprIds& index);

 private:
  // The constant index of the element at `position` in row-major order.
  ExprIds IndexAt(int64_t position, const Ints& dims);
  const Ints& DimsOf(VarId var) const { return txpr_.ShapeOf(var).Dims(); }
  ExprId Read(BufferId buffer, ExprId offset);
  ExprId Compute(const Equation& equation, const ExprIds& index);
  ExprId Elementwise(const Equation& equation, const ExprIds& index);
  ExprIds ViewedIndex(const Equation& view, ExprIds index);
  ExprId Padded(const Equation& pad, ExprIds index);
  ExprId Concatenated(const Equation& concatenate, const ExprIds& index);
  // Combines term(i) over the indices i of `dims`, in order.
  template <class Term>
  ExprId Fold(Combiner combiner, const Ints& dims, const Term& term);
  ExprId Reduced(const Equation& reduce, const ExprIds& index);

  const Txpr& txpr_;
  const Uses& uses_;
  const Plan& plan_;
  const BufferIds& buffer_of_;
  Nest nest_;
  ExprIds position_;
  std::map<std::pair<VarId, ExprIds>, ExprId> known_;
};

// An index with `first` on the axes `first_axes`, and `rest` on the others in order.
ExprIds Interleave(const Ints& first_axes, const ExprIds& first, const ExprIds& rest);

}  // namespace tenzr::backend::cpu
