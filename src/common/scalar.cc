// SPDX-License-Identifier: Apache-2.0
// Loading, converting and printing single numbers.

#include "tenzr/common/scalar.h"

#include <cstring>

#include "common/dispatch.h"
#include "common/format.h"

namespace tenzr::detail {

Scalar Scalar::Load(DType dtype, const void* address) {
  return Dispatch(dtype, [&](auto value) {
    std::memcpy(&value, address, sizeof(value));
    return Scalar(value);
  });
}

int64_t Scalar::AsInteger() const {
  return IsInexact(dtype_) ? SaturatingCast<int64_t>(number_.real()) : integer_;
}

std::string Scalar::ToString() const {
  if (dtype_ == DType::kBool) return integer_ != 0 ? "true" : "false";
  if (dtype_ == DType::kUInt64) return std::to_string(static_cast<uint64_t>(integer_));
  if (IsInteger(dtype_)) return std::to_string(integer_);
  const auto text = [&](double part) {
    return RealOf(dtype_) == DType::kFloat64 ? Format("{}", part)
                                             : Format("{}", static_cast<float>(part));
  };
  if (IsFloating(dtype_)) return text(number_.real());
  return Format("({}, {})", text(number_.real()), text(number_.imag()));
}

Tensor Scalar::ToTensor(DType dtype) const {
  Tensor tensor = Tensor::Allocate({{}, dtype});
  Dispatch(dtype, [&]<class T>(T) {
    T& out = *tensor.data<T>();
    if constexpr (std::is_same_v<T, bool>) {
      out = number_ != 0.0;
    } else if constexpr (std::is_integral_v<T>) {
      out = IsInexact(dtype_) ? SaturatingCast<T>(number_.real()) : static_cast<T>(integer_);
    } else if constexpr (IsComplex(DTypeOf<T>())) {
      out = T(number_);
    } else if constexpr (sizeof(T) == 2) {
      out = T(static_cast<float>(number_.real()));
    } else {
      out = IsSignedInteger(dtype_) ? static_cast<T>(integer_) : static_cast<T>(number_.real());
    }
  });
  return tensor;
}

}  // namespace tenzr::detail
