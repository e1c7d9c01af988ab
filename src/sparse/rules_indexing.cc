// SPDX-License-Identifier: Apache-2.0
// How dependence passes through indexing.
//
// A known index is followed exactly. An unknown one could be anything, so the dependence is spread
// along the axis that it indexes, and the index is then taken for 0.

#include <numeric>

#include "common/lists.h"
#include "sparse/detect.h"
#include "tenzr/common/scalar.h"
#include "txpr/indexing.h"

namespace tenzr::sparse {
namespace {

using enum OpCode;

Tensor AsInt64(const Tensor& indices) {
  return Moved({kConvert, ConvertAttrs{DType::kInt64}}, {indices});
}

// Zeros if they are not known.
Tensor IndicesOf(const Fact& fact) {
  return AsInt64(fact.is_known ? fact.tensor : Filled(fact.tensor.type.shape, 0));
}

Tensor Added(IndexSets& sets, const Tensor& a, const Tensor& b) {
  return ApplyRule(sets, {kAdd}, {{a, false}, {b, false}}, {a.type})[0];
}

Tensor SliceRule(IndexSets& sets, const Primitive& primitive, Facts in) {
  const size_t first = primitive.op == kDynamicSlice ? 1 : 2;
  const Ints dims = in[0].tensor.dims();
  const Ints window = first == 1 ? primitive.As<DynamicSliceAttrs>().sizes : in[1].tensor.dims();
  kernels::Tensors operands(first);
  Ints unknown;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    operands.push_back(IndicesOf(in[first + axis]));
    if (!in[first + axis].is_known && window[axis] < dims[axis])
      unknown.push_back(static_cast<int64_t>(axis));
  }
  if (first == 2) operands[1] = IdsOf(in[1]);
  if (unknown.empty()) {
    operands[0] = IdsOf(std::move(in[0]));
    return Moved(primitive, std::move(operands));
  }
  operands[0] = first == 1 ? Spread(sets, IdsOf(in[0]), unknown) : Filled(dims, kZero);
  const Tensor result = Moved(primitive, std::move(operands));
  return first == 1 ? result : Added(sets, IdsOf(in[0]), Spread(sets, result, unknown));
}

// Where each update goes in the flattened operand, or -1 if its window does not fit.
Tensor TargetsOf(const IndexingDims& dims, const Shape& operand, const Tensor& indices,
                 const Shape& updates) {
  const Ints window = ScatterWindow(dims, operand, updates);
  const Tensor offsets = Tensor::Allocate({operand, DType::kInt64});
  std::iota(offsets.data<int64_t>(), offsets.data<int64_t>() + offsets.size(), 0);
  const Tensor fits =
      Tensor::Allocate({Part(indices.dims(), 0, indices.dims().size() - 1), DType::kBool});
  const int64_t* start = indices.data<int64_t>();
  for (bool& fit : std::span(fits.data<bool>(), fits.size())) {
    fit = true;
    for (const int64_t axis : dims.index_map) {
      fit = fit && *start >= 0 && *start <= operand.Dim(axis) - window[axis];
      ++start;
    }
  }
  const BroadcastAttrs by_window = {updates, OtherAxes(updates.Rank(), dims.window_dims)};
  return Moved({kSelect}, {Moved({kBroadcast, by_window}, {fits}),
                           Moved({kGather, GatherAttrs{dims, window}}, {offsets, indices}),
                           Moved({kBroadcast, BroadcastAttrs{updates}},
                                 {Scalar(-1).ToTensor(DType::kInt64)})});
}

Tensor ScatterRule(IndexSets& sets, const ScatterAttrs& attrs, const Primitive& primitive,
                   Facts in) {
  const Tensor indices = IndicesOf(in[1]), updates = IdsOf(in[2]);
  Tensor operand = IdsOf(std::move(in[0]));
  if (operand.size() == 0 || updates.size() == 0) return operand;
  if (in[1].is_known && attrs.combiner == Combiner::kSet)
    return Moved(primitive, {std::move(operand), indices, updates});
  const Tensor landed = Filled(operand.type.shape, kZero);
  const Tensor targets = TargetsOf(attrs.dims, operand.type.shape, indices, updates.type.shape);
  for (int64_t i = 0; i < updates.size(); ++i) {
    const int64_t target = targets.data<int64_t>()[i];
    if (target >= 0)
      Elements(landed)[target] = sets.Union(Elements(landed)[target], Elements(updates)[i]);
  }
  Ints axes = in[1].is_known ? Ints() : Ints(attrs.dims.index_map);
  std::ranges::sort(axes);
  return Added(sets, operand, Spread(sets, landed, axes));
}

}  // namespace

Tensor IndexingRule(IndexSets& sets, const Primitive& primitive, Facts operands) {
  if (primitive.op == kScatter)
    return ScatterRule(sets, primitive.As<ScatterAttrs>(), primitive, std::move(operands));
  if (primitive.op != kGather) return SliceRule(sets, primitive, std::move(operands));
  const Ints axes =
      operands[1].is_known ? Ints() : Ints(primitive.As<GatherAttrs>().dims.index_map);
  return Moved(primitive,
               {Spread(sets, IdsOf(std::move(operands[0])), axes), IndicesOf(operands[1])});
}

}  // namespace tenzr::sparse
