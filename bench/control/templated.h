// SPDX-License-Identifier: Apache-2.0
// Models as an engineer would write them for double, with Eigen and with branches.

#pragma once

#include <Eigen/Dense>

namespace control {

template <class T, int kRows, int kColumns = 1>
using Fixed = Eigen::Matrix<T, kRows, kColumns>;

template <class Vector, class Rates>
Vector RungeKutta(const Vector& x, double dt, const Rates& rates) {
  const Vector k1 = rates(x), k2 = rates(x + dt / 2 * k1), k3 = rates(x + dt / 2 * k2);
  return x + dt / 6 * (k1 + 2.0 * k2 + 2.0 * k3 + rates(x + dt * k3));
}

template <class T>
Fixed<T, 3, 3> Skew(const Fixed<T, 3>& v) {
  Fixed<T, 3, 3> skew;
  skew << 0, -v.z(), v.y(), v.z(), 0, -v.x(), -v.y(), v.x(), 0;
  return skew;
}

// Of roll, pitch and yaw.
template <class T>
Fixed<T, 3, 3> EulerRotation(const Fixed<T, 3>& angles) {
  const Fixed<T, 3> c = angles.array().cos(), s = angles.array().sin();
  Fixed<T, 3, 3> x, y, z;
  x << 1, 0, 0, 0, c[0], -s[0], 0, s[0], c[0];
  y << c[1], 0, s[1], 0, 1, 0, -s[1], 0, c[1];
  z << c[2], -s[2], 0, s[2], c[2], 0, 0, 0, 1;
  return z * y * x;
}

// A camera's rotation vector, translation, focal length and two distortions, and then a point.
template <class T>
Fixed<T, 2> Reprojection(const Fixed<T, 12>& in) {
  const Fixed<T, 3> turn = in.template head<3>(), point = in.template tail<3>();
  Fixed<T, 3> seen = point + turn.cross(point);
  if (turn.squaredNorm() > 1e-15) {
    const T angle = turn.norm();
    const Fixed<T, 3> axis = turn / angle;
    seen = point * cos(angle) + axis.cross(point) * sin(angle) +
           axis * (axis.dot(point) * (1 - cos(angle)));
  }
  seen += in.template segment<3>(3);
  const Fixed<T, 2> flat = -seen.template head<2>() / seen.z();
  const T square = flat.squaredNorm();
  return flat * (in[6] * (1 + square * (in[7] + in[8] * square)));
}

// A double pendulum on a cart: three positions, their speeds, and a force.
template <class T>
Fixed<T, 6> CartStep(const Fixed<T, 7>& in) {
  const auto rates = [&](const Fixed<T, 6>& x) {
    const T apart = x[1] - x[2];
    Fixed<T, 3, 3> mass;
    mass << 2.1, 0.45 * cos(x[1]), 0.15 * cos(x[2]), 0.45 * cos(x[1]), 0.2, 0.075 * cos(apart),
        0.15 * cos(x[2]), 0.075 * cos(apart), 0.06;
    const Fixed<T, 3> force(in[6] + 0.45 * sin(x[1]) * x[4] * x[4] + 0.15 * sin(x[2]) * x[5] * x[5],
                            4.4 * sin(x[1]) - 0.075 * sin(apart) * x[5] * x[5],
                            1.5 * sin(x[2]) + 0.075 * sin(apart) * x[4] * x[4]);
    return (Fixed<T, 6>() << x.template tail<3>(), mass.inverse() * force).finished();
  };
  return RungeKutta<Fixed<T, 6>>(in.template head<6>(), 0.01, rates);
}

// A car with Pacejka's tyres: its pose, its speeds, the steering angle and the throttle.
template <class T>
Fixed<T, 6> CarStep(const Fixed<T, 8>& in) {
  const auto rates = [&](const Fixed<T, 6>& x) {
    const T forward = 10 + x[3], &steer = in[6];
    const T front = 5000 * sin(1.3 * atan(9 * (steer - atan2(x[4] + 1.2 * x[5], forward))));
    const T rear = 5500 * sin(1.3 * atan(10 * atan2(1.4 * x[5] - x[4], forward)));
    Fixed<T, 6> rate;
    rate << forward * cos(x[2]) - x[4] * sin(x[2]), forward * sin(x[2]) + x[4] * cos(x[2]), x[5],
        (3000 * in[7] - 0.4 * forward * forward - front * sin(steer)) / 1400 + x[4] * x[5],
        (rear + front * cos(steer)) / 1400 - forward * x[5],
        (1.2 * front * cos(steer) - 1.4 * rear) / 2500;
    return rate;
  };
  return RungeKutta<Fixed<T, 6>>(in.template head<6>(), 0.02, rates);
}

// A four-legged body: its position, Euler angles, velocity and spin, and the force on each foot.
template <class T>
Fixed<T, 12> QuadrupedStep(const Fixed<T, 24>& in) {
  const Eigen::Vector3d inertia(0.07, 0.26, 0.24);
  const auto rates = [&](const Fixed<T, 12>& x) {
    const Fixed<T, 3, 3> rotation = EulerRotation<T>(x.template segment<3>(3));
    const Fixed<T, 3> spin = x.template tail<3>();
    Fixed<T, 3> force(0, 0, -9.81 * 12), moment = Fixed<T, 3>::Zero();
    for (int leg = 0; leg < 4; ++leg) {
      const Fixed<T, 3> foot(leg < 2 ? 0.2 : -0.2, leg % 2 == 0 ? 0.1 : -0.1, 0),
          push = in.template segment<3>(12 + 3 * leg);
      force += push;
      moment += Skew<T>(foot - x.template head<3>()) * push;
    }
    Fixed<T, 3, 3> to_angles;
    to_angles << 1, sin(x[3]) * tan(x[4]), cos(x[3]) * tan(x[4]), 0, cos(x[3]), -sin(x[3]), 0,
        sin(x[3]) / cos(x[4]), cos(x[3]) / cos(x[4]);
    const Fixed<T, 3> net =
        rotation.transpose() * moment - spin.cross(spin.cwiseProduct(inertia.cast<T>()));
    return (Fixed<T, 12>() << x.template segment<3>(6), to_angles * spin, force / 12.0,
            net.cwiseQuotient(inertia.cast<T>()))
        .finished();
  };
  return RungeKutta<Fixed<T, 12>>(in.template head<12>(), 0.02, rates);
}

// Where a wrist camera sees a target, in pixels: six joint angles of an arm, and then the target.
template <class T>
Fixed<T, 2> HandEye(const Fixed<T, 9>& in) {
  constexpr double kLengths[] = {0, -0.425, -0.392, 0, 0, 0},
                   kOffsets[] = {0.089, 0, 0, 0.109, 0.095, 0.082};
  constexpr double kTwists[] = {1, 0, 0, 1, -1, 0};
  Fixed<T, 4, 4> pose = Fixed<T, 4, 4>::Identity(), turn, link;
  for (int i = 0; i < 6; ++i) {
    const double level = kTwists[i] == 0 ? 1 : 0;
    turn << cos(in[i]), -sin(in[i]), 0, 0, sin(in[i]), cos(in[i]), 0, 0, 0, 0, 1, kOffsets[i], 0, 0,
        0, 1;
    link << 1, 0, 0, kLengths[i], 0, level, -kTwists[i], 0, 0, kTwists[i], level, 0, 0, 0, 0, 1;
    pose = pose * turn * link;
  }
  const Fixed<T, 3> seen = pose.template topLeftCorner<3, 3>().transpose() *
                           (in.template tail<3>() - pose.col(3).template head<3>());
  Fixed<T, 3, 3> intrinsics;
  intrinsics << 600, 0, 320, 0, 600, 240, 0, 0, 1;
  return (intrinsics * seen).hnormalized();
}

// The covariance of an inertial filter's errors, a step later. Takes Euler angles, the specific
// force and the spin.
template <class T>
Fixed<T, 15, 15> Propagated(const Fixed<T, 15, 15>& covariance, const Fixed<T, 9>& in) {
  constexpr double kDt = 0.005;
  const Fixed<T, 3, 3> rotation = EulerRotation<T>(in.template head<3>()),
                       one = Fixed<T, 3, 3>::Identity();
  Fixed<T, 15, 15> step = Fixed<T, 15, 15>::Identity();
  step.template block<3, 3>(0, 3) = kDt * one;
  step.template block<3, 3>(3, 6) = -kDt * (rotation * Skew<T>(in.template segment<3>(3)));
  step.template block<3, 3>(3, 9) = -kDt * rotation;
  step.template block<3, 3>(6, 6) = one - kDt * Skew<T>(in.template tail<3>());
  step.template block<3, 3>(6, 12) = -kDt * one;
  return step * covariance * step.transpose() + 1e-4 * Fixed<T, 15, 15>::Identity();
}

}  // namespace control
