// SPDX-License-Identifier: Apache-2.0
// Roots, fits and minima, and the derivatives of their implicit functions.

#include <numbers>

#include "solve/helpers.h"
#include "tenzr/optim/lbfgs.h"

namespace tenzr::test {
namespace {

Array Cubic(const Array& p) {
  const auto f = [&](const Array& x) { return x * x * x + 0.3 * Flip(x) - p; };
  return solve::Root(f, F64({1, 1})).value;
}

TEST(Root, PassesTwoOrdersEverywhere) { ExpectTwoOrdersEverywhere(Cubic, F64({2, 3})); }

TEST(Root, HasADerivativeEvenWhenTheGuessIsTheRoot) {
  const auto root = [](const Array& a) {
    return solve::Root([&](const Array& x) { return x * x - a; }, Array(2.0)).value;
  };
  EXPECT_SAME(Grad(root)(Array(4.0)), Array(0.25), 1e-14);
  EXPECT_SAME(Jit(Vmap(Grad(root)))(F64({4, 9, -1})), F64({0.25, 1.0 / 6, kNan}), 1e-12);
}

TEST(Root, SearchesAlongTheLineAndKnowsAFailure) {
  const auto far = solve::Root([](const Array& x) { return Atan(x); }, Array(30.0));
  EXPECT_TRUE(far.converged.Item<bool>());
  EXPECT_SAME(far.value, Array(0.0), 1e-10);
  EXPECT_FALSE(
      solve::Root([](const Array& x) { return x * x + 1; }, Array(3.0)).converged.Item<bool>());
  EXPECT_FALSE(
      solve::Root([](const Array& x) { return Sqrt(x); }, Array(-1.0)).converged.Item<bool>());
  EXPECT_ERROR(solve::Root([](const Array& x) { return Sum(x); }, F64({1, 2})),
               "1 equations for 2");
}

// The residuals at the minimum are not zero, so Gauss and Newton's matrix would give wrong slopes.
TEST(Root, ShootsAndFitsThroughAnOde) {
  const auto miss = [](const Array& speed) {
    const auto swing = [](const Array&, const Array& y) { return Stack({y[1], -Sin(y[0])}); };
    return solve::Ode(swing, Stack({Array(0.0), speed}), F64({0, 1})).value(-1, 0) - 0.5;
  };
  const auto shot = solve::Root(miss, Array(1.0));
  EXPECT_TRUE(Converged(shot));
  EXPECT_SAME(miss(shot.value), Array(0.0), 1e-10);
  const Array times = F64({0, 0.5, 1, 2, 3});
  const auto residuals = [&](const Array& p) {
    const auto decay = [&](const Array&, const Array& y) { return -p[0] * y; };
    return solve::Ode(decay, p[1], times).value - 2 * Exp(-0.7 * times);
  };
  const auto fit = solve::LeastSquares(residuals, F64({1, 1}));
  EXPECT_TRUE(Converged(fit));
  ExpectRelative(fit.value, F64({0.7, 2}), 1e-5);
}

TEST(LeastSquares, PassesTwoOrdersEverywhere) {
  const auto fit = [](const Array& data) {
    const auto residuals = [&](const Array& p) { return p[0] * Exp(p[1] * F64({0, 1, 2})) - data; };
    return solve::LeastSquares(residuals, F64({1, 0}), {.tolerance = 1e-14}).value;
  };
  ExpectTwoOrdersEverywhere(fit, F64({2, 0.8, 0.9}));
}

TEST(LeastSquares, AgreesWithLstsqAndFailsWithoutSteps) {
  std::mt19937_64 engine(1);
  const Array a = RandomArray(engine, {6, 3}, DType::kFloat64),
              b = RandomArray(engine, {6}, a.dtype());
  const auto fit = [&](const Array& side, Int steps) {
    return solve::LeastSquares([&](const Array& x) { return Matmul(a, x) - side; }, F64({0, 0, 0}),
                               {.max_steps = steps});
  };
  EXPECT_SAME(fit(b, 100).value, Matmul(linalg::Pinv(a), b), 1e-9);
  EXPECT_FALSE(fit(b, 0).converged.Item<bool>());
  EXPECT_TRUE(IsAllNan(Grad([&](const Array& side) { return Sum(fit(side, 0).value); })(b)));
}

TEST(CustomRoot, DoesNotDifferentiateTheSolver) {
  const auto root = [](const Array& a) {
    const auto bisect = [](const auto& f, const Array& guess) {
      const auto halve = [&](const Array&, const std::pair<Array, Array>& ends) {
        const Array middle = (ends.first + ends.second) / 2, is_high = f(middle) > 0;
        return std::pair{Where(is_high, ends.first, middle), Where(is_high, middle, ends.second)};
      };
      return For(0, 60, halve, std::pair{0 * guess, guess}).first;
    };
    return CustomRoot([&](const Array& x) { return x * x - a; }, Array(4.0), bisect);
  };
  EXPECT_SAME(Grad(Grad(root))(Array(4.0)), Array(-1.0 / 32), 1e-12);
  ExpectTwoOrdersEverywhere(root, Array(2.0));
}

TEST(CustomRoot, HasNoDerivativeWhereItsSolverMissed) {
  const auto slopes = [](double found, const CustomRootOptions& options) {
    const auto root = [&](const Array& a) {
      return CustomRoot([&](const Array& x) { return x * x - a; }, Array(1.0),
                        [&](const auto&, const Array&) { return Array(found); }, options);
    };
    return Stack({Grad(root)(Array(4.0)), Jit(JacFwd(root))(Array(4.0))});
  };
  EXPECT_SAME(slopes(2.001, {}), F64({0.25, 0.25}), 1e-3);
  EXPECT_TRUE(IsAllNan(slopes(2.003, {})));
  EXPECT_TRUE(IsAllNan(slopes(2.001, {.tolerance = 1e-4})));
  EXPECT_SAME(slopes(2.5, {.tolerance = INFINITY}), F64({0.2, 0.2}), 1e-15);
  EXPECT_ERROR(slopes(2, {.tolerance = -1}), "must not be negative");
}

TEST(CustomRoot, KnowsARootAtZeroFromAPole) {
  const auto slope = [](double found) {
    return Grad([&](const Array& a) {
      return CustomRoot([&](const Array& x) { return Tan(x) - a; }, Array(1.0),
                        [&](const auto&, const Array&) { return Array(found); });
    })(Array(0.0));
  };
  for (const double found : {0.0, 1e-18, -1e-9}) EXPECT_SAME(slope(found), Array(1.0), 1e-12);
  EXPECT_TRUE(IsAllNan(slope(std::numbers::pi / 2)));
}

class Bounded : public EveryMode {};
RUN_IN_EVERY_MODE(Bounded);

// The rate is held at its upper bound, and the height is the best for that rate.
TEST_P(Bounded, HasDerivativesForTheDataAndTheBounds) {
  const Array t = F64({0, 1, 2});
  const auto fit = [&](const Array& p) {
    const auto residuals = [&](const Array& x) { return x[0] * Exp(x[1] * t) - p[Slice{1}]; };
    return solve::LeastSquaresWithin(residuals, F64({1, 5}), Array(-kInf),
                                     Stack({Array(kInf), p[0]}))
        .value;
  };
  const auto exact = [&](const Array& p) {
    const Array shape = Exp(p[0] * t);
    return Stack({Sum(shape * p[Slice{1}]) / Sum(shape * shape), p[0]});
  };
  const Array p = F64({0.3, 1, 2, 4.5}), both = Stack({p, F64({-0.2, 2, 2, 3})});
  const auto all = [](const auto& f) -> Function {
    return [=](const Arrays& x) {
      return Arrays{Vmap(f)(x[0]), JacFwd(f)(x[0][0]), JacRev(f)(x[0][1])};
    };
  };
  EXPECT_SAME(RunIn(GetParam(), all(fit), {both}), all(exact)({both}), 1e-9);
  EXPECT_SAME(Hessian(fit)(p), Hessian(exact)(p), 1e-8);
}

// At the minimum of a convex problem, each slope vanishes or points out of the box.
TEST(LeastSquaresWithin, MeetsTheConditionsOfOptimalityAndStaysInside) {
  const auto fit = Jit([](const Array& a, const Array& b, const Array& lower, const Array& upper) {
    const auto residuals = [&](const Array& x) {
      return Where(All((x >= lower) & (x <= upper)), Matmul(a, x) - b, kNan);
    };
    return solve::LeastSquaresWithin(residuals, ZerosLike(lower), lower, upper);
  });
  std::mt19937_64 engine(3);
  const auto any = [&](const Shape& shape) { return RandomArray(engine, shape, DType::kFloat64); };
  for (int i = 0; i < 200; ++i) {
    const Array a = any({8, 5}) + (i % 4) * 30 * any({8, 1}), b = 3 * any({8}), lower = any({5});
    const Array upper = lower + Relu(any({5}) + 0.8);
    const auto [x, converged, steps] = fit(a, b, lower, upper);
    const Array slope = Matmul(Matmul(a, x) - b, a);
    ASSERT_TRUE(converged.Item<bool>()) << i;
    EXPECT_SAME(Clip(x - slope, lower, upper), x, 1e-7) << i;
  }
}

TEST(LeastSquaresWithin, TakesAnInfiniteSlopeOnABound) {
  for (const auto& [guess, root] : {std::pair{1.0, -1.0}, {1.0, 0.01}, {0.0, 2.0}}) {
    const auto result =
        solve::LeastSquaresWithin([&, root = root](const Array& x) { return Sqrt(x) - root; },
                                  Array(guess), Array(0.0), Array(9.0));
    EXPECT_TRUE(Converged(result)) << root;
    ExpectRelative(result.value, Array(root > 0 ? root * root : 0), 1e-9);
  }
}

TEST(LeastSquaresWithin, NamesWhatIsWrong) {
  const auto fit = [](const Array& lower) {
    return solve::LeastSquaresWithin([](const Array& x) { return x; }, F64({1, 2}), lower,
                                     Array(3.0));
  };
  EXPECT_ERROR(fit(F64({0, 4})), "at most its upper bound");
  EXPECT_ERROR(fit(Array::Zeros({2, 2})), "does not fit its unknown");
  EXPECT_FALSE(Converged(Jit(fit)(F64({0, 4}))));
}

TEST(Minimize, PassesTwoOrdersEverywhere) {
  const auto minimum = [](const Array& p, Int steps) {
    const auto loss = [&](const Array& x) { return Sum(Cosh(x) - p * x) + 0.2 * x[0] * x[1]; };
    const optim::Lbfgs lbfgs = {.max_steps = steps, .tolerance = 1e-13};
    const auto [x, state] = lbfgs.Minimize(F64({0, 0}), loss);
    return Concatenate({x, ExpandDims(state.loss, 0)});
  };
  const Array p = F64({0.5, -1});
  ExpectTwoOrdersEverywhere([&](const Array& at) { return minimum(at, 100); }, p);
  EXPECT_TRUE(IsAllNan(JacFwd([&](const Array& at) { return minimum(at, 1); })(p)));
}

TEST(Root, IsNotFooledByTheScaleOfAFunction) {
  EXPECT_FALSE(solve::Root([](const Array& x) { return 1e-12 * (x * x + 1); }, Array(3.0))
                   .converged.Item<bool>());
  EXPECT_SAME(solve::Root([](const Array& x) { return 1e-19 * (Exp(x) - 2); }, Array(-30.0)).value,
              Log(Array(2.0)), 1e-9);
}

TEST(LeastSquares, FitsASmallUnknownBesideALargeOne) {
  const auto residuals = [](const Array& x) {
    return Stack({x[0] - 1e6, Exp(x[1]) - 2, x[1] - 1});
  };
  EXPECT_NEAR(solve::LeastSquares(residuals, F32({1e6, 3})).value[1].Item<double>(), 0.7503, 1e-3);
}

TEST(Minimize, HasNoDerivativeAfterALossOfNan) {
  const auto minimum = [](const Array& a) {
    return optim::Lbfgs()
        .Minimize(Array(-1.0), [&](const Array& x) { return Square(x - a) - Log(x); })
        .first;
  };
  EXPECT_TRUE(IsNan(Grad(minimum)(Array(2.0))).Item<bool>());
}

}  // namespace
}  // namespace tenzr::test
