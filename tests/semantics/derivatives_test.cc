// SPDX-License-Identifier: Apache-2.0
// Derivatives at the edges, in both modes, eagerly and on each back end.

#include "support/expect.h"
#include "tenzr/nn/functions.h"

namespace tenzr::test {
namespace {

using A = const Array&;

class Derivatives : public EveryMode {
 protected:
  void ExpectGradients(const std::function<Array(const Arrays&)>& f, const Arrays& at,
                       const Arrays& expected) const {
    const auto total = [&](const Arrays& x) { return Sum(f(x)); };
    EXPECT_SAME(Run(Grad(total), at), expected, 1e-6);
    // Each input alone, so that one with no derivative here cannot spoil the others.
    for (size_t i = 0; i < at.size(); ++i) {
      const auto of_one = [&](A x) {
        Arrays moved = at;
        moved[i] = x;
        return total(moved);
      };
      EXPECT_SAME(Run(JacFwd(of_one), at[i]), expected[i], 1e-6);
    }
  }
  void ExpectGradient(const std::function<Array(A)>& f, A at, A expected) const {
    ExpectGradients([&](const Arrays& x) { return f(x[0]); }, Arrays{at}, Arrays{expected});
  }
};
RUN_IN_EVERY_MODE(Derivatives);

const Array kZero(0.0F);
const Array kOne(1.0F);
const Array kTwo(2.0F);

Array Doubled(A x) {
  const auto twice = [](A a) { return 2 * a; };
  return CustomVjp(
      "doubled", twice, [=](A a) { return std::pair{twice(a), std::tuple{}}; },
      [](std::tuple<>, A g) { return 3 * g; })(x);
}

TEST_P(Derivatives, KinksAndTies) {
  ExpectGradient(Abs, kZero, kZero);
  ExpectGradient(Relu, kZero, kZero);
  ExpectGradients([](const Arrays& x) { return Maximum(x[0], x[1]); }, {kOne, kOne},
                  {kOne / 2, kOne / 2});
  ExpectGradient([](A x) { return Max(x); }, F32({1, 1, 0}), F32({0.5, 0.5, 0}));
}

TEST_P(Derivatives, Pow) {
  ExpectGradient([](A x) { return Pow(x, kZero); }, kZero, kZero);
  ExpectGradients([](const Arrays& x) { return Pow(x[0], x[1]); }, {kZero, kTwo}, {kZero, kZero});
  ExpectGradient([](A x) { return Pow(x, kTwo); }, -kTwo, Array(-4.0F));
}

TEST_P(Derivatives, ProductsWithAZero) {
  ExpectGradient([](A x) { return Prod(x); }, F32({0, 2, 3}), F32({6, 0, 0}));
  ExpectGradient([](A x) { return CumProd(x); }, F32({2, 0, 3}), F32({1, 8, 0}));
  const auto scattered = [](A u) { return F32({2}).At(I32({0, 0, 0})).Mul(u)[0]; };
  ExpectGradient(scattered, F32({0, 5, 3}), F32({30, 0, 0}));
  EXPECT_SAME(Run(Hessian(scattered), F32({0, 0, 3})),
              Array::From<float>({0, 6, 0, 6, 0, 0, 0, 0, 0}, {3, 3}));
}

TEST_P(Derivatives, RemAtan2AndClip) {
  ExpectGradient([](A y) { return plax::Rem(-kOne, y); }, kTwo, kZero);
  ExpectGradients([](const Arrays& x) { return Atan2(x[0], x[1]); }, {kOne, kOne},
                  {kOne / 2, -kOne / 2});
  ExpectGradients([](const Arrays& x) { return Clip(x[0], x[1], x[2]); },
                  {F32({-3, -2, 0.5, 4}), kZero, kOne}, {F32({0, 0, 1, 0}), kTwo, kOne});
}

TEST_P(Derivatives, SaturatedActivations) {
  ExpectGradient(Sigmoid, F32({-200, 200}), F32({0, 0}));
  ExpectGradient(Tanh, F32({-200, 200}), F32({0, 0}));
  ExpectGradient(nn::Softplus, F32({-200, 0, 100}), F32({0, 0.5, 1}));
  EXPECT_SAME(Run(Grad(Grad(nn::Softplus)), kZero), Array(0.25F), 1e-6);
}

TEST_P(Derivatives, OnlyTheLastWriteCounts) {
  const auto write = [](A u) { return Array::Zeros({2}).At(I32({0, 0})).Set(u); };
  EXPECT_SAME(Run(write, F32({4, 5})), F32({5, 0}));
  ExpectGradient(write, F32({4, 5}), F32({0, 1}));
}

TEST_P(Derivatives, ABranchNotTakenLeavesNoNan) {
  const auto safe_log = [](A x) { return Cond(x > 0, Log, ZerosLike, x); };
  ExpectGradient(Vmap(safe_log), F32({0, 1}), F32({0, 1}));
  const auto shared = [](A w) {
    return Vmap([&](A x) { return Cond(x > 0, [&] { return w * Log(x); }, [&] { return x; }); })(
        F32({-1, 0, 2}));
  };
  ExpectGradient(shared, kOne, Log(kTwo));
}

TEST_P(Derivatives, NestedDerivativesStayApart) {
  ExpectGradient([](A x) { return x * Grad([&](A y) { return x + y; })(kOne); }, kOne, kOne);
}

TEST_P(Derivatives, CustomVjpSurvivesOtherTransformations) {
  const Array x = F32({1, 2});
  const auto two_steps = [](A a) {
    return For(0, 2, [](A, A state) { return Doubled(state); }, a);
  };
  const auto check = [&](const auto& f, float factor, float gradient) {
    EXPECT_SAME(Run(f, x), factor * x);
    EXPECT_SAME(Run(Grad([&](A a) { return Sum(f(a)); }), x), Array::Full({2}, gradient));
  };
  check(Vmap(Jit(Doubled)), 2, 3);
  check(Jit(Vmap(Doubled)), 2, 3);
  check(two_steps, 4, 9);
  EXPECT_SAME(Run(Vmap(Grad(Doubled)), x), F32({3, 3}));
}

TEST_P(Derivatives, ModesThatDoNotExistNameTheRemedy) {
  EXPECT_ERROR(Run([](A x) { return Jvp(Doubled, x, x); }, kOne), "CustomJvp");
}

TEST_P(Derivatives, ARuleCannotBeDifferentiatedForWhatItCaptures) {
  const auto f = [](A x, A w) {
    const auto scale = [&](A a) { return a * w; };
    return CustomVjp(
        "scale", scale, [&](A a) { return std::pair{scale(a), a}; },
        [&](A, A g) { return g * w; })(x);
  };
  EXPECT_SAME(Run(Grad<0>(f), kOne, kTwo), kTwo);
  EXPECT_SAME(Run(Grad<0>(Jit(f)), kOne, kTwo), kTwo);
  EXPECT_SAME(Run(Vmap(Grad<0>(f)), F32({1, 1}), F32({2, 3})), F32({2, 3}));
  EXPECT_ERROR(Run(Grad<1>(f), kOne, kTwo), "captured a traced f32[]");
  EXPECT_ERROR(Run(Grad<0, 1>(f), kOne, kTwo), "captured a traced f32[]");
  EXPECT_ERROR(Run(Grad<1>(Jit(f)), kOne, kTwo), "captured a traced f32[]");
}

}  // namespace
}  // namespace tenzr::test
