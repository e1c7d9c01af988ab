// SPDX-License-Identifier: Apache-2.0
// Integrals against closed forms. against_scipy_test.py has twenty more.

#include <numbers>

#include "solve/helpers.h"

namespace tenzr::test {
namespace {

using Map = std::function<Array(const Array&)>;
constexpr double kEndless = std::numeric_limits<double>::infinity();

class Integrals : public EveryMode {};
RUN_IN_EVERY_MODE(Integrals);

TEST_P(Integrals, HaveDerivativesForTheLimitsAndAJump) {
  const auto solved = [](const Array& p) {
    return solve::Quad([&](const Array& x) { return Where(x < p[3], Exp(p[0] * x), x); }, p[1],
                       p[2])
        .value;
  };
  const auto exact = [](const Array& p) {
    return (Exp(p[0] * p[3]) - Exp(p[0] * p[1])) / p[0] + (p[2] * p[2] - p[3] * p[3]) / 2;
  };
  // The jump is inside, then at the very middle.
  const Array cases = Stack({F64({0.7, -1, 2, 0.3}), F64({2, -1, 1, 0})});
  EXPECT_SAME(TreeLeaves(Run(Vmap(ValueAndGrad(solved)), cases)),
              TreeLeaves(Vmap(ValueAndGrad(exact))(cases)), 1e-9);
  if (GetParam() != "eager") return;
  EXPECT_SAME(Hessian(solved)(cases[0]), Hessian(exact)(cases[0]), 1e-8);
}

TEST(Quad, TakesSingularEndsAndInfiniteRanges) {
  const auto beta = [](const Array& p) {
    return solve::Quad([&](const Array& x) { return Pow(x, p[0] - 1) * Pow(1 - x, p[1] - 1); }, 0,
                       1)
        .value;
  };
  const auto exact = [](const Array& p) { return Exp(Sum(Lgamma(p)) - Lgamma(Sum(p))); };
  for (const Array& p : {F64({0.5, 0.5}), F64({0.02, 2.5}), F64({3, 0.4})}) {
    ExpectRelative(beta(p), exact(p), 1e-8);
    ExpectRelative(JacFwd(beta)(p), Grad(exact)(p), 1e-7);
  }
  const std::vector<std::tuple<Map, double, double, double>> cases = {
      {[](auto x) { return Exp(-x * x); }, kEndless, -kEndless, -std::sqrt(std::numbers::pi)},
      {[](auto x) { return Exp(-Square(x - 30)); }, -kEndless, kEndless,
       std::sqrt(std::numbers::pi)},
      // A peak on the edge between two panels, of which one finds it first.
      {[](auto x) { return Exp(-x * x); }, -1000, 1000, std::sqrt(std::numbers::pi)},
      {[](auto x) { return Exp(-x * x); }, -1e6, 1e6, std::sqrt(std::numbers::pi)},
      {[](auto x) { return Exp(-Abs(x)); }, -1e5, 1e5, 2},
      {[](auto x) { return Exp(-1e12 * x); }, 0, kEndless, 1e-12},
      {[](auto x) { return Exp(x / 1e12); }, -kEndless, 0, 1e12},
      {[](auto x) { return Pow(x, -1.05); }, 1, kEndless, 20},
      {[](auto x) { return Rsqrt(x + 1e-10); }, 0, 1, 2 * (std::sqrt(1 + 1e-10) - 1e-5)},
      {[](auto x) { return Log(Abs(x)); }, -1, 1, -2},
      {[](auto x) { return (x > 4) & (x < 4.001); }, 0, 1000, 0.001},
      {[](auto x) { return Floor(x); }, 0, 10, 45},
      {[](auto x) { return 1e-30 * Cos(100 * x); }, 0, 1, 1e-32 * std::sin(100)},
      {[](auto x) { return x; }, 2, 2, 0},
  };
  for (const auto& [f, a, b, area] : cases) {
    const auto result = solve::Quad(f, Array(a), b);
    EXPECT_TRUE(Converged(result)) << area;
    ExpectRelative(result.value, Array(area), 1e-8);
  }
}

TEST(Quad, FailsWhereTheIntegralDiverges) {
  const std::vector<std::tuple<Map, double, double>> cases = {
      {Reciprocal, 0, 1},
      {Reciprocal, -1, 1},
      {Reciprocal, 1, kEndless},
      {Sin, 0, kEndless},
      {Tan, 0, 2},
      {[](auto x) { return x; }, -kEndless, kEndless},
      {[](auto x) { return Pow(x, -1.5); }, 0, 1},
      {[](auto x) { return Pow(1 - x, -1.01); }, 0, 1},
      {[](auto x) { return 1 / (1 - x); }, 0, 1},
      {[](auto x) { return 1 / Abs(x - 0.3); }, 0, 1},
      {[](auto x) { return 1 / (x * Log(x)); }, 2, kEndless},
      {[](auto x) { return Rsqrt(1 + x * x); }, 0, kEndless},
      {Sqrt, -1, 1},
      {Exp, 0, kNan},
  };
  for (const auto& [f, a, b] : cases) {
    for (const double rtol : {1e-8, 1e-3}) {
      const auto result = solve::Quad(f, Array(a), b, {.rtol = rtol});
      EXPECT_FALSE(Converged(result))
          << result.value << " from " << a << " to " << b << " at " << rtol;
    }
  }
  const auto area = [](const Array& c) {
    return solve::Quad([&](const Array& x) { return c / x; }, 0, 1).value;
  };
  EXPECT_TRUE(IsAllNan(Grad(area)(Array(1.0))));
}

TEST(Quad, ControlsTheErrorOfADerivative) {
  const auto area = [](const Array& a) {
    return solve::Quad([&](const Array& x) { return 1 + a * Cos(300 * x); }, 0, 1).value;
  };
  ExpectRelative(Grad(area)(Array(0.0)), Array(std::sin(300) / 300), 1e-8);
}

TEST(Quad, HasADerivativeForALimitAtWhichTheFunctionVanishes) {
  const auto quadrant = [](const Array& r) {
    return solve::Quad([&](const Array& x) { return Sqrt(r * r - x * x); }, 0, r).value;
  };
  ExpectRelative(Grad(quadrant)(Array(2.0)), Array(std::numbers::pi), 1e-8);
}

TEST(Quad, TakesTreesFloat32AndItself) {
  const auto both =
      solve::Quad([](const Array& x) { return std::pair{Sin(x), Stack({x, Rsqrt(x)})}; }, 0,
                  2 * std::numbers::pi);
  EXPECT_TRUE(Converged(both));
  EXPECT_SAME(TreeLeaves(both.value), {Array(0.0F), F32({19.739209, 5.0132565})}, 1e-5);
  const auto turn = [](const Array& x) { return Exp(plax::Complex(-x, x)); };
  EXPECT_SAME(solve::Quad(turn, Array(0.0), kEndless).value, plax::Complex(Array(0.5), Array(0.5)),
              1e-9);
  const auto slice = [](const Array& x) {
    return solve::Quad([&](const Array& y) { return x * y; }, 0, x).value;
  };
  EXPECT_SAME(solve::Quad(slice, Array(0.0), 2).value, Array(2.0), 1e-9);
  EXPECT_ERROR(solve::Quad(Sin, F64({0, 1}), 2), "must be real scalars");
  EXPECT_ERROR(solve::Quad(Sin, 0, 1, {.rtol = -1}), "must not be negative");
}

}  // namespace
}  // namespace tenzr::test
