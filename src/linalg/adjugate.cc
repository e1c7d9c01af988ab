// SPDX-License-Identifier: Apache-2.0
// The adjugate from LU factors, and its derivative from an elimination with complete pivoting.
//
// The product rule on det(a) a^-1 would give two terms that grow without bound as `a` turns
// singular or badly scaled, and then cancel. For a diagonal matrix the part that cancels can be
// left out, so the derivative is taken after `a` has been made diagonal.

#include "linalg/adjugate.h"

#include <cmath>

#include "common/precision.h"
#include "linalg/factors.h"
#include "linalg/scaling.h"
#include "ops/kinks.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/transforms/control_flow.h"
#include "tenzr/transforms/custom.h"

namespace tenzr::linalg {
namespace {

Array PerMatrix(const Array& x) { return ExpandDims(x, {-2, -1}); }
Array Flipped(const Array& x) { return SwapAxes(x, -1, -2); }

// A zero pivot gives way to one that is a rounding error beside every other. Where that is very
// small, U is scaled up to keep it normal, the inverse is scaled down to keep it finite, and the
// determinant makes up for both.
Array AdjugateByLu(const Array& unbalanced) {
  const auto [a, row_exponents] = BalancedRows(unbalanced);
  Factors lu(a);
  const double epsilon = Epsilon(a.dtype()), small = std::sqrt(SmallestNormal(a.dtype()));
  const Array largest = Max(Abs(a), {-2, -1}, {.keepdims = true});
  const Array sizes = Abs(lu.packed);
  const Array is_zero = OnDiagonal(a) & (sizes == 0);
  const Array least =
      Min(Where(OnDiagonal(a) & (sizes > 0), sizes, largest), {-2, -1}, {.keepdims = true});
  const Array scales = Any(is_zero & (least < small / epsilon), {-2, -1}, {.keepdims = true});
  const Array tiny = Where(largest == 0, 1, Where(scales, least, least * epsilon));
  lu.packed = Where(scales, Tril(lu.packed, -1) + Triu(lu.packed) / epsilon, lu.packed);
  lu.packed += Where(is_zero, tiny, 0);
  const Array identity = Array::Eye(NumRows(a), a.dtype());
  const Array inverse = lu.Solve(Where(scales, small * identity, identity));
  const int64_t shift = (NumRows(a) - 1) * std::ilogb(epsilon) - std::ilogb(small);
  const Unbounded det = Unbounded::ProductOf(lu.SignedDiagonal());
  const Array exponent = PerMatrix(det.exponent + Sum(row_exponents, -1)) - AsRow(row_exponents);
  return Ldexp(Where(largest == 0, 0, PerMatrix(det.mantissa)) * inverse,
               Where(scales, exponent + shift, exponent));
}

// The row that a column of booleans marks.
Array MarkedRow(const Array& matrices, const Array& marks) {
  return Sum(Where(marks, matrices, 0), -2, {.keepdims = true});
}

// The rows of a matrix that is being eliminated, or those of its transpose.
struct EliminatedRows {
  struct Step {
    Array multipliers;
    Array operations;  // Those that made the pivot's row.
    Array passed;      // How many open rows lie before that one, which gives a sign.
  };

  // Clears `column` by row `index`. `sizes` are those of the open part of the matrix. A multiplier
  // that underflows, though its element matters within its row, is NaN.
  Step Clear(const Array& column, const Array& index, const Array& sizes) {
    const Array positions = AsColumn(Array::Arange(NumRows(column)));
    const Array pivot = MarkedRow(column, positions == index);
    is_open &= positions != index;
    const Array ratios = Where(is_open, column, 0) / Where(pivot == 0, 1, pivot);
    const Array matters = Abs(column) > Epsilon(sizes.dtype()) * Max(sizes, -1, {.keepdims = true});
    const Array is_lost = is_open & matters & (Abs(ratios) < SmallestNormal(sizes.dtype()));
    Step step = {Where(is_lost, NAN, ratios), MarkedRow(operations, positions == index),
                 Sum(is_open & (positions < index), {-2, -1})};
    operations -= step.multipliers * step.operations;
    return step;
  }

  Array operations;  // Those so far, as a matrix.
  Array is_open;     // A column: whether each row is yet to hold a pivot.
  TENZR_FIELDS(operations, is_open);
};

// left a right = diag(pivots), where `left` and `right` have the determinant `sign` together. Each
// pivot is the largest element that is left, so no multiplier is above 1 and zeros come last.
struct Diagonalized {
  explicit Diagonalized(const Array& a) {
    const int64_t n = NumRows(a);
    using State = std::tuple<Array, EliminatedRows, EliminatedRows>;
    const auto step = [n](const State& state, const Array&) {
      auto [rest, rows, columns] = state;
      const Array sizes =
          Where(rows.is_open & Flipped(columns.is_open), Abs(plax::StopGradient(rest)), -1);
      const Array index = ArgMax(sizes, {-2, -1}, {.keepdims = true});
      const Array i = FloorDivide(index, n), j = index - i * n;
      const Array row = TakeAlongAxis(rest, i, -2), column = TakeAlongAxis(rest, j, -1);
      const auto down = rows.Clear(column, i, sizes);
      const auto across = columns.Clear(Flipped(row), j, Flipped(sizes));
      return std::pair{State{rest - down.multipliers * row, rows, columns},
                       std::array{down.operations, across.operations, TakeAlongAxis(row, j, -1),
                                  down.passed + across.passed}};
    };
    const EliminatedRows start = {BroadcastTo(Array::Eye(n, a.dtype()), a.shape()),
                                  Array::Ones(Columns(a, 0, 1).shape(), DType::kBool)};
    const auto steps = Scan(step, State{a, start, start}, Array::Arange(n)).second;
    const auto as_rows = [](const Array& x) { return MoveAxis(Squeeze(x, -2), 0, -2); };
    left = as_rows(steps[0]);
    right = Flipped(as_rows(steps[1]));
    pivots = Squeeze(as_rows(steps[2]), -1);
    sign = 1 - 2 * (Sum(steps[3], 0) & 1);
  }

  Array left, right, pivots, sign;
};

// At (i, j), the product of all the pivots but those two; and 0 on the diagonal. A pivot of 0 is
// only counted, so it cannot pass on its own derivative.
Array ProductsWithoutPairs(const Array& pivots) {
  const Array is_zero = pivots == 0, nonzero = Where(is_zero, 1, pivots);
  const Unbounded each = Unbounded::Of(nonzero), all = Unbounded::ProductOf(nonzero);
  const auto without_pairs = [](const Array& total, const Array& terms) {
    return PerMatrix(total) - AsRow(terms) - AsColumn(terms);
  };
  const Array products =
      Ldexp(PerMatrix(all.mantissa) / (AsRow(each.mantissa) * AsColumn(each.mantissa)),
            without_pairs(all.exponent, each.exponent));
  const Array has_zero = without_pairs(Sum(is_zero, -1), Astype(is_zero, DType::kInt32)) > 0;
  const Array zero = Sum(WithNanSlope(Where(is_zero, pivots, 0), is_zero), -1);
  return Where(OnDiagonal(products), 0, Where(has_zero, PerMatrix(zero), products));
}

// For a diagonal matrix, a change m moves the adjugate's element (i, j) by -p_ij m_ij, and element
// (i, i) by the sum of p_ij m_jj, where p are those products.
Array AdjugateTangent(const Array& a, const Array& da) {
  const Diagonalized d(a);
  const Array p = ProductsWithoutPairs(d.pivots) * PerMatrix(d.sign);
  const Array m = Matmul(Matmul(d.left, da), d.right);
  const Array change =
      Where(OnDiagonal(a), Sum(p * AsRow(MainDiagonal(m)), -1, {.keepdims = true}), -p * m);
  return Matmul(Matmul(d.right, change), d.left);
}

}  // namespace

Array Adjugate(const Array& a) {
  using detail::Arrays;
  const auto value = [](const Arrays& x) { return Arrays{AdjugateByLu(x[0])}; };
  const auto rule = [](const Arrays& x, const Arrays& dx) {
    return std::pair{Arrays{Adjugate(x[0])}, Arrays{AdjugateTangent(x[0], dx[0])}};
  };
  return detail::CallWithRule("Adjugate", value, rule, {a})[0];
}

}  // namespace tenzr::linalg
