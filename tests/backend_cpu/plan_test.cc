// SPDX-License-Identifier: Apache-2.0
// What the compiler fuses, stores, copies and calls.

#include "backend_cpu/helpers.h"
#include "kernels/parallel.h"

namespace tenzr::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// Each thread has a tile of scratch memory.
int64_t TileBudget() { return kernels::NumThreads() * int64_t{256 << 10}; }

TEST(Grouping, ViewsAndSeveralResultsShareOneLoop) {
  const Function f = [](const Arrays& x) {
    const Array e = Exp(Flip(x[0], 1) + x[1]);
    return Arrays{e * 2, Tanh(e), Sum(e, 1)};
  };
  const Arrays in = {Random({20, 30}), Random({30})};
  EXPECT_EQ(Count(PlanOf(f, in), "for "), 1);
  EXPECT_EQ(Count(PlanOf(f, in), "exp("), 1);
  EXPECT_EQ(TempBytes(f, in), 0);
  ExpectAgrees(f, in, 1e-5);
}

TEST(Grouping, ChainsOfRowReductionsRunByTiles) {
  const auto loss = [](const Array& x) {
    const Array e = Exp(x - Mean(x, 1, {.keepdims = true}));
    return Sum(Square(e / Sum(e, 1, {.keepdims = true})));
  };
  const Function f = [&](const Arrays& x) { return Arrays{Grad(loss)(x[0])}; };
  const Arrays in = {Random({2051, 517})};
  EXPECT_EQ(Count(PlanOf(f, in), "tile="), 1);
  EXPECT_LT(TempBytes(f, in), TileBudget());
  ExpectAgrees(f, in, 1e-6);
}

TEST(Grouping, PairwiseForcesNeverHoldAllPairs) {
  const auto energy = [](const Array& x) {
    return Sum(Rsqrt(Sum(Square(ExpandDims(x, 1) - x), -1) + 1));
  };
  const Function f = [&](const Arrays& x) { return Arrays{Grad(energy)(x[0]) / 1000}; };
  const Arrays in = {Random({1001, 3})};
  EXPECT_LT(TempBytes(f, in), TileBudget());
  EXPECT_THAT(PlanOf(f, in), Not(HasSubstr("< 3 ")));
  ExpectAgrees(f, in, 1e-5);
}

TEST(Grouping, CheapValuesAreComputedAgainAndCostlyOnesAreNot) {
  const auto used_twice = [](Array (*g)(const Array&)) -> Function {
    return [g](const Arrays& x) {
      const Array y = g(x[0]);
      return Arrays{y - Sum(y)};
    };
  };
  const Arrays in = {Random({1000})};
  EXPECT_LT(TempBytes(used_twice(Abs), in), 4000);
  EXPECT_EQ(Count(PlanOf(used_twice(Exp), in), "exp("), 1);
}

TEST(Grouping, TinyProductsBecomeScalars) {
  const Function f = [](const Arrays& x) {
    return Arrays{Matmul(Matmul(x[0], x[0]), Transpose(x[0]))};
  };
  const Arrays in = {Random({4, 4})};
  EXPECT_THAT(PlanOf(f, in), Not(testing::AnyOf(HasSubstr("for "), HasSubstr("call"))));
  ExpectAgrees(f, in, 1e-6);
}

TEST(Grouping, TransposesFoldIntoLargeProducts) {
  const Function f = [](const Arrays& x) {
    return Arrays{Transpose(Matmul(Transpose(x[0]), x[1]))};
  };
  for (const int k : {30, 700}) {
    const Arrays in = {Random({k, 70}), Random({k, 90})};
    EXPECT_THAT(PlanOf(f, in), Not(HasSubstr("kernel")));
    ExpectAgrees(f, in, 1e-4);
  }
}

TEST(Grouping, TopKSortsOnlyWhatItKeeps) {
  const Function f = [](const Arrays& x) {
    const auto [values, positions] = TopK(x[0], 5);
    return Arrays{values, positions};
  };
  const Arrays in = {Random({3, 400}, DType::kInt32, 0, 100)};
  EXPECT_THAT(PlanOf(f, in), HasSubstr("sort first=5"));
  ExpectAgrees(f, in);
}

TEST(Memory, TheArenaIsReusedByLifetime) {
  const Function f = [](Arrays x) {
    for (int i = 0; i < 20; ++i) x[0] = Matmul(x[0], x[0]);
    return x;
  };
  EXPECT_LT(TempBytes(f, {Random({64, 64})}), 3 * 64 * 64 * 4);
}

TEST(Memory, LoopsUpdateRowsInPlace) {
  const auto add_previous = [](const Array& i, const Array& x) {
    return x.At(i).Set(x[i - 1] + x[i]);
  };
  const auto when_odd = [&](const Array& i, const Array& x) {
    return Cond(i % 2 == 1, add_previous, [](const Array&, const Array& y) { return y; }, i, x);
  };
  for (const std::function<Array(Array, Array)>& body :
       {std::function<Array(Array, Array)>(add_previous), {when_odd}}) {
    const Function f = [&](const Arrays& x) { return Arrays{For(1, 300, body, x[0])}; };
    const Arrays in = {Random({300, 20})};
    // The result is the only buffer that could hold the array.
    EXPECT_LT(TempBytes(f, in), 1000);
    ExpectAgrees(f, in);
  }
}

TEST(Memory, AStencilAlternatesBetweenTwoBuffers) {
  for (const int steps : {4, 5}) {
    const Function f = [&](const Arrays& x) {
      return Arrays{
          For(0, steps, [](const Array&, const Array& u) { return u + Flip(u, 0) / 3; }, x[0])};
    };
    const Arrays in = {Random({1000})};
    EXPECT_THAT(PlanOf(f, in), HasSubstr("swap"));
    ExpectAgrees(f, in);
  }
}

TEST(Memory, CarriesMayChangePlaces) {
  const auto body = [](const Array& i, const Arrays& s) {
    return Arrays{s[1], s[0].At(i).Add(1), s[0], s[2] + s[3]};
  };
  for (const int size : {3, 500}) {
    ExpectAgrees([&](const Arrays& x) { return For(0, 3, body, x); },
                 {Random({size}), Random({size}), Random({size}), Random({size})});
  }
}

TEST(Code, EqualLoopsAreCompiledOnce) {
  const Function f = [](Arrays x) {
    for (Array& leaf : x) leaf = leaf * 3;
    return x;
  };
  const std::string code = backend::cpu::Show(
      Trace(f, Arrays{Random({99}), Random({9, 11}), Random({99})}), backend::cpu::Stage::kLlvm);
  EXPECT_EQ(Count(code, "define "), 2);
}

}  // namespace
}  // namespace tenzr::test
