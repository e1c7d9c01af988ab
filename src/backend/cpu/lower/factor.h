// SPDX-License-Identifier: Apache-2.0
// One factor of a product, as a formula that can be examined, copied and used in other nests.
#pragma once

#include <functional>

#include "backend/cpu/ir/plan.h"

namespace tenzr::backend::cpu {

class Factor {
 public:
  // `nest` has a loop for each of `dims` above 1, and `value` is the element at its position.
  Factor(Ints dims, Nest nest, ExprId value);

  const Ints& dims() const { return dims_; }
  DType dtype() const { return nest_.exprs[value()].dtype; }
  // Whether it is a load with a fixed stride along each axis.
  bool IsLoad() const;
  bool IsConstant(const Plan& plan) const;
  // Whether it costs little, and loads whole vectors along the last of these axes that has a loop.
  bool RunsAlong(const Ints& axes) const;
  // How many bytes apart its first and last elements lie, along these axes.
  int64_t Reach(const Ints& axes) const;

  // Its element at `index`, as an expression of another nest.
  ExprId At(const ExprIds& index, Nest& nest) const;
  // The nest that writes it densely to `buffer`, and the factor that reads that.
  Nest Writing(BufferId buffer) const;
  Factor Reading(BufferId buffer) const;
  // For a constant factor: the same, with each array that it loads laid out in the order of `dims`.
  // Narrow weights so stay narrow. Nothing, if an index is not affine.
  std::optional<Factor> Reordered(
      const Plan& plan, const std::function<BufferId(detail::Tensor)>& add_constant) const;

 private:
  ExprId value() const { return nest_.stores[0].value; }
  // The nest's axis for one of `dims`.
  int64_t LoopOf(int64_t axis) const;

  Ints dims_;
  Nest nest_;  // Its one store has the value and a dense offset, but no buffer.
};

}  // namespace tenzr::backend::cpu
