// SPDX-License-Identifier: Apache-2.0
// Threads that call, trace and compile at once.

#include <thread>

#include "support/expect.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/transforms/compile.h"

namespace tenzr::test {
namespace {

class Threads : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, Threads, testing::ValuesIn(Backends()),
                         [](const auto& mode) { return mode.param; });

Array SumOfSquares(const Array& x) {
  const auto step = [](const Array& total, const Array& one) {
    return std::pair{total + one * one, one};
  };
  return Scan(step, Array(0.0F), x).first;
}

TEST_P(Threads, EightCallOneFunctionWhileOthersTraceAndCompile) {
  const auto shared = Jit(SumOfSquares, {.backend = GetParam()});
  std::vector<std::jthread> threads;
  for (int id = 0; id < 8; ++id) {
    threads.emplace_back([&, id] {
      for (int i = 0; i < 100; ++i) {
        const int size = 1 + (id + i) % 5;
        EXPECT_EQ(shared(Array::Full({size}, 2.0F)).Item<int>(), 4 * size);
      }
    });
  }
  for (int id = 0; id < 3; ++id) {
    threads.emplace_back([&, id] {
      const std::string name = "negate " + GetParam() + std::to_string(id);
      DefineOp(name)
          .Category(OpCategory::kUnaryElementwise)
          .StablehloOp("stablehlo.negate")
          .Register();
      for (int size = 1; size <= 3; ++size) {
        const Array x = Array::Full({2, size}, id + 1.0F);
        EXPECT_SAME(Vmap(Grad(shared))(x), 2 * x);
        const auto own = [&](const Array& a) { return CustomOp(name, {Grad(shared)(a)}); };
        EXPECT_SAME(Jit(own, {.backend = GetParam()})(x[0]), -2 * x[0]);
      }
    });
  }
}

TEST_P(Threads, ShareArraysAndDonateOnlyTheirOwn) {
  const auto step = Jit([](const Array& x, const Array& by) { return x + by; },
                        {.backend = GetParam(), .donate = {0}});
  // The first is written out when it is first read; the second may be on a device.
  const Array lazy = Array::Ones({20'000});
  const Array start = step(lazy, lazy);
  std::vector<std::jthread> threads;
  for (int id = 0; id < 8; ++id) {
    threads.emplace_back([&] {
      Array state = start;
      for (int i = 0; i < 20; ++i) state = step(std::move(state), lazy);
      EXPECT_EQ(state.View<float>().back() + start.View<float>()[0] + lazy.View<float>()[0], 25);
    });
  }
}

// There are more of them than OpenBLAS has buffers, and some ask it for teams of different sizes.
TEST(Factorizations, ManyThreadsRunThemAtOnce) {
  testing::internal::CaptureStderr();
  std::vector<std::jthread> threads;
  for (int id = 0; id < 140; ++id) {
    threads.emplace_back([id] {
      const int n = id % 35 == 0 ? 130 : 20;
      const auto solve = Jit([](const Array& a) { return linalg::Solve(a, a); },
                             {.backend = "interpreter", .threads = 1 + id % 3});
      EXPECT_SAME(solve(Array::Ones({n, n}) + id * Array::Eye(n) + Array::Eye(n)), Array::Eye(n),
                  1e-4);
    });
  }
  threads.clear();
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(CompiledFunctions, ThreadsRunOneEachWithItsWorkspace) {
  if (std::ranges::count(Backends(), "cpu") == 0) {
    EXPECT_ERROR(Compile(Trace(SumOfSquares, Array::Ones({3}))), "this build has no LLVM");
    return;
  }
  const auto corner = [](const Array& x) { return Sort(Matmul(x, x))(0, 0); };
  const CompiledFunction f = Compile(Trace(corner, Array::Ones({40, 40})));
  std::vector<std::jthread> threads;
  for (int id = 0; id < 8; ++id) {
    threads.emplace_back([&f, id] {
      Workspace work = f.MakeWorkspace();
      for (int i = id; i < id + 100; ++i) {
        float result = 0;
        f.Run(work, {std::vector<float>(1600, i)}, {result});
        EXPECT_EQ(result, 40 * i * i);
      }
    });
  }
}

}  // namespace
}  // namespace tenzr::test
