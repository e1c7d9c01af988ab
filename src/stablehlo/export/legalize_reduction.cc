// SPDX-License-Identifier: Apache-2.0
// Gives reductions and windows their regions and initial values.

#include "common/lists.h"
#include "stablehlo/export/legalize.h"

namespace tenzr::stablehlo {
namespace {

using enum OpCode;

VarId Identity(Legalizer& b, Combiner combiner, DType dtype) {
  return b.Full({{}, dtype}, IdentityOf(combiner, dtype));
}

template <class Attrs>
Attrs WithRegion(Attrs attrs) {
  attrs.combiner = Combiner::kRegion;
  return attrs;
}

template <class Attrs>
VarIds Reduce(Legalizer& b, const Primitive& primitive, const VarIds& in) {
  const Attrs& attrs = primitive.As<Attrs>();
  if (attrs.combiner == Combiner::kRegion) return b.Keep(primitive, in);
  const DType dtype = b.TypeOf(in[0]).dtype;
  return b.Keep({primitive.op, WithRegion(attrs), {CombinerRegion(attrs.combiner, dtype)}},
                {in[0], Identity(b, attrs.combiner, dtype)});
}

// Commutative, so that the first extreme or NaN wins in whatever order a consumer reduces.
VarIds PickExtreme(Legalizer& b, OpCode beats, const VarIds& in) {
  const VarIds values = {in[0], in[2]};
  const VarId earlier = b(kLt, {in[1], in[3]});
  VarId keep = b(kOr, {b(beats, values), b(kAnd, {b(kEq, values), earlier})});
  if (IsFloating(b.TypeOf(in[0]).dtype)) {
    const VarId is_first_nan =
        b(kAnd, {b(kNe, {in[0], in[0]}), b(kOr, {b(kEq, {in[2], in[2]}), earlier})});
    keep = b(kOr, {keep, is_first_nan});
  }
  return {b(kSelect, {keep, in[0], in[2]}), b(kSelect, {keep, in[1], in[3]})};
}

OpCode KeepsChoice(Combiner combiner) { return combiner == Combiner::kMax ? kGe : kLe; }

}  // namespace

VarIds LegalizeReduce(Legalizer& b, const Primitive& primitive, const VarIds& in) {
  return primitive.op == kReduce ? Reduce<ReduceAttrs>(b, primitive, in)
                                 : Reduce<WindowAttrs>(b, primitive, in);
}

VarIds LegalizeArgReduce(Legalizer& b, const Primitive& primitive, const VarIds& in) {
  const auto [axis, result] = primitive.As<ArgReduceAttrs>();
  const auto [shape, dtype] = b.TypeOf(in[0]);
  const DType index = shape.Dim(axis) <= INT32_MAX ? DType::kInt32 : DType::kInt64;
  const bool is_max = primitive.op == kArgMax;
  const Program region =
      MakeRegion({dtype, index, dtype, index}, [&](Legalizer& inner, const VarIds& pairs) {
        return PickExtreme(inner, is_max ? kGt : kLt, pairs);
      });
  const VarIds operands = {in[0], b(kIota, {}, IotaAttrs{{shape, index}, axis}),
                           Identity(b, is_max ? Combiner::kMax : Combiner::kMin, dtype),
                           b.Full({{}, index}, 0)};
  const Primitive reduce = {kReduce, ReduceAttrs{Combiner::kRegion, {axis}}, {region}};
  return {b.Convert(b.Keep(reduce, operands)[1], result)};
}

VarIds LegalizeCumulative(Legalizer& b, const Primitive& primitive, const VarIds& in) {
  const auto [combiner, axis, reverse] = primitive.As<CumulativeAttrs>();
  const Shape shape = b.TypeOf(in[0]).shape;
  const Ints zeros(shape.Rank(), 0);
  const Ints ones(shape.Rank(), 1);
  WindowAttrs window{combiner, Replaced(ones, axis, shape.Dim(axis)), ones, zeros, zeros, ones,
                     ones};
  (reverse ? window.pad_high : window.pad_low)[axis] = shape.Dim(axis) - 1;
  return {b(kReduceWindow, in, window)};
}

VarIds LegalizeSelectAndScatter(Legalizer& b, const Primitive& primitive, const VarIds& in) {
  const auto& window = primitive.As<WindowAttrs>();
  if (window.combiner == Combiner::kRegion) return b.Keep(primitive, in);
  const DType dtype = b.TypeOf(in[0]).dtype;
  const Program select = MakeRegion({dtype, dtype}, [&](Legalizer& inner, const VarIds& pair) {
    return VarIds{inner(KeepsChoice(window.combiner), pair)};
  });
  return b.Keep(
      {kSelectAndScatter, WithRegion(window), {select, CombinerRegion(Combiner::kAdd, dtype)}},
      {in[0], in[1], b.Full({{}, dtype}, 0)});
}

// A third operand tells elements from padding, which no value of the first could.
VarIds LegalizeSelectAndGather(Legalizer& b, const Primitive& primitive, const VarIds& in) {
  const auto& window = primitive.As<WindowAttrs>();
  const auto [shape, dtype] = b.TypeOf(in[0]);
  const std::vector<DType> triple = {dtype, dtype, DType::kBool};
  const Program region = MakeRegion(Join(triple, triple), [&](Legalizer& r, const VarIds& v) {
    const VarId holds = r(KeepsChoice(window.combiner), {v[0], v[3]});
    const VarId keep = r(kOr, {r(kNot, {v[5]}), r(kAnd, {v[2], holds})});
    return VarIds{r(kSelect, {keep, v[0], v[3]}), r(kSelect, {keep, v[1], v[4]}),
                  r(kOr, {v[2], v[5]})};
  });
  const VarId zero = b.Full({{}, dtype}, 0);
  const VarIds operands = {in[0], in[1], b.Full({shape, DType::kBool}, true),
                           zero,  zero,  b.Full({{}, DType::kBool}, false)};
  return {b.Keep({kReduceWindow, WithRegion(window), {region}}, operands)[1]};
}

}  // namespace tenzr::stablehlo
