// SPDX-License-Identifier: Apache-2.0
// Rules for the losses of classifiers, over scores[batch, classes, ...] and labels[batch, ...].

#include "onnx/rules.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/range_check.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"

namespace tenzr::onnx {
namespace {

// The mean is over the weights of the labels that are not ignored.
Array NegativeLogLikelihood(const Call& call, const Array& log_probabilities) {
  const int64_t classes = log_probabilities.shape().Dim(1);
  if (!IsInteger(call[1].dtype()) ||
      call[1].shape().Dims() != Erased(log_probabilities.shape().Dims(), 1)) {
    Fail("the labels {} do not fit {}", call[1].type(), log_probabilities.type());
  }
  if (call.Has(2) && call[2].shape() != Shape{classes})
    Fail("expected a weight for each of {} classes, got {}", classes, call[2].type());
  const std::optional<int64_t> ignored = call.Find<int64_t>("ignore_index");
  const Array counts = ignored ? Astype(call[1], DType::kInt64) != *ignored : Array(true);
  const Array labels = Where(counts, call[1], 0);
  const Array in_range = detail::CheckRange(
      labels, {0, classes - 1, "the label ", Format(" is out of range for {} classes", classes)});
  const Array picked = Squeeze(TakeAlongAxis(log_probabilities, ExpandDims(labels, 1), 1), 1);
  const Array weights = call.Has(2) ? Take(call[2], labels) : OnesLike(picked);
  const Array losses = detail::NanUnless(in_range, Where(counts, -picked * weights, 0));
  const std::string reduction = call.Choice("reduction", {"mean", "sum", "none"});
  if (reduction == "none") return losses;
  return reduction == "sum" ? Sum(losses) : Sum(losses) / Sum(Where(counts, weights, 0));
}

Arrays SoftmaxCrossEntropyRule(const Call& call) {
  const Array log_probabilities = PreciseLogSoftmax(call[0], 1);
  return {NegativeLogLikelihood(call, log_probabilities), log_probabilities};
}

}  // namespace

Rules LossRules() {
  return {
      {"NegativeLogLikelihoodLoss",
       {2, 3},
       [](const Call& call) { return NegativeLogLikelihood(call, call[0]); },
       {"ignore_index", "reduction"}},
      {"SoftmaxCrossEntropyLoss",
       {2, 3},
       SoftmaxCrossEntropyRule,
       {"ignore_index", "reduction"},
       {},
       2},
  };
}

}  // namespace tenzr::onnx
