// SPDX-License-Identifier: Apache-2.0
// Expansions that need no loop: other types, other layouts, and corner cases.

#include "common/lists.h"
#include "common/precision.h"
#include "txpr/expansions/expansions.h"
#include "txpr/indexing.h"

namespace tenzr::expansions {

using enum OpCode;

Values Zeros(const Primitive&, const Values& in, const Types& results) {
  Values zeros;
  for (const auto& [shape, dtype] : results) {
    zeros.push_back(shape.NumElements() == 0
                        ? in[0].Constant(detail::Tensor::Allocate({shape, dtype}))
                        : in[0].Constant(0, dtype).BroadcastTo(shape.Dims()));
  }
  return zeros;
}

Values IsInRange(const Primitive& primitive, const Values& in, const Types&) {
  const auto& range = primitive.As<RangeAttrs>();
  return {(in[0] >= in[0].Like(range.low)) & (in[0] <= in[0].Like(range.high))};
}

Values CumulativeAsWindow(const Primitive& primitive, const Values& in, const Types&) {
  const auto [combiner, axis, reverse] = primitive.As<CumulativeAttrs>();
  const int64_t length = in[0].dims()[axis];
  const Ints zeros(in[0].rank(), 0), ones(in[0].rank(), 1);
  WindowAttrs window{combiner, Replaced(ones, axis, length), ones, zeros, zeros, ones, ones};
  (reverse ? window.pad_high : window.pad_low)[axis] = length - 1;
  return {Apply(kReduceWindow, in, window)};
}

Values WithEmptyOperand(const Primitive& primitive, const Values& in, const Types& results) {
  const auto& [shape, dtype] = results[0];
  const auto filled = [dims = shape.Dims()](const Value& x) { return Values{x.BroadcastTo(dims)}; };
  switch (primitive.op) {
    case kReduce:
      return filled(in[0].Constant(IdentityOf(primitive.As<ReduceAttrs>().combiner, dtype), dtype));
    case kReduceWindow:
      return filled(in[0].Constant(IdentityOf(primitive.As<WindowAttrs>().combiner, dtype), dtype));
    case kPad:
      return filled(in[1]);
    case kSelectAndScatter:
      return filled(in.size() == 3 ? in[2] : in[0].Constant(0, dtype));
    case kDynamicUpdateSlice:
    case kScatter:
      return Part(in, 0, results.size());
    case kConcatenate: {
      Values parts = in;
      std::erase_if(parts, [](const Value& part) { return part.size() == 0; });
      return Apply(primitive, parts);
    }
    default:  // A sum of no products, or a choice among no elements.
      return filled(in[0].Constant(0, dtype));
  }
}

Values ArgReduceByMinimum(const Primitive& primitive, const Values& in, const Types&) {
  const int64_t axis = primitive.As<ArgReduceAttrs>().axis;
  const Value& x = in[0];
  const int64_t length = x.dims()[axis];
  const Combiner combiner = primitive.op == kArgMax ? Combiner::kMax : Combiner::kMin;
  Value is_hit = Equal(x, Reduce(combiner, x, {axis}));
  // If there is a NaN, nothing equals the extreme.
  if (IsFloating(x.dtype())) is_hit = is_hit | IsNan(x);
  const Value positions = Where(is_hit, x.Iota(x.dims(), axis, IndexType(length)), length);
  return {Apply(kReduce, {positions}, ReduceAttrs{Combiner::kMin, {axis}})};
}

Values PadAfterCropping(const Primitive& primitive, const Values& in, const Types& results) {
  PadAttrs pad = primitive.As<PadAttrs>();
  const Ints& dims = results[0].shape.Dims();
  Value x = in[0];
  for (int64_t i = 0; i < x.rank(); ++i) {
    // Element j lands at low + j * step. These are the first that lands at `position` or later.
    const int64_t step = pad.interior[i] + 1;
    const auto first_from = [&](int64_t position) {
      const int64_t distance = position - pad.low[i];
      return std::min(distance <= 0 ? 0 : (distance - 1) / step + 1, x.dims()[i]);
    };
    const int64_t first = first_from(0);
    const int64_t count = first_from(dims[i]) - first;
    if (count == 0) return {in[1].BroadcastTo(dims)};
    x = Slice(x, i, first, count);
    pad.low[i] += first * step;
    pad.high[i] = dims[i] - 1 - pad.low[i] - (count - 1) * step;
    if (count == 1) pad.interior[i] = 0;
  }
  return {Pad(x, in[1], pad)};
}

Values InWiderType(const Primitive& primitive, const Values& in, const Types&) {
  const DType wide = IsHalf(in[0].dtype()) ? DType::kFloat32 : DType::kInt32;
  Values operands = in;
  for (Value* data : {&operands.front(), &operands.back()}) *data = data->As(wide);
  return Apply(primitive, operands);
}

Values ByComplexParts(const Primitive& primitive, const Values& in, const Types&) {
  const auto of = [&](const Values& parts) { return Apply(primitive, parts)[0]; };
  const Value a = Real(in[0]), b = Imag(in[0]);
  if (in.size() == 1) return {Apply(kComplex, {of({a}), of({b})})};
  const Value c = Real(in[1]), d = Imag(in[1]);
  const Values terms = {of({a, c}), of({b, d}), of({a, d}), of({b, c})};
  return {Apply(kComplex, {terms[0] - terms[1], terms[2] + terms[3]})};
}

}  // namespace tenzr::expansions
