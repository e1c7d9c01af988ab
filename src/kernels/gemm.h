// SPDX-License-Identifier: Apache-2.0
// Batched matrix products on strided memory.
#pragma once

#include <array>
#include <optional>

#include "tenzr/txpr/attributes.h"

namespace tenzr::kernels {

// out[b, i, j] = sum over p of lhs[b, i, p] * rhs[b, p, j]. No size is 0.
struct Gemm {
  static constexpr size_t kMaxBatchAxes = 6;

  using Batch = std::array<int64_t, kMaxBatchAxes>;
  struct Matrices {
    Batch batch;  // Strides, which like the rest count elements.
    int64_t row, column;
  };
  // Where the elements of a left operand with tables lie: [i, p] at rows[i] + columns[p].
  struct Tables {
    const int64_t* rows;
    const int64_t* columns;
  };

  Batch batch;  // Sizes, of which the first `batch_rank` count.
  int64_t batch_rank;
  int64_t m, n, k;
  Matrices lhs, rhs;
  Matrices out;  // One of `row` and `column` is 1.
  DType dtype;   // f32, f64, or an integer of 32 or 64 bits.
  // Whether tables take the place of lhs.row and lhs.column. Then out.column is 1.
  bool has_tables = false;

  static constexpr bool Takes(DType dtype) { return SizeOf(dtype) >= 4 && !IsComplex(dtype); }

  // The dense product of operands with these sizes and strides, unless one of them needs a copy.
  static std::optional<Gemm> Of(const DotAttrs& attrs, DType dtype, const Ints& lhs_dims,
                                const Ints& lhs_strides, const Ints& rhs_dims,
                                const Ints& rhs_strides);

  void Run(const void* lhs_data, const void* rhs_data, void* out_data, Tables tables = {}) const;
};

}  // namespace tenzr::kernels
