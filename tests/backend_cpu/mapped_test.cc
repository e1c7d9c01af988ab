// SPDX-License-Identifier: Apache-2.0
// Mapped programs: finding the batch, putting it last, and running it in chunks.

#include <gmock/gmock.h>

#include "backend_cpu/helpers.h"
#include "tenzr/tenzr.h"

namespace tenzr::test {
namespace {

constexpr DType kDoubles = DType::kFloat64;

// A chain of 12 links, which is too long to unroll.
Array EndOfChain(const Array& angles) {
  using Pose = std::pair<Array, Array>;
  const auto link = [](const Pose& pose, const Array& angle) {
    const Array turned =
        Matmul(pose.first, spatial::RotationExp(angle * Array::From<double>({0.6, 0, 0.8})));
    return std::pair{Pose{turned, pose.second + turned(Slice{}, 1)}, turned[0]};
  };
  const auto [end, rows] =
      Scan(link, Pose{Array::Eye(3, kDoubles), Array::Zeros({3}, kDoubles)}, angles);
  return end.second + Sum(rows, 0);
}

// Each example takes its own number of steps, and its own branch in each.
Array Wander(const Array& x) {
  const auto step = [](const Array& y) {
    const Array grown = While([](const Array& z) { return z < 1; },
                              [](const Array& z) { return 2 * z + 0.01; }, Abs(y[1]));
    return Cond(
        y[0] > y[2], [&] { return y + CumSum(Abs(y)) / 8 + grown; },
        [&] { return Roll(y, 1) * 1.25 + 0.5; });
  };
  return While([](const Array& y) { return Sum(Square(y)) < 1e4; }, step, x);
}

Array Tabled(const Array& x) {
  const auto step = [](const Array& i, const Array& y) {
    const Array matrix = Outer(y, y) + 2 * Array::Eye(12, kDoubles);
    const Array picked = Take(y, ArgSort(y)(Slice{0, 2}));
    return Flip(Tanh(linalg::Solve(matrix, y + 1))).At(ArgMax(y)).Add(Sum(picked)).At(i).Set(y[i]);
  };
  return For(0, 9, step, x);
}

Function Mapped(const std::function<Array(const Array&)>& f) {
  return [f](const Arrays& in) { return Arrays{Vmap(f)(in[0])}; };
}

std::vector<cpu::Subroutine> ChunksOf(const Function& f, const Arrays& inputs) {
  return CallsOf<cpu::Subroutine>(PlanOf(f, inputs).main);
}

TEST(Mapped, EachExampleGetsWhatItWouldAlone) {
  const std::function<Array(const Array&)> functions[] = {JacRev(EndOfChain), Wander, Tabled};
  for (const auto& f : functions) {
    const Array all = Random({75, 12}, kDoubles);
    const auto alone = Jit(f, {.backend = "interpreter"});
    Arrays expected;
    for (int64_t i = 0; i < 75; ++i) expected.push_back(alone(all[i]));
    for (const int64_t count : {3, 12, 75}) {
      const Arrays inputs = {all[Slice{0, count}]};
      EXPECT_SAME(RunPlan(Trace(Mapped(f), inputs), inputs, PlanOptions(3)),
                  Arrays{Stack(Part(expected, 0, count))}, 1e-11)
          << count;
    }
  }
}

TEST(Mapped, ABatchAsLongAsAnotherAxisStillBecomesRows) {
  const auto f = [](const Array& x) {
    Array y = x;
    for (int i = 0; i < 8; ++i) y = Sin(Matmul(Outer(y, x), y)) + Roll(y, 1);
    return y;
  };
  const auto blocks = StepsOf<cpu::Block>(PlanOf(Mapped(f), {Random({7, 7}, kDoubles)}).main);
  ASSERT_EQ(blocks.size(), 1);
  EXPECT_EQ(blocks[0].rows, 7);
}

TEST(Mapped, LoopsThatEndByExampleRunInChunks) {
  const auto chunks = ChunksOf(Mapped(Wander), {Random({1000, 3}, kDoubles)});
  ASSERT_EQ(chunks.size(), 1);
  EXPECT_EQ(chunks[0].rows, 1000);
  EXPECT_EQ(chunks[0].tasks, 2);
}

TEST(Mapped, AMeanDoesNotPartTheBackwardPassFromTheForwardOne) {
  const auto f = [](const Arrays& in) {
    const auto [loss, gradient] =
        ValueAndGrad([](const Array& x) { return Mean(Vmap(EndOfChain)(x)); })(in[0]);
    return Arrays{loss, gradient};
  };
  const Arrays inputs = {Random({5000, 12}, kDoubles)};
  EXPECT_EQ(ChunksOf(f, inputs).size(), 1);
  EXPECT_LT(TempBytes(f, inputs), 5000 * 12 * 9 * 8);
  ExpectAgrees(f, inputs, 1e-12);
}

TEST(Mapped, ChunksAreNotWorthRepeatingSharedWorkOrMovingLargeArrays) {
  const auto light = [](const Arrays& in) {
    const auto step = [](const Array& y, const Array& x) { return std::pair{0.9 * y + x, y}; };
    return Arrays{Scan(step, in[0][0], in[0]).second};
  };
  EXPECT_THAT(ChunksOf(light, {Random({300, 2000})}), testing::IsEmpty());
  const auto look_up = [](const Array& table) {
    const auto step = [&](const Array&, const Array& y) {
      return Take(table, Astype(y * 99, DType::kInt32));
    };
    return For(0, 20, step, table[0]);
  };
  EXPECT_THAT(ChunksOf(Mapped(look_up), {Random({500, 4000})}), testing::IsEmpty());
  const auto shared = [](const Arrays& in) {
    using State = std::pair<Array, Array>;
    const auto step = [&](const Array&, const State& now) {
      return State{Sin(now.first) * now.second[0] + 1, Tanh(Matmul(in[1], now.second))};
    };
    return Arrays{For(0, 100, step, State{in[0], in[1][0]}).first};
  };
  EXPECT_THAT(ChunksOf(shared, {Random({2000}), Random({200, 200})}), testing::IsEmpty());
}

// Collectives reach the compiler as such ops, and every rank must make them in one order.
TEST(Mapped, UsersOpsKeepTheirOrderAroundChunks) {
  static std::string order;
  for (const std::string name : {"after_chunks", "independent"}) {
    const auto compute = [name](const std::vector<InputView>& in, const OutputView& out) {
      order += name[0];
      out.As<double>()[0] = in[0].As<double>()[0];
    };
    DefineOp(name).Category(OpCategory::kUnaryElementwise).Compute(compute).Register();
  }
  const auto f = [](const Arrays& in) {
    return Arrays{CustomOp("after_chunks", {Sum(Vmap(Wander)(in[0]))}),
                  CustomOp("independent", {in[1]})};
  };
  const Arrays inputs = {Random({1000, 3}, kDoubles), Random({}, kDoubles)};
  ASSERT_EQ(ChunksOf(f, inputs).size(), 1);
  RunPlan(Trace(f, inputs), inputs, PlanOptions());
  EXPECT_EQ(order, "ai");
}

// These look like mapped loops, but what a row becomes depends on the others.
TEST(Mapped, LoopsThatMixTheirRowsStayWhole) {
  const auto is_small = [](const Array& x) { return Sum(x, 1) < 50; };
  const auto mask = [&](const Array& x) { return ExpandDims(is_small(x), 1); };
  const auto grown = [](const Array& x) { return x * 1.01 + Abs(Sin(CumSum(x, 1))) + Abs(Cos(x)); };
  const std::function<Array(const Array&)> steps[] = {
      grown,
      [&](const Array& x) { return Where(mask(x), grown(x), x + 1); },
      [&](const Array& x) { return Where(ExpandDims(Sum(x, 1) < 60, 1), grown(x), x); },
      [&](const Array& x) { return Where(mask(x), grown(x) + Any(Sum(x, 1) > 49), x); },
      [&](const Array& x) { return Where(mask(x), grown(x) + x[ArgMax(is_small(x))] / 9, x); },
      [&](const Array& x) {
        const Array mixed = Where(x > 5, x, x[ArgMax(is_small(x))]);
        return Where(mask(x), grown(x) + Where(x > 5, Flip(mixed, 1), x) / 9, x);
      }};
  const Arrays inputs = {Random({300, 3}, kDoubles, 0, 16)};
  const auto looped = [&](const auto& step) -> Function {
    return [=](const Arrays& in) {
      return Arrays{While([&](const Array& x) { return Any(is_small(x)); }, step, in[0])};
    };
  };
  for (const auto& step : steps) {
    EXPECT_THAT(ChunksOf(looped(step), inputs), testing::IsEmpty());
    ExpectAgrees(looped(step), inputs, 1e-9);
  }
  // This is how JAX maps a loop.
  const Function masked = looped([&](const Array& x) { return Where(mask(x), grown(x), x); });
  EXPECT_EQ(ChunksOf(masked, inputs).size(), 1);
  ExpectAgrees(masked, inputs, 1e-9);
}

TEST(Mapped, ManySmallMatricesAreDecomposedAcrossTheBatch) {
  const auto f = [](const Arrays& in) {
    const auto [values, vectors] = linalg::Eigh(in[0] + SwapAxes(in[0], 1, 2));
    return Arrays{values, vectors, linalg::Svdvals(in[0])};
  };
  const Arrays inputs = {Random({500, 3, 3}, kDoubles).At(7, 0, 0).Set(NAN).At(8).Set(0)};
  EXPECT_THAT(CallsOf<cpu::Factorize>(PlanOf(f, inputs).main), testing::IsEmpty());
  ExpectAgrees(f, inputs, 1e-11);
}

TEST(Mapped, TheRightSidesOfASmallSolveAreRows) {
  const auto f = [](const Arrays& in) {
    return Arrays{plax::TriangularSolve(in[0], in[1]),
                  plax::TriangularSolve(in[0], SwapAxes(in[1], 1, 2), {.left_side = false})};
  };
  const Arrays inputs = {Random({2, 5, 5}, kDoubles, 1, 2), Random({2, 5, 1001}, kDoubles)};
  EXPECT_THAT(CallsOf<cpu::Factorize>(PlanOf(f, inputs).main), testing::IsEmpty());
  ExpectAgrees(f, inputs, 1e-12);
}

TEST(Mapped, AProductWithItsBatchLastIsNotPacked) {
  const auto f = [](const Arrays& in) { return Arrays{Einsum("ikb,kjb->ijb", in[0], in[1])}; };
  const Arrays inputs = {Random({40, 50, 33}), Random({50, 9, 33})};
  EXPECT_EQ(TempBytes(f, inputs), 0);
  ExpectAgrees(f, inputs, 1e-5);
  // Only one of the three arrays has it last.
  for (const std::string form : {"bik,kjb->bij", "kbi,kbj->ijb"}) {
    const auto g = [&](const Arrays& in) { return Arrays{Einsum(form, in[0], in[1])}; };
    ExpectAgrees(g,
                 form[0] == 'b' ? Arrays{Random({17, 7, 60}), Random({60, 70, 17})}
                                : Arrays{Random({8, 15, 70}), Random({8, 15, 90})},
                 1e-5);
  }
}

}  // namespace
}  // namespace tenzr::test
