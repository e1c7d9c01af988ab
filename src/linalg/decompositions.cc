// SPDX-License-Identifier: Apache-2.0
// Cholesky, QR, eigenvalue and singular value decompositions, and least squares.

#include "common/format.h"
#include "common/lists.h"
#include "linalg/operands.h"
#include "ops/promotion.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/plax/plax.h"
#include "tenzr/transforms/custom.h"

namespace tenzr::linalg {
namespace {

using detail::Arrays;

// How near the largest an element must be to count as large. Symmetry often makes the largest a
// tie that rounding would decide, and is unlikely to produce this ratio.
constexpr double kLarge = 0.7283;

Array Hermitian(const char* op, const Array& a, bool symmetrize) {
  const Array square = SquareMatrices(op, a);
  return symmetrize ? 0.5 * square + 0.5 * Adjoint(square) : square;
}

// As a row, the sign or phase of each column's first large element. Taking it out makes vectors the
// same on every back end, and their derivative that of a function.
Array Phases(const Array& vectors) {
  if (NumRows(vectors) == 0) return Sum(vectors, -2, {.keepdims = true});
  const Array sizes = Abs(plax::StopGradient(vectors));
  const Array is_large = sizes >= kLarge * Max(sizes, -2, {.keepdims = true});
  const Array first = TakeAlongAxis(vectors, ArgMax(is_large, -2, {.keepdims = true}), -2);
  return IsComplex(first.dtype()) ? first / Abs(first) : Sign(plax::StopGradient(first));
}

// The SVD without the singular values that count as 0. It has no derivative.
struct Truncated {
  Truncated(const char* op, const Array& a, const RankOptions& options) {
    // Rounding errors add up like a random walk. A bound in proportion to the size would discard
    // real singular values of a tall float32 matrix.
    const double rcond =
        options.rcond.value_or(Epsilon(a.dtype()) * std::sqrt(std::max(NumRows(a), NumColumns(a))));
    if (!(rcond >= 0)) Fail("{}: rcond must not be negative, got {}", op, rcond);
    const Arrays svd = plax::Svd(plax::StopGradient(a), {.full_matrices = false});
    const Array& s = svd[0];
    is_kept = s > rcond * s(kEllipsis, Slice{.stop = 1});
    uh = Adjoint(svd[1]);
    v_over_s = Adjoint(svd[2]) * AsRow(Where(is_kept, 1 / Where(is_kept, s, 1), 0));
  }

  Array is_kept, uh, v_over_s;
};

// Gives `inverse`, the pseudo-inverse of `a`, Golub and Pereyra's derivative. Unlike that of the
// singular vectors, it exists where singular values repeat.
Array AsPinvOf(const Array& a, const Array& inverse) {
  const auto value = [](const Arrays& x) { return Arrays{x[1]}; };
  const auto rule = [](const Arrays& x, const Arrays& dx) {
    const Array p = AsPinvOf(x[0], x[1]);
    // Products go through the short side, so that no large square matrix is made.
    const bool is_wide = NumRows(x[0]) < NumColumns(x[0]);
    const auto tall = [&](const Array& m) { return is_wide ? Adjoint(m) : m; };
    const Array m = tall(x[0]), dm = tall(dx[0]), q = tall(p);
    const Array gram = Matmul(q, Adjoint(q));
    const Array outside = Adjoint(dm) - Matmul(Matmul(Adjoint(dm), m), q);
    const Array inside = Matmul(Matmul(Adjoint(dm), Adjoint(q)), q);
    const Array change =
        Matmul(gram, outside) - Matmul(Matmul(q, dm), q) + inside - Matmul(Matmul(q, m), inside);
    return std::pair{Arrays{p}, Arrays{tall(change)}};
  };
  return detail::CallWithRule("Pinv", value, rule, {a, inverse})[0];
}

}  // namespace

Array Cholesky(const Array& a, const CholeskyOptions& options) {
  return plax::Cholesky(Hermitian("Cholesky", a, options.symmetrize), {.lower = !options.upper});
}

QrResult Qr(const Array& a, const QrOptions& options) {
  const Arrays qr =
      plax::Qr(Matrices("Qr", a), {options.full_matrices ? QrMode::kComplete : QrMode::kReduced});
  return {qr[0], qr[1]};
}

EighResult Eigh(const Array& a, const EighOptions& options) {
  const Arrays eigh = plax::Eigh(Hermitian("Eigh", a, options.symmetrize), {!options.upper});
  return {eigh[0], eigh[1] * Conj(Phases(eigh[1]))};
}

Array Eigvalsh(const Array& a, const EighOptions& options) {
  return plax::Eigh(Hermitian("Eigvalsh", a, options.symmetrize),
                    {.lower = !options.upper, .compute_vectors = false})[0];
}

SvdResult Svd(const Array& a, const SvdOptions& options) {
  const Arrays svd = plax::Svd(Matrices("Svd", a), {options.full_matrices});
  const int64_t k = svd[0].shape().Dim(-1);
  const Array phases = Phases(svd[1]);
  const Array paired = SwapAxes(Columns(phases, 0, k), -1, -2);
  return {svd[1] * Conj(phases), svd[0],
          svd[2] * PadAlong(paired, 1, a.shape().Rank() - 2, 0, NumRows(svd[2]) - k)};
}

Array Svdvals(const Array& a) {
  return plax::Svd(Matrices("Svdvals", a), {.compute_vectors = false})[0];
}

Array Pinv(const Array& a, const RankOptions& options) {
  const Array matrices = Matrices("Pinv", a);
  const Truncated svd("Pinv", matrices, options);
  return AsPinvOf(matrices, Matmul(svd.v_over_s, svd.uh));
}

Array MatrixRank(const Array& a, const RankOptions& options) {
  return Astype(
      CountNonzero(Truncated("MatrixRank", Matrices("MatrixRank", a), options).is_kept, -1),
      DType::kInt32);
}

LstsqResult Lstsq(const Array& a, const Array& b, const RankOptions& options) {
  const System system("Lstsq", a, b);
  const Truncated svd("Lstsq", system.a, options);
  // Applying one factor at a time leaves a smaller residual than the pseudo-inverse does, so that
  // supplies only the derivative.
  const Array inverse = AsPinvOf(system.a, Matmul(svd.v_over_s, svd.uh));
  const Array rough = Matmul(inverse, system.b);
  const Array x = plax::StopGradient(Matmul(svd.v_over_s, Matmul(svd.uh, system.b))) +
                  (rough - plax::StopGradient(rough));
  const Array error = system.b - Matmul(system.a, x);
  const Ints batch = BatchOf(system.b);
  const Array s = Svdvals(system.a);
  return {system.LikeB(x), system.LikeB(Sum(Real(Conj(error) * error), -2)),
          Expand(Sum(svd.is_kept, -1), batch), Expand(s, Join(batch, Ints{s.shape().Dim(-1)}))};
}

}  // namespace tenzr::linalg
