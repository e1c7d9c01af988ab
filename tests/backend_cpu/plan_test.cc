// SPDX-License-Identifier: Apache-2.0
// What the compiler fuses, stores, copies and calls.

#include <gmock/gmock.h>

#include "backend/cpu/codegen/codegen.h"
#include "backend/cpu/ir/structure.h"
#include "backend_cpu/helpers.h"

namespace tenzr::test {
namespace {

// Each of the two threads has a tile of scratch memory.
constexpr int64_t kTileBudget = 2 * (256 << 10);

TEST(Grouping, ViewsAndSeveralResultsShareOneLoop) {
  const Function f = [](const Arrays& x) {
    const Array e = Exp(Flip(x[0], 1) + x[1]);
    return Arrays{e * 2, Tanh(e), Sum(e, 1)};
  };
  const Arrays in = {Random({20, 30}), Random({30})};
  EXPECT_EQ(NestsOf(PlanOf(f, in).main).size(), 1);
  EXPECT_EQ(CountOps(PlanOf(f, in), OpCode::kExp), 1);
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
  EXPECT_EQ(CountTiledKernels(PlanOf(f, in)), 1);
  EXPECT_LT(TempBytes(f, in), kTileBudget);
  ExpectAgrees(f, in, 1e-6);
}

TEST(Grouping, PairwiseForcesNeverHoldAllPairs) {
  const auto energy = [](const Array& x) {
    return Sum(Rsqrt(Sum(Square(ExpandDims(x, 1) - x), -1) + 1));
  };
  const Function f = [&](const Arrays& x) { return Arrays{Grad(energy)(x[0]) / 1000}; };
  const Arrays in = {Random({1001, 3})};
  EXPECT_LT(TempBytes(f, in), kTileBudget);
  const auto runs_along_coordinates = [](const cpu::Nest& nest) {
    return nest.vector_axis != cpu::kNone && nest.extents[nest.vector_axis] == 3;
  };
  EXPECT_EQ(CountNests(PlanOf(f, in), runs_along_coordinates), 0);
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
  EXPECT_EQ(CountOps(PlanOf(used_twice(Exp), in), OpCode::kExp), 1);
}

TEST(Grouping, AFewRowsWidenNarrowWeightsInRegisters) {
  for (const DType narrow : {DType::kBFloat16, DType::kInt8}) {
    const Arrays in = {Random({2, 3, 100}),
                       Astype(Random({300, 100}, DType::kFloat32, -9, 9), narrow)};
    for (const Function& f : std::vector<Function>{
             [](const Arrays& x) { return Arrays{Matmul(x[0], Transpose(x[1]))}; },
             [](const Arrays& x) { return Arrays{Tensordot(x[1], x[0], {1}, {2})}; }}) {
      EXPECT_LT(TempBytes(f, in), 300 * 100);
      ExpectAgrees(f, in, 1e-4);
    }
  }
}

TEST(Grouping, PoolingGradientsNeedNoScatter) {
  for (const int size : {2, 3}) {
    const WindowAttrs window = {Combiner::kMax,      {1, size, size, 1},  {1, 2, 2, 1},
                                {0, size - 2, 0, 0}, {0, 0, size - 2, 0}, {1, 1, 1, 1},
                                {1, 1, 1, 1}};
    const Function f = [&](const Arrays& x) {
      return Arrays{
          Grad([&](const Array& y) { return Sum(Square(plax::ReduceWindow(y, window))); })(x[0])};
    };
    const Arrays in = {Random({16, 28, 28, 16})};
    const cpu::Plan plan = PlanOf(f, in);
    EXPECT_TRUE(StepsOf<cpu::LibraryCall>(plan.main).empty());
    EXPECT_EQ(CountNests(plan, &cpu::Nest::is_ordered), 0);
    ExpectAgrees(f, in);
  }
}

TEST(Grouping, TopKSortsOnlyWhatItKeeps) {
  const Function f = [](const Arrays& x) {
    const auto [values, positions] = TopK(x[0], 5);
    return Arrays{values, positions};
  };
  const Arrays in = {Random({3, 400}, DType::kInt32, 0, 100)};
  EXPECT_EQ(CallsOf<cpu::SortRows>(PlanOf(f, in).main).at(0).count, 5);
  ExpectAgrees(f, in);
}

TEST(Memory, TheArenaIsReusedByLifetime) {
  const Function f = [](Arrays x) {
    for (int i = 0; i < 20; ++i) x[0] = Matmul(x[0], x[0]);
    return x;
  };
  const cpu::Plan plan = PlanOf(f, {Random({64, 64})});
  EXPECT_LT(plan.arena_bytes, 3 * 64 * 64 * 4);
}

TEST(Memory, AWhileGradientDoesNotGrowWithTheSteps) {
  const auto bytes = [](int steps) {
    const auto loss = [&](const Array& start) {
      using State = std::pair<Array, Array>;
      const auto goes_on = [&](const State& s) { return s.first < steps; };
      const auto step = [](const State& s) { return State{s.first + 1, Sin(s.second)}; };
      return Sum(While(goes_on, step, State{Array(0), start}).second);
    };
    return TempBytes([&](const Arrays& x) { return Arrays{Grad(loss)(x[0])}; }, {Random({4096})});
  };
  EXPECT_EQ(bytes(200'000), bytes(1000));
  EXPECT_LT(bytes(200'000), 1000 * 4096 * 4);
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
    EXPECT_EQ(StepsOf<cpu::Swap>(PlanOf(f, in).main).size(), 1);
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
  const std::string code =
      CompileToLlvmText(PlanOf(f, {Random({99}), Random({9, 11}), Random({99})}));
  EXPECT_NE(code.find("@nest0_"), std::string::npos);
  EXPECT_EQ(code.find("@nest1_"), std::string::npos);
}

TEST(Code, EveryFieldOfANestTellsStructuresApart) {
  const Function f = [](const Arrays& x) { return Arrays{x[0] * 3, x[1] * 3}; };
  const cpu::Plan plan = PlanOf(f, {Random({99}), Random({99})});
  const std::vector<cpu::Kernel> kernels = StepsOf<cpu::Kernel>(plan.main);
  const cpu::Structure first = cpu::Structure::Of(plan, kernels.at(0));
  const cpu::Structure second = cpu::Structure::Of(plan, kernels.at(1));
  EXPECT_TRUE(first == second);
  EXPECT_EQ(cpu::Structure::Hash()(first), cpu::Structure::Hash()(second));
  const std::function<void(cpu::Nest&)> changes[] = {
      [](cpu::Nest& nest) { nest.lanes *= 2; }, [](cpu::Nest& nest) { nest.peels_interior = true; },
      [](cpu::Nest& nest) { nest.stores[0].is_non_temporal = true; },
      [](cpu::Nest& nest) { nest.stores[0].combiner = Combiner::kMax; }};
  for (const auto& change : changes) {
    cpu::Kernel changed = kernels[1];
    change(changed.nests[0]);
    EXPECT_FALSE(first == cpu::Structure::Of(plan, changed));
  }
}

TEST(Code, HoldsNoAddressAndCallsTheRuntimeByName) {
  const Function f = [](const Arrays& x) { return Arrays{Sort(Atan(Matmul(x[0], x[0])))}; };
  const Arrays in = {Random({200, 200})};
  const auto compile = [&] {
    std::string code;
    const auto is_at_hand = [](const std::string&) { return false; };
    const cpu::CompiledPlan compiled = CompileToObjects(PlanOf(f, in), is_at_hand);
    for (const cpu::Object& object : compiled.objects) code += object.code;
    return code;
  };
  const std::string object = compile();
  for (const char* symbol : {"atanf", "tenzr_run_list"})
    EXPECT_NE(object.find(symbol), std::string::npos) << symbol;
  EXPECT_TRUE(object == compile());
}

}  // namespace
}  // namespace tenzr::test
