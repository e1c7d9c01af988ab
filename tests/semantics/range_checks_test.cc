// SPDX-License-Identifier: Apache-2.0
// Ids and labels out of range: an error on the host, and NaN where a program cannot fail.

#include "support/expect.h"
#include "tenzr/nn/functions.h"
#include "tenzr/nn/layers.h"
#include "tenzr/stablehlo/stablehlo.h"

namespace tenzr::test {
namespace {

using A = const Array&;

class RangeChecks : public EveryMode {
 protected:
  static bool CanFail() { return GetParam() != PluginBackend(); }
};
RUN_IN_EVERY_MODE(RangeChecks);

Array Embedded(A ids) { return nn::Embedding{Array::Eye(3)}(ids); }

TEST_P(RangeChecks, AnIdMustNameARow) {
  EXPECT_SAME(Run(Embedded, I32({2, -3})), Array::From<float>({0, 0, 1, 1, 0, 0}, {2, 3}));
  EXPECT_SAME(Run(Embedded, Array::Zeros({0}, DType::kInt32)), Array::Zeros({0, 3}));
  for (A ids :
       {I32({0, 3}), I32({0, -4}), Array::From<uint8_t>({0, 255}),
        Array::From<uint64_t>({0, UINT64_MAX}), Array::From<int64_t>({0, int64_t{1} << 32})}) {
    if (CanFail()) {
      EXPECT_ERROR(Run(Embedded, ids), "is out of range for 3 rows");
      EXPECT_ERROR(Run(Vmap(Embedded), ids), "is out of range for 3 rows");
    } else {
      EXPECT_SAME(Run(Embedded, ids), Array::From<float>({1, 0, 0, kNan, kNan, kNan}, {2, 3}));
    }
  }
  EXPECT_SAME(Run([](A i) { return F32({1, 2})[i]; }, Array(3)), Array(2.0F));
}

TEST_P(RangeChecks, ALabelMustNameAClassOrBeNegative) {
  const auto loss = [](A logits, A labels) { return Sum(nn::CrossEntropy(logits, labels)); };
  const Array logits = Array::Zeros({2, 2});
  EXPECT_SAME(Run(Grad(loss), logits, I32({1, -100})),
              Array::From<float>({0.5, -0.5, 0, 0}, {2, 2}));
  if (CanFail()) {
    EXPECT_ERROR(Run(Grad(loss), logits, I32({1, 2})), "CrossEntropy: the label 2 is out of range");
    return;
  }
  EXPECT_SAME(Run(loss, logits, I32({1, 2})), Array(kNan));
  EXPECT_SAME(Run(Grad(loss), logits, I32({1, 2})),
              Array::From<float>({0.5, -0.5, kNan, kNan}, {2, 2}));
}

TEST_P(RangeChecks, WhatDoesNotRunDoesNotFail) {
  const auto none = [](A) { return Array::Zeros({3}); };
  const auto guarded = [&](A id) { return Cond(id < 3, Embedded, none, id); };
  EXPECT_SAME(Run(Vmap(guarded), I32({7, 1})), Array::From<float>({0, 0, 0, 0, 1, 0}, {2, 3}));
  const auto constant = [&](A flag) {
    return Cond(flag, [](A) { return Embedded(Array(7)); }, none, flag);
  };
  EXPECT_SAME(Run(constant, Array(false)), Array::Zeros({3}));
  const auto loop = [](A w, A steps, A id) {
    return For(0, steps, [&](A, A sum) { return sum + Sum(w * Embedded(id)); }, Array(0.0F));
  };
  const auto for_each = Vmap(Grad(loop), {.in_axes = {kNoAxis, 0, 0}});
  EXPECT_SAME(Run(loop, Array(1.0F), Array(0), Array(7)), Array(0.0F));
  EXPECT_SAME(Run(for_each, Array(1.0F), I32({0, 2}), I32({7, 1})), F32({0, 2}));
}

TEST(RangeChecksOnTheHost, TheCallerKeepsWhatItDonated) {
  const auto step = [](A table, A ids) {
    const Array decayed = table.At(0).Set(-1) * 0.5;
    return decayed - Grad([&](A w) { return Sum(nn::Embedding{w}(ids)); })(decayed);
  };
  // Here the check cannot come first.
  const auto steps = [&](A table, A ids) {
    return Scan([&](A w, A id) { return std::pair{step(w, id), std::tuple{}}; }, table, ids).first;
  };
  for (const std::string& backend : Backends()) {
    if (backend == PluginBackend()) continue;
    for (const auto& f : std::vector<std::function<Array(A, A)>>{step, steps}) {
      const auto jitted = Jit(f, {.backend = backend, .donate = {0}});
      Array table = Array::Ones({100, 100}) + 1;
      EXPECT_ERROR(table = jitted(std::move(table), I32({1, 100})), "the id 100");
      EXPECT_SAME(table, Array::Full({100, 100}, 2.0));
    }
    if (backend != "cpu") continue;
    Array table = Array::Ones({100, 100}) + 1;
    const float* memory = table.View<float>().data();
    table = Jit(step, {.backend = backend, .donate = {0}})(std::move(table), I32({1, 2}));
    EXPECT_EQ(table.View<float>().data(), memory);
  }
}

TEST_P(RangeChecks, AnImportedCallbackFailsOnlyIfItsBranchIsTaken) {
  const Txpr txpr = FromStablehlo(R"(
      func.func @main(%x: tensor<f32>, %i: tensor<i32>) -> tensor<f32> {
        %r = "stablehlo.case"(%i) ({ stablehlo.return %x : tensor<f32> }, {
          %y = stablehlo.custom_call @xla_ffi_python_cpu_callback(%x) : (tensor<f32>) -> tensor<f32>
          stablehlo.return %y : tensor<f32>
        }) : (tensor<i32>) -> tensor<f32>
        return %r : tensor<f32>
      })");
  const auto both = [&](A x, A i) {
    const auto [value, slope] = ValueAndGrad([&](A y) { return Eval(txpr, {y, i})[0]; })(x);
    return Stack({value, slope});
  };
  EXPECT_SAME(Run(both, Array(3.0F), Array(0)), F32({3, 1}));
  if (CanFail()) {
    EXPECT_ERROR(Run(both, Array(3.0F), Array(1)), "has reached a callback");
  } else {
    EXPECT_SAME(Run(both, Array(3.0F), Array(1)), F32({NAN, NAN}));
  }
}

}  // namespace
}  // namespace tenzr::test
