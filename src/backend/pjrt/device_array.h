// SPDX-License-Identifier: Apache-2.0
// An array in a PJRT device's memory.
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

  PJRT_Buffer* handle() const { return handle_; }
  int device() const { return device_; }

 private:
  const Client& client_;
  PJRT_Buffer* handle_;
  ArrayType type_;
  int device_;
};

}  // namespace tenzr::backend::pjrt
