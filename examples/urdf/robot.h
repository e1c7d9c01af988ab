// SPDX-License-Identifier: Apache-2.0
// A robot's dynamics and their derivatives, as functions of arrays.

#pragma once

#include <tenzr/pinocchio.h>
#include <tenzr/tenzr.h>

#include <pinocchio/multibody.hpp>

namespace robot {

using tenzr::Array;

// q is a configuration. The speeds v, the accelerations a and the torques have its tangents' size.
class Robot {
 public:
  explicit Robot(const pinocchio::Model& model);

  Array Torques(const Array& q, const Array& v, const Array& a) const;
  Array Accelerations(const Array& q, const Array& v, const Array& torques) const;
  Array MassMatrix(const Array& q) const;
  Array Integrate(const Array& q, const Array& step) const;
  Array Difference(const Array& from, const Array& to) const;

  // The Jacobians of Torques or Accelerations, for a step from q and for the other two arguments.
  using Dynamics = Array (Robot::*)(const Array&, const Array&, const Array&) const;
  std::tuple<Array, Array, Array> Jacobians(Dynamics f, const Array& q, const Array& v,
                                            const Array& last) const;

 private:
  pinocchio::ModelTpl<tenzr::Number> model_;
};

}  // namespace robot
