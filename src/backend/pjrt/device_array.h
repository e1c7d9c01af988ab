// SPDX-License-Identifier: Apache-2.0
// Arrays in the memory of PJRT devices.
#pragma once

#include "backend/backend.h"
#include "backend/pjrt/client.h"

namespace tenzr::backend::pjrt {

class DeviceArray final : public DeviceBuffer {
 public:
  // Takes over `handle`.
  DeviceArray(const Client& client, PJRT_Buffer* handle, ArrayType type, int device)
      : client_(client), handle_(handle), type_(std::move(type)), device_(device) {}
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() override;

  // The array behind `value`, if that lives on one of the client's devices.
  static const DeviceArray* Of(const Client& client, const Value& value);
  // The value on that device, moved there if need be.
  static std::shared_ptr<const DeviceArray> Place(const Client& client, Value value, int device);

  void Wait() const override;
  detail::Buffer ToHost() const override;

  void CopyTo(std::byte* host) const;

  const Client& client() const { return client_; }
  PJRT_Buffer* handle() const { return handle_; }
  int device() const { return device_; }

 private:
  const Client& client_;
  PJRT_Buffer* handle_;
  ArrayType type_;
  int device_;
};

// An array whose slice i along the first axis is on device i.
class ShardedArray final : public DeviceBuffer {
 public:
  using Shards = std::vector<std::shared_ptr<const DeviceArray>>;

  ShardedArray(Shards shards, ArrayType type)
      : shards_(std::move(shards)), type_(std::move(type)) {}

  // The slices of `value`, each on its device, moved there if need be.
  static Shards Place(const Client& client, Value value);

  void Wait() const override;
  detail::Buffer ToHost() const override;

 private:
  Shards shards_;
  ArrayType type_;
};

}  // namespace tenzr::backend::pjrt
