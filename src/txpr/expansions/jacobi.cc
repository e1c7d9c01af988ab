// SPDX-License-Identifier: Apache-2.0
// Eigenvalues and singular values by Jacobi's method, which rotates all pairs of columns at once.

#include "common/lists.h"
#include "common/precision.h"
#include "txpr/expansions/matrices.h"

namespace tenzr::expansions {
namespace {

using enum OpCode;

constexpr int kMaxSweeps = 60;  // About ten are usual.

Value SquaredLengths(const Value& x) { return Sum(Real(Conj(x) * x), kDown); }

// Pairing r pairs column i with column r - i, modulo n, so that any n rounds in a row pair all. The
// rotations of a round are rows, with an element for each column.
struct Pairing {
  Value partners, sine, half_tangent;

  // Adding a small change rounds less than multiplying by a cosine near 1.
  Value RotateColumns(const Value& x) const {
    return x - Conj(sine) * (Take(x, kAcross, partners) + half_tangent * x);
  }
  Value RotateRows(const Value& x) const {
    return x - Transpose(sine) * (Take(x, kDown, partners) + Adjoint(half_tangent) * x);
  }
};

// The rotations that make each pair's [[p, z], [conj(z), q]] diagonal. That is a part of `a` if it
// is Hermitian, and otherwise of a^H a. Pairs that are diagonal but for rounding are left alone.
Pairing PlanRound(const Value& a, const Value& number, bool is_hermitian) {
  const Value own = Positions(a, kAcross);
  const double n = a.columns(), epsilon = Epsilon(a.dtype());
  const Value partners = (number % n + n - own) % n;
  const auto of_partner = [&](const Value& x) { return Take(x, kAcross, partners); };
  const Value p = is_hermitian ? Real(Diagonal(a)) : SquaredLengths(a), q = of_partner(p);
  const Value z = is_hermitian ? Diagonal(of_partner(a)) : Sum(Conj(a) * of_partner(a), kDown);
  const Value turns = is_hermitian ? Abs(z) > epsilon * (Abs(p) + Abs(q) + 0.125)
                                   : (Abs(z) > epsilon * std::sqrt(a.rows()) * Sqrt(p * q)) &
                                         (Binary(kMin, p, q) > epsilon * epsilon / 64);
  const Value size = NonZero(Abs(z));
  const Value ratio = (q - p) / (2 * size);
  const Value steepness = 1 / (Abs(ratio) + Sqrt(ratio * ratio + 1));
  const Value tangent =
      Where(turns & (own < partners), Where(ratio < 0, 0 - steepness, steepness), 0);
  const Value secant = Sqrt(tangent * tangent + 1);
  // The first column of a pair decides for both.
  const auto shared = [&](const Value& amount) {
    const Value first = amount * (z / size);
    return first - Conj(of_partner(first));
  };
  return {partners, shared(tangent / secant), shared(tangent / (secant + 1))};
}

// Rotates the columns of `a`, and its rows too if it is Hermitian, until n rounds in a row change
// nothing. Returns it, and the product of the rotations if that is wanted.
Values Sweep(const Value& a, bool is_hermitian, bool wants_product) {
  // A round is planned a step ahead, or a compiler would plan it again for every element.
  enum { kNumber, kIdle, kPartners, kSine, kHalfTangent, kMatrix, kProduct };
  const double n = a.columns();
  const auto test = [&](const Values& now) {
    return (now[kNumber] < std::min(kMaxSweeps * n, double{INT32_MAX})) & (now[kIdle] < n);
  };
  const auto step = [&](const Values& now) {
    const Pairing round{now[kPartners], now[kSine], now[kHalfTangent]};
    Values rotated = {
        round.RotateColumns(is_hermitian ? round.RotateRows(now[kMatrix]) : now[kMatrix])};
    if (wants_product) rotated.push_back(round.RotateColumns(now[kProduct]));
    const Pairing next = PlanRound(rotated[0], now[kNumber], is_hermitian);
    const Value turns =
        Apply(kReduce, {Abs(next.sine) > 0}, ReduceAttrs{Combiner::kMax, {0, 1, 2}});
    return Join(Values{now[kNumber] + 1, Where(turns, 0, now[kIdle] + 1), next.partners, next.sine,
                       next.half_tangent},
                rotated);
  };
  const Value zero = a.Constant(0, DType::kInt32);
  const Value still = a.Constant(0, a.dtype()).BroadcastTo({a.dims()[0], 1, a.columns()});
  Values state = {zero, zero, Positions(a, kAcross), still, still, a};
  if (wants_product) state.push_back(Identity(a, a.columns(), a.columns()));
  return Part(While(test, step, state), kMatrix);
}

Value SortColumns(const Value& x, const Value& keys, bool descending) {
  return Apply({kSort, SortAttrs{kAcross, 1, descending}}, {keys.BroadcastTo(x.dims()), x})[1];
}

// Runs `decompose` on matrices whose largest element is 1, and gives NaN for those not finite.
Values Normalized(const Value& a, const std::function<Values(const Value&)>& decompose) {
  const Value is_bad = Largest(Not(Apply(kIsFinite, {Abs(a)})));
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

}  // namespace tenzr::expansions
