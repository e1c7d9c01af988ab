// SPDX-License-Identifier: Apache-2.0
// Checking users' axes, and slicing along one.

#include "ops/axes.h"

#include "common/format.h"
#include "common/lists.h"
#include "tenzr/plax/plax.h"

namespace tenzr {

int64_t ResolveAxis(const char* op, int64_t axis, const Array& x, int64_t extra) {
  const int64_t rank = x.shape().Rank() + extra;
  if (axis < -rank || axis >= rank) Fail("{}: axis {} is out of range for {}", op, axis, x.type());
  return axis < 0 ? axis + rank : axis;
}

Ints ResolveAxes(const char* op, const Axes& axes, const Array& x, int64_t extra) {
  if (!ListOf(axes)) return Range(x.shape().Rank());
  Ints resolved;
  for (const int64_t given : *ListOf(axes)) {
    const int64_t axis = ResolveAxis(op, given, x, extra);
    if (Contains(resolved, axis))
      Fail("{}: axes {} repeat an axis of {}", op, *ListOf(axes), x.type());
    resolved.push_back(axis);
  }
  return resolved;
}

std::pair<Array, int64_t> AlongOneAxis(const char* op, const Array& x, const Axes& axes) {
  if (!ListOf(axes)) return {plax::Reshape(x, {x.shape().NumElements()}), 0};
  if (ListOf(axes)->size() != 1) Fail("{}: expected one axis or kAll, got {}", op, *ListOf(axes));
  return {x, ResolveAxis(op, ListOf(axes)->front(), x)};
}

Array SliceAlong(const Array& x, int64_t axis, int64_t start, int64_t limit, int64_t stride) {
  const Ints& dims = x.shape().Dims();
  return plax::Slice(x, Replaced(Ints(dims.size(), 0), axis, start), Replaced(dims, axis, limit),
                     Replaced(Ints(dims.size(), 1), axis, stride));
}

Array PadAlong(const Array& x, Scalar fill, int64_t axis, int64_t low, int64_t high,
               int64_t interior) {
  const Ints zeros(x.shape().Rank(), 0);
  return plax::Pad(x, Array(fill.ToTensor(x.dtype())), Replaced(zeros, axis, low),
                   Replaced(zeros, axis, high), Replaced(zeros, axis, interior));
}

}  // namespace tenzr
