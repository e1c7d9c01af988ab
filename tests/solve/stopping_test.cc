// SPDX-License-Identifier: Apache-2.0
// Root and LeastSquares on inputs that invite a wrong success.

#include <numbers>

#include "solve/helpers.h"

namespace tenzr::test {
namespace {

using Map = std::function<Array(const Array&)>;
constexpr double kHalfPi = std::numbers::pi / 2;

class Stopping : public EveryMode {
 protected:
  solve::Result<Array> RootOf(const Map& f, const Array& guess) const {
    return Run([&](const Array& x) { return solve::Root(f, x); }, guess);
  }
  solve::Result<Array> FitOf(const Map& f, const Array& guess) const {
    return Run([&](const Array& x) { return solve::LeastSquares(f, x); }, guess);
  }
};
RUN_IN_EVERY_MODE(Stopping);

void ExpectFound(const solve::Result<Array>& result, const Array& expected,
                 double tolerance = 1e-9) {
  EXPECT_TRUE(Converged(result)) << result.value << " for " << expected;
  ExpectRelative(result.value, expected, tolerance);
}

TEST_P(Stopping, ARootIsARootAfterAFlatStartOrAPole) {
  const auto flat = RootOf([](auto x) { return Sin(x) - 0.5; }, Array(kHalfPi));
  EXPECT_TRUE(Converged(flat));
  EXPECT_SAME(Sin(flat.value), Array(0.5), 1e-10);
  EXPECT_FALSE(Converged(RootOf([](auto x) { return Tan(x) - 1; }, Array(kHalfPi))));
  EXPECT_FALSE(Converged(RootOf([](auto x) { return Sin(x) + 2; }, Array(kHalfPi))));
  EXPECT_FALSE(Converged(RootOf([](auto x) { return Sin(x) + 1.1; }, Array(1e5F))));
}

TEST_P(Stopping, AnOverflowingSlopeOrAnUnderflowingResidualIsNoRoot) {
  const auto steep = RootOf([](auto x) { return 1 / x - 3; }, Array(1e-20F));
  if (Converged(steep)) ExpectFound(steep, Array(1.0F / 3), 1e-6);
  const auto flat = RootOf([](auto x) { return Exp(-x); }, Array(0.0F));
  EXPECT_FALSE(Converged(flat)) << flat.value;
  ExpectFound(RootOf([](auto x) { return Sqrt(x - 1); }, Array(1.0)), Array(1.0));
}

TEST_P(Stopping, ATinyRootIsNotZero) {
  ExpectFound(RootOf([](auto x) { return x * x - 1e-24; }, Array(1.0)), Array(1e-12));
}

TEST_P(Stopping, FitsALineThroughDatesAndAStiffPair) {
  const Array t = 1.7e9 + F64({0, 50, 100});
  const auto line = [&](const Array& p) { return p[0] * t + p[1] - F64({5, 105, 205}); };
  ExpectFound(FitOf(line, F64({1, 1})), F64({2, 5 - 3.4e9}), 1e-7);
  const auto pair = [](const Array& p) { return Stack({1e6 * (p[0] - p[1]), p[0] - 1, p[1] - 3}); };
  ExpectFound(FitOf(pair, F64({10, 10})), F64({2, 2}));
}

TEST_P(Stopping, FitsATinyAmplitudeAndLeavesASaddle) {
  const Array t = Array::Linspace(-2, 2, 21, DType::kFloat64);
  const auto against = [&](const Map& model, const Array& truth, const Array& guess) {
    auto result = FitOf([&](const Array& p) { return model(p) - model(truth); }, guess);
    result.value = Abs(result.value);
    ExpectFound(result, truth);
  };
  against([&](auto p) { return p[0] * Exp(-Square(t / p[1])); }, F64({3e-13, 0.7}), F64({1, 1}));
  against([&](auto p) { return p[0] * Tanh(p[1] * t); }, F64({2, 1}), F64({0, 0}));
}

TEST(Root, FailsWhereThereIsNone) {
  const std::vector<std::pair<Map, double>> cases = {
      {[](auto x) { return x * x + 1e-24; }, 1},
      {[](auto x) { return Square(x - 1e12) + 1; }, 1e12 + 100},
      {[](auto x) { return Exp(-x); }, 0},
      {[](auto x) { return Tanh(x) - 1; }, 0},
      {[](auto x) { return 1 / (x - 1); }, 1 + 1e-15},
      {[](auto x) { return x - 1 + Where(x < 1, -1e-6, OnesLike(x)); }, 3},
      {[](auto x) { return Cos(x) + 1.5; }, 1e17},
  };
  for (const auto& [f, guess] : cases) {
    const auto result = solve::Root(f, Array(guess));
    EXPECT_FALSE(Converged(result)) << result.value << " from " << guess;
  }
}

TEST(Root, EndsAtMultipleRootsAndInNoise) {
  const std::vector<std::tuple<Map, double, double>> cases = {
      {[](auto x) { return x * x; }, 0, 0},
      {[](auto x) { return Pow(x, 5); }, 0, 0},
      {[](auto x) { return Pow(x - 1, 3); }, 1, 1e-14},
      {[](auto x) { return Square(x * x - 2); }, std::numbers::sqrt2, 1e-14},
      {[](auto x) { return 1 - Cos(x / 2); }, 0, 1e-7},
      {[](auto x) { return Exp(x) - 1 - 1e-7; }, std::log1p(1e-7), 1e-15},
      {[](auto x) { return (x + 1e4) - 1e4 - 0.3; }, 0.3, 1e-11},
      {[](auto x) { return x - 1e30; }, 1e30, 1e-15},
      {Relu, 0, 0},
  };
  for (const auto& [f, root, tolerance] : cases) {
    const auto result = solve::Root(f, Array(3.0));
    EXPECT_TRUE(Converged(result)) << result.value << " for " << root;
    EXPECT_SAME(result.value, Array(root), tolerance);
  }
}

TEST(LeastSquares, KnowsAMinimumFromAnyOtherLevelPoint) {
  const auto least = [](const Map& f, const Array& guess) {
    const auto result = solve::LeastSquares(f, guess);
    return Converged(result) ? Sum(Square(f(result.value))).Item<double>() : -1;
  };
  // A maximum at which J has full rank, saddles of higher order, an inflection, and a pole.
  EXPECT_NEAR(least([](auto x) { return Stack({x, 1 - x * x}); }, Array(0.0)), 0.75, 1e-12);
  EXPECT_NEAR(least([](auto x) { return Prod(x) - 1; }, F64({0, 0, 0})), 0, 1e-12);
  EXPECT_NEAR(least([](auto x) { return Prod(x) + 1; }, F64({0, 0, 0, 0})), 0, 1e-12);
  EXPECT_NEAR(least([](auto x) { return Pow(x, 3) + 1; }, Array(0.0)), 0, 1e-12);
  EXPECT_LT(least([](auto x) { return Tan(x) - 1; }, Array(kHalfPi)), 1e-20);
  // Minima at which J is singular.
  EXPECT_NEAR(least([](auto x) { return x * x + 1; }, Array(3.0)), 1, 1e-12);
  EXPECT_NEAR(least([](auto x) { return Pow(x, 4) + 1; }, Array(3.0)), 1, 1e-12);
  EXPECT_NEAR(least([](auto x) { return x[0] * x[1] - F64({1, 3}); }, F64({5, 1, 7})), 2, 1e-12);
  // Plateaus, where the model has underflowed or nearly so.
  const Array t = F64({1, 2, 3});
  for (const double rate : {100.0, 1000.0}) {
    const double cost = least([&](auto x) { return Exp(-x * t) - Exp(-t); }, Array(rate));
    EXPECT_LT(cost, 1e-20) << rate;
  }
}

TEST(LeastSquares, HasTheDerivativesOfAnIllConditionedFit) {
  const auto slope = [](const Array& data) {
    const auto line = [&](const Array& p) {
      return p[0] * (1.7e9 + F64({0, 50, 100})) + p[1] - data;
    };
    return solve::LeastSquares(line, F64({1, 1})).value[0];
  };
  EXPECT_SAME(Grad(slope)(F64({5, 106, 205})), F64({-0.01, 0, 0.01}), 1e-8);
}

struct Standard {
  Map f;
  Array start;
  Arrays solutions;  // Every root or local minimum.
  bool is_square = true;
};

std::vector<Standard> Standards() {
  const Array t = F64({1, 2, 3});
  return {
      {[](auto x) { return Stack({10 * (x[1] - x[0] * x[0]), 1 - x[0]}); },
       F64({-1.2, 1}),
       {F64({1, 1})}},
      {[](auto x) { return Stack({Sum(x * x) - 2, Exp(x[0] - 1) + Pow(x[1], 3) - 2}); },
       F64({1.5, 2}),
       {F64({1, 1}), F64({-0.7137474114864426, 1.2208868221896749})}},
      {[](auto x) { return Stack({x[0] + 10 * x[1], Square(x[0] - x[1])}); },
       F64({3, -1}),
       {F64({0, 0})}},
      {[](auto x) { return Stack({Sum(x * x) + 1, x[0] - x[1]}); }, F64({3, 1}), {}},
      {[=](auto x) { return x[0] * Exp(-x[1] * t) - 2 * Exp(-t / 2); },
       F64({1, 1}),
       {F64({2, 0.5})},
       false},
  };
}

// Each unknown gets its own unit and origin, and each residual its own unit. The answer is judged
// in the first units, to the resolution that the origin has left.
TEST(Rescaling, BringsNoWrongSuccess) {
  std::mt19937_64 engine(27);
  const auto powers = [&](const Shape& shape, double low, double high) {
    return Pow(10.0, RandomArray(engine, shape, DType::kFloat64, low, high));
  };
  int solvable = 0, solved = 0;
  for (const Standard& problem : Standards()) {
    for (const bool is_fit : {false, true}) {
      if (!(is_fit || problem.is_square)) continue;
      const auto run = Jit([&](const Array& unit, const Array& origin, const Array& weights) {
        const auto f = [&](const Array& x) { return weights * problem.f((x - origin) / unit); };
        const Array guess = origin + unit * problem.start;
        return is_fit ? solve::LeastSquares(f, guess) : solve::Root(f, guess);
      });
      const Arrays solutions =
          problem.solutions.empty() && is_fit ? Arrays{F64({0, 0})} : problem.solutions;
      for (int i = 0; i < 120; ++i) {
        const Array unit = powers({2}, -12, 12), shift = (i % 2) * powers({2}, 0, 12);
        const Shape each = problem.f(problem.start).shape();
        const Array weights = powers({}, -12, 12) * powers(each, 0, i % 3 * 6 + 1e-9);
        const auto result = run(unit, unit * shift, weights);
        solvable += solutions.empty() ? 0 : 1;
        if (!Converged(result)) continue;
        ++solved;
        const Array x = (result.value - unit * shift) / unit;
        const auto is_near = [&](const Array& solution) {
          return (Max(Abs(x - solution)) <= 1e-8 + 3e-14 * Max(shift)).Item<bool>();
        };
        EXPECT_TRUE(std::ranges::any_of(solutions, is_near))
            << x << " from " << problem.start << is_fit << " with " << shift << weights;
      }
    }
  }
  EXPECT_GT(solved, 0.8 * solvable);
}

}  // namespace
}  // namespace tenzr::test
