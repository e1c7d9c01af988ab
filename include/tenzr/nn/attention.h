// SPDX-License-Identifier: Apache-2.0
// Scaled dot-product attention, as a function and as a layer.
#pragma once

#include "tenzr/nn/layers.h"

#pragma GCC visibility push(default)

namespace tenzr::nn {

// The mask and bias broadcast to [..., heads, queries, keys]. The mask has at most two of those
// axes, or all. One of two axes is an error if it could as well be [batch, keys].
struct AttentionOptions {
  // Booleans: true where a query may see a key. A query that sees none gives zeros.
  std::optional<Array> mask = std::nullopt;
  std::optional<Array> bias = std::nullopt;    // Added to the scaled scores.
  bool causal = false;                         // Whether query i sees only keys 0 to i.
  std::optional<double> scale = std::nullopt;  // The default is 1 / sqrt(size).
  // Booleans [..., keys]: true for the keys that any query may see, such as those that are not
  // padding. The other keys and values are ignored, even if they are not finite.
  std::optional<Array> key_mask = std::nullopt;
  // The next two are integers, of rank 0 or with the batch's axes. Only this many leading keys are
  // seen, as with `key_mask`, and the time goes with that number.
  std::optional<Array> key_length = std::nullopt;
  // With `causal`, query i sees keys 0 to i + query_offset.
  std::optional<Array> query_offset = std::nullopt;
};

// query[..., queries, heads, size], key[..., keys, groups, size] and value[..., keys, groups, out]
// to [..., queries, heads, out]. `groups` is `heads`, or a divisor of it for neighbouring heads
// to share keys and values. The softmax of 16-bit floats is taken in float32. Memory grows linearly
// with the number of queries and keys, in the backward pass too.
Array DotProductAttention(const Array& query, const Array& key, const Array& value,
                          const AttentionOptions& options = {});

struct MultiHeadAttention {
  Linear query, key, value, output;
  Int heads = 1;
  TENZR_FIELDS(query, key, value, output, heads);

  // `heads` must divide `features`.
  static MultiHeadAttention Init(const random::Key& key, Int features, Int heads,
                                 const InitOptions& options = {});
  // x[..., queries, features] attends to itself, or to context[..., keys, features].
  Array operator()(const Array& x, const AttentionOptions& options = {}) const;
  Array operator()(const Array& x, const Array& context,
                   const AttentionOptions& options = {}) const;
};

}  // namespace tenzr::nn

#pragma GCC visibility pop
