// SPDX-License-Identifier: Apache-2.0
// Determinants: polynomials up to 3 by 3, and the product of the LU pivots above that.
//
// A determinant may be an ordinary number though the products on the way to it are not, as for
// diag(2e-25, 3e20, 5e18) in float32. So products are scaled by powers of two. The derivatives have
// rules of their own, since a scale that suits the value could push a tangent out of range.

#include <numbers>

#include "common/precision.h"
#include "linalg/adjugate.h"
#include "linalg/factors.h"
#include "linalg/scaling.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/transforms/custom.h"

namespace tenzr::linalg {
namespace {

using detail::Arrays;

Array TraceOfProduct(const Array& a, const Array& b) {
  return Sum(SwapAxes(a, -1, -2) * b, {-2, -1});
}

// One step of elimination with partial pivoting, which spares a 3 by 3 polynomial the cancellation
// of what the rows have in common. Subtracting any multiple of a row leaves the determinant as it
// is, so the multipliers count as constants, and a row can be left alone where the step would harm
// it: where what is subtracted underflows, or drowns the row's own elements.
class FirstColumnElimination {
 public:
  explicit FirstColumnElimination(const Array& matrices) {
    const Array a = plax::StopGradient(matrices), column = Columns(a, 0, 1), sizes = Abs(column);
    const auto beats = [&](int i, int j) { return Rows(sizes, i, i + 1) >= Rows(sizes, j, j + 1); };
    is_first_ = beats(0, 1) & beats(0, 2);
    is_second_ = beats(1, 2);
    const Array positions = AsColumn(Array::Arange(3)), pivot = PivotRow(column);
    const Array is_usable = (pivot != 0) & IsFinite(pivot);
    multipliers_ = column / Where(is_usable, pivot, 1);
    const Array row = PivotRow(a), removed = Abs(multipliers_ * row);
    const Array underflows = (removed < SmallestNormal(a.dtype())) & (row != 0);
    const Array drowns = Columns(removed > kDrowning * Abs(a), 1, 3);
    changes_ = is_usable & (positions != PivotRow(positions)) &
               !(Any(underflows, -1, {.keepdims = true}) | All(drowns, -1, {.keepdims = true}));
  }

  // Takes the matrices or their tangents.
  Array operator()(const Array& x) const {
    return Where(changes_, x - multipliers_ * PivotRow(x), x);
  }

 private:
  static constexpr double kDrowning = 16;

  Array PivotRow(const Array& x) const {
    return Where(is_first_, Rows(x, 0, 1), Where(is_second_, Rows(x, 1, 2), Rows(x, 2, 3)));
  }

  Array is_first_, is_second_, multipliers_, changes_;
};

// `weight` times the minor of rows i and j and the last two columns. Where its two products come
// near the ends of the range, each of their factors is scaled, and the weight takes half of that
// back.
Array WeightedMinor(const Operand& weight, const Array& a, int i, int j) {
  const Array p = a(kEllipsis, i, -2), q = a(kEllipsis, j, -1);
  const Array r = a(kEllipsis, i, -1), s = a(kEllipsis, j, -2);
  const Array size = Maximum(Abs(p * q), Abs(r * s));
  const double far = PowerInRangeOf(a.dtype(), 100), shift = PowerInRangeOf(a.dtype(), 65);
  const auto by_size = [&](double if_large, double if_small) {
    return Where(size < 1 / far, if_small, Where(size < far, OnesLike(size), if_large));
  };
  const Array scale = by_size(1 / shift, shift), back = by_size(shift, 1 / shift);
  // The partner of a zero may be too large to scale.
  const auto product = [&](const Array& x, const Array& y) {
    return Where(y == 0, x, x * scale) * Where(x == 0, y, y * scale);
  };
  return weight * back * (product(p, q) - product(r, s)) * back;
}

// Of 2 or 3 rows. A polynomial fuses with its neighbours, and has every derivative everywhere.
Array SmallDet(const Array& matrices) {
  if (NumRows(matrices) == 2) return WeightedMinor(1, matrices, 0, 1);
  const Array a = FirstColumnElimination(matrices)(matrices);
  const auto term = [&](int i, int j, int k) { return WeightedMinor(a(kEllipsis, i, 0), a, j, k); };
  return term(0, 1, 2) - term(1, 0, 2) + term(2, 0, 1);
}

// Each element's tangent times its cofactor.
Array SmallDetTangent(Array a, Array da) {
  const int64_t n = NumRows(a);
  if (n == 3) {
    const FirstColumnElimination eliminated(a);
    a = eliminated(a);
    da = eliminated(da);
  }
  Array sum;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      const auto at = [&](int down, int right) {
        return a(kEllipsis, (i + down) % n, (j + right) % n);
      };
      const Array cofactor = n == 3   ? at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1)
                             : i == j ? at(1, 1)
                                      : -at(1, 1);
      const Array term = cofactor * da(kEllipsis, i, j);
      sum = i + j == 0 ? term : sum + term;
    }
  }
  return sum;
}

Array LargeDet(const Array& a) {
  const BalancedRows rows(a);
  const Unbounded det = Unbounded::ProductOf(Factors(rows.matrices).SignedDiagonal());
  return Ldexp(det.mantissa, det.exponent + Sum(rows.exponents, -1));
}

SlogdetResult SlogdetByLu(const Array& a) {
  const auto value = [](const Arrays& x) {
    const Array diagonal = Factors(x[0]).SignedDiagonal();
    const Array is_singular = Any(diagonal == 0, -1);
    return Arrays{Where(is_singular, 0, Prod(Sign(diagonal), -1)),
                  Where(is_singular, -INFINITY, Sum(Log(Abs(diagonal)), -1))};
  };
  const auto rule = [](const Arrays& x, const Arrays& dx) {
    const auto [sign, logabsdet] = SlogdetByLu(x[0]);
    const Array change = TraceOfProduct(Inv(x[0]), dx[0]);
    const Array turn = IsComplex(sign.dtype()) ? (change - Real(change)) * sign : ZerosLike(sign);
    return std::pair{Arrays{sign, logabsdet}, Arrays{turn, Real(change)}};
  };
  const Arrays y = detail::CallWithRule("Slogdet", value, rule, {a});
  return {y[0], y[1]};
}

}  // namespace

Array Det(const Array& a) {
  const Array square = SquareMatrices("Det", a);
  if (NumRows(square) <= 1) return Prod(MainDiagonal(square), -1);
  const auto value = [](const Arrays& x) {
    return Arrays{NumRows(x[0]) <= 3 ? SmallDet(x[0]) : LargeDet(x[0])};
  };
  const auto rule = [](const Arrays& x, const Arrays& dx) {
    const Array change =
        NumRows(x[0]) <= 3 ? SmallDetTangent(x[0], dx[0]) : TraceOfProduct(Adjugate(x[0]), dx[0]);
    return std::pair{Arrays{Det(x[0])}, Arrays{change}};
  };
  return detail::CallWithRule("Det", value, rule, {square})[0];
}

SlogdetResult Slogdet(const Array& a) {
  const Array square = SquareMatrices("Slogdet", a);
  if (NumRows(square) <= 1) return SlogdetByLu(square);
  const BalancedRows rows(square);
  const auto [sign, logabsdet] = SlogdetByLu(rows.matrices);
  return {sign, logabsdet + Astype(Sum(rows.exponents, -1), logabsdet.dtype()) * std::numbers::ln2};
}

}  // namespace tenzr::linalg
