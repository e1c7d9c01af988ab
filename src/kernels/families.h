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
Tensors Scatter(const Primitive& primitive, Tensors operands, const RegionRunner& run);

// sort.cc
Tensors Sort(const Primitive& primitive, Tensors operands, const RegionRunner& run);

// reduce.cc
Tensor Reduce(Tensor x, Combiner combiner, const Ints& axes);
Tensor ArgReduce(Tensor x, bool largest, int64_t axis, const ArrayType& type);
Tensor Cumulative(Tensor x, const CumulativeAttrs& attrs);

// window.cc
Tensors ReduceWindow(const Primitive& primitive, Tensors operands, const Shape& shape,
                     const RegionRunner& run);
Tensor SelectAndScatter(const Primitive& primitive, Tensors operands, const RegionRunner& run);
Tensor SelectAndGather(Tensor x, Tensor values, const WindowAttrs& window, const ArrayType& type);

// regions.cc
Tensor ElementAt(const Tensor& tensor, int64_t offset);
void SetElement(const Tensor& tensor, int64_t offset, const Tensor& value);
// Result i folds the elements of dense `arrays` at starts[i] + steps[j], from the initial values.
Tensors FoldRegion(const Program& region, const Tensors& arrays, const Tensors& initial,
                   const Tensor& starts, const Tensor& steps, const RegionRunner& run);
Tensors ReduceRegion(const Primitive& primitive, Tensors operands, const RegionRunner& run);

// dot.cc
Tensor DotGeneral(Tensor lhs, Tensor rhs, const DotAttrs& attrs, const ArrayType& type);

// convolution.cc
Tensor Convolved(const Tensor& lhs, const Tensor& rhs, const ConvolutionAttrs& attrs,
                 const Ints& dims);

// fft.cc
Tensor Fft(Tensor x, const FftAttrs& attrs, const ArrayType& type);

// rng.cc
Tensors RngBitGenerator(Tensor state, const RngAttrs& attrs);

}  // namespace tenzr::kernels
