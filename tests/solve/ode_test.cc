// SPDX-License-Identifier: Apache-2.0
// Differential equations against closed forms.

#include "solve/helpers.h"

namespace tenzr::test {
namespace {

class OdeTest : public testing::TestWithParam<bool> {
 protected:
  static solve::OdeOptions Tight() { return {.rtol = 1e-10, .atol = 1e-12, .stiff = GetParam()}; }
};
INSTANTIATE_TEST_SUITE_P(, OdeTest, testing::Bool(),
                         [](const auto& stiff) { return stiff.param ? "stiff" : "explicit"; });

TEST_P(OdeTest, FollowsAnOscillatorForwardAndBackward) {
  using Pair = std::pair<Array, Array>;
  const auto swing = Jit([](const Array& times) {
    const auto rates = [](const Array&, const Pair& y) { return Pair{y.second, -y.first}; };
    return solve::Ode(rates, Pair{Sin(times[0]), Cos(times[0])}, times, Tight());
  });
  for (const Array& times : {F64({0, 0.01, 0.02, 3, 3, 7}), F64({2, 2, 1, 0, -1, -5})}) {
    const auto [value, converged, steps] = swing(times);
    EXPECT_SAME(Arrays({value.first, value.second}), Arrays({Sin(times), Cos(times)}), 1e-8);
    EXPECT_TRUE(converged.Item<bool>());
  }
}

TEST_P(OdeTest, HasTheDerivativesOfTheClosedForm) {
  // dy/dt = -k t y, by the start, the rate and both times.
  const auto solved = [](const Array& p) {
    const auto rates = [&](const Array& t, const Array& y) { return -p[1] * t * y; };
    return solve::Ode(rates, p[0], p[Slice{2}], Tight()).value[-1];
  };
  const auto exact = [](const Array& p) {
    return p[0] * Exp(-p[1] * (p[3] * p[3] - p[2] * p[2]) / 2);
  };
  const Array p = F64({2, 0.7, 0.3, 1.5});
  EXPECT_SAME(Jit(Grad(solved))(p), Grad(exact)(p), 1e-7);
  EXPECT_SAME(Jit(JacFwd(solved))(p), Grad(exact)(p), 1e-7);
}

TEST_P(OdeTest, PassesTwoOrdersEverywhere) {
  const auto solved = [](const Array& p) {
    const auto rates = [&](const Array&, const Array& y) { return -p[1] * Sin(y); };
    return solve::Ode(rates, p[0], F64({0, 0.05, 0.1}), Tight()).value;
  };
  ExpectTwoOrdersEverywhere(solved, F64({1, 0.6}));
}

TEST_P(OdeTest, EachExampleOfABatchTakesItsOwnSteps) {
  const auto decay = [](const Array& k) {
    const auto rates = [&](const Array&, const Array& y) { return -k * y; };
    const auto result = solve::Ode(rates, Array(1.0), F64({0, 1}), Tight());
    return std::pair{result.value[1], result.steps};
  };
  const Array k = F64({0.1, 5});
  const auto [values, steps] = Jit(Vmap(decay))(k);
  EXPECT_SAME(values, Exp(-k), 1e-9);
  EXPECT_LT(steps[0].Item<int>(), steps[1].Item<int>());
  EXPECT_SAME(Jit(Vmap(Grad([&](const Array& x) { return decay(x).first; })))(k), -Exp(-k), 1e-8);
}

TEST_P(OdeTest, ABlowUpIsNoAnswer) {
  // y = 1 / (1 / y0 - t).
  const auto solved = [](const Array& y0) {
    return solve::Ode([](const Array&, const Array& y) { return y * y; }, y0, F64({0, 0.5, 2}),
                      {.stiff = GetParam()});
  };
  const auto [value, converged, steps] = Jit(solved)(Array(1.0));
  EXPECT_FALSE(converged.Item<bool>());
  EXPECT_SAME(value, F64({1, 2, kNan}), 1e-5);
  const auto early = [&](const Array& y0) { return solved(y0).value[1]; };
  EXPECT_TRUE(IsAllNan(Jit(Grad(early))(Array(1.0))));
  EXPECT_TRUE(IsAllNan(Jit(JacFwd(early))(Array(1.0))));
}

TEST(Ode, ARejectedStepDoesNotSpoilTheGradient) {
  // Long trial steps overshoot into negative values. y = (sqrt(y0) - t / 2)^2.
  const auto last = [](const Array& y0) {
    const auto rates = [](const Array&, const Array& y) { return -Sqrt(y); };
    return solve::Ode(rates, y0, F64({0, 1.99})).value[1];
  };
  EXPECT_SAME(Jit(Grad(last))(Array(1.0)), Array(0.005), 1e-4);
}

TEST(Ode, KeepsFloat32AndTakesComplexStates) {
  const DefaultFloat precise(DType::kFloat64);
  const auto decay = [](const Array&, const Array& y) { return -y; };
  EXPECT_SAME(solve::Ode(decay, Array(1.0F), F64({0, 1})).value, Exp(F32({0, -1})), 1e-5);
  const Array i = plax::Complex(Array(0.0), Array(1.0));
  const auto turn = [&](const Array&, const Array& y) { return i * y; };
  EXPECT_SAME(solve::Ode(turn, i, F64({0, 1})).value[1], i * Exp(i), 1e-5);
}

TEST(Ode, NamesWhatIsWrong) {
  const auto same = [](const Array&, const Array& y) { return y; };
  EXPECT_ERROR(solve::Ode(same, Array(1.0), F64({0, 2, 1})), "only rise or only fall");
  EXPECT_ERROR(solve::Ode(same, Array(1), F64({0, 1})), "must be float32 or float64");
  EXPECT_ERROR(solve::Ode(same, Array(1.0), Array(1.0)), "a real vector");
  EXPECT_ERROR(solve::Ode([](const Array& t, const Array&) { return t; }, F64({1, 2}), F64({0, 1})),
               "must return the shapes");
  EXPECT_FALSE(solve::Ode(same, Array(1.0), F64({0, 9}), {.max_steps = 3}).converged.Item<bool>());
}

TEST(Ode, IsRightBetweenTheStepsOfAVeryStiffProblem) {
  const auto f = [](const Array& t, const Array& y) { return -1e9 * (y - Cos(t)) - Sin(t); };
  const Array times = Array::Linspace(0, 10, 41, DType::kFloat64);
  EXPECT_SAME(solve::Ode(f, Array(1.0), times, {.stiff = true}).value, Cos(times), 1e-5);
}

TEST(Ode, HasTheRightDerivativesAtAnEquilibrium) {
  for (const bool stiff : {false, true}) {
    const auto settle = [&](const Array& u) {
      return solve::Ode([&](const Array&, const Array& y) { return u - y; }, Array(0.0),
                        F64({0, 10}), {.stiff = stiff})
          .value[1];
    };
    for (const double u : {0.0, 1e-9})
      EXPECT_SAME(Grad(settle)(Array(u)), 1 - Exp(Array(-10.0)), 1e-5);
  }
  const auto swing = [](const Array& y0) {
    const auto f = [](const Array&, const Array& y) { return Stack({y[1], -9 * Sin(y[0])}); };
    return solve::Ode(f, y0, F64({0, 4})).value(1, 0);
  };
  EXPECT_SAME(Grad(swing)(F64({0, 0})), F64({std::cos(12), std::sin(12) / 3}), 1e-5);
}

TEST_P(OdeTest, ControlsTheErrorOfADerivative) {
  const auto swing = [](const Array& p) {
    const auto f = [&](const Array& t, const Array&) { return p[0] * Cos(t) + 1e6 * p[1]; };
    return solve::Ode(f, Array(0.0), F64({0, 20}), {.stiff = GetParam()}).value[1];
  };
  for (const Array& p : {F64({0, 0}), F64({0, 1}), F64({1e-12, 0})}) {
    EXPECT_SAME(Grad(swing)(p), F64({std::sin(20), 2e7}), 2e-5);
    EXPECT_SAME(JacFwd(swing)(p), F64({std::sin(20), 2e7}), 2e-5);
  }
  const auto pendulum = [](const Array& angle) {
    const auto f = [](const Array&, const Array& y) {
      return Stack({y[1], -9.81 * Sin(y[0]), Array(1.0)});
    };
    return solve::Ode(f, angle * F64({1, 0, 0}), F64({0, 10}), {.stiff = GetParam()}).value(1, 0);
  };
  EXPECT_SAME(Jit(Grad(pendulum))(Array(0.0)), Array(std::cos(10 * std::sqrt(9.81))), 2e-5);
}

// With few parameters the derivatives come from the probes, and with many from the steps
// themselves.
TEST_P(OdeTest, HasTheSameDerivativesForFewParametersAndMany) {
  const auto rows = [](const Array& p) {
    const auto f = [&](const Array& t, const Array& y) { return Where(y < 4, p[0] * y, p[1] * t); };
    return solve::Ode(f, p[2], F64({0, 0, 0.5, 3}), Tight()).value;
  };
  const Array few = F64({2, 0.5, 1});
  const auto loss = [&](const Array& p) { return Sum(Square(rows(p))); };
  const auto padded = [&](const Array& p) { return loss(Pad(p, {{0, 20}})); };
  EXPECT_SAME(Grad(loss)(few), Grad(padded)(few), 1e-6);
}

TEST(Ode, KeepsAnInfiniteSlopeFromTheOtherDerivatives) {
  const auto last = [](const Array& p) {
    const auto f = [&](const Array& t, const Array&) { return Sqrt(p[0]) + p[1] * Cos(t); };
    return solve::Ode(f, Array(0.0), F64({0, 20})).value[-1];
  };
  ExpectRelative(Grad(last)(F64({0, 0}))[1], Array(std::sin(20)), 1e-5);
  EXPECT_TRUE(IsAllNan(Grad(last)(Array::Zeros({100}, DType::kFloat64))));
  // A tank that runs dry, beside a state that starts where its slope is infinite.
  const auto drained = [](const Array& p) {
    const auto f = [&](const Array&, const Array& y) {
      return Stack({-p[0] * Sqrt(Maximum(y[0], 0)), y[0], 1 + Sqrt(y[2])});
    };
    return solve::Ode(f, Stack({p[1], Array(0.0), Array(0.0)}), F64({0, 3})).value(-1, 1);
  };
  ExpectRelative(Grad(drained)(F64({1, 1})), F64({-2.0 / 3, 1}), 1e-5);
}

TEST(Ode, ControlsTheErrorOfADerivativeThroughABackwardRule) {
  const auto same = CustomVjp(
      "same", [](const Array& x) { return x; },
      [](const Array& x) { return std::pair{x, std::tuple{}}; },
      [](std::tuple<>, const Array& g) { return g; });
  const auto swing = [&](const Array& a) {
    return solve::Ode([&](const Array& t, const Array&) { return same(a * Cos(t)); }, Array(0.0),
                      F64({0, 20}))
        .value[1];
  };
  EXPECT_SAME(Grad(swing)(Array(0.0)), Array(std::sin(20)), 2e-5);
}

TEST_P(OdeTest, SeesAFeatureAtTheOutputTimes) {
  const auto area = [](const Array& height) {
    const auto f = [&](const Array& t, const Array&) { return height * Exp(-Square(t - 50)); };
    return solve::Ode(f, Array(0.0), Array::Linspace(0, 100, 201, DType::kFloat64),
                      {.stiff = GetParam()})
        .value[-1];
  };
  const Array root_of_pi = Sqrt(Acos(Array(-1.0)));
  EXPECT_SAME(area(Array(1.0)), root_of_pi, 1e-5);
  EXPECT_SAME(Grad(area)(Array(0.0)), root_of_pi, 1e-5);
}

TEST(Ode, TakesTheSameStepsForMoreTimesIfItMissesNothing) {
  const auto steps = [](int count) {
    const auto f = [](const Array&, const Array& y) { return Stack({y[1], -Sin(y[0])}); };
    return solve::Ode(f, F64({2, 0}), Array::Linspace(0, 30, count, DType::kFloat64)).steps;
  };
  EXPECT_SAME(steps(2), steps(500));
}

TEST_P(OdeTest, KeepsTheTypeOfTimeAndStaysWithinIt) {
  const auto wave = [](const Array& t, const Array&) { return Cos(t - 1.7e9); };
  for (const Array& times : {F64({1.7e9, 1.7e9 + 2}), I32({1'700'000'000, 1'700'000'002})})
    EXPECT_SAME(solve::Ode(wave, Array(0.0F), times, {.stiff = GetParam()}).value[1],
                Sin(Array(2.0F)), 1e-5);
  const auto root = [](const Array& t, const Array&) { return Sqrt(0.9 - t); };
  EXPECT_SAME(solve::Ode(root, Array(0.0), F64({0.3, 0.9}), {.stiff = GetParam()}).value[1],
              Array(std::pow(0.6, 1.5) / 1.5), 1e-5);
}

TEST(Ode, IdleStatesDoNotDiluteTheError) {
  const auto solved = [](int idle) {
    const auto f = [&](const Array&, const Array& y) {
      return Pad(Stack({y[1], -y[0]}), {{0, idle}});
    };
    return solve::Ode(f, Pad(F64({1, 0}), {{0, idle}}), F64({0, 20})).value(1, Slice{.stop = 2});
  };
  EXPECT_SAME(solved(10'000), solved(0), 1e-14);
  EXPECT_SAME(solved(10'000), F64({std::cos(20), -std::sin(20)}), 1e-5);
}

TEST(Ode, MeetsAPulseWithAMaximumStepAndTakesTimesFarFromZero) {
  const auto pulse = [](const Array& t, const Array&) {
    return Exp(-Square(8 * (t - 5.5))) * 8 / Sqrt(Acos(Array(-1.0)));
  };
  EXPECT_SAME(solve::Ode(pulse, Array(0.0), F64({0, 20}), {.max_step = 0.5}).value[1], Array(1.0),
              1e-4);
  const auto decay = [](const Array&, const Array& y) { return -y; };
  EXPECT_SAME(solve::Ode(decay, Array(1.0F), F64({1.7e9, 1.7e9 + 1})).value[1], Exp(Array(-1.0F)),
              1e-5);
}

}  // namespace
}  // namespace tenzr::test
