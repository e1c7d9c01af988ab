// SPDX-License-Identifier: Apache-2.0
// Which keys each query of an attention may see.
#pragma once

#include "tenzr/nn/attention.h"

namespace tenzr::nn {

// Its arrays broadcast to the scores, [..., heads, queries, keys], and have at least their last two
// axes.
struct Visibility {
  // Checks the options against the shape of the scores.
  static Visibility Of(const AttentionOptions& options, const Shape& scores);

  // For only so many leading keys.
  Visibility Shortened(int64_t keys) const;
  // For `count` queries from `first`, an i32[].
  Visibility OfQueries(const Array& first, int64_t count) const;
  // Keys or values [..., keys, groups, size], with zeros for those that are not held. A weight of 0
  // would not hide an inf or a NaN.
  Array OnlyHeld(const Array& x) const;
  // From scores to weights of the same shape.
  Array Weights(Array scores) const;

  std::optional<Array> mask;
  std::optional<Array> is_held;  // [..., 1, 1, keys]: from key_mask and key_length.
  std::optional<Array> bias;
  bool causal = false;
  std::optional<Array> first_query;  // Its position among the keys, if that is not 0.
};

}  // namespace tenzr::nn
