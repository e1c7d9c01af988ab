// SPDX-License-Identifier: Apache-2.0
// Batching of dynamic slices, gather and scatter.

#include "transforms/batching/batch.h"
#include "transforms/windows.h"

namespace tenzr {
namespace {

// The batch becomes a window axis if only the operand has it, an axis of points if only the indices
// have, and a batch axis of the two if both have.
IndexingDims BatchedDims(IndexingDims dims, bool operand, bool indices) {
  dims.window_dims = Shifted(dims.window_dims);
  if (operand) {
    for (Ints* axes : {&dims.collapsed_dims, &dims.index_map, &dims.operand_batch_dims})
      *axes = Shifted(*axes);
  }
  if (indices) dims.indices_batch_dims = Shifted(dims.indices_batch_dims);
  if (!indices) dims.window_dims = Prepended(0, dims.window_dims);
  if (operand && indices) {
    dims.operand_batch_dims = Prepended(0, dims.operand_batch_dims);
    dims.indices_batch_dims = Prepended(0, dims.indices_batch_dims);
  }
  return dims;
}

Arrays BatchGather(const Primitive& primitive, const Batch& in) {
  const auto& [dims, sizes] = primitive.As<GatherAttrs>();
  const int64_t window = in.batched[1] ? std::min<int64_t>(in.size, 1) : in.size;
  return {plax::Gather(in.values[0], in.values[1],
                       {BatchedDims(dims, in.batched[0], in.batched[1]),
                        in.batched[0] ? Prepended(window, sizes) : Ints(sizes)})};
}

Arrays BatchScatter(const Primitive& primitive, const Batch& in) {
  const size_t indices = in.values.size() / 2;
  ScatterAttrs attrs = primitive.As<ScatterAttrs>();
  attrs.dims = BatchedDims(attrs.dims, true, in.batched[indices]);
  Mask wanted(in.values.size(), true);
  wanted[indices] = false;
  return Bind({primitive.op, std::move(attrs), primitive.programs}, in.BatchedWhere(wanted));
}

// Starts that are the same for every example, behind a 0 for the batch axis.
Arrays SharedStarts(const Batch& starts) {
  const DType dtype = starts.values.empty() ? DType::kInt32 : starts.values[0].dtype();
  return Join(Arrays{plax::Full({{}, dtype}, 0)}, starts.values);
}

// One window an example.
IndexingDims WindowAtStarts(int64_t rank, bool operand_is_batched) {
  return BatchedDims({.window_dims = Range(rank), .index_map = Range(rank)}, operand_is_batched,
                     true);
}

Arrays BatchDynamicSlice(const Primitive& primitive, const Batch& in) {
  const Ints& sizes = primitive.As<DynamicSliceAttrs>().sizes;
  const Batch starts = in.From(1);
  if (Count(starts.batched) == 0)
    return {plax::DynamicSlice(in.values[0], SharedStarts(starts), Prepended(in.size, sizes))};
  return {plax::Gather(in.values[0], Stack(starts.AllBatched(), 1),
                       {WindowAtStarts(std::ssize(sizes), in.batched[0]),
                        in.batched[0] ? Prepended(std::min<int64_t>(in.size, 1), sizes) : sizes})};
}

Arrays BatchDynamicUpdate(const Primitive&, const Batch& in) {
  const Batch starts = in.From(2);
  if (Count(starts.batched) == 0)
    return {plax::DynamicUpdateSlice(in.Batched(0), in.Batched(1), SharedStarts(starts))};
  const int64_t rank = std::ssize(starts.values);
  const Array clamped = ClampedStarts(Stack(starts.AllBatched(), 1), in.ExampleDims(0), Range(rank),
                                      in.ExampleDims(1));
  return {plax::Scatter(in.Batched(0), clamped, in.Batched(1),
                        {WindowAtStarts(rank, true), Combiner::kSet, true})};
}

}  // namespace

void AddIndexingBatchRules(BatchRules& rules) {
  rules.Add(OpCode::kGather, AlwaysBatched(BatchGather));
  rules.Add(OpCode::kScatter, AlwaysBatched(BatchScatter));
  rules.Add(OpCode::kDynamicSlice, AlwaysBatched(BatchDynamicSlice));
  rules.Add(OpCode::kDynamicUpdateSlice, AlwaysBatched(BatchDynamicUpdate));
}

}  // namespace tenzr
