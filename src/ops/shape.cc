// SPDX-License-Identifier: Apache-2.0
// The functions that rearrange one array.

#include "tenzr/ops/shape.h"

#include "common/format.h"
#include "common/lists.h"
#include "ops/axes.h"
#include "ops/promotion.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/plax/plax.h"

namespace tenzr {
namespace {

// column - row, over the last two axes.
Array DiagonalNumbers(const char* op, const Array& x) {
  if (x.shape().Rank() < 2) Fail("{}: expected at least two axes, got {}", op, x.type());
  const Shape plane{x.shape().Dim(-2), x.shape().Dim(-1)};
  const DType dtype = IndexDType(plane.Dim(0) + plane.Dim(1));
  return plax::Iota(plane, 1, dtype) - plax::Iota(plane, 0, dtype);
}

// Any diagonal beyond the matrix is as good as the first such, which fits the index type.
int64_t ClampDiagonal(const Array& x, int64_t k) {
  return std::clamp(k, -x.shape().Dim(-2), x.shape().Dim(-1));
}

}  // namespace

Array Reshape(const Array& x, const IntList& shape) {
  Ints dims = shape;
  const int64_t count = x.shape().NumElements();
  const size_t free = IndexOf(dims, -1);
  if (free < dims.size()) dims[free] = 1;
  if (std::ranges::any_of(dims, [](int64_t dim) { return dim < 0; })) {
    Fail("Reshape: only one size may be -1, and none lower; got {} for {}", shape, x.type());
  }
  const int64_t known = Shape(dims).NumElements();
  if (free < dims.size() ? known == 0 || count % known != 0 : known != count) {
    Fail("Reshape: cannot reshape {} to {}", x.type(), ListText(shape, ","));
  }
  if (free < dims.size()) dims[free] = count / known;
  return plax::Reshape(x, dims);
}

Array Flatten(const Array& x) { return plax::Reshape(x, {x.shape().NumElements()}); }

Array Transpose(const Array& x, const Axes& permutation) {
  Ints order = ResolveAxes("Transpose", permutation, x);
  if (!ListOf(permutation)) std::ranges::reverse(order);
  if (order.size() != x.shape().Rank())
    Fail("Transpose: {} is not a permutation of the axes of {}", order, x.type());
  return plax::Transpose(x, order);
}

Array SwapAxes(const Array& x, Axis a, Axis b) {
  Ints order = Range(x.shape().Rank());
  std::swap(order[ResolveAxis("SwapAxes", a, x)], order[ResolveAxis("SwapAxes", b, x)]);
  return plax::Transpose(x, order);
}

Array MoveAxis(const Array& x, Axis from, Axis to) {
  const int64_t source = ResolveAxis("MoveAxis", from, x);
  return plax::Transpose(
      x, Inserted(OtherAxes(x.shape().Rank(), {source}), ResolveAxis("MoveAxis", to, x), source));
}

Array BroadcastTo(const Array& x, const Shape& shape) {
  if (CommonShape("BroadcastTo", x.type(), {shape, x.dtype()}) != shape) {
    Fail("BroadcastTo: cannot broadcast {} to {}", x.type(), shape);
  }
  return Expand(x, shape);
}

Array Squeeze(const Array& x, const Axes& axes) {
  Ints removed;
  for (const int64_t axis : ResolveAxes("Squeeze", axes, x)) {
    if (x.shape().Dim(axis) == 1) {
      removed.push_back(axis);
    } else if (ListOf(axes)) {
      Fail("Squeeze: axis {} of {} does not have size 1", axis, x.type());
    }
  }
  return plax::Reshape(x, Pick(x.shape().Dims(), OtherAxes(x.shape().Rank(), removed)));
}

Array ExpandDims(const Array& x, const Axes& axes) {
  if (!ListOf(axes)) Fail("ExpandDims: expected the new axes' positions, got kAll");
  Ints added = ResolveAxes("ExpandDims", axes, x, std::ssize(*ListOf(axes)));
  std::ranges::sort(added);
  Ints dims = x.shape().Dims();
  for (const int64_t axis : added) dims = Inserted(dims, axis, 1);
  return plax::Reshape(x, dims);
}

Array Flip(const Array& x, const Axes& axes) {
  return plax::Reverse(x, ResolveAxes("Flip", axes, x));
}

Array Roll(const Array& x, Int shift, const Axes& axes) {
  if (!ListOf(axes)) return plax::Reshape(Roll(Flatten(x), shift, 0), x.shape());
  Array rolled = x;
  for (const int64_t axis : ResolveAxes("Roll", axes, x)) {
    const int64_t size = x.shape().Dim(axis);
    if (size == 0 || shift % size == 0) continue;
    const int64_t cut = (size - shift % size) % size;
    rolled = plax::Concatenate(
        {SliceAlong(rolled, axis, cut, size), SliceAlong(rolled, axis, 0, cut)}, axis);
  }
  return rolled;
}

Array Tile(const Array& x, const IntList& repeats) {
  const size_t rank = std::max<size_t>(repeats.size(), x.shape().Rank());
  const Ints dims = Join(Ints(rank - x.shape().Rank(), 1), x.shape().Dims());
  const Ints counts = Join(Ints(rank - repeats.size(), 1), repeats);
  Ints spread;
  Ints own_axes;
  Ints tiled;
  for (size_t i = 0; i < rank; ++i) {
    if (counts[i] < 0) Fail("Tile: repeats must not be negative, got {}", repeats);
    if (counts[i] != 1) spread.push_back(counts[i]);
    own_axes.push_back(std::ssize(spread));
    spread.push_back(dims[i]);
    tiled.push_back(Shape{counts[i], dims[i]}.NumElements());
  }
  return plax::Reshape(plax::Broadcast(plax::Reshape(x, dims), spread, own_axes), tiled);
}

Array Repeat(const Array& x, Int count, const Axes& axis) {
  if (count < 0) Fail("Repeat: the count must not be negative, got {}", count);
  const auto [values, along] = AlongOneAxis("Repeat", x, axis);
  const Ints& dims = values.shape().Dims();
  const Array spread = plax::Broadcast(values, Inserted(dims, along + 1, count),
                                       OtherAxes(std::ssize(dims) + 1, {along + 1}));
  return plax::Reshape(spread, Replaced(dims, along, dims[along] * count));
}

Array Tril(const Array& x, Int k) {
  const Array numbers = DiagonalNumbers("Tril", x);
  return Where(numbers <= ClampDiagonal(x, k), x, false);
}

Array Triu(const Array& x, Int k) {
  const Array numbers = DiagonalNumbers("Triu", x);
  return Where(numbers >= ClampDiagonal(x, k), x, false);
}

Array Diag(const Array& x, Int k) {
  if (x.shape().Rank() == 2) return Diagonal(x, k);
  if (x.shape().Rank() != 1) Fail("Diag: expected a vector or a matrix, got {}", x.type());
  const Array row = PadAlong(x, 0, 0, std::max<int64_t>(k, 0), std::max<int64_t>(-k, 0));
  const Array matrix = Expand(row, {row.shape().Dim(0), row.shape().Dim(0)});
  return Where(DiagonalNumbers("Diag", matrix) == int64_t{k}, matrix, false);
}

Array Diagonal(const Array& x, Int k, Axis rows, Axis columns) {
  const Ints plane = ResolveAxes("Diagonal", {rows, columns}, x);
  const Ints others = OtherAxes(x.shape().Rank(), plane);
  const Array moved = plax::Transpose(x, Join(others, plane));
  const int64_t height = moved.shape().Dim(-2);
  const int64_t width = moved.shape().Dim(-1);
  k = ClampDiagonal(moved, k);
  const int64_t count = k >= 0 ? std::min(height, width - k) : std::min(height + k, width);
  const int64_t first = count == 0 ? 0 : k >= 0 ? int64_t{k} : -k * width;
  const Array flat =
      plax::Reshape(moved, Join(Pick(x.shape().Dims(), others), Ints{height * width}));
  const int64_t limit = count == 0 ? 0 : first + (count - 1) * (width + 1) + 1;
  return SliceAlong(flat, std::ssize(others), first, limit, width + 1);
}

}  // namespace tenzr
