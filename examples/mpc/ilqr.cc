// SPDX-License-Identifier: Apache-2.0
// A rollout with its Jacobians, the Riccati recursion, and a rollout under the new gains.

#include "ilqr.h"

namespace arm {
namespace {

namespace tz = tenzr;
using tz::Matmul, tz::Transpose;

constexpr int kStates = 2 * kJoints;
constexpr tz::Slice kState = {0, kStates}, kTorques = {kStates};

// A point is a state and then the torques.
Array StepFrom(const Array& point) { return Step(point(kState), point(kTorques)); }

Array Weights() {
  return tz::Repeat(Array::From<double>({kAngleWeight, kSpeedWeight, kTorqueWeight}), kJoints);
}

// The gradient and Hessian of the cost to go.
using Quadratic = std::pair<Array, Array>;

// Gives the cost to go one step earlier, and the gains: a row for each torque, whose last element
// is its change where the state is as planned.
std::pair<Quadratic, Array> Riccati(const Quadratic& later, const Array& error,
                                    const Array& jacobian) {
  const Array gradient = Weights() * error + Matmul(later.first, jacobian);
  const Array hessian =
      tz::Diag(Weights()) + Matmul(Transpose(jacobian), Matmul(later.second, jacobian));
  const Array coupling = hessian(kTorques, kState);
  const Array lower = tz::linalg::Cholesky(hessian(kTorques, kTorques));
  const Array right = tz::Concatenate({coupling, tz::ExpandDims(gradient(kTorques), 1)}, 1);
  const Array half = tz::linalg::SolveTriangular(lower, right, {.lower = true});
  const Array gains = -tz::linalg::SolveTriangular(Transpose(lower), half, {.lower = false});
  const Array change = Matmul(Transpose(coupling), gains);
  return {{gradient(kState) + change(tz::kAll, kStates),
           hessian(kState, kState) + change(tz::kAll, kState)},
          gains};
}

}  // namespace

Array Improve(const Array& state, const Array& plan, const Array& goal, const Array& holding) {
  const auto linearize = [](const Array& now, const Array& torques) {
    const Array point = tz::Concatenate({now, torques});
    return std::pair{StepFrom(point), std::pair{point, tz::JacFwd(StepFrom)(point)}};
  };
  const auto [last, path] = tz::Scan(linearize, state, plan);

  const Array target = tz::Concatenate({goal, holding}),
              last_weights = kLastWeight * Weights()(kState);
  const auto back = [&](const Quadratic& later, const std::pair<Array, Array>& step) {
    return Riccati(later, step.first - target, step.second);
  };
  const Quadratic end = {last_weights * (last - goal), tz::Diag(last_weights)};
  const Array gains = tz::Scan(back, end, path, {.reverse = true}).second;

  const auto follow = [](const Array& now, const std::pair<Array, Array>& step) {
    const auto& [point, gain] = step;
    const Array torques = point(kTorques) + gain(tz::kAll, kStates) +
                          Matmul(gain(tz::kAll, kState), now - point(kState));
    return std::pair{Step(now, torques), torques};
  };
  return tz::Scan(follow, state, std::pair{path.first, gains}).second;
}

std::pair<Array, Array> Tick(const Array& state, const Array& guess, const Array& goal) {
  const Array rest = Array::Zeros({kJoints}, tz::DType::kFloat64);
  const Array holding = Torques(goal(tz::Slice{0, kJoints}), rest, rest);
  const Array plan = Improve(state, guess, goal, holding);
  return {plan[0], tz::Concatenate({plan(tz::Slice{1}), plan(tz::Slice{-1})})};
}

}  // namespace arm
