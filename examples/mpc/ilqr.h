// SPDX-License-Identifier: Apache-2.0
// One iteration of the iterative linear-quadratic regulator, for the arm.
#pragma once

#include "arm.h"

namespace arm {

inline constexpr int kHorizon = 20;

// A step costs half the weighted squares of the angles' and speeds' errors, and of the torques
// beyond those that hold the goal. The last state's errors count so many times more.
inline constexpr double kAngleWeight = 100, kSpeedWeight = 1, kTorqueWeight = 1e-3,
                        kLastWeight = 10;

// Takes a plan of torques, [kHorizon, kJoints], and gives a better one for reaching the goal state.
Array Improve(const Array& state, const Array& plan, const Array& goal, const Array& holding);

// The first torques of the improved plan, and the rest of it as the next tick's guess.
std::pair<Array, Array> Tick(const Array& state, const Array& guess, const Array& goal);

}  // namespace arm
