// SPDX-License-Identifier: Apache-2.0
// The arm of examples/mpc, a quadrotor, an edge of a pose graph, and a Kalman filter.

#include "models.h"

#include "../../examples/mpc/ilqr.h"

namespace control {
namespace {

namespace tz = tenzr;
using tz::Array, tz::Cross, tz::Matmul, tz::Slice, tz::Transpose;

// A quaternion has its real part first.
Array Product(const Array& a, const Array& b) {
  const Array u = a(Slice{1}), v = b(Slice{1});
  return tz::Concatenate(
      {tz::Stack({a[0] * b[0] - tz::Dot(u, v)}), a[0] * v + b[0] * u + Cross(u, v)});
}

Array Conjugate(const Array& q) { return q * Array::From<double>({1, -1, -1, -1}); }

Array Rotated(const Array& q, const Array& v) {
  const Array twice = 2 * Cross(q(Slice{1}), v);
  return v + q[0] * twice + Cross(q(Slice{1}), twice);
}

// A state is the position, attitude, velocity and spin.
Array QuadrotorRates(const Array& state, const Array& thrusts) {
  const Array attitude = state(Slice{3, 7}), spin = state(Slice{10});
  const Array z = Array::From<double>({0, 0, 1}),
              inertia = Array::From<double>({0.01, 0.012, 0.02});
  const Array levers =
      Array::From<double>({0, 0.2, 0, -0.2, -0.2, 0, 0.2, 0, 0.02, -0.02, 0.02, -0.02}, {3, 4});
  return tz::Concatenate(
      {state(Slice{7, 10}),
       0.5 * Product(attitude, tz::Concatenate({Array::From<double>({0}), spin})),
       Rotated(attitude, z * tz::Sum(thrusts) / 1.3) - 9.81 * z,
       (Matmul(levers, thrusts) - Cross(spin, inertia * spin)) / inertia});
}

// Takes the state and then the four thrusts.
Array QuadrotorStep(const Array& point) {
  constexpr double kDt = 0.02;
  const Array state = point(Slice{0, 13}), thrusts = point(Slice{13});
  const Array k1 = QuadrotorRates(state, thrusts);
  const Array k2 = QuadrotorRates(state + kDt / 2 * k1, thrusts);
  const Array k3 = QuadrotorRates(state + kDt / 2 * k2, thrusts);
  const Array k4 = QuadrotorRates(state + kDt * k3, thrusts);
  return state + kDt / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
}

// A pose is a position and a quaternion. Takes two, and the measured pose of the second in the
// first.
Array EdgeResidual(const Array& poses, const Array& measured, const Array& weights) {
  const Array back = Conjugate(poses(Slice{3, 7}));
  const Array moved =
      Rotated(back, poses(Slice{7, 10}) - poses(Slice{0, 3})) - measured(Slice{0, 3});
  const Array turned = Product(Conjugate(measured(Slice{3})), Product(back, poses(Slice{10})));
  const Array axis = turned(Slice{1}), length = tz::Sqrt(tz::Sum(tz::Square(axis)));
  return Matmul(weights,
                tz::Concatenate({moved, 2 * tz::Atan2(length, turned[0]) / length * axis}));
}

// Takes the mean, covariance, transition, observation matrix and measurement.
Arrays Filter(const Arrays& in) {
  const Array &f = in[2], &h = in[3];
  const Array mean = Matmul(f, in[0]);
  const Array covariance =
      Matmul(Matmul(f, in[1]), Transpose(f)) + 0.01 * Array::Eye(12, f.dtype());
  const Array seen = Matmul(h, covariance);
  const Array gain = Transpose(
      tz::linalg::Solve(Matmul(seen, Transpose(h)) + 0.1 * Array::Eye(6, f.dtype()), seen));
  return {mean + Matmul(gain, in[4] - Matmul(h, mean)), covariance - Matmul(gain, seen)};
}

Array ArmTorques(const Array& point) {
  return arm::Torques(point(Slice{0, 7}), point(Slice{7, 14}), point(Slice{14}));
}

Array ArmStep(const Array& point) { return arm::Step(point(Slice{0, 14}), point(Slice{14})); }

}  // namespace

std::vector<Model> Models() {
  int seed = 0;
  const auto random = [&](const tz::Shape& shape) {
    return 0.5 * tz::random::Normal(tz::random::Key(++seed), shape, tz::DType::kFloat64);
  };
  std::vector<Model> models;
  const auto add_with_jacobian = [&](const std::string& name, const Arrays& inputs, auto f) {
    models.push_back({name, inputs, [f](const Arrays& in) { return Arrays{f(in)}; }});
    const auto jacobian = [f](const Arrays& in) {
      const auto of_first = [&](const Array& first) {
        Arrays all = in;
        all[0] = first;
        return f(all);
      };
      return Arrays{tz::JacFwd(of_first)(in[0])};
    };
    models.push_back({name + "_jacobian", inputs, jacobian});
  };
  add_with_jacobian("kinematics", {random({7})}, [](const Arrays& in) { return arm::Pose(in[0]); });
  add_with_jacobian("torques", {random({21})}, [](const Arrays& in) { return ArmTorques(in[0]); });
  add_with_jacobian("arm_step", {random({21})}, [](const Arrays& in) { return ArmStep(in[0]); });
  add_with_jacobian("quadrotor", {random({17})},
                    [](const Arrays& in) { return QuadrotorStep(in[0]); });
  add_with_jacobian("edge", {random({14}), random({7}), random({6, 6})},
                    [](const Arrays& in) { return EdgeResidual(in[0], in[1], in[2]); });
  const Array root = random({12, 12});
  models.push_back({"filter",
                    {random({12}), Matmul(root, Transpose(root)), random({12, 12}), random({6, 12}),
                     random({6})},
                    Filter});
  models.push_back(
      {"tick",
       {random({14}), random({arm::kHorizon, 7}), random({14}), random({7})},
       [](const Arrays& in) { return Arrays{arm::Improve(in[0], in[1], in[2], in[3])}; }});
  for (Model& model : TemplatedModels()) models.push_back(std::move(model));
  return models;
}

}  // namespace control
