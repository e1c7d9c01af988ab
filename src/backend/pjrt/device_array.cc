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

// Takes an array of `type` from `offset` bytes into `host`.
std::shared_ptr<const DeviceArray> Upload(const Client& client, const detail::Buffer& host,
                                          int64_t offset, const ArrayType& type, int device) {
  // Borrowed memory may change or go away as soon as the call returns.
  const bool share = host.IsOwned();
  const auto done = client.Call(
      &PJRT_Api::PJRT_Client_BufferFromHostBuffer,
      {.client = client.handle(),
       .data = host.data() + offset,
       .type = kBufferTypes[static_cast<int>(type.dtype)],
       .dims = type.shape.Dims().data(),
       .num_dims = type.shape.Dims().size(),
       .host_buffer_semantics = share ? PJRT_HostBufferSemantics_kImmutableZeroCopy
                                      : PJRT_HostBufferSemantics_kImmutableOnlyDuringCall,
       .device = client.devices()[device]});
  client.OnReady(done.done_with_host_buffer, [keep_alive = host] {});
  return std::make_shared<DeviceArray>(client, done.buffer, type, device);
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
  if (array != nullptr) {
    const auto copy =
        client.Call(&PJRT_Api::PJRT_Buffer_CopyToDevice,
                    {.buffer = array->handle_, .dst_device = client.devices()[device]});
    return std::make_shared<DeviceArray>(client, copy.dst_buffer, array->type_, device);
  }
  const Tensor tensor = backend::ToHost(std::move(value));
  return Upload(client, tensor.buffer, 0, tensor.type, device);
}

void DeviceArray::Wait() const {
  client_.Await(client_.Call(&PJRT_Api::PJRT_Buffer_ReadyEvent, {.buffer = handle_}).event);
}

detail::Buffer DeviceArray::ToHost() const {
  detail::Buffer host = detail::Buffer::Allocate(type_.NumBytes());
  if (type_.NumBytes() > 0) CopyTo(host.data());
  return host;
}

void DeviceArray::CopyTo(std::byte* host) const {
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
                                  .dst = host,
                                  .dst_size = static_cast<size_t>(type_.NumBytes())});
  client_.Await(copy.event);
}

ShardedArray::Shards ShardedArray::Place(const Client& client, Value value) {
  const auto* sharded = dynamic_cast<const ShardedArray*>(value.device.get());
  if (sharded != nullptr && &sharded->shards_[0]->client() == &client) return sharded->shards_;
  const Tensor all = backend::ToHost(std::move(value));
  const ArrayType slice{Part(all.dims(), 1), all.type.dtype};
  Shards shards;
  for (int device = 0; device < all.dims()[0]; ++device) {
    shards.push_back(Upload(client, all.buffer, device * slice.NumBytes(), slice, device));
  }
  return shards;
}

void ShardedArray::Wait() const {
  for (const auto& shard : shards_) shard->Wait();
}

detail::Buffer ShardedArray::ToHost() const {
  detail::Buffer host = detail::Buffer::Allocate(type_.NumBytes());
  const int64_t bytes = type_.NumBytes() / std::ssize(shards_);
  for (size_t i = 0; i < shards_.size() && bytes > 0; ++i) {
    shards_[i]->CopyTo(host.data() + i * bytes);
  }
  return host;
}

}  // namespace tenzr::backend::pjrt
