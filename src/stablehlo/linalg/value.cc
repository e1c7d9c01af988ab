// SPDX-License-Identifier: Apache-2.0
// Arithmetic on variables of a program being written.

#include "stablehlo/linalg/value.h"

#include "common/lists.h"

namespace tenzr::stablehlo::linalg {
namespace {

using enum OpCode;

Values Wrapped(Txpr& txpr, const VarIds& vars) {
  Values values;
  for (const VarId var : vars) values.emplace_back(txpr, var);
  return values;
}

Values InOneType(const Term& x, const Term& y) {
  const Value& first = x.value ? *x.value : *y.value;
  const DType dtype = PromoteTypes(first.dtype(), (y.value ? *y.value : first).dtype());
  const auto convert = [&](const Term& term) {
    return term.value ? term.value->As(dtype) : first.Constant(term.number, dtype);
  };
  return {convert(x), convert(y)};
}

Values InOneShape(Values values) {
  Shape shape;
  for (const Value& value : values) shape = Shape::Broadcast(shape, value.dims());
  for (Value& value : values) value = value.BroadcastTo(shape.Dims());
  return values;
}

Program Traced(const std::function<Values(const Values&)>& f, const Values& like) {
  Txpr txpr;
  for (const Value& value : like) txpr.AddInput({value.dims(), value.dtype()});
  for (const Value& result : f(Wrapped(txpr, txpr.InBinders()))) txpr.MarkOutput(result.var());
  return txpr;
}

}  // namespace

Value Value::Constant(Scalar number, DType dtype) const {
  return {*txpr_, Builder(*txpr_).Constant(number.ToTensor(dtype))};
}

Value Value::BroadcastTo(const Ints& wanted) const {
  return {*txpr_, Builder(*txpr_).Broadcast(var_, wanted, Range(std::ssize(dims())))};
}

Value Value::As(DType dtype) const { return {*txpr_, Builder(*txpr_).Convert(var_, dtype)}; }

Values Apply(const Primitive& primitive, const Values& operands) {
  VarIds vars;
  for (const Value& operand : operands) vars.push_back(operand.var());
  return Wrapped(operands[0].txpr(), operands[0].txpr().Append(primitive, vars));
}

Value Apply(OpCode op, const Values& operands, Attributes attributes) {
  return Apply(Primitive{op, std::move(attributes)}, operands)[0];
}

Value Binary(OpCode op, const Term& x, const Term& y) {
  return Apply(op, InOneShape(InOneType(x, y)));
}

Value Where(const Value& condition, const Term& x, const Term& y) {
  return Apply(kSelect, InOneShape(Join(Values{condition}, InOneType(x, y))));
}

Value Real(const Value& x) { return IsComplex(x.dtype()) ? Apply(kReal, {x}) : x; }

Value Imag(const Value& x) {
  return IsComplex(x.dtype()) ? Apply(kImag, {x}) : x.Constant(0, x.dtype());
}

Value Conj(const Value& x) {
  return IsComplex(x.dtype()) ? Apply(kComplex, {Real(x), Apply(kNeg, {Imag(x)})}) : x;
}

Value NonZero(const Value& x) { return Where(Equal(x, 0), 1, x); }

Value Reduce(Combiner combiner, const Value& x, int64_t axis) {
  const Value reduced = Apply(kReduce, {x}, ReduceAttrs{combiner, {axis}});
  return Apply(kReshape, {reduced}, ReshapeAttrs{Replaced(x.dims(), axis, 1)});
}

Value Sum(const Value& x, int64_t axis) { return Reduce(Combiner::kAdd, x, axis); }

Value Largest(const Value& x) {
  return Reduce(Combiner::kMax, Reduce(Combiner::kMax, x, kDown), kAcross);
}

Value Positions(const Value& x, int64_t axis) {
  const ArrayType type{Replaced({1, 1, 1}, axis, x.dims()[axis]), DType::kInt32};
  return {x.txpr(), Builder(x.txpr()).Op(kIota, {}, IotaAttrs{type, axis})};
}

Value Identity(const Value& x, int64_t rows, int64_t columns) {
  const Value zeros = x.Constant(0, x.dtype()).BroadcastTo({x.dims()[0], rows, columns});
  return Where(Equal(Positions(zeros, kDown), Positions(zeros, kAcross)), 1, zeros);
}

Value Line(const Value& x, int64_t axis, const Value& position) {
  Values operands = Join(Values{x}, Values(3, x.Constant(0, position.dtype())));
  operands[axis + 1] = position;
  return Apply(kDynamicSlice, operands, DynamicSliceAttrs{Replaced(x.dims(), axis, 1)});
}

Value First(const Value& x, int64_t axis, int64_t count) {
  if (count == x.dims()[axis]) return x;
  return Apply(kSlice, {x}, SliceAttrs{Ints(3, 0), Replaced(x.dims(), axis, count), Ints(3, 1)});
}

Value Take(const Value& x, int64_t axis, const Value& positions) {
  const Value indices = Apply(kReshape, {positions}, ReshapeAttrs{{positions.columns(), 1}});
  return Apply(kGather, {x, indices},
               GatherAttrs{{OtherAxes(3, {axis}), {axis}, {axis}}, Replaced(x.dims(), axis, 1)});
}

Value Transpose(const Value& x) { return Apply(kTranspose, {x}, TransposeAttrs{{0, 2, 1}}); }

Value Adjoint(const Value& x) { return Conj(Transpose(x)); }

Value Diagonal(const Value& x) {
  return Sum(Where(Equal(Positions(x, kDown), Positions(x, kAcross)), x, 0), kDown);
}

Values While(const std::function<Value(const Values&)>& test,
             const std::function<Values(const Values&)>& body, const Values& state) {
  const auto listed = [&](const Values& now) { return Values{test(now)}; };
  return Apply({kWhile, WhileAttrs{}, {Traced(listed, state), Traced(body, state)}}, state);
}

Values For(int64_t count, const std::function<Values(const Value& i, const Values&)>& body,
           const Values& state) {
  const auto test = [&](const Values& now) { return now[0] < static_cast<double>(count); };
  const auto step = [&](const Values& now) {
    return Join(Values{now[0] + 1}, body(now[0], Part(now, 1)));
  };
  return Part(While(test, step, Join(Values{state[0].Constant(0, DType::kInt32)}, state)), 1);
}

Value AsMatrices(Txpr& txpr, VarId var, int64_t rank) {
  const Ints dims = txpr.ShapeOf(var).Dims();
  const Shape shape{Product(Part(dims, 0, dims.size() - rank)), rank == 2 ? dims.end()[-2] : 1,
                    dims.back()};
  return {txpr, Builder(txpr).Reshape(var, shape)};
}

}  // namespace tenzr::stablehlo::linalg
