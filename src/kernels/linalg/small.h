// SPDX-License-Identifier: Apache-2.0
// Plain loops in place of LAPACK's routines, for matrices too small to repay its overheads.
#pragma once

// Matrices are dense and column-major, of double or std::complex<double>. Results are laid out as
// LAPACK's, from the routine that is named.

#include <cstdint>

namespace tenzr::kernels::small {

// The most elements for which these loops are faster. LAPACK takes up to twice their time for a 3
// by 3 matrix, and its QR steps are not vectorised.
inline constexpr int64_t kMaxElements = 12 * 12;
inline constexpr int64_t kMaxSolveWork = 1024;  // The side of the triangle times the unknowns.
inline constexpr int64_t kMaxSpectralSide = 48;
inline constexpr int64_t kMaxSpectralElements = kMaxSpectralSide * kMaxSpectralSide;
inline constexpr int64_t kMaxComplexSpectralElements = 20 * 20;

template <class T>
struct Loops {
  // potrf. False if the matrix is not positive definite.
  static bool Cholesky(bool lower, int64_t n, T* a);
  // trsv: x = op(a)^-1 x, where the elements of x are `stride` apart.
  static void Solve(bool lower, bool transposes, bool conjugates, bool unit_diagonal, int64_t n,
                    const T* a, T* x, int64_t stride);
  // getrf.
  static void Lu(int64_t m, int64_t n, T* a, int32_t* pivots);
  // geqrf.
  static void Qr(int64_t m, int64_t n, T* a, T* scales);
  // orgqr: replaces k reflections by the first n columns of their product.
  static void FormQ(int64_t m, int64_t n, int64_t k, T* a, const T* scales);

  // These two take a finite matrix whose largest element is about 1, and return whether they
  // converged. `work` has room for 3 n^2 + m elements.

  // syev, from the lower triangle.
  static bool Eigh(bool has_vectors, int64_t n, T* a, double* values, T* work);
  // gesvd, for m >= n. `u` gets `width` columns; if that is 0, there are no vectors.
  static bool Svd(int64_t m, int64_t n, T* a, double* values, int64_t width, T* u, T* vh, T* work);
};

}  // namespace tenzr::kernels::small
