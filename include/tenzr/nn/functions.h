// SPDX-License-Identifier: Apache-2.0
// Numerically stable activations and losses.
#pragma once

#include "tenzr/ops/axes.h"
#include "tenzr/ops/elementwise.h"

#pragma GCC visibility push(default)

namespace tenzr::nn {

using tenzr::Relu;
using tenzr::Sigmoid;
using tenzr::Tanh;

// Relu, capped at 6.
Array Relu6(const Array& x);
// x, or slope * x below zero.
Array LeakyRelu(const Array& x, const Operand& slope = 0.01);
// x, or alpha * (exp(x) - 1) below zero.
Array Elu(const Array& x, const Operand& alpha = 1);
// Elu, scaled so that it keeps a mean of 0 and a variance of 1.
Array Selu(const Array& x);
// x times the normal distribution function: by the tanh approximation, as in JAX and GPT-2; and
// by erf, as in PyTorch.
Array Gelu(const Array& x);
Array GeluExact(const Array& x);
// x * sigmoid(x), also called swish.
Array Silu(const Array& x);
// x * tanh(softplus(x)).
Array Mish(const Array& x);
// log(1 + exp(x)).
Array Softplus(const Array& x);
Array LogSigmoid(const Array& x);
// The first half of an axis times the sigmoid of the second.
Array Glu(const Array& x, Axis axis = -1);
Array Softmax(const Array& x, const Axes& axes = -1);
Array LogSoftmax(const Array& x, const Axes& axes = -1);

// Adds a last axis of `classes`. A label out of range gives a row of zeros.
Array OneHot(const Array& labels, Int classes, DType dtype = detail::FloatByDefault());

// A loss for each row of logits[..., classes], from integer labels[...]. A negative label gives a
// loss of zero, which masks its row. A label of `classes` or more is an error, and gives NaN on a
// back end that cannot fail.
Array CrossEntropy(const Array& logits, const Array& labels);

// The rest take targets of the first argument's own shape: broadcasting [n, 1] against [n] is a
// mistake that would otherwise train without complaint.

// A loss for each row, from probabilities. Classes of probability zero add nothing.
Array SoftCrossEntropy(const Array& logits, const Array& targets);
// A loss for each element, from the probability that its class is 1.
Array BinaryCrossEntropy(const Array& logits, const Array& targets);
// (predictions - targets)^2, for each element.
Array SquaredError(const Array& predictions, const Array& targets);
// Half of that up to a distance of `delta`, and linear beyond.
Array HuberLoss(const Array& predictions, const Array& targets, double delta = 1);

}  // namespace tenzr::nn

#pragma GCC visibility pop
