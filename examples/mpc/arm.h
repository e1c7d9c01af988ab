// SPDX-License-Identifier: Apache-2.0
// The kinematics and dynamics of an arm with seven revolute joints. Everything is float64.
#pragma once

#include <tenzr/tenzr.h>

namespace arm {

using tenzr::Array;

inline constexpr int kJoints = 7;
inline constexpr double kDt = 0.01;  // Seconds in a step.

// A link turns about its own z axis.
struct Link {
  double twist;                // The sine of a quarter turn about the parent's x axis, or 0.
  std::vector<double> offset;  // Of its origin, in the parent's frame.
  double mass;
  std::vector<double> centre;   // Of mass.
  std::vector<double> inertia;  // About that centre: the diagonal.
};

Link LinkAt(int joint);

// The pose of the last link, as a 4 by 4 homogeneous matrix.
Array Pose(const Array& angles);

// The torques that give these accelerations, by the recursive Newton-Euler algorithm.
Array Torques(const Array& angles, const Array& speeds, const Array& accelerations);

// A state is the angles and then the speeds. One step of the semi-implicit Euler method.
Array Step(const Array& state, const Array& torques);

}  // namespace arm
