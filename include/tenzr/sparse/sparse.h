// SPDX-License-Identifier: Apache-2.0
// Jacobians and Hessians of which most entries are zero.
#pragma once

#include "tenzr/transforms/autodiff.h"

#pragma GCC visibility push(default)

namespace tenzr {

// The entries that can be other than zero, by rows and then by columns. Rows and columns count
// through the flattened leaves of the result and of the argument.
struct SparsityPattern {
  int64_t num_rows = 0, num_columns = 0;
  std::vector<int64_t> rows, columns;
};

namespace detail {

struct SparsePlan;

// Traces `f` on all the leaves. The derivative is for `count` of them, from `first`.
std::shared_ptr<const SparsePlan> PlanSparse(const char* op, bool is_hessian, const FlatFn& f,
                                             const Arrays& leaves, size_t first, size_t count,
                                             int64_t max_entries = INT64_MAX);
const SparsityPattern& PatternOf(const SparsePlan& plan);
int64_t PassesOf(const SparsePlan& plan);
Array EvaluateSparse(const SparsePlan& plan, const Arrays& leaves);

}  // namespace detail

// A function that gives a vector with a value for each entry of a pattern. It takes arguments like
// those that it was made with, and transforms like any other function.
template <class... Args>
class SparseDerivative {
 public:
  template <class F>
  SparseDerivative(const char* op, bool is_hessian, size_t argument, F& f, const Args&... args)
      : op_(op), like_(args...) {
    const size_t counts[] = {detail::Leaves(args).size()...};
    size_t first = 0;
    for (size_t i = 0; i < argument; ++i) first += counts[i];
    auto call = detail::Flatten(op, f, args...);
    plan_ =
        detail::PlanSparse(op, is_hessian, call.Function(), call.Inputs(), first, counts[argument]);
  }

  Array operator()(const Args&... args) const {
    const std::tuple<Args...> given(args...);
    detail::CheckAlike(op_, "the list of arguments", like_, given, detail::Likeness::kStatics);
    return detail::EvaluateSparse(*plan_, detail::CheckedLeaves(op_, given));
  }

  // It holds for every input.
  const SparsityPattern& pattern() const { return detail::PatternOf(*plan_); }
  // How many products with the Jacobian or Hessian a call takes: the number of colours.
  int64_t num_passes() const { return detail::PassesOf(*plan_); }

 private:
  const char* op_;
  std::tuple<Args...> like_;
  std::shared_ptr<const detail::SparsePlan> plan_;
};

// The Jacobian of `f` for argument 0, or the one named, whose leaves are real floats. The arguments
// give only types. `f` is traced now, and the arrays that it captures count as constants.
template <size_t kArgument = 0, class F, class... Args>
auto SparseJacobian(F&& f, const Args&... args) {
  detail::ReportArgument<kArgument, Args...>();
  return SparseDerivative<std::decay_t<const Args&>...>("SparseJacobian", false, kArgument, f,
                                                        args...);
}

// The same for the lower triangle of the Hessian of a function that gives a real scalar.
template <size_t kArgument = 0, class F, class... Args>
auto SparseHessian(F&& loss, const Args&... args) {
  detail::ReportArgument<kArgument, Args...>();
  return SparseDerivative<std::decay_t<const Args&>...>("SparseHessian", true, kArgument, loss,
                                                        args...);
}

}  // namespace tenzr

#pragma GCC visibility pop
