// SPDX-License-Identifier: Apache-2.0
// Sums of products that share no operand along a vector, as in a depthwise convolution.
#pragma once

#include "tenzr/common/dtype.h"

namespace tenzr::kernels {

// For each row r and lane l, with strides and offsets that count elements,
//   out[out_rows[r] + l] =
//       sum over t of in[in_rows[r] + terms[t] + l] * weights[weight_rows[r] + t * term_stride + l]
struct Lanewise {
  const void* in;
  const void* weights;
  void* out;
  const int64_t *in_rows, *weight_rows, *out_rows, *terms;
  int64_t num_rows, num_terms, num_lanes;
  int64_t term_stride;
  bool shares_weights;  // Then every lane takes the weight of lane 0.

  // The type is float32 or float64.
  void Run(DType dtype) const;
};

}  // namespace tenzr::kernels
