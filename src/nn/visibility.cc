// SPDX-License-Identifier: Apache-2.0
// Attention's masks: their checks, their parts, and the softmax under them.

#include "nn/visibility.h"

#include "common/lists.h"
#include "nn/support.h"
#include "tenzr/nn/functions.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::nn {
namespace {

constexpr double kMinusInfinity = -std::numeric_limits<double>::infinity();

// Broadcasting both ways would let a mask of the wrong rank add axes to the result.
Array FitToScores(const char* name, const Array& x, const Shape& scores) {
  if (!BroadcastsTo(x.shape(), scores)) {
    Fail("DotProductAttention: the {} {} does not broadcast to [..., heads, queries, keys] = {}",
         name, x.type(), scores);
  }
  return x.shape().Rank() >= 2 ? x : Reshape(x, {1, x.shape().NumElements()});
}

Array CheckedMask(const Array& mask, const Shape& scores) {
  if (mask.dtype() != DType::kBool) {
    Fail("DotProductAttention: the mask is {}; pass booleans, or add numbers as the bias",
         mask.type());
  }
  if (const int64_t rank = mask.shape().Rank(); rank > 2 && rank < scores.Rank()) {
    Fail(
        "DotProductAttention: the mask {} could be for each example or for each head; give it "
        "every axis of {}, with size 1 where it is shared",
        mask.type(), scores);
  }
  if (mask.shape().Rank() == 2 && scores.Rank() > 3 && mask.shape().Dim(0) > 1 &&
      mask.shape().Dim(0) == scores.Dim(-2) && mask.shape().Dim(0) == scores.Dim(-4)) {
    Fail(
        "DotProductAttention: the mask {} could be [batch, keys] or [queries, keys], since both "
        "are "
        "{} long; pass the first as key_mask, and give the second every axis of {}, as "
        "ExpandDims(mask, {{0, 1}}) does for four axes",
        mask.type(), scores.Dim(-2), scores);
  }
  return FitToScores("mask", mask, scores);
}

Ints BatchOfScores(const Shape& scores) { return Part(scores.Dims(), 0, scores.Rank() - 3); }

Array CheckedKeyMask(const Array& mask, const Shape& scores) {
  const Shape wanted = Join(BatchOfScores(scores), Ints{scores.Dim(-1)});
  if (mask.dtype() != DType::kBool || mask.shape().Rank() == 0 ||
      !BroadcastsTo(mask.shape(), wanted)) {
    Fail("DotProductAttention: the key_mask must be booleans [..., keys] = {}, got {}", wanted,
         mask.type());
  }
  return ExpandDims(mask, {-3, -2});
}

Array CheckedCount(const char* name, const Array& count, const Shape& scores) {
  if (!IsInteger(count.dtype()) || !BroadcastsTo(count.shape(), BatchOfScores(scores))) {
    Fail(
        "DotProductAttention: the {} must be integers of rank 0 or of the batch's shape {}, got {}",
        name, BatchOfScores(scores), count.type());
  }
  return ExpandDims(count, {-3, -2, -1});
}

// Applies f to each array that differs along this axis of the scores.
template <class F>
Visibility WithParts(Visibility visibility, int64_t axis, const F& f) {
  for (std::optional<Array>* x : {&visibility.mask, &visibility.is_held, &visibility.bias}) {
    if (*x && (*x)->shape().Dim(axis) > 1) *x = f(**x);
  }
  return visibility;
}

}  // namespace

Visibility Visibility::Of(const AttentionOptions& options, const Shape& scores) {
  Visibility visibility = {.causal = options.causal};
  if (options.bias) {
    if (options.bias->dtype() == DType::kBool) {
      Fail("DotProductAttention: the bias is {}; pass booleans as the mask", options.bias->type());
    }
    visibility.bias = FitToScores("bias", *options.bias, scores);
  }
  if (options.mask) visibility.mask = CheckedMask(*options.mask, scores);
  if (options.key_mask) visibility.is_held = CheckedKeyMask(*options.key_mask, scores);
  if (options.key_length) {
    const Array is_early =
        Array::Arange(scores.Dim(-1)) < CheckedCount("key_length", *options.key_length, scores);
    visibility.is_held = visibility.is_held ? *visibility.is_held & is_early : is_early;
  }
  if (options.query_offset) {
    if (!options.causal)
      Fail("DotProductAttention: query_offset has no meaning unless causal is set");
    visibility.first_query = CheckedCount("query_offset", *options.query_offset, scores);
  }
  return visibility;
}

Visibility Visibility::Shortened(int64_t keys) const {
  return WithParts(*this, -1, [&](const Array& x) { return x(kEllipsis, Slice{0, keys}); });
}

Visibility Visibility::OfQueries(const Array& first, int64_t count) const {
  Visibility part = WithParts(*this, -2, [&](const Array& x) {
    const int64_t axis = x.shape().Rank() - 2;
    std::vector<Array> starts(x.shape().Rank(), ZerosLike(first));
    starts[axis] = first;
    return plax::DynamicSlice(x, starts, Replaced(x.shape().Dims(), axis, count));
  });
  part.first_query = first_query ? *first_query + first : first;
  return part;
}

Array Visibility::OnlyHeld(const Array& x) const {
  return is_held ? Where(SwapAxes(*is_held, -1, -3), x, Array::Zeros({}, x.dtype())) : x;
}

Array Visibility::Weights(Array scores) const {
  const int64_t queries = scores.shape().Dim(-2), keys = scores.shape().Dim(-1);
  Array visible(true);
  if (causal) {
    visible = first_query
                  ? Array::Arange(keys) <= ExpandDims(Array::Arange(queries), 1) + *first_query
                  : Tril(Array::Ones({queries, keys}, DType::kBool));
  }
  if (!mask && !is_held && !bias && !(causal && first_query)) {
    return Softmax(causal ? Where(visible, scores, kMinusInfinity) : scores);
  }
  if (bias) {
    scores += *bias;
    visible &= *bias != kMinusInfinity;
  }
  if (mask) visible &= *mask;
  if (is_held) visible &= *is_held;
  // A row of nothing but -inf would make NaN, in the gradient too.
  const Array sees_any = Any(visible, -1, {.keepdims = true});
  const Array hidden = Where(sees_any, Array::Full({}, kMinusInfinity, scores.dtype()), 0);
  return Where(sees_any, Softmax(Where(visible, scores, hidden)), 0);
}

}  // namespace tenzr::nn
