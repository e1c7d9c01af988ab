// SPDX-License-Identifier: Apache-2.0
// Moving arrays to and from a PJRT device.

#include "backend/pjrt/device_array.h"

#include "common/lists.h"

namespace tenzr::backend::pjrt {
namespace {

// In the order of DType.
constexpr PJRT_Buffer_Type kBufferTypes[] = {
    PJRT_Buffer_Type_PRED, PJRT_Buffer_Type_S8,  PJRT_Buffer_Type_S16,  PJRT_Buffer_Type_S32,
    PJRT_Buffer_Type_S64,  PJRT_Buffer_Type_U8,  PJRT_Buffer_Type_U16,  PJRT_Buffer_Type_U32,
    PJRT_Buffer_Type_U64,  PJRT_Buffer_Type_F16, PJRT_Buffer_Type_BF16, PJRT_Buffer_Type_F32,
    PJRT_Buffer_Type_F64,  PJRT_Buffer_Type_C64, PJRT_Buffer_Type_C128};

PJRT_Buffer* Upload(const Client& client, const Tensor& tensor, int device) {
  // Borrowed memory may change or go away as soon as the call returns.
  const bool share = tensor.buffer.IsOwned();
  const auto done = client.Call(
      &PJRT_Api::PJRT_Client_BufferFromHostBuffer,
      {.client = client.handle(),
       .data = tensor.data(),
       .type = kBufferTypes[static_cast<int>(tensor.type.dtype)],
       .dims = tensor.dims().data(),
       .num_dims = tensor.dims().size(),
       .host_buffer_semantics = share ? PJRT_HostBufferSemantics_kImmutableZeroCopy
                                      : PJRT_HostBufferSemantics_kImmutableOnlyDuringCall,
       .device = client.devices()[device]});
  client.OnReady(done.done_with_host_buffer, [keep_alive = tensor.buffer] {});
  return done.buffer;
}

}  // namespace

DeviceArray::~DeviceArray() { client_.Call(&PJRT_Api::PJRT_Buffer_Destroy, {.buffer = handle_}); }

const DeviceArray* DeviceArray::Of(const Client& client, const Value& value) {
  const auto* array = dynamic_cast<const DeviceArray*>(value.device.get());
  return array != nullptr && &array->client_ == &client ? array : nullptr;
}

std::shared_ptr<const DeviceArray> DeviceArray::Place(const Client& client, Value value,
                                                      int device) {
  const DeviceArray* array = Of(client, value);
  if (array != nullptr && array->device_ == device) {
    return std::static_pointer_cast<const DeviceArray>(std::move(value.device));
  }
  const Tensor tensor = backend::ToHost(std::move(value));
  return std::make_shared<DeviceArray>(client, Upload(client, tensor, device), tensor.type, device);
}

void DeviceArray::Wait() const {
  client_.Await(client_.Call(&PJRT_Api::PJRT_Buffer_ReadyEvent, {.buffer = handle_}).event);
}

detail::Buffer DeviceArray::ToHost() const {
  detail::Buffer host = detail::Buffer::Allocate(type_.NumBytes());
  if (type_.NumBytes() == 0) return host;
  Ints minor_to_major = Range(type_.shape.Rank());
  std::ranges::reverse(minor_to_major);
  PJRT_Buffer_MemoryLayout row_major{
      .struct_size = PJRT_Buffer_MemoryLayout_STRUCT_SIZE,
      .tiled = {.struct_size = PJRT_Buffer_MemoryLayout_Tiled_STRUCT_SIZE,
                .minor_to_major = minor_to_major.data(),
                .minor_to_major_size = minor_to_major.size()},
      .type = PJRT_Buffer_MemoryLayout_Type_Tiled};
  const auto copy = client_.Call(&PJRT_Api::PJRT_Buffer_ToHostBuffer,
                                 {.src = handle_,
                                  .host_layout = &row_major,
                                  .dst = host.data(),
                                  .dst_size = static_cast<size_t>(type_.NumBytes())});
  client_.Await(copy.event);
  return host;
}

}  // namespace tenzr::backend::pjrt
