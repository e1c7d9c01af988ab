// SPDX-License-Identifier: Apache-2.0
// Moving the arm with the least effort, by trapezoidal collocation: functions of one long vector.
#pragma once

#include "../mpc/arm.h"

namespace collocation {

using tenzr::Array;

// The vector holds each knot in turn: its angles, speeds and accelerations.
inline constexpr int kKnots = 96, kPerKnot = 3 * arm::kJoints, kVariables = kKnots * kPerKnot;
inline constexpr double kInterval = 1.0 / (kKnots - 1);  // Seconds between knots.
inline constexpr int kDefects = (kKnots - 1) * 2 * arm::kJoints;
inline constexpr int kConstraints = kDefects + kKnots * arm::kJoints;
inline constexpr double kMaxTorque = 40;

// A row for each knot.
Array Torques(const Array& x);

Array Cost(const Array& x);
// The defects, which must be zero, and then the torques, which are bounded.
Array Constraints(const Array& x);
Array Lagrangian(const Array& x, const Array& cost_weight, const Array& multipliers);

}  // namespace collocation
