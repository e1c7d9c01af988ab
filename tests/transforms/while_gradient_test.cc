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

using Unary = std::function<Array(const Array&)>;

// The derivative of that order of a loop, in reverse mode. An array as `steps` makes it a While.
Unary Repeatedly(int order, const std::function<Array(const Array&, const Array&)>& step,
                 const Operand& steps) {
  Unary f = [=](const Array& x) {
    const Array y = For(0, steps, [&](const Array&, const Array& z) { return step(z, x); }, x);
    return Sum(Where(x < 5, y * y, 0));
  };
  for (int i = 1; i < order; ++i) f = [=](const Array& x) { return Sum(Sin(Grad(f)(x))); };
  return Grad(f);
}

TEST_P(WhileGradient, ReverseOverReverseEqualsTheScan) {
  using A = const Array&;
  const std::vector<std::function<Array(A, A)>> steps = {
      [](A y, A x) { return Sin(y) * x[0] + 1; },
      [](A y, A x) { return Where(y > 0, Sqrt(y) * x, Cos(y)); },
      [](A y, A x) { return Sqrt(Where(y > 0, y, 0)) + Sin(x); },
      [](A y, A x) { return Sin(y) * StopGradient(y * x); },
      [](A y, A x) { return Where(x < 5, Sin(y), y) * Sqrt(6 - x); },
      [](A y, A x) { return For(0, Array(2), [&](A, A z) { return Cos(z * x); }, y); },
  };
  const Array x = F64({0.7, -0.4, 7});
  const bool is_eager = GetParam() == "eager";
  for (size_t k = 0; k < (is_eager ? steps.size() : 1); ++k) {
    for (const int order : {2, 3}) {
      if (order == 3 && (!is_eager || k >= 4)) continue;
      const Array expected = Repeatedly(order, steps[k], 3)(x);
      EXPECT_SAME(Run(Repeatedly(order, steps[k], Array(3)), x), expected, 1e-10)
          << k << " " << order;
    }
  }
}

TEST(WhileGradients, ReverseOverReverseMixesWithOtherTransformations) {
  const auto step = [](const Array& y, const Array& x) { return Sin(y * x) + 1; };
  const auto twice = [&](const Operand& steps) { return Repeatedly(2, step, steps); };
  const Array x = F64({0.7, -0.4}), batch = Stack({x, 2 * x});
  EXPECT_SAME(Vmap(twice(Array(3)))(batch), Vmap(twice(3))(batch), 1e-10);
  EXPECT_SAME(Jvp(twice(Array(3)), x, x).second, Jvp(twice(3), x, x).second, 1e-10);
  const auto slope = [&](const Operand& steps) { return Repeatedly(1, step, steps); };
  EXPECT_SAME(JacRev(slope(Array(3)))(x), JacFwd(slope(3))(x), 1e-10);
  const auto each = [&](const Array& all) {
    return Sum(Square(
        Vmap([&](const Array& at, const Array& n) { return slope(n)(at); })(all, I32({3, 1}))));
  };
  const auto alone = [&](const Array& all) {
    return Sum(Square(slope(3)(all[0])) + Square(slope(1)(all[1])));
  };
  EXPECT_SAME(Grad(each)(batch), Grad(alone)(batch), 1e-10);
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
