// SPDX-License-Identifier: Apache-2.0
// Rules for ONNX Runtime's attention ops, which differ in how they lay out operands and masks.

#include "onnx/attention.h"

#include "onnx/microsoft/rules.h"
#include "onnx/quantized.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/range_check.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"
#include "tenzr/transforms/vmap.h"

namespace tenzr::onnx::microsoft {
namespace {

// To these ops a scale of 0 means the default.
Attention AttentionOf(const Call& call) {
  const std::optional<float> scale = call.Find<float>("scale");
  return {.scale = scale == 0 ? std::nullopt : scale, .softcap = call.Real("softcap", 0)};
}

Array Positions(int64_t count) { return plax::Iota({count}, 0, DType::kInt64); }

// A number for each example, shaped to broadcast against the scores.
Array ByExample(const Array& x) { return Reshape(x, {-1, 1, 1, 1}); }

// Which keys a padding mask keeps. It has a flag for each key, or for each query and key. Or it is
// a vector of each example's end, which the starts may follow.
Array KeptBy(const Array& mask, int64_t batch, int64_t queries, int64_t keys) {
  const Shape& shape = mask.shape();
  if (shape == Shape{batch, keys}) return ExpandDims(mask > 0, {1, 2});
  if (shape == Shape{batch, queries, keys}) return ExpandDims(mask > 0, 1);
  if (shape == Shape{batch}) return Positions(keys) < ByExample(mask);
  if (shape != Shape{2 * batch}) {
    Fail("a mask of {} is not supported for {} examples, {} queries and {} keys", mask.type(),
         batch, queries, keys);
  }
  const Arrays bounds = Split(mask, 2);
  return (Positions(keys) < ByExample(bounds[0])) & (Positions(keys) >= ByExample(bounds[1]));
}

// Where an op has its optional operands.
struct Extras {
  size_t mask, bias;
  Arrays past;  // The earlier keys and values, or none.
};

// Gives the result, and all the keys and values. Padding is not hidden: its scores are only
// lowered.
Arrays AttendWithPadding(const Call& call, const Array& query, Array key, Array value,
                         const Extras& extras) {
  const int64_t queries = query.shape().Dim(2), new_keys = key.shape().Dim(2);
  if (!extras.past.empty()) {
    key = Concatenate({extras.past[0], key}, 2);
    value = Concatenate({extras.past[1], value}, 2);
  }
  const int64_t keys = key.shape().Dim(2);
  Attention attention = AttentionOf(call);
  if (call.Has(extras.bias)) attention.AddBias(call[extras.bias]);
  if (call.Has(extras.mask)) {
    const Array is_kept = KeptBy(call[extras.mask], query.shape().Dim(0), queries, keys);
    attention.AddBias(Where(is_kept, Array(0.0F), call.Real("mask_filter_value", -10000)));
  }
  if (call.Flag("unidirectional") && queries > 1)
    attention.Allow(Positions(keys) <= ExpandDims(Positions(queries), 1) + (keys - new_keys));
  return {MergeHeads(attention(query, key, value)[0]), key, value};
}

// `projected` holds the queries, keys and values side by side. The past is one array.
Arrays SelfAttention(const Call& call, const Array& projected, size_t mask, size_t bias,
                     size_t past) {
  call.RefuseFlags({"do_rotary", "past_present_share_buffer"});
  const int64_t heads = call.Required<int64_t>("num_heads"), total = projected.shape().Dim(-1);
  const Ints sizes = call.Find<Ints>("qkv_hidden_sizes").value_or(Ints(3, total / 3));
  const auto fits = [&](int64_t size) { return size > 0 && size < total; };
  if (sizes.size() != 3 || !std::ranges::all_of(sizes, fits) ||
      sizes[0] + sizes[1] + sizes[2] != total) {
    Fail("{} features do not split into queries, keys and values of {}", total, sizes);
  }
  if (call.Has(past) && call[past].shape().Dim(0) != 2)
    Fail("the past must hold keys and values, got {}", call[past].type());
  const Arrays parts = Split(projected, {sizes[0], sizes[0] + sizes[1]}, -1);
  const Arrays results = AttendWithPadding(
      call, SplitHeads(parts[0], heads), SplitHeads(parts[1], heads), SplitHeads(parts[2], heads),
      {mask, bias, call.Has(past) ? Unstack(call[past]) : Arrays()});
  if (!call.Wants(1)) return {results[0]};
  return {results[0], Stack(Part(results, 1))};
}

Arrays AttentionRule(const Call& call) {
  call.RefuseOperand(6, "past_sequence_length");
  return SelfAttention(call, PlusBias(call, Matmul(call[0], call[1]), 2), 3, 5, 4);
}

Arrays QAttentionRule(const Call& call) {
  const Array projected = RealProduct({call[0], call.Single(3), Reshape(ZeroPoint(call, 6), {})},
                                      {call[1], call[4], ZeroPoint(call, 7)});
  return SelfAttention(call, Astype(PlusBias(call, projected, 2), call[2].dtype()), 5,
                       call.num_operands(), 8);
}

// Keys and values that are already split into heads have had their bias too.
Arrays MultiHeadAttentionRule(const Call& call) {
  call.RefuseOperand(8, "past_sequence_length");
  call.RefuseOperand(9, "cache_indirection");
  if (!call.Has(1) || !call.Has(2)) Fail("packed queries, keys and values are not supported");
  const int64_t heads = call.Required<int64_t>("num_heads"), width = call[0].shape().Dim(-1);
  const auto by_head = [&](size_t i) {
    const Array& x = call[i];
    if (i > 0 && x.shape().Rank() == 4) return x;
    if (!call.Has(3)) return SplitHeads(x, heads);
    return SplitHeads(x + BroadcastTo(Split(call[3], {width, 2 * width})[i], x.shape()), heads);
  };
  const Arrays past = call.Has(6) || call.Has(7) ? Arrays{call[6], call[7]} : Arrays();
  return AttendWithPadding(call, by_head(0), by_head(1), by_head(2), {4, 5, past});
}

// The cosines are at `cos`, and the sines follow. A single id is the first of consecutive ones.
Array RotatedAt(const Call& call, const Array& x, Array ids, size_t cos, int64_t width,
                bool interleaved) {
  if (ids.shape().NumElements() == 1) ids = Reshape(ids, {1, 1}) + Positions(x.shape().Dim(2));
  if (ids.shape().Rank() != 2) Fail("the positions must be a matrix, got {}", ids.type());
  return Rotated(x, RowsAt(call[cos], ids, "the position"),
                 RowsAt(call[cos + 1], ids, "the position"), width, interleaved);
}

Array RotaryEmbeddingRule(const Call& call) {
  call.RefuseFlags({"is_packed_batching"});
  if (call.Real("scale", 1) != 1) Fail("a scale other than 1 is not supported");
  const bool is_split = call[0].shape().Rank() == 4;
  const int64_t given = call.Integer("rotary_embedding_dim", 0);
  int64_t heads = call.Integer("num_heads", 0);
  if (heads == 0)
    heads = call[0].shape().Dim(-1) / std::max<int64_t>(2 * call[2].shape().Dim(1), 1);
  const Array x = is_split ? call[0] : SplitHeads(call[0], heads);
  const Array y = RotatedAt(call, x, call[1], 2, given == 0 ? x.shape().Dim(3) : given,
                            call.Flag("interleaved"));
  return is_split ? y : MergeHeads(y);
}

// GroupQueryAttention, whose cache may have room to spare. Each example has its own length, and its
// new keys and values go after its old ones. In a first prompt they all start at 0, and a shorter
// example is padded at its end.
class GroupQuery {
 public:
  enum Operands : uint8_t {
    kPastKey = 3,
    kPastValue,
    kLastKeys,
    kTotal,
    kCos,
    kPositions = 9,
    kBias,
    kSink,
    kFirstRefused
  };

  explicit GroupQuery(const Call& call)
      : call_(call),
        batch_(call[0].shape().Dim(0)),
        queries_(call[0].shape().Dim(1)),
        total_(call.KnownInt(kTotal)),
        held_(call.Has(kPastKey) ? call[kPastKey].shape().Dim(2) : 0),
        capacity_(std::max(held_, total_)) {
    size_t operand = kFirstRefused;
    for (const char* name :
         {"k_scale", "v_scale", "q_norm_weight", "k_norm_weight", "query_seqlens"})
      call.RefuseOperand(operand++, name);
    if (total_ < queries_ || total_ > held_ + queries_) {
      Fail("a total_sequence_length of {} does not fit {} new keys and a cache of {}", total_,
           queries_, held_);
    }
    const Array last = Astype(Reshape(call[kLastKeys], {batch_}), DType::kInt64);
    const bool is_first = total_ == queries_;
    in_range_ = detail::CheckRange(
        last, {is_first ? 0 : queries_ - 1, total_ - 1, "GroupQueryAttention: seqlens_k of ",
               Format(" does not fit {} new keys of {} in all", queries_, total_)});
    lengths_ = last + 1;
    starts_ = is_first ? ZerosLike(last) : lengths_ - queries_;
  }

  Arrays Run() const {
    Arrays parts = ByHead();
    const Array positions = ExpandDims(starts_, 1) + Positions(queries_);
    if (call_.Flag("do_rotary")) {
      for (const size_t i : {0, 1}) {
        parts[i] =
            RotatedAt(call_, parts[i], call_.Has(kPositions) ? call_[kPositions] : positions, kCos,
                      2 * call_[kCos].shape().Dim(1), call_.Flag("rotary_interleaved"));
      }
    }
    const Array key = Appended(kPastKey, parts[1]), value = Appended(kPastValue, parts[2]);
    const Array y = Masked(ExpandDims(positions, {1, 3}))(parts[0], key, value)[0];
    return {detail::NanUnless(in_range_, MergeHeads(y)), key, value};
  }

 private:
  // Without a key, the first operand holds the queries, keys and values.
  Arrays ByHead() const {
    const auto heads = call_.Required<int64_t>("num_heads");
    const auto shared = call_.Required<int64_t>("kv_num_heads");
    if (std::min(heads, shared) < 1 || std::max(heads, shared) > INT32_MAX)
      Fail("{} query heads cannot share {} key heads", heads, shared);
    if (!call_.Has(1) && !call_.Has(2))
      return Split(SplitHeads(call_[0], heads + 2 * shared), {heads, heads + shared}, 1);
    if (call_[1].shape().Dim(1) != queries_)
      Fail("expected a key for each of the {} queries, got {}", queries_, call_[1].type());
    return {SplitHeads(call_[0], heads), SplitHeads(call_[1], shared),
            SplitHeads(call_[2], shared)};
  }

  // Cut, or padded with zeros, to the cache's capacity along one of its four axes.
  Array Fitted(const Array& x, int64_t axis) const {
    return plax::Pad(x, Array::Zeros({}, x.dtype()), Ints(4),
                     Replaced(Ints(4), axis, capacity_ - x.shape().Dim(axis)));
  }

  Array Appended(size_t past, const Array& fresh) const {
    if (!call_.Has(kPastKey) && !call_.Has(kPastValue)) return fresh;
    const Array is_old = ExpandDims(Positions(capacity_), 1) < ByExample(starts_);
    const auto write = [](const Array& cache, const Array& rows, const Array& start) {
      return plax::DynamicUpdateSlice(cache, rows, {ZerosLike(start), start, ZerosLike(start)});
    };
    const Array cache = Where(is_old, Fitted(call_[past], 2), 0);
    if (batch_ == 1) return ExpandDims(write(cache[0], fresh[0], starts_[0]), 0);
    return Vmap(write)(cache, fresh, starts_);
  }

  Attention Masked(const Array& positions) const {
    Attention attention = AttentionOf(call_);
    attention.lengths = ByExample(lengths_);
    if (call_.Has(kBias)) {
      if (call_[kBias].shape().Dim(-1) != total_)
        Fail("the bias {} needs an entry for each of {} keys", call_[kBias].type(), total_);
      attention.AddBias(Fitted(call_[kBias], 3));
    }
    const Array distance = positions - Positions(capacity_);
    const int64_t window = call_.Integer("local_window_size", -1);
    if (call_.Flag("causal", true)) attention.Allow(distance >= 0);
    if (window == 0 || (window > 0 && !call_.Flag("causal", true)))
      Fail("local_window_size must be -1, or positive with causal attention");
    if (window > 0) attention.Allow(distance < window);
    if (call_.Integer("smooth_softmax", 0) == 1) attention.sink = Array(0.0F);
    if (call_.Has(kSink)) attention.sink = call_[kSink];
    return attention;
  }

  const Call& call_;
  int64_t batch_, queries_, total_, held_, capacity_;
  Array in_range_, lengths_, starts_;  // By example.
};

Arrays GroupQueryAttentionRule(const Call& call) {
  call.RefuseFlags({"kv_cache_bit_width", "qk_output", "sliding_window_cache"});
  for (const char* name : {"k_quant_type", "v_quant_type"}) call.Choice(name, {"NONE"});
  return GroupQuery(call).Run();
}

}  // namespace

Rules AttentionRules() {
  const auto padding_and = [](auto... others) {
    return std::vector<std::string_view>{"mask_filter_value", "num_heads", "scale",
                                         "unidirectional", others...};
  };
  // `rotary_embedding_dim` and `qk_norm_epsilon` concern only what is refused.
  return {
      {"com.microsoft.Attention",
       {2, 7},
       AttentionRule,
       padding_and("do_rotary", "past_present_share_buffer", "qkv_hidden_sizes",
                   "rotary_embedding_dim"),
       {},
       2},
      {"com.microsoft.GroupQueryAttention",
       {7, 17},
       GroupQueryAttentionRule,
       {"causal", "do_rotary", "k_quant_type", "kv_cache_bit_width", "kv_num_heads",
        "local_window_size", "num_heads", "qk_norm_epsilon", "qk_output", "rotary_interleaved",
        "scale", "sliding_window_cache", "smooth_softmax", "softcap", "v_quant_type"},
       {GroupQuery::kTotal},
       3},
      {"com.microsoft.MultiHeadAttention", {1, 10}, MultiHeadAttentionRule, padding_and(), {}, 3},
      {"com.microsoft.QAttention",
       {5, 9},
       QAttentionRule,
       padding_and("do_rotary", "past_present_share_buffer"),
       {},
       2},
      {"com.microsoft.RotaryEmbedding",
       {4, 4},
       RotaryEmbeddingRule,
       {"interleaved", "is_packed_batching", "num_heads", "rotary_embedding_dim", "scale"}},
  };
}

}  // namespace tenzr::onnx::microsoft
