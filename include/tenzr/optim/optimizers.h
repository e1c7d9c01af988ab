// SPDX-License-Identifier: Apache-2.0
// First-order optimisers over trees, with Optax's formulas and defaults.
#pragma once

#include "tenzr/frontend/tree.h"
#include "tenzr/optim/schedules.h"

#pragma GCC visibility push(default)

namespace tenzr {

namespace detail {
// A zero for each leaf, in the type that its arithmetic is done in.
Arrays ZeroMoments(const char* op, TreeRef params);
Array GlobalNorm(TreeRef tree);
Arrays ClipByGlobalNorm(TreeRef tree, const Operand& max_norm);
using PathTest = std::function<bool(const std::string& path)>;
// The leaves of `tree`, with those of `frozen` at the paths that pass the test; or zeros, if that
// is null.
Arrays WithFrozen(TreeRef tree, const PathTest& is_frozen, const TreeRef* frozen);
}  // namespace detail

// An optimiser is a struct of settings, which a compiled step captures. Init(params) gives its
// first state, and Update(params, grads, state) gives pair{params, state}. Both are pure, and a
// state is a tree that holds all there is to resume from.
//
// Parameters keep their types. Integer and boolean leaves stay as they are, and complex leaves are
// an error. 16-bit floats have their state and their update in float32, and are then rounded up or
// down at random, so that steps below their precision count in full on average. The choices follow
// from the step and the leaf's position, so runs repeat. A gradient whose square overflows makes
// its parameter NaN under RmsProp, Adam and AdamW.
namespace optim {

// velocity = momentum * velocity + g; p -= learning_rate * velocity.
struct Sgd {
  Schedule learning_rate = 1e-2;
  double momentum = 0;
  bool nesterov = false;  // Steps by g + momentum * velocity instead.

  template <class Params>
  struct State {
    Array step;                      // i32[]: the updates so far.
    std::optional<Params> velocity;  // Only with momentum.
    TENZR_FIELDS(step, velocity);
  };

  template <class Params>
  State<Params> Init(const Params& params) const {
    State<Params> state{Array(0), std::nullopt};
    if (momentum != 0) state.velocity = detail::Rebuild(params, detail::ZeroMoments("Sgd", params));
    return state;
  }

  template <class Params>
  [[nodiscard]] std::pair<Params, State<Params>> Update(Params params, const Params& grads,
                                                        State<Params> state) const {
    Advance(params, grads, state.step, state.velocity);
    return {std::move(params), std::move(state)};
  }

 private:
  void Advance(detail::TreeRef params, detail::TreeRef grads, Array& step,
               detail::TreeRef velocity) const;
};

// p -= learning_rate * g / sqrt(mean_square + epsilon), with a moving mean of g^2.
struct RmsProp {
  Schedule learning_rate = 1e-3;
  double decay = 0.9;
  double epsilon = 1e-8;

  template <class Params>
  struct State {
    Array step;
    Params mean_square;
    TENZR_FIELDS(step, mean_square);
  };

  template <class Params>
  State<Params> Init(const Params& params) const {
    return {Array(0), detail::Rebuild(params, detail::ZeroMoments("RmsProp", params))};
  }

  template <class Params>
  [[nodiscard]] std::pair<Params, State<Params>> Update(Params params, const Params& grads,
                                                        State<Params> state) const {
    Advance(params, grads, state.step, state.mean_square);
    return {std::move(params), std::move(state)};
  }

 private:
  void Advance(detail::TreeRef params, detail::TreeRef grads, Array& step,
               detail::TreeRef mean_square) const;
};

// p -= learning_rate * mean / (sqrt(mean_square) + epsilon), with moving means of g and g^2 that
// are corrected for having started at zero.
struct Adam {
  Schedule learning_rate = 1e-3;
  double b1 = 0.9;    // The decay of `mean`.
  double b2 = 0.999;  // The decay of `mean_square`.
  double epsilon = 1e-8;

  template <class Params>
  struct State {
    Array step;
    Params mean, mean_square;
    TENZR_FIELDS(step, mean, mean_square);
  };

  template <class Params>
  State<Params> Init(const Params& params) const {
    return {Array(0), detail::Rebuild(params, detail::ZeroMoments("Adam", params)),
            detail::Rebuild(params, detail::ZeroMoments("Adam", params))};
  }

  template <class Params>
  [[nodiscard]] std::pair<Params, State<Params>> Update(Params params, const Params& grads,
                                                        State<Params> state) const {
    Advance(params, grads, state.step, state.mean, state.mean_square);
    return {std::move(params), std::move(state)};
  }

 private:
  void Advance(detail::TreeRef params, detail::TreeRef grads, Array& step, detail::TreeRef mean,
               detail::TreeRef mean_square) const;
};

// Adam, and p -= learning_rate * weight_decay * p.
struct AdamW {
  Schedule learning_rate = 1e-3;
  double b1 = 0.9;
  double b2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 1e-4;
  // Chooses the leaves that decay, by path ("layers.0.weight") or shape. Empty means all.
  std::function<bool(const std::string& path, const Array& leaf)> decays = {};

  template <class Params>
  using State = Adam::State<Params>;

  template <class Params>
  State<Params> Init(const Params& params) const {
    return Adam().Init(params);
  }

  template <class Params>
  [[nodiscard]] std::pair<Params, State<Params>> Update(Params params, const Params& grads,
                                                        State<Params> state) const {
    Advance(params, grads, state.step, state.mean, state.mean_square);
    return {std::move(params), std::move(state)};
  }

 private:
  void Advance(detail::TreeRef params, detail::TreeRef grads, Array& step, detail::TreeRef mean,
               detail::TreeRef mean_square) const;
};

// What Freeze returns. Its state is that of the optimiser, so a checkpoint serves both.
template <class Optimizer>
struct Frozen {
  Optimizer optimizer;
  detail::PathTest is_frozen;

  template <class Params>
  using State = typename Optimizer::template State<Params>;

  template <class Params>
  State<Params> Init(const Params& params) const {
    return optimizer.Init(params);
  }

  template <class Params>
  [[nodiscard]] std::pair<Params, State<Params>> Update(Params params, const Params& grads,
                                                        State<Params> state) const {
    auto next = optimizer.Update(
        params, detail::Rebuild(grads, detail::WithFrozen(grads, is_frozen, nullptr)),
        std::move(state));
    const detail::TreeRef before(params);
    detail::Fill(next.first, detail::WithFrozen(next.first, is_frozen, &before));
    return next;
  }
};

// The optimiser, except that leaves whose path `is_frozen` accepts get no update and no decay.
// Under Jit their gradients are not computed.
template <class Optimizer>
Frozen<Optimizer> Freeze(Optimizer optimizer, detail::PathTest is_frozen) {
  return {std::move(optimizer), std::move(is_frozen)};
}

// The length of all the floating and complex leaves as one vector; at least float32. At 0 its
// gradient is 0.
template <class Tree>
Array GlobalNorm(const Tree& tree) {
  return detail::GlobalNorm(tree);
}

// The tree, scaled down if need be so that its GlobalNorm is at most `max_norm`. A negative
// number is an error, and a negative array counts as 0.
template <class Tree>
[[nodiscard]] Tree ClipByGlobalNorm(const Tree& tree, const Operand& max_norm) {
  return detail::Rebuild(tree, detail::ClipByGlobalNorm(tree, max_norm));
}

}  // namespace optim
}  // namespace tenzr

#pragma GCC visibility pop
