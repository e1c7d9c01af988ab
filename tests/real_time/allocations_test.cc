// SPDX-License-Identifier: Apache-2.0
// What calls allocate: nothing for Run, and for Jit no more than it must.

#include <thread>

#include "backend/cpu/runtime/program.h"
#include "frontend/array_impl.h"
#include "kernels/naive.h"
#include "real_time/awkward_programs.h"
#include "real_time/counted_run.h"
#include "support/plans.h"
#include "txpr/op_samples.h"

namespace tenzr::test {
namespace {

TEST(Counting, SeesAllocations) {
  EXPECT_GT(CountAllocations([] { Array::Arange(3); }), 0);
}

class EachOpInRealTime : public testing::TestWithParam<OpInfo> {};
INSTANTIATE_TEST_SUITE_P(, EachOpInRealTime, testing::ValuesIn(OpTable().begin(), OpTable().end()),
                         [](const auto& op) { return std::string(op.param.name); });

// The ops without samples cannot run alone, or may allocate.
TEST_P(EachOpInRealTime, TheFirstCallAllocatesNothing) {
  for (const OpSample& sample : SamplesOf(GetParam().op)) {
    CountedRun run(Trace(sample.f, sample.inputs), sample.inputs);
    EXPECT_EQ(run(), 0);
    EXPECT_SAME(run.Results(), sample.f(sample.inputs), 1e-11);
  }
}

class Awkward : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, Awkward, testing::ValuesIn(AwkwardFamilies()),
                         [](const auto& family) { return family.param; });

TEST_P(Awkward, AgreeWithEagerModeAndAllocateNothing) {
  for (const auto& [name, f, inputs, tolerance] : AwkwardPrograms(GetParam())) {
    SCOPED_TRACE(name + " of " + inputs[0].type().ToString());
    const Txpr txpr = Trace(f, inputs);
    const Arrays expected = f(inputs);
    // A workspace holds what the last call left in it.
    CountedRun run(txpr, inputs);
    for (int call = 0; call < 2; ++call) {
      EXPECT_EQ(run(), 0);
      EXPECT_SAME(run.Results(), expected, tolerance);
    }
    // As Jit compiles it, but for another machine.
    EXPECT_SAME(RunPlan(txpr, inputs, PlanOptions(3, 64)), expected, tolerance);
    backend::cpu::Options options = PlanOptions(16, 16);
    options.real_time = true;
    EXPECT_NO_THROW(MakePlan(txpr, options));
  }
}

Arrays DenseWork(const Arrays& x) {
  const Array y = plax::Convolution(x[1], x[2], {.lhs_dilation = {2, 1}});
  return {Sort(Matmul(x[0], x[0])), Sum(x[0] * x[0], 0), y, plax::Convolution(x[1], x[2])};
}

Arrays DenseInputs() { return {Whole({400, 400}), Whole({4, 8, 20, 20}), Whole({16, 8, 3, 3})}; }

TEST(RealTime, DenseWorkAllocatesNothing) {
  const Arrays inputs = DenseInputs();
  const Arrays expected = DenseWork(inputs);
  backend::cpu::Options options = PlanOptions(1);
  options.real_time = true;
  const backend::cpu::LoadedProgram program(ImageOf(MakePlan(Trace(DenseWork, inputs), options)));
  const auto work = detail::Buffer::Allocate(program.WorkBytes());
  void** slots = program.Prepare(work.data());
  Arrays results;
  for (const Array& like : expected) results.emplace_back(detail::Tensor::Allocate(like.type()));
  for (const Array& leaf : Join(inputs, results)) *slots++ = ReadTensor("test", leaf).data();
  EXPECT_EQ(CountAllocations([&] { program.Run(work.data()); }), 0);
  EXPECT_SAME(results, expected);
}

TEST(RealTime, WithMoreThreadsOnlyTheFirstCallAllocates) {
  const Arrays inputs = DenseInputs();
  const Arrays expected = DenseWork(inputs);
  for (const int threads : {0, 2, 5}) {
    CountedRun run(Trace(DenseWork, inputs), inputs, {.threads = threads});
    run();
    for (int call = 0; call < 5; ++call) EXPECT_EQ(run(), 0) << threads;
    EXPECT_SAME(run.Results(), expected);
  }
}

TEST(RealTime, TheFirstCallStartsTheTeamWhicheverBranchItTakes) {
  const auto sum = [](const Array& x) { return Sum(Tanh(x)); };
  const auto first = [](const Array& x) { return x[0]; };
  const CompiledFunction f =
      Compile(Trace([&](const Array& p, const Array& x) { return Cond(p, sum, first, x); },
                    Array(true), Array::Ones({500'000})),
              {.threads = 2});
  Workspace work = f.MakeWorkspace();
  const std::vector<float> x(500'000);
  float y = 1;
  std::jthread([&] {
    f.Run(work, {false, x}, {y});
    const std::function<void()> call = [&] { f.Run(work, {true, x}, {y}); };
    EXPECT_EQ(CountAllocations(call), 0);
  }).join();
  EXPECT_EQ(y, 0);
}

TEST(JitCalls, ALargeOrBorrowedBroadcastKeepsNoCopy) {
  const auto sum = Jit([](const Array& x) { return Sum(x); }, {.backend = "cpu"});
  const Array large = BroadcastTo(Array::Arange(8.0F), {5, 2000, 8});
  const int64_t before = HostMemoryUse().live_bytes;
  EXPECT_EQ(sum(large).Item<float>(), 280'000);
  EXPECT_LT(HostMemoryUse().live_bytes - before, 1000);
  std::vector<float> row = {1, 2};
  const Array borrowed = BroadcastTo(Array::Borrow(std::span<const float>(row), {2}), {3, 2});
  EXPECT_EQ(sum(borrowed).Item<float>(), 9);
  row[0] = 2;
  EXPECT_EQ(sum(borrowed).Item<float>(), 12);
}

TEST(JitCalls, ABroadcastAllocatesNoMoreThanADenseArgument) {
  const auto f = Jit([](const Array& x) { return x * 2; }, {.backend = "cpu"});
  for (const int size : {7, 5000, 50'000}) {
    const Array dense = Whole({3, size});
    Arrays others = {Array::Ones({3, size}), ZerosLike(dense), BroadcastTo(dense[0], {3, size})};
    if (std::ranges::count(Backends(), "xla") > 0)
      others.push_back(DevicePut(dense, Devices("xla")[0]));
    f(dense);
    for (const Array& x : others) {
      EXPECT_SAME(f(x), x * 2);
      EXPECT_EQ(CountAllocations([&] { f(x); }), CountAllocations([&] { f(dense); }));
    }
  }
}

TEST(JitCalls, WritingOutANewConstantArrayTakesOneAllocation) {
  const auto f = Jit([](const Array& x) { return x * 2; }, {.backend = "cpu"});
  const Array dense = Whole({3, 7});
  const Array ones = Array::Ones({3, 7});
  f(dense);
  EXPECT_LE(CountAllocations([&] { f(ones); }), CountAllocations([&] { f(dense); }) + 1);
}

TEST(JitCalls, DonatingAnArrayThatWasWrittenOutLeavesItsCopiesAlone) {
  const auto f = Jit([](const Array& x) { return x + 1; }, {.backend = "cpu", .donate = {0}});
  const Array ones = Array::Ones({100});
  for (int call = 0; call < 2; ++call) EXPECT_SAME(f(Array(ones)), ones * 2);
  EXPECT_EQ(ones.ToVector<float>(), std::vector<float>(100, 1));
}

}  // namespace
}  // namespace tenzr::test
