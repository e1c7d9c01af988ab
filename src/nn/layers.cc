// SPDX-License-Identifier: Apache-2.0
// Linear, embedding and normalising layers, and dropout.

#include "tenzr/nn/layers.h"

#include "common/lists.h"
#include "nn/support.h"
#include "ops/moments.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/range_check.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::nn {
namespace {

void ExpectMatrix(const char* op, const Array& weight) {
  if (weight.shape().Rank() != 2)
    Fail("{}: the weight must be a matrix, got {}", op, weight.type());
}

void ExpectVector(const char* op, const char* name, const Array& vector, int64_t features) {
  if (vector.shape() != Shape{features}) {
    Fail("{}: the {} must have shape [{}], got {}", op, name, features, vector.type());
  }
}

Array NewScale(const char* op, int64_t features, DType dtype, double epsilon) {
  if (!(epsilon >= 0)) Fail("{}: epsilon must not be negative, got {}", op, epsilon);
  ExpectPositive(op, "features", features);
  if (!IsFloating(dtype)) Fail("{}: the dtype must be floating, got {}", op, dtype);
  return Array::Ones({features}, dtype);
}

// What a norm takes the statistics of.
Array NormInput(const char* op, const Array& x, const Array& scale) {
  ExpectVector(op, "scale", scale, scale.shape().NumElements());
  ExpectFeatures(op, x, scale.shape().Dim(0));
  if (IsComplex(x.dtype())) Fail("{}: expected real numbers, got {}", op, x.type());
  return ToWideInexact(x);
}

Array NormOutput(const Array& y, const Array& x, const Array& scale) {
  return Astype(y, PromoteTypes(x.dtype(), scale.dtype()));
}

Array MeanSquare(const Array& x) { return Mean(Square(x), -1, {.keepdims = true}); }

// A variance that has overflowed gives NaN, where a factor of 0 would pass for a result.
Array InverseDeviation(const Array& variance, double epsilon) {
  return Rsqrt(Where(variance == INFINITY, NAN, variance) + epsilon);
}

Array Normalized(const BatchNorm& norm, const Array& x, const Array& centred,
                 const Array& variance) {
  const Array y = centred * (InverseDeviation(variance, norm.epsilon) * norm.scale);
  return NormOutput(AddBias("BatchNorm", y, norm.bias), x, norm.scale);
}

void ExpectState(const BatchNorm& norm, const BatchNorm::State& state) {
  ExpectVector("BatchNorm", "state's mean", state.mean, norm.scale.shape().Dim(0));
  ExpectVector("BatchNorm", "state's variance", state.variance, norm.scale.shape().Dim(0));
}

}  // namespace

Array NewWeight(const char* op, const random::Key& key, const Shape& shape,
                const InitOptions& options) {
  if (!options.initializer) Fail("{}: the initializer is empty", op);
  Array weight = options.initializer(key, shape, options.dtype);
  const ArrayType expected{shape, options.dtype};
  if (weight.type() != expected) {
    Fail("{}: the initializer must give {}, but gave {}", op, expected, weight.type());
  }
  return weight;
}

std::optional<Array> NewBias(int64_t features, const InitOptions& options) {
  if (!options.bias) return std::nullopt;
  return Array::Zeros({features}, options.dtype);
}

Array AddBias(const char* op, const Array& y, const std::optional<Array>& bias) {
  if (!bias) return y;
  ExpectVector(op, "bias", *bias, y.shape().Dim(-1));
  return y + *bias;
}

Linear Linear::Init(const random::Key& key, Int inputs, Int outputs, const InitOptions& options) {
  ExpectPositive("Linear", "inputs", inputs);
  ExpectPositive("Linear", "outputs", outputs);
  return {NewWeight("Linear", key, {inputs, outputs}, options), NewBias(outputs, options)};
}

Array Linear::operator()(const Array& x) const {
  const Scope scope = LayerScope(weight);
  ExpectMatrix("Linear", weight);
  ExpectFeatures("Linear", x, weight.shape().Dim(0));
  return AddBias("Linear", Dot(x, weight), bias);
}

Embedding Embedding::Init(const random::Key& key, Int count, Int features, DType dtype) {
  ExpectPositive("Embedding", "count", count);
  ExpectPositive("Embedding", "features", features);
  return {random::Normal(key, {count, features}, dtype) / std::sqrt(int64_t{features})};
}

Array Embedding::operator()(const Array& ids) const {
  const Scope scope = LayerScope(weight);
  ExpectMatrix("Embedding", weight);
  if (!IsInteger(ids.dtype())) Fail("Embedding: ids must be integers, got {}", ids.type());
  const int64_t count = weight.shape().Dim(0);
  const Array in_range = detail::CheckRange(ids, {-count, count - 1, "Embedding: the id ",
                                                  Format(" is out of range for {} rows", count)});
  return detail::NanUnless(in_range, Take(weight, ids, 0));
}

Array Embedding::Attend(const Array& x) const {
  const Scope scope = LayerScope(weight);
  ExpectMatrix("Embedding", weight);
  ExpectFeatures("Embedding", x, weight.shape().Dim(1));
  return Tensordot(x, weight, {x.shape().Rank() - 1}, {1});
}

LayerNorm LayerNorm::Init(Int features, const NormOptions& options) {
  const Array scale = NewScale("LayerNorm", features, options.dtype, options.epsilon);
  return {scale, ZerosLike(scale), options.epsilon};
}

Array LayerNorm::operator()(const Array& x) const {
  const Scope scope = LayerScope(scale);
  const Array wide = NormInput("LayerNorm", x, scale);
  const Array centred = Centre(wide, {x.shape().Rank() - 1}).deviations;
  const Array y = centred * InverseDeviation(MeanSquare(centred), epsilon) * scale;
  return NormOutput(AddBias("LayerNorm", y, bias), x, scale);
}

RmsNorm RmsNorm::Init(Int features, const NormOptions& options) {
  return {NewScale("RmsNorm", features, options.dtype, options.epsilon), options.epsilon};
}

Array RmsNorm::operator()(const Array& x) const {
  const Scope scope = LayerScope(scale);
  const Array wide = NormInput("RmsNorm", x, scale);
  return NormOutput(wide * InverseDeviation(MeanSquare(wide), epsilon) * scale, x, scale);
}

BatchNorm BatchNorm::Init(Int features, const BatchNormOptions& options) {
  if (!(options.momentum >= 0 && options.momentum <= 1)) {
    Fail("BatchNorm: momentum must be in [0, 1], got {}", options.momentum);
  }
  const Array scale = NewScale("BatchNorm", features, options.dtype, options.epsilon);
  return {scale, ZerosLike(scale), options.epsilon, options.momentum};
}

BatchNorm::State BatchNorm::InitialState() const {
  return {ZerosLike(Widened(scale)), OnesLike(Widened(scale))};
}

std::pair<Array, BatchNorm::State> BatchNorm::Train(const Array& x, const State& state) const {
  const Array wide = NormInput("BatchNorm", x, scale);
  ExpectState(*this, state);
  if (x.shape().NumElements() <= x.shape().Dim(-1)) {
    Fail("BatchNorm: training needs several values of each feature, got {}", x.type());
  }
  const Ints batch_axes = Range(x.shape().Rank() - 1);
  const auto [centred, mean] = Centre(wide, batch_axes);
  const State batch{Squeeze(mean, batch_axes), Mean(Square(centred), batch_axes)};
  const auto blend = [&](const Array& old, const Array& now) {
    return Astype(momentum * old + (1 - momentum) * plax::StopGradient(now), old.dtype());
  };
  return {Normalized(*this, x, centred, batch.variance),
          {blend(state.mean, batch.mean), blend(state.variance, batch.variance)}};
}

Array BatchNorm::operator()(const Array& x, const State& state) const {
  const Scope scope = LayerScope(scale);
  const Array wide = NormInput("BatchNorm", x, scale);
  ExpectState(*this, state);
  return Normalized(*this, x, wide - state.mean, state.variance);
}

Array Dropout(const random::Key& key, const Array& x, double rate) {
  if (!(rate >= 0 && rate <= 1)) Fail("Dropout: the rate must be in [0, 1], got {}", rate);
  if (rate == 0) return x;
  if (rate == 1) return ZerosLike(x);
  return Where(random::Bernoulli(key, 1 - rate, x.shape()), x / (1 - rate), 0);
}

}  // namespace tenzr::nn
