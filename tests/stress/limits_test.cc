// SPDX-License-Identifier: Apache-2.0
// Long runs, forks, arrays of more than 2^31 elements, and the end of memory.

#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "support/expect.h"
#include "tenzr/linalg/linalg.h"

namespace tenzr::test {
namespace {

// The address space in use, and the resident part of it, in bytes.
std::pair<int64_t, int64_t> ProcessMemory() {
  malloc_trim(0);
  int64_t mapped = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return {mapped * getpagesize(), resident * getpagesize()};
}

// How much resident memory `count` more calls of `work` take, after a tenth as many to warm up.
int64_t Growth(int count, const std::function<void(int)>& work) {
  for (int i = 0; i < count / 10; ++i) work(i);
  const int64_t before = ProcessMemory().second;
  for (int i = 0; i < count; ++i) work(count + i);
  return ProcessMemory().second - before;
}

// Whether `work` returns true in a child process, within a minute.
bool InChild(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(work() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(Memory, IsFlatOverAMillionCalls) {
  const auto step = Jit([](const Array& x) { return x + Grad(Square)(x[0]) * 0 + 1; });
  Array x = Array::Zeros({16});
  EXPECT_LT(Growth(1'000'000, [&](int) { x = step(x); }), 1 << 20);
  EXPECT_EQ(x[0].Item<int>(), 1'100'000);
}

TEST(Memory, IsFlatOverTwoThousandCompilations) {
  const auto cycle = [](int i) {
    const auto f = Jit([&](const Array& x) { return Sum(x * i); });
    EXPECT_EQ(Grad(f)(Array::Ones({4}))[0].Item<int>(), i);
  };
  EXPECT_LT(Growth(2000, cycle), 1 << 20);
}

TEST(Fork, TheChildComputesAndCompiles) {
  const auto f = [](const Array& x) { return Mean(Matmul(x, x)); };
  const auto compiled = Jit(f);
  const Array x = Array::Ones({300, 300});
  ASSERT_EQ(compiled(x).Item<int>(), 300);
  EXPECT_TRUE(InChild([&] {
    return f(x).Item<int>() == 300 && compiled(x).Item<int>() == 300 &&
           Jit(f)(x * 2).Item<int>() == 1200;
  }));
}

TEST(Fork, MayComeWhileAnotherThreadFactorises) {
  const Array a = Array::Ones({200, 200}) + 200 * Array::Eye(200), b = Array::Full({200}, 400.0F);
  const auto solves = [&] { return Max(Abs(linalg::Solve(a, b) - 1)).Item<float>() < 1e-5; };
  ASSERT_TRUE(solves());
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) EXPECT_TRUE(solves());
  });
  for (int i = 0; i < 10; ++i) EXPECT_TRUE(InChild(solves));
}

TEST(Memory, RunningOutIsAnErrorThatLeavesTheLibraryWorking) {
  const auto sorted =
      Jit([](const Array& x, int64_t size) { return Sort(BroadcastTo(x, {size}))[1]; });
  const Array one(1.0F);
  const Array vast = Array::Ones({int64_t{1} << 44});
  EXPECT_ERROR(CumSum(vast), "out of memory");
  EXPECT_ERROR(vast.ToVector<float>(), "out of memory");
  EXPECT_ERROR(Split(vast, int64_t{1} << 44), "more than 2^24");
  EXPECT_ERROR(Unstack(vast), "more than 2^24");
  EXPECT_ERROR(sorted(one, int64_t{1} << 44), "out of memory");
  EXPECT_EQ(sorted(one, int64_t{10}).Item<int>(), 1);

  EXPECT_TRUE(InChild([&] {
    const rlim_t allowed = ProcessMemory().first + (256 << 20);
    const rlimit limit{allowed, allowed};
    setrlimit(RLIMIT_AS, &limit);
    Arrays held;
    const auto fill = [&] {
      while (true) held.push_back(Array::Arange(1 << 22));
    };
    const bool was_told = ThrowsWith(fill, "out of memory");
    held.clear();
    return was_told && Max(Array::Arange(1 << 23)).Item<int>() == (1 << 23) - 1;
  }));
}

TEST(Sizes, MoreThanTwoToTheThirtyOneElements) {
  constexpr int64_t kSize = (int64_t{1} << 31) + 1000;
  std::vector<int8_t> bytes(kSize);
  bytes[5] = 1;
  bytes[kSize - 500] = 7;
  bytes[kSize - 1] = -3;
  const Array x = Array::Borrow(std::span(bytes), {kSize});
  const Array places = Array::From<int64_t>({kSize - 500, -1});
  const auto read = [](const Arrays& in) {
    const Array& a = in[0];
    const Array rows = Reshape(a, {2, -1});
    return Arrays{Max(a), ArgMax(a), a[Slice{.start = kSize - 500, .step = 499}], a[in[1]],
                  Vmap([](const Array& row) { return Min(row); })(rows)};
  };
  const Array found = Array::From<int8_t>({7, -3});
  for (const std::string& mode : {std::string("eager"), Devices()[0].backend}) {
    SCOPED_TRACE(mode);
    EXPECT_SAME(RunIn(mode, read, {x, places}),
                {found[0], places[0], found, found, Array::From<int8_t>({0, -3})});
    const Array mapped =
        RunIn(mode, [](const Arrays& in) { return Arrays{in[0] * 2 + 1}; }, {x})[0];
    const std::span<const int8_t> view = mapped.View<int8_t>();
    EXPECT_EQ((std::vector<int>{view[5], view[kSize - 500], view[kSize - 2], view[kSize - 1]}),
              (std::vector<int>{3, 15, 1, -5}));
  }
}

}  // namespace
}  // namespace tenzr::test
