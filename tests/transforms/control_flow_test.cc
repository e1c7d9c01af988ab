// SPDX-License-Identifier: Apache-2.0
// Loops, branches, checkpoints and printing.

#include "support/expect.h"

namespace tenzr::test {
namespace {

using A = const Array&;
class ControlFlow : public EveryMode {};
RUN_IN_EVERY_MODE(ControlFlow);

struct Walk {
  Array position, steps;
  int stride = 1;
};
TENZR_TREE(Walk, position, steps, stride);

TEST_P(ControlFlow, ScanCarriesTreesInEitherDirection) {
  const auto f = [](A xs, bool reverse) {
    const auto step = [](const Walk& w, A x) {
      return std::pair{Walk{w.position + x * w.stride, w.steps + 1, w.stride}, w.position};
    };
    return TreeLeaves(Scan(step, Walk{Array(0.0F), Array(0), 2}, xs, {.reverse = reverse}));
  };
  EXPECT_SAME(Run(f, F32({1, 2, 3}), false), {Array(12.0F), Array(3), F32({0, 2, 6})});
  EXPECT_SAME(Run(f, F32({1, 2, 3}), true), {Array(12.0F), Array(3), F32({10, 6, 0})});
  EXPECT_SAME(Run(f, Array::Zeros({0}), false), {Array(0.0F), Array(0), Array::Zeros({0})});
}

TEST_P(ControlFlow, ForAndWhileUnderVmapStopEachExampleApart) {
  const auto collatz = [](A n) {
    const auto step = [](const Walk& w) {
      return Walk{Where(w.position % 2 == 0, FloorDivide(w.position, 2), 3 * w.position + 1),
                  w.steps + 1};
    };
    return While([](const Walk& w) { return w.position != 1; }, step, Walk{n, Array(0)}).steps;
  };
  EXPECT_SAME(Run(Vmap(collatz), I32({1, 6, 27})), I32({0, 8, 111}));
  EXPECT_SAME(Run(Vmap([](A n) { return For(2, n, std::plus(), Array(0)); }), I32({0, 3, 5})),
              I32({0, 2, 9}));
}

TEST_P(ControlFlow, AnExampleDoesNotHangInABranchItSkips) {
  const auto count_down = [](A n) {
    return While([](A s) { return s != 0; }, [](A s) { return s - 1; }, n);
  };
  EXPECT_SAME(
      Run(Vmap([&](A x) { return Cond(x == Floor(x), count_down, Square, x); }), F32({3, 0.5})),
      F32({0, 0.25}));
}

TEST_P(ControlFlow, SwitchClampsItsIndex) {
  const auto f = [](A i) {
    return Switch(i, std::tuple{&Square, [](A x) { return -x; }, &OnesLike}, Array(3.0F));
  };
  EXPECT_SAME(Run(Vmap(f), Array::From<int64_t>({-5, 1, 2, int64_t{1} << 32})), F32({9, -3, 1, 1}));
  EXPECT_SAME(Run(f, Array(-5)), Array(9.0F));
}

TEST(Scan, IsNeverUnrolled) {
  const auto size = [](int steps) {
    return Trace(Grad([=](A x) { return For(0, steps, [](A, A s) { return Sin(s); }, x); }),
                 Array(1.0F))
        .Equations()
        .size();
  };
  EXPECT_EQ(size(3), size(3'000'000));
}

TEST(Scan, GradientDoesNotStackInvariantValues) {
  const auto loss = [](A w, A h) {
    const auto layer = Jit([](A weights, A state) { return Tanh(Matmul(Exp(weights), state)); });
    const auto inner = [&](A, A state) { return Sin(Matmul(w * w, state)); };
    return Sum(For(0, 50, [&](A, A state) { return For(0, 2, inner, layer(w, state)); }, h));
  };
  const Txpr txpr = Trace(Grad(loss), Array::Ones({7, 7}), Array::Ones({7}));
  for (const ArrayType& type : txpr.Variables())
    EXPECT_LT(type.shape.NumElements(), 50 * 7 * 7) << type;
}

TEST(Checkpoint, LowersPeakMemory) {
  const auto block = [](Array x) {
    for (int i = 0; i < 8; ++i) x = Sin(x);
    return x;
  };
  const auto peak = [](const std::function<Array(A)>& layer) {
    const auto loss = [&](Array x) {
      for (int i = 0; i < 8; ++i) x = layer(x);
      return Sum(x);
    };
    ResetPeakMemory();
    const int64_t before = HostMemoryUse().live_bytes;
    Grad(loss)(Array::Arange(10'000.0));
    return HostMemoryUse().peak_bytes - before;
  };
  EXPECT_LT(peak(Checkpoint(block)), peak(block) / 2);
}

TEST(DebugPrint, PrintsUnderEveryTransformation) {
  const auto f = [](A x) {
    return For(0, 2, [&](A i, A s) { return DebugPrint("{{{}}} {}", i, x), s * x; }, x);
  };
  for (const std::string& mode : Modes()) {
    const Function program = [&](const Arrays& x) { return Arrays{Vmap(Grad(f))(x[0])}; };
    if (mode == PluginBackend()) {
      EXPECT_ERROR(RunIn(mode, program, {F32({1})}), "DebugPrint");
      continue;
    }
    testing::internal::CaptureStdout();
    EXPECT_SAME(RunIn(mode, program, {F32({1, 2})})[0], F32({3, 12}));
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "{0} 1.0\n{0} 2.0\n{1} 1.0\n{1} 2.0\n")
        << mode;
  }
  EXPECT_ERROR(DebugPrint("{} {}", 1), "has 2 places for 1 values");
  EXPECT_ERROR(DebugPrint("{x}", 1), "lone brace");
}

TEST(ControlFlowErrors, NameThePath) {
  const Walk start{Array(0.0F), Array(0)};
  const auto pass = [](A c, const auto&) { return std::pair{c, std::tuple{}}; };
  EXPECT_ERROR(
      For(
          0, 2, [](A, const Walk& w) { return Walk{w.position, w.steps / 2}; }, start),
      "For: the state that the body returns must have i32[] at steps, but has f32[] at steps");
  EXPECT_ERROR(For(
                   0, 2, [](A, const Walk& w) { return Walk{w.position, w.steps, 5}; }, start),
               "changes the static value at stride");
  EXPECT_ERROR(For(0, 2.5, std::plus(), Array(0)), "a bound must be an integer");
  EXPECT_ERROR(Scan(pass, Array(0), std::pair{F32({1}), F32({1, 2})}),
               "f32[2] in xs at 1 needs a first axis of length 1");
  EXPECT_ERROR(Scan(pass, Array(0), std::tuple{}), "must give a length");
  EXPECT_ERROR(While(IsNan, Sin, F32({1, 2})), "the predicate must have rank 0, got bool[2]");
  EXPECT_ERROR(Cond(true, Sin, IsNan, Array(1.0F)),
               "every branch's result must have bool[], but has f32[]");
  EXPECT_ERROR(Switch(Array(0.5F), std::tuple{&Sin}, Array(1.0F)), "the index must be an integer");
  EXPECT_ERROR(Switch(0, std::vector<Array (*)(A)>{}, Array(1.0F)), "there is no branch");
}

}  // namespace
}  // namespace tenzr::test
