// SPDX-License-Identifier: Apache-2.0
// Dynamic slices, gather and scatter.

#include "txpr/indexing.h"

#include <cstring>
#include <optional>

#include "common/lists.h"
#include "common/precision.h"
#include "kernels/elementwise.h"
#include "kernels/families.h"
#include "kernels/parallel.h"

namespace tenzr::kernels {
namespace {

constexpr int64_t kDropped = -1;

// Dense i64, with u64 saturated.
Tensor WideIndices(const Tensor& indices) {
  Tensor wide = Converted(indices, DType::kInt64);
  if (indices.type.dtype != DType::kUInt64) return wide;
  for (int64_t& index : std::span(wide.data<int64_t>(), wide.size())) {
    if (index < 0) index = INT64_MAX;
  }
  return wide;
}

View WindowAt(View view, std::span<const Tensor> starts, const Ints& sizes) {
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const int64_t start = *WideIndices(starts[axis]).data<int64_t>();
    view = view.Sliced(axis, std::clamp<int64_t>(start, 0, view.dims[axis] - sizes[axis]),
                       sizes[axis]);
  }
  return view;
}

// Where the windows of a gather or scatter lie in a dense operand: each is the same list of
// contiguous runs, from a start of its own.
struct Windows {
  Tensor starts;
  Tensor runs;
  int64_t run_length = 1;

  Windows(const Ints& operand, const Tensor& indices, const IndexingDims& dims, Ints sizes,
          bool clamps) {
    Ints strides = DenseStrides(operand);
    const Ints points = Part(indices.dims(), 0, indices.dims().size() - 1);
    Ints batch_strides(points.size(), 0);
    for (size_t i = 0; i < dims.operand_batch_dims.size(); ++i) {
      batch_strides[dims.indices_batch_dims[i]] = strides[dims.operand_batch_dims[i]];
    }
    starts = Offsets(points, batch_strides);
    const Tensor wide = WideIndices(indices);
    const int64_t components = std::ssize(dims.index_map);
    for (int64_t c = 0; c < components; ++c) {
      const int64_t axis = dims.index_map[c];
      const int64_t last = operand[axis] - sizes[axis];
      const int64_t stride = strides[axis];
      const int64_t* index = wide.data<int64_t>() + c;
      for (int64_t& start : std::span(starts.data<int64_t>(), starts.size())) {
        const int64_t clamped = std::clamp<int64_t>(*index, 0, last);
        const bool drops = !clamps && (clamped != *index || start == kDropped);
        start = drops ? kDropped : start + clamped * stride;
        index += components;
      }
    }
    MergeAxes(sizes, {&strides, 1});
    if (strides.back() == 1) run_length = std::exchange(sizes.back(), 1);
    runs = Offsets(sizes, strides);
  }

  int64_t size() const { return runs.size() * run_length; }

  // Calls f(offset in the operand, offset in [points, window]) for each run of these points.
  template <class F>
  void ForEachRun(int64_t begin, int64_t end, const F& f) const {
    const std::span<const int64_t> offsets(runs.data<int64_t>(), runs.size());
    for (int64_t point = begin; point < end; ++point) {
      const int64_t start = starts.data<int64_t>()[point];
      if (start == kDropped) continue;
      int64_t position = point * size();
      for (const int64_t offset : offsets) {
        f(start + offset, position);
        position += run_length;
      }
    }
  }
};

// The axes of a gather's result or a scatter's updates: those of the points, then the window's.
Ints PointsFirst(const IndexingDims& dims, int64_t rank) {
  return AxesLast(rank, dims.window_dims);
}

}  // namespace

Tensor DynamicSlice(const Tensors& operands, const Ints& sizes) {
  return Copy(WindowAt(operands[0], std::span(operands).subspan(1), sizes));
}

Tensor DynamicUpdateSlice(Tensors operands) {
  Tensor result = Writable(std::move(operands[0]));
  Copy(operands[1], WindowAt(result, std::span(operands).subspan(2), operands[1].dims()));
  return result;
}

Tensor Gather(Tensor x, const Tensor& indices, const GatherAttrs& attrs, const ArrayType& type) {
  x = Dense(std::move(x));
  const Windows windows(x.dims(), indices, attrs.dims, attrs.slice_sizes, true);
  const Ints order = PointsFirst(attrs.dims, type.shape.Rank());
  const Tensor gathered = Tensor::Allocate({Pick(type.shape.Dims(), order), type.dtype});
  const int64_t size = SizeOf(type.dtype);
  ParallelFor(windows.starts.size(), windows.size() + 4, [&](int64_t begin, int64_t end) {
    if (windows.size() == 1) {
      return Take(x.data(), windows.starts.data<int64_t>() + begin, gathered.data() + begin * size,
                  end - begin, size);
    }
    windows.ForEachRun(begin, end, [&](int64_t from, int64_t to) {
      std::memcpy(gathered.data() + to * size, x.data() + from * size, windows.run_length * size);
    });
  });
  return Transposed(gathered, InversePermutation(order));
}

Tensor Scatter(Tensor x, const Tensor& indices, const Tensor& updates, const ScatterAttrs& attrs) {
  const DType dtype = x.type.dtype;
  if (const DType wide = Widened(dtype); wide != dtype && MayAccumulate(attrs))
    return Converted(
        Scatter(Converted(std::move(x), wide), indices, Converted(updates, wide), attrs), dtype);
  x = Writable(std::move(x));
  if (updates.size() == 0) return x;
  const Shape& shape = updates.type.shape;
  const Tensor ordered = Transposed(updates, PointsFirst(attrs.dims, shape.Rank()));
  const Windows windows(x.dims(), indices, attrs.dims,
                        ScatterWindow(attrs.dims, x.type.shape, shape), false);
  const int64_t size = SizeOf(dtype);
  std::optional<ElementFunction> combine;
  if (attrs.combiner != Combiner::kSet) combine.emplace(attrs.combiner, dtype);
  windows.ForEachRun(0, windows.starts.size(), [&](int64_t to, int64_t from) {
    std::byte* target = x.data() + to * size;
    const void* const operands[] = {target, ordered.data() + from * size};
    if (combine) return (*combine)(operands, target, windows.run_length);
    std::memcpy(target, operands[1], windows.run_length * size);
  });
  return x;
}

}  // namespace tenzr::kernels
