// SPDX-License-Identifier: Apache-2.0
// A linear layer whose weights are integers of 8 or 4 bits.
#pragma once

#include "tenzr/nn/layers.h"

#pragma GCC visibility push(default)

namespace tenzr::nn {

struct QuantizeOptions {
  Int bits = 8;    // 8 or 4.
  Int group = 32;  // So many inputs of an output share a scale. It must divide their number.
};

// x[..., inputs] to [..., outputs], as Linear. It has derivatives for x, the scales and the bias.
struct QuantizedLinear {
  // int8 [outputs, groups, group]. With 4 bits the last axis is half as long: the low half of each
  // byte belongs to the first half of the group, and the high half to the second.
  Array weight;
  Array scale;  // [outputs, groups, 1], in the type of the original weights.
  std::optional<Array> bias = std::nullopt;
  Int bits = 8;
  TENZR_FIELDS(weight, scale, bias, bits);

  // Rounds each weight to a multiple of its group's scale. With 8 bits, that makes the largest one
  // 127 in size. With 4, the multiples are -8 to 7, and the scale, which may be negative, is the
  // one of ten trials that leaves the least squared error.
  static QuantizedLinear From(const Linear& linear, const QuantizeOptions& options = {});
  Array operator()(const Array& x) const;
};

}  // namespace tenzr::nn

#pragma GCC visibility pop
