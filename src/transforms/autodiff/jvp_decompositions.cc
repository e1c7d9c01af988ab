// SPDX-License-Identifier: Apache-2.0
// Derivatives of the LU, QR, eigenvalue and singular value decompositions.

#include "ops/matrices.h"
#include "tenzr/ops/products.h"
#include "transforms/autodiff/gaps.h"
#include "transforms/autodiff/jvp.h"

namespace tenzr {
namespace {

// x upper^-1, and lower^-1 x or x lower^-1 with ones on the diagonal.
Array OverUpper(const Array& x, const Array& upper) {
  return plax::TriangularSolve(upper, x, {.left_side = false, .lower = false});
}
Array OverUnitLower(const Array& x, const Array& lower, bool left_side) {
  return plax::TriangularSolve(lower, x, {.left_side = left_side, .unit_diagonal = true});
}

// The first k columns below the diagonal, with ones on it.
Array UnitLower(const Array& packed, int64_t k) {
  const Array first = Columns(packed, 0, k);
  return Where(OnDiagonal(first), 1, Tril(first));
}

// From A = L U: in the square corner, L^-1 dA U^-1 = L^-1 dL + dU U^-1, a strictly lower triangle
// plus an upper one. Returns dL and dU.
std::pair<Array, Array> FactorTangents(const Array& l, const Array& u, const Array& da) {
  const int64_t k = NumColumns(l);
  const Array top = OverUnitLower(Rows(da, 0, k), Rows(l, 0, k), true);
  const Array both = OverUpper(Columns(top, 0, k), Columns(u, 0, k));
  const Array dl =
      NumRows(l) == k ? Matmul(l, Tril(both, -1)) : OverUpper(da, u) - Matmul(l, Triu(both));
  return {Tril(dl, -1), Triu(top - Matmul(Tril(both, -1), u))};
}

Array Packed(const Array& lower, const Array& upper) {
  const int64_t m = NumRows(lower), n = NumColumns(upper);
  return Enlarged(lower, m, n) + Enlarged(upper, m, n);
}

Duals LuJvp(const Primitive&, const Arrays& x, const Arrays& dx) {
  const Arrays y = plax::Lu(x[0]);
  const int64_t k = y[1].shape().Dim(-1);
  const auto [dl, du] = FactorTangents(UnitLower(y[0], k), Triu(Rows(y[0], 0, k)),
                                       TakeAlongAxis(dx[0], AsColumn(y[2]), -2));
  return {y, {Packed(dl, du), Array(), Array()}};
}

// From A = Q R: Q^H dA R^-1 = Q^H dQ + dR R^-1, a skew-Hermitian matrix plus an upper triangle with
// a real diagonal. Returns dQ and dR.
std::pair<Array, Array> ReducedQrTangents(const Array& a, const Array& q, const Array& r,
                                          const Array& da) {
  const int64_t k = NumRows(r);
  const Array over_r = NanUnlessResolved(OverUpper(Columns(da, 0, k), Columns(r, 0, k)),
                                         MarginsOfQr(Columns(a, 0, k), q, MainDiagonal(r)));
  const Array both = Matmul(Adjoint(q), over_r);
  const Array half = 0.5 * (Tril(both) + Tril(both, -1));
  const Array skew = half - Adjoint(half);
  return {over_r + Matmul(q, skew - both), Triu(Matmul(Adjoint(q), da) - Matmul(skew, r))};
}

// The Householder vectors V are the lower factor in I - Q = V W, and the scales are W's diagonal.
// Returns dV and the scales' tangent. A scale of 0 is a reflection left out, which has neither.
std::pair<Array, Array> ReflectionTangents(const Arrays& raw, const Array& q, const Array& dq) {
  const int64_t k = NumColumns(q);
  const Array v = UnitLower(raw[0], k);
  const Array top = Rows(q, 0, k);
  const Array w = Triu(OverUnitLower(Where(OnDiagonal(top), 1 - top, -top), Rows(v, 0, k), true));
  const auto [dv, dw] = FactorTangents(v, Where(OnDiagonal(w) & AsRow(raw[1] == 0), 1, w), -dq);
  return {dv, MainDiagonal(dw)};
}

// The least change that keeps `rest` orthogonal to `basis`.
Array Following(const Array& rest, const Array& basis, const Array& dbasis) {
  return -Matmul(basis, Matmul(Adjoint(dbasis), rest));
}

// The last columns of a complete Q are those of I, less (I - Q) Z^H for Z = V_bottom V_top^-1. So
// besides following the first columns, they turn among themselves.
Array ComplementTangent(const Arrays& raw, const Array& q, const Array& dq, const Array& rest) {
  const int64_t m = NumRows(q), k = NumColumns(q);
  const Array v = UnitLower(raw[0], k);
  const Array dv = ReflectionTangents(raw, q, dq).first;
  const Array z = OverUnitLower(Rows(v, k, m), Rows(v, 0, k), false);
  const Array dz = OverUnitLower(Rows(dv, k, m) - Matmul(z, Rows(dv, 0, k)), Rows(v, 0, k), false);
  const Array turn = Matmul(z, Matmul(Adjoint(dq), rest)) - Matmul(dz, Rows(rest, 0, k));
  return Following(rest, q, dq) + Matmul(rest, 0.5 * (Adjoint(turn) - turn));
}

Duals QrJvp(const Primitive& primitive, const Arrays& x, const Arrays& dx) {
  const QrMode mode = primitive.As<QrAttrs>().mode;
  const int64_t m = NumRows(x[0]), n = NumColumns(x[0]), k = std::min(m, n);
  const Arrays y = Bind(primitive, x);
  const Arrays factors = mode == QrMode::kRaw ? plax::Qr(x[0]) : y;
  const Array q = Columns(factors[0], 0, k);
  const auto [dq, dr] = ReducedQrTangents(x[0], q, Rows(factors[1], 0, k), dx[0]);
  if (mode == QrMode::kRaw) {
    const auto [dv, dscales] = ReflectionTangents(y, q, dq);
    return {y, {Packed(dv, dr), dscales}};
  }
  if (NumColumns(y[0]) == k) return {y, {dq, dr}};
  const Array drest = ComplementTangent(plax::Qr(x[0], {QrMode::kRaw}), q, dq, Columns(y[0], k, m));
  return {y, {Concatenate({dq, drest}, -1), Enlarged(dr, m, n)}};
}

// 1 / (values[j] - values[i]) at (i, j), and 0 on the diagonal.
Array InverseGaps(const Array& values) {
  const Array gaps = AsRow(values) - AsColumn(values);
  return Where(OnDiagonal(gaps), 0, 1 / Where(OnDiagonal(gaps), 1, gaps));
}

// The Hermitian matrix that one triangle stands for.
Array Mirrored(const Array& a, bool lower) {
  const Array read = lower ? a : Adjoint(a);
  const Array half = 0.5 * Tril(read) + 0.5 * Tril(read, -1);
  return half + Adjoint(half);
}

// From A V = V W: V^H dA V is dW on the diagonal, and off it V^H dV times the gaps. The vectors'
// phases are free, and are held still.
Duals EighJvp(const Primitive& primitive, const Arrays& x, const Arrays& dx) {
  const auto [lower, compute_vectors] = primitive.As<EighAttrs>();
  const Arrays y = plax::Eigh(x[0], {lower});
  const Array moved = Matmul(Mirrored(dx[0], lower), y[1]);
  const Array dvalues = Real(Sum(Conj(y[1]) * moved, -2));
  if (!compute_vectors) return {{y[0]}, {dvalues}};
  const Array dvectors = Matmul(y[1], InverseGaps(y[0]) * Matmul(Adjoint(y[1]), moved));
  const SpectralMargins margins(Mirrored(x[0], lower), y[1], y[0], y[1]);
  return {y, {dvalues, NanUnlessResolved(dvectors, margins.from_others)}};
}

// The tangent of U or V, from its part within the span of the first columns. `moved` is dA V for U,
// and dA^H U for V. The relative phase of two complex vectors is lost as their value nears 0.
Array SideTangent(const Array& side, const Array& within, const Array& moved, const Array& s,
                  const SpectralMargins& margins) {
  const int64_t k = s.shape().Dim(-1);
  const Array basis = Columns(side, 0, k);
  const Array inside =
      NanUnlessResolved(Matmul(basis, within), IsComplex(side.dtype())
                                                   ? Minimum(margins.from_others, margins.from_zero)
                                                   : margins.from_others);
  if (NumRows(side) == k) return inside;
  const Array outside = NanUnlessResolved(
      (moved - Matmul(basis, Matmul(Adjoint(basis), moved))) / AsRow(s), margins.from_zero);
  if (NumColumns(side) == k) return inside + outside;
  const Array rest = Columns(side, k, NumColumns(side));
  return Concatenate({inside + outside, Following(rest, basis, outside)}, -1);
}

// From A = U S V^H: U^H dA V = U^H dU S + dS - S V^H dV. Its Hermitian part gives the sum of the
// two turns, and its skew part their difference.
Duals SvdJvp(const Primitive& primitive, const Arrays& x, const Arrays& dx) {
  const auto [full, compute_vectors] = primitive.As<SvdAttrs>();
  const Arrays y = plax::Svd(x[0], {full && compute_vectors});
  const Array& s = y[0];
  const Array u = Columns(y[1], 0, s.shape().Dim(-1));
  const Array v = Adjoint(Rows(y[2], 0, s.shape().Dim(-1)));
  const Array moved = Matmul(dx[0], v);
  const Array ds = Real(Sum(Conj(u) * moved, -2));
  if (!compute_vectors) return {{s}, {ds}};
  const Array both = 0.5 * Matmul(Adjoint(u), moved);
  const Array sums = AsRow(s) + AsColumn(s);
  const Array together = (both + Adjoint(both)) * InverseGaps(s);
  const Array apart = (both - Adjoint(both)) / Where(OnDiagonal(sums) & (sums == 0), 1, sums);
  const SpectralMargins margins(x[0], u, s, v);
  const Array dv =
      SideTangent(Adjoint(y[2]), together - apart, Matmul(Adjoint(dx[0]), u), s, margins);
  return {y, {ds, SideTangent(y[1], together + apart, moved, s, margins), Adjoint(dv)}};
}

}  // namespace

void AddDecompositionJvps(JvpRules& rules) {
  rules.Add(OpCode::kLu, LuJvp);
  rules.Add(OpCode::kQr, QrJvp);
  rules.Add(OpCode::kEigh, EighJvp);
  rules.Add(OpCode::kSvd, SvdJvp);
}

}  // namespace tenzr
