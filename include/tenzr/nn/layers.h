// SPDX-License-Identifier: Apache-2.0
// Linear, embedding and normalising layers, and dropout.
#pragma once

#include "tenzr/nn/initializers.h"

#pragma GCC visibility push(default)

// A layer is a plain struct and a tree. Init makes a new one; braces make one from arrays that you
// have. Features are on the last axis, and any number of axes before it, or none, are a batch.
namespace tenzr::nn {

// How a layer's arrays start. Biases start at zero.
struct InitOptions {
  bool bias = true;
  Initializer initializer = LecunNormal;
  DType dtype = detail::FloatByDefault();
};

// x[..., inputs] to Matmul(x, weight) + bias.
struct Linear {
  Array weight;                              // [inputs, outputs]
  std::optional<Array> bias = std::nullopt;  // [outputs]
  TENZR_FIELDS(weight, bias);

  static Linear Init(const random::Key& key, Int inputs, Int outputs,
                     const InitOptions& options = {});
  Array operator()(const Array& x) const;
};

// A table with a row for each integer.
struct Embedding {
  Array weight;  // [count, features]
  TENZR_FIELDS(weight);

  // Normal, with variance 1 / features.
  static Embedding Init(const random::Key& key, Int count, Int features,
                        DType dtype = detail::FloatByDefault());
  // ids[...] to [..., features]. A negative id counts from the end. One out of range is an error,
  // and gives NaN on a back end that cannot fail.
  Array operator()(const Array& ids) const;
  // x[..., features] to its products [..., count] with the rows: an output layer with tied weights.
  Array Attend(const Array& x) const;
};

// The norms start as scale 1 and bias 0, and take the statistics of 16-bit floats in float32.
struct NormOptions {
  double epsilon = 1e-5;  // Added to the variance.
  DType dtype = detail::FloatByDefault();
};

// Gives each row of x[..., features] mean 0 and variance 1, then scales and shifts it.
struct LayerNorm {
  Array scale;                // [features]
  std::optional<Array> bias;  // [features]
  double epsilon = 1e-5;
  TENZR_FIELDS(scale, bias, epsilon);

  static LayerNorm Init(Int features, const NormOptions& options = {});
  Array operator()(const Array& x) const;
};

// Divides each row of x[..., features] by its root mean square, then scales it.
struct RmsNorm {
  Array scale;  // [features]
  double epsilon = 1e-5;
  TENZR_FIELDS(scale, epsilon);

  static RmsNorm Init(Int features, const NormOptions& options = {});
  Array operator()(const Array& x) const;
};

struct BatchNormOptions {
  double epsilon = 1e-5;
  double momentum = 0.9;  // In [0, 1].
  DType dtype = detail::FloatByDefault();
};

// Gives each feature mean 0 and variance 1 over all other axes, then scales and shifts it.
struct BatchNorm {
  // Moving means of the batches' statistics. They are kept apart from the layer so that no
  // optimiser touches them.
  struct State {
    Array mean, variance;  // [features]
    TENZR_FIELDS(mean, variance);
  };

  Array scale, bias;  // [features]
  double epsilon = 1e-5;
  double momentum = 0.9;  // The share of the state that each batch leaves in place.
  TENZR_FIELDS(scale, bias, epsilon, momentum);

  static BatchNorm Init(Int features, const BatchNormOptions& options = {});
  State InitialState() const;
  // Normalises by the statistics of x, whose variance divides by the count, and adds them to the
  // state.
  std::pair<Array, State> Train(const Array& x, const State& state) const;
  // Normalises by the state.
  Array operator()(const Array& x, const State& state) const;
};

// Zeroes each element with probability `rate`, and scales the others to keep the mean. A rate of 0
// gives x itself.
Array Dropout(const random::Key& key, const Array& x, double rate);

}  // namespace tenzr::nn

#pragma GCC visibility pop
