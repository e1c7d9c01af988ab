// SPDX-License-Identifier: Apache-2.0
// Index arithmetic that several rules share.

#include "transforms/windows.h"

#include "ops/promotion.h"
#include "transforms/derived.h"
#include "txpr/indexing.h"

namespace tenzr {

Array ClampedStarts(const Array& indices, const Shape& operand, const Ints& axes,
                    const Ints& window) {
  Ints limits;
  for (const int64_t axis : axes) limits.push_back(operand.Dims()[axis] - window[axis]);
  const DType dtype =
      indices.dtype() == DType::kInt32 ? IndexDType(operand.NumElements()) : DType::kInt64;
  const Array bounded = indices.dtype() == DType::kUInt64 ? Minimum(indices, INT64_MAX) : indices;
  return Clip(Astype(bounded, dtype), 0, Astype(Array::From(limits), dtype));
}

Array GatherWindows(const Array& x, const Array& indices, const IndexingDims& dims,
                    const Shape& updates) {
  return plax::Gather(x, indices, {dims, ScatterWindow(dims, x.shape(), updates)});
}

Array MergeFirstAxis(const Array& x, int64_t axis, int64_t groups) {
  const Ints rest = Part(x.shape().Dims(), 1);
  const Array blocks = plax::Reshape(
      x, Inserted(Replaced(x.shape().Dims(), axis + 1, rest[axis] / groups), axis + 1, groups));
  return plax::Reshape(MoveAxis(blocks, 0, axis + 1),
                       Replaced(rest, axis, rest[axis] * x.shape().Dim(0)));
}

Array SplitOffFirstAxis(const Array& x, int64_t axis, int64_t size, int64_t groups) {
  const Ints& dims = x.shape().Dims();
  const int64_t left = dims[axis] / size;
  const Array blocks = plax::Reshape(
      x, Join(Part(dims, 0, axis), Ints{groups, size, left / groups}, Part(dims, axis + 1)));
  return plax::Reshape(MoveAxis(blocks, axis + 1, 0),
                       Inserted(Replaced(dims, axis, left), 0, size));
}

}  // namespace tenzr
