// SPDX-License-Identifier: Apache-2.0
// Data movement, which depends only on the size of an element.

#include "kernels/strided.h"

#include <array>
#include <cstring>

#include "common/lists.h"
#include "kernels/parallel.h"
#include "kernels/transpose.h"

namespace tenzr::kernels {
namespace {

// Calls f(T{}) with a plain type of `size` bytes.
template <class F>
void DispatchSize(int64_t size, const F& f) {
  if (size == 1) return f(uint8_t{});
  if (size == 2) return f(uint16_t{});
  if (size == 4) return f(uint32_t{});
  if (size == 8) return f(uint64_t{});
  f(std::array<uint64_t, 2>{});
}

template <class T>
void CopyTile(const T* from, T* to, const MatrixCopy tile) {
  if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
    if (tile.from_row == 1 && tile.to_column == 1 && tile.from_column > 1) {
      return WidestForHost<&TransposeMatrix<T, 16>, &TransposeMatrix<T, kWideVectorBytes>>()(
          from, tile.from_column, to, tile.to_row, tile.rows, tile.columns);
    }
  }
  for (int64_t row = 0; row < tile.rows; ++row, from += tile.from_row, to += tile.to_row) {
    if (tile.to_column == 1 && tile.from_column == 1 && tile.columns > 4) {
      std::memcpy(to, from, tile.columns * sizeof(T));
    } else if (tile.to_column == 1 && tile.from_column == 0) {
      const T value = *from;
#pragma omp simd
      for (int64_t i = 0; i < tile.columns; ++i) to[i] = value;
    } else {
#pragma GCC unroll 4
      for (int64_t i = 0; i < tile.columns; ++i) {
        to[i * tile.to_column] = from[i * tile.from_column];
      }
    }
  }
}

}  // namespace

void CopyMatrix(const std::byte* from, std::byte* to, const MatrixCopy& tile, int64_t size) {
  DispatchSize(size, [&]<class T>(T) {
    CopyTile(reinterpret_cast<const T*>(from), reinterpret_cast<T*>(to), tile);
  });
}

View::View(const Tensor& tensor)
    : View(tensor.data(), tensor.type.dtype, tensor.dims(),
           tensor.IsDense() ? DenseStrides(tensor.dims()) : tensor.strides) {}

View View::Transposed(const Ints& permutation) const {
  return {data, dtype, Pick(dims, permutation), Pick(strides, permutation)};
}

View View::Sliced(int64_t axis, int64_t start, int64_t count, int64_t step) const {
  return {data + (count > 0 ? start * strides[axis] * SizeOf(dtype) : 0), dtype,
          Replaced(dims, axis, count),
          Replaced(strides, axis, count > 1 ? strides[axis] * step : 0)};
}

View View::Reversed(const Ints& axes) const {
  View view = *this;
  for (const int64_t axis : axes) view = view.Sliced(axis, dims[axis] - 1, dims[axis], -1);
  return view;
}

Ints View::InMemoryOrder(Ints axes) const {
  std::ranges::stable_sort(axes, std::greater(), [&](int64_t i) { return std::abs(strides[i]); });
  return axes;
}

void MergeAxes(Ints& dims, std::span<Ints> strides) {
  size_t kept = 0;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const int64_t size = dims[axis];
    if (size == 1) continue;
    const bool merges = kept > 0 && std::ranges::all_of(strides, [&](const Ints& list) {
                          return list[kept - 1] == list[axis] * size;
                        });
    if (!merges) dims[kept++] = 1;
    dims[kept - 1] *= size;
    for (Ints& list : strides) list[kept - 1] = list[axis];
  }
  dims.resize(kept);
  for (Ints& list : strides) list.resize(kept);
  if (kept > 0) return;
  dims = {1};
  for (Ints& list : strides) list = {1};
}

std::optional<int64_t> MergedStride(const Ints& dims, const Ints& strides, const Ints& axes) {
  Ints sizes = Pick(dims, axes);
  Ints steps = Pick(strides, axes);
  MergeAxes(sizes, {&steps, 1});
  return sizes.size() == 1 ? std::optional(steps[0]) : std::nullopt;
}

int64_t OffsetAt(int64_t position, const Ints& dims, const Ints& strides) {
  int64_t offset = 0;
  for (size_t axis = dims.size(); axis-- > 1;) {
    offset += position % dims[axis] * strides[axis];
    position /= dims[axis];
  }
  return dims.empty() ? 0 : offset + position * strides[0];
}

Tensor Offsets(const Ints& dims, const Ints& strides) {
  Tensor result = Tensor::Allocate({dims, DType::kInt64});
  if (result.size() == 0) return result;
  auto* offsets = result.data<int64_t>();
  offsets[0] = 0;
  int64_t filled = 1;
  for (size_t axis = dims.size(); axis-- > 0; filled *= dims[axis]) {
    for (int64_t i = 1; i < dims[axis]; ++i) {
      for (int64_t j = 0; j < filled; ++j) offsets[i * filled + j] = offsets[j] + i * strides[axis];
    }
  }
  return result;
}

void CopyRun(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
             int64_t count, int64_t size) {
  CopyMatrix(from, to, {1, count, 0, from_stride, 0, to_stride}, size);
}

void Take(const std::byte* from, const int64_t* positions, std::byte* to, int64_t count,
          int64_t size) {
  DispatchSize(size, [&]<class T>(T) {
    // Copies, since a store through `to` might otherwise change what the lambda refers to.
    const auto [source, target, at] =
        std::tuple(reinterpret_cast<const T*>(from), reinterpret_cast<T*>(to), positions);
    const int64_t length = count;
#pragma GCC unroll 4
    for (int64_t i = 0; i < length; ++i) target[i] = source[at[i]];
  });
}

void Copy(const View& from, const View& to) {
  Ints dims = from.dims;
  if (Contains(dims, 0)) return;
  std::array<Ints, 2> strides = {from.strides, to.strides};
  if (!std::ranges::is_sorted(to.strides, std::greater())) {
    const Ints order = to.InMemoryOrder(Range(std::ssize(dims)));
    for (Ints* list : {&dims, &strides[0], &strides[1]}) *list = Pick(*list, order);
  }
  MergeAxes(dims, strides);
  const auto remove_axis = [&](int64_t axis) {
    if (axis < 0) return std::array<int64_t, 3>{1, 0, 0};
    const std::array<int64_t, 3> removed = {dims[axis], strides[0][axis], strides[1][axis]};
    for (Ints* list : {&dims, &strides[0], &strides[1]}) list->erase(list->begin() + axis);
    return removed;
  };
  const auto columns = remove_axis(std::ssize(dims) - 1);
  // In a transposition, tiles span the source's contiguous axis too, so that both sides use whole
  // cache lines.
  const int64_t contiguous = IndexOf(strides[0], 1);
  const bool transposes = std::abs(columns[1]) > 1 && contiguous < std::ssize(dims);
  const auto rows = remove_axis(transposes ? contiguous : std::ssize(dims) - 1);
  const int64_t width = std::min<int64_t>(columns[0], transposes ? 64 : 1 << 14);
  const int64_t height = std::min(rows[0], CeilDiv(4096, width));
  const int64_t across = CeilDiv(columns[0], width);
  const int64_t down = CeilDiv(rows[0], height);
  const int64_t size = SizeOf(from.dtype);
  ParallelFor(Product(dims) * down * across, width * height, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t column = i % across * width;
      const int64_t row = i / across % down * height;
      const auto offset = [&](int side) {
        return size * (OffsetAt(i / across / down, dims, strides[side]) + row * rows[side + 1] +
                       column * columns[side + 1]);
      };
      CopyMatrix(from.data + offset(0), to.data + offset(1),
                 {std::min(height, rows[0] - row), std::min(width, columns[0] - column), rows[1],
                  columns[1], rows[2], columns[2]},
                 size);
    }
  });
}

Tensor Copy(const View& from) {
  Tensor result = Tensor::Allocate({from.dims, from.dtype});
  Copy(from, result);
  return result;
}

bool IsSplat(const Tensor& tensor) {
  return !tensor.IsDense() && std::ranges::count(tensor.strides, 0) == std::ssize(tensor.strides);
}

// Unlike Copy it allocates no lists of axes, but so cannot merge short ones.
Tensor WrittenOut(const Tensor& tensor) {
  const Ints& dims = tensor.dims();
  const bool is_splat = IsSplat(tensor);
  if (tensor.size() == 0 || (!is_splat && dims.size() < 2)) return Copy(tensor);
  const int64_t columns = is_splat ? 1 : dims.back();
  const int64_t rows = is_splat ? tensor.size() : dims.end()[-2];
  if (rows * columns < 16 && tensor.size() > 4096) return Copy(tensor);
  Tensor result = Tensor::Allocate(tensor.type);
  const int64_t size = SizeOf(tensor.type.dtype);
  ParallelFor(result.size() / columns, columns, [&](int64_t row, int64_t end) {
    if (is_splat) return CopyRun(tensor.data(), 0, result.data() + row * size, 1, end - row, size);
    for (int64_t count = 0; row < end; row += count) {
      count = std::min(end - row, rows - row % rows);
      CopyMatrix(tensor.data() + OffsetAt(row * columns, dims, tensor.strides) * size,
                 result.data() + row * columns * size,
                 {count, columns, tensor.strides.end()[-2], tensor.strides.back(), columns, 1},
                 size);
    }
  });
  return result;
}

Tensor Dense(Tensor tensor) { return tensor.IsDense() ? std::move(tensor) : WrittenOut(tensor); }

Tensor Writable(Tensor tensor) {
  return tensor.IsDense() && tensor.buffer.IsExclusive() ? std::move(tensor) : Copy(tensor);
}

Tensor Transposed(const Tensor& tensor, const Ints& permutation) {
  Ints moved = permutation;
  std::erase_if(moved, [&](int64_t axis) { return tensor.dims()[axis] == 1; });
  if (std::ranges::is_sorted(moved)) return Reshaped(tensor, Pick(tensor.dims(), permutation));
  return Copy(View(tensor).Transposed(permutation));
}

Tensor Reshaped(Tensor tensor, const Shape& shape) {
  Tensor result = Dense(std::move(tensor));
  result.type.shape = shape;
  return result;
}

Tensor Splat(Tensor scalar, const Shape& shape) {
  return {{shape, scalar.type.dtype}, std::move(scalar.buffer), Ints(shape.Rank(), 0)};
}

}  // namespace tenzr::kernels
