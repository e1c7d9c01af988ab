// SPDX-License-Identifier: Apache-2.0
// Batching of products, convolutions and solves, without copying an operand that is not batched.

#include "transforms/batching/batch.h"
#include "transforms/windows.h"

namespace tenzr {
namespace {

Arrays BatchDot(const Primitive& primitive, const Batch& in) {
  DotAttrs dot = primitive.As<DotAttrs>();
  if (in.batched[0])
    dot = {Shifted(dot.lhs_contracting), dot.rhs_contracting, Shifted(dot.lhs_batch),
           dot.rhs_batch};
  if (in.batched[1])
    dot = {dot.lhs_contracting, Shifted(dot.rhs_contracting), dot.lhs_batch,
           Shifted(dot.rhs_batch)};
  // On one side only, the batch is that side's first own axis.
  int64_t axis = in.batched[0] ? std::ssize(dot.lhs_batch)
                               : in.values[0].shape().Rank() - std::ssize(dot.lhs_contracting);
  if (in.batched[0] && in.batched[1]) {
    dot.lhs_batch = Prepended(0, dot.lhs_batch);
    dot.rhs_batch = Prepended(0, dot.rhs_batch);
    axis = 0;
  }
  return {MoveAxis(plax::DotGeneral(in.values[0], in.values[1], dot), axis, 0)};
}

// The batch joins the input's own batch, or the kernel's output features, or becomes groups.
Arrays BatchConvolution(const Primitive& primitive, const Batch& in) {
  ConvolutionAttrs conv = primitive.As<ConvolutionAttrs>();
  const Array& input = in.values[0];
  const Array& kernel = in.values[1];
  if (in.size == 0) {
    const ArrayType one = InferTypes(
        primitive, {{in.ExampleDims(0), input.dtype()}, {in.ExampleDims(1), input.dtype()}})[0];
    return {Array::Zeros(Prepended(0, one.shape.Dims()), one.dtype)};
  }
  if (!in.batched[1]) {
    const Array result = plax::Convolution(
        MergeFirstAxis(input, conv.lhs_layout[0], conv.batch_groups), kernel, conv);
    return {SplitOffFirstAxis(result, conv.out_layout[0], in.size)};
  }
  if (!in.batched[0]) {
    const int64_t groups = conv.feature_groups * conv.batch_groups;
    const Array result =
        plax::Convolution(input, MergeFirstAxis(kernel, conv.rhs_layout[0], groups), conv);
    return {SplitOffFirstAxis(result, conv.out_layout[1], in.size, groups)};
  }
  const bool by_batch = conv.batch_groups > 1;
  (by_batch ? conv.batch_groups : conv.feature_groups) *= in.size;
  const Array result = plax::Convolution(MergeFirstAxis(input, conv.lhs_layout[by_batch ? 0 : 1]),
                                         MergeFirstAxis(kernel, conv.rhs_layout[0]), conv);
  return {SplitOffFirstAxis(result, conv.out_layout[1], in.size)};
}

// With one matrix for all, the batch becomes more right-hand sides.
Arrays BatchTriangularSolve(const Primitive& primitive, const Batch& in) {
  if (in.batched[0] || in.size == 0) return Bind(primitive, in.AllBatched());
  const auto& attrs = primitive.As<TriangularSolveAttrs>();
  const int64_t axis = in.values[0].shape().Rank() - (attrs.left_side ? 1 : 2);
  const Array x = plax::TriangularSolve(in.values[0], MergeFirstAxis(in.values[1], axis), attrs);
  return {SplitOffFirstAxis(x, axis, in.size)};
}

}  // namespace

void AddLinalgBatchRules(BatchRules& rules) {
  rules.Add(OpCode::kDotGeneral, AlwaysBatched(BatchDot));
  rules.Add(OpCode::kConvolution, AlwaysBatched(BatchConvolution));
  rules.Add(OpCode::kTriangularSolve, AlwaysBatched(BatchTriangularSolve));
}

}  // namespace tenzr
