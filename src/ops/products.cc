// SPDX-License-Identifier: Apache-2.0
// Products of two arrays.

#include "tenzr/ops/products.h"

#include "common/format.h"
#include "common/lists.h"
#include "ops/axes.h"
#include "ops/promotion.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr {
namespace {

Array Contract(const Array& a, const Array& b, const DotAttrs& attrs) {
  const DType dtype = ResultDType(a, b);
  return plax::DotGeneral(plax::Convert(a, dtype), plax::Convert(b, dtype), attrs);
}

// The axis of `b` that meets the last of `a`.
int64_t InnerAxis(const char* op, const Array& a, const Array& b) {
  const int64_t axis = std::max<int64_t>(b.shape().Rank() - 2, 0);
  if (a.shape().Dim(-1) != b.shape().Dim(axis))
    Fail("{}: inner sizes differ: {} and {}", op, a.type(), b.type());
  return axis;
}

}  // namespace

Array Matmul(const Array& a, const Array& b) {
  const int64_t a_rank = a.shape().Rank();
  const int64_t b_rank = b.shape().Rank();
  if (a_rank == 0 || b_rank == 0) {
    Fail("Matmul: each operand needs an axis, got {} and {}; scale with *", a.type(), b.type());
  }
  const int64_t inner = InnerAxis("Matmul", a, b);
  if (a_rank <= 2 || b_rank <= 2) {
    // One side has no batch, so nothing has to be copied for each matrix of the other.
    const Array product = Contract(a, b, {{a_rank - 1}, {inner}});
    return a_rank == 2 && b_rank > 2 ? MoveAxis(product, 0, -2) : product;
  }
  const Ints& left = a.shape().Dims();
  const Ints& right = b.shape().Dims();
  Ints batch;
  try {
    batch = Shape::Broadcast(Part(left, 0, a_rank - 2), Part(right, 0, b_rank - 2)).Dims();
  } catch (const Error&) {
    Fail("Matmul: batch sizes do not broadcast: {} and {}", a.type(), b.type());
  }
  const int64_t count = std::ssize(batch);
  return Contract(Expand(a, Join(batch, Part(left, a_rank - 2))),
                  Expand(b, Join(batch, Part(right, b_rank - 2))),
                  {{count + 1}, {count}, Range(count), Range(count)});
}

Array MatmulAs(DType dtype, const Array& a, const Array& b) {
  if (PromoteTypes(PromoteTypes(a.dtype(), dtype), b.dtype()) != dtype) {
    Fail("MatmulAs: {} cannot hold the values of {} and {}; convert them with Astype", dtype,
         a.type(), b.type());
  }
  return Matmul(plax::Convert(a, dtype), plax::Convert(b, dtype));
}

Array Dot(const Array& a, const Array& b) {
  if (a.shape().Rank() == 0 || b.shape().Rank() == 0) return a * b;
  return Contract(a, b, {{a.shape().Rank() - 1}, {InnerAxis("Dot", a, b)}});
}

Array Tensordot(const Array& a, const Array& b, const IntList& a_axes, const IntList& b_axes) {
  const Ints left = ResolveAxes("Tensordot", a_axes, a);
  const Ints right = ResolveAxes("Tensordot", b_axes, b);
  if (Pick(a.shape().Dims(), left) != Pick(b.shape().Dims(), right)) {
    Fail("Tensordot: axes {} of {} and {} of {} differ in size", left, a.type(), right, b.type());
  }
  return Contract(a, b, {left, right});
}

Array Vecdot(const Array& a, const Array& b, Int axis) {
  const Array row = MoveAxis(a, ResolveAxis("Vecdot", axis, a), -1),
              column = MoveAxis(b, ResolveAxis("Vecdot", axis, b), -1);
  if (row.shape().Dim(-1) != column.shape().Dim(-1))
    Fail("Vecdot: sizes differ along axis {}: {} and {}", axis, a.type(), b.type());
  return Sum(Conj(row) * column, -1);
}

Array Outer(const Array& a, const Array& b) { return ExpandDims(Flatten(a), 1) * Flatten(b); }

Array Cross(const Array& a, const Array& b) {
  for (const Shape& shape : {a.shape(), b.shape()}) {
    if (shape.Rank() == 0 || shape.Dim(-1) != 3) {
      Fail("Cross: expected a last axis of size 3, got {} and {}", a.type(), b.type());
    }
  }
  CommonShape("Cross", a.type(), b.type());
  const std::vector<Array> u = Unstack(a, -1);
  const std::vector<Array> v = Unstack(b, -1);
  return Stack({u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]},
               -1);
}

Array Kron(const Array& a, const Array& b) {
  const int64_t rank = std::max(a.shape().Rank(), b.shape().Rank());
  const Ints left = Join(Ints(rank - a.shape().Rank(), 1), a.shape().Dims());
  const Ints right = Join(Ints(rank - b.shape().Rank(), 1), b.shape().Dims());
  Ints outer, inner, merged;
  for (int64_t i = 0; i < rank; ++i) {
    outer.insert(outer.end(), {left[i], 1});
    inner.insert(inner.end(), {1, right[i]});
    merged.push_back(Shape{left[i], right[i]}.NumElements());
  }
  return plax::Reshape(plax::Reshape(a, outer) * plax::Reshape(b, inner), merged);
}

}  // namespace tenzr
