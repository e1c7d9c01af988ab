// SPDX-License-Identifier: Apache-2.0
// The arm's inverse dynamics as templated Eigen code, traced through Number.
#pragma once

#include <tenzr/number.h>

#include <Eigen/Geometry>

#include "../../examples/mpc/arm.h"

template <class T>
std::vector<T> NewtonEuler(const std::vector<T>& angles, const std::vector<T>& speeds,
                           const std::vector<T>& accelerations) {
  using Vector = Eigen::Matrix<T, 3, 1>;
  using Matrix = Eigen::Matrix<T, 3, 3>;
  const auto vector = [](const std::vector<double>& v) { return Vector(v[0], v[1], v[2]); };
  const Vector z = Vector::UnitZ();
  Vector spin = Vector::Zero(), spin_rate = Vector::Zero(), acceleration = T(9.81) * z;
  std::array<Matrix, arm::kJoints> rotations;
  std::array<Vector, arm::kJoints> forces, moments;
  for (int i = 0; i < arm::kJoints; ++i) {
    const arm::Link link = arm::LinkAt(i);
    const Vector offset = vector(link.offset), centre = vector(link.centre),
                 inertia = vector(link.inertia);
    const T c = cos(angles[i]), s = sin(angles[i]), level = link.twist == 0 ? 1 : 0;
    rotations[i] = Matrix{{1, 0, 0}, {0, level, -link.twist}, {0, link.twist, level}} *
                   Matrix{{c, -s, 0}, {s, c, 0}, {0, 0, 1}};
    const Matrix back = rotations[i].transpose();
    acceleration = back * (acceleration + spin_rate.cross(offset) + spin.cross(spin.cross(offset)));
    const Vector carried = back * spin;
    spin_rate = back * spin_rate + carried.cross(speeds[i] * z) + accelerations[i] * z;
    spin = carried + speeds[i] * z;
    forces[i] =
        T(link.mass) * (acceleration + spin_rate.cross(centre) + spin.cross(spin.cross(centre)));
    moments[i] = inertia.cwiseProduct(spin_rate) + spin.cross(inertia.cwiseProduct(spin)) +
                 centre.cross(forces[i]);
  }
  std::vector<T> torques(arm::kJoints);
  for (int i = arm::kJoints - 1; i >= 0; --i) {
    torques[i] = moments[i].z();
    if (i == 0) break;
    const Vector force = rotations[i] * forces[i];
    forces[i - 1] += force;
    moments[i - 1] += rotations[i] * moments[i] + vector(arm::LinkAt(i).offset).cross(force);
  }
  return torques;
}

inline tenzr::Array TemplatedTorques(const tenzr::Array& angles, const tenzr::Array& speeds,
                                     const tenzr::Array& accelerations) {
  return FromNumbers(NewtonEuler(ToNumbers(angles), ToNumbers(speeds), ToNumbers(accelerations)));
}
