// SPDX-License-Identifier: Apache-2.0
// Batched matrix products on strided memory.
#pragma once

#include <optional>

#include "tenzr/txpr/attributes.h"

namespace tenzr::kernels {

// out[b, i, j] = sum over p of lhs[b, i, p] * rhs[b, p, j]. No size is 0.
struct Gemm {
  struct Strides {
    Ints batch;
    int64_t row, column;
  };

  DType dtype;  // f32, f64, or an integer of 32 or 64 bits.
  Ints batch;
  int64_t m, n, k;
  Strides lhs, rhs;
  Strides out;  // One of `row` and `column` is 1.
  // If set, lhs[b, i, p] lies at lhs_rows[i] + lhs_columns[p] in its matrix, and out.column is 1.
  const int64_t* lhs_rows = nullptr;
  const int64_t* lhs_columns = nullptr;
  // Whether the product is added to what `out` holds. Then k is at most kMaxAccumulatedDepth.
  bool accumulates = false;

  // Up to here each sum is finished before it meets `out`, as in a separate addition.
  static constexpr int64_t kMaxAccumulatedDepth = 256;

  static constexpr bool Takes(DType dtype) { return SizeOf(dtype) >= 4 && !IsComplex(dtype); }

  // The dense product of operands with these sizes and strides, unless one of them needs a copy.
  static std::optional<Gemm> Of(const DotAttrs& attrs, DType dtype, const Ints& lhs_dims,
                                const Ints& lhs_strides, const Ints& rhs_dims,
                                const Ints& rhs_strides);

  void Run(const void* lhs_data, const void* rhs_data, void* out_data) const;
};

}  // namespace tenzr::kernels
