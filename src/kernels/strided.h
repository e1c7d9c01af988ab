// SPDX-License-Identifier: Apache-2.0
// Views of memory with any strides, and copies between them.
#pragma once

#include <optional>
#include <span>

#include "kernels/kernels.h"

namespace tenzr::kernels {

// Elements in memory that someone else keeps alive. Strides count elements and may be negative.
struct View {
  std::byte* data;
  DType dtype;
  Ints dims;
  Ints strides;

  View(const Tensor& tensor);
  View(std::byte* data, DType dtype, Ints dims, Ints strides)
      : data(data), dtype(dtype), dims(std::move(dims)), strides(std::move(strides)) {}

  View Transposed(const Ints& permutation) const;
  // `count` elements along `axis`, `step` apart.
  View Sliced(int64_t axis, int64_t start, int64_t count, int64_t step = 1) const;
  View Reversed(const Ints& axes) const;
  // These axes, from the longest stride to the shortest.
  Ints InMemoryOrder(Ints axes) const;
};

// Drops axes of size 1, and merges neighbours that are contiguous under each list of strides. At
// least one axis remains.
void MergeAxes(Ints& dims, std::span<Ints> strides);

// The one stride that steps through these axes in row-major order, if there is one.
std::optional<int64_t> MergedStride(const Ints& dims, const Ints& strides, const Ints& axes);

// The offset of the element that comes at `position` in row-major order.
int64_t OffsetAt(int64_t position, const Ints& dims, const Ints& strides);

// The offset of every element, in row-major order, as an i64 tensor.
Tensor Offsets(const Ints& dims, const Ints& strides);

// Rows by columns of elements, with their strides on both sides.
struct MatrixCopy {
  int64_t rows, columns;
  int64_t from_row, from_column, to_row, to_column;
};
// For elements of `size` bytes, on this thread.
void CopyMatrix(const std::byte* from, std::byte* to, const MatrixCopy& tile, int64_t size);

// Copies `count` elements of `size` bytes.
void CopyRun(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
             int64_t count, int64_t size);

// to[i] = from[positions[i]], for elements of `size` bytes.
void Take(const std::byte* from, const int64_t* positions, std::byte* to, int64_t count,
          int64_t size);

// Both have the same dims and dtype.
void Copy(const View& from, const View& to);
Tensor Copy(const View& from);

// The tensor itself if it may be overwritten, otherwise a dense copy.
Tensor Writable(Tensor tensor);
// Dense; shares the buffer if no element moves.
Tensor Transposed(const Tensor& tensor, const Ints& permutation);
Tensor Reshaped(Tensor tensor, const Shape& shape);
// A rank-0 tensor repeated, without writing it out.
Tensor Splat(Tensor scalar, const Shape& shape);
bool IsSplat(const Tensor& tensor);

}  // namespace tenzr::kernels
