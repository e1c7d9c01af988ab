// SPDX-License-Identifier: Apache-2.0
// What the rules for quantised tensors share.
#pragma once

#include "onnx/rules.h"

namespace tenzr::onnx {

// It stands for (steps - zero) * scale.
struct QuantizedArray {
  Array steps, scale, zero;
};

// The operand as int32, or 0 if the node leaves it out.
Array ZeroPoint(const Call& call, size_t operand);

// Rounds values that are already divided by their scale, and gives the zero point's type.
Array Quantized(const Array& scaled, const Array& zero_point);
// The range of the elements, with 0, is spread over uint8.
QuantizedArray DynamicallyQuantized(const Array& x);

// The int32 matrix product of (a - a_zero) and (b - b_zero).
Array IntegerProduct(const Array& a, const Array& a_zero, const Array& b, const Array& b_zero);
// The float32 product of what they stand for. The scales broadcast against the result.
Array RealProduct(const QuantizedArray& a, const QuantizedArray& b);

// A parameter for each block of positions along `axis`, repeated to the given shape.
Array ForEachInBlock(const Array& parameter, int64_t block, int64_t axis, const Shape& shape);

}  // namespace tenzr::onnx
