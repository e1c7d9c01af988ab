// SPDX-License-Identifier: Apache-2.0
// Traces, results, caches and threads, on each back end.

#include <thread>

#include "support/expect.h"

namespace tenzr::test {
namespace {

using A = const Array&;

class Lifetimes : public testing::TestWithParam<std::string> {
 protected:
  template <class F>
  auto Compile(F f, IntList donate = {}) const {
    return Jit(std::move(f), {.backend = GetParam(), .donate = std::move(donate)});
  }
};
INSTANTIATE_TEST_SUITE_P(, Lifetimes, testing::ValuesIn(Backends()),
                         [](const auto& mode) { return mode.param; });

TEST_P(Lifetimes, ReadingATracedValueNamesCond) {
  const auto branch = [](A x) { return x.Item<float>() > 0 ? x : -x; };
  EXPECT_ERROR(Compile(branch)(Array(1.0F)), "Cond");
  EXPECT_ERROR(Compile(Grad(branch))(Array(1.0F)), "Cond");
  EXPECT_ERROR(Vmap(branch)(F32({1})), "Cond");
  EXPECT_SAME(Grad(branch)(Array(-2.0F)), Array(-1.0F));
}

TEST_P(Lifetimes, AnEscapedValueSaysSo) {
  Array kept;
  const auto leak = [&](A x) { return kept = x * 2; };
  const auto expect_refused = [&] {
    EXPECT_ERROR(kept + 1, "after its trace ended");
    EXPECT_ERROR(kept.Item<float>(), "after its trace ended");
    EXPECT_ERROR(Compile([&](A x) { return x + kept; })(Array(1.0F)), "after its trace ended");
    EXPECT_ERROR(Compile(Sin)(kept), "after its trace ended");
    EXPECT_ERROR(Grad([&](A) { return kept; })(Array(1.0F)), "after its trace ended");
    EXPECT_ERROR(Vmap([&](A) { return kept; })(F32({1})), "after its trace ended");
  };
  Compile(leak)(Array(1.0F));
  expect_refused();
  Grad(leak)(Array(1.0F));
  expect_refused();
}

TEST_P(Lifetimes, AValueOfAnotherThreadSaysSo) {
  Compile([](A x) {
    std::thread([&] { EXPECT_ERROR(x + 1, "another thread"); }).join();
    return x;
  })(Array(1.0F));
}

TEST_P(Lifetimes, ATraceThatThrowsLeavesNothingBehind) {
  bool fails = true;
  const auto f = Compile(Vmap(Grad([&](A x) {
    return For(0, 2, [&](A, A s) { return fails ? throw std::logic_error("mine") : s * s; }, x);
  })));
  EXPECT_THROW(f(F32({2})), std::logic_error);
  EXPECT_FALSE((Array(1) + 1).IsSymbolic());
  fails = false;
  EXPECT_SAME(f(F32({2})), F32({32}));
}

TEST_P(Lifetimes, ResultsAndOtherHandlesAreNeverOverwritten) {
  const auto step = Compile([](A x) { return x.At(0).Add(1) * 2; }, {0});
  const Array start = Array::From(std::vector<float>(1000, 1));
  Array first = step(start);
  const Array alias = first;
  const Array view = Reshape(first, {10, 100});
  Array second = step(std::move(first));
  const Array third = step(std::move(second));
  EXPECT_SAME(Arrays{start[0], alias[0], view(0, 0), third[0]},
              {Array(1.0F), Array(4.0F), Array(4.0F), Array(22.0F)});

  std::vector<float> mine(1000, 1);
  Wait(step(Array::Borrow(std::span(mine), {1000})));
  EXPECT_EQ(mine[0], 1);
}

TEST_P(Lifetimes, TheKeyHoldsStructureShapesTypesAndStaticBits) {
  int traces = 0;
  const auto f = Compile([&](const auto& tree, auto number) {
    ++traces;
    return TreeLeaves(tree)[0] * number;
  });
  const Array x = F32({1});
  const auto traces_of = [&](const auto&... args) {
    const int before = traces;
    f(args...);
    std::invoke(Jitted(f), args...);  // A copy shares the cache.
    return traces - before;
  };
  EXPECT_EQ(traces_of(x, 0.0), 1);
  EXPECT_EQ(traces_of(F32({5}), 0.0), 0);
  EXPECT_EQ(traces_of(x, -0.0), 1);
  EXPECT_EQ(traces_of(x, int64_t{0}), 1);
  EXPECT_EQ(traces_of(x, kNan), 1);
  EXPECT_EQ(traces_of(F32({1, 2}), 0.0), 1);
  EXPECT_EQ(traces_of(I32({1}), 0.0), 1);
  EXPECT_EQ(traces_of(std::vector<Arrays>{{x}, {x}}, 0.0), 1);
  EXPECT_EQ(traces_of(std::vector<Arrays>{{x, x}, {}}, 0.0), 1);
  EXPECT_EQ(traces_of(std::map<std::string, Array>{{"a", x}}, 0.0), 1);
  EXPECT_EQ(traces_of(std::map<std::string, Array>{{"b", x}}, 0.0), 1);
}

TEST(JitCache, IsBoundedAndWarnsOnce) {
  int traces = 0;
  const auto f = Jit([&](A x, int n) { return ++traces, x + n; }, {.backend = "interpreter"});
  testing::internal::CaptureStderr();
  for (int n = 0; n < 300; ++n) f(Array(1), n);
  const std::string warning = testing::internal::GetCapturedStderr();
  EXPECT_NE(warning.find("argument 1 keeps changing"), std::string::npos);
  EXPECT_EQ(std::ranges::count(warning, '\n'), 1);
  f(Array(1), 299);
  EXPECT_EQ(traces, 300);
  f(Array(1), 0);
  EXPECT_EQ(traces, 301);
}

}  // namespace
}  // namespace tenzr::test
