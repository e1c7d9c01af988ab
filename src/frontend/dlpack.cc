// SPDX-License-Identifier: Apache-2.0
// Sharing memory through DLPack.

#include "tenzr/frontend/dlpack.h"

#include <dlpack/dlpack.h>

#include <cstring>

#include "common/dispatch.h"
#include "common/format.h"
#include "common/lists.h"
#include "frontend/array_impl.h"

namespace tenzr {
namespace {

DLDataType DlpackTypeOf(DType dtype) {
  constexpr uint8_t kBoolCode = 6;  // kDLBool, which headers before 0.8 lack.
  uint8_t code = kBoolCode;
  if (IsInteger(dtype)) code = IsSignedInteger(dtype) ? kDLInt : kDLUInt;
  if (IsFloating(dtype)) code = dtype == DType::kBFloat16 ? kDLBfloat : kDLFloat;
  if (IsComplex(dtype)) code = kDLComplex;
  return {code, static_cast<uint8_t>(8 * SizeOf(dtype)), 1};
}

DType DTypeFrom(DLDataType type) {
  for (int i = 0; i < kNumDTypes; ++i) {
    const DLDataType ours = DlpackTypeOf(static_cast<DType>(i));
    if (ours.code == type.code && ours.bits == type.bits && type.lanes == 1)
      return static_cast<DType>(i);
  }
  Fail("FromDlpack: no element type has code {}, {} bits and {} lanes", type.code, type.bits,
       type.lanes);
}

// Strides may be negative and the data unaligned, which kernels do not expect.
detail::Tensor CopyStrided(const ArrayType& type, const std::byte* data, const Ints& strides) {
  detail::Tensor copy = detail::Tensor::Allocate(type);
  const Ints& dims = type.shape.Dims();
  const int64_t width = SizeOf(type.dtype);
  Ints index(dims.size());
  int64_t offset = 0;
  for (int64_t i = 0; i < copy.size(); ++i) {
    std::memcpy(copy.data() + i * width, data + offset * width, width);
    for (size_t axis = dims.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++index[axis] < dims[axis]) break;
      offset -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  return copy;
}

void Release(DLManagedTensor* tensor) {
  if (tensor->deleter != nullptr) tensor->deleter(tensor);
}

}  // namespace

Array FromDlpack(DLManagedTensor* tensor) {
  if (tensor == nullptr) Fail("FromDlpack: the tensor is null");
  const DLTensor& source = tensor->dl_tensor;
  if (source.device.device_type != kDLCPU) {
    Fail("FromDlpack: expected CPU memory, got device type {}",
         static_cast<int>(source.device.device_type));
  }
  if (source.ndim < 0) Fail("FromDlpack: the rank must not be negative, got {}", source.ndim);
  const ArrayType type{Ints(source.shape, source.shape + source.ndim), DTypeFrom(source.dtype)};
  const Ints dense = DenseStrides(type.shape.Dims());
  const Ints strides =
      source.strides != nullptr ? Ints(source.strides, source.strides + source.ndim) : dense;
  const std::byte* data = static_cast<const std::byte*>(source.data) + source.byte_offset;
  const bool aligned = reinterpret_cast<uintptr_t>(data) % SizeOf(detail::RealOf(type.dtype)) == 0;
  if (strides == dense && aligned && data != nullptr) {
    const std::shared_ptr<DLManagedTensor> owner(tensor, Release);
    return Array(detail::Tensor{type, detail::Buffer::Wrap(data, owner)});
  }
  Array copy(CopyStrided(type, data, strides));
  Release(tensor);
  return copy;
}

DLManagedTensor* ToDlpack(const Array& array) {
  struct Export {
    detail::Tensor tensor;
    Ints dims, strides;
    DLManagedTensor managed;
  };
  const Ints& dims = array.shape().Dims();
  auto* held = new Export{ReadTensor("ToDlpack", array), dims, DenseStrides(dims), {}};
  held->managed = {{held->tensor.data(),
                    {kDLCPU, 0},
                    static_cast<int>(dims.size()),
                    DlpackTypeOf(array.dtype()),
                    held->dims.data(),
                    held->strides.data(),
                    0},
                   held,
                   [](DLManagedTensor* self) { delete static_cast<Export*>(self->manager_ctx); }};
  return &held->managed;
}

}  // namespace tenzr
