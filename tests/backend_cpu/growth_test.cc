// SPDX-License-Identifier: Apache-2.0
// Plans whose work and size must grow no faster than their programs.

#include "backend_cpu/helpers.h"

namespace tenzr::test {
namespace {

using Loss = std::function<Array(const Array&)>;

// Whether a step of a loop touches only a small part of an array of this size.
bool StepsAreShort(const cpu::Plan& plan, int64_t size) {
  bool are_short = true;
  for (const cpu::While& loop : StepsOf<cpu::While>(plan.main)) {
    for (const cpu::Nest& nest : NestsOf(loop.regions[1]))
      are_short &= Product(nest.extents) < size / 8;
    for (const cpu::Copy& copy : StepsOf<cpu::Copy>(loop.regions[1]))
      are_short &= plan.buffers[copy.from].size < size / 8;
  }
  return are_short;
}

// `step` takes the array, a position and the total so far.
Loss Summing(const std::function<Array(const Array&, const Array&, const Array&)>& step) {
  return [step](const Array& x) {
    return For(
        0, 12, [&](const Array& i, const Array& total) { return step(x, 3 * i, total); },
        Array(0.0));
  };
}

Loss Updating(const std::function<Array(const Array&, const Array&)>& step) {
  return [step](const Array& x) { return Sum(Sin(For(1, 12, step, x))); };
}

std::map<std::string, Loss> LoopLosses() {
  using A = const Array&;
  const auto read = [](A x, A i, A total) { return Sin(total + x[i]); };
  return {
      {"read", Summing(read)},
      {"two reads", Summing([](A x, A i, A total) { return Sin(total) + x[i] * x[i + 1] * x[0]; })},
      {"window",
       Summing([](A x, A i, A total) { return total + Prod(plax::DynamicSlice(x, {i}, {4})); })},
      {"view", Summing([](A x, A i, A total) {
         return total + Prod(Transpose(Reshape(2 * x, {4, -1}))[i]);
       })},
      {"call", Summing(Jit(read))},
      {"checkpoint", Summing(Checkpoint(read))},
      {"branch", Summing([=](A x, A i, A total) {
         return Cond(i % 2 == 0, [&](A t) { return read(x, i, t); }, [](A t) { return t; }, total);
       })},
      {"inner loop", Summing([=](A x, A i, A total) {
         return For(0, 10, [&](A j, A t) { return read(x, i + j, t); }, total);
       })},
      {"rewrite", Updating([](A i, A y) { return y.At(i).Set(Sin(y[i - 1]) * y[i]); })},
      {"rewrite two", Updating([](A i, A y) {
         return y.At(Stack({i, 12 - i})).Set(Stack({y[i] * y[0], y[i - 1]}));
       })},
      {"behind Where",
       Updating([](A i, A y) { return Where(y[i] > 0, y.At(i).Add(Sin(y[i - 1])), y); })},
      {"window behind Where", Updating([](A i, A y) {
         return Where(y[i] > 0, y, plax::DynamicUpdateSlice(y, Stack({Sin(y[i - 1])}), {i}));
       })},
      {"both sides of Where", Updating([](A i, A y) {
         return Where(y[i] > 0, y.At(i).Set(Sin(y[i])).At(i - 1).Add(y[i]), y.At(i).Set(y[i - 1]));
       })},
      {"maximum", Updating([](A i, A y) { return y.At(i).Max(0.9 * y[i - 1]); })},
      {"product", Updating([](A i, A y) { return y.At(i).Mul(Cos(y[i - 1])); })},
      {"old and new",
       [](A x) {
         const auto step = [](A i, const std::pair<Array, Array>& state) {
           const auto& [y, total] = state;
           const Array z = y.At(i).Set(Sin(y[i - 1]));
           return std::pair{z, total + z[i] * y[i]};
         };
         return For(1, 12, step, std::pair{x, Array(0.0)}).second;
       }},
      {"view in a branch", Summing([](A x, A i, A total) {
         return Cond(
             i % 2 == 0, [&](A t) { return t + Prod(Reshape(x, {-1, 4})[i]); },
             [](A t) { return t; }, total);
       })},
      {"behind Cond", Updating([](A i, A y) {
         return Cond(
             y[i] > 0, [&](A z) { return z.At(i).Set(Sin(z[i - 1])); }, [](A z) { return z; }, y);
       })},
  };
}

TEST(Growth, AStepOfALoopsGradientTouchesOnlyWhatTheStepRead) {
  for (const auto& [name, loss] : LoopLosses()) {
    SCOPED_TRACE(name);
    const Function gradient = [&, &loss = loss](const Arrays& in) {
      return Arrays{Grad(loss)(in[0])};
    };
    const Arrays x = {Random({4096}, DType::kFloat64)};
    EXPECT_TRUE(StepsAreShort(PlanOf(gradient, x), 4096));
    const Array direction = Random({4096}, DType::kFloat64);
    const Array slope = (loss(x[0] + 1e-6 * direction) - loss(x[0] - 1e-6 * direction)) / 2e-6;
    EXPECT_SAME(Sum(RunPlan(Trace(gradient, x), x, PlanOptions())[0] * direction), slope, 1e-6);
  }
}

TEST(Growth, TheGradientOfManySlicesWritesEachElementAboutOnce) {
  const auto loss = [](const Array& x) {
    Array total(0.0);
    for (int i = 0; i < 20; ++i)
      total += Sum(Square(x(i, Slice{0, 500}))) + Sum(Sin(x(i, Slice{400, 900, 2})));
    return total + x(3, 7) * x(19, 999);
  };
  const Function gradient = [&](const Arrays& in) { return Arrays{Grad(loss)(in[0])}; };
  const Arrays x = {Random({20, 1000}, DType::kFloat64)};
  int64_t work = 0;
  for (const cpu::Nest& nest : NestsOf(PlanOf(gradient, x).main))
    work += Product(nest.extents) * nest.exprs.size();
  EXPECT_LT(work, 100 * 20'000);
  const Array direction = Random({20, 1000}, DType::kFloat64);
  EXPECT_SAME(Sum(gradient(x)[0] * direction), Jvp(loss, x[0], direction).second, 1e-12);
  ExpectAgrees(gradient, x, 1e-14);
}

TEST(Growth, WhatAScanStacksIsNotFilledFirst) {
  for (const bool reverse : {false, true}) {
    const Function f = [&](const Arrays& in) {
      const auto step = [](const Array& state, const Array& row) {
        return std::pair{state + row, state};
      };
      return Arrays{Scan(step, in[0][0], in[0], {.reverse = reverse}).second};
    };
    const Arrays rows = {Random({50, 100})};
    EXPECT_EQ(CountNests(PlanOf(f, rows),
                         [](const cpu::Nest& nest) { return Product(nest.extents) == 5000; }),
              0);
    ExpectAgrees(f, rows);
  }
}

TEST(Growth, ARepeatedCallIsCompiledOnce) {
  const Array weights = Random({100}, DType::kFloat64);
  const auto layer = Jit([&](Array y) {
    for (int i = 0; i < 40; ++i)
      y = Sin(y) * 1.2 + 0.01 * Flip(y) * Array::Arange(100) / 100 * weights;
    return std::pair{
        For(0, 3, [](const Array&, const Array& z) { return Sort(z) * 0.99; }, y), weights};
  });
  const Function f = [&](const Arrays& in) {
    Array y = in[0];
    for (int i = 0; i < 40; ++i) y = layer(y).first + 0.001 * layer(y).second;
    return Arrays{y};
  };
  const Arrays x = {Random({100}, DType::kFloat64, 0.5, 1)};
  const cpu::Plan plan = PlanOf(f, x);
  EXPECT_EQ(plan.subroutines.size(), 1);
  EXPECT_LT(NestsOf(plan.main).size(), 100);
  ExpectAgrees(f, x, 1e-12);
}

TEST(Growth, CallsThatDoubleAtEachLevelStaySmall) {
  Loss f = [](const Array& x) { return x + 1; };
  for (int level = 0; level < 22; ++level)
    f = [inner = Jit(f)](const Array& x) { return inner(inner(x)); };
  EXPECT_SAME(Jit(f, {.backend = "cpu"})(Array(0)), Array(1 << 22));
}

TEST(Growth, TheGradientOfNestedCallsHasAsFewResidualsAsOneCall) {
  Loss f = Sin;
  for (int level = 0; level < 30; ++level) f = Jit([f](const Array& x) { return f(Sin(x)); });
  const auto depth = [](const Txpr& txpr) {
    return std::ranges::count_if(txpr.Equations(),
                                 [](const Equation& e) { return e.op == OpCode::kCall; });
  };
  const Txpr traced = Trace(Grad(f), Array(1.0));
  for (const Equation& equation : traced.Equations()) {
    for (const Program& callee : equation.programs) EXPECT_EQ(depth(*callee), 0);
  }
  double x = 1, slope = 1;
  for (int i = 0; i <= 30; ++i) slope *= std::cos(std::exchange(x, std::sin(x)));
  EXPECT_SAME(Grad(f)(Array(1.0)), Array(slope), 1e-14);
}

TEST(Growth, ManyStepsAreDividedAmongFunctions) {
  const Function f = [](Arrays leaves) {
    Array total(0.0F);
    for (const Array& leaf : leaves) total += Sum(Square(leaf));
    for (Array& leaf : leaves) leaf *= Rsqrt(total);
    return leaves;
  };
  const Arrays leaves = Unstack(Random({1100, 70}), 0);
  EXPECT_FALSE(PlanOf(f, leaves).inlines_scalars);
  ExpectAgrees(f, leaves, 1e-6);
}

TEST(Growth, ProductsAreWrittenStraightIntoTheirConcatenation) {
  for (const int64_t axis : {0, 1}) {
    const Function f = [axis](const Arrays& in) {
      const Array& x = in[0];
      return Arrays{Concatenate({Matmul(x, x), Sin(x), Transpose(Matmul(x, in[1]))}, axis)};
    };
    const Arrays inputs = {Random({100, 100}), Random({100, 100})};
    const cpu::Plan plan = PlanOf(f, inputs);
    EXPECT_EQ(
        CountNests(plan, [](const cpu::Nest& nest) { return nest.role == cpu::Role::kPlain; }), 1);
    ExpectAgrees(f, inputs, 1e-5);
  }
}

}  // namespace
}  // namespace tenzr::test
