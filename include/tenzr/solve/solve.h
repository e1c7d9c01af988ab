// SPDX-License-Identifier: Apache-2.0
// Differential equations, integrals, roots, fits and linear systems, with derivatives in both
// modes.
#pragma once

#include "tenzr/frontend/flat.h"

#pragma GCC visibility push(default)

namespace tenzr {

// Each solver takes a tree with float32 or float64 leaves, traces its function, and is one loop
// that Jit, Vmap and ExportLibrary take. It has derivatives for its arguments, and for the arrays
// that its function captures.
namespace solve {

template <class Tree>
struct Result {
  Tree value;
  Array converged;  // bool[]. If it is false, every derivative of `value` is NaN.
  Array steps;      // i32[].
  TENZR_FIELDS(value, converged, steps);
};

template <class Tree>
struct EventResult {
  Tree value;
  Array converged, steps;  // As above.
  Array time;              // That of `value`.
  Array found;             // bool[]: whether that is the event's time, and not the end.
  TENZR_FIELDS(value, converged, steps, time, found);
};

struct OdeOptions {
  // Each step's error is about atol + rtol * |y| in each element, and likewise in a derivative.
  // `rtol` counts as at least ten times the precision.
  double rtol = 1e-6;
  double atol = 1e-9;
  Int max_steps = 100'000;
  // Whether to take a linearly implicit method, which solves with the Jacobian.
  bool stiff = false;
  // The longest step. Set it below the width of any smooth pulse in `f` that lies between two
  // times.
  double max_step = std::numeric_limits<double>::infinity();
};

struct QuadOptions {
  // The error of each element is at most the larger of atol and rtol * |integral|, or else is the
  // rounding error of the integral of |f|.
  double rtol = 1e-8;
  double atol = 0;
  // Each step splits a panel. Memory is set aside for all of them.
  Int max_steps = 250;
};

struct Options {
  // By default 1e-10 in float64, and 1e-5 in float32.
  std::optional<double> tolerance = std::nullopt;
  // By default 200 for roots, 1,000 for LeastSquares, and 10 n + 20 for n linear equations.
  std::optional<Int> max_steps = std::nullopt;
};

template <class Tree>
struct LinearOptions {
  // The residual's length at the end, as a share of b's. The defaults are those of Options.
  std::optional<double> tolerance = std::nullopt;
  std::optional<Int> max_steps = std::nullopt;
  // A linear function that is about the inverse of `apply`.
  std::function<Tree(const Tree&)> preconditioner = nullptr;
};

}  // namespace solve

struct CustomRootOptions {
  // The derivatives are NaN if one step of Newton's method would move the result by more than this
  // share of its size. Infinity turns the check off.
  double tolerance = 1e-3;
};

namespace detail {

using FlatResult = solve::Result<Arrays>;

// `f` takes the time and then the leaves.
FlatResult OdeFlat(const FlatFn& f, const Arrays& y0, const Array& times,
                   const solve::OdeOptions& options);
solve::EventResult<Arrays> OdeUntilFlat(const FlatFn& f, const FlatFn& event, const Arrays& y0,
                                        const Operand& start, const Operand& end,
                                        const solve::OdeOptions& options);
solve::Result<Array> RootBetweenFlat(const std::function<Array(const Array&)>& f,
                                     const Operand& lower, const Operand& upper,
                                     const solve::Options& options);
FlatResult QuadFlat(const FlatFn& f, const Operand& a, const Operand& b,
                    const solve::QuadOptions& options);
FlatResult RootFlat(const FlatFn& f, const Arrays& guess, const solve::Options& options);
// Without bounds, `lower` and `upper` are empty.
FlatResult LeastSquaresFlat(const FlatFn& f, const Arrays& guess, const Arrays& lower,
                            const Arrays& upper, const solve::Options& options);
FlatResult LinearSolveFlat(bool is_cg, const FlatFn& apply, const Arrays& b,
                           const FlatFn& preconditioner, const solve::Options& options);
Arrays CustomRootFlat(const FlatFn& f, const FlatFn& solver, const Arrays& guess,
                      const CustomRootOptions& options);

// `f`, which maps a tree to another with the same structure, as a function of their leaves.
template <class F, class Tree>
FlatFn WithinTree(const char* op, F& f, const Tree& like) {
  if constexpr (Gives<Tree, F, Tree>) {
    return [op, &f, &like](const Arrays& leaves) {
      const Tree result = Invoke(f, Rebuild(like, leaves));
      CheckAlike(op, "the function's result", like, result, Likeness::kStructure);
      return CheckedLeaves(op, result);
    };
  } else {
    static_assert(ReportParameter<F, Tree>::value,
                  "The solver calls f(x), which must return the same C++ type as x");
    return {};
  }
}

// The same for f(t, y), as a function of the time and then the leaves.
template <class F, class Tree>
FlatFn WithinTreeInTime(const char* op, F& f, const Tree& like) {
  if constexpr (Gives<Tree, F, Array, Tree>) {
    return [op, &f, &like](const Arrays& all) {
      const auto at_this_time = [&](const Tree& y) { return Invoke(f, all[0], y); };
      return WithinTree(op, at_this_time, like)({all.begin() + 1, all.end()});
    };
  } else {
    static_assert(
        ReportParameter<F, Array, Tree>::value,
        "Ode calls f(t, y) with an Array t, which must return dy/dt, of the same C++ type as y0");
    return {};
  }
}

template <class Tree>
solve::Result<Tree> ResultLike(const Tree& like, const FlatResult& flat) {
  return {Rebuild(like, flat.value), flat.converged, flat.steps};
}

template <class F, class Tree>
solve::Result<Tree> LinearSolve(bool is_cg, F& apply, const Tree& b,
                                const solve::LinearOptions<Tree>& options) {
  const char* op = is_cg ? "Cg" : "Gmres";
  const FlatFn preconditioner =
      options.preconditioner ? WithinTree(op, options.preconditioner, b) : nullptr;
  return ResultLike(b, LinearSolveFlat(is_cg, WithinTree(op, apply, b), CheckedLeaves(op, b),
                                       preconditioner, {options.tolerance, options.max_steps}));
}

}  // namespace detail

namespace solve {

// Integrates dy/dt = f(t, y) from y0, which is at the first of `times`. Those are a vector that
// only rises or only falls. Each leaf of `value` has a row for each time, which is NaN if it was
// not reached. The leaves may be complex unless `stiff` is set. Jumps in `f` are found from its
// comparisons, and the derivatives include their terms.
template <class F, class Tree>
Result<Tree> Ode(F&& f, const Tree& y0, const Array& times, const OdeOptions& options = {}) {
  return detail::ResultLike(y0, detail::OdeFlat(detail::WithinTreeInTime("Ode", f, y0),
                                                detail::CheckedLeaves("Ode", y0), times, options));
}

// Integrates from y0 at `start` until the scalar event(t, y) first changes sign, or else to `end`,
// which may be the earlier. A zero of `event` at `start` is not an event.
template <class F, class Event, class Tree>
EventResult<Tree> OdeUntil(F&& f, Event&& event, const Tree& y0, const Operand& start,
                           const Operand& end, const OdeOptions& options = {}) {
  const auto flat_event = [&](const detail::Arrays& all) {
    return detail::Arrays{
        detail::Invoke(event, all[0], detail::Rebuild(y0, std::span(all).subspan(1)))};
  };
  const auto flat =
      detail::OdeUntilFlat(detail::WithinTreeInTime("OdeUntil", f, y0), flat_event,
                           detail::CheckedLeaves("OdeUntil", y0), start, end, options);
  return {detail::Rebuild(y0, flat.value), flat.converged, flat.steps, flat.time, flat.found};
}

// An x with f(x) = 0, by Newton's method with a line search. f(x) is any tree with as many elements
// as x. It converges where f(x) is within its rounding error, or Newton's step is below `tolerance`
// of x.
template <class F, class Tree>
Result<Tree> Root(F&& f, const Tree& guess, const Options& options = {}) {
  auto call = detail::Flatten("Root", f, guess);
  return detail::ResultLike(guess, detail::RootFlat(call.Function(), call.Inputs(), options));
}

// A root of the elementwise `f` between each pair of ends, at which it has opposite signs. The ends
// broadcast with each other and with what `f` captures. `converged` has an element for each root.
template <class F>
Result<Array> RootBetween(F&& f, const Operand& lower, const Operand& upper,
                          const Options& options = {}) {
  return detail::RootBetweenFlat(std::ref(f), lower, upper, options);
}

// A local minimum of the sum of the squares of residuals(x), which is any tree, by the method of
// Levenberg and Marquardt. It converges where the gradient vanishes and no direction curves
// downward.
template <class F, class Tree>
Result<Tree> LeastSquares(F&& residuals, const Tree& guess, const Options& options = {}) {
  auto call = detail::Flatten("LeastSquares", residuals, guess);
  return detail::ResultLike(
      guess, detail::LeastSquaresFlat(call.Function(), call.Inputs(), {}, {}, options));
}

// The same with lower <= x <= upper, where `residuals` is never called outside the bounds. Each
// leaf of a bound broadcasts to that of `guess`, and may be infinite.
template <class F, class Tree>
Result<Tree> LeastSquaresWithin(F&& residuals, const Tree& guess,
                                const std::type_identity_t<Tree>& lower,
                                const std::type_identity_t<Tree>& upper,
                                const Options& options = {}) {
  constexpr const char* kOp = "LeastSquaresWithin";
  detail::CheckAlike(kOp, "the lower bound", guess, lower, detail::Likeness::kStructure);
  detail::CheckAlike(kOp, "the upper bound", guess, upper, detail::Likeness::kStructure);
  auto call = detail::Flatten(kOp, residuals, guess);
  return detail::ResultLike(
      guess,
      detail::LeastSquaresFlat(call.Function(), call.Inputs(), detail::CheckedLeaves(kOp, lower),
                               detail::CheckedLeaves(kOp, upper), options));
}

// The integral from a to b of f(x), which is any tree, for a scalar x. The limits may be infinite,
// and f may be singular at them.
template <class F>
auto Quad(F&& f, const Operand& a, const Operand& b, const QuadOptions& options = {}) {
  auto call = detail::Flatten("Quad", f, Array());
  const detail::FlatResult flat = detail::QuadFlat(call.Function(), a, b, options);
  return detail::ResultLike(call.result(), flat);
}

// The x with apply(x) = b, where `apply` is linear, and symmetric or Hermitian, and positive
// definite. It is found by conjugate gradients.
template <class F, class Tree>
Result<Tree> Cg(F&& apply, const Tree& b,
                const LinearOptions<std::type_identity_t<Tree>>& options = {}) {
  return detail::LinearSolve(true, apply, b, options);
}

// The same for any linear function that has an inverse. GMRES restarts every 64 steps.
template <class F, class Tree>
Result<Tree> Gmres(F&& apply, const Tree& b,
                   const LinearOptions<std::type_identity_t<Tree>>& options = {}) {
  return detail::LinearSolve(false, apply, b, options);
}

}  // namespace solve

// solver(f, guess), which must be a root of `f`. Its derivatives are those of the implicit
// function, for the arrays that `f` captures. Nothing that the solver does is differentiated.
template <class F, class Tree, class Solver>
Tree CustomRoot(F&& f, const Tree& guess, Solver&& solver, const CustomRootOptions& options = {}) {
  auto call = detail::Flatten("CustomRoot", f, guess);
  const auto solve = [&](const Tree& start) -> Tree { return std::invoke(solver, f, start); };
  return detail::Rebuild(
      guess, detail::CustomRootFlat(call.Function(), detail::WithinTree("CustomRoot", solve, guess),
                                    call.Inputs(), options));
}

}  // namespace tenzr

#pragma GCC visibility pop
