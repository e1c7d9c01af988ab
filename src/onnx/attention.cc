// SPDX-License-Identifier: Apache-2.0
// Rules for Attention and RotaryEmbedding. They are written in plain ops, which the compiler fuses.

#include "onnx/attention.h"

#include <cmath>

#include "onnx/tensors.h"
#include "tenzr/nn/functions.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/range_check.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"
#include "tenzr/txpr/scope.h"

namespace tenzr::onnx {
namespace {

enum AttentionOperands : uint8_t { kQuery, kKey, kValue, kMask, kPastKey, kPastValue, kKeyLengths };

constexpr double kMasked = -std::numeric_limits<double>::infinity();

// As [batch, heads, positions, size], from that or from [batch, positions, heads * size].
Array ByHead(const Call& call, const Array& x, std::string_view heads) {
  return x.shape().Rank() == 4 ? x : SplitHeads(x, call.Required<int64_t>(heads));
}

// Undoes that, if the first operand needed it.
Array LikeInput(const Call& call, const Array& y) {
  return call[0].shape().Rank() == 4 ? y : MergeHeads(y);
}

void AddMasks(const Call& call, int64_t queries, int64_t keys, Attention& attention) {
  if (call.Has(kMask)) {
    const Array& mask = call[kMask];
    Array bias = Astype(mask.dtype() == DType::kBool ? Where(mask, 0, kMasked) : mask,
                        PromoteTypes(call[kQuery].dtype(), DType::kFloat32));
    // From opset 24 a mask may leave out the last keys. Before that it can only broadcast.
    if (call.opset() >= 24) {
      const int64_t rank = mask.shape().Rank();
      const int64_t missing = std::max<int64_t>(keys - mask.shape().Dim(-1), 0);
      bias = plax::Pad(bias, plax::Full({{}, bias.dtype()}, kMasked), Ints(rank),
                       Replaced(Ints(rank), rank - 1, missing));
    }
    attention.AddBias(bias);
  }
  const Array key = plax::Iota({1, keys}, 1, DType::kInt64);
  Array query = plax::Iota({queries, 1}, 0, DType::kInt64);
  if (call.Has(kPastKey)) query += call[kPastKey].shape().Dim(2);
  if (call.Has(kKeyLengths)) {
    attention.lengths = Reshape(call[kKeyLengths], {-1, 1, 1, 1});
    query = query + (*attention.lengths - queries);
  }
  if (call.Flag("is_causal")) attention.Allow(key <= query);
  if (const int64_t left = call.Integer("left_window_size", -1); left >= 0)
    attention.Allow(query - key <= left);
  if (const int64_t right = call.Integer("right_window_size", -1); right >= 0)
    attention.Allow(key - query <= right);
}

// Gives the result, all the keys and values, and the scores at one stage.
Arrays AttentionRule(const Call& call) {
  const Array query = ByHead(call, call[kQuery], "q_num_heads");
  Array key = ByHead(call, call[kKey], "kv_num_heads"),
        value = ByHead(call, call[kValue], "kv_num_heads");
  if (call.Has(kPastKey) || call.Has(kPastValue)) {
    key = Concatenate({call[kPastKey], key}, 2);
    value = Concatenate({call[kPastValue], value}, 2);
  }
  Attention attention = {.scale = call.Find<float>("scale"), .softcap = call.Real("softcap", 0)};
  AddMasks(call, query.shape().Dim(2), key.shape().Dim(2), attention);
  if (const int64_t type = call.Integer("softmax_precision", 0); type != 0)
    attention.precision = ElementType(type);
  if (call.num_outputs() >= 4) {
    const int64_t stage = call.Integer("qk_matmul_output_mode", 0);
    if (stage < 0 || stage > 3) Fail("qk_matmul_output_mode must be from 0 to 3, got {}", stage);
    attention.stage = stage;
  }
  const Arrays results = attention(query, key, value);
  return Join(Arrays{LikeInput(call, results[0]), key, value}, Part(results, 1));
}

Array RotaryEmbeddingRule(const Call& call) {
  const Array x = ByHead(call, call[0], "num_heads");
  const int64_t given = call.Integer("rotary_embedding_dim", 0);
  const auto table = [&](size_t operand) {
    const Array& cache = call[operand];
    return call.Has(3) ? RowsAt(cache, call[3], "the position", -cache.shape().Dim(0)) : cache;
  };
  return LikeInput(call, Rotated(x, table(1), table(2), given == 0 ? x.shape().Dim(3) : given,
                                 call.Flag("interleaved")));
}

}  // namespace

Array SplitHeads(const Array& x, int64_t heads) {
  const Ints& dims = x.shape().Dims();
  if (dims.size() != 3 || heads < 1 || dims[2] % heads != 0)
    Fail("expected [batch, positions, {} heads * size], got {}", heads, x.type());
  return SwapAxes(Reshape(x, {dims[0], dims[1], heads, dims[2] / heads}), 1, 2);
}

Array MergeHeads(const Array& x) {
  const Ints& dims = x.shape().Dims();
  return Reshape(SwapAxes(x, 1, 2), {dims[0], dims[2], dims[1] * dims[3]});
}

void Attention::Allow(const Array& is_allowed) {
  bias = Where(is_allowed, bias.value_or(Array(0.0F)), kMasked);
}

void Attention::AddBias(const Array& more) { bias = bias ? *bias + more : more; }

Arrays Attention::operator()(const Array& query, const Array& key, const Array& value) const {
  const int64_t heads = query.shape().Dim(1), shared = key.shape().Dim(1),
                keys = key.shape().Dim(2);
  if (shared == 0 || heads % shared != 0)
    Fail("{} query heads cannot share {} key heads", heads, shared);
  const auto for_each_head = [&](const Array& x) {
    return Repeat(AtLeastFloat32(x), heads / shared, 1);
  };
  const double factor = scale ? *scale : 1 / std::sqrt(static_cast<double>(query.shape().Dim(3)));
  const Array products = Matmul(AtLeastFloat32(query) * factor, SwapAxes(for_each_head(key), 2, 3));
  const Array capped = softcap > 0 ? softcap * Tanh(products / softcap) : products;

  // A cache may hold anything beyond its length, and a weight of 0 would not hide a NaN.
  const auto held = [&](const Array& x, int64_t axis, double otherwise) {
    return lengths ? Where(plax::Iota(x.shape(), axis, DType::kInt64) < *lengths, x, otherwise) : x;
  };
  std::optional<Array> added = bias;
  if (lengths) {
    const Array given = bias.value_or(Array(0.0F));
    added = held(BroadcastTo(given, Shape::Broadcast(given.shape(), {1, 1, 1, keys})), 3, kMasked);
  }
  const Array scores =
      added ? held(capped, 3, 0) + BroadcastTo(Astype(*added, capped.dtype()), capped.shape())
            : capped;
  const Array is_blind = added ? All(*added == kMasked, -1, {.keepdims = true}) : Array(false);
  const auto unless_blind = [&](const Array& x) { return added ? Where(is_blind, 0, x) : x; };

  Array logits = Astype(unless_blind(scores), PromoteTypes(scores.dtype(), precision));
  if (sink) {
    const Shape column = Replaced(logits.shape().Dims(), 3, 1);
    logits = Concatenate({logits, BroadcastTo(Reshape(*sink, {-1, 1, 1}), column)}, 3);
  }
  Array weights = Astype(nn::Softmax(logits), scores.dtype());
  if (sink) weights = weights(kEllipsis, Slice{0, keys});
  const Array y =
      Astype(unless_blind(Matmul(weights, for_each_head(held(value, 2, 0)))), query.dtype());
  if (!stage) return {y};
  return {y,
          Astype(Arrays{products, capped, scores, unless_blind(weights)}[*stage], query.dtype())};
}

Array Rotated(const Array& x, const Array& cos, const Array& sin, int64_t width, bool interleaved) {
  if (width < 0 || width > x.shape().Dim(3) || 2 * cos.shape().Dim(-1) != width ||
      sin.shape() != cos.shape()) {
    Fail("the tables {} and {} cannot turn {} features of {}", cos.type(), sin.type(), width,
         x.type());
  }
  const Arrays parts = Split(x, {width}, 3);
  const int64_t pair_axis = interleaved ? 4 : 3;
  const Ints paired = Inserted(Replaced(x.shape().Dims(), 3, width / 2), pair_axis, 2);
  const Arrays pair = Unstack(Reshape(parts[0], paired), pair_axis);
  const Array c = ExpandDims(cos, 1), s = ExpandDims(sin, 1);
  const Array turned = Stack({c * pair[0] - s * pair[1], s * pair[0] + c * pair[1]}, pair_axis);
  return Concatenate({Reshape(turned, parts[0].shape().Dims()), parts[1]}, 3);
}

Array RowsAt(const Array& table, const Array& ids, const std::string& name, int64_t least) {
  if (!IsInteger(ids.dtype())) Fail("{} must be an integer, got {}", name, ids.type());
  const int64_t count = table.shape().Dim(0);
  const Array in_range = detail::CheckRange(
      ids,
      {least, count - 1, name + " ",
       Format(" is out of range for a table of {} in '{}'", count, ScopePath::Current().text())});
  return detail::NanUnless(in_range, Take(table, ids, 0));
}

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
