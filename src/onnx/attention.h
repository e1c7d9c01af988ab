// SPDX-License-Identifier: Apache-2.0
// What the attention ops share. Their arrays are [batch, heads, positions, size].
#pragma once

#include "onnx/rules.h"

namespace tenzr::onnx {

// From and to [batch, positions, heads * size].
Array SplitHeads(const Array& x, int64_t heads);
Array MergeHeads(const Array& x);

struct Attention {
  // Hides keys from queries. `is_allowed` broadcasts against [batch, heads, queries, keys].
  void Allow(const Array& is_allowed);
  void AddBias(const Array& more);

  // Gives the result, and then the scores at `stage` if there is one. Several heads of the query
  // may share one of the key and value. A query that may see no key gives zeros.
  Arrays operator()(const Array& query, const Array& key, const Array& value) const;

  std::optional<float> scale = {};  // One over the root of the size, by default.
  double softcap = 0;
  std::optional<Array> bias = {};
  // [batch, 1, 1, 1]. The keys and values from there on are hidden, and may hold anything.
  std::optional<Array> lengths = {};
  std::optional<Array> sink = {};     // For each head, the score of one more key, whose value is 0.
  DType precision = DType::kFloat32;  // The least for the softmax.
  // 0 is the products, 1 after the cap, 2 after the bias, and 3 after the softmax.
  std::optional<int64_t> stage = {};
};

// Turns pairs among the first `width` features of each head: neighbours if `interleaved`, or else
// one from each half. The tables are [batch, positions, width / 2].
Array Rotated(const Array& x, const Array& cos, const Array& sin, int64_t width, bool interleaved);

// The rows of a table. An id below `least` or past the end is an error, which calls it `name`.
Array RowsAt(const Array& table, const Array& ids, const std::string& name, int64_t least = 0);

}  // namespace tenzr::onnx
