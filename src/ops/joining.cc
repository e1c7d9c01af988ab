// SPDX-License-Identifier: Apache-2.0
// The functions that join, cut and pad arrays.

#include "common/format.h"
#include "common/lists.h"
#include "ops/axes.h"
#include "ops/promotion.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr {
namespace {

using Arrays = std::vector<Array>;

// The `count` elements that continue x past the end of an axis.
Array Continuation(const Array& x, int64_t axis, int64_t count, PadMode mode) {
  const int64_t size = x.shape().Dim(axis);
  Array period = mode == PadMode::kWrap ? x : SliceAlong(x, axis, size - 1, size);
  if (mode == PadMode::kReflect && size > 1) {
    period = Concatenate(
        {Flip(SliceAlong(x, axis, 0, size - 1), axis), SliceAlong(x, axis, 1, size)}, axis);
  }
  const int64_t length = period.shape().Dim(axis);
  const Ints repeats = Replaced(Ints(x.shape().Rank(), 1), axis, (count - 1) / length + 1);
  return SliceAlong(Tile(period, repeats), axis, 0, count);
}

// A broadcast can be long enough that the list of its parts would fill the memory.
void ExpectFewParts(const char* op, const Array& x, int64_t count) {
  constexpr int64_t kMaxParts = 1 << 24;
  if (count > kMaxParts) Fail("{}: {} parts of {} are more than 2^24", op, count, x.type());
}

}  // namespace

Array Concatenate(const ArrayList& arrays, Axis axis) {
  const Arrays parts = Promote("Concatenate", arrays);
  const int64_t along = ResolveAxis("Concatenate", axis, parts[0]);
  const Ints& first = parts[0].shape().Dims();
  for (const Array& array : arrays) {
    const Ints& dims = array.shape().Dims();
    if (dims.size() != first.size() || Replaced(dims, along, first[along]) != first) {
      Fail("Concatenate: shapes differ outside axis {}: {} and {}", along, arrays[0].type(),
           array.type());
    }
  }
  return parts.size() == 1 ? parts[0] : plax::Concatenate(parts, along);
}

Array Stack(const ArrayList& arrays, Axis axis) {
  Arrays parts = Promote("Stack", arrays);
  const int64_t along = ResolveAxis("Stack", axis, parts[0], 1);
  const Shape shape = Inserted(parts[0].shape().Dims(), along, 1);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (arrays[i].shape() != arrays[0].shape()) {
      Fail("Stack: shapes differ: {} and {}", arrays[0].type(), arrays[i].type());
    }
    parts[i] = plax::Reshape(parts[i], shape);
  }
  return Concatenate(parts, along);
}

Arrays Unstack(const Array& x, Axis axis) {
  const int64_t along = ResolveAxis("Unstack", axis, x);
  ExpectFewParts("Unstack", x, x.shape().Dim(along));
  Arrays parts;
  for (int64_t i = 0; i < x.shape().Dim(along); ++i)
    parts.push_back(Squeeze(SliceAlong(x, along, i, i + 1), along));
  return parts;
}

Arrays detail::SplitEvenly(const Array& x, int64_t count, int64_t axis) {
  const int64_t size = x.shape().Dim(ResolveAxis("Split", axis, x));
  if (count < 1 || size % count != 0) {
    Fail("Split: axis {} of {} does not divide into {} equal parts", axis, x.type(), count);
  }
  ExpectFewParts("Split", x, count);
  Ints positions = Range(1, count);
  for (int64_t& position : positions) position *= size / count;
  return Split(x, positions, axis);
}

Arrays Split(const Array& x, const IntList& positions, Axis axis) {
  const int64_t along = ResolveAxis("Split", axis, x);
  const int64_t size = x.shape().Dim(along);
  Arrays parts;
  int64_t start = 0;
  for (const int64_t given : Join<int64_t>(positions, Ints{size})) {
    const int64_t position = given < 0 ? given + size : given;
    if (position < start || position > size) {
      Fail("Split: positions {} must ascend within axis {} of {}", positions, along, x.type());
    }
    parts.push_back(SliceAlong(x, along, std::exchange(start, position), position));
  }
  return parts;
}

Array Diff(const Array& x, Int order, Axis axis) {
  if (order < 0) Fail("Diff: the order must not be negative, got {}", order);
  const int64_t along = ResolveAxis("Diff", axis, x);
  Array result = x;
  for (int64_t left = order, size = x.shape().Dim(along); left > 0 && size > 0; --left, --size) {
    const Array later = SliceAlong(result, along, 1, size);
    const Array earlier = SliceAlong(result, along, 0, size - 1);
    result = x.dtype() == DType::kBool ? later != earlier : later - earlier;
  }
  return result;
}

Arrays Meshgrid(const ArrayList& vectors, const MeshgridOptions& options) {
  Ints axes = Range(std::ssize(vectors));
  if (!options.matrix_indexing && axes.size() > 1) std::swap(axes[0], axes[1]);
  Ints dims;
  for (const Array& vector : vectors) {
    if (vector.shape().Rank() != 1) Fail("Meshgrid: expected vectors, got {}", vector.type());
    dims.push_back(vector.shape().Dim(0));
  }
  Arrays grids;
  for (size_t i = 0; i < axes.size(); ++i)
    grids.push_back(plax::Broadcast(vectors[i], Pick(dims, axes), {axes[i]}));
  return grids;
}

Array Pad(const Array& x, const IntPairs& widths, const PadOptions& options) {
  const int64_t rank = x.shape().Rank();
  if (widths.size() != 1 && widths.size() != rank) {
    Fail("Pad: expected one pair of widths or one for each axis of {}, got {}", x.type(),
         widths.size());
  }
  Ints low;
  Ints high;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const auto [before, after] = widths[widths.size() == 1 ? 0 : axis];
    if (before < 0 || after < 0)
      Fail("Pad: widths must not be negative, got {} and {}; plax::Pad can cut", before, after);
    low.push_back(before);
    high.push_back(after);
  }
  if (options.mode == PadMode::kConstant)
    return plax::Pad(x, ToArray(options.value, x.dtype()), low, high);
  Array padded = x;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (low[axis] == 0 && high[axis] == 0) continue;
    if (x.shape().Dim(axis) == 0)
      Fail("Pad: axis {} of {} is empty, so only kConstant can pad it", axis, x.type());
    const Array before =
        Flip(Continuation(Flip(padded, axis), axis, low[axis], options.mode), axis);
    padded =
        Concatenate({before, padded, Continuation(padded, axis, high[axis], options.mode)}, axis);
  }
  return padded;
}

Array Pad(const Array& x, Int width, const PadOptions& options) {
  return Pad(x, {{width, width}}, options);
}

}  // namespace tenzr
