// SPDX-License-Identifier: Apache-2.0
// Trajectory optimisation with IPOPT, which gets its sparse derivatives from Tenzr.

#include <IpIpoptApplication.hpp>
#include <IpTNLP.hpp>
#include <cstdio>

#include "../plot.h"
#include "problem.h"

namespace collocation {
namespace {

namespace tz = tenzr;
using arm::kJoints;
using Ipopt::Index;

constexpr double kGoal[kJoints] = {1.2, 0.5, -0.4, -0.9, 0.3, 0.7, -0.5};

Array Like(const tz::Shape& shape) { return Array::Zeros(shape, tz::DType::kFloat64); }

// A compiled function that works on IPOPT's own memory.
class Callback {
 public:
  template <class F, class... Args>
  explicit Callback(const F& f, const Args&... like)
      : code_(tz::Compile(tz::Trace(f, like...), {.math = tz::Math::kFast})),
        work_(code_.MakeWorkspace()) {}

  template <class... Inputs>
  bool operator()(std::span<double> result, const Inputs&... inputs) {
    code_.Run(work_, {inputs...}, {result});
    return true;
  }

 private:
  tz::CompiledFunction code_;
  tz::Workspace work_;
};

bool Describe(const tz::SparsityPattern& pattern, Index* rows, Index* columns) {
  std::ranges::copy(pattern.rows, rows);
  std::ranges::copy(pattern.columns, columns);
  return true;
}

class Problem : public Ipopt::TNLP {
 public:
  bool get_nlp_info(Index& n, Index& m, Index& in_jacobian, Index& in_hessian,
                    IndexStyleEnum& style) override {
    n = kVariables;
    m = kConstraints;
    in_jacobian = static_cast<Index>(jacobian.pattern().rows.size());
    in_hessian = static_cast<Index>(hessian.pattern().rows.size());
    style = C_STYLE;
    return true;
  }

  // The arm starts at rest with all angles zero, and ends at rest at the goal.
  bool get_bounds_info(Index n, double* low, double* high, Index m, double* least,
                       double* most) override {
    for (Index i = 0; i < n; ++i) {
      const int knot = i / kPerKnot, place = i % kPerKnot;
      const bool is_fixed = (knot == 0 || knot == kKnots - 1) && place < 2 * kJoints;
      low[i] = is_fixed ? Guess(i) : -1e20;
      high[i] = is_fixed ? Guess(i) : 1e20;
    }
    for (Index i = 0; i < m; ++i) {
      most[i] = i < kDefects ? 0 : kMaxTorque;
      least[i] = -most[i];
    }
    return true;
  }

  bool get_starting_point(Index n, bool, double* x, bool, double*, double*, Index, bool,
                          double*) override {
    for (Index i = 0; i < n; ++i) x[i] = Guess(i);
    return true;
  }

  bool eval_f(Index n, const double* x, bool, double& cost) override {
    return cost_({&cost, 1}, std::span(x, n));
  }

  bool eval_grad_f(Index n, const double* x, bool, double* slope) override {
    return gradient_(std::span(slope, n), std::span(x, n));
  }

  bool eval_g(Index n, const double* x, bool, Index m, double* values) override {
    return constraints_(std::span(values, m), std::span(x, n));
  }

  bool eval_jac_g(Index n, const double* x, bool, Index, Index count, Index* rows, Index* columns,
                  double* values) override {
    if (values == nullptr) return Describe(jacobian.pattern(), rows, columns);
    return jacobian_(std::span(values, count), std::span(x, n));
  }

  bool eval_h(Index n, const double* x, bool, double weight, Index m, const double* multipliers,
              bool, Index count, Index* rows, Index* columns, double* values) override {
    if (values == nullptr) return Describe(hessian.pattern(), rows, columns);
    return hessian_(std::span(values, count), std::span(x, n), weight, std::span(multipliers, m));
  }

  void finalize_solution(Ipopt::SolverReturn, Index n, const double* x, const double*,
                         const double*, Index, const double*, const double*, double,
                         const Ipopt::IpoptData*, Ipopt::IpoptCalculatedQuantities*) override {
    solution = Array::From(std::vector(x, x + n));
  }

  Array solution = Like({kVariables});
  const tz::SparseDerivative<Array> jacobian = tz::SparseJacobian(Constraints, solution);
  const tz::SparseDerivative<Array, Array, Array> hessian =
      tz::SparseHessian(Lagrangian, solution, Like({}), Like({kConstraints}));

 private:
  // The angles move along a straight line.
  static double Guess(Index i) {
    const int knot = i / kPerKnot, place = i % kPerKnot;
    return place < kJoints ? kGoal[place] * knot * kInterval : 0;
  }

  Callback cost_{Cost, solution}, gradient_{tz::Grad(Cost), solution},
      constraints_{Constraints, solution};
  Callback jacobian_{jacobian, solution},
      hessian_{hessian, solution, Like({}), Like({kConstraints})};
};

void Plot(const Array& x, const std::string& path) {
  const Array time = Array::Linspace(0, 1, kKnots, tz::DType::kFloat64);
  plot::Figure figure;
  const auto chart = [&](const char* title, const Array& curves, const char* colour) {
    figure.Chart(title, "time (s)", time, curves);
    for (int joint = 0; joint < kJoints; ++joint)
      figure.Line(time, curves(tz::kAll, joint), colour);
  };
  chart("Each joint's angle (rad)",
        tz::Reshape(x, {kKnots, kPerKnot})(tz::kAll, tz::Slice{0, kJoints}), plot::kBlue);
  chart("Its torque (N m)", Torques(x), plot::kOrange);
  figure.Save(path);
}

void Solve(const std::string& path) {
  auto* problem = new Problem;
  const Ipopt::SmartPtr<Ipopt::TNLP> owner = problem;
  std::printf("jacobian: %zu entries in %ld passes\n", problem->jacobian.pattern().rows.size(),
              problem->jacobian.num_passes());
  std::printf("hessian: %zu entries in %ld passes\n", problem->hessian.pattern().rows.size(),
              problem->hessian.num_passes());
  const Ipopt::SmartPtr<Ipopt::IpoptApplication> ipopt = IpoptApplicationFactory();
  ipopt->Options()->SetIntegerValue("print_level", 0);
  if (ipopt->Initialize() != Ipopt::Solve_Succeeded ||
      ipopt->OptimizeTNLP(owner) != Ipopt::Solve_Succeeded)
    throw tz::Error("IPOPT found no minimum");
  std::printf("cost: %.8f\n", Cost(problem->solution).Item<double>());
  Plot(problem->solution, path);
  std::printf("wrote %s\n", path.c_str());
}

}  // namespace
}  // namespace collocation

// Takes the path of the plot.
int main(int argc, char** argv) try {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-'))
    throw tenzr::Error("usage: collocation [PLOT.svg]");
  collocation::Solve(argc > 1 ? argv[1] : "collocation.svg");
} catch (const tenzr::Error& error) {
  std::fprintf(stderr, "collocation: %s\n", error.what());
  return 1;
}
