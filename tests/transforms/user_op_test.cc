// SPDX-License-Identifier: Apache-2.0
// Primitives defined outside the library.

#include "support/expect.h"

namespace tenzr::test {
namespace {

using A = const Array&;

OpBuilder Cube(const std::string& name) {
  return DefineOp(name)
      .Category(OpCategory::kUnaryElementwise)
      .Compute([](const auto& in, const OutputView& out) {
        std::ranges::transform(in[0].template As<double>(), out.As<double>().begin(),
                               [](double x) { return x * x * x; });
      });
}

std::function<Array(A)> Registered(const std::string& name, const OpBuilder& builder) {
  builder.Register();
  return [name](A x) { return CustomOp(name, {x}); };
}

TEST(UserOp, WorksUnderEveryTransformation) {
  const auto cube = Registered(
      "cube",
      Cube("cube")
          .Jvp([](const Arrays& x, const Arrays& dx) { return 3 * x[0] * x[0] * dx[0]; })
          .Emit([](const auto& result, const auto& type, const auto& operands, const auto&) {
            return result + "_squared = stablehlo.multiply " + operands[0] + ", " + operands[0] +
                   " : " + type + "\n" + result + " = stablehlo.multiply " + result + "_squared, " +
                   operands[0] + " : " + type;
          }));
  CheckGrads(cube, F64({1, 2}), {.order = 3});
  const auto twice = [&](A x) { return For(0, 2, [&](A, A s) { return cube(s); }, x); };
  for (const std::string& mode : Modes()) {
    EXPECT_SAME(RunIn(mode, [&](const Arrays& x) { return Arrays{Vmap(Grad(twice))(x[0])}; },
                      {F64({1, 2})})[0],
                F64({9, 2304}))
        << mode;
  }
}

TEST(UserOp, WithOnlyAHostKernelIsRefusedByXla) {
  const auto cube = Registered("stablehlo.cube", Cube("stablehlo.cube"));
  for (const std::string& mode : Modes()) {
    const auto run = [&] {
      return RunIn(mode, [&](const Arrays& x) { return Arrays{cube(x[0])}; }, {F64({2})})[0];
    };
    if (mode == PluginBackend()) {
      EXPECT_ERROR(run(), "stablehlo.cube");
    } else {
      EXPECT_SAME(run(), F64({8}));
    }
  }
  EXPECT_ERROR(cube(F32({2})), "asked for f64 elements of f32[1]");
  EXPECT_ERROR(Grad(cube)(Array(2.0)), "needs a Jvp or Vjp step");
}

TEST(UserOp, WithOnlyAVjpHasReverseModeAtAnyOrder) {
  const auto cube = Registered("cube_vjp", Cube("cube_vjp").Vjp([](const Arrays& x, A g) {
    return Arrays{3 * x[0] * x[0] * g};
  }));
  CheckGrads(Vmap(cube), F64({1, 2}), {.forward = false});
  EXPECT_ERROR(JacFwd(cube)(Array(1.0)), "Jvp step");
}

TEST(UserOp, ChangesShapeWithInferAndBatch) {
  const auto builder = [](const std::string& name) {
    return DefineOp(name)
        .Infer([](const std::vector<ArrayType>& in) {
          const Ints& dims = in[0].shape.Dims();
          return ArrayType{Ints(dims.begin() + 1, dims.end()), in[0].dtype};
        })
        .Compute([](const auto& in, const OutputView& out) {
          std::ranges::copy(in[0].template As<float>().first(out.shape().NumElements()),
                            out.As<float>().begin());
        });
  };
  const auto head = Registered(
      "head", builder("head").Batch([](const Arrays& x, const std::vector<BatchAxis>& axes) {
        return std::pair{CustomOp("head", {MoveAxis(x[0], *axes[0], -1)}), -1};
      }));
  const Array x = Reshape(Array::Arange(24.0), {2, 3, 4});
  EXPECT_SAME(Vmap(head)(x), x(kAll, 0));
  EXPECT_ERROR(Vmap(Registered("lone_head", builder("lone_head")))(x),
               "needs the op's Batch or Category step");
  EXPECT_ERROR(Registered("bare", DefineOp("bare"))(x), "needs an Infer or Category step");
  EXPECT_ERROR(Registered("idle", DefineOp("idle").Category(OpCategory::kUnaryElementwise))(x),
               "Compute");
}

TEST(OpRegistry, HoldsBuiltInsAndRefusesASecondDefinition) {
  OpRegistry& registry = OpRegistry::Instance();
  EXPECT_EQ(registry.Lookup("add").category, OpCategory::kBinaryElementwise);
  EXPECT_SAME(CustomOp("add", {Array(1), Array(2)}), Array(3));
  EXPECT_FALSE(registry.HasOp("mine"));
  registry.RegisterOp({.name = "mine"});
  EXPECT_EQ(std::ranges::count(registry.RegisteredOps(), "mine"), 1);
  EXPECT_ERROR(DefineOp("mine").Register(), "\"mine\" is already registered");
  EXPECT_ERROR(DefineOp("add").Register(), "already registered");
  EXPECT_ERROR(DefineOp("").Register(), "has no name");
  EXPECT_ERROR(CustomOp("missing", {}), "there is no op \"missing\"");
}

}  // namespace
}  // namespace tenzr::test
