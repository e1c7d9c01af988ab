// SPDX-License-Identifier: Apache-2.0
// A model as an ordinary function: under each transformation, and with other weights.

#include <gmock/gmock.h>

#include "model_of.h"
#include "tenzr/tenzr.h"

namespace tenzr::test {
namespace {

using testing::ElementsAre;
using testing::Key;

// It reshapes x to [n, 2 m / 2] through a shape subgraph, which the floats `half` take part in.
onnx::Model Scaling() {
  return ModelOf(R"((float[n,2,m] x) => (float[n,k] y, int64[2] sizes)
      <float[1] w = {3}, float bias = {1}, float[2] half = {1, 0.5}, int64[2] picks = {0, 2},
       int64[2] times = {1, 4}> {
    shape = Shape(x)
    picked = Gather(shape, picks)
    grown = Mul(picked, times)
    real = Cast <to = 1> (grown)
    halved = Mul(real, half)
    sizes = Cast <to = 7> (halved)
    flat = Reshape(x, sizes)
    scaled = Mul(flat, w)
    y = Add(scaled, bias)
  })");
}

Array Counting(const Shape& shape) {
  return Reshape(Array::Arange(shape.NumElements(), DType::kFloat32), shape);
}

class OnnxModel : public EveryMode {};
RUN_IN_EVERY_MODE(OnnxModel);

TEST_P(OnnxModel, SymbolicDimensionsFollowTheInputs) {
  const onnx::Model model = Scaling();
  for (const int64_t n : {1, 3}) {
    const Arrays outputs = Run(model, Arrays{Counting({n, 2, n + 1})});
    EXPECT_SAME(outputs[0], 3 * Counting({n, 2 * n + 2}) + 1);
    EXPECT_SAME(outputs[1], Array::From<int64_t>({n, 2 * n + 2}));
  }
}

TEST_P(OnnxModel, HasDerivativesForItsWeightsAndInputs) {
  const onnx::Model model = Scaling();
  const auto loss = [&](const std::map<std::string, Array>& weights, const Array& x) {
    onnx::Model changed = model;
    changed.weights = weights;
    return Sum(changed({x})[0]);
  };
  const Array x = Counting({1, 2, 2});
  EXPECT_SAME(Run(Grad(loss), model.weights, x).at("w"), Array::From<float>({6}));
  EXPECT_SAME(Run(Grad<1>(loss), model.weights, x), FullLike(x, 3));
}

TEST_P(OnnxModel, CanBeMapped) {
  EXPECT_SAME(Run(Vmap(Scaling()), Arrays{Counting({5, 1, 2, 2})})[0], 3 * Counting({5, 1, 4}) + 1);
}

TEST(OnnxNames, AreInTheGraphsOrderAndWeightsLeaveOutScalarsAndShapes) {
  const onnx::Model model = Scaling();
  EXPECT_THAT(model.input_names(), ElementsAre("x"));
  EXPECT_THAT(model.output_names(), ElementsAre("y", "sizes"));
  EXPECT_THAT(model.weights, ElementsAre(Key("w")));
}

TEST(OnnxErrors, WeightsMustKeepTheirNamesAndTypes) {
  onnx::Model model = Scaling();
  const Array x = Counting({1, 2, 2});
  model.weights["W"] = x;
  EXPECT_ERROR(model({x}), "it has 1 weights, got 2");
  model.weights["w"] = x;
  EXPECT_ERROR(model({x}), "the weight 'w' must be f32[1], got f32[1,2,2]");
  model.weights.erase("w");
  EXPECT_ERROR(model({x}), "the weight 'w' is missing");
}

TEST(OnnxParts, OnlyJitTakesATracedInputThatDecidesAShape) {
  const onnx::Model model = ModelOf("(float[6] x, int64[2] s) => (float y) { y = Reshape(x, s) }");
  const Array x = Counting({6}), sizes = Array::From<int64_t>({2, 3});
  EXPECT_SAME(model({x, sizes})[0], Counting({2, 3}));
  const auto captured = [&](const Array& v) { return model({v, sizes}); };
  EXPECT_SAME(Eval(Trace(captured, x), {x})[0], Counting({2, 3}));
  const auto jitted = Jit(model);
  EXPECT_SAME(jitted(Arrays{x, sizes})[0], Counting({2, 3}));
  EXPECT_SAME(jitted(Arrays{x, Flip(sizes)})[0], Counting({3, 2}));
  EXPECT_ERROR(jitted(Arrays{x, sizes + 1}), "Reshape node 'y'");
  EXPECT_ERROR(Trace(model, Arrays{x, sizes}), "Reshape node 'y': 's' decides a shape");
  EXPECT_ERROR(Trace(jitted, Arrays{x, sizes}), "Reshape node 'y': 's' decides a shape");
}

TEST_P(OnnxModel, RunsInPartsWhereShapesDependOnData) {
  onnx::Model model =
      ModelOf(R"((float[n] x) => (float[k] kept, int64[1,k] places, float[m] ramp, float[j] either)
      <float[1] w = {3}, float zero = {0}, float one = {1}> {
    waves = Sin(x)
    chosen = Greater(waves, zero)
    places = NonZero(chosen)
    picked = Compress(waves, chosen)
    kept = Mul(picked, w)
    total = ReduceSum <keepdims = 0> (picked)
    steps = Range(zero, total, one)
    ramp = Mul(steps, w)
    many = Greater(total, one)
    either = If(many) <then_branch = a () => (float[j] p) { p = Identity(x) },
                       else_branch = b () => (float[j] q) { q = Concat <axis = 0> (x, x) }>
  })");
  const auto f = [&](const Array& x) { return model({2 * x}); };
  const auto jitted = Jit(f, {.backend = GetParam() == "eager" ? "interpreter" : GetParam()});
  for (const Array& x : {Counting({9}), -Counting({9}), Counting({1}), Counting({9})})
    EXPECT_SAME(jitted(x), f(x), 1e-6);
  model.weights["w"] = F32({5});
  EXPECT_SAME(jitted(Counting({9})), f(Counting({9})), 1e-6);
}

TEST_P(OnnxModel, DrawsFromItsKey) {
  const onnx::Model model = ModelOf("(float[n] x) => (float[n] y) { y = RandomNormalLike(x) }");
  const auto draw = [&](const random::Key& key, const Array& x) {
    onnx::Model changed = model;
    changed.key = key;
    return changed({x})[0];
  };
  const Array x = Counting({5});
  EXPECT_SAME(Run(draw, random::Key(0), x), model({x})[0], 1e-6);
  EXPECT_FALSE(AllClose(Run(draw, random::Key(1), x), model({x})[0]));
}

TEST_P(OnnxModel, RoiAlignSpreadsEachBinsGradientOverItsPixels) {
  const onnx::Model model = ModelOf(R"((float[1,1,2,2] x) => (float y)
      <float[1,4] regions = {0, 0, 2, 2}, int64[1] examples = {0}> {
    y = RoiAlign <sampling_ratio = 2> (x, regions, examples)
  })");
  const Array x = Counting({1, 1, 2, 2});
  EXPECT_SAME(Run(Grad([&](const Array& v) { return Sum(model({v})[0]); }), x), FullLike(x, 0.25));
}

TEST(OnnxParts, FollowTheKey) {
  onnx::Model model = ModelOf(R"(() => (int64[1,k] y) {
    u = RandomUniform <shape = [40]> ()
    b = Round(u)
    y = NonZero(b)
  })");
  const auto jitted = Jit([&](const Array& offset) { return model({})[0] + offset; });
  for (const int seed : {0, 1, 2}) {
    model.key = random::Key(seed);
    EXPECT_SAME(jitted(Array(0)), model({})[0]);
  }
}

TEST(OnnxSave, KeepsAWeightThatIsAViewAndRefusesOneThatDoesNotFit) {
  const std::string path = testing::TempDir() + "saved" + std::to_string(getpid()) + ".onnx";
  onnx::Model model = ModelOf("() => (float[2,2] y) <float[2,2] w = {1, 2, 3, 4}> { y = Neg(w) }");
  model.weights["w"] = BroadcastTo(F32({5, 6}), {2, 2});
  model.Save(path);
  model.weights["w"] = F32({7});
  EXPECT_ERROR(model.Save(path), "the weight 'w' must be f32[2,2], got f32[1]");
  EXPECT_SAME(onnx::Model::Load(path)({})[0], -BroadcastTo(F32({5, 6}), {2, 2}));
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace tenzr::test
