// SPDX-License-Identifier: Apache-2.0
// Solves, inverses and determinants, through LU factors.

#include "common/lists.h"
#include "linalg/operands.h"
#include "ops/promotion.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/plax/plax.h"
#include "tenzr/transforms/custom.h"

// The derivatives have rules of their own, since those of the factors cost more than the solve.
namespace tenzr::linalg {
namespace {

using detail::Arrays;

// x with the batch of `like`.
Array WithBatchOf(const Array& like, const Array& x) {
  return Expand(x, Join(BatchOf(like), Ints{NumRows(x), NumColumns(x)}));
}

// One matrix takes a whole batch of right-hand sides as columns, and so is not copied.
Array Substitute(const Array& a, const Array& b, const TriangularSolveAttrs& attrs) {
  if (a.shape().Rank() > 2 || b.shape().Rank() == 2 || NumRows(b) == 0) {
    return plax::TriangularSolve(WithBatchOf(b, a), b, attrs);
  }
  const Array moved = MoveAxis(b, -2, 0);
  const Array x = plax::TriangularSolve(a, Reshape(moved, {NumRows(b), -1}), attrs);
  return MoveAxis(plax::Reshape(x, moved.shape()), 0, -2);
}

// a[permutation] = L U.
struct Factors {
  explicit Factors(const Array& a) {
    const Arrays results = plax::Lu(a);
    packed = results[0];
    pivots = results[1];
    permutation = results[2];
  }

  Array Solve(const Array& b) const {
    const Array permuted = TakeAlongAxis(b, WithBatchOf(b, AsColumn(permutation)), -2);
    return Substitute(packed, Substitute(packed, permuted, {.unit_diagonal = true}),
                      {.lower = false});
  }

  Array Inverse() const {
    return Solve(WithBatchOf(packed, Array::Eye(NumRows(packed), packed.dtype())));
  }

  // The diagonal of U, negated for each swap of rows: its product is the determinant.
  Array SignedDiagonal() const {
    const Array diagonal = MainDiagonal(packed);
    return Where(pivots == Array::Arange(NumRows(packed)), diagonal, -diagonal);
  }

  SlogdetResult Slogdet() const {
    const Array diagonal = SignedDiagonal();
    const Array is_singular = Any(diagonal == 0, -1);
    return {Where(is_singular, 0, Prod(Sign(diagonal), -1)),
            Where(is_singular, -INFINITY, Sum(Log(Abs(diagonal)), -1))};
  }

  // The plain product is the more exact, unless it leaves the type's range on the way. Where it
  // may have lost digits as a subnormal number, it must agree with the logarithms to their
  // accuracy.
  Array Det() const {
    const Array diagonal = SignedDiagonal();
    const Array product = Prod(diagonal, -1);
    const auto [sign, logabsdet] = Slogdet();
    const Array by_logs = sign * Exp(logabsdet);
    const Array logs = Log(Abs(plax::StopGradient(diagonal)));
    const Array stays_normal = Sum(Minimum(logs, 0), -1) > std::log(SmallestNormal(logs.dtype()));
    const Array accuracy = 2 * Epsilon(logs.dtype()) * Sum(Abs(logs) + 1, -1);
    const Array agrees =
        Abs(plax::StopGradient(product) / plax::StopGradient(by_logs) - 1) <= accuracy;
    return Where(IsFinite(product) & (product != 0) & (stays_normal | agrees), product, by_logs);
  }

  Array packed, pivots, permutation;
};

// det(a) a^-1, which stays finite as `a` turns singular. So a zero pivot can give way to one that
// is a rounding error beside every other. Where that is very small, U is scaled up to keep it
// normal, the inverse is scaled down to keep it finite, and the determinant makes up for both.
Array Adjugate(const Array& a) {
  Factors lu(a);
  const double epsilon = Epsilon(a.dtype()), small = std::sqrt(SmallestNormal(a.dtype()));
  const auto per_matrix = [](const Array& x) { return ExpandDims(x, {-2, -1}); };
  const Array largest = Max(Abs(plax::StopGradient(a)), {-2, -1}, {.keepdims = true});
  const Array sizes = Abs(plax::StopGradient(lu.packed));
  const Array is_zero = OnDiagonal(a) & (sizes == 0);
  const Array least =
      Min(Where(OnDiagonal(a) & (sizes > 0), sizes, largest), {-2, -1}, {.keepdims = true});
  const Array scales = Any(is_zero & (least < small / epsilon), {-2, -1});
  const Array tiny = Where(largest == 0, 1, Where(per_matrix(scales), least, least * epsilon));
  lu.packed = Where(per_matrix(scales), Tril(lu.packed, -1) + Triu(lu.packed) / epsilon, lu.packed);
  lu.packed += Where(is_zero, tiny, 0);
  const Array identity = Array::Eye(NumRows(a), a.dtype());
  const Array inverse = lu.Solve(Where(per_matrix(scales), small * identity, identity));
  const double shift = static_cast<double>(NumRows(a) - 1) * std::log(epsilon) - std::log(small);
  const auto [sign, of_scaled] = lu.Slogdet();
  const Array logabsdet = Where(scales, of_scaled + shift, of_scaled);
  // A determinant near the ends of the type's range multiplies as two roots, one at a time.
  const Array fits =
      (!scales) & (Abs(logabsdet) < 0.95 * std::log(LargestFinite(logabsdet.dtype())));
  const Array root = Exp(Where(fits, 0, logabsdet / 2));
  const Array first = per_matrix(Where(fits, lu.Det(), sign * root));
  return Where(largest == 0, 0, first) * inverse * per_matrix(root);
}

Array TraceOfProduct(const Array& a, const Array& b) {
  return Sum(SwapAxes(a, -1, -2) * b, {-2, -1});
}

// One step of elimination with partial pivoting, which spares a 3 by 3 polynomial the cancellation
// of what the rows have in common. Subtracting any multiple of a row leaves the determinant as it
// is, so the multipliers count as constants, and every derivative stays exact.
Array WithFirstColumnEliminated(const Array& a) {
  const Array column = Columns(plax::StopGradient(a), 0, 1), sizes = Abs(column);
  const auto beats = [&](int i, int j) { return Rows(sizes, i, i + 1) >= Rows(sizes, j, j + 1); };
  const auto choose = [&](const Array& rows) {
    return Where(beats(0, 1) & beats(0, 2), Rows(rows, 0, 1),
                 Where(beats(1, 2), Rows(rows, 1, 2), Rows(rows, 2, 3)));
  };
  const Array positions = AsColumn(Array::Arange(3)), pivot = choose(column);
  const Array is_usable = (pivot != 0) & IsFinite(pivot);
  const Array multipliers = column / Where(is_usable, pivot, 1);
  const Array changes = is_usable & (positions != choose(positions)) & (column != 0);
  return Where(changes, a - multipliers * choose(a), a);
}

// Up to 3 by 3. A polynomial fuses with its neighbours, and has every derivative everywhere.
Array SmallDet(const Array& matrices) {
  if (NumRows(matrices) <= 1) return Prod(MainDiagonal(matrices), -1);
  const Array a = NumRows(matrices) == 3 ? WithFirstColumnEliminated(matrices) : matrices;
  const auto at = [&](int i, int j) { return a(kEllipsis, i, j); };
  // Of rows i and j, and the last two columns.
  const auto minor = [&](int i, int j) { return at(i, -2) * at(j, -1) - at(i, -1) * at(j, -2); };
  if (NumRows(a) == 2) return minor(0, 1);
  return at(0, 0) * minor(1, 2) - at(1, 0) * minor(0, 2) + at(2, 0) * minor(0, 1);
}

}  // namespace

Array Solve(const Array& a, const Array& b) {
  SquareMatrices("Solve", a);
  const System system("Solve", a, b);
  const auto value = [](const Arrays& x) { return Arrays{Factors(x[0]).Solve(x[1])}; };
  const auto rule = [](const Arrays& x, const Arrays& dx) {
    const Factors lu(x[0]);
    const Array y = lu.Solve(x[1]);
    return std::pair{Arrays{y}, Arrays{lu.Solve(dx[1] - Matmul(dx[0], y))}};
  };
  return system.LikeB(detail::CallWithRule("Solve", value, rule, {system.a, system.b})[0]);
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

Array Inv(const Array& a) {
  const auto value = [](const Arrays& x) { return Arrays{Factors(x[0]).Inverse()}; };
  const auto rule = [](const Arrays& x, const Arrays& dx) {
    const Array y = Inv(x[0]);
    return std::pair{Arrays{y}, Arrays{-Matmul(Matmul(y, dx[0]), y)}};
  };
  return detail::CallWithRule("Inv", value, rule, {SquareMatrices("Inv", a)})[0];
}

Array Det(const Array& a) {
  const Array square = SquareMatrices("Det", a);
  if (NumRows(square) <= 3) return SmallDet(square);
  const auto value = [](const Arrays& x) { return Arrays{Factors(x[0]).Det()}; };
  const auto rule = [](const Arrays& x, const Arrays& dx) {
    return std::pair{Arrays{Det(x[0])}, Arrays{TraceOfProduct(Adjugate(x[0]), dx[0])}};
  };
  return detail::CallWithRule("Det", value, rule, {square})[0];
}

SlogdetResult Slogdet(const Array& a) {
  const auto value = [](const Arrays& x) { return TreeLeaves(Factors(x[0]).Slogdet()); };
  const auto rule = [](const Arrays& x, const Arrays& dx) {
    const auto [sign, logabsdet] = Slogdet(x[0]);
    const Array change = TraceOfProduct(Inv(x[0]), dx[0]);
    const Array turn = IsComplex(sign.dtype()) ? (change - Real(change)) * sign : ZerosLike(sign);
    return std::pair{Arrays{sign, logabsdet}, Arrays{turn, Real(change)}};
  };
  const Arrays y = detail::CallWithRule("Slogdet", value, rule, {SquareMatrices("Slogdet", a)});
  return {y[0], y[1]};
}

}  // namespace tenzr::linalg
