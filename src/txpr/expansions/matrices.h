// SPDX-License-Identifier: Apache-2.0
// Batches of matrices, [batch, rows, columns], and their factorisations as loops.
#pragma once

#include "txpr/expansions/value.h"

namespace tenzr::expansions {

inline constexpr int64_t kDown = 1, kAcross = 2;

// x as a batch of matrices, where its last `rank` axes are a matrix (2) or a row (1).
Value AsMatrices(const Value& x, int64_t rank = 2);

// With 1 in place of 0, to divide by.
Value NonZero(const Value& x);
// Of each matrix.
Value Largest(const Value& x);
// 0, 1, ... along one axis of x, with size 1 along the others.
Value Positions(const Value& x, int64_t axis);
// Matrices of this size with ones on the diagonal, as many as in x and of its type.
Value Identity(const Value& x, int64_t rows, int64_t columns);
// The rows or columns at a row of positions.
Value Take(const Value& x, int64_t axis, const Value& positions);
Value Transpose(const Value& x);
Value Adjoint(const Value& x);
// As a row.
Value Diagonal(const Value& x);

// These give their primitive's results, with vectors as rows or columns. `a` is not empty.
Values Qr(const Value& a, QrMode mode);
Values Eigh(const Value& a, const EighAttrs& attrs);
Values Svd(const Value& a, const SvdAttrs& attrs);

// The solution x of A x = b, and whether each A is singular. The diagonals are rows of one length;
// the first element of `lower` and the last of `upper` are ignored. `b` is not empty.
Values SolveTridiagonal(const Value& lower, const Value& diagonal, const Value& upper,
                        const Value& b);

// The first `count` columns of the Q that the raw results of qr stand for.
Value HouseholderProduct(const Value& packed, const Value& scales, int64_t count);
// That whole product, or its adjoint, times x.
Value Reflected(const Value& packed, const Value& scales, const Value& x, bool by_adjoint);

}  // namespace tenzr::expansions
