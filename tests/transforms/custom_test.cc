// SPDX-License-Identifier: Apache-2.0
// CustomJvp and CustomVjp.

#include "support/expect.h"

namespace tenzr::test {
namespace {

using A = const Array&;

// The value is exp(x), but every derivative gains a factor of 2.
Array Steep(A x) {
  return CustomJvp("steep", Exp, [](const auto& primals, const auto& tangents) {
    const Array y = Steep(std::get<0>(primals));
    return std::pair{y, 2 * y * std::get<0>(tangents)};
  })(x);
}

auto WithBackward(std::function<Array(A)> backward) {
  return CustomVjp(
      "same", Square, [](A x) { return std::pair{x * x, x}; }, [=](A, A g) { return backward(g); });
}

TEST(CustomJvp, MayCallItsOwnFunctionAtAnyOrder) {
  const Array zero(0.0F);
  EXPECT_SAME(Grad(Grad(Grad(Steep)))(zero), Array(8.0F));
  EXPECT_SAME(Grad(Grad(Grad(Jit(Steep))))(zero), Array(8.0F));
  EXPECT_SAME(Jit(Hessian([](A x) { return Sum(Vmap(Steep)(x)); }))(F32({0, 0})),
              4 * Array::Eye(2));
}

TEST(CustomJvp, InsideAnotherRuleMayCaptureByReference) {
  const auto scale = [](A k, A x) {
    return CustomJvp(
        "scale", [&](A a) { return k * a; },
        [&](const auto& p, const auto& t) {
          return std::pair{k * std::get<0>(p), k * std::get<0>(t)};
        })(x);
  };
  const auto f = CustomJvp("square", Square, [&](const auto& p, const auto& t) {
    return std::pair{Square(std::get<0>(p)),
                     scale(Array::Ones({}) * 2, std::get<0>(p)) * std::get<0>(t)};
  });
  EXPECT_SAME(Grad(Grad(Jit(f)))(Array(3.0F)), Array(2.0F));
}

TEST(CustomVjp, TakesTreesStaticsAndSeveralArguments) {
  using Pair = std::pair<Array, Array>;
  const auto fn = [](const Pair& p, A z, int n) { return Pair{p.first * z * n, p.second}; };
  const auto f = CustomVjp(
      "f", fn,
      [=](const Pair& p, A z, int n) { return std::pair{fn(p, z, n), std::tuple{p.first, z, n}}; },
      [](const auto& kept, const Pair& g) {
        const auto& [a, z, n] = kept;
        return std::tuple{Pair{10 * g.first * z * n, Array()}, 100 * g.first * a * n};
      });
  const auto loss = [&](const Pair& p, A z) {
    return Sum(Vmap(f, {.in_axes = {0, kNoAxis, kNoAxis}})(p, z, 2).first);
  };
  EXPECT_SAME(TreeLeaves(Grad<0, 1>(loss)(Pair{F32({1, 2}), F32({3, 4})}, Array(5.0F))),
              {F32({100, 100}), F32({0, 0}), Array(600.0F)});
}

TEST(CustomVjp, CompilesTheRealFunction) {
  const auto f =
      CustomVjp("f", Sin, [](A x) { return std::pair{Cos(x), x}; }, [](A, A g) { return g; });
  EXPECT_SAME(Jit(f)(Array(0.0F)), Array(0.0F));
}

TEST(CustomVjp, ReadsValuesUnderGradAlone) {
  const auto on_host = [](A x) { return Array(x.Item<float>() * 2); };
  const auto f = CustomVjp(
      "f", on_host, [=](A x) { return std::pair{on_host(x), x.Item<float>()}; },
      [](float x, A g) { return g * x; });
  EXPECT_SAME(TreeLeaves(ValueAndGrad(f)(Array(3.0F))), {Array(6.0F), Array(3.0F)});
}

TEST(CustomVjp, TwoRulesWithOneNameStayTwo) {
  const auto both = [](A x) {
    return WithBackward([](A g) { return g; })(x) + WithBackward([](A g) { return 10 * g; })(x);
  };
  EXPECT_SAME(Grad(Jit(both))(Array(1.0F)), Array(11.0F));
}

TEST(CustomRules, Errors) {
  const Array x(1.0F);
  const auto wrong_shape = WithBackward([](A g) { return Stack({g, g}); });
  EXPECT_SAME(Jit(wrong_shape)(x), x);
  EXPECT_ERROR(Grad(wrong_shape)(x),
               "same: the backward rule's cotangent 0 must be f32[], got f32[2]");
  EXPECT_ERROR(Grad(Jit(wrong_shape))(x), "cotangent 0 must be f32[]");
  const auto with_tangent = [](Array (*f)(A)) {
    return CustomJvp("odd", Sin, [=](const auto& p, const auto& t) {
      return std::pair{Sin(std::get<0>(p)), f(std::get<0>(t))};
    });
  };
  EXPECT_ERROR(Grad(with_tangent(Square))(x), "must be linear in the tangents");
  EXPECT_ERROR(Grad(with_tangent(Flatten))(x),
               "odd: the rule's tangent must be (f32[]), got (f32[1])");
}

}  // namespace
}  // namespace tenzr::test
