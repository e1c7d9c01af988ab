// SPDX-License-Identifier: Apache-2.0
// NumPy's linear algebra, on batches of real or complex matrices.
#pragma once

#include "tenzr/frontend/tree.h"
#include "tenzr/ops/axes.h"

#pragma GCC visibility push(default)

// Matrices lie along the last two axes; the others are a batch, and broadcast between operands.
// Integers and 16-bit floats give float32 (float64 for 64-bit integers). A wrong shape is an error,
// but wrong values never are: a singular, indefinite or non-finite matrix gives NaN or inf.
namespace tenzr::linalg {

struct CholeskyOptions {
  bool upper = false;      // Gives L^H instead.
  bool symmetrize = true;  // Factors (a + a^H) / 2. If false, only the factor's triangle is read.
};
// The lower triangular L of a = L L^H; NaN unless `a` is positive definite.
Array Cholesky(const Array& a, const CholeskyOptions& options = {});

// The x of a x = b. `b` is one vector if its rank is 1, and otherwise matrices.
Array Solve(const Array& a, const Array& b);

struct SolveTriangularOptions {
  bool lower = false;          // The triangle of `a` that is read.
  bool transpose = false;      // Solves with a^T,
  bool conjugate = false;      // or with conj(a), or given both with a^H.
  bool unit_diagonal = false;  // Takes the diagonal for ones.
};
// Solve for a triangular `a`.
Array SolveTriangular(const Array& a, const Array& b, const SolveTriangularOptions& options = {});

// Solve for a = L L^H, given the L of Cholesky. Only its lower triangle is read.
Array CholeskySolve(const Array& lower, const Array& b);

// Solve for a tridiagonal matrix, with partial pivoting. Row i holds lower[i], diagonal[i] and
// upper[i], which are vectors of one length; lower[0] and the last of `upper` are not read.
Array SolveTridiagonal(const Array& lower, const Array& diagonal, const Array& upper,
                       const Array& b);

// The matrix exponential.
Array Expm(const Array& a);

Array Inv(const Array& a);
// By repeated squaring, of the inverse if the power is negative. Integers stay so otherwise.
Array MatrixPower(const Array& a, Int power);

// Its products are scaled to stay in range. It has two derivatives at singular matrices too.
Array Det(const Array& a);

struct SlogdetResult {
  Array sign;       // Of size 1, or 0 for a singular matrix.
  Array logabsdet;  // Real.
  TENZR_FIELDS(sign, logabsdet);
};
// The determinant as sign * exp(logabsdet), which does not overflow.
SlogdetResult Slogdet(const Array& a);

struct QrOptions {
  bool full_matrices = false;  // Q is m by m and R m by n: NumPy's mode "complete".
};
struct QrResult {
  Array q;  // m by k for k = min(m, n), with orthonormal columns.
  Array r;  // k by n, upper triangular.
  TENZR_FIELDS(q, r);
};
// a = q r, with LAPACK's signs. The derivative is NaN unless the first k columns are independent.
QrResult Qr(const Array& a, const QrOptions& options = {});

struct EighOptions {
  bool upper = false;      // The triangle that is read if `symmetrize` is false.
  bool symmetrize = true;  // Decomposes (a + a^H) / 2.
};
struct EighResult {
  Array eigenvalues;   // Real and ascending.
  Array eigenvectors;  // As columns. The first large element of each is real and positive.
  TENZR_FIELDS(eigenvalues, eigenvectors);
};
// Of a symmetric or Hermitian matrix. A vector's derivative is NaN if its value is repeated, to
// within rounding.
EighResult Eigh(const Array& a, const EighOptions& options = {});
// The values alone, which is faster.
Array Eigvalsh(const Array& a, const EighOptions& options = {});

// The complex eigenvalues of any square matrix, in no set order, and its eigenvectors as columns of
// unit length. It needs LAPACK, so it is an error on XLA and in an exported library. The derivative
// of a value is NaN if the matrix is defective there, and that of a vector if its value is
// repeated.
std::pair<Array, Array> Eig(const Array& a);
Array Eigvals(const Array& a);

struct SvdOptions {
  bool full_matrices = true;  // If false, u is m by k and vh is k by n, for k = min(m, n).
};
struct SvdResult {
  Array u;  // m by m. The first large element of each column is real and positive.
  Array s;  // k of them, real and descending.
  Array vh;
  TENZR_FIELDS(u, s, vh);
};
// a = u diag(s) vh. A vector's derivative is NaN if its value is repeated, to within rounding, and
// may be if it is 0. Vectors past the first k are any basis of what is left, so only a function of
// their span has a derivative.
SvdResult Svd(const Array& a, const SvdOptions& options = {});
// The values alone, which is faster.
Array Svdvals(const Array& a);

struct RankOptions {
  // Singular values up to this fraction of the largest count as 0. The default is the type's
  // epsilon times the square root of max(m, n).
  std::optional<double> rcond = std::nullopt;
};
// The pseudo-inverse. Its derivative, and Lstsq's, is that among matrices of the same rank.
Array Pinv(const Array& a, const RankOptions& options = {});

// As int32.
Array MatrixRank(const Array& a, const RankOptions& options = {});

struct LstsqResult {
  Array solution;
  Array residuals;  // The squared length of each column of b - a x, whatever the rank.
  Array rank;       // int32.
  Array singular_values;
  TENZR_FIELDS(solution, residuals, rank, singular_values);
};
// The shortest x that minimises |b - a x|. `b` is as for Solve. Each result has the batch of both.
LstsqResult Lstsq(const Array& a, const Array& b, const RankOptions& options = {});

struct NormOptions {
  // For vectors any p, INFINITY included; 0 counts the elements that are not 0. For matrices 1, 2,
  // INFINITY or their negatives. The default is the root of the sum of squares, over any axes.
  std::optional<double> ord = std::nullopt;
  bool nuclear = false;  // For matrices: the sum of the singular values, NumPy's "nuc".
  bool keepdims = false;
};
// Of vectors along one axis, or of matrices along two. It is real, and keeps a 16-bit type. At 0
// its gradient is 0, and its higher derivatives are NaN.
Array Norm(const Array& x, const Axes& axes = kAll, const NormOptions& options = {});

// The sum of diagonal `k`, which lies above the main one if positive. Types are as for Sum.
Array Trace(const Array& a, Int k = 0);

}  // namespace tenzr::linalg

#pragma GCC visibility pop
