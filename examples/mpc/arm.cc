// SPDX-License-Identifier: Apache-2.0
// The arm's links, and the usual recursions over them.

#include "arm.h"

namespace arm {
namespace {

namespace tz = tenzr;

Array Vector(const std::vector<double>& values) { return Array::From<double>(values); }

// From the link's frame to its parent's.
Array Rotation(const Link& link, const Array& angle) {
  const Array c = tz::Cos(angle), s = tz::Sin(angle), zero(0.0), one(1.0);
  const Array turn =
      tz::Stack({tz::Stack({c, -s, zero}), tz::Stack({s, c, zero}), tz::Stack({zero, zero, one})});
  const double level = link.twist == 0 ? 1 : 0;
  const Array tilt = Vector({1, 0, 0, 0, level, -link.twist, 0, link.twist, level});
  return tz::Matmul(tz::Reshape(tilt, {3, 3}), turn);
}

Array NewtonEuler(const Array& angles, const Array& speeds, const Array& accelerations,
                  double gravity) {
  using tz::Cross, tz::Matmul;
  const Array z = Vector({0, 0, 1});
  Array spin = 0 * z, spin_rate = 0 * z, acceleration = gravity * z;
  std::vector<Array> rotations, forces, moments;
  for (int i = 0; i < kJoints; ++i) {
    const Link link = LinkAt(i);
    const Array offset = Vector(link.offset), centre = Vector(link.centre);
    const Array inertia = tz::Diag(Vector(link.inertia));
    const Array back = tz::Transpose(rotations.emplace_back(Rotation(link, angles[i])));
    acceleration =
        Matmul(back, acceleration + Cross(spin_rate, offset) + Cross(spin, Cross(spin, offset)));
    const Array carried = Matmul(back, spin);
    spin_rate = Matmul(back, spin_rate) + Cross(carried, speeds[i] * z) + accelerations[i] * z;
    spin = carried + speeds[i] * z;
    forces.push_back(link.mass *
                     (acceleration + Cross(spin_rate, centre) + Cross(spin, Cross(spin, centre))));
    moments.push_back(Matmul(inertia, spin_rate) + Cross(spin, Matmul(inertia, spin)) +
                      Cross(centre, forces[i]));
  }
  std::vector<Array> torques(kJoints);
  for (int i = kJoints - 1; i >= 0; --i) {
    torques[i] = moments[i][2];
    if (i == 0) break;
    const Array force = Matmul(rotations[i], forces[i]);
    forces[i - 1] += force;
    moments[i - 1] += Matmul(rotations[i], moments[i]) + Cross(Vector(LinkAt(i).offset), force);
  }
  return tz::Stack(torques);
}

}  // namespace

Link LinkAt(int joint) {
  const Link links[kJoints] = {
      {0, {0, 0, 0.36}, 4.0, {0, -0.03, -0.08}, {0.1, 0.09, 0.02}},
      {-1, {0, 0, 0}, 4.0, {0.0003, -0.059, 0.042}, {0.05, 0.018, 0.044}},
      {1, {0, -0.42, 0}, 3.0, {0, 0.03, -0.085}, {0.08, 0.075, 0.01}},
      {1, {0, 0, 0}, 2.7, {0, 0.067, 0.034}, {0.03, 0.01, 0.029}},
      {-1, {0, 0.4, 0}, 1.7, {0.0001, 0.021, -0.14}, {0.02, 0.018, 0.005}},
      {-1, {0, 0, 0}, 1.8, {0, 0.0006, 0.0004}, {0.005, 0.0036, 0.0047}},
      {1, {0, -0.126, 0}, 1.2, {0.02, 0, 0.05}, {0.01, 0.01, 0.008}},
  };
  return links[joint];
}

Array Pose(const Array& angles) {
  Array pose = Array::Eye(4, tz::DType::kFloat64);
  for (int i = 0; i < kJoints; ++i) {
    const Link link = LinkAt(i);
    const Array top =
        tz::Concatenate({Rotation(link, angles[i]), tz::ExpandDims(Vector(link.offset), 1)}, 1);
    pose = tz::Matmul(pose, tz::Concatenate({top, tz::ExpandDims(Vector({0, 0, 0, 1}), 0)}));
  }
  return pose;
}

Array Torques(const Array& angles, const Array& speeds, const Array& accelerations) {
  return NewtonEuler(angles, speeds, accelerations, 9.81);
}

Array Step(const Array& state, const Array& torques) {
  const Array angles = state(tz::Slice{0, kJoints}), speeds = state(tz::Slice{kJoints});
  const Array rest = Array::Zeros({kJoints}, tz::DType::kFloat64);
  // Each column of the mass matrix is the torques for one joint's unit acceleration.
  const auto column = [&](const Array& unit) { return NewtonEuler(angles, rest, unit, 0); };
  const Array mass = tz::Vmap(column)(Array::Eye(kJoints, tz::DType::kFloat64));
  const Array faster =
      speeds + kDt * tz::linalg::Solve(mass, torques - Torques(angles, speeds, rest));
  return tz::Concatenate({angles + kDt * faster, faster});
}

}  // namespace arm
