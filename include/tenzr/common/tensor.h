// SPDX-License-Identifier: Apache-2.0
// Typed host memory: what kernels read and write.
#pragma once

#include "tenzr/common/buffer.h"
#include "tenzr/common/shape.h"

#pragma GCC visibility push(default)

namespace tenzr::detail {

// Elements on the host, row-major unless `strides` says otherwise.
struct Tensor {
  ArrayType type;
  Buffer buffer;
  // In elements, one per axis. Only a broadcast that has not been written out has them.
  Ints strides = {};

  // Dense and uninitialised.
  static Tensor Allocate(const ArrayType& type) {
    return {type, Buffer::Allocate(type.NumBytes())};
  }

  bool IsDense() const { return strides.empty(); }
  const Ints& dims() const { return type.shape.Dims(); }
  int64_t size() const { return type.shape.NumElements(); }
  template <class T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(buffer.data());
  }
};

}  // namespace tenzr::detail

#pragma GCC visibility pop
