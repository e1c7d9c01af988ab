// SPDX-License-Identifier: Apache-2.0
// LU and QR a column at a time. Shapes cannot shrink in a loop, so masks pick what is left.

#include "stablehlo/linalg/expansions.h"

#include "common/lists.h"

namespace tenzr::stablehlo::linalg {
namespace {

using enum OpCode;

// The state is the factors so far, the pivots as a row, and the permutation as a column.
Values EliminateColumn(const Value& j, const Values& state) {
  const Value row = Positions(state[0], kDown);
  const Value column = Positions(state[0], kAcross);
  const Value candidates = Line(state[0], kAcross, j);
  const Value sizes = Where(row >= j, Abs(Real(candidates)) + Abs(Imag(candidates)), -1);
  const Value best = Apply(kReshape, {Apply(kArgMax, {sizes}, ArgReduceAttrs{kDown})},
                           ReshapeAttrs{{sizes.dims()[0], 1, 1}});
  const auto swapped = [&](const Value& x) {
    const Value chosen = Sum(Where(Equal(row, best), x, 0), kDown);
    return Where(Equal(row, j), chosen, Where(Equal(row, best), Line(x, kDown, j), x));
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

Values Decompose(const Primitive& primitive, const Value& a) {
  if (primitive.op == kLu) return Lu(a);
  if (primitive.op == kQr) return Qr(a, primitive.As<QrAttrs>().mode);
  if (primitive.op == kEigh) return Eigh(a, primitive.As<EighAttrs>());
  return Svd(a, primitive.As<SvdAttrs>());
}

// An empty matrix may still have rows to permute, or a side to span.
VarId IdentityOfType(Txpr& txpr, const ArrayType& type) {
  Builder b(txpr);
  if (type.shape.NumElements() == 0) return b.Full(type, 0);
  if (IsInteger(type.dtype)) return b.Op(kIota, {}, IotaAttrs{type, type.shape.Rank() - 1});
  const Value zeros = AsMatrices(txpr, b.Full(type, 0));
  return Identity(zeros, zeros.rows(), zeros.columns()).var();
}

}  // namespace

Values Lu(const Value& a) {
  const Value pivots = ZeroDiagonal(a, DType::kInt32);
  const Value permutation = Positions(a, kDown).BroadcastTo({a.dims()[0], a.rows(), 1});
  return For(pivots.columns(), EliminateColumn, {a, pivots, permutation});
}

Values Qr(const Value& a, QrMode mode) {
  const int64_t k = std::min(a.rows(), a.columns());
  const Values raw = For(k, ReflectColumn, {a, ZeroDiagonal(a, a.dtype())});
  if (mode == QrMode::kRaw) return raw;
  const int64_t inner = mode == QrMode::kComplete ? a.rows() : k;
  const Value r = Where(Positions(a, kDown) > Positions(a, kAcross), 0, raw[0]);
  return {HouseholderProduct(raw[0], raw[1], inner), First(r, kDown, inner)};
}

Value HouseholderProduct(const Value& packed, const Value& scales, int64_t count) {
  const auto reflect = [](const Value& step, const Values& now) {
    const Value j = static_cast<double>(now[2].columns() - 1) - step;
    const Value row = Positions(now[0], kDown);
    const Value v = Where(Equal(row, j), 1, Where(row > j, Line(now[1], kAcross, j), 0));
    return Values{now[0] - Line(now[2], kAcross, j) * v * Sum(Conj(v) * now[0], kDown), now[1],
                  now[2]};
  };
  const Value identity = Identity(packed, packed.rows(), count);
  return scales.columns() == 0 ? identity
                               : For(scales.columns(), reflect, {identity, packed, scales})[0];
}

Txpr ExpandDecomposition(const Primitive& primitive, const ArrayType& operand) {
  Txpr txpr;
  Builder b(txpr);
  const VarId input = txpr.AddInput(operand);
  const Types types = InferTypes(primitive, {operand});
  VarIds results;
  if (operand.shape.NumElements() == 0) {
    for (const ArrayType& type : types) results.push_back(IdentityOfType(txpr, type));
  } else {
    const Value a = AsMatrices(txpr, input).As(PromoteTypes(operand.dtype, DType::kFloat32));
    for (const Value& result : Decompose(primitive, a)) results.push_back(result.var());
  }
  for (size_t i = 0; i < types.size(); ++i) {
    txpr.MarkOutput(b.Convert(b.Reshape(results[i], types[i].shape), types[i].dtype));
  }
  return txpr;
}

}  // namespace tenzr::stablehlo::linalg
