// SPDX-License-Identifier: Apache-2.0
// What a language model needs to generate a token at a time: rotary positions, and a cache.
#pragma once

#include "tenzr/nn/attention.h"

#pragma GCC visibility push(default)

namespace tenzr::nn {

struct RopeOptions {
  double base = 10000;  // Pair i turns by position / base^(2 i / size).
  // Whether a pair is two neighbouring features. Otherwise it is one from each half, as in Hugging
  // Face's Llama.
  bool interleaved = false;
};

// Rotary position embedding of x[..., positions, heads, size], where size is even. `positions` is
// [..., positions], or one number for the first of consecutive ones.
Array Rope(const Array& x, const Operand& positions = 0, const RopeOptions& options = {});

// The keys and values of the tokens so far, in arrays of a fixed capacity.
struct KvCache {
  Array keys, values;  // [..., capacity, groups, size]
  Array length;        // i32[]: how many are held. Lower it to rewind; the rest is ignored.
  TENZR_FIELDS(keys, values, length);

  // An empty one, whose keys and values have this shape.
  static KvCache Init(const Shape& shape, DType dtype = detail::FloatByDefault());

  // With key[..., count, groups, size] and its value added, in the cache's type. Under Jit, a
  // donated cache is updated in place. Passing the capacity throws if the length is known.
  // Otherwise the tokens that do not fit are dropped, and Attend gives NaN until they are rewound.
  [[nodiscard]] KvCache Append(const Array& key, const Array& value) const;

  // Causal attention for query[..., count, heads, size], the queries of the tokens appended last.
  // It sets `causal`, `key_length` and `query_offset` itself.
  Array Attend(const Array& query, AttentionOptions options = {}) const;
};

}  // namespace tenzr::nn

#pragma GCC visibility pop
