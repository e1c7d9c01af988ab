// SPDX-License-Identifier: Apache-2.0
// L-BFGS against known minima, dense BFGS and Wolfe's conditions.

#include "tenzr/optim/lbfgs.h"

#include "support/expect.h"
#include "tenzr/linalg/linalg.h"

namespace tenzr::test {
namespace {

using A = const Array&;
using optim::Lbfgs;

class LbfgsOn : public EveryMode {};
RUN_IN_EVERY_MODE(LbfgsOn);

Array Rosenbrock(A x) {
  const Array head = x[Slice{.stop = -1}];
  return Sum(100 * Square(x[Slice{.start = 1}] - head * head) + Square(1 - head));
}

const Array kStart = F64({-1.2, 1, -1.2, 1});

TEST_P(LbfgsOn, FindsRosenbrocksMinimumFromSeveralStarts) {
  const auto minimize = [](A x) { return Lbfgs{.tolerance = 1e-9}.Minimize(x, Rosenbrock); };
  const Array starts = Reshape(F64({-1.2, 1, 1, 1, 30, -40}), {3, 2});
  const auto [x, state] = Run(Vmap(minimize), starts);
  EXPECT_SAME(x, OnesLike(starts), 1e-8);
  EXPECT_LT(state.step[0].Item<int>(), 50);
  EXPECT_EQ(state.step[1].Item<int>(), 0);
}

TEST(Lbfgs, StepsMeetWolfesConditionsAlongTheDenseFormulasDirection) {
  const Lbfgs lbfgs{.memory = 3};
  Array x = kStart;
  Lbfgs::State state = lbfgs.Init(x);
  std::vector<std::pair<Array, Array>> history;
  for (int i = 0; i < 12; ++i) {
    const auto [loss, g] = ValueAndGrad(Rosenbrock)(x);
    const Array eye = Array::Eye(4, DType::kFloat64);
    Array inverse = eye;
    if (i > 0)
      inverse *=
          Dot(history.back().first, history.back().second) / Sum(Square(history.back().second));
    for (const auto& [s, y] : std::span(history).last(std::min(i, 3))) {
      const Array v = eye - Outer(y, s) / Dot(s, y);
      inverse = Matmul(Matmul(Transpose(v), inverse), v) + Outer(s, s) / Dot(s, y);
    }
    const Array before = x, direction = -Matmul(inverse, g);
    std::tie(x, state) = lbfgs.Update(x, Rosenbrock, state);
    const Array move = x - before;
    EXPECT_SAME(move / linalg::Norm(move), direction / linalg::Norm(direction), 1e-9) << i;
    EXPECT_SAME(state.gradient, Grad(Rosenbrock)(x), 1e-12);
    EXPECT_TRUE(Rosenbrock(x) <= loss + 1e-4 * Dot(g, move));
    EXPECT_TRUE(Abs(Dot(state.gradient, move)) <= -0.9 * Dot(g, move));
    history.emplace_back(move, state.gradient - g);
  }
}

TEST(Lbfgs, ACompiledStepResumesExactly) {
  const Lbfgs lbfgs;
  const auto step = Jit([&](const std::pair<Array, Lbfgs::State>& now) {
    return lbfgs.Update(now.first, Rosenbrock, now.second);
  });
  const std::pair start{kStart, lbfgs.Init(kStart)};
  const std::string path = testing::TempDir() + "tenzr_lbfgs.safetensors";
  auto whole = start;
  for (int i = 0; i < 30; ++i) {
    if (i == 13) io::Save(path, whole);
    whole = step(whole);
  }
  auto resumed = io::Load(path, start);
  std::remove(path.c_str());
  for (int i = 13; i < 30; ++i) resumed = step(resumed);
  EXPECT_SAME(TreeLeaves(resumed), TreeLeaves(whole));
  // Parameters changed between steps are evaluated afresh.
  const auto moved = step(std::pair{kStart * 2, whole.second});
  EXPECT_TRUE((moved.second.loss < Rosenbrock(kStart * 2)) & (moved.second.loss > 1));
}

TEST_P(LbfgsOn, AStepFollowsALossThatHasChanged) {
  const auto two_batches = [](A start) {
    const Lbfgs lbfgs;
    const auto [x, state] = lbfgs.Minimize(start, [](A p) { return Sum(Square(p - 1)); });
    const auto [moved, next] = lbfgs.Update(x, [](A p) { return Sum(Square(p - 3)) + 5; }, state);
    return Arrays{moved, next.loss};
  };
  EXPECT_SAME(Run(two_batches, F64({0})), (Arrays{F64({3}), Array(5.0)}), 1e-9);
}

TEST(Lbfgs, TreesOfMixedTypesAndAwkwardLosses) {
  using Pair = std::pair<Array, Array>;
  const auto bowl = [](const Pair& p) { return Sum(Square(p.first - 3)) + Cosh(p.second + 1); };
  const Pair found = Lbfgs().Minimize(Pair{Array::Zeros({2, 2}), Array(5.0)}, bowl).first;
  EXPECT_SAME(TreeLeaves(found), (Arrays{Array::Full({2, 2}, 3.0), Array(-1.0)}), 1e-5);

  const auto minimize = [](double start, const std::function<Array(A)>& loss) {
    return Lbfgs{.max_steps = 100}.Minimize(Array(start), loss);
  };
  // The first trial is outside the domain; the minimum is very far; the loss is mostly a constant.
  EXPECT_SAME(minimize(0.5, [](A x) { return 100 * x - Log(x); }).first, Array(0.01), 1e-8);
  EXPECT_SAME(minimize(0, [](A x) { return Square(x - 1e9); }).first, Array(1e9), 1e-12);
  EXPECT_SAME(minimize(2, [](A x) { return 1e12 + Cosh(x - 0.3); }).first, Array(0.3), 1e-6);
  const auto [x, state] = minimize(-1, [](A a) { return Sqrt(a); });
  EXPECT_SAME(x, Array(-1.0));
  EXPECT_TRUE(state.stalled & (state.step == 1));
  EXPECT_TRUE(minimize(0.3, [](A a) { return Abs(a - 1e-3) + 1; }).second.loss < 1 + 1e-9);
  EXPECT_TRUE(minimize(0, [](A a) { return -a; }).second.loss < -1e9);
}

TEST(Lbfgs, Errors) {
  const Lbfgs lbfgs;
  EXPECT_ERROR(Lbfgs{.memory = 0}.Init(kStart), "memory and max_evaluations must be positive");
  EXPECT_ERROR(lbfgs.Init(I32({1})), "parameters must be float32 or float64, got i32[1]");
  EXPECT_ERROR(lbfgs.Init(Array::Zeros({0})), "the parameters have no elements");
  EXPECT_ERROR(lbfgs.Update(kStart, Rosenbrock, lbfgs.Init(F64({1}))), "make it with Init");
  EXPECT_ERROR(lbfgs.Minimize(kStart, Sin), "the loss must be a real scalar, got f64[4]");
}

TEST(LbfgsSearch, GrowsAFirstTrialThatIsLostInRounding) {
  const auto far = [](const Array& x) { return Sum(Square(x - 1e8)); };
  EXPECT_SAME(optim::Lbfgs().Minimize(F32({0}), far).first, F32({1e8}), 1e-6);
}

TEST(LbfgsSearch, HasTheDerivativeOfItsMinimumEvenWithNoStepToTake) {
  const auto best = [](const Array& c) {
    return optim::Lbfgs()
        .Minimize(F32({0}), [&](const Array& x) { return Sum(Square(x - c)); })
        .first;
  };
  EXPECT_SAME(Jvp(best, Array(0.0F), Array(1.0F)).second, F32({1}), 1e-6);
  EXPECT_SAME(Grad([&](const Array& c) { return c * best(StopGradient(c))[0]; })(Array(2.0F)),
              Array(2.0F), 1e-5);
}

}  // namespace
}  // namespace tenzr::test
