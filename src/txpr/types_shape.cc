// SPDX-License-Identifier: Apache-2.0
// Type rules of the primitives that make and rearrange arrays.

#include "txpr/type_rules.h"

namespace tenzr::types {

Types Constant(const Primitive& primitive, const Types&) {
  const detail::Tensor& value = primitive.As<ConstantAttrs>().value;
  if (!value.buffer || !value.IsDense()) Fail("the value must be a dense tensor");
  return {value.type};
}

Types Iota(const Primitive& primitive, const Types&) {
  const auto& attrs = primitive.As<IotaAttrs>();
  ExpectKind(attrs.type, kNumbers);
  ExpectAxis(attrs.axis, attrs.type.shape.Rank());
  return {attrs.type};
}

Types BitcastConvert(const Primitive& primitive, const Types& in) {
  const DType from = in[0].dtype;
  const DType to = primitive.As<ConvertAttrs>().dtype;
  if (from == to) return in;
  if (from == DType::kBool || to == DType::kBool || IsComplex(from) || IsComplex(to)) {
    Fail("cannot reinterpret {} as {}", from, to);
  }
  Ints dims = in[0].shape.Dims();
  if (SizeOf(to) < SizeOf(from)) dims.push_back(SizeOf(from) / SizeOf(to));
  if (SizeOf(to) > SizeOf(from)) {
    const int64_t parts = SizeOf(to) / SizeOf(from);
    if (dims.empty() || dims.back() != parts) Fail("{} needs a last axis of size {}", to, parts);
    dims.pop_back();
  }
  return {{dims, to}};
}

Types Reshape(const Primitive& primitive, const Types& in) {
  const Shape& shape = primitive.As<ReshapeAttrs>().shape;
  if (shape.NumElements() != in[0].shape.NumElements()) {
    Fail("shape {} has another number of elements", shape);
  }
  return {{shape, in[0].dtype}};
}

Types Transpose(const Primitive& primitive, const Types& in) {
  const Ints& permutation = primitive.As<TransposeAttrs>().permutation;
  ExpectList("axes", permutation, in[0].shape.Rank());
  ExpectAxes("axes", permutation, in[0].shape.Rank());
  return {{Pick(in[0].shape.Dims(), permutation), in[0].dtype}};
}

Types Broadcast(const Primitive& primitive, const Types& in) {
  const auto& [shape, axes] = primitive.As<BroadcastAttrs>();
  ExpectList("axes", axes, in[0].shape.Rank());
  ExpectAscendingAxes("axes", axes, shape.Rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t size = in[0].shape.Dims()[i];
    if (size != 1 && size != shape.Dims()[axes[i]]) {
      Fail("cannot broadcast to {} along axes {}", shape, axes);
    }
  }
  return {{shape, in[0].dtype}};
}

Types Slice(const Primitive& primitive, const Types& in) {
  const auto& [starts, limits, strides] = primitive.As<SliceAttrs>();
  Ints dims = in[0].shape.Dims();
  ExpectList("starts", starts, dims.size(), 0);
  ExpectList("limits", limits, dims.size(), 0);
  ExpectList("strides", strides, dims.size(), 1);
  for (size_t i = 0; i < dims.size(); ++i) {
    if (starts[i] > limits[i] || limits[i] > dims[i]) {
      Fail("the range from {} to {} is out of bounds", starts, limits);
    }
    dims[i] = (limits[i] - starts[i] + strides[i] - 1) / strides[i];
  }
  return {{dims, in[0].dtype}};
}

Types Pad(const Primitive& primitive, const Types& in) {
  const auto& [low, high, interior] = primitive.As<PadAttrs>();
  Ints dims = in[0].shape.Dims();
  ExpectSameDType(in[0], in[1]);
  if (in[1].shape.Rank() != 0) Fail("the fill value must have rank 0");
  ExpectList("low paddings", low, dims.size());
  ExpectList("high paddings", high, dims.size());
  ExpectList("interior paddings", interior, dims.size(), 0);
  for (size_t i = 0; i < dims.size(); ++i) {
    dims[i] = PaddedSize(dims[i], low[i], high[i], interior[i]);
    if (dims[i] < 0) Fail("paddings {} and {} remove more than there is", low, high);
  }
  return {{dims, in[0].dtype}};
}

Types Reverse(const Primitive& primitive, const Types& in) {
  ExpectAxes("axes", primitive.As<ReverseAttrs>().axes, in[0].shape.Rank());
  return in;
}

Types Concatenate(const Primitive& primitive, const Types& in) {
  const int64_t axis = primitive.As<ConcatenateAttrs>().axis;
  ExpectAtLeast(in, 1);
  const Ints& first = in[0].shape.Dims();
  ExpectAxis(axis, in[0].shape.Rank());
  int64_t total = 0;
  for (const ArrayType& type : in) {
    ExpectSameDType(in[0], type);
    const Ints& dims = type.shape.Dims();
    if (dims.size() != first.size() || Replaced(dims, axis, first[axis]) != first) {
      Fail("shapes differ outside axis {}", axis);
    }
    if (__builtin_add_overflow(total, dims[axis], &total)) Fail("the total size overflows");
  }
  return {{Replaced(first, axis, total), in[0].dtype}};
}

}  // namespace tenzr::types
