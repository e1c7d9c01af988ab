// SPDX-License-Identifier: Apache-2.0
// The Array API's questions about element types and shapes.
#pragma once

#include "tenzr/frontend/array.h"

#pragma GCC visibility push(default)

namespace tenzr {

struct FloatInfo {
  int bits;
  double eps;  // The gap between 1 and the next number.
  double max, min;
  double smallest_normal;
  DType dtype;
};
// Of a floating type, or of the parts of a complex one.
FloatInfo Finfo(DType dtype);

struct IntegerInfo {
  int bits;
  uint64_t max;
  int64_t min;
  DType dtype;
};
IntegerInfo Iinfo(DType dtype);

// The type of an operation on all of these, where a bare number takes the type of the arrays.
DType ResultType(std::initializer_list<Operand> operands);
// Whether `from` promotes to `to`.
inline bool CanCast(DType from, DType to) { return PromoteTypes(from, to) == to; }

Shape BroadcastShapes(const std::vector<Shape>& shapes);
std::vector<Array> BroadcastArrays(const ArrayList& arrays);

}  // namespace tenzr

#pragma GCC visibility pop
