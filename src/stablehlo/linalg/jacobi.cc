// SPDX-License-Identifier: Apache-2.0
// Eigenvalues and singular values by Jacobi's method, which rotates all pairs of columns at once.

#include "common/lists.h"
#include "stablehlo/linalg/expansions.h"

namespace tenzr::stablehlo::linalg {
namespace {

using enum OpCode;

constexpr int kMaxSweeps = 60;  // About ten are usual.

double Epsilon(const Value& x) {
  return detail::RealOf(x.dtype()) == DType::kFloat32 ? 0x1p-23 : 0x1p-52;
}

// Column i of the left half is paired with column i of the right.
Value Left(const Value& x) { return Span(x, kAcross, 0, x.columns() / 2); }
Value Right(const Value& x) { return Span(x, kAcross, x.columns() / 2, x.columns()); }

Value SquaredLengths(const Value& x) { return Sum(Real(Conj(x) * x), kDown); }

// For each pair, what makes [[p, z], [conj(z), q]] diagonal; no rotation where `turns` is false.
class Rotations {
 public:
  Rotations(const Value& p, const Value& q, const Value& z, const Value& turns)
      : turns_(turns), sine_(z), half_tangent_(z) {
    const Value size = Where(turns, Abs(z), 1);
    const Value ratio = (q - p) / (2 * size);
    const Value steepness = 1 / (Abs(ratio) + Sqrt(ratio * ratio + 1));
    const Value tangent = Where(turns, Where(ratio < 0, 0 - steepness, steepness), 0);
    const Value secant = Sqrt(tangent * tangent + 1);
    sine_ = tangent / secant * (z / size);
    half_tangent_ = tangent / (secant + 1) * (z / size);
  }

  // Rotates, and then seats the columns for the next round of a round-robin tournament. After n - 1
  // rounds all have met, and each is back in its place.
  Value operator()(const Value& x) const {
    // Adding a small change rounds less than multiplying by a cosine near 1.
    const Value left = Left(x) - Conj(sine_) * (Right(x) + half_tangent_ * Left(x));
    const Value right = Right(x) + sine_ * (Left(x) - Conj(half_tangent_) * Right(x));
    const int64_t half = left.columns();
    if (half == 1) return Concatenate({left, right}, kAcross);
    return Concatenate(
        {Span(left, kAcross, 0, 1), Span(right, kAcross, 0, 1), Span(left, kAcross, 1, half - 1),
         Span(right, kAcross, 1, half), Span(left, kAcross, half - 1, half)},
        kAcross);
  }

  Value AnyTurns() const {
    return Apply(kReduce, {turns_}, ReduceAttrs{Combiner::kMax, {0, 1, 2}});
  }

 private:
  Value turns_, sine_, half_tangent_;
};

Rotations TowardsDiagonal(const Value& a) {
  const Value diagonal = Real(Diagonal(a));
  const Value p = Left(diagonal), q = Right(diagonal);
  const Value z = Diagonal(Span(Right(a), kDown, 0, a.rows() / 2));
  return {p, q, z, Abs(z) > Epsilon(a) * (Abs(p) + Abs(q) + 0.125)};
}

Rotations TowardsOrthogonal(const Value& a) {
  const Value p = SquaredLengths(Left(a)), q = SquaredLengths(Right(a));
  const Value z = Sum(Conj(Left(a)) * Right(a), kDown);
  const double noise = Epsilon(a) * Epsilon(a) / 64;
  const Value is_skew = Abs(z) > Epsilon(a) * std::sqrt(a.rows()) * Sqrt(p * q);
  return {p, q, z, is_skew & (p > noise) & (q > noise)};
}

// Rotates the columns of `a`, and its rows too if it is Hermitian, until a sweep changes nothing.
// Returns it, and the product of the rotations if that is wanted.
Values Sweep(const Value& a, bool is_hermitian, bool wants_product) {
  const int64_t n = a.columns();
  const int64_t even = n + n % 2;  // A column of zeros is never rotated.
  const auto round = [&](const Value&, const Values& now) {
    const Rotations rotate = is_hermitian ? TowardsDiagonal(now[1]) : TowardsOrthogonal(now[1]);
    Values next = {now[0] | rotate.AnyTurns(), rotate(now[1])};
    if (is_hermitian) next[1] = rotate(Adjoint(next[1]));
    if (wants_product) next.push_back(rotate(now[2]));
    return next;
  };
  const auto sweep = [&](const Values& now) {
    const Values start = Join(Values{now[0].Constant(false, DType::kBool)}, Part(now, 2));
    return Join(Values{now[0] + 1}, For(even - 1, round, start));
  };
  Values state = {a.Constant(0, DType::kInt32), a.Constant(true, DType::kBool),
                  Span(Span(a, kAcross, 0, even), kDown, 0, is_hermitian ? even : a.rows())};
  if (wants_product) state.push_back(Identity(a, n, even));
  Values results = Part(
      While([](const Values& now) { return (now[0] < kMaxSweeps) & now[1]; }, sweep, state), 2);
  for (Value& result : results) result = Span(result, kAcross, 0, n);
  return results;
}

Value SortColumns(const Value& x, const Value& keys, bool descending) {
  return Apply({kSort, SortAttrs{kAcross, 1, descending}}, {keys.BroadcastTo(x.dims()), x})[1];
}

// Runs `decompose` on matrices whose largest element is 1, and gives NaN for those not finite.
Values Normalized(const Value& a, const std::function<Values(const Value&)>& decompose) {
  const Value is_bad = Largest(Apply(kNot, {Apply(kIsFinite, {Abs(a)})}));
  const Value scale = NonZero(Largest(Abs(a)));
  Values results = decompose(Where(is_bad, 0, a / scale));
  results[0] = results[0] * scale;
  for (Value& result : results) result = Where(is_bad, std::nan(""), result);
  return results;
}

// Once the columns of A V are orthogonal, they are U S. QR finds U even where S has zeros.
Values TallSvd(const Value& a, const SvdAttrs& attrs) {
  const Values swept = Sweep(a, false, attrs.compute_vectors);
  const Value lengths = Sqrt(SquaredLengths(swept[0]));
  const Value values = SortColumns(lengths, lengths, true);
  if (!attrs.compute_vectors) return {values};
  const Values qr = Qr(SortColumns(swept[0], lengths, true),
                       attrs.full_matrices ? QrMode::kComplete : QrMode::kReduced);
  const Value v = SortColumns(swept[1], lengths, true);
  return {values, qr[0], Adjoint(Where(Real(Diagonal(qr[1])) < 0, 0 - v, v))};
}

}  // namespace

Values Eigh(const Value& a, const EighAttrs& attrs) {
  const Value row = Positions(a, kDown), column = Positions(a, kAcross);
  const Value is_read = attrs.lower ? row > column : row < column;
  const Value hermitian = Where(Equal(row, column), Real(a), Where(is_read, a, Adjoint(a)));
  return Normalized(hermitian, [&](const Value& scaled) {
    Values results = Sweep(scaled, true, attrs.compute_vectors);
    const Value values = Real(Diagonal(results[0]));
    results[0] = values;
    for (Value& result : results) result = SortColumns(result, values, false);
    return results;
  });
}

Values Svd(const Value& a, const SvdAttrs& attrs) {
  return Normalized(a, [&](const Value& scaled) {
    if (a.rows() >= a.columns()) return TallSvd(scaled, attrs);
    const Values flipped = TallSvd(Adjoint(scaled), attrs);
    if (!attrs.compute_vectors) return flipped;
    return Values{flipped[0], Adjoint(flipped[2]), Adjoint(flipped[1])};
  });
}

}  // namespace tenzr::stablehlo::linalg
