// SPDX-License-Identifier: Apache-2.0
// Bringing operands to one type and shape.
#pragma once

#include <utility>

#include "common/precision.h"
#include "tenzr/frontend/array.h"

namespace tenzr {

using detail::BareNumber;
using detail::HeldArray;

// What a bare number is when it meets no array: bool, int32 (int64 if need be), float32, complex64.
DType DefaultDType(const Scalar& number);
// The floating type that stands in for an integer type; inexact types stand for themselves.
DType InexactOf(DType dtype);
// int32 if it can index an axis of this size, else int64.
DType IndexDType(int64_t size);
// The largest finite value of a floating type.
double LargestFinite(DType dtype);

DType ResultDType(const Operand& a, const Operand& b);
Shape ShapeOf(const Operand& operand);

Array ToInexact(const Array& x);
// 16-bit floats in float32; anything else as it is.
Array Widened(const Array& x);
// Both of those: in an inexact type of at least 32 bits.
Array ToWideInexact(const Array& x);
Array ToArray(const Operand& operand, DType dtype);
Array ToBool(const Operand& operand);
// NumPy's broadcast to a shape that is known to admit it.
Array Expand(const Array& x, const Shape& shape);
// The shape that both broadcast to. The error names `op`.
Shape CommonShape(const char* op, const ArrayType& a, const ArrayType& b);

// ResultDType, widened if a bare integer does not fit it.
DType ComparisonDType(const Operand& a, const Operand& b);

enum class Widen : uint8_t {
  kNo,
  kBoolToInteger,
  kToInexact,
  kToCompare,   // To ComparisonDType.
  kSaturating,  // Not at all, but a bare integer that does not fit becomes the nearest that does.
};

// Both operands in their common type and shape.
std::pair<Array, Array> Unify(const char* op, const Operand& a, const Operand& b,
                              Widen widen = Widen::kNo);
// The arrays in their common type.
std::vector<Array> Promote(const char* op, const std::vector<Array>& arrays);

}  // namespace tenzr
