// SPDX-License-Identifier: Apache-2.0
// Calls of compiled code: donation, errors, threads and the code's lifetime.

#include <filesystem>
#include <fstream>
#include <thread>

#include "backend_cpu/helpers.h"
#include "kernels/parallel.h"

namespace tenzr::test {
namespace {

TEST(Donation, ReusesOnlyWhatNothingElseSees) {
  const auto step =
      Jit([](const Array& x) { return x * 2 + 1; }, {.backend = "cpu", .donate = {0}});
  Array x = Random({100});
  const Array expected = x * 2 + 1;
  const float* address = x.View<float>().data();
  EXPECT_SAME(step(x), expected);
  const Array y = step(std::move(x));
  EXPECT_SAME(y, expected);
  EXPECT_EQ(y.View<float>().data(), address);
}

TEST(Donation, NeverOverwritesWhatIsStillToBeRead) {
  const Function f = [](const Arrays& x) {
    return Arrays{Flip(x[0], 0) + x[1], x[1].At(3).Set(x[0][5]), x[0] - x[1][3]};
  };
  const auto step = Jit(f, {.backend = "cpu", .donate = {0}});
  Arrays x = {Random({100}), Random({100})};
  const Arrays expected = f(x);
  EXPECT_SAME(step(std::move(x)), expected);
}

TEST(Donation, AnInputThatOneKernelUpdatesAndReadsKeepsAllItsRows) {
  const Function f = [](const Arrays& x) {
    return Arrays{Sum(plax::DynamicUpdateSlice(x[0], x[1], {Array(0), Array(3)}), 1)};
  };
  Arrays x = {Random({1000, 500}, DType::kInt32, 0, 99), Random({1000, 7}, DType::kInt32, 0, 99)};
  const Arrays expected = f(x);
  EXPECT_SAME(Jit(f, {.backend = "cpu", .donate = {0}})(std::move(x)), expected);
}

TEST(Errors, AKernelsErrorLeavesTheLoopAndTheNextCallWorks) {
  DefineOp("refuses_three")
      .Category(OpCategory::kUnaryElementwise)
      .Compute([](const std::vector<InputView>& in, const OutputView& out) {
        if (in[0].As<float>()[0] == 3) throw Error("three is refused");
        out.As<float>()[0] = in[0].As<float>()[0] + 1;
      })
      .Register();
  const auto count = Jit(
      [](const Array& start) {
        return For(
            0, 5, [](const Array&, const Array& x) { return CustomOp("refuses_three", {x}); },
            start);
      },
      {.backend = "cpu"});
  EXPECT_ERROR(count(Array(0.0F)), "three is refused");
  EXPECT_EQ(count(Array(4.0F)).Item<float>(), 9);
}

TEST(Errors, AnArenaLargerThanMemoryIsRefused) {
  const auto f = Jit([](const Array& x) { return Sort(BroadcastTo(x, {int64_t{1} << 46}))[5]; },
                     {.backend = "cpu"});
  EXPECT_ERROR(f(Array(1.0F)), "out of memory");
}

TEST(Calls, ThreadsShareOneFunctionAndGetTheSameBits) {
  const auto f = Jit([](const Array& x) { return Sum(Tanh(x), 0); }, {.backend = "cpu"});
  const Array x = Random({2000, 50});
  Arrays results(4);
  {
    std::vector<std::jthread> threads;
    for (Array& result : results) threads.emplace_back([&] { result = f(x); });
  }
  EXPECT_SAME(results, Arrays(4, f(x)));
}

// A new thread has no team yet, so the threads that a call starts can be counted.
int64_t ThreadsStartedBy(const std::function<void()>& call) {
  const auto count = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
  };
  int64_t started = 0;
  std::jthread([&] {
    const int64_t before = count();
    call();
    started = count() - before;
  }).join();
  return started;
}

TEST(ThreadCount, OneMeansOneInKernelsLibraryCallsAndDerivatives) {
  const auto f = [](const Array& x) {
    const Array image = Reshape(x, {8, 8, 50, 50});
    const Array blurred =
        plax::Convolution(image, Array::Ones({8, 1, 3, 3}), {.feature_groups = 8});
    return Sum(Sort(Tanh(Matmul(x, x)))) + Sum(Abs(plax::Fft(x, FftKind::kRealForward, {400}))) +
           Sum(blurred);
  };
  const Array x = Random({400, 400});
  const auto alone = Jit(f, {.backend = "cpu", .threads = 1});
  EXPECT_LE(ThreadsStartedBy([&] { alone(x); }), 0);
  EXPECT_LE(ThreadsStartedBy([&] { alone(Array::Ones({400, 400})); }), 0);
  EXPECT_LE(ThreadsStartedBy([&] { Grad(alone)(x); }), 0);
  if (kernels::MaxThreads() > 1) {
    EXPECT_GT(ThreadsStartedBy([&] { Jit(f, {.backend = "cpu", .threads = 2})(x); }), 0);
  }
  EXPECT_SAME(alone(x), f(x), 1e-4);
}

int64_t ExecutableBytes() {
  std::ifstream maps("/proc/self/maps");
  int64_t bytes = 0;
  for (std::string line; std::getline(maps, line);) {
    if (line[line.find(' ') + 3] != 'x') continue;
    bytes +=
        std::stoull(line.substr(line.find('-') + 1), nullptr, 16) - std::stoull(line, nullptr, 16);
  }
  return bytes;
}

TEST(Calls, DroppingAJitFreesItsCode) {
  const Array x = Random({100});
  const auto twice = [](const Array& y) { return y + y; };
  Jit(twice, {.backend = "cpu"})(x);
  const int64_t before = ExecutableBytes();
  {
    const auto compiled = Jit(twice, {.backend = "cpu"});
    compiled(x);
    EXPECT_GT(ExecutableBytes(), before);
  }
  EXPECT_EQ(ExecutableBytes(), before);
}

}  // namespace
}  // namespace tenzr::test
