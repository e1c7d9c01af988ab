// SPDX-License-Identifier: Apache-2.0
// Rules and steps that break their contract, and programs that a transformation cannot take.

#include "support/expect.h"

namespace tenzr::test {
namespace {

using enum OpCode;
using A = const Array&;

const Array kOne(1.0F);
const Array kPair = F32({1, 2});

// Registers the identity, with the steps that `builder` has.
std::function<Array(A)> Identity(const std::string& name, OpBuilder builder) {
  builder.Category(OpCategory::kUnaryElementwise)
      .Compute([](const std::vector<InputView>& in, const OutputView& out) {
        std::ranges::copy(in[0].As<float>(), out.As<float>().begin());
      })
      .Register();
  return [name](A x) { return CustomOp(name, {x}); };
}

// The primitive as a function of its operands.
Arrays Apply(const Primitive& primitive, const Arrays& operands) {
  Txpr txpr;
  for (const Array& x : operands) txpr.AddInput(x.type());
  for (const VarId result : txpr.Append(primitive, txpr.InBinders())) txpr.MarkOutput(result);
  return Eval(txpr, operands);
}

Program Region(Array (*f)(A, A)) { return Trace(f, kOne, kOne); }

TEST(UserOpErrors, ADerivativeStepOfTheWrongType) {
  const auto wide = [](const Arrays&, const Arrays&) { return kPair; };
  EXPECT_ERROR(Grad(Identity("wide", DefineOp("wide").Jvp(wide)))(kOne),
               "wide: the Jvp step must return f32[], got f32[2]");

  const auto linear = [](const std::string& name) {
    return DefineOp(name).Jvp(
        [name](const Arrays&, const Arrays& dx) { return CustomOp(name, dx); });
  };
  const auto none = [](const Arrays&, A) { return Arrays(); };
  EXPECT_ERROR(Grad(Identity("one_way", linear("one_way")))(kOne),
               "one_way: a rule applies the op to a tangent, so reverse mode needs its Vjp step");
  EXPECT_ERROR(Grad(Identity("mute", linear("mute").Vjp(none)))(kOne),
               "mute: the Vjp step must return (f32[])");
  EXPECT_ERROR(Grad(Identity("silent", DefineOp("silent").Vjp(none)))(kOne),
               "silent: the backward rule must return a cotangent for each of (f32[]), got 0");
}

TEST(UserOpErrors, ABatchStepThatMisplacesTheBatch) {
  const auto claiming = [](const std::string& name, BatchAxis axis) {
    return Vmap(Identity(name, DefineOp(name).Batch([axis](const Arrays& x, const auto&) {
      return std::pair{x[0], axis};
    })));
  };
  EXPECT_ERROR(claiming("far", 1)(kPair),
               "far: the Batch step returned f32[2], whose axis 1 is not the batch of 2");
  EXPECT_ERROR(claiming("flat", kNoAxis)(kPair),
               "flat: the Batch step must give (f32[]) for each example, got (f32[2])");
}

TEST(UserOpErrors, ANameThatWillNotDo) {
  const auto line = Identity("line", DefineOp("line").StablehloOp("%r = stablehlo.abs"));
  EXPECT_ERROR(ToStablehlo(Trace(line, kOne)),
               "line: StablehloOp takes a name such as stablehlo.tanh, got '%r = stablehlo.abs'");
  EXPECT_ERROR(ToStablehlo(Trace(Identity("host", DefineOp("host")), kOne)),
               "host: the op has no StableHLO form");
  if (std::ranges::count(Backends(), PluginBackend()) != 0) {
    const auto odd = Identity("odd", DefineOp("odd").StablehloOp("stablehlo.unheard_of"));
    EXPECT_ERROR(Jit(odd, {.backend = PluginBackend()})(kOne), "XLA: ");
  }
  const Array square = Array::Ones({2, 2});
  EXPECT_ERROR(CustomOp("lu", {square}), "CustomOp: lu gives 3 results, not one");
  EXPECT_ERROR(OpRegistry::Instance().Lookup("lu").infer({square.type()}),
               "lu gives 3 results, not one");
}

TEST(CustomRuleErrors, AValueThatIsNotTheFunctions) {
  const auto same = [](A x) { return x; };
  const auto wide = CustomJvp("wide", same, [](auto, auto) { return std::pair{kPair, kPair}; });
  EXPECT_ERROR(Grad(Jit(wide))(kOne),
               "wide: the function returns (f32[]), but its rule returns (f32[2])");
  const auto mixed = CustomJvp(
      "mixed", same, [](auto, auto dx) { return std::pair{std::get<0>(dx), std::get<0>(dx)}; });
  EXPECT_ERROR(Grad(mixed)(kOne), "a result depends on a tangent");
}

TEST(CustomRuleErrors, ACapturedValue) {
  const auto f = [](A w) {
    const auto rule = [&](auto x, auto dx) {
      return std::pair{std::get<0>(x) * w, std::get<0>(dx)};
    };
    return CustomJvp("scale", [&](A x) { return x * w; }, rule)(w);
  };
  EXPECT_ERROR(Grad(f)(kOne), "a custom rule captured a traced f32[]");
  EXPECT_ERROR(Grad(Jit(f))(kOne), "scale: the custom rule captured a traced f32[]");
}

TEST(TransformErrors, WhatHasNoDerivative) {
  EXPECT_ERROR(Grad(plax::Polygamma)(kOne, kOne), "the order of polygamma has no derivative");
  EXPECT_ERROR(Grad(plax::Zeta)(kOne + 1, kOne), "the exponent of zeta has no derivative");

  const Program sub = Region(plax::Sub);
  const auto jvp = [](const Primitive& primitive, A second, A third) {
    return Jvp([&](A x) { return Apply(primitive, {x, second, third})[0]; }, kPair, kPair);
  };
  const ScatterAttrs at_a_point{{.collapsed_dims = {0}, .index_map = {0}}, Combiner::kRegion};
  EXPECT_ERROR(jvp({kScatter, at_a_point, {sub}}, I32({0}), kOne),
               "scatter with a general region has no derivative");
  const WindowAttrs singles{Combiner::kRegion, {1}, {1}, {0}, {0}, {1}, {1}};
  EXPECT_ERROR(jvp({kSelectAndScatter, singles, {Region(plax::Lt), sub}}, kPair, kOne),
               "select_and_scatter with general regions has no derivative");
  EXPECT_ERROR(CheckGrads(Sin, kOne, {.order = 0}), "CheckGrads: there is nothing to check");
}

TEST(TransformErrors, WhatCannotBeMapped) {
  const Primitive reduce{kReduce, ReduceAttrs{Combiner::kRegion, {0}}, {Region(plax::Sub)}};
  EXPECT_ERROR(Vmap([&](A start) { return Apply(reduce, {kPair, start})[0]; })(kPair),
               "Vmap: the initial value of a general reduce cannot be mapped");
  const Primitive permute{kCollectivePermute,
                          CollectiveAttrs{.axis_name = "i", .sources = {0}, .targets = {2}}};
  EXPECT_ERROR(Vmap([&](A x) { return Apply(permute, {x})[0]; }, {.axis_name = "i"})(kPair),
               "a collective names replica 2, but its axis has 2");
  EXPECT_ERROR(plax::Scan([](const Arrays& x) { return x; }, {}, {kOne}, 1),
               "Scan: cannot slice f32[], which has no axis");
}

}  // namespace
}  // namespace tenzr::test
