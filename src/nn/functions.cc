// SPDX-License-Identifier: Apache-2.0
// Numerically stable activations and losses.

#include "tenzr/nn/functions.h"

#include "common/format.h"
#include "common/lists.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::nn {
namespace {

// Subtracting the largest changes no result, and keeps Exp from overflowing.
Array Shifted(const Array& x, const Axes& axes) {
  return x.shape().NumElements() == 0 ? x
                                      : x - Max(plax::StopGradient(x), axes, {.keepdims = true});
}

}  // namespace

Array Softplus(const Array& x) { return LogAddExp(x, 0); }

Array Softmax(const Array& x, const Axes& axes) {
  const Array weights = Exp(Shifted(x, axes));
  return weights / Sum(weights, axes, {.keepdims = true});
}

Array LogSoftmax(const Array& x, const Axes& axes) {
  const Array shifted = Shifted(x, axes);
  return shifted - Log(Sum(Exp(shifted), axes, {.keepdims = true}));
}

Array OneHot(const Array& labels, int64_t classes, DType dtype) {
  if (!IsInteger(labels.dtype())) Fail("OneHot: labels must be integers, got {}", labels.type());
  if (classes < 0) Fail("OneHot: the number of classes must not be negative, got {}", classes);
  return Astype(ExpandDims(labels, -1) == Array::Arange(classes), dtype);
}

Array CrossEntropy(const Array& logits, const Array& labels) {
  const int64_t rank = logits.shape().Rank();
  if (rank == 0 || !IsInteger(labels.dtype()) ||
      labels.shape().Dims() != Erased(logits.shape().Dims(), rank - 1)) {
    Fail("CrossEntropy: expected logits[..., classes] and integer labels[...], got {} and {}",
         logits.type(), labels.type());
  }
  // Selecting, not multiplying, keeps a masked logit of -inf from making NaN.
  return Sum(Where(OneHot(labels, logits.shape().Dim(-1), DType::kBool), -LogSoftmax(logits), 0),
             -1);
}

}  // namespace tenzr::nn
