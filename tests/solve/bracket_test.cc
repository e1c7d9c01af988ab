// SPDX-License-Identifier: Apache-2.0
// Roots in brackets.

#include <numbers>

#include "solve/helpers.h"

namespace tenzr::test {
namespace {

using Map = std::function<Array(const Array&)>;

class Brackets : public EveryMode {};
RUN_IN_EVERY_MODE(Brackets);

TEST_P(Brackets, FailOneByOne) {
  const auto roots = [](const Array& a) {
    return solve::RootBetween([&](const Array& x) { return x * x - a; }, 0, 3);
  };
  const auto values = [&](const Array& a) { return roots(a).value; };
  const auto all = [&](const Array& a) {
    return Arrays{values(a)[Slice{.stop = 3}], roots(a).converged,
                  Grad([&](const Array& b) { return Sum(values(b)); })(a),
                  Jvp(values, a, OnesLike(a)).second, Vmap(Grad(Grad(values)))(a)};
  };
  const Array a = F64({2, 9, 1e-4, 16, kNan}), root = Sqrt(F64({2, 9, 1e-4, kNan, kNan}));
  EXPECT_SAME(
      Run(all, a),
      {root[Slice{.stop = 3}], IsFinite(root), 0.5 / root, 0.5 / root, -0.25 / Pow(root, 3)}, 1e-9);
}

TEST(RootBetween, FindsHardRoots) {
  const double inf = kInf;
  const std::vector<std::tuple<Map, double, double, double>> cases = {
      {[](auto x) { return Pow(x, 3); }, -1, 2, 0},
      {[](auto x) { return Sin(x); }, 2, -1, 0},
      {[](auto x) { return Pow(x - 1, 9); }, 0, 3, 1},
      {[](auto x) { return Cbrt(x - 0.3); }, 0, 1, 0.3},
      {[](auto x) { return x * x - 1e-200; }, 0, 1e100, 1e-100},
      {[](auto x) { return Log(x) - 100; }, 0, inf, std::exp(100)},
      {[](auto x) { return Exp(x) - 2; }, -inf, inf, std::numbers::ln2},
      {[](auto x) { return Tanh(1e6 * (x - 0.3)); }, -5, 5, 0.3},
      {[](auto x) { return x - 1e-14; }, 0, 1, 1e-14},
  };
  for (const auto& [f, lower, upper, root] : cases) {
    const auto result = solve::RootBetween(f, Array(lower), upper);
    EXPECT_TRUE(Converged(result)) << root;
    ExpectRelative(result.value, Array(root), 1e-10);
  }
  const auto dated =
      solve::RootBetween([](const Array& x) { return Cos(x - 1.7e9); }, Array(1.7e9), 1.7e9 + 3);
  EXPECT_SAME(dated.value - 1.7e9, Array(std::numbers::pi / 2), 2e-6);
}

TEST(RootBetween, EndsInRoundingNoiseAndAtALooseTolerance) {
  const auto rate =
      solve::RootBetween([](const Array& x) { return Pow(1 + x, 30) - 1.0000001; }, Array(0.0), 2);
  EXPECT_TRUE(Converged(rate));
  ExpectRelative(rate.value, Array(1e-7 / 30), 1e-6);
  const auto bump = [](const Array& x) { return (x - 1.2) * Exp(-100 * Square(x - 1.2)); };
  EXPECT_TRUE(Converged(solve::RootBetween(bump, Array(1.0), 2, {.tolerance = 1e-3})));
}

// There are enough roots for the slow ones to be gathered twice. Some have no sign change, and some
// are too small for the usual steps.
TEST_P(Brackets, GiveTheSameRootsWhenTheSlowOnesAreGathered) {
  const Array powers = Reshape(F64({1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 7}), {12, 1});
  const Array roots =
      Concatenate({F64({4, 1e-20}), Array::Linspace(0.01, 2.9, 2998, DType::kFloat64)});
  const auto solved = [&](bool is_elementwise) {
    return [&, is_elementwise](const Array& r) {
      const auto f = [&](const Array& x) {
        const Array y = Pow(x, powers) - Pow(r, powers);
        return is_elementwise ? y : Transpose(Transpose(y));
      };
      const auto result = solve::RootBetween(f, 0, 3);
      return Arrays{Where(result.converged, result.value, kNan)};
    };
  };
  const Array expected = BroadcastTo(Where(roots < 3, roots, kNan), {12, 3000});
  for (const bool is_elementwise : {true, false})
    EXPECT_SAME(Run(solved(is_elementwise), roots)[0] / roots, expected / roots, 1e-9);
}

TEST(RootBetween, TakesNoPoleOrJumpForARoot) {
  const std::vector<Map> cases = {
      [](auto x) { return Tan(x); },
      [](auto x) { return 1 / (x - 1.25); },
      [](auto x) { return Sign(x - 1.3) + 0.5; },
      [](auto x) { return x - 1.3 + Where(x < 1.3, -0.01, OnesLike(x) / 100); },
      [](auto x) { return x * x + 1; },
      [](auto x) { return Where(Abs(x - 1.5) < 0.2, kNan, x - 1.5); }};
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    for (const Map& f : cases) {
      const auto result = solve::RootBetween(f, Array::Ones({}, dtype), 2);
      EXPECT_FALSE(Converged(result)) << result.value;
    }
  }
  EXPECT_ERROR(solve::RootBetween([](const Array& x) { return Sum(x); }, F64({0, 0}), 1),
               "must be elementwise");
}

}  // namespace
}  // namespace tenzr::test
