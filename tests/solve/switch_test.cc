// SPDX-License-Identifier: Apache-2.0
// Differential equations that jump, and events, against closed forms.

#include <numbers>

#include "solve/helpers.h"
#include "tenzr/nn/functions.h"

namespace tenzr::test {
namespace {

using Rate = std::function<Array(const Array&, const Array&)>;
using std::numbers::pi;

Array Last(const Rate& f, const Array& y0, const Array& times, bool stiff = false) {
  return solve::Ode(f, y0, times, {.stiff = stiff}).value[-1];
}

Array Is(const Array& holds) { return Astype(holds, DType::kFloat64); }

class Switches : public EveryMode {};
RUN_IN_EVERY_MODE(Switches);

TEST_P(Switches, AddTheTermOfAJumpInTimeOrState) {
  const auto pulse = [](const Array& p) {
    const auto f = [&](const Array& t, const Array&) { return p[2] * ((t > p[0]) & (t < p[1])); };
    return Last(f, Array(0.0), F64({0, 10}));
  };
  EXPECT_SAME(TreeLeaves(Run(ValueAndJacFwd(pulse), F64({4, 7, 1}))), {Array(3.0), F64({-1, 1, 3})},
              1e-9);
  const auto threshold = [](const Array& a) {
    return Last([&](const Array&, const Array& y) { return Where(y < 4, a, 0.5); }, Array(1.0),
                F64({0, 5}));
  };
  EXPECT_SAME(TreeLeaves(Run(Vmap(ValueAndGrad(threshold)), F64({2, 0.1}))),
              {F64({5.75, 1.5}), F64({0.375, 5})}, 1e-9);
}

TEST(Switch, IsSeenInEveryKindOfOp) {
  const auto one = [] { return Array(1.0); };
  const auto none = [] { return Array(0.0); };
  const auto doses = [](const Array& t, const Array&) {
    const auto add = [&](const Array& sum, const Array& at) {
      return std::pair{sum + Is((t > at) & (t < at + 0.01)), std::tuple{}};
    };
    return Scan(add, Array(0.0), F64({2, 5, 8})).first;
  };
  const std::vector<std::pair<Rate, double>> cases = {
      {[](auto t, auto) { return Is((t > 4) & (t < 7)); }, 3},
      {[](auto t, auto) { return 1e6 * Is((t > 4) & (t < 4 + 1e-6)); }, 1},
      {[](auto t, auto) { return Is((t > 0) & (t < 10)); }, 10},
      {[](auto t, auto) { return Is(Abs(t - 6.3) < 0.001); }, 0.002},
      {[](auto t, auto) { return Is(Square(t - 6.3) < 1e-4); }, 0.02},
      {[](auto t, auto) { return Is(Sin(2 * pi * t) > 0.99); }, 10 * std::acos(0.99) / pi},
      {[](auto t, auto) { return Maximum(0, 0.1 - Abs(t - 5)); }, 0.01},
      {[](auto t, auto) { return Relu(0.01 - Square(t - 5)); }, 0.004 / 3},
      {[](auto t, auto) { return Sign(t - 4) - Sign(t - 4.5); }, 1},
      {[](auto t, auto) { return Floor(t) + Ceil(t) + Round(t); }, 150},
      {[](auto t, auto) { return Is(Remainder(t, 2) < 0.01); }, 0.05},
      {[](auto t, auto) {
         return F64({0, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0})[Astype(t, DType::kInt32)];
       },
       7},
      {[](auto t, auto) { return Is(ArgMax(Stack({4 - t, Array(0.0), t - 4.1})) == 1); }, 0.1},
      {[](auto t, auto) { return Interp(t, F64({0, 5, 5.1, 5.2, 10}), F64({0, 0, 1, 0, 0})); },
       0.1},
      {[](auto t, auto) { return CopySign(1, t - 4) - CopySign(1, t - 4.5); }, 1},
      {[](auto t, auto) { return Where((t > 4) & (t < 5), Sqrt((t - 4) * (5 - t)), 0); }, pi / 8},
      {[&](auto t, auto) { return Cond(t > 4, [&] { return Cond(t < 4.1, one, none); }, none); },
       0.1},
      {[](auto t, auto) { return Jit([](const Array& u) { return Is((u > 4) & (u < 4.1)); })(t); },
       0.1},
      {doses, 0.03},
      {[](auto, auto y) { return 1 - 0.99 * Is(Abs(y - 5) < 0.01); }, 8.02},
  };
  for (size_t i = 0; i < cases.size(); ++i) {
    SCOPED_TRACE(i);
    const auto& [f, area] = cases[i];
    for (const bool stiff : {false, true})
      ExpectRelative(Last(f, Array(0.0), F64({0, 10}), stiff), Array(area), 2e-5);
    if (i + 1 < cases.size()) ExpectRelative(Last(f, Array(0.0), F64({10, 0})), Array(-area), 2e-5);
  }
}

TEST(Switch, IsSeenInFloat32AndFarFromZero) {
  const auto threshold = [](const Array& a) {
    return Last([&](const Array&, const Array& y) { return Where(y < 304, a, 0.5); }, Array(301.0F),
                F32({0, 5}));
  };
  EXPECT_SAME(TreeLeaves(ValueAndGrad(threshold)(Array(2.0F))), {Array(305.75F), Array(0.375F)},
              1e-4);
  const auto pulse = [](const Array& t, const Array&) {
    return Is((t > 1.7e9 + 4) & (t < 1.7e9 + 7));
  };
  EXPECT_SAME(Last(pulse, Array(0.0F), F64({1.7e9, 1.7e9 + 10})), Array(3.0F), 1e-5);
}

// y grows at the rate p[0] until it is p[1], and then decays at the rate p[2].
TEST(Switch, HasHigherDerivatives) {
  const auto exact = [](const Array& p) { return p[1] * Exp(-p[2] * (2 - Log(p[1]) / p[0])); };
  for (const bool stiff : {false, true}) {
    const auto solved = [&](const Array& p) {
      const auto f = [&](const Array& t, const Array& y) {
        return Where(Exp(p[0] * t) < p[1], p[0], -p[2]) * y;
      };
      return Last(f, Array(1.0), F64({0, 2}), stiff);
    };
    const Array p = F64({1, 2, 0.5});
    EXPECT_SAME(Grad(solved)(p), Grad(exact)(p), 1e-5);
    if (!stiff) {
      EXPECT_SAME(JacFwd(JacFwd(solved))(p), Hessian(exact)(p), 1e-5);
    }
  }
}

TEST(Switch, ThatChangeTogetherEachHaveTheirOwnTerm) {
  // In one order of the two comparisons, neither holds between their changes.
  for (const bool is_low_first : {false, true}) {
    const auto f = [&](const Array&, const Array& y) {
      const Array first = is_low_first ? 2 * Is(y < 4) : 0.5 * Is(y >= 4);
      return first + (is_low_first ? 0.5 * Is(y >= 4) : 2 * Is(y < 4));
    };
    const auto cells = [&](const Array& y0) { return Last(f, y0, F64({0, 5})); };
    EXPECT_SAME(JacRev(cells)(F64({1, 1, 1})), Diag(F64({0.25, 0.25, 0.25})), 1e-9);
  }
  const auto duty = [](const Array& p) {
    return Last([&](const Array& t, const Array&) { return Is(Remainder(t, p[0]) < p[1]); },
                Array(0.0), F64({0, 6.2}));
  };
  EXPECT_SAME(Grad(duty)(F64({2, 0.5})), F64({-3, 3}), 1e-9);
}

TEST(Switch, ThatChattersIsAFailure) {
  const auto slide = [](const Array& force) {
    return solve::Ode([&](const Array&, const Array& v) { return force - Sign(v); }, Array(1.0),
                      F64({0, 5}));
  };
  const auto result = slide(Array(0.3));
  EXPECT_FALSE(Converged(result));
  EXPECT_LT(result.steps.Item<int>(), 1000);
  EXPECT_TRUE(
      IsAllNan(Grad([&](const Array& force) { return slide(force).value[1]; })(Array(0.3))));
  // A force that overcomes the friction passes through: v is 0 at t = 1/3.
  EXPECT_SAME(slide(Array(-2.0)).value[1], Array(-14.0 / 3), 1e-9);
}

TEST(Switch, AtAKinkDoesNotHoldUpTheSolver) {
  const auto decay = [](const Array&, const Array& y) {
    return -1e6 * y * (1 + Abs(y)) - Maximum(y, 0);
  };
  EXPECT_LT(solve::Ode(decay, Array(1.0), F64({0, 100}), {.stiff = true}).steps.Item<int>(), 300);
  const auto tank = [](const Array&, const Array& y) { return -Sqrt(Maximum(y, 0)); };
  EXPECT_SAME(Last(tank, Array(1.0), F64({0, 5})), Array(0.0), 1e-6);
  const auto from_rest = [](const Array&, const Array& y) {
    return Stack({y[1], 1 + Is(y[0] > 1)});
  };
  EXPECT_SAME(Last(from_rest, F64({1, 0}), F64({0, 2})), F64({5, 4}), 1e-5);
  std::mt19937_64 engine(1);
  const Array weights = RandomArray(engine, {200, 4}, DType::kFloat64),
              y0 = RandomArray(engine, {4}, weights.dtype());
  for (const auto& bend : {Relu, nn::Softplus, nn::Selu}) {
    const auto network = [&](const Array&, const Array& y) {
      return Matmul(bend(Matmul(weights, y)), Roll(weights, 7, 0)) / 20;
    };
    const auto result = solve::Ode(network, y0, F64({0, 5}));
    EXPECT_TRUE(Converged(result));
    EXPECT_LT(result.steps.Item<int>(), 100);
  }
}

constexpr double kGravity = 9.81;

auto Flight(const Array& y0, const Operand& start, const Operand& end) {
  return solve::OdeUntil(
      [](const Array&, const Array& y) { return Stack({y[1], Array(-kGravity)}); },
      [](const Array&, const Array& y) { return y[0]; }, y0, start, end);
}

TEST_P(Switches, GiveABouncingBallItsGradient) {
  const auto height = [](const Array& restitution) {
    using State = std::pair<Array, Array>;
    const auto bounce = [&](const Array&, const State& now) {
      const auto flight = Flight(now.first, now.second, 3.0);
      return State{
          Where(flight.found, flight.value * Stack({Array(1.0), -restitution}), flight.value),
          flight.time};
    };
    return For(0, 6, bounce, State{F64({1, 0}), Array(0.0)}).first[0];
  };
  const auto exact = [](const Array& e) {
    const double speed = std::sqrt(2 * kGravity);
    const Array since = 3.0 - speed / kGravity * (1 + 2 * (e + Pow(e, 2) + Pow(e, 3) + Pow(e, 4)));
    return since * (speed * Pow(e, 5) - kGravity / 2 * since);
  };
  EXPECT_SAME(TreeLeaves(Run(ValueAndGrad(height), Array(0.85))),
              TreeLeaves(ValueAndGrad(exact)(Array(0.85))), 1e-7);
}

TEST(OdeUntil, HasDerivativesForTheTimeAndTheLimits) {
  // y = p[0] exp(p[1] - t) falls to p[3], unless p[2] comes first.
  const auto solved = [](const Array& p) {
    const auto result = solve::OdeUntil([](const Array&, const Array& y) { return -y; },
                                        [&](const Array&, const Array& y) { return y - p[3]; },
                                        p[0], p[1], p[2], {.rtol = 1e-9});
    return Stack({result.value, result.time, Is(result.found), Is(result.converged)});
  };
  const auto exact = [](const Array& p) {
    const Array at = p[1] + Log(p[0] / p[3]), found = (at - p[1]) * (p[2] - at) > 0,
                time = Where(found, at, p[2]);
    return Stack({p[0] * Exp(p[1] - time), time, Is(found), Array(1.0)});
  };
  const Array cases = Stack({F64({2, 1, 5, 0.5}), F64({2, 1, 2, 0.5}), F64({2, 1, -3, 5})});
  EXPECT_SAME(Vmap(solved)(cases), Vmap(exact)(cases), 1e-8);
  EXPECT_SAME(Vmap(JacRev(solved))(cases), Vmap(JacFwd(exact))(cases), 1e-6);
  EXPECT_SAME(JacFwd(JacFwd(solved))(cases[0]), Hessian(exact)(cases[0]), 1e-6);
}

TEST(OdeUntil, GoesOnFromItsOwnEvent) {
  const auto turn = [](const Array&, const Array& y) { return Stack({y[1], -y[0]}); };
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    Array y = Astype(F64({0.5, std::sqrt(0.75)}), dtype), t = Array::Zeros({}, dtype);
    for (const double expected : {2 * pi / 3, 2 * pi, 8 * pi / 3, 4 * pi}) {
      const auto result = solve::OdeUntil(
          turn, [](const Array&, const Array& at) { return at[0] - 0.5; }, y, t, 100);
      EXPECT_NEAR(result.time.Item<double>(), expected, 1e-4);
      y = result.value;
      t = result.time;
    }
  }
  EXPECT_SAME(Flight(F64({0, 1e-7}), 0, 1).time, Array(2e-7 / kGravity), 1e-14);
  EXPECT_FALSE(Flight(F64({0, 0}), 0, 1).found.Item<bool>());
}

TEST(OdeUntil, SeesABriefEventAndStopsShortOfNan) {
  const auto steady = [](const Array&, const Array& y) { return OnesLike(y); };
  const auto brief = [](const Array&, const Array& y) { return Square(y - 60) - 1e-4; };
  EXPECT_SAME(solve::OdeUntil(steady, brief, Array(0.0), 0, 100).time, Array(59.99), 1e-9);
  const auto level = [](const Array&, const Array& y) { return y; };
  const auto drain = [](const Array&, const Array& y) { return -1 - 0 * Sqrt(y); };
  EXPECT_SAME(solve::OdeUntil(drain, level, Array(1.0), 0, 3).time, Array(1.0), 1e-9);
  const auto undefined = [](const Array&, const Array& y) { return 1 + Sqrt(1 - y); };
  EXPECT_FALSE(Converged(solve::OdeUntil(steady, undefined, Array(0.0), 0, 3)));
  EXPECT_ERROR(solve::OdeUntil(steady, level, F64({1, 2}), 0, 1), "must be a real floating scalar");
  EXPECT_ERROR(solve::OdeUntil(steady, level, Array(1.0), F64({0, 1}), 1), "must be real scalars");
  EXPECT_ERROR(solve::OdeUntil(steady, level, Array(1.0), 0, INFINITY), "the end must be finite");
}

}  // namespace
}  // namespace tenzr::test
