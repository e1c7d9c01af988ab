// SPDX-License-Identifier: Apache-2.0
// The parts of Eigen's decompositions that linalg lacks.

#pragma once

#include "tenzr/frontend/tree.h"

#pragma GCC visibility push(default)

namespace tenzr::detail {

// The factors of P a P^T = L D L^T with Eigen's pivots: L with D on its diagonal, the row of `a`
// for each of its rows, and the row that each step swaps with.
Arrays PivotedLdl(const Array& a);
// A zero pivot gives no part of the solution.
Array SolveByLdl(const Arrays& factors, const Array& b);
// In the least-squares sense. The unknowns past the number of equations are 0.
Array SolveByQr(const Array& a, const Array& b);

// These two are smooth where singular values or eigenvalues repeat, though the vectors are not.
// The rotation R for which R^T a is symmetric, and the square root of a symmetric matrix.
Array NearestRotation(const Array& a);
Array SymmetricRoot(const Array& a);

// Throws, naming the member, unless they are known while tracing.
std::vector<int> KnownIntegers(const char* member, const Array& integers);

}  // namespace tenzr::detail

#pragma GCC visibility pop
