// SPDX-License-Identifier: Apache-2.0
// Names of element types, and the promotion lattice.

#include "tenzr/common/dtype.h"

#include <algorithm>
#include <ostream>

#include "common/format.h"

namespace tenzr {
namespace {

thread_local DType default_float = DType::kFloat32;

}  // namespace

DType detail::FloatByDefault() { return default_float; }

DefaultFloat::DefaultFloat(DType dtype) : previous_(default_float) {
  if (dtype != DType::kFloat32 && dtype != DType::kFloat64)
    Fail("DefaultFloat: the type must be f32 or f64, got {}", dtype);
  default_float = dtype;
}

DefaultFloat::~DefaultFloat() { default_float = previous_; }

std::string_view DTypeName(DType dtype) {
  constexpr std::string_view kNames[] = {"bool", "i8",  "i16",  "i32", "i64", "u8",  "u16", "u32",
                                         "u64",  "f16", "bf16", "f32", "f64", "c64", "c128"};
  return kNames[static_cast<int>(dtype)];
}

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << DTypeName(dtype); }

DType PromoteTypes(DType a, DType b) {
  const DType low = std::min(a, b);
  const DType high = std::max(a, b);
  if (low == DType::kFloat16 && high == DType::kBFloat16) return DType::kFloat32;
  if (low == DType::kFloat64 && high == DType::kComplex64) return DType::kComplex128;
  if (IsSignedInteger(low) && IsUnsignedInteger(high)) {
    if (high == DType::kUInt64) return DType::kFloat64;
    return detail::IntegerOfSize(std::max(SizeOf(low), 2 * SizeOf(high)), true);
  }
  return high;
}

}  // namespace tenzr
