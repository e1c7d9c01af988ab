// SPDX-License-Identifier: Apache-2.0
// Piecewise cubics from their slopes at the knots, which each method chooses in its own way.

#include "tenzr/interpolate/interpolate.h"

#include "common/format.h"
#include "common/lists.h"
#include "ops/promotion.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/ops/sorting.h"

namespace tenzr::interpolate {
namespace {

Array WithoutFirst(const Array& x) { return x[Slice{1}]; }
Array WithoutLast(const Array& x) { return x[Slice{0, -1}]; }
Array Framed(const Array& first, const Array& middle, const Array& last) {
  return Concatenate({first[kNewAxis], middle, last[kNewAxis]});
}

// The data, with the rows of y flattened.
struct Pieces {
  Pieces(const char* op, const Array& x, const Array& y)
      : row(y.shape().Rank() > 0 ? Part(y.shape().Dims(), 1) : Ints()) {
    if (x.shape().Rank() != 1 || x.shape().Dim(0) < 2 || y.shape().Rank() == 0 ||
        y.shape().Dim(0) != x.shape().Dim(0) || IsComplex(x.dtype()))
      Fail(
          "{}: expected a real vector of at least two knots, and a row of y for each; got {} and "
          "{}",
          op, x.type(), y.type());
    count = x.shape().Dim(0) - 1;
    const DType dtype = Widened(InexactOf(PromoteTypes(x.dtype(), y.dtype())));
    // Integer knots, such as times, may have more digits than float32.
    knots = Astype(x, IsInteger(x.dtype()) ? DType::kFloat64 : detail::RealOf(dtype));
    const Array steps = Diff(knots);
    widths = Astype(steps * Where(All(steps > 0), 1.0, NAN), dtype)(kAll, kNewAxis);
    heights = Reshape(Astype(y, dtype), {count + 1, Product(row)});
    secants = Diff(heights, 1, 0) / widths;
  }

  // Of Hermite's cubics with these slopes at the knots.
  Array Coefficients(const Array& slopes) const {
    const Array start = WithoutLast(slopes),
                excess = (start + WithoutFirst(slopes) - 2 * secants) / widths;
    return Reshape(
        Stack({excess / widths, (secants - start) / widths - excess, start, WithoutLast(heights)}),
        Join(Ints{4, count}, row));
  }

  Ints row;
  int64_t count = 0;
  Array knots, widths, heights, secants;
};

// The equation for the slopes s0 at an end and s1 beside it: own s0 + next s1 = side. `end` and
// `inner` are the pieces there.
struct EndEquation {
  EndEquation(const Pieces& pieces, Ends ends, int64_t end, int64_t inner) {
    const Array near = pieces.widths[end], secant = pieces.secants[end];
    if (ends == Ends::kNatural) {
      own = 2 * near, next = near, side = 3 * near * secant;
    } else if (ends == Ends::kClamped || pieces.count == 1) {
      own = near, next = 0 * near, side = (ends == Ends::kClamped ? 0 : 1) * near * secant;
    } else if (pieces.count == 2) {  // A parabola.
      own = near, next = near, side = 2 * near * secant;
    } else {
      own = pieces.widths[inner], next = near + own;
      side = ((near + 2 * next) * own * secant + near * near * pieces.secants[inner]) / next;
    }
  }

  Array own, next, side;
};

// From three points, limited so that the end's piece stays monotone (C. Moler, "Numerical Computing
// with MATLAB", section 3.6).
Array PchipEndSlope(const Pieces& pieces, int64_t end, int64_t inner) {
  const Array near = pieces.secants[end];
  if (pieces.count == 1) return near;
  const Array far = pieces.secants[inner],
              slope = near + (near - far) *
                                 (pieces.widths[end] / (pieces.widths[end] + pieces.widths[inner]));
  const Array limited =
      Where((Sign(near) != Sign(far)) & (Abs(slope) > 3 * Abs(near)), 3 * near, slope);
  return Where((Sign(slope) != Sign(near)) & !IsNan(slope), 0, limited);
}

Array Evaluate(const char* op, const Array& knots, const Array& coefficients, const Operand& at,
               int64_t order) {
  if (order < 0) Fail("{}: the order must not be negative, got {}", op, order);
  if (IsComplex(ResultDType(knots, at)))
    Fail("{}: expected real positions, got {}", op, ResultDType(knots, at));
  const Array t = ToArray(at, ResultDType(knots, at)),
              piece = SearchSorted(knots[Slice{1, -1}], t, {Side::kRight});
  const DType dtype = BareNumber(at) || IsInteger(HeldArray(at).dtype())
                          ? coefficients.dtype()
                          : ResultDType(coefficients, at);
  const Array offset = Reshape(Astype(t - knots[piece], dtype),
                               Join(t.shape().Dims(), Ints(coefficients.shape().Rank() - 2, 1)));
  Array sum = Where(IsNan(offset), offset, ZerosLike(coefficients[0][piece]));
  for (int64_t power = 3; power >= order; --power) {
    int64_t factor = 1;
    for (int64_t k = 0; k < order; ++k) factor *= power - k;
    sum = (power == 3 ? sum : sum * offset) + factor * coefficients[3 - power][piece];
  }
  return sum;
}

}  // namespace

// The second derivative is continuous at each inner knot, which is a tridiagonal system for the
// slopes.
CubicSpline CubicSpline::Fit(const Array& x, const Array& y, const SplineOptions& options) {
  const Pieces pieces("CubicSpline", x, y);
  const EndEquation first(pieces, options.ends, 0, 1), last(pieces, options.ends, -1, -2);
  const Array before = WithoutLast(pieces.widths), after = WithoutFirst(pieces.widths);
  const auto band = [](const Array& start, const Array& middle, const Array& end) {
    return Flatten(Framed(start, middle, end));
  };
  const Array sides =
      3 * (after * WithoutLast(pieces.secants) + before * WithoutFirst(pieces.secants));
  const Array slopes = linalg::SolveTridiagonal(
      band(first.own, after, last.next), band(first.own, 2 * (before + after), last.own),
      band(first.next, before, last.own), Framed(first.side, sides, last.side));
  return {pieces.knots, pieces.Coefficients(slopes)};
}

Array CubicSpline::operator()(const Operand& at, Int order) const {
  return Evaluate("CubicSpline", knots, coefficients, at, order);
}

// An inner slope is a weighted harmonic mean of the secants beside it, or 0 at a turn (F. Fritsch
// and J. Butland, 1984).
Pchip Pchip::Fit(const Array& x, const Array& y) {
  if (IsComplex(y.dtype())) Fail("Pchip: expected real values, got {}", y.type());
  const Pieces pieces("Pchip", x, y);
  const Array before = WithoutLast(pieces.widths), after = WithoutFirst(pieces.widths);
  const Array left = WithoutLast(pieces.secants), right = WithoutFirst(pieces.secants);
  const Array weight = (2 * after + before) / (3 * (before + after));
  const Array inner = Where(Sign(left) * Sign(right) <= 0, 0,
                            left * (right / (weight * right + (1 - weight) * left)));
  return {pieces.knots, pieces.Coefficients(Framed(PchipEndSlope(pieces, 0, 1), inner,
                                                   PchipEndSlope(pieces, -1, -2)))};
}

Array Pchip::operator()(const Operand& at, Int order) const {
  return Evaluate("Pchip", knots, coefficients, at, order);
}

}  // namespace tenzr::interpolate
