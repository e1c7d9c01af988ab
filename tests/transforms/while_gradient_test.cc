// SPDX-License-Identifier: Apache-2.0
// Reverse mode through While, against the same steps in a Scan.

#include "support/expect.h"
#include "tenzr/transforms/compile.h"

namespace tenzr::test {
namespace {

using Pair = std::pair<Array, Array>;

// `x` is both the start and a captured value. `steps` is an integer, or an array of one.
Array Swing(const Array& x, const Operand& steps, Int checkpoints = 0) {
  const auto step = [&](const Array& i, const Pair& now) {
    const Array speed = now.second - 0.1 * Sin(now.first) * x[0] + 0.001 * Astype(i, x.dtype());
    return Pair{now.first + 0.1 * speed, speed * 0.99};
  };
  return Sum(Square(For(0, steps, step, Pair{x, x * x}, {.checkpoints = checkpoints}).first));
}

Array Expected(const Array& x, int steps) {
  return Grad([&](const Array& at) { return Swing(at, steps); })(x);
}

class WhileGradient : public EveryMode {};
RUN_IN_EVERY_MODE(WhileGradient);

TEST(WhileGradients, EveryCountOfStepsAndCheckpointsEqualsTheScan) {
  const Array x = F64({0.7, -0.4});
  for (const int checkpoints : {0, 1, 2, 3, 4, 9}) {
    const auto slope =
        Jit(Grad([=](const Array& at, const Array& n) { return Swing(at, n, checkpoints); }));
    for (const int steps : {0, 1, 2, 3, 7, 8, 9, 36, 37, 128, 129, 300})
      EXPECT_SAME(slope(x, Array(steps)), Expected(x, steps), 1e-10) << checkpoints << " " << steps;
  }
}

TEST_P(WhileGradient, ExamplesOfABatchTakeTheirOwnSteps) {
  const Array x = Reshape(F64({0.7, -0.4, 0.2, 1, 0.5, 0.1}), {3, 2}), steps = I32({21, 0, 5});
  const auto swing = [](const Array& at, const Array& n) { return Swing(at, n, 4); };
  const Array expected = Stack({Expected(x[0], 21), Expected(x[1], 0), Expected(x[2], 5)});
  EXPECT_SAME(Run(Vmap(Grad(swing)), x, steps), expected, 1e-12);
  const auto total = [&](const Array& at, const Array& n) { return Sum(Vmap(swing)(at, n)); };
  EXPECT_SAME(Run(Grad(total), x, steps), expected, 1e-12);
}

TEST_P(WhileGradient, AFinishedExampleMakesNoNan) {
  // One more step would take the root of a negative number.
  const auto shrink = [](const Array& x) {
    return While([](const Array& y) { return y > 0; }, [](const Array& y) { return Sqrt(y) - 2; },
                 x);
  };
  const Array x = F64({1, 9}), expected = F64({0.5, 1.0 / 12});
  EXPECT_SAME(Run(Vmap(Grad(shrink)), x), expected, 1e-14);
  EXPECT_SAME(Run(Grad([&](const Array& at) { return Sum(Vmap(shrink)(at)); }), x), expected,
              1e-14);
}

TEST_P(WhileGradient, HigherOrdersEqualTheScan) {
  const auto second = [](const Array& x, const Operand& steps) {
    const auto slope = Grad([&](const Array& at) { return Swing(at, steps, 3); });
    return Arrays{JacFwd(slope)(x), JacRev(slope)(x)};
  };
  const Array x = F64({0.7, -0.4}),
              hessian = Hessian([](const Array& at) { return Swing(at, 6); })(x);
  EXPECT_SAME(Run([&](const Array& at, const Array& n) { return second(at, n); }, x, Array(6)),
              Arrays({hessian, hessian}), 1e-11);
}

TEST_P(WhileGradient, LoopsNestAndSitInBranches) {
  const auto power = [](const Array& x, const Array& n) {
    const auto inner = [&](const Array& i, const Array& y) {
      const auto grow = [&](const Array& z) {
        return For(0, i, [&](const Array&, const Array& w) { return w * x; }, z);
      };
      return Cond(i != 2, grow, [](const Array& z) { return z; }, y);
    };
    return For(0, 2, [&](const Array&, const Array& y) { return For(0, n, inner, y); }, x);
  };
  // 1 + 2 * (1 + 3) factors.
  EXPECT_SAME(Run(Grad(power), Array(1.1), Array(4)), 9 * Pow(Array(1.1), 8), 1e-13);
}

TEST_P(WhileGradient, AnImportedLoopHasOne) {
  const Array x = F64({0.7, -0.4});
  const Txpr loop = FromStablehlo(ToStablehlo(
      Trace([](const Array& at, const Array& n) { return Swing(at, n); }, x, Array(0))));
  EXPECT_SAME(Run(Grad([&](const Array& at, const Array& n) { return Eval(loop, {at, n})[0]; }), x,
                  Array(9)),
              Expected(x, 9), 1e-12);
}

}  // namespace
}  // namespace tenzr::test
