// SPDX-License-Identifier: Apache-2.0
// Collectives within one process: Vmap against differences, then Pmap and StableHLO against Vmap.

#include <thread>

#include "distributed/cases.h"
#include "support/expect.h"
#include "tenzr/solve/solve.h"
#include "tenzr/transforms/pmap.h"

namespace tenzr::test {
namespace {

template <class F>
auto Mapped(F f) {
  return Vmap(f, {.axis_name = "i"});
}
template <class F>
auto OnDevices(F f) {
  return Pmap(f, {.axis_name = "i"});
}
Array Total(const Array& x) { return AllReduce(x, "i"); }

class Replicas : public testing::TestWithParam<int> {
 protected:
  const Array x = CaseInput(GetParam());
};
INSTANTIATE_TEST_SUITE_P(, Replicas, testing::Values(2, 4));

TEST(CoupledSolvers, AreOneProblemUnderVmap) {
  EXPECT_SAME(Mapped(EverySolver)(SolverInput()), SolverAnswers(), 1e-7);
  const auto ode = [](const Array& y0) {
    return solve::Ode([](const Array&, const Array& y) { return Total(y) - 3 * y; }, y0,
                      F64({0, 1}))
        .value[1];
  };
  EXPECT_SAME(JacRev(Mapped(ode))(SolverInput())[0], SolverAnswers()["d ode"], 1e-5);
}

TEST(CoupledSolvers, AreOneProblemOnDevices) {
  EXPECT_SAME(OnDevices(EverySolver)(SolverInput()), SolverAnswers(), 1e-7);
}

TEST(CoupledSolvers, ThatCannotBeSharedAreErrors) {
  const auto rate = [](const Array&, const Array& y) { return Total(y); };
  const std::vector<std::function<Array(const Array&)>> solvers = {
      [](auto x) { return solve::LeastSquares(Total, x).value; },
      [](auto x) { return solve::Quad(Total, 0, x).value; },
      [&](auto x) { return solve::Ode(rate, x, F64({0, 1}), {.stiff = true}).value; }};
  for (const auto& solver : solvers)
    EXPECT_ERROR(Mapped(solver)(SolverInput()), "has a collective over \"i\"");
  const auto own_times = [&](const Array& x) {
    return solve::Ode(rate, x, x * F64({0, 1})).converged;
  };
  EXPECT_FALSE(Any(Mapped(own_times)(SolverInput())).Item<bool>());
}

TEST_P(Replicas, PmapEqualsVmap) {
  EXPECT_SAME(OnDevices(EveryCase)(x), Mapped(EveryCase)(x));
  EXPECT_SAME(OnDevices(EveryType)(x), Mapped(EveryType)(x));
}

TEST_P(Replicas, JitOnEitherSideOfVmapChangesNothing) {
  const Named expected = Mapped(EveryCase)(x);
  EXPECT_SAME(Jit(Mapped(EveryCase))(x), expected);
  EXPECT_SAME(Mapped(Jit(EveryCase, {.backend = "interpreter"}))(x), expected);
}

TEST_P(Replicas, GradientsInsideEqualThoseOfTheWhole) {
  const Named results = Mapped(EveryCase)(x);
  const auto values = [](const Array& all) {
    Named named = Mapped(EveryCase)(all);
    std::erase_if(named, [](auto& entry) { return entry.first.find("also custom") < 3; });
    return named;
  };
  const auto [ys, pullback] = Vjp(values, x);
  const Array weights = Array::Arange(1, GetParam() + 1, DType::kFloat64);
  for (const auto& [name, y] : ys) {
    if (name.starts_with("d ")) continue;
    Named cotangents = TreeMap(ZerosLike, ys);
    cotangents[name] =
        Vmap(plax::Mul)(Cos(y), Transpose(BroadcastTo(weights, Transpose(y).shape())));
    EXPECT_SAME(pullback(cotangents), results.at("d " + name), 1e-11) << name;
  }
  CheckGrads(values, x, {.order = 1, .forward = false});
}

TEST_P(Replicas, StablehloKeepsThem) {
  const auto flat = [](const Array& one) { return TreeLeaves(EveryCase(one)); };
  const std::string text = [&] {
    const NamedAxis axis("i", GetParam());
    return ToStablehlo(Trace(flat, x[0]));
  }();
  EXPECT_NE(text.find("mhlo.num_replicas = " + std::to_string(GetParam())), std::string::npos);
  const Txpr imported = FromStablehlo(text);
  const auto run = [&](const Array& one) { return Eval(imported, {one}); };
  EXPECT_SAME(Vmap(run, {.axis_name = "any"})(x), Mapped(flat)(x), 1e-11);
  EXPECT_ERROR(Mapped(run)(CaseInput(5)), "replicas, but its axis has 5");
  EXPECT_ERROR(run(x[0]), "nothing runs the replicas of its axis");
  EXPECT_ERROR(Jit(run)(x[0]), "nothing runs the replicas of its axis");
}

TEST(Collectives, HaveTheirPlainMeaning) {
  const Array x = Array::From<float>({1, 2, 3, 4}, {2, 2});
  EXPECT_SAME(Mapped(Total)(x), Array::From<float>({4, 6, 4, 6}, {2, 2}));
  const auto count = [](const Array& flag) { return AllReduce(flag > 1, "i")[0]; };
  EXPECT_SAME(Mapped(count)(x), I32({1, 1}));
  const Array bytes = Array::Full({2, 2}, 200, DType::kUInt8);
  EXPECT_SAME(Mapped(Total)(bytes), Array::Full({2, 2}, 400));
  EXPECT_SAME(Mapped([](const Array& a) { return ReduceScatter(a, "i")[0]; })(bytes),
              I32({400, 400}));
  const auto mean = [](const Array& a) { return AllReduce(a, "i", {Reduction::kMean}); };
  EXPECT_SAME(Mapped(mean)(I32({2'000'000'000, 2'000'000'000})), F32({2e9, 2e9}));
  const Array large = Array::Full({2}, 60000, DType::kFloat16);
  EXPECT_SAME(Mapped(mean)(large), large);
}

TEST(Collectives, ReachTheInnermostAxisOfTheirName) {
  const Array x = Array::From<float>({1, 2, 3, 4}, {2, 2});
  const auto jitted = Jit(Total);
  EXPECT_SAME(Mapped(Mapped(jitted))(x), Array::From<float>({3, 3, 7, 7}, {2, 2}));
  EXPECT_SAME(Mapped(Vmap(jitted))(x), Array::From<float>({4, 6, 4, 6}, {2, 2}));
  EXPECT_SAME(Mapped(jitted)(F32({1, 2, 3})), F32({6, 6, 6}));
  EXPECT_ERROR(jitted(Array(1.0F)), "there is no axis \"i\"");
}

TEST(Collectives, SteerALoopThatAllShare) {
  const auto halve = [](const Array& x) {
    return While([](const Array& y) { return Total(y) > 1; },
                 [](const Array& y) { return y / 2 + 0 * Total(y); }, x);
  };
  EXPECT_SAME(Mapped(halve)(F32({1, 3})), F32({0.25, 0.75}));
  EXPECT_SAME(OnDevices(halve)(F32({1, 3})), F32({0.25, 0.75}));
}

TEST(Collectives, InACustomRuleAreFoundAndOtherRulesStayShared) {
  const auto enter = CustomVjp(
      "enter", [](const Array& a) { return a; },
      [](const Array& a) { return std::pair{a, std::tuple{}}; },
      [](std::tuple<>, const Array& g) { return Total(g); });
  const auto loss = [&](const Array& w) {
    return Sum(Mapped([&](const Array& x) { return x * enter(w); })(F32({1, 2})));
  };
  EXPECT_SAME(Grad(loss)(Array(1.0F)), Array(6.0F));

  const auto plain = CustomJvp("plain", Sin, [](auto x, auto dx) {
    return std::pair{Sin(std::get<0>(x)), std::get<0>(dx)};
  });
  const auto branch = [&](const Array& x) { return Cond(plain(Total(x)) < 2, Total, Sin, x); };
  EXPECT_SAME(Mapped(branch)(F32({1, 2})), F32({3, 3}));
}

TEST(Collectives, RefuseWhatCannotBeExchanged) {
  const Array x = Array::Ones({2, 3});
  const auto on = [&](auto f) { return [=] { return OnDevices(f)(x); }; };
  EXPECT_ERROR(on([](auto a) { return AllReduce(a, "j"); })(), "no axis \"j\" here, only \"i\"");
  EXPECT_ERROR(on([](auto a) { return ReduceScatter(a, "i"); })(), "does not divide among 2");
  EXPECT_ERROR(on([](auto a) { return AllToAll(a, "i", {.tiled = false}); })(), "for each of 2");
  EXPECT_ERROR(on([](auto a) { return AllGather(a, "i", {.groups = {{0}}}); })(), "1 of the 2");
  EXPECT_ERROR(on([](auto a) { return AllReduce(a, "i", {.groups = {{0, 1}, {1}}}); })(),
               "one size");
  EXPECT_ERROR(on([](auto a) { return CollectivePermute(a, "i", {{0, 2}}); })(), "replica 2, but");
  EXPECT_ERROR(on([](auto a) { return CollectivePermute(a, "i", {{0, 1}, {1, 1}}); })(), "1 twice");
  const auto only_some = [](const Array& a) { return Cond(a[0] > 0, Total, Sin, a); };
  EXPECT_ERROR(Mapped(only_some)(x), "whose test may differ between the replicas");
  EXPECT_ERROR(OnDevices(only_some)(x), "whose test may differ between the replicas");
  const auto uneven = [](const Array& a) {
    return While([](const Array& y) { return y[0] < Total(y)[1]; }, Exp, a);
  };
  EXPECT_ERROR(OnDevices(uneven)(x), "whose test may differ between the replicas");
  EXPECT_ERROR(on([](auto a) { return AllReduce(a, ""); })(), "there is no axis \"\"");
  EXPECT_ERROR(on([](auto a) { return AllGather(a, "i", {.axis = 5}); })(), "AllGather: axis 5");
  EXPECT_ERROR(OnDevices(Total)(Array::Ones({5})), "size 5, but xla has 4 devices");
  EXPECT_ERROR(Pmap(Sin, {.backend = "interpreter"})(x), "interpreter has 1 device;");
  EXPECT_ERROR(OnDevices(plax::Add)(x, Array::Ones({3, 3})),
               "Pmap over \"i\": mapped sizes differ");
  EXPECT_ERROR(NamedAxis("", 2), "the name is empty");
  EXPECT_ERROR(NamedAxis("i", -1), "cannot have -1 replicas");
  EXPECT_ERROR(Jit(Sin, {.backend = "mpi"})(x), "reached through distributed::Jit");
  const NamedAxis i("i", 2), j("j", 2);
  EXPECT_ERROR(ToStablehlo(Trace([](auto a) { return AllReduce(Total(a), "j"); }, x)), "one axis");
}

TEST(Pmap, TracesOnceAndKeepsSlicesOnTheirDevices) {
  int traces = 0;
  const Array offset = Array::From(std::vector(100'000, 1.0F));
  const auto step = OnDevices([&](const Array& x) {
    ++traces;
    return AllReduce(x, "i", {Reduction::kMean}) + offset;
  });
  Array state = Wait(step(Array::Zeros({4, 100'000})));
  const int64_t held = HostMemoryUse().live_bytes;
  ResetPeakMemory();
  for (int i = 0; i < 9; ++i) state = Wait(step(state));
  EXPECT_LT(HostMemoryUse().peak_bytes - held, offset.type().NumBytes());
  EXPECT_EQ(traces, 1);
  EXPECT_SAME(state, Array::Full({4, 100'000}, 10.0F));
}

TEST(Pmap, TakesSharedArgumentsOtherAxesAndOneSlice) {
  const Array x = CaseInput(2);
  const auto f = [](const Array& a, const Array& b, int k) { return Total(a * b) * k; };
  const Array shared = DevicePut(x(kAll, 0), Devices("xla")[3]);
  EXPECT_SAME(Pmap(f, {.axis_name = "i", .in_axes = {1, kNoAxis, 0}})(x, shared, 3),
              Vmap(f, {.in_axes = {1, kNoAxis, 0}, .axis_name = "i"})(x, shared, 3), 1e-12);
  EXPECT_SAME(OnDevices(Total)(F32({5})), F32({5}));
  EXPECT_SAME(Pmap(Square)(F32({2, 3})), F32({4, 9}));
}

TEST(Pmap, ComposesWithOtherTransformations) {
  const auto loss = [](const Array& x) { return Sum(Square(OnDevices(Total)(x))); };
  EXPECT_SAME(Jit(Grad(loss))(F32({1, 2})), F32({12, 12}));
}

TEST(Pmap, TakesManyStepsWithoutWaiting) {
  const auto step =
      OnDevices([](const Array& x) { return AllReduce(x, "i", {Reduction::kMean}) + 1; });
  Array state = Array::Zeros({4, 1000});
  for (int i = 0; i < 300; ++i) state = step(state);
  EXPECT_SAME(state, Array::Full({4, 1000}, 300.0F));
}

TEST(Pmap, RunsFromManyThreads) {
  const auto total = OnDevices(Total);
  std::vector<std::jthread> threads;
  for (int t = 1; t <= 3; ++t) {
    threads.emplace_back([&, t] {
      for (int i = 0; i < 30; ++i) EXPECT_SAME(total(Array::Full({4}, t)), Array::Full({4}, 4 * t));
    });
  }
}

}  // namespace
}  // namespace tenzr::test
