// SPDX-License-Identifier: Apache-2.0
// Rules for the ops that ONNX Runtime fuses from standard ones. They are taken apart again, since
// the compiler does its own fusion.

#include "onnx/attention.h"
#include "onnx/microsoft/rules.h"
#include "tenzr/nn/functions.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"

namespace tenzr::onnx::microsoft {
namespace {

Rule Biased(std::string_view op, Rule::Count operands, Array (*activate)(const Array&)) {
  return {op, operands,
          [activate](const Call& call) { return activate(PlusBias(call, call[0], 1)); }};
}

Array QuickGeluRule(const Call& call) {
  return call[0] * Sigmoid(call.Real("alpha", 1.702F) * call[0]);
}

// transBatch moves the first axis behind the batch axes. A vector is never transposed.
Array FusedMatMulRule(const Call& call) {
  Arrays operands = call.OfOneType();
  for (const size_t i : {0, 1}) {
    Array& x = operands[i];
    if (call.Flag(i == 0 ? "transBatchA" : "transBatchB")) x = MoveAxis(x, 0, -2);
    if (call.Flag(i == 0 ? "transA" : "transB") && x.shape().Rank() > 1) x = MatrixTranspose(x);
  }
  const Array y = Matmul(operands[0], operands[1]);
  return call.Real("alpha", 1) == 1 ? y : y * call.Real("alpha", 1);
}

Array FusedGemmRule(const Call& call) {
  const Array y = call.As("Gemm", {call[0], call[1], call.Optional(2)});
  if (!call.Find<std::string>("activation")) return y;
  const std::string activation =
      call.Choice("activation", {"Elu", "HardSigmoid", "LeakyRelu", "Relu", "Selu", "Sigmoid",
                                 "Softplus", "Softsign", "Tanh", "ThresholdedRelu"});
  Attributes attributes;
  for (const std::string name : {"alpha", "beta", "gamma"}) {
    if (const auto value = call.Find<float>("activation_" + name)) attributes[name] = *value;
  }
  return call.As(activation, {y}, attributes);
}

// The fourth operand is added before the activation.
Array FusedConvRule(const Call& call) {
  const Array y = PlusBias(call, call.As("Conv", {call[0], call[1], call.Optional(2)}), 3);
  if (!call.Find<std::string>("activation")) return y;
  const std::string activation = call.Choice(
      "activation", {"Clip", "HardSigmoid", "HardSwish", "LeakyRelu", "Relu", "Sigmoid", "Tanh"});
  const auto parameter = [&](size_t i) {
    const auto parameters = call.Required<std::vector<float>>("activation_params");
    if (i >= parameters.size()) Fail("activation_params is too short for {}", activation);
    return parameters[i];
  };
  if (activation == "Clip") return Clip(y, parameter(0), parameter(1));
  Attributes attributes;
  if (activation == "LeakyRelu" || activation == "HardSigmoid") attributes["alpha"] = parameter(0);
  if (activation == "HardSigmoid") attributes["beta"] = parameter(1);
  return call.As(activation, {y}, attributes);
}

// Over the last axis.
Array Normalized(const Call& call, std::string_view norm, const Data& operands) {
  return call.As(norm, operands, {{{"epsilon", call.Find<float>("epsilon").value_or(1e-12F)}}});
}

// The operands are x, the residual, the norm's own, and a bias. The fourth result is the sum.
Rule SkipNorm(std::string_view op, std::string_view norm, int64_t bias) {
  const auto apply = [=](const Call& call) {
    if (call.Wants(1) || call.Wants(2)) Fail("the outputs mean and inv_std_var are not supported");
    const Array sum = PlusBias(call, call[0], bias) + BroadcastTo(call[1], call[0].shape());
    Data operands = {sum};
    for (const int64_t i : Range(2, bias)) operands.push_back(call.Optional(i));
    return Arrays{Normalized(call, norm, operands), sum, sum, sum};
  };
  return {op, {3, bias + 1}, apply, {"epsilon"}, {}, 4};
}

// Gives the normalised embeddings, the number of tokens that the mask keeps, and the plain ones.
Arrays EmbedLayerNormalizationRule(const Call& call) {
  const Shape& shape = call[0].shape();
  if (shape.Rank() != 2) Fail("the ids must be a matrix, got {}", call[0].type());
  const Array positions = call.Has(8) ? call[8] : Array::Arange(shape.Dim(1));
  Array sum = RowsAt(call[2], call[0], "the token") + RowsAt(call[3], positions, "the position");
  if (call.Has(1) || call.Has(4)) sum += RowsAt(call[4], call[1], "the segment");
  const Array kept =
      call.Has(7) ? Sum(call[7] == 1, 1) : Array::Zeros({shape.Dim(0)}, DType::kInt32);
  return {Normalized(call, "LayerNormalization", {sum, call[5], call[6]}), kept, sum};
}

Array SimplifiedLayerNormalizationRule(const Call& call) {
  return call.As("RMSNormalization", {call[0], call[1]});
}

}  // namespace

Array PlusBias(const Call& call, const Array& y, size_t operand) {
  return call.Has(operand) ? y + BroadcastTo(call[operand], y.shape()) : y;
}

Rules FusedRules() {
  return {
      Biased("com.microsoft.BiasGelu", {2, 2}, nn::GeluExact),
      Biased("com.microsoft.FastGelu", {1, 2}, nn::Gelu),
      Biased("com.microsoft.Gelu", {1, 1}, nn::GeluExact),
      SkipNorm("com.microsoft.SkipLayerNormalization", "LayerNormalization", 4),
      SkipNorm("com.microsoft.SkipSimplifiedLayerNormalization", "RMSNormalization", 3),
      // Its tables are not widened whole. `mask_index_type` serves only shape inference.
      With(Halves::kRounded, {"com.microsoft.EmbedLayerNormalization",
                              {7, 9},
                              EmbedLayerNormalizationRule,
                              {"epsilon", "mask_index_type"},
                              {},
                              3}),
      {"com.microsoft.FusedConv",
       {2, 4},
       FusedConvRule,
       {"activation", "activation_params", "auto_pad", "dilations", "group", "kernel_shape", "pads",
        "strides"}},
      {"com.microsoft.FusedGemm",
       {2, 3},
       FusedGemmRule,
       {"activation", "activation_alpha", "activation_beta", "activation_gamma", "alpha", "beta",
        "transA", "transB"}},
      {"com.microsoft.FusedMatMul",
       {2, 2},
       FusedMatMulRule,
       {"alpha", "transA", "transB", "transBatchA", "transBatchB"}},
      {"com.microsoft.QuickGelu", {1, 1}, QuickGeluRule, {"alpha"}},
      // ONNX Runtime writes this one in the standard domain.
      {"SimplifiedLayerNormalization",
       {2, 2},
       SimplifiedLayerNormalizationRule,
       {"axis", "epsilon", "stash_type"}},
  };
}

}  // namespace tenzr::onnx::microsoft
