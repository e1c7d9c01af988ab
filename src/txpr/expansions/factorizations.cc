// SPDX-License-Identifier: Apache-2.0
// Cholesky, LU, QR and triangular solves, a row or column at a time. Shapes cannot shrink in a
// loop, so masks pick what is left.

#include "common/lists.h"
#include "txpr/expansions/expansions.h"
#include "txpr/expansions/matrices.h"

namespace tenzr::expansions {
namespace {

using enum OpCode;

// The state is the factors so far, the pivots as a row, and the permutation as a column.
Values EliminateColumn(const Value& j, const Values& state) {
  const Value row = Positions(state[0], kDown);
  const Value column = Positions(state[0], kAcross);
  const Value candidates = Line(state[0], kAcross, j);
  const Value size = Abs(Real(candidates));
  const Value sizes =
      Where(row >= j, IsComplex(candidates.dtype()) ? size + Abs(Imag(candidates)) : size, -1);
  const Value best =
      Apply(kArgMax, {sizes}, ArgReduceAttrs{kDown}).Reshaped({sizes.dims()[0], 1, 1});
  const Value is_best = Equal(row, best) & (row >= j);  // Unrolled, it is known for earlier rows.
  const auto swapped = [&](const Value& x) {
    const Value chosen = Sum(Where(is_best, x, 0), kDown);
    return Where(Equal(row, j), chosen, Where(is_best, Line(x, kDown, j), x));
  };
  const Value a = swapped(state[0]);
  const Value below = Line(a, kAcross, j);
  const Value multiples = below / NonZero(Line(below, kDown, j));
  const Value changed = Where(column > j, a - multiples * Line(a, kDown, j), multiples);
  return {Where((row > j) & (column >= j), changed, a),
          Where(Equal(Positions(state[1], kAcross), j), best, state[1]), swapped(state[2])};
}

// The state is the packed factors so far, and the scales as a row.
Values ReflectColumn(const Value& j, const Values& state) {
  const Value& a = state[0];
  const Value row = Positions(a, kDown);
  const Value column = Positions(a, kAcross);
  const Value x = Where(row >= j, Line(a, kAcross, j), 0);
  const Value head = Line(x, kDown, j);
  const Value is_done = Equal(Largest(Where(row > j, Abs(x), Abs(Imag(x)))), 0);
  const Value unit = NonZero(Largest(Abs(x)));  // Keeps the squares in range.
  const Value sizes = Abs(x) / unit;
  const Value length = unit * Sqrt(Sum(sizes * sizes, kDown));
  const Value is_negative = 1 / Real(head) < 0;  // True of -0 as well.
  const Value r = Where(is_done, head, Where(is_negative, length, 0 - length));
  const Value scale = (r - head) / NonZero(r);
  const Value v = Where(Equal(row, j), 1, x / NonZero(head - r));
  const Value reflected = a - Conj(scale) * v * Sum(Conj(v) * a, kDown);
  const Value changed = Where(column > j, reflected, Where(row > j, v, r));
  return {Where((row >= j) & (column >= j), changed, a),
          Where(Equal(Positions(state[1], kAcross), j), scale, state[1])};
}

// A row of zeros for each matrix, as long as its diagonal.
Value ZeroDiagonal(const Value& a, DType dtype) {
  return a.Constant(0, dtype).BroadcastTo({a.dims()[0], 1, std::min(a.rows(), a.columns())});
}

Values Lu(const Value& a) {
  const Value pivots = ZeroDiagonal(a, DType::kInt32);
  const Value permutation = Positions(a, kDown).BroadcastTo({a.dims()[0], a.rows(), 1});
  return For(pivots.columns(), EliminateColumn, {a, pivots, permutation});
}

// Column j of the lower factor L is what the earlier columns leave of column j of a = L L^H.
Value Cholesky(const Value& a, bool lower) {
  if (!lower) return Transpose(Cholesky(Transpose(a), true));
  const auto step = [&](const Value& j, const Values& now) {
    const Value& factor = now[0];
    const Value row = Positions(factor, kDown);
    const Value rest = Line(a, kAcross, j) - Sum(factor * Conj(Line(factor, kDown, j)), kAcross);
    const Value pivot = Real(Line(rest, kDown, j));
    const Value root = Sqrt(pivot);
    const Value column = Where(row > j, rest / root, Where(Equal(row, j), root, 0));
    return Values{WithLine(factor, kAcross, j, column), now[1] & (pivot > 0)};
  };
  const Values done = For(a.rows(), step,
                          {a.Constant(0, a.dtype()).BroadcastTo(a.dims()),
                           a.Constant(true, DType::kBool).BroadcastTo({a.dims()[0], 1, 1})});
  const Value nan = a.Constant(std::complex<double>(std::nan(""), std::nan("")), a.dtype());
  return Where(done[1] | (Positions(a, kDown) < Positions(a, kAcross)), done[0], nan);
}

// x a = b is a^T x^T = b^T, and reversing both axes makes an upper triangle a lower one. What
// remains is forward substitution, which replaces each row of b by that of x.
Value TriangularSolve(Value a, Value b, const TriangularSolveAttrs& attrs) {
  const bool transposes = attrs.transpose == attrs.left_side;
  const bool is_upper = attrs.lower == transposes;
  const auto reversed = [&](const Value& x, const Ints& axes) {
    return is_upper ? Apply(kReverse, {x}, ReverseAttrs{axes}) : x;
  };
  a = reversed(transposes ? Transpose(a) : a, {kDown, kAcross});
  if (attrs.conjugate) a = Conj(a);
  b = reversed(attrs.left_side ? b : Transpose(b), {kDown});
  const auto step = [&](const Value& i, const Values& now) {
    const Value& x = now[0];
    const Value row = Transpose(Line(a, kDown, i));
    const Value rest = Line(x, kDown, i) - Sum(Where(Positions(x, kDown) < i, row * x, 0), kDown);
    return Values{WithLine(x, kDown, i, attrs.unit_diagonal ? rest : rest / Line(row, kDown, i))};
  };
  const Value x = reversed(For(a.rows(), step, {b})[0], {kDown});
  return attrs.left_side ? x : Transpose(x);
}

// An empty matrix may still have rows to permute, or a side to span.
Value IdentityOfType(const Value& like, const ArrayType& type) {
  const Ints& dims = type.shape.Dims();
  const Value zeros = like.Constant(0, type.dtype).BroadcastTo(dims);
  if (zeros.size() == 0) return zeros;
  if (IsInteger(type.dtype)) return like.Iota(dims, zeros.rank() - 1, type.dtype);
  return Identity(AsMatrices(zeros), zeros.rows(), zeros.columns());
}

Values FactorizeAs(DType least, const Primitive& primitive, const Values& in, const Types& types) {
  if (in.back().size() == 0) {
    Values results;
    for (const ArrayType& type : types) results.push_back(IdentityOfType(in[0], type));
    return results;
  }
  const DType dtype = PromoteTypes(in[0].dtype(), least);
  const Value a = AsMatrices(in[0]).As(dtype);
  // clang-format off
  switch (primitive.op) {
    case kCholesky: return {Cholesky(a, primitive.As<CholeskyAttrs>().lower)};
    case kLu: return Lu(a);
    case kQr: return Qr(a, primitive.As<QrAttrs>().mode);
    case kEigh: return Eigh(a, primitive.As<EighAttrs>());
    case kSvd: return Svd(a, primitive.As<SvdAttrs>());
    default: break;
  }
  // clang-format on
  return {TriangularSolve(a, AsMatrices(in[1]).As(dtype), primitive.As<TriangularSolveAttrs>())};
}

}  // namespace

Values Qr(const Value& a, QrMode mode) {
  const int64_t k = std::min(a.rows(), a.columns());
  const Values raw = For(k, ReflectColumn, {a, ZeroDiagonal(a, a.dtype())});
  if (mode == QrMode::kRaw) return raw;
  const int64_t inner = mode == QrMode::kComplete ? a.rows() : k;
  const Value r = Where(Positions(a, kDown) > Positions(a, kAcross), 0, raw[0]);
  return {HouseholderProduct(raw[0], raw[1], inner), Slice(r, kDown, 0, inner)};
}

Value Reflected(const Value& packed, const Value& scales, const Value& x, bool by_adjoint) {
  const auto reflect = [&](const Value& step, const Values& now) {
    const Value j = by_adjoint ? step : static_cast<double>(scales.columns() - 1) - step;
    const Value row = Positions(now[0], kDown), scale = Line(scales, kAcross, j);
    const Value v = Where(Equal(row, j), 1, Where(row > j, Line(packed, kAcross, j), 0));
    return Values{now[0] - (by_adjoint ? Conj(scale) : scale) * v * Sum(Conj(v) * now[0], kDown)};
  };
  return For(scales.columns(), reflect, {x})[0];
}

Value HouseholderProduct(const Value& packed, const Value& scales, int64_t count) {
  return Reflected(packed, scales, Identity(packed, packed.rows(), count), false);
}

Values Factorization(const Primitive& primitive, const Values& in, const Types& results) {
  return FactorizeAs(DType::kFloat32, primitive, in, results);
}

Values FactorizationWithOneBatchAxis(const Primitive& primitive, const Values& in, const Types&) {
  Values matrices;
  for (const Value& operand : in) matrices.push_back(AsMatrices(operand));
  return Apply(primitive, matrices);
}

Values FactorizationInDouble(const Primitive& primitive, const Values& in, const Types& results) {
  return FactorizeAs(DType::kFloat64, primitive, in, results);
}

}  // namespace tenzr::expansions
