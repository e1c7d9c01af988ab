// SPDX-License-Identifier: Apache-2.0
// Generated products and convolutions. Most run on whole numbers, which add exactly in any order,
// and are held against eager mode's own kernels.

#include "backend/cpu/ir/product.h"

#include "backend/cpu/ir/verify.h"
#include "backend_cpu/helpers.h"
#include "kernels/naive.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/nn/functions.h"

namespace tenzr::test {
namespace {

bool IsPacking(const cpu::Nest& nest) {
  return nest.role == cpu::Role::kPacking || nest.role == cpu::Role::kPanelPacking;
}

// A different machine for each draw.
cpu::Options AnyTarget(std::mt19937_64& engine) {
  constexpr int64_t kThreads[] = {1, 2, 3, 16};
  return PlanOptions(kThreads[engine() % 4], 16 << (engine() % 3));
}

int64_t OneOf(std::mt19937_64& engine, const Ints& values) {
  return values[engine() % values.size()];
}

TEST(Products, OfAnySizeLayoutAndTypeAgreeWithEagerMode) {
  std::mt19937_64 engine(17);
  const Ints sizes = {1, 2, 3, 5, 7, 8, 9, 15, 17, 33, 64, 65, 97, 128, 200, 333};
  const DType dtypes[] = {DType::kFloat32, DType::kFloat32, DType::kFloat64, DType::kInt32,
                          DType::kInt64};
  for (int draw = 0; draw < 90; ++draw) {
    const int64_t m = OneOf(engine, sizes), n = OneOf(engine, sizes);
    const int64_t k = draw % 8 == 0 ? OneOf(engine, {700, 1301, 7001}) : OneOf(engine, sizes);
    const int64_t batch = k > 333 ? 1 : OneOf(engine, {1, 1, 2, 5});
    const uint64_t choices = engine();
    const auto has = [&](int bit) { return (choices >> bit & 1) != 0; };
    const auto flipped = [](const Array& x, bool flips) { return flips ? SwapAxes(x, -1, -2) : x; };
    const Function f = [&](const Arrays& x) {
      const Array y =
          Matmul(flipped(has(0) ? x[0] + 1 : x[0], has(1)), flipped(has(2) ? -x[1] : x[1], has(3)));
      return Arrays{has(4) ? Maximum(flipped(y, has(5)), 0) : flipped(y, has(5))};
    };
    const DType dtype = dtypes[engine() % 5];
    const Arrays in = {
        Whole(has(1) ? Shape{batch, k, m} : Shape{batch, m, k}, dtype),
        Whole(has(3) ? Shape{has(6) ? 1 : batch, n, k} : Shape{has(6) ? 1 : batch, k, n}, dtype)};
    const Function with_constant = [&](const Arrays& x) { return f({x[0], in[1]}); };
    EXPECT_SAME(RunPlan(Trace(has(7) ? with_constant : f, in), in, AnyTarget(engine)), f(in))
        << "draw " << draw << ": " << batch << " of " << m << "x" << k << "x" << n;
  }
}

TEST(Convolutions, OfAnyKindAgreeWithEagerMode) {
  std::mt19937_64 engine(18);
  for (int draw = 0; draw < 70; ++draw) {
    const int64_t spatial = OneOf(engine, {1, 2, 2, 2, 3}),
                  groups = OneOf(engine, {1, 1, 1, 2, 20});
    ConvolutionAttrs attrs;
    Ints input = {OneOf(engine, {1, 2, 3, 8}), OneOf(engine, {1, 3, 10})};
    Ints weights = {groups * OneOf(engine, {1, groups > 2 ? 1 : 70, 4, 17}), input[1]};
    if (groups > 2) input[1] = weights[1] = 1;
    const bool groups_batch = engine() % 4 == 0, is_transposed = engine() % 3 == 0;
    (groups_batch ? attrs.batch_groups : attrs.feature_groups) = groups;
    input[groups_batch ? 0 : 1] *= groups;
    for (int64_t i = 0; i < spatial; ++i) {
      input.push_back(OneOf(engine, {7, 9, spatial == 1 ? 301 : 14}));
      weights.push_back(OneOf(engine, {1, 2, 3, 3}));
      attrs.strides.push_back(is_transposed ? 1 : OneOf(engine, {1, 1, 2}));
      attrs.pad_low.push_back(OneOf(engine, {0, 1, 3, -1}));
      attrs.pad_high.push_back(OneOf(engine, {0, 1, 2, -1}));
      attrs.lhs_dilation.push_back(is_transposed ? OneOf(engine, {1, 2, 2, 4}) : 1);
      attrs.rhs_dilation.push_back(OneOf(engine, {1, 1, 1, 1, 2}));
    }
    for (IntList* layout : {&attrs.lhs_layout, &attrs.rhs_layout, &attrs.out_layout}) {
      *layout = Range(spatial + 2);
      if (engine() % 3 > 0) std::shuffle(layout->begin(), layout->end(), engine);
    }
    const Arrays in = {Whole(Pick(input, InversePermutation(attrs.lhs_layout))),
                       Whole(Pick(weights, InversePermutation(attrs.rhs_layout)))};
    const bool is_constant = engine() % 2 == 0;
    const Function f = [&](const Arrays& x) {
      return Arrays{Abs(plax::Convolution(x[0], is_constant ? in[1] : x[1], attrs))};
    };
    EXPECT_SAME(RunPlan(Trace(f, in), in, AnyTarget(engine)), f(in)) << "draw " << draw;
  }
}

TEST(Convolutions, ANetworkAndItsGradientKeepTheFeaturesLast) {
  const auto loss = [](const Arrays& x) {
    const ConvolutionAttrs same = {.pad_low = {1, 1}, .pad_high = {1, 1}};
    const WindowAttrs pool = {Combiner::kMax, {1, 1, 2, 2}, {1, 1, 2, 2}, {0, 0, 0, 0},
                              {0, 0, 0, 0},   {1, 1, 1, 1}, {1, 1, 1, 1}};
    const Array first = plax::ReduceWindow(Maximum(plax::Convolution(x[0], x[1], same), 0), pool);
    const Array second = plax::Convolution(first, x[2], same) + first;
    return Sum(Max(Concatenate({second, first}, 1), {2, 3}) * x[3]);
  };
  const Arrays in = {Whole({6, 3, 32, 32}), Whole({32, 3, 3, 3}), Whole({32, 32, 3, 3}),
                     Whole({6, 64})};
  const Function forward = [&](const Arrays& x) {
    return Arrays{loss({x[0], in[1], in[2], x[3]})};
  };
  EXPECT_EQ(CountNests(PlanOf(forward, in), cpu::IsTransposition), 0);
  ExpectAgrees(forward, in, 1e-6);
  ExpectAgrees([&](const Arrays& x) { return Grad(loss)(x); }, in, 1e-3);
}

TEST(Convolutions, ATransposedOneMultipliesNoZeros) {
  const Function f = [](const Arrays& x) {
    return Arrays{
        plax::Convolution(x[0], x[1], {.pad_low = {5}, .pad_high = {5}, .lhs_dilation = {4}})};
  };
  const Arrays in = {Whole({1, 16, 100}), Whole({16, 16, 8})};
  int64_t multiplications = 0;
  for (const cpu::Nest& nest : NestsOf(PlanOf(f, in).main)) {
    if (nest.tiling) multiplications += Product(nest.extents);
  }
  EXPECT_EQ(multiplications, 16 * 16 * 8 * 100);
  ExpectAgrees(f, in);
}

TEST(Convolutions, NorDoesOneWithALargeStrideOrDilatedWeights) {
  for (const auto [taps, stride, dilation, groups] :
       {std::array{9, 9, 1, 1}, {11, 9, 1, 2}, {3, 2, 2, 1}, {2, 12, 1, 1}, {4, 3, 3, 8}}) {
    const ConvolutionAttrs attrs = {.pad_low = {taps, -1},
                                    .pad_high = {2, taps * dilation + 3},
                                    .lhs_dilation = {stride, stride},
                                    .rhs_dilation = {dilation, 1},
                                    .feature_groups = groups};
    const Function f = [&](const Arrays& x) {
      return Arrays{plax::Convolution(x[0], x[1], attrs)};
    };
    const Arrays in = {Whole({2, 16, 5, 6}), Whole({8, 16 / groups, taps, taps})};
    int64_t multiplications = 0;
    for (const cpu::Nest& nest : NestsOf(PlanOf(f, in).main)) {
      if (nest.tiling) multiplications += Product(nest.extents);
    }
    EXPECT_LE(multiplications, 2 * 5 * 6 * in[1].shape().NumElements());
    ExpectAgrees(f, in);
  }
}

TEST(Convolutions, FewOutputsSumAlongTheFeatures) {
  for (const auto [inputs, outputs, groups] : {std::array{16, 1, 1}, {37, 5, 1}, {70, 6, 2}}) {
    const Array weights = Whole({3, 2, inputs / groups, outputs});
    const ConvolutionAttrs attrs = {{0, 3, 1, 2}, {3, 2, 0, 1}, {0, 3, 1, 2}, {1, 2}, {1, 0},
                                    {1, 1},       {1, 1},       {2, 1},       groups};
    ExpectAgrees(
        [&](const Arrays& x) {
          return Arrays{plax::Convolution(x[0], x[1], attrs),
                        plax::Convolution(x[0], weights, attrs)};
        },
        {Whole({2, 19, 23, inputs}), weights});
  }
}

TEST(Convolutions, WinogradIsForFastMathsAlone) {
  for (const auto& [side, batch] : {std::pair{7, 1}, {14, 2}, {27, 1}}) {
    const Array weights = Random({72, 64, 3, 3});
    const Function f = [&](const Arrays& x) {
      return Arrays{plax::Convolution(x[0], weights, {.pad_low = {1, 0}, .pad_high = {1, 2}})};
    };
    const Arrays in = {Random({batch, 64, side, side})};
    const auto multiplications = [&](const cpu::Options& options) {
      int64_t count = 0;
      for (const cpu::Nest& nest : NestsOf(PlanOf(f, in, options).main)) {
        if (nest.tiling) count += Product(nest.extents);
      }
      return count;
    };
    cpu::Options fast = PlanOptions();
    fast.math = Math::kFast;
    const int64_t plain = int64_t{batch} * side * side * 72 * 64 * 9;
    EXPECT_EQ(multiplications(PlanOptions()), plain);
    EXPECT_LT(multiplications(fast), plain * 2 / 3);
    const Array expected = f(in)[0], found = RunPlan(Trace(f, in), in, fast)[0];
    EXPECT_LT(linalg::Norm(Flatten(found - expected)).Item<float>(),
              1e-5 * linalg::Norm(Flatten(expected)).Item<float>());
  }
}

TEST(Products, FuseWithTheirProducersAndConsumers) {
  const Function f = [](const Arrays& x) {
    return Arrays{Matmul(Maximum(Matmul(x[0] * 2, x[1] - 1) + x[2], 0), x[3]) + x[0]};
  };
  const Arrays in = {Whole({4096, 64}), Whole({64, 256}), Whole({256}), Whole({256, 64})};
  const cpu::Plan plan = PlanOf(f, in);
  EXPECT_EQ(CountTiledKernels(plan), 1);
  EXPECT_LT(plan.arena_bytes, 4096 * 256 * 4 / 4);
  ExpectAgrees(f, in);
}

TEST(Products, AttentionsScoresStayInTiles) {
  const Function f = [](const Arrays& x) {
    return Arrays{Matmul(nn::Softmax(Matmul(x[0], SwapAxes(x[1], -1, -2))), x[2])};
  };
  for (const Shape& shape : {Shape{2048, 32}, Shape{3, 2048, 32}, Shape{2, 2, 2048, 32}}) {
    const Arrays in = {Random(shape), Random(shape), Random(shape)};
    EXPECT_LT(TempBytes(f, in), 2048 * 2048 * 4 / 2) << shape;
    ExpectAgrees(f, in, 1e-4);
  }
}

TEST(Products, WriteThroughViews) {
  const Function f = [](const Arrays& x) {
    return Arrays{Transpose(Reshape(Matmul(x[0], x[1]), {2, 3, 20, 32}), {2, 0, 1, 3})};
  };
  const Arrays in = {Whole({6, 20, 9}), Whole({6, 9, 32})};
  EXPECT_EQ(TempBytes(f, in), 0);
  ExpectAgrees(f, in);
}

TEST(Products, LongSumsKeepTheirPrecision) {
  const Function f = [](const Arrays& x) { return Arrays{Matmul(Transpose(x[0]), x[1])}; };
  const Arrays in = {Array::Full({200'000, 20}, 0.1F), Array::Ones({200'000, 20})};
  EXPECT_NEAR(RunPlan(Trace(f, in), in, PlanOptions())[0](3, 4).Item<float>(), 20'000, 0.2);
}

TEST(Products, TheVerifierChecksTheirLoops) {
  cpu::Plan plan =
      PlanOf([](const Arrays& x) { return Arrays{Matmul(x[0], x[0])}; }, {Whole({40, 40})});
  plan.main.steps.back().If<cpu::Kernel>()->nests.back().tiling->outer.pop_back();
  EXPECT_ERROR(Verify(plan, "Spoil"), "an axis of a product has no loop");
}

TEST(Packing, ConstantsArePackedWhileCompilingAndInvariantsBeforeTheLoop) {
  const Arrays in = {Whole({40, 256}), Whole({256, 256}, DType::kFloat32, 1)};
  const Function constant = [&](const Arrays& x) {
    return Arrays{Matmul(x[0], Transpose(in[1] * 3))};
  };
  EXPECT_EQ(NestsOf(PlanOf(constant, in).main).size(), 1);
  ExpectAgrees(constant, in);
  const Function loop = [](const Arrays& x) {
    const auto step = [&](const Array&, const Array& h) { return Sign(Matmul(h, x[1])); };
    return Arrays{For(0, 20, step, x[0])};
  };
  const cpu::Plan plan = PlanOf(loop, in);
  EXPECT_EQ(CountNests(plan, IsPacking), 1);
  EXPECT_TRUE(
      std::ranges::none_of(NestsOf(StepsOf<cpu::While>(plan.main).at(0).regions[1]), IsPacking));
  ExpectAgrees(loop, in);
}

TEST(Packing, NarrowWeightsStayNarrow) {
  for (const DType dtype : {DType::kBFloat16, DType::kFloat16, DType::kInt8}) {
    const Array weights = Whole({256, 256}, dtype);
    for (const int rows : {1, 3, 40}) {
      const Function f = [&](const Arrays& x) {
        const Array wide = Astype(weights, DType::kFloat32);
        return Arrays{Matmul(x[0], rows == 3 ? wide : Transpose(wide))};
      };
      const Arrays in = {Whole({rows, 256})};
      const cpu::Plan plan = PlanOf(f, in);
      for (const cpu::BufferId id : ConstantsOf(plan)) EXPECT_EQ(plan.buffers[id].dtype, dtype);
      EXPECT_EQ(CountNests(plan, IsPacking), rows > 8 ? 1 : 0);
      ExpectAgrees(f, in);
    }
  }
}

TEST(Captures, FastMathsFoldsABatchNormIntoTheWeights) {
  const Array weights = Random({16, 8, 1, 1}), mean = Random({16, 1, 1}),
              scale = Random({16, 1, 1});
  const Array variance = Random({16, 1, 1}, DType::kFloat32, 1, 2);
  const Function f = [&](const Arrays& x) {
    return Arrays{(plax::Convolution(x[0], weights) - mean) / Sqrt(variance) * scale + mean};
  };
  const Arrays in = {Random({4, 8, 30, 30})};
  cpu::Options fast = PlanOptions();
  fast.math = Math::kFast;
  const cpu::Plan plan = PlanOf(f, in, fast);
  EXPECT_EQ(CountOps(plan, OpCode::kMul) + CountOps(plan, OpCode::kFma), 1);
  EXPECT_EQ(CountOps(plan, OpCode::kAdd) + CountOps(plan, OpCode::kSub), 1);
  EXPECT_SAME(RunPlan(Trace(f, in), in, fast), f(in), 1e-5);
}

TEST(Captures, WorkOnThemRunsOnceUnlessItWouldNeedMuchMemory) {
  const Array table = Random({5000});
  const Function f = [&](const Arrays& x) {
    return Arrays{Sort(Exp(table)) * x[0], Sum(Sin(ExpandDims(table, 1) - table))};
  };
  const cpu::Plan plan = PlanOf(f, {table});
  EXPECT_EQ(CountOps(plan, OpCode::kExp), 0);
  EXPECT_EQ(CountOps(plan, OpCode::kSin), 1);
  EXPECT_TRUE(StepsOf<cpu::LibraryCall>(plan.main).empty());
}

}  // namespace
}  // namespace tenzr::test
