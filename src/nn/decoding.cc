// SPDX-License-Identifier: Apache-2.0
// Rotary positions, and the cache of keys and values.

#include "tenzr/nn/decoding.h"

#include "common/lists.h"
#include "nn/support.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::nn {
namespace {

// As [..., positions, 1, 1].
Array PositionsOf(const Array& x, const Operand& given, DType dtype) {
  const Array positions =
      BareNumber(given) ? ToArray(given, dtype) : Astype(HeldArray(given), dtype);
  const Ints wanted = Part(x.shape().Dims(), 0, x.shape().Rank() - 2);
  if (!BroadcastsTo(positions.shape(), wanted) ||
      (positions.shape().Rank() > 0 && positions.shape().Dim(-1) != wanted.back())) {
    Fail("Rope: the positions {} do not fit [..., positions] = {} of {}", positions.shape(), wanted,
         x.type());
  }
  return ExpandDims(
      positions.shape().Rank() > 0 ? positions : positions + Array::Arange(0, wanted.back(), dtype),
      {-2, -1});
}

}  // namespace

Array Rope(const Array& x, const Operand& positions, const RopeOptions& options) {
  if (x.shape().Rank() < 3 || x.shape().Dim(-1) % 2 != 0 || !IsFloating(x.dtype())) {
    Fail("Rope: expected floats [..., positions, heads, size] with an even size, got {}", x.type());
  }
  if (!(options.base > 0)) Fail("Rope: the base must be positive, got {}", options.base);
  const Array wide = Widened(x);
  const int64_t pairs = x.shape().Dim(-1) / 2;
  std::vector<double> rates;
  for (int64_t i = 0; i < pairs; ++i) {
    rates.push_back(std::pow(options.base, -static_cast<double>(i) / static_cast<double>(pairs)));
  }
  const Array angles =
      PositionsOf(x, positions, wide.dtype()) * Astype(Array::From<double>(rates), wide.dtype());
  const Array a = wide(kEllipsis, options.interleaved ? Slice{0, 2 * pairs, 2} : Slice{0, pairs});
  const Array b = wide(kEllipsis, options.interleaved ? Slice{1, 2 * pairs, 2} : Slice{pairs});
  const Array cos = Cos(angles), sin = Sin(angles);
  const Array turned = Stack({a * cos - b * sin, b * cos + a * sin}, options.interleaved ? -1 : -2);
  return Astype(plax::Reshape(turned, x.shape()), x.dtype());
}

KvCache KvCache::Init(const Shape& shape, DType dtype) {
  if (shape.Rank() < 3)
    Fail("KvCache: expected the shape [..., capacity, groups, size], got {}", shape);
  return {Array::Zeros(shape, dtype), Array::Zeros(shape, dtype), Array(int32_t{0})};
}

KvCache KvCache::Append(const Array& key, const Array& value) const {
  const int64_t axis = keys.shape().Rank() - 3, capacity = keys.shape().Dim(axis);
  const int64_t count = key.shape().Rank() == keys.shape().Rank() ? key.shape().Dim(axis) : 0;
  if (key.shape().Dims() != Replaced(keys.shape().Dims(), axis, count) ||
      value.shape().Dims() != Replaced(values.shape().Dims(), axis, count)) {
    Fail(
        "KvCache: the key {} and value {} must differ from {} and {} only in their number of "
        "tokens",
        key.type(), value.type(), keys.type(), values.type());
  }
  const int64_t held = length.IsSymbolic() ? 0 : length.Item<int64_t>();
  if (held < 0) Fail("KvCache: its length must not be negative, got {}", held);
  if (held + count > capacity)
    Fail("KvCache: {} tokens do not fit its capacity of {}", held + count, capacity);
  // A scatter drops the tokens that do not fit, where an updated slice would move back over others.
  const Array positions = ExpandDims(length + Array::Arange(count), 1);
  const ScatterAttrs attrs = {.dims = {.window_dims = OtherAxes(keys.shape().Rank(), {axis}),
                                       .collapsed_dims = {axis},
                                       .index_map = {axis}},
                              .unique_indices = true};
  const auto with = [&](const Array& old, const Array& fresh) {
    return plax::Scatter(old, positions, Astype(fresh, old.dtype()), attrs);
  };
  // A negative length stays so, and Attend keeps giving NaN.
  return {with(keys, key), with(values, value), Where(length < 0, length, length + count)};
}

Array KvCache::Attend(const Array& query, AttentionOptions options) const {
  if (query.shape().Rank() < 3)
    Fail("KvCache: expected query[..., count, heads, size], got {}", query.type());
  const int64_t count = query.shape().Dim(-3);
  if (!length.IsSymbolic() && length.Item<int64_t>() < count) {
    Fail("KvCache: it holds {} tokens, fewer than the {} queries; Append their keys first",
         length.Item<int64_t>(), count);
  }
  options.causal = true;
  options.key_length = length;
  options.query_offset = length - count;
  return Where((length >= count) & (length <= keys.shape().Dim(-3)),
               DotProductAttention(query, keys, values, options), NAN);
}

}  // namespace tenzr::nn
