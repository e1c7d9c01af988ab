// SPDX-License-Identifier: Apache-2.0
// How large kernels are divided, on whole numbers that add exactly in any order.

#include <cmath>

#include "backend_cpu/helpers.h"
#include "kernels/naive.h"

namespace tenzr::test {
namespace {

int64_t CountNestsWithRows(const cpu::Plan& plan, int64_t rows) {
  return CountNests(
      plan, [&](const cpu::Nest& nest) { return nest.rank() > 0 && nest.extents[0] == rows; });
}

bool HasNonTemporalStore(const cpu::Nest& nest) {
  return std::ranges::any_of(nest.stores, &cpu::Store::is_non_temporal);
}

TEST(Accumulators, SumsOfRowsAndOfColumnsShareOneLoop) {
  const Function f = [](const Arrays& x) {
    const Array d = ExpandDims(x[0], 1) - x[1];
    const Array pull = Sum(d * d, -1, {.keepdims = true}) * d;
    return Arrays{Sum(pull, 0), Sum(pull, 1), Max(Sum(d * d, -1))};
  };
  for (const DType dtype : {DType::kFloat32, DType::kFloat64, DType::kInt32}) {
    const Arrays in = {Whole({517, 3}, dtype), Whole({301, 3}, dtype)};
    const cpu::Plan plan = PlanOf(f, in);
    EXPECT_EQ(CountNestsWithRows(plan, 517), 1);
    // No array of all pairs remains, and the points are read as three dense rows.
    EXPECT_EQ(CountLoads(plan, 517 * 301), 0);
    const auto has_stride = [](const cpu::Nest& nest, const cpu::Expr& expr) {
      return expr.kind == cpu::Expr::kLoad && nest.rank() == 2 && nest.extents[0] == 517 &&
             nest.exprs.Stride(expr.args[0], 1) > 1;
    };
    EXPECT_EQ(CountExprs(plan, has_stride), 0);
    ExpectAgrees(f, in);
  }
}

TEST(Accumulators, CostlyTermsWithAShortLastAxisAreNotStored) {
  const Function f = [](const Arrays& x) {
    const Array d = ExpandDims(x[0], 1) - x[0];
    const Array pull = Floor(Sum(d * d, -1, {.keepdims = true}) / 3) * d * d + d * 3;
    return Arrays{Sum(pull, 0), Sum(pull, 1)};
  };
  for (const int axes : {2, 3}) {
    const Arrays in = {Whole({400, axes})};
    EXPECT_EQ(CountLoads(PlanOf(f, in), 400 * 400 * axes), 0);
    ExpectAgrees(f, in);
  }
}

TEST(Accumulators, LongColumnsOfEveryKind) {
  const Function f = [](const Arrays& x) {
    return Arrays{Sum(x[0], 0), Sum(-(x[0] * x[0]), 0), Min(x[0], 0), Any(x[0] > 3, 0),
                  Sum(Transpose(x[0]), -1)};
  };
  for (const Shape& shape : {Shape{1031, 259}, Shape{130, 17000}, Shape{300, 2, 257}}) {
    ExpectAgrees(f, {Whole(shape)});
  }
  ExpectAgrees(f, {Whole({300, 400}, DType::kFloat16, 1)});
}

TEST(Accumulators, LongColumnsKeepTheirPrecisionAndTheSignOfZero) {
  const Function f = [](const Arrays& x) { return Arrays{Sum(x[0] * x[1], 0)}; };
  const Array ones = Array::Ones({256});
  const Array sums = RunIn("cpu", f, {Array::Full({40000, 1}, 0.1F), ones})[0];
  EXPECT_NEAR(sums[0].Item<float>(), 4000, 0.01);
  for (const int rows : {20, 4000}) {
    const Array zeros = RunIn("cpu", f, {Array::Full({rows, 1}, -0.0F), ones})[0];
    EXPECT_TRUE(std::signbit(zeros[0].Item<float>())) << rows;
  }
}

TEST(Accumulators, AMatrixIsReadInOrderAndNotCopiedWhicheverSideTheVectorIsOn) {
  const Function plain = [](const Arrays& x) { return Arrays{Matmul(x[0], x[1])}; };
  const Function flipped = [](const Arrays& x) { return Arrays{Matmul(x[0], Transpose(x[1]))}; };
  const Array matrix = Whole({700, 900});
  for (const auto& [f, size] : {std::pair{plain, 700}, {flipped, 900}}) {
    const Arrays in = {Whole({1, size}), matrix};
    const auto reads_in_order = [](const cpu::Nest& nest, const cpu::Expr& expr) {
      return expr.kind == cpu::Expr::kLoad && expr.factors[0] == 700 * 900 &&
             nest.exprs.Affine(expr.args[0], nest.rank()) == Ints{900, 1, 0};
    };
    EXPECT_EQ(CountExprs(PlanOf(f, in), reads_in_order), 1);
    EXPECT_LT(TempBytes(f, in), 2 * 24'000);
    ExpectAgrees(f, in);
  }
}

TEST(Rows, AShortBatchIsDividedWithTheNextAxis) {
  const Function f = [](const Arrays& x) {
    const Array y = (x[0] + x[1] - Max(x[0], -1, {.keepdims = true})) / 4;
    return Arrays{y * Sum(y, -1, {.keepdims = true})};
  };
  const Arrays in = {Whole({3, 700, 130}), Whole({700, 130})};
  EXPECT_GT(CountNestsWithRows(PlanOf(f, in), 2100), 0);
  EXPECT_EQ(CountTiledKernels(PlanOf(f, in)), 1);
  ExpectAgrees(f, in);
}

TEST(Rows, AreNotCutWhereOneReadsAnother) {
  const Function f = [](const Arrays& x) {
    const Array sums = Sum(x[0], -1, {.keepdims = true});
    return Arrays{x[0] * Flip(sums, 1), x[0] - Sum(x[0], 1, {.keepdims = true})};
  };
  for (const int batch : {2, 3, 9}) ExpectAgrees(f, {Whole({batch, 500, 130})});
}

TEST(Scatters, ThreadsKeepTheOrderOfUpdates) {
  const Function f = [](const Arrays& x) {
    const auto in_rows = Vmap([](const Array& row, const Array& at) { return row.At(at).Set(at); });
    const Array places = Astype(Abs(x[2]) * 99, DType::kInt32);
    return Arrays{x[0].At(x[1]).Add(x[2]), x[0].At(x[1]).Set(x[2]), in_rows(places, places)};
  };
  for (const int columns : {99, 1024}) {
    const Arrays in = {Random({50, columns}), Random({300}, DType::kInt32, -60, 60),
                       Random({300, columns})};
    for (const cpu::Kernel& kernel : StepsOf<cpu::Kernel>(PlanOf(f, in).main)) {
      const bool has_scatter = std::ranges::any_of(kernel.nests, &cpu::Nest::is_ordered);
      EXPECT_TRUE(kernel.tasks == 2 || !has_scatter || columns % 64 != 0);
    }
    ExpectAgrees(f, in);
  }
}

TEST(Rolls, FuseIntoTheirUsers) {
  const Function f = [](const Arrays& x) {
    Array total = x[0];
    for (const int axis : {0, 1}) total += Roll(x[0], 1, axis) * Roll(x[0] + 1, -2, axis);
    return Arrays{total};
  };
  for (const Shape& shape : {Shape{16, 17}, Shape{300, 259}, Shape{16, 5000}}) {
    EXPECT_EQ(TempBytes(f, {Whole(shape)}), 0);
    ExpectAgrees(f, {Whole(shape)});
  }
}

TEST(NonTemporalStores, OnlyResultsBeyondTheCacheGoPastIt) {
  const Function f = [](const Arrays& x) { return Arrays{ExpandDims(x[0], 1) + x[1]}; };
  EXPECT_EQ(CountNests(PlanOf(f, {Whole({100}), Whole({1024})}), HasNonTemporalStore), 0);
  EXPECT_EQ(CountNests(PlanOf(f, {Whole({8200}), Whole({1024})}), HasNonTemporalStore), 1);
  // These rows do not start on cache lines.
  EXPECT_EQ(CountNests(PlanOf(f, {Whole({1 << 17}), Whole({8200})}), HasNonTemporalStore), 0);
  ExpectAgrees(f, {Whole({8200}), Whole({1024})});
}

TEST(Lanes, TakeAndGiveInterleavedCoordinates) {
  const Function f = [](const Arrays& x) {
    Arrays parts = Unstack(x[0], 1);
    std::rotate(parts.begin(), parts.begin() + 1, parts.end());
    parts[0] = Where(parts[0] > parts[1], parts[0], parts[1] * parts[1]);
    return Arrays{Stack(parts, 1), Flatten(x[0])[Slice{.start = 1, .stop = -1, .step = 3}]};
  };
  for (const int axes : {2, 3, 4}) {
    for (const DType dtype : {DType::kFloat32, DType::kFloat64, DType::kInt8, DType::kBool}) {
      ExpectAgrees(f, {Whole({67 + axes, axes}, dtype)});
    }
  }
}

TEST(Loops, ProductsThatAreAddedToTheirStateAgree) {
  const Function f = [](const Arrays& x) {
    const auto step = [&](const Arrays& sums, const Array& rows) {
      const Array product = Matmul(Transpose(rows), x[0]);
      // The last sum's old value has another user.
      return std::pair{
          Arrays{sums[0] + Matmul(Transpose(x[0]), rows),
                 Transpose(Matmul(Transpose(rows), rows * 2)) + sums[1], sums[2] + product},
          Sum(sums[2])};
    };
    auto [sums, ys] = Scan(step, Arrays{x[2], x[2], x[2]}, x[1]);
    sums.insert(sums.end(), {ys, x[2] + Matmul(x[2], x[2])});
    return sums;
  };
  const Arrays in = {Whole({9, 37}), Whole({3, 9, 37}), Whole({37, 37})};
  ExpectAgrees(f, in);
}

TEST(Loops, InvariantWorkLeavesThem) {
  const Function f = [](const Arrays& x) {
    const auto step = [&](const Array& i, const Array& y) {
      return y + Matmul(x[0], x[0]) * (i + Sum(x[0]));
    };
    return Arrays{For(0, x[1], step, x[0])};
  };
  for (const int steps : {0, 3}) {
    const Arrays in = {Whole({40, 40}), Array(steps)};
    const cpu::Plan plan = PlanOf(f, in);
    const cpu::Region body = StepsOf<cpu::While>(plan.main).at(0).regions[1];
    EXPECT_GT(CountProducts(plan.main), 0);
    EXPECT_EQ(CountProducts(body), 0);
    for (const cpu::Nest& nest : NestsOf(body)) EXPECT_EQ(nest.inner, 0);
    ExpectAgrees(f, in);
  }
}

// It ends only if x is positive.
Array DoubledPastNine(const Array& x) {
  return While([](const Array& y) { return Min(y) < 9; }, [](const Array& y) { return 2 * y; }, x);
}

TEST(Loops, AnInvariantLoopLeavesOneThatSurelyRuns) {
  const Function f = [](const Arrays& x) {
    const auto step = [&](const Array& i, const Array& y) { return y * i + DoubledPastNine(x[0]); };
    return Arrays{For(0, 3, step, x[0])};
  };
  const Arrays in = {Array::Ones({4000})};
  const cpu::Plan plan = PlanOf(f, in);
  const auto loops = StepsOf<cpu::While>(plan.main);
  ASSERT_EQ(loops.size(), 2);
  for (const cpu::While& loop : loops) EXPECT_TRUE(StepsOf<cpu::While>(loop.regions[1]).empty());
  ExpectAgrees(f, in);
}

TEST(Loops, AnEndlessLoopStaysInOneThatNeverRuns) {
  const Function f = [](const Arrays& x) {
    const auto step = [&](const Array&, const Array& y) { return y + DoubledPastNine(x[0]); };
    return Arrays{For(0, x[1], step, x[0])};
  };
  const Arrays in = {Array::Zeros({4000}), Array(0)};
  const cpu::Plan plan = PlanOf(f, in);
  const auto holds_a_loop = [](const cpu::While& loop) {
    return !StepsOf<cpu::While>(loop.regions[1]).empty();
  };
  ASSERT_TRUE(std::ranges::any_of(StepsOf<cpu::While>(plan.main), holds_a_loop));
  ExpectAgrees(f, in);
}

TEST(Targets, ThreadsAndVectorsShapeThePlanButNotItsResults) {
  const Function f = [](const Arrays& x) {
    return Arrays{Sum(x[0] * x[0], 0), Matmul(x[0], Transpose(x[0])), Sort(x[0]), x[0] + 1};
  };
  const Arrays in = {Whole({640, 4096})};
  const Arrays expected = f(in);
  for (const auto& [threads, vector_bytes] : {std::pair{1, 16}, {3, 64}, {16, 32}}) {
    const cpu::Options options = PlanOptions(threads, vector_bytes);
    const cpu::Plan plan = PlanOf(f, in, options);
    EXPECT_EQ(std::ranges::max(StepsOf<cpu::Kernel>(plan.main), {}, &cpu::Kernel::tasks).tasks,
              threads);
    for (const auto& call : StepsOf<cpu::LibraryCall>(plan.main))
      EXPECT_EQ(cpu::TasksOf(call.routine), threads);
    EXPECT_EQ(
        NestsOf(PlanOf([](const Arrays& x) { return Arrays{-x[0]}; }, {Whole({64})}, options).main)
            .at(0)
            .lanes,
        vector_bytes / 4);
    EXPECT_SAME(RunPlan(Trace(f, in), in, options), expected) << threads;
  }
}

TEST(Targets, NeedNeitherFmaNorHalfConversions) {
  const Function f = [](const Arrays& x) {
    return Arrays{Sin(x[0]), Astype(x[0], DType::kFloat16) * x[1]};
  };
  const Arrays in = {Random({37}), Whole({37}, DType::kFloat16)};
  cpu::Options options = PlanOptions(1, 16);
  options.target.has_fma = options.target.converts_float16 = false;
  EXPECT_SAME(RunPlan(Trace(f, in), in, options), f(in), 0x1p-23);
}

}  // namespace
}  // namespace tenzr::test
