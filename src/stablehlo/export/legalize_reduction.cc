// SPDX-License-Identifier: Apache-2.0
// Gives reductions and windows their regions and initial values.

#include <cfloat>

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

// XLA goes through padded windows out of row-major order, and so breaks ties otherwise. For the
// selections of floats, this writes the padding out as an infinity that no element ties with.
class WrittenPadding {
 public:
  WrittenPadding(Legalizer& b, const WindowAttrs& window)
      : b_(b), combiner_(window.combiner), rest_(WithRegion(window)) {
    for (int64_t& low : rest_.pad_low) low_.push_back(std::exchange(low, 0));
    for (int64_t& high : rest_.pad_high) high_.push_back(std::exchange(high, 0));
  }

  const WindowAttrs& rest() const { return rest_; }
  VarId Apply(VarId x, Scalar fill) const { return Pad(x, fill, low_, high_); }
  VarId Undo(VarId x) const { return Pad(x, 0, Negated(low_), Negated(high_)); }

  VarId Keys(VarId x) const {
    const DType dtype = b_.TypeOf(x).dtype;
    const double largest = dtype == DType::kFloat16    ? 0x1.FFCp15
                           : dtype == DType::kBFloat16 ? 0x1.FEp127
                           : dtype == DType::kFloat32  ? FLT_MAX
                                                       : DBL_MAX;
    const VarId bound = b_.FullLike(x, combiner_ == Combiner::kMax ? -largest : largest);
    return Apply(b_(OpOf(combiner_), {x, bound}), IdentityOf(combiner_, dtype));
  }

 private:
  static Ints Negated(Ints amounts) {
    for (int64_t& amount : amounts) amount = -amount;
    return amounts;
  }

  VarId Pad(VarId x, Scalar fill, const Ints& low, const Ints& high) const {
    const Ints zeros(low.size(), 0);
    if (low == zeros && high == zeros) return x;
    return b_(kPad, {x, b_.Full({{}, b_.TypeOf(x).dtype}, fill)}, PadAttrs{low, high, zeros});
  }

  Legalizer& b_;
  Combiner combiner_;
  WindowAttrs rest_;
  Ints low_, high_;
};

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
  const std::vector<Program> regions = {select, CombinerRegion(Combiner::kAdd, dtype)};
  const VarId zero = b.Full({{}, dtype}, 0);
  const Ints none(window.sizes.size(), 0);
  if (!IsFloating(dtype) || (window.pad_low == none && window.pad_high == none)) {
    return b.Keep({kSelectAndScatter, WithRegion(window), regions}, {in[0], in[1], zero});
  }
  if (b.TypeOf(in[1]).shape.NumElements() == 0) return {b.FullLike(in[0], 0)};
  const WrittenPadding padding(b, window);
  const VarIds operands = {padding.Keys(in[0]), in[1], zero};
  return {padding.Undo(b.Keep({kSelectAndScatter, padding.rest(), regions}, operands)[0])};
}

VarIds LegalizeSelectAndGather(Legalizer& b, const Primitive& primitive, const VarIds& in) {
  const auto& window = primitive.As<WindowAttrs>();
  const DType dtype = b.TypeOf(in[0]).dtype;
  const Program region = MakeRegion(std::vector(4, dtype), [&](Legalizer& inner, const VarIds& v) {
    const VarId keep = inner(KeepsChoice(window.combiner), {v[0], v[2]});
    return VarIds{inner(kSelect, {keep, v[0], v[2]}), inner(kSelect, {keep, v[1], v[3]})};
  });
  const WrittenPadding padding(b, window);
  const VarIds operands = {padding.Keys(in[0]), padding.Apply(in[1], 0),
                           Identity(b, window.combiner, dtype), b.Full({{}, dtype}, 0)};
  return {b.Keep({kReduceWindow, padding.rest(), {region}}, operands)[1]};
}

}  // namespace tenzr::stablehlo
