// SPDX-License-Identifier: Apache-2.0
// Iota, broadcast, slice, pad and concatenate.

#include "common/lists.h"
#include "kernels/elementwise.h"
#include "kernels/families.h"
#include "kernels/parallel.h"

namespace tenzr::kernels {

Tensor Iota(const IotaAttrs& attrs) {
  Tensor line = Converted(Offsets({attrs.type.shape.Dim(attrs.axis)}, {1}), attrs.type.dtype);
  return Dense(Broadcast(std::move(line), {attrs.type.shape, {attrs.axis}}));
}

Tensor Broadcast(Tensor x, const BroadcastAttrs& attrs) {
  if (x.size() == attrs.shape.NumElements() && x.IsDense()) {
    return Reshaped(std::move(x), attrs.shape);
  }
  Ints strides(attrs.shape.Rank(), 0);
  int64_t dense_stride = 1;
  for (size_t i = attrs.axes.size(); i-- > 0; dense_stride *= x.dims()[i]) {
    if (x.dims()[i] != 1) strides[attrs.axes[i]] = x.IsDense() ? dense_stride : x.strides[i];
  }
  return {{attrs.shape, x.type.dtype}, std::move(x.buffer), std::move(strides)};
}

Tensor Slice(const Tensor& x, const SliceAttrs& attrs, const Shape& shape) {
  View view = x;
  for (int64_t axis = 0; axis < shape.Rank(); ++axis) {
    view = view.Sliced(axis, attrs.starts[axis], shape.Dims()[axis], attrs.strides[axis]);
  }
  return Copy(view);
}

Tensor Pad(const View& x, const Tensor& fill, const PadAttrs& attrs) {
  Ints dims = x.dims;
  for (size_t i = 0; i < dims.size(); ++i) {
    const int64_t gaps = std::max<int64_t>(dims[i] - 1, 0) * attrs.interior[i];
    dims[i] = std::max<int64_t>(dims[i] + gaps + attrs.low[i] + attrs.high[i], 0);
  }
  Tensor result = Tensor::Allocate({dims, x.dtype});
  View from = x;
  View to = result;
  const auto fill_up = [&](const View& part) {
    if (!Contains(part.dims, 0)) Copy(Splat(fill, part.dims), part);
  };
  for (size_t i = 0; i < dims.size(); ++i) {
    // Element j lands at low + j * step, if that is inside the result.
    const int64_t step = attrs.interior[i] + 1;
    const int64_t first = CeilDiv(std::max<int64_t>(-attrs.low[i], 0), step);
    const int64_t end = CeilDiv(std::max<int64_t>(dims[i] - attrs.low[i], 0), step);
    const int64_t count = std::max<int64_t>(std::min(end, x.dims[i]) - first, 0);
    from = from.Sliced(i, first, count);
    const int64_t start = attrs.low[i] + first * step;
    if (count == 0 || step > 1) {
      fill_up(to);
    } else if (count < dims[i]) {
      fill_up(to.Sliced(i, 0, start));
      fill_up(to.Sliced(i, start + count, dims[i] - start - count));
    }
    to = to.Sliced(i, start, count, step);
  }
  Copy(from, to);
  return result;
}

Tensor Concatenate(const Tensors& parts, int64_t axis, const ArrayType& type) {
  Tensor result = Tensor::Allocate(type);
  const View whole = result;
  int64_t start = 0;
  for (const Tensor& part : parts) {
    Copy(part, whole.Sliced(axis, start, part.dims()[axis]));
    start += part.dims()[axis];
  }
  return result;
}

}  // namespace tenzr::kernels
