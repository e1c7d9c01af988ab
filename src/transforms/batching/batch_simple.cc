// SPDX-License-Identifier: Apache-2.0
// Batching of the primitives that only need to look past one more axis.

#include "transforms/batching/batch.h"

namespace tenzr {
namespace {

using enum OpCode;

WindowAttrs WithBatchAxis(WindowAttrs window) {
  for (Ints* list :
       {&window.sizes, &window.strides, &window.base_dilation, &window.window_dilation})
    *list = Prepended(1, *list);
  for (Ints* list : {&window.pad_low, &window.pad_high}) *list = Prepended(0, *list);
  return window;
}

// Adds a rule that batches all operands, or with `has_inits` all but the initial values of a
// region, and changes the attributes.
template <class Attrs>
void AddShifted(BatchRules& rules, std::initializer_list<OpCode> ops,
                void (*shift)(Attrs&, int64_t size), bool has_inits = false) {
  rules.Add(ops, AlwaysBatched([=](const Primitive& primitive, const Batch& in) {
              Attrs attrs = primitive.As<Attrs>();
              shift(attrs, in.size);
              Mask wanted(in.values.size(), true);
              if (has_inits && !primitive.programs.empty()) {
                std::fill(wanted.end() - std::ssize(wanted) / 2, wanted.end(), false);
              }
              if (Either(wanted, in.batched) != wanted) {
                Fail("Vmap: the initial value of a general {} cannot be mapped",
                     InfoOf(primitive.op).name);
              }
              return Bind({primitive.op, std::move(attrs), primitive.programs},
                          in.BatchedWhere(wanted));
            }));
}

Arrays BatchPad(const Primitive& primitive, const Batch& in) {
  const auto& attrs = primitive.As<PadAttrs>();
  const auto pad = [&](const Array& x, const Array& fill) {
    return plax::Pad(x, fill, Prepended(0, attrs.low), Prepended(0, attrs.high),
                     Prepended(0, attrs.interior));
  };
  const Array x = in.Batched(0);
  if (!in.batched[1]) return {pad(x, in.values[1])};
  const Array is_fill = pad(Array::Zeros(x.shape(), DType::kBool), Array(true));
  return {plax::Select(is_fill, plax::Broadcast(in.values[1], is_fill.shape(), {0}),
                       pad(x, plax::Full({{}, x.dtype()}, 0)))};
}

}  // namespace

void AddSimpleBatchRules(BatchRules& rules) {
  const BatchRules::Rule unchanged = AlwaysBatched(
      [](const Primitive& primitive, const Batch& in) { return Bind(primitive, in.AllBatched()); });
  for (const OpInfo& info : OpTable()) {
    if (IsElementwise(info.op)) rules.Add(info.op, unchanged);
  }
  rules.Add({kBitcastConvert, kCheckRange, kFft, kCholesky, kLu, kQr, kEigh, kSvd}, unchanged);
  rules.Add(kPad, AlwaysBatched(BatchPad));
  rules.Add(kBatchTest, [](const Primitive& test, const Batch& in) {
    return Batch{{Bind(test, {Any(in.values[0])})[0], in.values[0]}, {false, true}, in.size};
  });
  rules.Add(kBarrier, [](const Primitive&, const Batch& in) {
    return Batch{plax::Barrier(in.values), in.batched, in.size};
  });

  AddShifted<ReshapeAttrs>(
      rules, {kReshape}, [](auto& a, int64_t size) { a.shape = Prepended(size, a.shape.Dims()); });
  AddShifted<TransposeAttrs>(rules, {kTranspose}, [](auto& a, int64_t) {
    a.permutation = Prepended(0, Shifted(a.permutation));
  });
  AddShifted<BroadcastAttrs>(rules, {kBroadcast}, [](auto& a, int64_t size) {
    a = {Prepended(size, a.shape.Dims()), Prepended(0, Shifted(a.axes))};
  });
  AddShifted<SliceAttrs>(rules, {kSlice}, [](auto& a, int64_t size) {
    a = {Prepended(0, a.starts), Prepended(size, a.limits), Prepended(1, a.strides)};
  });
  AddShifted<ReverseAttrs>(rules, {kReverse}, [](auto& a, int64_t) { a.axes = Shifted(a.axes); });
  AddShifted<ConcatenateAttrs>(rules, {kConcatenate}, [](auto& a, int64_t) { ++a.axis; });
  AddShifted<SortAttrs>(rules, {kSort}, [](auto& a, int64_t) { ++a.axis; });
  AddShifted<ArgReduceAttrs>(rules, {kArgMax, kArgMin}, [](auto& a, int64_t) { ++a.axis; });
  AddShifted<CumulativeAttrs>(rules, {kCumulative}, [](auto& a, int64_t) { ++a.axis; });
  AddShifted<ReduceAttrs>(
      rules, {kReduce}, [](auto& a, int64_t) { a.axes = Shifted(a.axes); }, true);
  AddShifted<WindowAttrs>(
      rules, {kReduceWindow, kSelectAndScatter, kSelectAndGather},
      [](auto& a, int64_t) { a = WithBatchAxis(a); }, true);
}

}  // namespace tenzr
