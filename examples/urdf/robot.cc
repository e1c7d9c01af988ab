// SPDX-License-Identifier: Apache-2.0
// Pinocchio's algorithms, as they stand, on Numbers.

#include "robot.h"

#include <pinocchio/algorithm/aba.hpp>
#include <pinocchio/algorithm/crba.hpp>
#include <pinocchio/algorithm/joint-configuration.hpp>
#include <pinocchio/algorithm/rnea.hpp>

namespace robot {
namespace {

namespace tz = tenzr;
using Vector = Eigen::VectorX<tz::Number>;
using Data = pinocchio::DataTpl<tz::Number>;

Vector Of(const Array& x) { return tz::ToEigen<Vector>(x); }

}  // namespace

Robot::Robot(const pinocchio::Model& model) : model_(model.cast<tz::Number>()) {}

Array Robot::Torques(const Array& q, const Array& v, const Array& a) const {
  Data data(model_);
  return tz::FromEigen(pinocchio::rnea(model_, data, Of(q), Of(v), Of(a)));
}

Array Robot::Accelerations(const Array& q, const Array& v, const Array& torques) const {
  Data data(model_);
  return tz::FromEigen(pinocchio::aba(model_, data, Of(q), Of(v), Of(torques)));
}

Array Robot::MassMatrix(const Array& q) const {
  Data data(model_);
  const Array upper = tz::Triu(tz::FromEigen(pinocchio::crba(model_, data, Of(q))));
  return upper + tz::Transpose(tz::Triu(upper, 1));
}

Array Robot::Integrate(const Array& q, const Array& step) const {
  return tz::FromEigen(pinocchio::integrate(model_, Of(q), Of(step)));
}

Array Robot::Difference(const Array& from, const Array& to) const {
  return tz::FromEigen(pinocchio::difference(model_, Of(from), Of(to)));
}

std::tuple<Array, Array, Array> Robot::Jacobians(Dynamics f, const Array& q, const Array& v,
                                                 const Array& last) const {
  const auto moved = [&](const Array& step, const Array& speeds, const Array& other) {
    return (this->*f)(Integrate(q, step), speeds, other);
  };
  return tz::JacFwd<0, 1, 2>(moved)(tz::ZerosLike(v), v, last);
}

}  // namespace robot
