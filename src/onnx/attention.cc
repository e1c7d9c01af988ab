// SPDX-License-Identifier: Apache-2.0
// Rules for Attention and RotaryEmbedding. They are written in plain ops, which the compiler fuses.

#include <cmath>

#include "onnx/rules.h"
#include "onnx/tensors.h"
#include "tenzr/nn/functions.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/range_check.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::onnx {
namespace {

enum AttentionOperands : uint8_t { kQuery, kKey, kValue, kMask, kPastKey, kPastValue, kKeyLengths };

constexpr double kMasked = -std::numeric_limits<double>::infinity();

// As [batch, heads, positions, size], from that or from [batch, positions, heads * size].
Array ByHead(const Call& call, const Array& x, std::string_view heads) {
  if (x.shape().Rank() == 4) return x;
  if (x.shape().Rank() != 3) Fail("expected a rank of 3 or 4, got {}", x.type());
  return SwapAxes(
      Reshape(x, {x.shape().Dim(0), x.shape().Dim(1), call.Required<int64_t>(heads), -1}), 1, 2);
}

// Undoes that, if the first operand needed it.
Array LikeInput(const Call& call, const Array& y) {
  if (call[0].shape().Rank() == 4) return y;
  return Reshape(SwapAxes(y, 1, 2), {y.shape().Dim(0), y.shape().Dim(2), -1});
}

// What the masks add to the scores, if there are any.
std::optional<Array> BiasOf(const Call& call, int64_t queries, int64_t keys, DType dtype) {
  std::optional<Array> bias;
  const auto allow = [&](const Array& is_allowed) {
    bias = Where(is_allowed, bias.value_or(Array::Zeros({}, dtype)), kMasked);
  };
  if (call.Has(kMask)) {
    const Array& mask = call[kMask];
    bias = Astype(mask.dtype() == DType::kBool ? Where(mask, 0, kMasked) : mask, dtype);
    // From opset 24 a mask may leave out the last keys. Before that it can only broadcast.
    if (call.opset() >= 24) {
      const int64_t rank = mask.shape().Rank();
      const int64_t missing = std::max<int64_t>(keys - mask.shape().Dim(-1), 0);
      bias = plax::Pad(*bias, plax::Full({{}, dtype}, kMasked), Ints(rank),
                       Replaced(Ints(rank), rank - 1, missing));
    }
  }
  const Array key = plax::Iota({1, keys}, 1, DType::kInt64);
  Array query = plax::Iota({queries, 1}, 0, DType::kInt64);
  if (call.Has(kPastKey)) query += call[kPastKey].shape().Dim(2);
  if (call.Has(kKeyLengths)) {
    const Array lengths = Reshape(call[kKeyLengths], {-1, 1, 1, 1});
    query = query + (lengths - queries);
    allow(key < lengths);
  }
  if (call.Flag("is_causal")) allow(key <= query);
  if (const int64_t left = call.Integer("left_window_size", -1); left >= 0)
    allow(query - key <= left);
  if (const int64_t right = call.Integer("right_window_size", -1); right >= 0)
    allow(key - query <= right);
  return bias;
}

// Gives the result, all the keys and values, and the scores at one stage. A query that may see no
// key gives zeros.
Arrays AttentionRule(const Call& call) {
  const Array query = ByHead(call, call[kQuery], "q_num_heads");
  Array key = ByHead(call, call[kKey], "kv_num_heads"),
        value = ByHead(call, call[kValue], "kv_num_heads");
  if (call.Has(kPastKey) || call.Has(kPastValue)) {
    key = Concatenate({call[kPastKey], key}, 2);
    value = Concatenate({call[kPastValue], value}, 2);
  }
  const int64_t heads = query.shape().Dim(1), shared = key.shape().Dim(1);
  if (shared == 0 || heads % shared != 0)
    Fail("{} query heads cannot share {} key heads", heads, shared);
  const auto for_each_head = [&](const Array& x) {
    return Repeat(AtLeastFloat32(x), heads / shared, 1);
  };
  const std::optional<float> given = call.Find<float>("scale");
  const double scale = given ? *given : 1 / std::sqrt(static_cast<double>(query.shape().Dim(3)));

  const Array products = Matmul(AtLeastFloat32(query) * scale, SwapAxes(for_each_head(key), 2, 3));
  const double cap = call.Real("softcap", 0);
  const Array capped = cap > 0 ? cap * Tanh(products / cap) : products;
  const std::optional<Array> bias =
      BiasOf(call, query.shape().Dim(2), key.shape().Dim(2), capped.dtype());
  // A cache may hold anything beyond its length, and a weight of 0 would not hide a NaN.
  const auto held = [&](const Array& x, int64_t axis) {
    if (!call.Has(kKeyLengths)) return x;
    const Array position = plax::Iota(x.shape(), axis, DType::kInt64);
    return Where(position < Reshape(call[kKeyLengths], {-1, 1, 1, 1}), x, 0);
  };
  const Array scores = bias ? held(capped, 3) + BroadcastTo(*bias, capped.shape()) : capped;
  const Array is_blind = bias ? All(*bias == kMasked, -1, {.keepdims = true}) : Array(false);
  const int64_t precision = call.Integer("softmax_precision", 0);
  const DType dtype =
      precision == 0 ? scores.dtype() : PromoteTypes(scores.dtype(), ElementType(precision));
  const auto unless_blind = [&](const Array& x) { return bias ? Where(is_blind, 0, x) : x; };
  const Array weights = Astype(nn::Softmax(Astype(unless_blind(scores), dtype)), scores.dtype());
  const Array y = unless_blind(Matmul(weights, for_each_head(held(value, 2))));

  Arrays results = {LikeInput(call, Astype(y, query.dtype())), key, value};
  if (call.num_outputs() < 4) return results;
  const Arrays stages = {products, capped, scores, unless_blind(weights)};
  const int64_t stage = call.Integer("qk_matmul_output_mode", 0);
  if (stage < 0 || stage > 3) Fail("qk_matmul_output_mode must be from 0 to 3, got {}", stage);
  return Join(results, Arrays{Astype(stages[stage], query.dtype())});
}

// Turns pairs among the first features of each head: neighbours if `interleaved`, or else one from
// each half.
Array RotaryEmbeddingRule(const Call& call) {
  const Array x = ByHead(call, call[0], "num_heads");
  const int64_t given = call.Integer("rotary_embedding_dim", 0),
                width = given == 0 ? x.shape().Dim(3) : given;
  const auto table = [&](size_t operand) {
    const Array& cache = call[operand];
    if (!call.Has(3)) return ExpandDims(cache, 1);
    const int64_t count = cache.shape().Dim(0);
    const Array in_range =
        detail::CheckRange(call[3], {-count, count - 1, "RotaryEmbedding: the position ",
                                     Format(" is out of range for a cache of {}", count)});
    return ExpandDims(detail::NanUnless(in_range, Take(cache, call[3], 0)), 1);
  };
  const Array cos = table(1), sin = table(2);
  const Arrays parts = Split(x, {width}, 3);
  const int64_t pair_axis = call.Flag("interleaved") ? 4 : 3;
  const Ints paired = Inserted(Replaced(x.shape().Dims(), 3, width / 2), pair_axis, 2);
  const Arrays pair = Unstack(Reshape(parts[0], paired), pair_axis);
  const Array turned =
      Stack({cos * pair[0] - sin * pair[1], sin * pair[0] + cos * pair[1]}, pair_axis);
  return LikeInput(call, Concatenate({Reshape(turned, parts[0].shape().Dims()), parts[1]}, 3));
}

}  // namespace

Rules AttentionRules() {
  return {
      {"Attention",
       {3, 7},
       AttentionRule,
       {"is_causal", "kv_num_heads", "left_window_size", "q_num_heads", "qk_matmul_output_mode",
        "right_window_size", "scale", "softcap", "softmax_precision"},
       {},
       4},
      {"RotaryEmbedding",
       {3, 4},
       RotaryEmbeddingRule,
       {"interleaved", "num_heads", "rotary_embedding_dim"}},
  };
}

}  // namespace tenzr::onnx
