// SPDX-License-Identifier: Apache-2.0
// Solves and inverses, through LU factors.

#include "common/lists.h"
#include "linalg/factors.h"
#include "ops/promotion.h"
#include "tenzr/ops/products.h"
#include "tenzr/transforms/custom.h"

// The derivatives have rules of their own, since those of the factors cost more than the solve.
namespace tenzr::linalg {
namespace {

using detail::Arrays;

// x with the batch of `like`.
Array WithBatchOf(const Array& like, const Array& x) {
  return Expand(x, Join(BatchOf(like), Ints{NumRows(x), NumColumns(x)}));
}

}  // namespace

// One matrix takes a whole batch of right-hand sides as columns, and so is not copied.
Array Substitute(const Array& a, const Array& b, const TriangularSolveAttrs& attrs) {
  if (a.shape().Rank() > 2 || b.shape().Rank() == 2 || NumRows(b) == 0) {
    return plax::TriangularSolve(WithBatchOf(b, a), b, attrs);
  }
  const Array moved = MoveAxis(b, -2, 0);
  const Array x = plax::TriangularSolve(a, Reshape(moved, {NumRows(b), -1}), attrs);
  return MoveAxis(plax::Reshape(x, moved.shape()), 0, -2);
}

Factors::Factors(const Array& a) {
  const Arrays results = plax::Lu(a);
  packed = results[0];
  pivots = results[1];
  permutation = results[2];
}

Array Factors::Solve(const Array& b) const {
  const Array permuted = TakeAlongAxis(b, WithBatchOf(b, AsColumn(permutation)), -2);
  return Substitute(packed, Substitute(packed, permuted, {.unit_diagonal = true}),
                    {.lower = false});
}

Array Factors::Inverse() const {
  return Solve(WithBatchOf(packed, Array::Eye(NumRows(packed), packed.dtype())));
}

Array Factors::SignedDiagonal() const {
  const Array diagonal = MainDiagonal(packed);
  return Where(pivots == Array::Arange(NumRows(packed)), diagonal, -diagonal);
}

Array Solve(const Array& a, const Array& b) {
  SquareMatrices("Solve", a);
  const System system("Solve", a, b);
  const auto value = [](const Arrays& x) { return Arrays{Factors(x[0]).Solve(x[1])}; };
  const auto rule = [](const Arrays& x, const Arrays& dx) {
    const Factors lu(x[0]);
    const Array y = lu.Solve(x[1]);
    return std::pair{Arrays{y}, Arrays{lu.Solve(dx[1] - Matmul(dx[0], y))}};
  };
  return system.LikeB(
      detail::CallWithRule("Solve", value, rule, {system.a, system.b}, /*is_shortcut=*/true)[0]);
}

Array SolveTriangular(const Array& a, const Array& b, const SolveTriangularOptions& options) {
  SquareMatrices("SolveTriangular", a);
  const System system("SolveTriangular", a, b);
  return system.LikeB(Substitute(options.conjugate ? Conj(system.a) : system.a, system.b,
                                 {.lower = options.lower,
                                  .unit_diagonal = options.unit_diagonal,
                                  .transpose = options.transpose}));
}

Array CholeskySolve(const Array& lower, const Array& b) {
  SquareMatrices("CholeskySolve", lower);
  const System system("CholeskySolve", lower, b);
  return system.LikeB(
      Substitute(Conj(system.a), Substitute(system.a, system.b, {}), {.transpose = true}));
}

Array MatrixPower(const Array& a, Int power) {
  const Array matrices = SquareMatrices("MatrixPower", a);
  if (power == 0) return BroadcastTo(Array::Eye(NumRows(a), a.dtype()), a.shape());
  std::optional<Array> product;
  Array square = power < 0 ? Inv(matrices) : a;
  for (int64_t rest = power; rest != 0; rest /= 2) {
    if (rest % 2 != 0) product = product ? Matmul(*product, square) : square;
    if (rest / 2 != 0) square = Matmul(square, square);
  }
  return product.value();
}

Array Inv(const Array& a) {
  const auto value = [](const Arrays& x) { return Arrays{Factors(x[0]).Inverse()}; };
  const auto rule = [](const Arrays& x, const Arrays& dx) {
    const Array y = Inv(x[0]);
    return std::pair{Arrays{y}, Arrays{-Matmul(Matmul(y, dx[0]), y)}};
  };
  return detail::CallWithRule("Inv", value, rule, {SquareMatrices("Inv", a)},
                              /*is_shortcut=*/true)[0];
}

}  // namespace tenzr::linalg
