// SPDX-License-Identifier: Apache-2.0
// What JAX cannot vouch for: extreme inputs, narrow types, layers as trees, and errors.

#include "support/expect.h"
#include "tenzr/nn/attention.h"
#include "tenzr/nn/convolution.h"
#include "tenzr/nn/functions.h"
#include "tenzr/nn/recurrent.h"

namespace tenzr::nn {
namespace {

using test::F32, test::kInf;
using enum DType;

const random::Key kKey(1);

Array Noise(const Shape& shape, int seed = 0) { return random::Normal(random::Key(seed), shape); }

Array Slope(const std::function<Array(const Array&)>& f, const Array& x) {
  return Grad([&](const Array& at) { return Sum(f(at)); })(x);
}

class Nn : public test::EveryMode {};
RUN_IN_EVERY_MODE(Nn);

TEST_P(Nn, ActivationsAndTheirSlopesStayFiniteFarOut) {
  const Array x = F32({-1e30, -200, 200, 1e30});
  const auto elu = [](const Array& at) { return Elu(at) + Where(at < 0, 1, 0); };
  for (const auto& f : std::vector<std::function<Array(const Array&)>>{Gelu, GeluExact, Silu, Mish,
                                                                       Softplus, elu}) {
    const auto [y, slope] = Run([&](const Array& at) { return std::pair{f(at), Slope(f, at)}; }, x);
    EXPECT_SAME(y, Relu(x), 1e-6);
    EXPECT_SAME(slope, F32({0, 0, 1, 1}), 1e-6);
  }
}

TEST_P(Nn, LossesTakeExtremeLogits) {
  const Array targets = F32({0, 1, 1, 0, 0.5});
  const Array logits = F32({-kInf, kInf, -1000, 1000, 0});
  EXPECT_SAME(Run(BinaryCrossEntropy, logits, targets), F32({0, 0, 1000, 1000, std::log(2.0F)}),
              1e-6);
  const auto binary = [&](const Array& at) { return BinaryCrossEntropy(at, targets); };
  EXPECT_SAME(Slope(binary, logits), F32({0, 0, -1, 1, 0}), 1e-6);
  const auto soft = [](const Array& at) { return SoftCrossEntropy(at, F32({0, 0, 1})); };
  EXPECT_SAME(Run(soft, F32({-kInf, 1000, 0})), Array(1000.0F));
  EXPECT_SAME(Slope(soft, F32({-kInf, 1000, 0})), F32({0, 1, -1}));
  EXPECT_SAME(SquaredError(Array(uint8_t{1}), Array(uint8_t{200})), Array(199.0F * 199));
}

TEST_P(Nn, AQueryThatSeesNothingGivesZerosAndNoGradient) {
  const auto attend = [](const Array& x) {
    // Padding on the left hides the only key that the first query could see.
    return DotProductAttention(x, x, x, {.mask = Array::Arange(3) > 0, .causal = true});
  };
  const Array x = Noise({3, 2, 4});
  const auto [y, slope] =
      Run([&](const Array& at) { return std::pair{attend(at), Slope(attend, at)}; }, x);
  EXPECT_SAME(y[0], Array::Zeros({2, 4}));
  EXPECT_SAME(y[1], x[1], 1e-6);
  EXPECT_SAME(slope[0], Array::Zeros({2, 4}));
  EXPECT_TRUE(All(IsFinite(slope)));
}

TEST(BatchNormInit, SetsTheMomentum) {
  const BatchNorm norm = BatchNorm::Init(1, {.momentum = 0.25});
  const BatchNorm::State state =
      norm.Train(Reshape(F32({1, 7}), {2, 1}), norm.InitialState()).second;
  EXPECT_SAME(state.mean, F32({3}));
  EXPECT_SAME(state.variance, F32({7}));
}

TEST_P(Nn, SixteenBitLayersKeepTheirTypeAndDoNotOverflow) {
  const Array x = Astype(Noise({4, 2, 8}) * 300 + 1000, kFloat16);
  const auto layers = [](const Array& in) {
    const NormOptions options{.dtype = in.dtype()};
    const BatchNorm norm = BatchNorm::Init(8, {.dtype = in.dtype()});
    return test::Arrays{LayerNorm::Init(8, options)(in), RmsNorm::Init(8, options)(in),
                        norm.Train(in, norm.InitialState()).first, DotProductAttention(in, in, in),
                        AvgPool(in * 20, {4, 2})};
  };
  const test::Arrays wide = layers(Astype(x, kFloat32));
  EXPECT_SAME(Run(layers, x), TreeMap([](const Array& y) { return Astype(y, kFloat16); }, wide),
              2e-3);
}

TEST_P(Nn, LayersPassThroughTransformationsWithTheirOptions) {
  const auto make = [](const random::Key& key) {
    return Conv::Init(key, 2, 3, {3}, {.strides = {2}, .padding = Padding::Same()});
  };
  const auto apply = [](const Conv& conv, const Array& x) { return conv(x); };
  const random::Key keys = random::Split(kKey, 2);
  const Array x = Noise({7, 2});
  const Array both = Run(Vmap(apply, {.in_axes = {0, kNoAxis}}), Vmap(make)(keys), x);
  EXPECT_EQ(both.shape(), (Shape{2, 4, 3}));
  EXPECT_SAME(both[1], make(keys[1])(x), 1e-5);
}

TEST(Layers, JitTellsOptionsApart) {
  const auto apply = Jit([](const Conv& conv, const Array& x) { return conv(x); });
  Conv conv = Conv::Init(kKey, 1, 1, {3});
  EXPECT_EQ(apply(conv, Noise({9, 1})).shape(), (Shape{7, 1}));
  conv.options.strides = {3};
  EXPECT_EQ(apply(conv, Noise({9, 1})).shape(), (Shape{3, 1}));
  conv.options.padding = 2;
  EXPECT_EQ(apply(conv, Noise({9, 1})).shape(), (Shape{4, 1}));
}

TEST(Layers, InitGivesTheDocumentedArrays) {
  const auto types = [](const auto& layer) {
    std::string text;
    for (const Array& leaf : TreeLeaves(layer)) text += leaf.type().ToString();
    return text;
  };
  EXPECT_EQ(types(Linear::Init(kKey, 2, 3, {.bias = false, .dtype = kBFloat16})), "bf16[2,3]");
  EXPECT_EQ(types(Embedding::Init(kKey, 5, 3)), "f32[5,3]");
  EXPECT_EQ(types(Conv::Init(kKey, 4, 6, {3, 5}, {.groups = 2})), "f32[3,5,2,6]f32[6]");
  EXPECT_EQ(types(ConvTranspose::Init(kKey, 4, 6, {3}, {.groups = 2})), "f32[3,3,4]f32[6]");
  EXPECT_EQ(types(GruCell::Init(kKey, 2, 3)), "f32[2,9]f32[9]f32[3,9]f32[9]");
  EXPECT_EQ(types(GruCell::Init(kKey, 2, 3).InitialState({5})), "f32[5,3]");
  EXPECT_EQ(types(LstmCell::Init(kKey, 2, 3)), "f32[2,12]f32[12]f32[3,12]");
  EXPECT_EQ(types(LstmCell::Init(kKey, 2, 3).InitialState()), "f32[3]f32[3]");
  const MultiHeadAttention attention = MultiHeadAttention::Init(kKey, 6, 2);
  EXPECT_FALSE(ArrayEqual(attention.query.weight, attention.key.weight));
  EXPECT_NEAR(Var(ConvTranspose::Init(kKey, 10, 500, {2}).weight).Item<double>(), 1.0 / 20, 3e-3);
  EXPECT_NEAR(Var(Embedding::Init(kKey, 500, 20).weight).Item<double>(), 1.0 / 20, 3e-3);
}

TEST(Layers, TakeAnEmptyBatch) {
  const Array x = Array::Zeros({0, 4, 2});
  EXPECT_EQ(Conv::Init(kKey, 2, 3, {2})(x).shape(), (Shape{0, 3, 3}));
  EXPECT_EQ(MaxPool(x, {2}).shape(), (Shape{0, 2, 2}));
  EXPECT_EQ(LayerNorm::Init(2)(x).shape(), x.shape());
  EXPECT_EQ(MultiHeadAttention::Init(kKey, 2, 2)(x, {.causal = true}).shape(), x.shape());
}

TEST(Layers, DropoutAtItsEnds) {
  const Array x = Noise({5});
  EXPECT_SAME(Dropout(kKey, x, 0), x);
  EXPECT_SAME(Slope([](const Array& at) { return Dropout(kKey, at, 1); }, x), ZerosLike(x));
}

TEST(Errors, OfFunctionsAndDenseLayers) {
  const Array x = Noise({3, 4}), column = Noise({3, 1}), row = Noise({3});
  EXPECT_ERROR(Glu(x, 0), "Glu: axis 0 of f32[3,4] has an odd size");
  EXPECT_ERROR(SquaredError(column, row), "must have the shape of f32[3,1], got f32[3]");
  EXPECT_ERROR(BinaryCrossEntropy(column, row), "BinaryCrossEntropy: the targets");
  EXPECT_ERROR(SoftCrossEntropy(x, row), "SoftCrossEntropy: the targets");
  EXPECT_ERROR(HuberLoss(x, x, 0), "delta must be positive");
  EXPECT_ERROR(HuberLoss(x, Astype(x, kComplex64)), "expected real numbers");
  EXPECT_ERROR(HeNormal(kKey, {3}), "HeNormal: expected floats of shape [..., inputs, outputs]");
  EXPECT_ERROR(Linear::Init(kKey, 0, 2), "Linear: inputs must be positive, got 0");
  EXPECT_ERROR(Linear::Init(kKey, 2, 2, {.initializer = nullptr}), "the initializer is empty");
  EXPECT_ERROR(Linear::Init(kKey, 2, 2, {.initializer = [&](auto...) { return x; }}),
               "must give f32[2,2], but gave f32[3,4]");
  EXPECT_ERROR(Linear{x}(x), "Linear: expected 3 features on the last axis, got f32[3,4]");
  EXPECT_ERROR(Linear{row}(row), "the weight must be a matrix");
  EXPECT_ERROR((Linear{x, row}(row)), "the bias must have shape [4], got f32[3]");
  EXPECT_ERROR(Embedding{x}(row), "ids must be integers");
  EXPECT_ERROR(LayerNorm::Init(4)(column), "LayerNorm: expected 4 features");
  EXPECT_ERROR(RmsNorm::Init(4, {.dtype = kInt32}), "the dtype must be floating");
  EXPECT_ERROR(RmsNorm::Init(4)(Astype(x, kComplex64)), "expected real numbers");
  EXPECT_ERROR(BatchNorm::Init(4, {.momentum = 1.5}), "momentum must be in [0, 1], got 1.5");
  EXPECT_ERROR(BatchNorm::Init(4, {.epsilon = -1}), "BatchNorm: epsilon must not be negative");
  EXPECT_ERROR(LayerNorm::Init(4, {.epsilon = -1}), "LayerNorm: epsilon must not be negative");
  EXPECT_ERROR(RmsNorm::Init(4, {.epsilon = -1}), "RmsNorm: epsilon must not be negative");
  const BatchNorm norm = BatchNorm::Init(4);
  EXPECT_ERROR(norm.Train(x[0], norm.InitialState()), "several values of each feature");
  EXPECT_ERROR(norm(x, {row, row}), "the state's mean must have shape [4]");
  EXPECT_ERROR(Dropout(kKey, x, 1.5), "the rate must be in [0, 1]");
}

TEST(Errors, OfWindows) {
  const Array x = Noise({5, 5, 2}), weight = Noise({3, 3, 2, 2});
  const auto conv = [&](const ConvOptions& options) { return Conv{weight, {}, options}(x); };
  EXPECT_ERROR(conv({.strides = {0}}), "Conv: strides must be in [1, 2^31), got [0]");
  EXPECT_ERROR(conv({.dilation = {1, 1, 1}}), "one for each of 2 spatial axes, but has 3");
  EXPECT_ERROR(conv({.dilation = {3}}), "spans [7, 7] does not fit in spatial sizes [5, 5]");
  EXPECT_ERROR(conv({.padding = INT64_MAX}), "padding must be below 2^31");
  EXPECT_ERROR(conv({.groups = 2}), "expected 4 features");
  EXPECT_ERROR(conv({.groups = 3}), "the last in 3 groups; got f32[3,3,2,2]");
  EXPECT_ERROR(Conv{weight}(x[0]), "expected 2 spatial axes and features, got f32[5,2]");
  EXPECT_ERROR(Conv::Init(kKey, 3, 4, {3}, {.groups = 2}), "2 groups do not divide 3 inputs");
  EXPECT_ERROR(Conv::Init(kKey, 3, 4, {}), "the window must have an axis");
  EXPECT_ERROR((ConvTranspose{weight, {}, {.padding = 4}}(x)), "the padding leaves nothing");
  EXPECT_ERROR(MaxPool(x, {}), "MaxPool: the window must have an axis");
  EXPECT_ERROR(AvgPool(x, {2, -1}, {.strides = {1}}), "AvgPool: the window must be in [1, 2^31)");
}

TEST(Errors, OfAttentionAndCells) {
  const Array x = Noise({3, 2, 4});
  const auto attend = [&](const AttentionOptions& options) {
    return DotProductAttention(x, x, x, options);
  };
  EXPECT_ERROR(DotProductAttention(x, x, x[0]), "got f32[3,2,4], f32[3,2,4] and f32[2,4]");
  EXPECT_ERROR(attend({.mask = Noise({3, 3})}), "pass booleans, or add numbers as the bias");
  EXPECT_ERROR(attend({.bias = Noise({3, 3}) > 0}), "pass booleans as the mask");
  EXPECT_ERROR(attend({.mask = Noise({5, 1, 3, 3}) > 0}), "[..., heads, queries, keys] = [2,3,3]");
  EXPECT_ERROR(MultiHeadAttention::Init(kKey, 6, 4), "4 heads do not divide 6 features");
  EXPECT_ERROR(MultiHeadAttention::Init(kKey, 4, 2)(x(0, 0)),
               "expected [..., positions, features]");
  const GruCell gru = GruCell::Init(kKey, 4, 5);
  EXPECT_ERROR(gru(gru.InitialState(), x[0]), "the state for f32[2,4] must have shape [2,5]");
  EXPECT_ERROR((LstmCell{gru.input, gru.hidden}({x, x}, x)),
               "expected weights [inputs, 4 * features]");
}

TEST(NarrowLogits, AreWidened) {
  EXPECT_SAME(Softmax(Array::From<uint8_t>({1, 2, 3})), Softmax(F32({1, 2, 3})));
  EXPECT_SAME(Softmax(Array::From<int8_t>({-100, 100})), F32({0, 1}), 1e-6);
  EXPECT_NEAR(CrossEntropy(Array::Zeros({70000}, DType::kFloat16), Array(0)).Item<double>(),
              std::log(70000), 0.01);
}

TEST(AttentionMask, MustSayWhetherItIsForExamplesOrHeads) {
  const Array x = Array::Ones({2, 3, 2, 4});
  EXPECT_ERROR(DotProductAttention(x, x, x, {.mask = Array::Ones({2, 3, 3}) > 0}),
               "for each example or for each head");
}

}  // namespace
}  // namespace tenzr::nn
