// SPDX-License-Identifier: Apache-2.0
// A bare C++ number of any type, held without loss.
#pragma once

#include "tenzr/common/tensor.h"

#pragma GCC visibility push(default)

namespace tenzr {
namespace detail {

class Scalar {
 public:
  template <Element T>
  Scalar(T value) : dtype_(DTypeOf<T>()) {
    if constexpr (std::is_integral_v<T>) {
      integer_ = static_cast<int64_t>(value);
      number_ = static_cast<double>(value);
    } else if constexpr (IsComplex(DTypeOf<T>())) {
      number_ = value;
    } else {
      number_ = static_cast<double>(value);
    }
  }

  // An Int or an unscoped enum.
  template <Integer T>
    requires(!std::integral<T>)
  Scalar(T value) : Scalar(int64_t{Int(value)}) {}

  // The element of type `dtype` at `address`.
  static Scalar Load(DType dtype, const void* address);

  // The type that the number was written in.
  DType dtype() const { return dtype_; }
  // Integers exactly (uint64 as its bits); others truncated and saturated, NaN as 0.
  int64_t AsInteger() const;
  double AsDouble() const { return number_.real(); }
  std::complex<double> AsComplex() const { return number_; }
  // The shortest text that reads back as this value.
  std::string ToString() const;

  // A rank-0 tensor of the value, converted as the convert primitive would.
  Tensor ToTensor(DType dtype) const;

 private:
  DType dtype_;
  int64_t integer_ = 0;
  std::complex<double> number_;
};

}  // namespace detail

// An argument that takes a number of any element type, an Int or an unscoped enum.
using Scalar = detail::Scalar;

}  // namespace tenzr

#pragma GCC visibility pop
