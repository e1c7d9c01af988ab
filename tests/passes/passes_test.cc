// SPDX-License-Identifier: Apache-2.0
// What each pass removes, and what it must leave.

#include "passes/passes.h"

#include "common/lists.h"
#include "passes/legalize.h"
#include "support/expect.h"
#include "txpr/expansion.h"

namespace tenzr::test {
namespace {

using enum OpCode;
using A = const Array&;

const Array kX = F32({1, -0.0F, 3});

// Also checks that the result is valid and computes the same.
Txpr Simplified(const std::function<Array(A)>& f) {
  Txpr txpr = passes::Simplify(Trace(f, kX));
  txpr.Validate();
  EXPECT_SAME(Eval(txpr, {kX})[0], f(kX));
  return txpr;
}

TEST(Expand, InlinesCallsAndTurnsScanIntoWhile) {
  const Txpr txpr = Simplified([](A x) {
    return Scan([](A c, A y) { return std::pair{Jit(Sin)(c + y), StopGradient(c)}; }, Array(0.0F),
                Checkpoint(Cos)(x), {.reverse = true})
        .second;
  });
  for (const OpCode op : {kCall, kScan, kCheckpoint, kStopGradient})
    EXPECT_EQ(CountOps(txpr, op), 0);
  EXPECT_EQ(CountOps(txpr, kWhile), 1);
}

TEST(CommonSubexpressions, MergeOnlyEqualAttributes) {
  EXPECT_EQ(CountOps(Simplified([](A x) { return Sin(x) + Sin(x); }), kSin), 1);
  EXPECT_EQ(CountOps(Simplified([](A x) { return x[0] + x[1] + x[0]; }), kSlice), 2);
  EXPECT_EQ(CountOps(Simplified([](A x) { return 1 / (x * 0.0) + 1 / (x * -0.0); }), kMul), 2);
}

TEST(CommonSubexpressions, DoNotUndoACheckpoint) {
  const auto loss = [](A x) { return Sum(Exp(Sin(x))); };
  const auto both = [](const auto& f) {
    return [=](A x) { return std::apply(std::plus(), ValueAndGrad(f)(x)); };
  };
  EXPECT_EQ(CountOps(Simplified(both(loss)), kSin), 1);
  EXPECT_EQ(CountOps(Simplified(both(Checkpoint(loss))), kSin), 2);
}

TEST(Simplify, LeavesFewLoopsInAHigherDerivativeOfAWhile) {
  const auto loops = [](int order) {
    std::function<Array(A)> f = [](A x) {
      return Square(For(0, Array(3), [&](A, A y) { return Sin(y * x); }, x));
    };
    for (int i = 0; i < order; ++i) f = Grad(f);
    return CountOps(passes::Simplify(Trace(f, Array(0.5))), kWhile);
  };
  EXPECT_LE(loops(2), 5 * loops(1));
  EXPECT_LE(loops(3), 5 * loops(2));
}

TEST(ConvolutionByGather, ComputesTheSameInEveryFormAndOnEveryBackEnd) {
  std::mt19937_64 engine(4);
  const auto pick = [&](const Ints& choices) { return choices[engine() % choices.size()]; };
  constexpr DType kTypes[] = {DType::kFloat64, DType::kInt8, DType::kComplex128, DType::kInt32,
                              DType::kBool};
  for (int round = 0; round < 200; ++round) {
    ConvolutionAttrs c;
    (round % 2 == 0 ? c.feature_groups : c.batch_groups) = pick({1, 2, 12});
    const int64_t features = pick({1, 1, 3});
    Ints lhs = {pick({1, 2}) * c.batch_groups, features * c.feature_groups};
    Ints rhs = {pick({1, 1, 2}) * c.feature_groups * c.batch_groups, features};
    for (int64_t axes = pick({0, 1, 1, 2, 2, 3}); axes > 0; --axes) {
      lhs.push_back(pick({0, 3, 4, 4, 5, 5}));
      rhs.push_back(pick({1, 2, 3}));
      for (Ints* pad : {&c.pad_low, &c.pad_high}) pad->push_back(pick({-1, 0, 1, 2}));
      for (Ints* step : {&c.strides, &c.lhs_dilation, &c.rhs_dilation}) {
        step->push_back(pick({1, 1, 2}));
      }
    }
    for (Ints* layout : {&c.lhs_layout, &c.rhs_layout, &c.out_layout}) {
      std::ranges::shuffle(*layout = Range(std::ssize(lhs)), engine);
    }
    const auto draw = [&](const Ints& dims, const Ints& layout) {
      return RandomArray(engine, Pick(dims, InversePermutation(layout)), kTypes[round % 5], -9, 9);
    };
    const Arrays inputs = {draw(lhs, c.lhs_layout), draw(rhs, c.rhs_layout)};
    const auto f = [&](const Arrays& x) { return Arrays{plax::Convolution(x[0], x[1], c)}; };
    const Txpr txpr = passes::Legalize(Trace(f, inputs), [](const passes::Site& site) {
      return site.equation.op == kConvolution ? ExpansionFor(site.equation, site.operands())
                                              : nullptr;
    });
    EXPECT_EQ(CountOps(txpr, kConvolution), 0);
    EXPECT_SAME(Eval(txpr, inputs), f(inputs), 1e-11) << round;
    if (round >= 40) continue;
    for (const std::string& name : Backends()) {
      EXPECT_SAME(RunIn(name, f, inputs), f(inputs), 1e-11) << round << " on " << name;
    }
  }
}

TEST(Folding, TouchesOnlyScalarsAndSplats) {
  EXPECT_EQ(CountOps(Simplified([](A x) { return x + Exp(Reshape(Array::Ones({1, 3}), {3}) * 2); }),
                     kExp),
            0);
  EXPECT_EQ(CountOps(Simplified([](A x) { return x + Exp(F32({1, 2, 3})); }), kExp), 1);
  EXPECT_EQ(CountOps(Simplified([](A x) { return Cond(Array(1) < 2, Sin, Cos, x); }), kCase), 0);
}

TEST(Algebra, KeepsEveryBit) {
  EXPECT_TRUE(Simplified([](A x) {
                return Reshape(Transpose(Transpose(Reshape(-(-(x * 1 / 1 - 0)), {1, 3}))), {3});
              })
                  .Equations()
                  .empty());
  EXPECT_EQ(CountOps(Simplified([](A x) { return 1 / (x + 0); }), kAdd), 1);
  EXPECT_EQ(CountOps(Simplified([](A x) { return x * 0; }), kMul), 1);
  const auto powers = [](A x) {
    return Pow(x, FullLike(x, 2)) + Pow(x, FullLike(x, 1)) + Pow(x, FullLike(x, 3));
  };
  EXPECT_EQ(CountOps(Simplified(powers), kPow), 1);
}

TEST(DeadCode, TakesDeeplyNestedLoops) {
  const std::function<Array(int, A, A)> nest = [&](int depth, A x, A k) {
    return depth == 0 ? x * k : For(0, 1, [&](A, A s) { return nest(depth - 1, s, k); }, x);
  };
  EXPECT_EQ(CountOps(Simplified([&](A x) { return nest(60, x, Sin(x)); }), kWhile), 60);
}

TEST(DeadCode, GoesFromLoopsButEffectsStay) {
  const Txpr loop = Simplified([](A x) {
    const auto body = [](A, const Arrays& s) {
      return Arrays{Sin(s[0]) + s[1], Cos(s[1]), Tanh(s[2] + s[0])};
    };
    return For(0, 3, body, Arrays{x, x, x})[0];
  });
  EXPECT_EQ(CountOps(loop, kCos), 1);
  EXPECT_EQ(CountOps(loop, kTanh), 0);
  const auto prints = [](A x) {
    return For(0, 2, [](A, A s) { return DebugPrint("{}", s), DebugPrint("{}", s), s; }, x), x;
  };
  EXPECT_EQ(CountOps(passes::Simplify(Trace(prints, kX)), kDebugPrint), 2);
}

}  // namespace
}  // namespace tenzr::test
