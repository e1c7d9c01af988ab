// SPDX-License-Identifier: Apache-2.0
// How dependence passes through elementwise ops, reductions and products.

#include "common/lists.h"
#include "sparse/detect.h"
#include "tenzr/txpr/op_def.h"

namespace tenzr::sparse {
namespace {

using enum OpCode;
using kernels::Tensors;

Tensor NewIds(const Shape& shape) { return Tensor::Allocate({shape, DType::kInt32}); }

// As [outer, inner], where the inner axes are these.
Tensor WithAxesLast(const Tensor& ids, const Ints& axes) {
  const Ints order = AxesLast(ids.type.shape.Rank(), axes);
  return std::ranges::is_sorted(order) ? ids : Moved({kTranspose, TransposeAttrs{order}}, {ids});
}

// If all the terms are zero, so is their sum, product or extreme. A result of no terms may not be.
Tensor Reduced(IndexSets& sets, const Tensor& ids, const Ints& axes) {
  const Tensor rows = WithAxesLast(ids, axes);
  const int64_t length = Product(Pick(ids.dims(), axes));
  const Tensor result = Filled(Pick(ids.dims(), OtherAxes(ids.type.shape.Rank(), axes)),
                               length == 0 ? kIndependent : kZero);
  const SetId* term = rows.data<SetId>();
  for (SetId& id : Elements(result)) {
    for (int64_t i = 0; i < length; ++i) id = sets.Union(id, *term++);
  }
  return result;
}

Tensor Accumulated(IndexSets& sets, const Tensor& ids, const CumulativeAttrs& attrs) {
  const Tensor result = NewIds(ids.type.shape);
  const int64_t length = ids.dims()[attrs.axis], stride = DenseStrides(ids.dims())[attrs.axis];
  for (int64_t k = 0; k < ids.size(); ++k) {
    const int64_t i = attrs.reverse ? ids.size() - 1 - k : k;
    const SetId before = k / stride % length == 0
                             ? kZero
                             : Elements(result)[attrs.reverse ? i + stride : i - stride];
    Elements(result)[i] = sets.Union(before, Elements(ids)[i]);
  }
  return result;
}

template <class F>
Tensor ByElement(const Tensor& a, const Tensor& b, const F& f) {
  const Tensor result = NewIds(a.type.shape);
  std::ranges::transform(Elements(a), Elements(b), result.data<SetId>(), f);
  return result;
}

Tensor ElementwiseRule(IndexSets& sets, OpCode op, const Tensors& in) {
  const auto sum = [&](SetId a, SetId b) { return sets.Union(a, b); };
  const auto product = [&](SetId a, SetId b) { return sets.Product(a, b); };
  if (op == kMul || op == kAnd) return ByElement(in[0], in[1], product);
  if (op == kFma || op == kMulAdd) return ByElement(ByElement(in[0], in[1], product), in[2], sum);
  if (op == kDiv)
    return ByElement(in[0], in[1], [&](SetId a, SetId b) { return a == kZero ? a : sum(a, b); });
  if (op == kSelect) {
    const Tensor chosen =
        ByElement(in[0], in[1], [](SetId p, SetId a) { return p == kZero ? p : a; });
    return ByElement(chosen, in[2], sum);
  }
  const bool keeps_zero = HasTrait(op, kKeepsZero);
  Tensor result = keeps_zero ? in[0] : Filled(in[0].type.shape, kIndependent);
  for (const Tensor& operand : Part(in, keeps_zero ? 1 : 0))
    result = ByElement(result, operand, sum);
  return result;
}

// The terms of each row of a factor that are not zero, and the union of them all.
struct FactorRows {
  FactorRows(IndexSets& sets, const Tensor& ids, const Ints& batch, const Ints& contracting)
      : terms(Product(Pick(ids.dims(), contracting))) {
    const Ints free = OtherAxes(ids.type.shape.Rank(), Join(batch, contracting));
    count = Product(Pick(ids.dims(), free));
    ordered = WithAxesLast(ids, Join(batch, free, contracting));
    nonzero.resize(ids.size() / terms);
    whole.resize(nonzero.size(), kZero);
    for (int64_t i = 0; i < ids.size(); ++i) {
      const SetId id = Elements(ordered)[i];
      if (id == kZero) continue;
      nonzero[i / terms].push_back(static_cast<int32_t>(i % terms));
      whole[i / terms] = sets.Union(whole[i / terms], id);
    }
  }

  // The union of a row's terms that meet no zero in a row of the other factor.
  SetId Met(IndexSets& sets, int64_t row, const FactorRows& other, int64_t other_row) const {
    const auto &own = nonzero[row], &theirs = other.nonzero[other_row];
    if (std::ssize(theirs) == terms) return whole[row];
    SetId id = kZero;
    for (const int32_t k : own.size() < theirs.size() ? own : theirs) {
      if (Elements(other.ordered)[other_row * terms + k] == kZero) continue;
      id = sets.Union(id, Elements(ordered)[row * terms + k]);
      if (id == whole[row]) break;
    }
    return id;
  }

  int64_t terms, count;
  Tensor ordered;
  std::vector<std::vector<int32_t>> nonzero;
  std::vector<SetId> whole;
};

Tensor DotRule(IndexSets& sets, const DotAttrs& attrs, const Tensors& in, const Shape& shape) {
  const Tensor result = Filled(shape, kZero);
  if (in[0].size() == 0 || in[1].size() == 0) return result;
  const FactorRows a(sets, in[0], attrs.lhs_batch, attrs.lhs_contracting);
  const FactorRows b(sets, in[1], attrs.rhs_batch, attrs.rhs_contracting);
  SetId* out = result.data<SetId>();
  for (int64_t i = 0; i < std::ssize(a.whole); ++i) {
    for (int64_t j = i / a.count * b.count, end = j + b.count; j < end; ++j)
      *out++ = sets.Union(a.Met(sets, i, b, j), b.Met(sets, j, a, i));
  }
  return result;
}

// Each result depends on all of each operand that has the same first `kept` indices.
Tensors MixingRule(IndexSets& sets, const Tensors& in, const Types& results, int64_t kept) {
  Tensor all = Filled(Part(results[0].shape.Dims(), 0, kept), kIndependent);
  for (const Tensor& ids : in)
    all =
        ElementwiseRule(sets, kAdd, {all, Reduced(sets, ids, Range(kept, ids.type.shape.Rank()))});
  Tensors spread;
  for (const ArrayType& type : results)
    spread.push_back(Moved({kBroadcast, BroadcastAttrs{type.shape, Range(kept)}}, {all}));
  return spread;
}

}  // namespace

Tensor Filled(const Shape& shape, SetId id) {
  const Tensor ids = NewIds(shape);
  std::ranges::fill(Elements(ids), id);
  return ids;
}

Tensor Moved(const Primitive& primitive, Tensors operands) {
  Types types;
  for (const Tensor& operand : operands) types.push_back(operand.type);
  return kernels::Dense(
      std::move(kernels::Apply(primitive, std::move(operands), InferTypes(primitive, types))[0]));
}

// False converts to kZero, and true to kIndependent.
Tensor IdsOf(Fact fact) {
  if (!fact.is_known) return std::move(fact.tensor);
  return Moved({kConvert, ConvertAttrs{DType::kInt32}},
               {Moved({kConvert, ConvertAttrs{DType::kBool}}, {fact.tensor})});
}

Tensor Spread(IndexSets& sets, const Tensor& ids, const Ints& axes) {
  if (axes.empty()) return ids;
  return Moved({kBroadcast, BroadcastAttrs{ids.type.shape, OtherAxes(ids.type.shape.Rank(), axes)}},
               {Reduced(sets, ids, axes)});
}

Tensors ApplyRule(IndexSets& sets, const Primitive& primitive, Facts operands,
                  const Types& results) {
  const OpCode op = primitive.op;
  const bool is_plain = primitive.programs.empty();
  if (is_plain &&
      (op == kDynamicSlice || op == kDynamicUpdateSlice || op == kGather || op == kScatter))
    return {IndexingRule(sets, primitive, std::move(operands))};
  if (op == kSelect && operands[0].is_known)
    return {Moved(primitive, {operands[0].tensor, IdsOf(operands[1]), IdsOf(operands[2])})};
  Tensors in;
  for (Fact& operand : operands) in.push_back(IdsOf(std::move(operand)));
  if (IsElementwise(op)) return {ElementwiseRule(sets, op, in)};
  if (HasTrait(op, kRearranging) || op == kPad || op == kConcatenate)
    return {Moved(primitive, std::move(in))};
  const Shape& shape = results[0].shape;
  if (HasTrait(op, kFactorization) && op != kTriangularSolve)
    return MixingRule(sets, in, results, in[0].type.shape.Rank() - 2);
  switch (is_plain ? op : kCall) {
    case kReduce:
      return {Reduced(sets, in[0], primitive.As<ReduceAttrs>().axes)};
    case kCumulative:
      return {Accumulated(sets, in[0], primitive.As<CumulativeAttrs>())};
    case kDotGeneral:
      return {DotRule(sets, primitive.As<DotAttrs>(), in, shape)};
    case kConvolution:
    case kReduceWindow:
    case kSelectAndScatter:
    case kSelectAndGather:
      return {WindowRule(sets, primitive, in, shape)};
    case kSort:
      for (Tensor& ids : in) ids = Spread(sets, ids, {primitive.As<SortAttrs>().axis});
      return in;
    case kFft:
      return MixingRule(sets, in, results,
                        shape.Rank() - std::ssize(primitive.As<FftAttrs>().lengths));
    case kTriangularSolve: {
      const int64_t axis = shape.Rank() - (primitive.As<TriangularSolveAttrs>().left_side ? 2 : 1);
      const Tensor of_matrix = MixingRule(sets, {in[0]}, results, shape.Rank() - 2)[0];
      return {ElementwiseRule(sets, kAdd, {of_matrix, Spread(sets, in[1], {axis})})};
    }
    case kUserOp:
      if (primitive.As<UserOpAttrs>().def->category != OpCategory::kOther &&
          std::ranges::all_of(in, [&](const Tensor& ids) { return ids.type.shape == shape; })) {
        return {ElementwiseRule(sets, op, in)};
      }
      [[fallthrough]];
    default:
      return MixingRule(sets, in, results, 0);
  }
}

}  // namespace tenzr::sparse
