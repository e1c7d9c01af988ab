// SPDX-License-Identifier: Apache-2.0
// Checking and promoting the operands of linalg's functions.

#include "linalg/operands.h"

#include "common/format.h"
#include "common/lists.h"
#include "ops/promotion.h"

namespace tenzr::linalg {

Ints BatchOf(const Array& x) { return Part(x.shape().Dims(), 0, x.shape().Rank() - 2); }

Array Matrices(const char* op, const Array& a) {
  if (a.shape().Rank() < 2) Fail("{}: expected matrices, got {}", op, a.type());
  return ToWideInexact(a);
}

Array SquareMatrices(const char* op, const Array& a) {
  if (a.shape().Rank() < 2 || NumRows(a) != NumColumns(a)) {
    Fail("{}: expected square matrices, got {}", op, a.type());
  }
  return ToWideInexact(a);
}

System::System(const char* op, const Array& matrices, const Array& sides)
    : is_vector(sides.shape().Rank() == 1) {
  const DType dtype = PromoteTypes(matrices.dtype(), sides.dtype());
  a = Astype(Matrices(op, matrices), Widened(InexactOf(dtype)));
  b = Astype(is_vector ? AsColumn(sides) : sides, a.dtype());
  if (b.shape().Rank() == 0 || NumRows(b) != NumRows(a)) {
    Fail("{}: for {}, b must be [{}] or [..., {}, columns], got {}", op, matrices.type(),
         NumRows(a), NumRows(a), sides.type());
  }
  Ints batch;
  try {
    batch = Shape::Broadcast(BatchOf(a), BatchOf(b)).Dims();
  } catch (const Error&) {
    Fail("{}: the batches of {} and {} do not broadcast", op, matrices.type(), sides.type());
  }
  b = Expand(b, Join(batch, Ints{NumRows(b), NumColumns(b)}));
}

}  // namespace tenzr::linalg
