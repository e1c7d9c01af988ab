// SPDX-License-Identifier: Apache-2.0
// Rules that draw random numbers, as pure functions of the model's key.

#include "tenzr/random/random.h"

#include <bit>

#include "onnx/rules.h"
#include "onnx/tensors.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"

namespace tenzr::onnx {
namespace {

// Each node has a stream of its own, except that those with one `seed` share theirs.
random::Key StreamOf(const Call& call) {
  const std::optional<float> seed = call.Find<float>("seed");
  const random::Key family = random::FoldIn(call.key(), seed ? 1 : 0);
  return random::FoldIn(family, seed ? std::bit_cast<uint32_t>(*seed) : call.number());
}

DType DrawnType(const Call& call, DType fallback) {
  const std::optional<int64_t> number = call.Find<int64_t>("dtype");
  return number ? ElementType(*number) : fallback;
}

using Sampler = Array (*)(const Call&, const Shape&, DType);

Array DrawNormal(const Call& call, const Shape& shape, DType dtype) {
  const Array z = random::Normal(StreamOf(call), shape, PromoteTypes(dtype, DType::kFloat32));
  return Astype(z * call.Real("scale", 1) + call.Real("mean", 0), dtype);
}

Array DrawUniform(const Call& call, const Shape& shape, DType dtype) {
  const double low = call.Real("low", 0), high = call.Real("high", 1);
  if (!(low <= high)) Fail("low is {}, which is above high, {}", low, high);
  return random::Uniform(StreamOf(call), shape, {dtype, low, high});
}

// With an operand, the result is like it.
Rule Drawing(std::string_view op, Sampler sample, int64_t operands,
             std::vector<std::string_view> attributes) {
  const auto apply = [=](const Call& call) {
    const DType dtype = DrawnType(call, operands == 1 ? call[0].dtype() : DType::kFloat32);
    if (!IsFloating(dtype)) Fail("it draws only floats, not {}", dtype);
    return sample(call, operands == 1 ? call[0].shape() : Shape(call.Required<Ints>("shape")),
                  dtype);
  };
  attributes.insert(attributes.end(), {"dtype", "seed"});
  return {.op = op,
          .operands = {operands, operands},
          .apply = apply,
          .attributes = attributes,
          .type_operands = Range(operands)};
}

Array BernoulliRule(const Call& call) {
  return Astype(random::Bernoulli(StreamOf(call), AtLeastFloat32(call[0])),
                DrawnType(call, call[0].dtype()));
}

// The operand holds a row of logits for each example.
Array MultinomialRule(const Call& call) {
  const Array logits = AtLeastFloat32(call[0]);
  if (logits.shape().Rank() != 2) Fail("expected a matrix of logits, got {}", logits.type());
  const Shape shape = {call.Integer("sample_size", 1), logits.shape().Dim(0)};
  return Astype(Transpose(random::Categorical(StreamOf(call), logits, {.shape = shape})),
                DrawnType(call, DType::kInt32));
}

}  // namespace

Rules RandomRules() {
  Rules rules = {
      Drawing("RandomNormal", DrawNormal, 0, {"mean", "scale", "shape"}),
      Drawing("RandomNormalLike", DrawNormal, 1, {"mean", "scale"}),
      Drawing("RandomUniform", DrawUniform, 0, {"high", "low", "shape"}),
      Drawing("RandomUniformLike", DrawUniform, 1, {"high", "low"}),
      {"Bernoulli", {1, 1}, BernoulliRule, {"dtype", "seed"}},
      {"Multinomial", {1, 1}, MultinomialRule, {"dtype", "sample_size", "seed"}},
  };
  for (Rule& rule : rules) rule.is_random = true;
  return rules;
}

}  // namespace tenzr::onnx
