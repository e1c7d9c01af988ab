// SPDX-License-Identifier: Apache-2.0
// Says which equations StableHLO lacks or leaves open, and spells those out.

#include "stablehlo/export/legalize.h"

#include "common/lists.h"
#include "common/precision.h"
#include "passes/legalize.h"
#include "tenzr/txpr/op_def.h"
#include "txpr/expansion.h"
#include "txpr/expansions/expansions.h"
#include "txpr/indexing.h"
#include "txpr/program.h"

namespace tenzr::stablehlo {
namespace {

using enum OpCode;
using namespace expansions;  // NOLINT(google-build-using-namespace): all of this file is
                             // expansions.

// Divides by 1 wherever the quotient would be undefined, which is already right for INT_MIN / -1.
Values GuardedDivision(const Primitive& primitive, const Values& in, const Types&) {
  const Value &x = in[0], &y = in[1], by_zero = Equal(y, 0);
  const Value undefined =
      IsSignedInteger(x.dtype())
          ? by_zero | (Equal(x, x.Like(IdentityOf(Combiner::kMax, x.dtype()))) & Equal(y, -1))
          : by_zero;
  return {Where(by_zero, primitive.op == kDiv ? x.Like(-1) : x,
                Apply(primitive.op, {x, Where(undefined, 1, y)}))};
}

Values SaturatingConversion(const Primitive&, const Values& in, const Types& results) {
  const Value &x = in[0], y = x.As(results[0].dtype);
  const Scalar least = IdentityOf(Combiner::kMax, y.dtype()),
               most = IdentityOf(Combiner::kMin, y.dtype());
  return {
      Where(IsNan(x), 0,
            Where(x >= x.Like(most), y.Like(most), Where(x <= x.Like(least), y.Like(least), y)))};
}

// XLA's constant folder counts the zeros of a negative number after widening it.
Values AsUnsigned(const Primitive& primitive, const Values& in, const Types&) {
  return Apply(primitive, {in[0].As(detail::IntegerOfSize(SizeOf(in[0].dtype()), false))});
}

Values AsLogic(const Primitive& primitive, const Values& in, const Types&) {
  return {Apply(primitive.op == kAdd || primitive.op == kMax ? kOr : kAnd, in)};
}

// StableHLO leaves the other triangle undefined.
Values CholeskyWithZeros(const Primitive& primitive, const Values& in, const Types&) {
  const auto position = [&](int64_t axis) {
    return in[0].Iota(in[0].dims(), in[0].rank() + axis, DType::kInt32);
  };
  const Value is_inside =
      Binary(primitive.As<CholeskyAttrs>().lower ? kGe : kLe, position(-2), position(-1));
  return {Where(is_inside, Apply(primitive, in)[0], 0)};
}

template <class Attrs>
Values WithRegion(const Primitive& primitive, const Values& in, const Types&) {
  Attrs attrs = primitive.As<Attrs>();
  const Combiner combiner = std::exchange(attrs.combiner, Combiner::kRegion);
  const DType dtype = in[0].dtype();
  return Apply({primitive.op, attrs, {CombinerRegion(combiner, dtype)}},
               primitive.op == kScatter
                   ? in
                   : Values{in[0], in[0].Constant(IdentityOf(combiner, dtype), dtype)});
}

// The positions of the operands that are indices.
Ints IndicesAmong(OpCode op, int64_t operands) {
  if (op == kGather || op == kScatter) return {operands / 2};
  return op == kDynamicSlice || op == kDynamicUpdateSlice
             ? Range(op == kDynamicSlice ? 1 : 2, operands)
             : Ints();
}

// XLA clamps and bounds-checks in the index's own type, which an axis may outgrow.
DType WideEnough(DType index, const ArrayType& operand) {
  return index == DType::kInt32 || SizeOf(index) < 4 ? IndexType(operand.shape.NumElements())
                                                     : DType::kInt64;
}

Values WithWideIndices(const Primitive& primitive, const Values& in, const Types&) {
  Values wide = in;
  for (const int64_t i : IndicesAmong(primitive.op, std::ssize(in))) {
    const Value index = in[i].dtype() == DType::kUInt64 ? Min(in[i], in[i].Like(INT64_MAX)) : in[i];
    wide[i] = index.As(WideEnough(index.dtype(), in[0].type()));
  }
  return Apply(primitive, wide);
}

// Kernels keep 16-bit floats in float32 throughout these; StableHLO would round at each step.
bool Accumulates(const Primitive& primitive) {
  // clang-format off
  switch (primitive.op) {
    case kReduce: return primitive.As<ReduceAttrs>().combiner <= Combiner::kMul;
    case kReduceWindow: return primitive.As<WindowAttrs>().combiner <= Combiner::kMul;
    case kScatter: return MayAccumulate(primitive.As<ScatterAttrs>());
    case kAllReduce: case kReduceScatter: return primitive.As<CollectiveAttrs>().combiner <= Combiner::kMul;
    default: return primitive.op == kCholesky || primitive.op == kTriangularSolve;
  }
  // clang-format on
}

// The cases that StableHLO leaves open, or that its consumers get wrong. XLA reads only the low six
// bits of an integer exponent.
Expansion* ForElementwise(OpCode op, DType from, DType to) {
  const bool is_extreme = op == kMin || op == kMax;
  if (op == kConvert && IsComplex(from) != IsComplex(to)) return ByElement;
  if (op == kConvert) return IsFloating(from) && IsInteger(to) ? SaturatingConversion : nullptr;
  if (IsComplex(from))
    return is_extreme || op == kClamp || HasTrait(op, kOrdering) ? ByElement : nullptr;
  if (from == DType::kBool)
    return op == kClamp ? ByElement : is_extreme || op == kAdd || op == kMul ? AsLogic : nullptr;
  if (!IsInteger(from)) return nullptr;
  if (op == kDiv || op == kRem) return GuardedDivision;
  return op == kPow                                          ? ByElement
         : op == kCountLeadingZeros && IsSignedInteger(from) ? AsUnsigned
                                                             : nullptr;
}

Expansion* Needed(const passes::Site& site) {
  const Equation& equation = site.equation;
  const OpCode op = equation.op;
  const Types in = site.operands(), out = site.results();
  const auto is_empty = [](const ArrayType& type) { return type.shape.NumElements() == 0; };
  // Consumers disagree on the corner cases of ops with empty results, so none is left to them.
  if (op != kConstant && !HasEffects(equation) && std::ranges::all_of(out, is_empty)) return Zeros;
  if (op == kMap || op == kUserOp) {
    const OpDef& def = *equation.As<UserOpAttrs>().def;
    if (def.HasStablehlo() || !def.expansion) return nullptr;
  }
  if (HasTrait(op, kDecomposition)) return Factorization;
  const bool is_plain = equation.programs.empty();
  const bool is_lacking = InfoOf(op).stablehlo.empty() || (op == kSelectAndScatter && is_plain) ||
                          (op == kScatter && is_empty(in.back()));
  if (is_lacking) return ExpansionFor(equation, in);
  if (IsElementwise(op)) return ForElementwise(op, in[0].dtype, out[0].dtype);
  if (Accumulates(equation) && IsHalf(out[0].dtype)) return InWiderType;
  for (const int64_t i : IndicesAmong(op, std::ssize(in))) {
    if (in[i].dtype != WideEnough(in[i].dtype, in[0])) return WithWideIndices;
  }
  // clang-format off
  switch (is_plain ? op : kCall) {
    case kReduce: return WithRegion<ReduceAttrs>;
    case kReduceWindow: return WithRegion<WindowAttrs>;
    case kScatter: return equation.As<ScatterAttrs>().combiner == Combiner::kSet ? ScatterInOrder : WithRegion<ScatterAttrs>;
    case kSort: return SortByComparator;
    case kCholesky: return CholeskyWithZeros;
    case kDotGeneral: case kConvolution:
      return std::ranges::any_of(in, is_empty) ? Zeros : out[0].dtype == DType::kBool ? InWiderType : nullptr;
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace

Txpr CombinerRegion(Combiner combiner, DType dtype) {
  return Written(Types(2, {{}, dtype}), [&](const Values& in) {
    return Values{combiner == Combiner::kSet ? in[1] : Apply(OpOf(combiner), in)};
  });
}

Txpr Legalize(const Txpr& txpr) { return passes::Legalize(txpr, Needed); }

}  // namespace tenzr::stablehlo
