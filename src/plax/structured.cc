// SPDX-License-Identifier: Apache-2.0
// The primitives that look beyond one element. A rearrangement that changes nothing binds nothing.

#include "common/lists.h"
#include "frontend/bind.h"
#include "tenzr/plax/plax.h"

namespace tenzr::plax {
namespace {

using enum OpCode;

Ints OrFilled(const Ints& list, int64_t count, int64_t value) {
  return list.empty() ? Ints(std::max<int64_t>(count, 0), value) : list;
}

WindowAttrs Completed(WindowAttrs window, const Array& x) {
  for (Ints* list :
       {&window.sizes, &window.strides, &window.base_dilation, &window.window_dilation}) {
    *list = OrFilled(*list, x.shape().Rank(), 1);
  }
  for (Ints* list : {&window.pad_low, &window.pad_high})
    *list = OrFilled(*list, x.shape().Rank(), 0);
  return window;
}

}  // namespace

Array Full(const ArrayType& type, Scalar value) {
  return Broadcast(Array(value.ToTensor(type.dtype)), type.shape);
}

Array Iota(const Shape& shape, Int axis, DType dtype) {
  return BindOne(kIota, {}, IotaAttrs{{shape, dtype}, axis});
}

Array Reshape(const Array& x, const Shape& shape) {
  return x.shape() == shape ? x : BindOne(kReshape, {x}, ReshapeAttrs{shape});
}

Array Transpose(const Array& x, const IntList& permutation) {
  if (permutation == Range(x.shape().Rank())) return x;
  return BindOne(kTranspose, {x}, TransposeAttrs{permutation});
}

Array Broadcast(const Array& x, const Shape& shape, const IntList& axes) {
  if (x.shape() == shape && axes == Range(shape.Rank())) return x;
  return BindOne(kBroadcast, {x}, BroadcastAttrs{shape, axes});
}

Array Slice(const Array& x, const IntList& starts, const IntList& limits, const IntList& strides) {
  const int64_t rank = x.shape().Rank();
  const Ints steps = OrFilled(strides, rank, 1);
  if (starts == Ints(rank, 0) && limits == x.shape().Dims() && steps == Ints(rank, 1)) return x;
  return BindOne(kSlice, {x}, SliceAttrs{starts, limits, steps});
}

Array Pad(const Array& x, const Array& fill, const IntList& low, const IntList& high,
          const IntList& interior) {
  return BindOne(kPad, {x, fill}, PadAttrs{low, high, OrFilled(interior, x.shape().Rank(), 0)});
}

Array Reverse(const Array& x, const IntList& axes) {
  return axes.empty() ? x : BindOne(kReverse, {x}, ReverseAttrs{axes});
}

Array Concatenate(const ArrayList& arrays, Int axis) {
  return BindOne(kConcatenate, arrays, ConcatenateAttrs{axis});
}

Array DynamicSlice(const Array& x, const ArrayList& starts, const IntList& sizes) {
  return BindOne(kDynamicSlice, Join(Arrays{x}, starts), DynamicSliceAttrs{sizes});
}

Array DynamicUpdateSlice(const Array& x, const Array& update, const ArrayList& starts) {
  return BindOne(kDynamicUpdateSlice, Join(Arrays{x, update}, starts));
}

Array Gather(const Array& x, const Array& indices, const GatherAttrs& attributes) {
  return BindOne(kGather, {x, indices}, attributes);
}

Array Scatter(const Array& x, const Array& indices, const Array& updates,
              const ScatterAttrs& attributes) {
  return BindOne(kScatter, {x, indices, updates}, attributes);
}

Arrays Sort(const ArrayList& arrays, const SortAttrs& attributes) {
  return Bind({kSort, attributes}, arrays);
}

Array Reduce(const Array& x, Combiner combiner, const IntList& axes) {
  if (axes.empty()) return x;
  return BindOne(kReduce, {x}, ReduceAttrs{combiner, Pick<int64_t>(axes, SortOrder(axes))});
}

Array ArgMax(const Array& x, Int axis, DType dtype) {
  return BindOne(kArgMax, {x}, ArgReduceAttrs{axis, dtype});
}

Array ArgMin(const Array& x, Int axis, DType dtype) {
  return BindOne(kArgMin, {x}, ArgReduceAttrs{axis, dtype});
}

Array Cumulative(const Array& x, const CumulativeAttrs& attributes) {
  return BindOne(kCumulative, {x}, attributes);
}

Array ReduceWindow(const Array& x, const WindowAttrs& window) {
  return BindOne(kReduceWindow, {x}, Completed(window, x));
}

Array SelectAndScatter(const Array& x, const Array& source, const WindowAttrs& window) {
  return BindOne(kSelectAndScatter, {x, source}, Completed(window, x));
}

Array SelectAndGather(const Array& x, const Array& values, const WindowAttrs& window) {
  return BindOne(kSelectAndGather, {x, values}, Completed(window, x));
}

Array DotGeneral(const Array& lhs, const Array& rhs, const DotAttrs& attributes) {
  return BindOne(kDotGeneral, {lhs, rhs}, attributes);
}

Array Convolution(const Array& lhs, const Array& rhs, const ConvolutionAttrs& attributes) {
  const int64_t rank = lhs.shape().Rank();
  ConvolutionAttrs full = attributes;
  for (Ints* layout : {&full.lhs_layout, &full.rhs_layout, &full.out_layout}) {
    if (layout->empty()) *layout = Range(rank);
  }
  for (Ints* list : {&full.strides, &full.lhs_dilation, &full.rhs_dilation}) {
    *list = OrFilled(*list, rank - 2, 1);
  }
  for (Ints* list : {&full.pad_low, &full.pad_high}) *list = OrFilled(*list, rank - 2, 0);
  return BindOne(kConvolution, {lhs, rhs}, std::move(full));
}

Array Fft(const Array& x, FftKind kind, const IntList& lengths) {
  return BindOne(kFft, {x}, FftAttrs{kind, lengths});
}

Array Cholesky(const Array& x, const CholeskyAttrs& attributes) {
  return BindOne(kCholesky, {x}, attributes);
}

Array TriangularSolve(const Array& a, const Array& b, const TriangularSolveAttrs& attributes) {
  return BindOne(kTriangularSolve, {a, b}, attributes);
}

Arrays Lu(const Array& x) { return Bind({kLu}, {x}); }

Arrays Qr(const Array& x, const QrAttrs& attributes) { return Bind({kQr, attributes}, {x}); }

Arrays Eigh(const Array& x, const EighAttrs& attributes) { return Bind({kEigh, attributes}, {x}); }

Arrays Svd(const Array& x, const SvdAttrs& attributes) { return Bind({kSvd, attributes}, {x}); }

std::pair<Array, Array> RngBitGenerator(const Array& state, const RngAttrs& attributes) {
  const Arrays results = Bind({kRngBitGenerator, attributes}, {state});
  return {results[0], results[1]};
}

Arrays Barrier(const ArrayList& arrays) { return Bind({kBarrier}, arrays); }

}  // namespace tenzr::plax
