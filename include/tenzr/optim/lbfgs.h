// SPDX-License-Identifier: Apache-2.0
// Limited-memory BFGS with a line search, for smooth losses.
#pragma once

#include "tenzr/transforms/autodiff.h"

#pragma GCC visibility push(default)

namespace tenzr::optim {

// A step tries points along a line until the strong Wolfe conditions hold, so Update takes the loss
// function where other optimisers take its gradient. The loss is traced, and maps parameters with
// float32 or float64 leaves to a scalar. Where it is NaN or infinite, the search steps back.
struct Lbfgs {
  Int memory = 10;           // How many steps shape the next.
  Int max_evaluations = 30;  // In one line search.
  // Minimize stops after this many steps, or once no element of the gradient is above `tolerance`.
  Int max_steps = 1000;
  double tolerance = 1e-6;

  // Vectors hold all the leaves, in the order of Ravel.
  struct State {
    Array step;                      // i32[]: the updates so far.
    Array position, loss, gradient;  // Of the parameters last returned.
    Array moves, gradient_changes;   // A row for each remembered step, the newest last.
    Array stalled;                   // bool[]: even the gradient's direction led nowhere lower.
    TENZR_FIELDS(step, position, loss, gradient, moves, gradient_changes, stalled);
  };

  template <class Params>
  State Init(const Params& params) const {
    return Start(params);
  }

  // One step. The loss does not rise by more than its rounding error.
  template <class Params, class Loss>
  [[nodiscard]] std::pair<Params, State> Update(Params params, Loss&& loss, State state) const {
    auto call = detail::Flatten("Lbfgs", loss, params);
    static_assert(std::is_same_v<typename decltype(call)::Result, Array>,
                  "Lbfgs needs a loss function that returns an Array");
    const detail::Arrays leaves = Advance(params, call.Function(), state, false);
    return {detail::Rebuild(params, leaves), std::move(state)};
  }

  // Init, and then Update until done, as one loop that Jit and Vmap take. The minimum and
  // its loss have the derivatives of the implicit function, or NaN if `max_steps` ended the search.
  template <class Params, class Loss>
  [[nodiscard]] std::pair<Params, State> Minimize(Params params, Loss&& loss) const {
    auto call = detail::Flatten("Lbfgs", loss, params);
    static_assert(std::is_same_v<typename decltype(call)::Result, Array>,
                  "Lbfgs needs a loss function that returns an Array");
    State state = Start(params);
    const detail::Arrays leaves = Advance(params, call.Function(), state, true);
    return {detail::Rebuild(params, leaves), std::move(state)};
  }

 private:
  State Start(detail::TreeRef params) const;
  detail::Arrays Advance(detail::TreeRef params, const detail::FlatFn& loss, State& state,
                         bool until_done) const;
};

}  // namespace tenzr::optim

#pragma GCC visibility pop
