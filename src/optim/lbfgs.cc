// SPDX-License-Identifier: Apache-2.0
// L-BFGS on one flat vector. All its decisions are arrays, so that a step can be compiled.

#include "tenzr/optim/lbfgs.h"

#include "common/format.h"
#include "solve/implicit.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/ravel.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/transforms/control_flow.h"

namespace tenzr::optim {
namespace {

using solve::Choose;
using State = Lbfgs::State;
// From a position to its loss and gradient.
using Objective = std::function<std::pair<Array, Array>(const Array&)>;

// Wolfe's conditions: the loss falls by this share of what the first slope promises, and the slope
// shrinks to this share.
constexpr double kDecrease = 1e-4;
constexpr double kFlatness = 0.9;

Array Inner(const Array& x, const Array& y) { return Sum(x * y, -1); }

// 1 / x, or 0 where x is not positive.
Array Over(const Array& x) { return Where(x > 0, 1 / x, 0); }

// A point at some distance along the line.
struct Trial {
  Array distance, loss, slope, gradient;
  TENZR_FIELDS(distance, loss, slope, gradient);
};

// An acceptable point lies between `near`, where the loss is low enough and still falling, and
// `far`, where it is too high or rising. `far` starts at infinity.
struct Search {
  Trial near, far;
  Array next, count, is_done;
  TENZR_FIELDS(near, far, next, count, is_done);
};

// The minimum of the cubic through both ends, kept away from them; or further out.
Array NextDistance(const Trial& near, const Trial& far) {
  const Array width = far.distance - near.distance;
  const Array bend = near.slope + far.slope - 3 * (far.loss - near.loss) * Over(width);
  const Array root = Sqrt(Maximum(bend * bend - near.slope * far.slope, 0));
  const Array share = 1 - (far.slope + root - bend) * Over(far.slope - near.slope + 2 * root);
  return Where(IsFinite(width),
               near.distance + width * Where(IsFinite(share), Clip(share, 0.1, 0.9), 0.1),
               4 * near.distance);
}

// The first acceptable point, or else the lowest found, which may be the start.
Trial SearchLine(const Objective& objective, const State& state, const Array& direction,
                 int64_t max_evaluations) {
  const Array zero = ZerosLike(state.loss);
  const Trial start{zero, state.loss, Inner(state.gradient, direction), state.gradient};
  const double rounding = state.loss.dtype() == DType::kFloat32 ? 0x1p-21 : 0x1p-50;
  const auto goes_on = [&](const Search& s) { return (!s.is_done) & (s.count < max_evaluations); };
  const auto narrow = [&](const Search& s) {
    const auto [loss, gradient] = objective(state.position + s.next * direction);
    const Trial trial{s.next, loss, Inner(gradient, direction), gradient};
    const Array is_flat = Abs(trial.slope) <= -kFlatness * start.slope;
    const Array fell =
        (loss <= start.loss + kDecrease * s.next * start.slope) & (loss < s.near.loss);
    // Near a minimum the loss changes by less than its rounding, and only the slope can be trusted.
    // So it is too when the trial is far too short.
    const Array is_short = (trial.slope < 0) & IsInf(s.far.distance);
    const Array is_level = (is_flat | is_short) & (loss <= start.loss + rounding * Abs(start.loss));
    const Array is_low = IsFinite(loss) & IsFinite(trial.slope) & (fell | is_level);
    const Array is_near = is_low & (is_flat | (trial.slope < 0));
    const Trial near = Choose(is_near, trial, s.near), far = Choose(is_near, s.far, trial);
    return Search{near, far, NextDistance(near, far), s.count + 1, is_low & is_flat};
  };
  const Trial beyond{zero + INFINITY, start.loss, zero, start.gradient};
  return While(goes_on, narrow, Search{start, beyond, zero + 1, Array(0), !(start.slope < 0)}).near;
}

// Minus the gradient times the inverse Hessian that the remembered steps imply, by the two-loop
// recursion. Rows not yet written are zero, and have no effect.
Array Direction(const State& state) {
  const Array curvatures = Inner(state.moves, state.gradient_changes);
  const std::array<Array, 3> rows = {state.moves, state.gradient_changes, Over(curvatures)};
  const auto remove = [](const Array& q, const std::array<Array, 3>& row) {
    const Array weight = row[2] * Inner(row[0], q);
    return std::pair{q - weight * row[1], weight};
  };
  const auto restore = [](const Array& q, const std::pair<std::array<Array, 3>, Array>& both) {
    const auto& [row, weight] = both;
    return std::pair{q + (weight - row[2] * Inner(row[1], q)) * row[0], std::tuple{}};
  };
  const auto [rest, weights] = Scan(remove, -state.gradient, rows, {.reverse = true});
  // With nothing remembered, the first trial moves no element by more than 1.
  const Array newest = state.gradient_changes[-1];
  const Array scale = Where(curvatures[-1] > 0, curvatures[-1] * Over(Inner(newest, newest)),
                            Over(Max(Abs(state.gradient))));
  return Scan(restore, scale * rest, std::pair{rows, weights}).first;
}

State Step(const Objective& objective, const State& state, int64_t max_evaluations) {
  const Array direction = Direction(state);
  const Trial end = SearchLine(objective, state, direction, max_evaluations);
  const Array position =
      Where(end.distance > 0, state.position + end.distance * direction, state.position);
  const Array move = position - state.position, change = end.gradient - state.gradient;
  const Array has_moved = Any(Abs(move) > 0);
  // A step that met no upward curve would spoil the estimate. One that failed shows it is spoilt.
  const Array curvature = Inner(move, change);
  const Array is_useful = (curvature > 0) & IsFinite(1 / curvature);
  const auto remember = [&](const Array& rows, const Array& row) {
    const Array shifted = Concatenate({rows[Slice{.start = 1}], row[kNewAxis]});
    return Where(is_useful, shifted, Where(has_moved, rows, 0));
  };
  return {state.step + 1,
          position,
          end.loss,
          end.gradient,
          remember(state.moves, move),
          remember(state.gradient_changes, change),
          (!has_moved) & All(state.moves[-1] == 0)};
}

Arrays LeavesOf(const Lbfgs& settings, detail::TreeRef params) {
  if (settings.memory < 1 || settings.max_evaluations < 1) {
    Fail("Lbfgs: memory and max_evaluations must be positive, got {} and {}", settings.memory,
         settings.max_evaluations);
  }
  Arrays leaves = detail::CheckedLeaves("Lbfgs", params);
  int64_t count = 0;
  for (const Array& leaf : leaves) {
    if (leaf.dtype() != DType::kFloat32 && leaf.dtype() != DType::kFloat64) {
      Fail("Lbfgs: parameters must be float32 or float64, got {}; let the loss capture the others",
           leaf.type());
    }
    count += leaf.shape().NumElements();
  }
  if (count == 0) Fail("Lbfgs: the parameters have no elements");
  return leaves;
}

}  // namespace

State Lbfgs::Start(detail::TreeRef params) const {
  const Array position = detail::RavelLeaves(LeavesOf(*this, params));
  const Array rows = Array::Zeros({memory, position.shape().Dim(0)}, position.dtype());
  return {
      Array(0), position,    Array::Full({}, INFINITY, position.dtype()), ZerosLike(position), rows,
      rows,     Array(false)};
}

Arrays Lbfgs::Advance(detail::TreeRef params, const detail::FlatFn& loss, State& state,
                      bool until_done) const {
  const Arrays leaves = LeavesOf(*this, params);
  const Array position = detail::RavelLeaves(leaves);
  if (state.moves.type() != ArrayType{{memory, position.shape().Dim(0)}, position.dtype()}) {
    Fail("Lbfgs: the state remembers {}, which is not {} steps of {}; make it with Init",
         state.moves.type(), memory, position.type());
  }
  std::vector<ArrayType> types;
  for (const Array& leaf : leaves) types.push_back(leaf.type());
  const auto loss_at = [&](const Array& x) {
    const Array value = loss(detail::UnravelLeaves(x, types))[0];
    if (value.shape().Rank() != 0 || !IsFloating(value.dtype())) {
      Fail("Lbfgs: the loss must be a real scalar, got {}", value.type());
    }
    return Astype(value, x.dtype());
  };
  const Objective objective = ValueAndGrad(loss_at);
  const auto step = [&](const State& now) { return Step(objective, now, max_evaluations); };
  const auto is_unfinished = [&](const State& now) {
    return (!now.stalled) & !All(Abs(now.gradient) <= tolerance);
  };
  const auto run = [&] {
    // The state's own loss and gradient may be those of another function, such as the last batch's.
    State start = state;
    std::tie(start.loss, start.gradient) = objective(position);
    start.position = position;
    const auto goes_on = [&](const State& now) {
      return (now.step < max_steps) & is_unfinished(now);
    };
    return TreeLeaves(until_done ? While(goes_on, step, start) : step(start));
  };
  state = detail::Rebuild(state, until_done ? solve::WithoutDerivatives(run) : run());
  // The derivative of the steps taken is not that of the minimum, which is a root of the gradient.
  if (until_done && Tracer::Current() != nullptr) {
    const solve::Closure gradient = solve::GradientOf(loss_at, position.type());
    const Array is_minimum =
        (!is_unfinished(state)) & IsFinite(state.loss) & All(IsFinite(state.gradient));
    const Array minimum = AsRootOf(gradient, state.position, solve::Jacobian::kPositive);
    state.position = solve::WithNanSlopesUnless(is_minimum, minimum, gradient.captured);
    const solve::Closure value =
        solve::Closure::Of([&](const Arrays& x) { return loss_at(x[0]); }, {position.type()});
    state.loss = solve::WithNanSlopesUnless(is_minimum, value(state.position), value.captured);
  }
  return detail::UnravelLeaves(state.position, types);
}

}  // namespace tenzr::optim
