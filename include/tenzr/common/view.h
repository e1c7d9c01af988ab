// SPDX-License-Identifier: Apache-2.0
// The operands and result of a user's host kernel, dense and row-major.
#pragma once

#include <span>

#include "tenzr/common/shape.h"

#pragma GCC visibility push(default)

namespace tenzr {

namespace detail {
void CheckViewType(const ArrayType& type, DType wanted);
}

struct InputView {
  ArrayType type;
  const void* data;

  const Shape& shape() const { return type.shape; }
  DType dtype() const { return type.dtype; }
  // The elements. Throws unless T is the element type.
  template <Element T>
  std::span<const T> As() const {
    detail::CheckViewType(type, DTypeOf<T>());
    return {static_cast<const T*>(data), static_cast<size_t>(shape().NumElements())};
  }
};

// The same, to be written.
struct OutputView {
  ArrayType type;
  void* data;

  const Shape& shape() const { return type.shape; }
  DType dtype() const { return type.dtype; }
  template <Element T>
  std::span<T> As() const {
    detail::CheckViewType(type, DTypeOf<T>());
    return {static_cast<T*>(data), static_cast<size_t>(shape().NumElements())};
  }
};

}  // namespace tenzr

#pragma GCC visibility pop
