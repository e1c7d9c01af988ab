// SPDX-License-Identifier: Apache-2.0
// The kernels that Apply chooses among, by the file that holds them.
#pragma once

#include "kernels/strided.h"

namespace tenzr::kernels {

// rearrange.cc
Tensor Iota(const IotaAttrs& attrs);
Tensor Broadcast(Tensor x, const BroadcastAttrs& attrs);
Tensor Slice(const Tensor& x, const SliceAttrs& attrs, const Shape& shape);
Tensor Pad(const View& x, const Tensor& fill, const PadAttrs& attrs);
Tensor Concatenate(const Tensors& parts, int64_t axis, const ArrayType& type);

// indexing.cc
Tensor DynamicSlice(const Tensors& operands, const Ints& sizes);
Tensor DynamicUpdateSlice(Tensors operands);
Tensor Gather(Tensor x, const Tensor& indices, const GatherAttrs& attrs, const ArrayType& type);
Tensor Scatter(Tensor x, const Tensor& indices, const Tensor& updates, const ScatterAttrs& attrs);

// sort.cc
Tensors Sort(Tensors operands, const SortAttrs& attrs);

// reduce.cc
Tensor Reduce(Tensor x, Combiner combiner, const Ints& axes);
Tensor ArgReduce(Tensor x, bool largest, int64_t axis, const ArrayType& type);
Tensor Cumulative(Tensor x, const CumulativeAttrs& attrs);

// window.cc
Tensor ReduceWindow(Tensor x, const WindowAttrs& window, const Shape& shape);
Tensor SelectAndScatter(Tensor x, Tensor source, const WindowAttrs& window);
Tensor SelectAndGather(Tensor x, Tensor values, const WindowAttrs& window, const ArrayType& type);

// dot.cc
Tensor DotGeneral(Tensor lhs, Tensor rhs, const DotAttrs& attrs, const ArrayType& type);

// convolution.cc
Tensor Convolved(const Tensor& lhs, const Tensor& rhs, const ConvolutionAttrs& attrs,
                 const Ints& dims);

// fft.cc
Tensor Fft(Tensor x, const FftAttrs& attrs, const ArrayType& type);

}  // namespace tenzr::kernels
