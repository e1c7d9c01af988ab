// SPDX-License-Identifier: Apache-2.0
// Numerically stable activations and losses.
#pragma once

#include "tenzr/ops/axes.h"

namespace tenzr::nn {

// log(1 + exp(x)).
Array Softplus(const Array& x);
Array Softmax(const Array& x, const Axes& axes = -1);
Array LogSoftmax(const Array& x, const Axes& axes = -1);

// Adds a last axis of `classes`. A label out of range gives a row of zeros.
Array OneHot(const Array& labels, int64_t classes, DType dtype = DType::kFloat32);

// A loss for each row of logits[..., classes], from integer labels[...]. A label out of range gives
// a loss of zero, which masks its row.
Array CrossEntropy(const Array& logits, const Array& labels);

}  // namespace tenzr::nn
