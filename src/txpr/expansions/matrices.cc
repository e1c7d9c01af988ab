// SPDX-License-Identifier: Apache-2.0
// Operations on batches of matrices.

#include "txpr/expansions/matrices.h"

#include "common/lists.h"

namespace tenzr::expansions {

Value AsMatrices(const Value& x, int64_t rank) {
  return x.Reshaped(
      {Product(Part(x.dims(), 0, x.rank() - rank)), rank == 2 ? x.rows() : 1, x.columns()});
}

Value NonZero(const Value& x) { return Where(Equal(x, 0), 1, x); }

Value Largest(const Value& x) { return Reduce(Combiner::kMax, x, {kDown, kAcross}); }

Value Positions(const Value& x, int64_t axis) {
  return x.Iota(Replaced({1, 1, 1}, axis, x.dims()[axis]), axis, DType::kInt32);
}

Value Identity(const Value& x, int64_t rows, int64_t columns) {
  const Value zeros = x.Constant(0, x.dtype()).BroadcastTo({x.dims()[0], rows, columns});
  return Where(Equal(Positions(zeros, kDown), Positions(zeros, kAcross)), 1, zeros);
}

Value Take(const Value& x, int64_t axis, const Value& positions) {
  return Apply(OpCode::kGather, {x, positions.Reshaped({positions.columns(), 1})},
               GatherAttrs{{OtherAxes(3, {axis}), {axis}, {axis}}, Replaced(x.dims(), axis, 1)});
}

Value Transpose(const Value& x) { return x.Transposed({0, 2, 1}); }

Value Adjoint(const Value& x) { return Conj(Transpose(x)); }

Value Diagonal(const Value& x) {
  return Sum(Where(Equal(Positions(x, kDown), Positions(x, kAcross)), x, 0), kDown);
}

}  // namespace tenzr::expansions
