// SPDX-License-Identifier: Apache-2.0
// Turns a URDF file into a C library of its dynamics and their derivatives.

#include "robot.h"
// It comes after Pinocchio's first header.
#include <iostream>
#include <pinocchio/algorithm/joint-configuration.hpp>
#include <pinocchio/parsers/urdf.hpp>

namespace tz = tenzr;
using robot::Robot;
using tz::Array;

// Takes the URDF file, the folder for the library, and a target such as c.
int main(int argc, char** argv) try {
  const std::string folder = argc > 2 ? argv[2] : "robot";
  pinocchio::Model model;
  pinocchio::urdf::buildModel(argc > 1 ? argv[1] : TENZR_EXAMPLE_URDF, model);
  const Robot robot(model);
  const Array q = Array::Zeros({model.nq}, tz::DType::kFloat64),
              v = Array::Zeros({model.nv}, q.dtype());
  const auto trace = [&](auto member, const auto&... args) {
    return tz::Trace(std::bind_front(member, &robot), args...);
  };
  const auto jacobians = [&](Robot::Dynamics f) {
    return tz::Trace(std::bind_front(&Robot::Jacobians, &robot, f), q, v, v);
  };
  tz::ExportLibrary(folder, "robot",
                    {{"torques", trace(&Robot::Torques, q, v, v)},
                     {"torques_jacobians", jacobians(&Robot::Torques)},
                     {"accelerations", trace(&Robot::Accelerations, q, v, v)},
                     {"accelerations_jacobians", jacobians(&Robot::Accelerations)},
                     {"mass_matrix", trace(&Robot::MassMatrix, q)},
                     {"integrate", trace(&Robot::Integrate, q, v)},
                     {"difference", trace(&Robot::Difference, q, q)}},
                    {.target = argc > 3 ? argv[3] : "", .math = tz::Math::kFast});
  std::cout << model.name << " has " << model.nv << " degrees of freedom. Its library is in "
            << folder << ".\n"
            << "The torques that hold it at 0.5 radians: "
            << robot.Torques(robot.Integrate(tz::FromEigen(pinocchio::neutral(model)), v + 0.5), v,
                             v)
            << "\n";
} catch (const std::exception& error) {
  std::cerr << "urdf: " << error.what() << "\n";
  return 1;
}
