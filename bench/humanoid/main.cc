// SPDX-License-Identifier: Apache-2.0
// Checks a humanoid's dynamics on Numbers against Pinocchio's own, and times both.

#include "pinocchio.h"
#include "robot.h"
// These come after Pinocchio's first header.
#include <chrono>
#include <cstdio>
#include <pinocchio/algorithm/joint-configuration.hpp>
#include <pinocchio/multibody/sample-models.hpp>

namespace {

namespace tz = tenzr;
using robot::Robot;
using tz::Array;
using Arrays = std::vector<Array>;
using Vectors = PinocchioCall::Vectors;
using Function = std::function<Arrays(const Arrays&)>;

double SecondsOf(const std::function<void()>& call, int times) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < times; ++i) call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / times;
}

Vectors VectorsOf(const Arrays& arrays) {
  Vectors vectors;
  for (const Array& array : arrays) vectors.push_back(array.ToVector<double>());
  return vectors;
}

void Check(const std::string& what, const Vectors& got, const Vectors& expected) {
  for (size_t i = 0; i < got.size(); ++i) {
    const Array right = Array::From(expected[i]),
                error = tz::Max(tz::Abs(Array::From(got[i]) - right));
    if (!(error <= 1e-9 * (1 + tz::Max(tz::Abs(right)))))
      throw tz::Error(what + " differs from Pinocchio's");
  }
}

// Each of `points` holds the function's arguments. The last is timed.
void Compare(const std::string& name, const Function& f, const std::vector<Arrays>& points,
             const PinocchioCall& peer, tz::Math math) {
  tz::CompiledFunction compiled;
  Vectors inputs, outputs;
  const double compile_s = SecondsOf(
      [&] {
        const tz::Txpr program = tz::Trace(f, points[0]);
        compiled = tz::Compile(program, {.math = math});
        for (const tz::ArrayType& type : program.OutputTypes())
          outputs.emplace_back(type.shape.NumElements());
      },
      1);
  tz::Workspace work = compiled.MakeWorkspace();
  std::vector<tz::CompiledFunction::Input> in;
  const std::vector<tz::CompiledFunction::Output> out(outputs.begin(), outputs.end());
  for (const Arrays& point : points) {
    inputs = VectorsOf(point);
    in = decltype(in)(inputs.begin(), inputs.end());
    compiled.Run(work, in, out);
    peer.run(inputs);
    Check(name, outputs, peer.results());
  }
  double ours = INFINITY, theirs = INFINITY;
  for (int round = 0; round < 50; ++round) {
    ours = std::min(ours, SecondsOf([&] { compiled.Run(work, in, out); }, 100));
    theirs = std::min(theirs, SecondsOf([&] { peer.run(inputs); }, 100));
  }
  std::printf("%-16s%12.3f%12.3f%12.2f%12.2f\n", name.c_str(), 1e6 * ours, 1e6 * theirs,
              theirs / ours, compile_s);
}

// Both Jacobians for the second argument agree with differences, and Vmap with single calls.
void CheckTransformations(const std::string& name, const Function& f,
                          const std::vector<Arrays>& points) {
  for (const Arrays& point : points) {
    const size_t varied = point.size() > 1 ? 1 : 0;
    const auto g = [&](const Array& x) {
      Arrays all = point;
      all[varied] = x;
      return f(all)[0];
    };
    const tz::JitOptions quick = {.backend = "interpreter"};
    const Array &x = point[varied], jacobian = tz::Jit(tz::JacFwd(g), quick)(x);
    Check(name + " in reverse", VectorsOf({tz::Jit(tz::JacRev(g), quick)(x)}),
          VectorsOf({jacobian}));
    Check(name + " under Vmap", VectorsOf({tz::Vmap(g)(tz::Stack({x, x}))[1]}), VectorsOf({g(x)}));
    const Array step = 1e-6 * tz::Cos(Array::Arange(x.shape().Dim(0), x.dtype()));
    Check(name + "'s derivative", VectorsOf({tz::Matmul(jacobian, step)}),
          VectorsOf({(g(x + step) - g(x - step)) / 2}));
  }
}

}  // namespace

// Takes "strict" or "fast", and optionally one name.
int main(int argc, char** argv) try {
  const tz::Math math =
      argc > 1 && std::string(argv[1]) == "strict" ? tz::Math::kStrict : tz::Math::kFast;
  pinocchio::Model model;
  pinocchio::buildModels::humanoid(model);
  const Robot robot(model);
  const Array noise = tz::random::Normal(tz::random::Key(0), {4, model.nv}, tz::DType::kFloat64);
  const Array neutral = tz::FromEigen(pinocchio::neutral(model)), zeros = tz::ZerosLike(noise[0]);
  const Array q = robot.Integrate(neutral, noise[0]);
  const std::vector<Arrays> states = {{neutral, zeros, zeros}, {q, noise[1], noise[2]}};
  const auto jacobians = [&](Robot::Dynamics f) {
    return [&robot, f](const Arrays& x) {
      return tz::TreeLeaves(robot.Jacobians(f, x[0], x[1], x[2]));
    };
  };
  const std::tuple<std::string, Function, std::vector<Arrays>> cases[] = {
      {"rnea", [&](const Arrays& x) { return Arrays{robot.Torques(x[0], x[1], x[2])}; }, states},
      {"aba", [&](const Arrays& x) { return Arrays{robot.Accelerations(x[0], x[1], x[2])}; },
       states},
      {"crba", [&](const Arrays& x) { return Arrays{robot.MassMatrix(x[0])}; }, {{neutral}, {q}}},
      {"integrate",
       [&](const Arrays& x) { return Arrays{robot.Integrate(x[0], x[1])}; },
       {{neutral, zeros}, {q, 2 * noise[3]}, {q, noise[1]}}},
      {"difference",
       [&](const Arrays& x) { return Arrays{robot.Difference(x[0], x[1])}; },
       {{neutral, neutral}, {q, q}, {q, robot.Integrate(q, noise[3])}}},
      {"rnea_jacobians", jacobians(&Robot::Torques), states},
      {"aba_jacobians", jacobians(&Robot::Accelerations), states}};
  const std::map<std::string, PinocchioCall> peers = PinocchioCalls();
  std::printf("%-16s%12s%12s%12s%12s\n", "Humanoid, us", "Tenzr", "Pinocchio", "speed-up",
              "compile s");
  for (const auto& [name, f, points] : cases) {
    if (argc > 2 && name != argv[2]) continue;
    Compare(name, f, points, peers.at(name), math);
    if (!name.ends_with("jacobians")) CheckTransformations(name, f, points);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "humanoid: %s\n", error.what());
  return 1;
}
