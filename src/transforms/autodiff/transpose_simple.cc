// SPDX-License-Identifier: Apache-2.0
// Transposes of arithmetic, rearrangement and sums. Complex ones do not conjugate, as in JAX.

#include "ops/axes.h"
#include "transforms/autodiff/transpose.h"

namespace tenzr {
namespace {

using L = const Linear&;

Arrays TransposeMul(L eq) {
  if (eq.IsLinear(0)) return {eq.cotangent() * eq.Known(1)};
  return {Array(), eq.Known(0) * eq.cotangent()};
}

Arrays TransposeSelect(L eq) {
  const Array& predicate = eq.Known(0);
  const Array &g = eq.cotangent(), zeros = plax::Full(g.type(), 0);
  return {Array(), eq.IsLinear(1) ? Bind(eq.primitive, {predicate, g, zeros})[0] : Array(),
          eq.IsLinear(2) ? Bind(eq.primitive, {predicate, zeros, g})[0] : Array()};
}

Arrays TransposeBroadcast(L eq) {
  const auto& [shape, axes] = eq.primitive.As<BroadcastAttrs>();
  Ints kept;
  for (size_t i = 0; i < axes.size(); ++i) {
    if (eq.types[0].shape.Dims()[i] == shape.Dims()[axes[i]]) kept.push_back(axes[i]);
  }
  return {plax::Reshape(Sum(eq.cotangent(), OtherAxes(shape.Rank(), kept)), eq.types[0].shape)};
}

Arrays TransposePad(L eq) {
  const auto& [low, high, interior] = eq.primitive.As<PadAttrs>();
  Arrays cotangents(2);
  if (eq.IsLinear(0)) {
    Ints undo_low, undo_high, strides;
    for (size_t i = 0; i < low.size(); ++i) {
      undo_low.push_back(-low[i]);
      undo_high.push_back(-high[i]);
      strides.push_back(interior[i] + 1);
    }
    const Array spread = plax::Pad(eq.cotangent(), plax::Full(eq.types[1], 0), undo_low, undo_high);
    cotangents[0] = plax::Slice(spread, Ints(low.size(), 0), spread.shape(), strides);
  }
  if (eq.IsLinear(1)) {
    const Array is_fill =
        plax::Pad(Array::Zeros(eq.types[0].shape, DType::kBool), Array(true), low, high, interior);
    cotangents[1] = Sum(Where(is_fill, eq.cotangent(), 0));
  }
  return cotangents;
}

Arrays TransposeConcatenate(L eq) {
  const int64_t axis = eq.primitive.As<ConcatenateAttrs>().axis;
  Arrays cotangents(eq.types.size());
  int64_t start = 0;
  for (size_t i = 0; i < cotangents.size(); ++i) {
    const int64_t limit = start + eq.types[i].shape.Dim(axis);
    if (eq.IsLinear(i)) cotangents[i] = SliceAlong(eq.cotangent(), axis, start, limit);
    start = limit;
  }
  return cotangents;
}

Arrays TransposeSum(L eq) {
  const auto& [combiner, axes] = eq.primitive.As<ReduceAttrs>();
  if (combiner != Combiner::kAdd) eq.FailAsNonlinear();
  const Shape& shape = eq.types[0].shape;
  return {plax::Broadcast(eq.cotangent(), shape, OtherAxes(shape.Rank(), axes))};
}

Arrays TransposeCumSum(L eq) {
  const auto& [combiner, axis, reverse] = eq.primitive.As<CumulativeAttrs>();
  if (combiner != Combiner::kAdd) eq.FailAsNonlinear();
  return {plax::Cumulative(eq.cotangent(), {combiner, axis, !reverse})};
}

Arrays TransposeWindowSum(L eq) {
  const auto& window = eq.primitive.As<WindowAttrs>();
  if (window.combiner != Combiner::kAdd) eq.FailAsNonlinear();
  if (!HasTangent(eq.types[0])) return {};
  Ints low, high, interior;
  for (int64_t i = 0; i < std::ssize(window.sizes); ++i) {
    const WindowGeometry axis{
        eq.types[0].shape.Dim(i),  window.base_dilation[i],       window.sizes[i],
        window.window_dilation[i], eq.cotangent().shape().Dim(i), window.strides[i],
        window.pad_low[i]};
    low.push_back(axis.TransposedLow());
    high.push_back(axis.TransposedHigh());
    interior.push_back(axis.stride - 1);
  }
  const Array spread =
      plax::Pad(eq.cotangent(), plax::Full({{}, eq.types[0].dtype}, 0), low, high, interior);
  return {plax::ReduceWindow(spread, {.sizes = window.sizes,
                                      .strides = window.base_dilation,
                                      .window_dilation = window.window_dilation})};
}

Arrays TransposeSelection(L eq) {
  const OpCode other = eq.primitive.op == OpCode::kSelectAndGather ? OpCode::kSelectAndScatter
                                                                   : OpCode::kSelectAndGather;
  return {Array(), BindOne(other, {eq.Known(0), eq.cotangent()}, eq.primitive.attributes)};
}

}  // namespace

void AddSimpleTransposes(TransposeRules& rules) {
  using enum OpCode;
  rules.Add({kNeg, kReverse, kReducePrecision, kStopGradient},
            [](L eq) { return Bind(eq.primitive, eq.cotangents); });
  rules.Add(kAdd, [](L eq) { return Arrays(2, eq.cotangent()); });
  rules.Add(kSub, [](L eq) {
    return Arrays{eq.cotangent(), eq.IsLinear(1) ? -eq.cotangent() : Array()};
  });
  rules.Add(kMul, TransposeMul);
  rules.Add(kDiv, [](L eq) { return Arrays{eq.cotangent() / eq.Known(1)}; });
  rules.Add(kSelect, TransposeSelect);
  rules.Add({kConvert, kReal},
            [](L eq) { return Arrays{plax::Convert(eq.cotangent(), eq.types[0].dtype)}; });
  rules.Add(kImag,
            [](L eq) { return Arrays{plax::Complex(ZerosLike(eq.cotangent()), -eq.cotangent())}; });
  rules.Add(kComplex, [](L eq) { return Arrays{Real(eq.cotangent()), -Imag(eq.cotangent())}; });
  rules.Add(kReshape,
            [](L eq) { return Arrays{plax::Reshape(eq.cotangent(), eq.types[0].shape)}; });
  rules.Add(kTranspose, [](L eq) {
    return Arrays{plax::Transpose(
        eq.cotangent(), InversePermutation(eq.primitive.As<TransposeAttrs>().permutation))};
  });
  rules.Add(kBroadcast, TransposeBroadcast);
  rules.Add(kPad, TransposePad);
  rules.Add(kConcatenate, TransposeConcatenate);
  rules.Add(kReduce, TransposeSum);
  rules.Add(kCumulative, TransposeCumSum);
  rules.Add(kReduceWindow, TransposeWindowSum);
  rules.Add({kSelectAndGather, kSelectAndScatter}, TransposeSelection);
  rules.Add(kBarrier, [](L eq) { return plax::Barrier(Instantiated(eq.cotangents, eq.types)); });
}

}  // namespace tenzr
