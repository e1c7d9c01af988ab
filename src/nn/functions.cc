// SPDX-License-Identifier: Apache-2.0
// Numerically stable activations and losses.

#include "tenzr/nn/functions.h"

#include <numbers>

#include "common/format.h"
#include "common/lists.h"
#include "frontend/defined_op.h"
#include "kernels/parallel.h"
#include "kernels/rows.h"
#include "ops/axes.h"
#include "ops/piecewise.h"
#include "ops/promotion.h"
#include "tenzr/ops/range_check.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::nn {
namespace {

// Subtracting the largest changes no result, and keeps Exp from overflowing. Narrow types are
// widened, or that difference or the sum would.
Array Shifted(const Array& x, const Axes& axes) {
  const Array wide = Astype(x, PromoteTypes(InexactOf(x.dtype()), DType::kFloat32));
  if (x.shape().NumElements() == 0) return wide;
  return wide - Max(plax::StopGradient(wide), axes, {.keepdims = true});
}

Array SoftmaxOver(const Array& x, const Axes& axes) {
  const Array weights = Exp(Shifted(x, axes));
  return Astype(weights / Sum(weights, axes, {.keepdims = true}), InexactOf(x.dtype()));
}

// Whether a softmax is along rows, so that one kernel can do it in one pass over memory.
// A very long row is left to the primitives, whose threads can divide it.
bool SuitsRowKernel(const Array& x, const Axes& axes) {
  const Shape& shape = x.shape();
  const bool has_type = x.dtype() == DType::kFloat32 || x.dtype() == DType::kFloat64;
  return has_type && shape.Rank() > 0 && shape.NumElements() > 0 &&
         ResolveAxes("Softmax", axes, x) == Ints{shape.Rank() - 1} &&
         shape.Dim(-1) < kernels::kParallelWork;
}

void ExpectSameShape(const char* op, const Array& x, const Array& targets) {
  if (x.shape() != targets.shape()) {
    Fail("{}: the targets must have the shape of {}, got {}", op, x.type(), targets.type());
  }
}

// -weights * log_probabilities, where a weight of zero cancels even -inf.
Array Surprise(const Array& weights, const Array& log_probabilities) {
  return -(weights * Kink((weights == 0) & IsInf(log_probabilities), 0, log_probabilities));
}

// Unsigned pixels would wrap around if they were subtracted as they are.
Array Residual(const char* op, const Array& predictions, const Array& targets) {
  ExpectSameShape(op, predictions, targets);
  const DType dtype = PromoteTypes(predictions.dtype(), targets.dtype());
  if (IsComplex(dtype)) Fail("{}: expected real numbers, got {}", op, dtype);
  return (IsFloating(dtype) ? predictions : predictions * 1.0) - targets;
}

}  // namespace

Array Relu6(const Array& x) { return Kink(x >= 6, 6, Relu(x)); }

Array LeakyRelu(const Array& x, const Operand& slope) { return Kink(x >= 0, x, slope * x); }

Array Elu(const Array& x, const Operand& alpha) { return Kink(x > 0, x, alpha * Expm1(x)); }

Array Selu(const Array& x) { return 1.0507009873554805 * Elu(x, 1.6732632423543772); }

// (1 + tanh(u)) / 2 is sigmoid(2u). Beyond the clip that is 0 or 1, and the cube could overflow.
Array Gelu(const Array& x) {
  const Array near = Clip(x, -30.0, 30.0);
  const double slope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x * Sigmoid(near * (slope + slope * 0.044715 * Square(near)));
}

Array GeluExact(const Array& x) { return x * (0.5 * Erfc(x / -std::numbers::sqrt2)); }

Array Silu(const Array& x) { return x * Sigmoid(x); }

Array Mish(const Array& x) { return x * Tanh(Softplus(x)); }

Array Softplus(const Array& x) { return LogAddExp(x, 0); }

Array LogSigmoid(const Array& x) { return -Softplus(x * -1.0); }

Array Glu(const Array& x, Axis axis) {
  if (x.shape().Dim(axis) % 2 != 0) Fail("Glu: axis {} of {} has an odd size", axis, x.type());
  const std::vector<Array> halves = Split(x, 2, axis);
  return halves[0] * Sigmoid(halves[1]);
}

Array Softmax(const Array& x, const Axes& axes) {
  static const auto* const kOfRows = new Primitive(PrimitiveOf(
      {.name = "softmax",
       .infer = [](const Types& operands) { return operands[0]; },
       .compute = [](const auto& in, const OutputView& out) { kernels::SoftmaxOfRows(in[0], out); },
       .expand = [](const Arrays& in) { return SoftmaxOver(in[0], -1); }}));
  return SuitsRowKernel(x, axes) ? Bind(*kOfRows, {x})[0] : SoftmaxOver(x, axes);
}

Array LogSoftmax(const Array& x, const Axes& axes) {
  const Array shifted = Shifted(x, axes);
  return Astype(shifted - Log(Sum(Exp(shifted), axes, {.keepdims = true})), InexactOf(x.dtype()));
}

Array OneHot(const Array& labels, Int classes, DType dtype) {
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
  const int64_t classes = logits.shape().Dim(-1);
  const Array in_range = detail::CheckRange(
      labels, {INT64_MIN, classes - 1, "CrossEntropy: the label ",
               Format(" is out of range for {} classes; to mask its row, make it -1", classes)});
  // Selecting, not multiplying, keeps a masked logit of -inf from making NaN.
  const Array is_label = OneHot(labels, classes, DType::kBool);
  const Array losses = Sum(Kink(is_label, -LogSoftmax(logits), 0), -1);
  if (IsNull(in_range)) return losses;
  // A row without its label has no term that could carry the NaN to the gradient.
  return Kink(in_range, losses, detail::NanUnless(in_range, Sum(logits * 1.0, -1)));
}

Array SoftCrossEntropy(const Array& logits, const Array& targets) {
  ExpectSameShape("SoftCrossEntropy", logits, targets);
  return Sum(Surprise(targets, LogSoftmax(logits)), -1);
}

Array BinaryCrossEntropy(const Array& logits, const Array& targets) {
  ExpectSameShape("BinaryCrossEntropy", logits, targets);
  return Surprise(targets, LogSigmoid(logits)) + Surprise(1 - targets, -Softplus(logits));
}

Array SquaredError(const Array& predictions, const Array& targets) {
  return Square(Residual("SquaredError", predictions, targets));
}

Array HuberLoss(const Array& predictions, const Array& targets, double delta) {
  if (!(delta > 0)) Fail("HuberLoss: delta must be positive, got {}", delta);
  const Array residual = Residual("HuberLoss", predictions, targets);
  const Array near = Clip(residual, -delta, delta);
  return near * (residual - 0.5 * near);
}

}  // namespace tenzr::nn
