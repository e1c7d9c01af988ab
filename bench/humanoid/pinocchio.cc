// SPDX-License-Identifier: Apache-2.0
// The calls of pinocchio.h.

#include "pinocchio.h"

#include <pinocchio/algorithm/aba-derivatives.hpp>
#include <pinocchio/algorithm/crba.hpp>
#include <pinocchio/algorithm/joint-configuration.hpp>
#include <pinocchio/algorithm/rnea-derivatives.hpp>
#include <pinocchio/algorithm/rnea.hpp>
#include <pinocchio/multibody/sample-models.hpp>

namespace {

using Vectors = PinocchioCall::Vectors;

std::vector<double> RowMajor(const Eigen::MatrixXd& matrix) {
  const Eigen::MatrixXd transposed = matrix.transpose();
  return {transposed.data(), transposed.data() + transposed.size()};
}

std::vector<double> Symmetric(const Eigen::MatrixXd& upper) {
  return RowMajor(upper.selfadjointView<Eigen::Upper>());
}

}  // namespace

std::map<std::string, PinocchioCall> PinocchioCalls() {
  static pinocchio::Model model;
  pinocchio::buildModels::humanoid(model);
  static pinocchio::Data data(model);
  static Eigen::VectorXd out;
  const auto of = [](const std::vector<double>& x) {
    return Eigen::VectorXd::Map(x.data(), std::ssize(x));
  };
  const auto last = [] { return Vectors{RowMajor(out)}; };
  return {
      {"rnea",
       {[=](const Vectors& x) { pinocchio::rnea(model, data, of(x[0]), of(x[1]), of(x[2])); },
        [] { return Vectors{RowMajor(data.tau)}; }}},
      {"aba",
       {[=](const Vectors& x) { pinocchio::aba(model, data, of(x[0]), of(x[1]), of(x[2])); },
        [] { return Vectors{RowMajor(data.ddq)}; }}},
      {"crba",
       {[=](const Vectors& x) { pinocchio::crba(model, data, of(x[0])); },
        [] { return Vectors{Symmetric(data.M)}; }}},
      {"integrate",
       {[=](const Vectors& x) { out = pinocchio::integrate(model, of(x[0]), of(x[1])); }, last}},
      {"difference",
       {[=](const Vectors& x) { out = pinocchio::difference(model, of(x[0]), of(x[1])); }, last}},
      {"rnea_jacobians",
       {[=](const Vectors& x) {
          pinocchio::computeRNEADerivatives(model, data, of(x[0]), of(x[1]), of(x[2]));
        },
        [] { return Vectors{RowMajor(data.dtau_dq), RowMajor(data.dtau_dv), Symmetric(data.M)}; }}},
      {"aba_jacobians",
       {[=](const Vectors& x) {
          pinocchio::computeABADerivatives(model, data, of(x[0]), of(x[1]), of(x[2]));
        },
        [] {
          return Vectors{RowMajor(data.ddq_dq), RowMajor(data.ddq_dv), Symmetric(data.Minv)};
        }}}};
}
