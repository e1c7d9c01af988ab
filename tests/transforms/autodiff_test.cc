// SPDX-License-Identifier: Apache-2.0
// The typed interface of the derivatives, and Jit beneath and above them.

#include "support/expect.h"

namespace tenzr::test {
namespace {

using A = const Array&;

struct Line {
  Array slope, offset;
  int power = 2;
};
TENZR_TREE(Line, slope, offset, power);

Array Loss(const Line& line, A x) { return Sum(Pow(line.slope * x + line.offset, line.power)); }

TEST(Grad, GivesATreeOfTheArgumentsType) {
  const Line line{Array(2.0F), Array(1.0F), 3};
  const auto [loss, gradient] = ValueAndGrad(Loss)(line, F32({1}));
  EXPECT_SAME(loss, Array(27.0F));
  EXPECT_SAME(TreeLeaves(gradient), {Array(27.0F), Array(27.0F)});
  EXPECT_EQ(gradient.power, 3);
  EXPECT_SAME(std::get<0>(Grad<1, 0>(Loss)(line, F32({1}))), F32({54}));
}

TEST(Grad, PassesExtrasAndOtherArgumentsThrough) {
  int runs = 0;
  const auto f = [&](A x, const std::function<Array(A)>& g) {
    return ++runs, std::pair{g(x), std::tuple{x + 1, "note"}};
  };
  const auto [values, gradient] = ValueAndGrad(f)(Array(3.0F), std::function<Array(A)>(Square));
  EXPECT_SAME({values.first, std::get<0>(values.second), gradient},
              Arrays{Array(9.0F), Array(4.0F), Array(6.0F)});
  EXPECT_EQ(runs, 1);
}

TEST(Grad, NestsToAnyOrder) {
  EXPECT_SAME(Grad(Grad(Grad(Grad(Grad(Sin)))))(Array(0.3)), Cos(Array(0.3)), 1e-15);
  EXPECT_SAME(Grad(Jit(Grad(Checkpoint(Grad(Jit(Sin))))))(Array(0.3)), -Cos(Array(0.3)), 1e-15);
}

TEST(Grad, OfJitTracesOnce) {
  int traces = 0;
  const auto gradient = Grad(Jit([&](A x) { return ++traces, Sum(Sin(x)); }));
  for (const float x : {1, 2, 3}) EXPECT_SAME(gradient(F32({x})), Cos(F32({x})), 1e-6);
  EXPECT_EQ(traces, 1);
}

TEST(Grad, TakesALongChain) {
  const auto chain = [](Array x) {
    for (int i = 0; i < 50'000; ++i) x = -x;
    return x;
  };
  EXPECT_SAME(Jit(Grad(chain), {.backend = "interpreter"})(Array(1.0F)), Array(1.0F));
}

TEST(Jit, SeesACapturedTracedValueAfreshEachCall) {
  Array scale;
  const auto scaled = Jit([&](A x) { return x * scale; });
  const auto f = [&](A w) { return scale = w, scaled(Array(3.0F)) * w; };
  EXPECT_SAME(Grad(f)(Array(1.0F)), Array(6.0F));
  EXPECT_SAME(Grad(f)(Array(2.0F)), Array(12.0F));
}

TEST(Jit, CompilesWithoutRunning) {
  int traces = 0;
  const auto f =
      Jit([&](A x) mutable { ++traces, DebugPrint("ran {}", x); }, {.backend = "interpreter"});
  testing::internal::CaptureStdout();
  f.Compile(Array(1));
  f(Array(2));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "ran 2\n");
  EXPECT_EQ(traces, 1);
}

TEST(Jacobians, HaveTheResultsAxesFirst) {
  const Array m = Reshape(Array::Arange(6.0), {2, 3});
  const auto f = [&](A x) { return std::pair{Matmul(m, x), Sum(x * x)}; };
  EXPECT_SAME(TreeLeaves(JacFwd(f)(F32({1, 2, 3}))), {m, F32({2, 4, 6})});
  EXPECT_SAME(TreeLeaves(JacRev(f)(F32({1, 2, 3}))), {m, F32({2, 4, 6})});
  const auto g = [](int, const Line& line) { return line.slope * line.offset; };
  const Line at{F32({2, 3}), Array(5.0F)};
  EXPECT_SAME(TreeLeaves(JacFwd<1>(g)(0, at)), {5 * Array::Eye(2), F32({2, 3})});
  EXPECT_SAME(TreeLeaves(JacRev<1>(g)(0, at)), {5 * Array::Eye(2), F32({2, 3})});
  EXPECT_SAME(Hessian([](A x) { return x[0] * x[0] * x[1]; })(F32({2, 3})),
              Array::From<float>({6, 4, 4, 0}, {2, 2}));
}

TEST(Linearize, RunsTheFunctionOnce) {
  int runs = 0;
  const auto [y, push] = Linearize([&](A x) { return ++runs, x * x; }, F32({1, 2}));
  EXPECT_SAME(push(F32({1, 1})) + push(F32({1, 0})), F32({4, 4}));
  EXPECT_EQ(runs, 1);
}

TEST(StopGradient, HoldsATreeConstantAtEveryOrder) {
  const auto f = [](A x) { return x * x * StopGradient(std::pair{x, x}).second; };
  EXPECT_SAME(Grad(Grad(f))(Array(3.0F)), Array(6.0F));
}

TEST(CheckGrads, FindsAWrongRuleAtTheOrderWhereItIsWrong) {
  const auto frozen = CustomJvp("frozen", Sin, [](const auto& x, const auto& dx) {
    return std::pair{Sin(std::get<0>(x)), Cos(StopGradient(std::get<0>(x))) * std::get<0>(dx)};
  });
  EXPECT_NO_THROW(CheckGrads(Tanh, F32({0.5, -1, 2})));
  EXPECT_NO_THROW(CheckGrads(frozen, F64({1, 2}), {.order = 1}));
  EXPECT_ERROR(CheckGrads(frozen, F64({1, 2})), "CheckGrads: Jvp of Jvp gives 0");
  EXPECT_ERROR(CheckGrads(frozen, F64({1, 2}), {.forward = false}), "Vjp of Vjp");
}

TEST(Autodiff, Errors) {
  const Line line{Array(2.0F), Array(1.0F)};
  EXPECT_ERROR(Grad(Sin)(F32({1, 2})), "must return a real floating scalar, got f32[2]");
  EXPECT_ERROR(Grad(Loss)(Line{}, Array(1)), "the array at 0.slope holds nothing");
  EXPECT_ERROR(Jvp([](const Line& l) { return l.slope; }, line, Line{Array(1.0F), Array(1.0)}),
               "Jvp: the tangent must have f32[] at offset, but has f64[] at offset");
  EXPECT_ERROR(Vjp(Sin, F32({1})).second(Array(1.0F)),
               "the cotangent must have f32[1], but has f32[]");
  EXPECT_ERROR(Jit(Sin, {.backend = "abacus"})(Array(1)), "there is no back end \"abacus\"");
  EXPECT_ERROR(Jit(Sin, {.donate = {1}})(Array(1)), "cannot donate argument 1 of 1");
  EXPECT_ERROR(Jit(Loss)(Line{}, Array(1)), "Jit: argument 0: the array at slope holds nothing");
}

TEST(Jacobians, SeveralArgumentsGiveATuple) {
  const auto f = [](const Array& x, const Array& y) { return x * Sum(y); };
  const Array x = F64({1, 2}), y = F64({3, 4, 5});
  const Arrays expected = {f(x, y), JacFwd<1>(f)(x, y), JacFwd(f)(x, y)};
  EXPECT_SAME(expected[2], Diag(F64({12, 12})));
  EXPECT_SAME(TreeLeaves(ValueAndJacFwd<1, 0>(f)(x, y)), expected);
  EXPECT_SAME(TreeLeaves(ValueAndJacRev<1, 0>(f)(x, y)), expected);
  EXPECT_SAME(std::get<1>(JacRev<0, 1>(f)(x, y)), expected[1]);
}

}  // namespace
}  // namespace tenzr::test
