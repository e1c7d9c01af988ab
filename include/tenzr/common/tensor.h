// SPDX-License-Identifier: Apache-2.0
// Typed host memory: what kernels read and write.
#pragma once

#include <span>

#include "tenzr/common/buffer.h"
#include "tenzr/common/shape.h"

#pragma GCC visibility push(default)

namespace tenzr {
namespace detail {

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

void CheckViewType(const ArrayType& type, DType wanted);

}  // namespace detail

// A dense row-major operand or result of a user's host kernel.
template <bool kWritable>
struct BasicView {
  ArrayType type;
  std::conditional_t<kWritable, void, const void>* data;

  const Shape& shape() const { return type.shape; }
  DType dtype() const { return type.dtype; }
  // The elements. Throws unless T is the element type.
  template <Element T>
  auto As() const {
    using Stored = std::conditional_t<kWritable, T, const T>;
    detail::CheckViewType(type, DTypeOf<T>());
    return std::span<Stored>(static_cast<Stored*>(data), type.shape.NumElements());
  }
};
using InputView = BasicView<false>;
using OutputView = BasicView<true>;

}  // namespace tenzr

#pragma GCC visibility pop
