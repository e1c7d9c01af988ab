// SPDX-License-Identifier: Apache-2.0
// Scaled dot-product attention, as a function and as a layer.

#include "tenzr/nn/attention.h"

#include "common/lists.h"
#include "nn/support.h"
#include "nn/visibility.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/control.h"
#include "tenzr/plax/plax.h"

namespace tenzr::nn {
namespace {

// With more scores than this for a head, they are computed for a tile of queries at a time.
constexpr int64_t kMaxScores = 1 << 20;
constexpr int64_t kTileQueries = 128;
// A traced key_length chooses among this many keys, twice as many, and so on.
constexpr int64_t kFewestKeys = 128;

// x with its last `count` axes reshaped to `sizes`.
Array ReshapeLast(const Array& x, int64_t count, const Ints& sizes) {
  return Reshape(x, Join(Part(x.shape().Dims(), 0, x.shape().Rank() - count), sizes));
}

void ExpectOperands(const Array& query, const Array& key, const Array& value) {
  const Shape &q = query.shape(), &k = key.shape(), &v = value.shape();
  if (std::min({q.Rank(), k.Rank(), v.Rank()}) < 3 || q.Dim(-1) != k.Dim(-1) ||
      k.Dim(-2) != v.Dim(-2) || k.Dim(-3) != v.Dim(-3) || k.Dim(-2) == 0 ||
      q.Dim(-2) % k.Dim(-2) != 0) {
    Fail(
        "DotProductAttention: expected query[..., queries, heads, size], key[..., keys, groups, "
        "size] and value[..., keys, groups, out], where groups divides heads; got {}, {} and {}",
        query.type(), key.type(), value.type());
  }
}

// The operands of one attention, or of a part of one.
struct Attention {
  Array AllAtOnce() const {
    const int64_t queries = query.shape().Dim(-3), heads = query.shape().Dim(-2);
    const int64_t keys = key.shape().Dim(-3), groups = key.shape().Dim(-2);
    // Heads are split into groups g and the members m of a group.
    const Array grouped =
        ToWideInexact(ReshapeLast(query, 2, {groups, heads / groups, query.shape().Dim(-1)}));
    const Array scores =
        Einsum("...qgms,...kgs->...gmqk", grouped, visibility.OnlyHeld(key)) * scale;
    const Array weights = visibility.Weights(ReshapeLast(scores, 4, {heads, queries, keys}));
    const Array mixed = Einsum("...gmqk,...kgo->...qgmo",
                               ReshapeLast(weights, 3, {groups, heads / groups, queries, keys}),
                               visibility.OnlyHeld(value));
    return ReshapeLast(mixed, 3, {heads, value.shape().Dim(-1)});
  }

  // A tile's scores are computed again in the backward pass, and so are never all in memory. The
  // last tile ends at the last query, and repeats a few.
  Array InTiles() const {
    const int64_t axis = query.shape().Rank() - 3, queries = query.shape().Dim(axis);
    if (queries <= kTileQueries || queries * key.shape().Dim(-3) <= kMaxScores) return AllAtOnce();
    const auto tile = [&](const std::vector<Array>& first) {
      std::vector<Array> starts(query.shape().Rank(), ZerosLike(first[0]));
      starts[axis] = first[0];
      const Array part =
          plax::DynamicSlice(query, starts, Replaced(query.shape().Dims(), axis, kTileQueries));
      const Attention some = {part, key, value, visibility.OfQueries(first[0], kTileQueries),
                              scale};
      return std::vector{MoveAxis(some.AllAtOnce(), -3, 0)};
    };
    const int64_t tiles = (queries + kTileQueries - 1) / kTileQueries;
    const Array firsts = Minimum(Array::Arange(tiles) * kTileQueries, queries - kTileQueries);
    const auto step = [&](const std::vector<Array>& first) {
      return plax::Checkpoint(tile, first);
    };
    const Array stacked = plax::Scan(step, {}, {firsts}, tiles)[0];
    Array rows =
        Reshape(stacked, Replaced(Part(stacked.shape().Dims(), 1), 0, tiles * kTileQueries));
    if (const int64_t rest = queries % kTileQueries; rest > 0) {
      rows = Concatenate({rows(Slice{0, queries - rest}), rows(Slice{-rest})});
    }
    return MoveAxis(rows, 0, -3);
  }

  Array OverFirst(int64_t keys) const {
    const auto first = [&](const Array& x) { return x(kEllipsis, Slice{0, keys}, kAll, kAll); };
    return Attention{query, first(key), first(value), visibility.Shortened(keys), scale}.InTiles();
  }

  // Shapes are static, so a traced length takes the branch for the next size up.
  Array OverHeld(const Array& lengths) const {
    const int64_t capacity = key.shape().Dim(-3);
    if (capacity <= kFewestKeys || lengths.shape().NumElements() == 0) return InTiles();
    const Array longest = Max(lengths);
    if (!longest.IsSymbolic())
      return OverFirst(std::clamp<int64_t>(longest.Item<int64_t>(), 1, capacity));
    std::vector<plax::Function> branches;
    Array choice(int32_t{0});
    for (int64_t keys = kFewestKeys; keys < 2 * capacity; keys *= 2) {
      branches.emplace_back([this, keys = std::min(keys, capacity)](const std::vector<Array>&) {
        return std::vector{OverFirst(keys)};
      });
      choice += Astype(longest > keys, DType::kInt32);
    }
    return plax::Case(choice, branches, {})[0];
  }

  Array query, key, value;
  Visibility visibility;
  double scale;
};

// [..., heads, queries, keys].
Shape ScoresOf(const Array& query, const Array& key) {
  const auto batch = [](const Array& x) { return Part(x.shape().Dims(), 0, x.shape().Rank() - 3); };
  return Join(Shape::Broadcast(batch(query), batch(key)).Dims(),
              Ints{query.shape().Dim(-2), query.shape().Dim(-3), key.shape().Dim(-3)});
}

void ExpectHeads(int64_t features, int64_t heads) {
  if (heads <= 0 || features % heads != 0) {
    Fail("MultiHeadAttention: {} heads do not divide {} features", heads, features);
  }
}

}  // namespace

Array DotProductAttention(const Array& query, const Array& key, const Array& value,
                          const AttentionOptions& options) {
  ExpectOperands(query, key, value);
  const Attention attention = {query, key, value, Visibility::Of(options, ScoresOf(query, key)),
                               options.scale.value_or(1 / std::sqrt(query.shape().Dim(-1)))};
  const Array y =
      options.key_length ? attention.OverHeld(*options.key_length) : attention.InTiles();
  const DType dtype = PromoteTypes(PromoteTypes(query.dtype(), key.dtype()), value.dtype());
  return IsInexact(dtype) ? Astype(y, dtype) : y;
}

MultiHeadAttention MultiHeadAttention::Init(const random::Key& key, Int features, Int heads,
                                            const InitOptions& options) {
  ExpectPositive("MultiHeadAttention", "features", features);
  ExpectHeads(features, heads);
  const random::Key keys = random::Split(key, 4);
  const auto linear = [&](int i) { return Linear::Init(keys[i], features, features, options); };
  return {linear(0), linear(1), linear(2), linear(3), heads};
}

Array MultiHeadAttention::operator()(const Array& x, const AttentionOptions& options) const {
  return (*this)(x, x, options);
}

Array MultiHeadAttention::operator()(const Array& x, const Array& context,
                                     const AttentionOptions& options) const {
  const Scope scope = LayerScope(query);
  const auto by_head = [&](const Linear& project, const Array& input) {
    if (input.shape().Rank() < 2) {
      Fail("MultiHeadAttention: expected [..., positions, features], got {}", input.type());
    }
    const Array y = project(input);
    ExpectHeads(y.shape().Dim(-1), heads);
    return ReshapeLast(y, 1, {heads, y.shape().Dim(-1) / heads});
  };
  const Array queries = by_head(query, x), keys = by_head(key, context);
  const Array mixed = DotProductAttention(queries, keys, by_head(value, context), options);
  return output(ReshapeLast(mixed, 2, {heads * mixed.shape().Dim(-1)}));
}

}  // namespace tenzr::nn
