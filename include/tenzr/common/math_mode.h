// SPDX-License-Identifier: Apache-2.0
// How freely a compiler may treat floating-point arithmetic.
#pragma once

#include <cstdint>

#pragma GCC visibility push(default)

namespace tenzr {

enum class Math : uint8_t {
  // + - * / and Sqrt give the bits that they give eagerly, outside reductions and products.
  kStrict,
  // Rewrites that hold for real numbers are allowed: x * 0 is 0, and arithmetic may be contracted
  // and reordered. Comparisons, IsNan and masks of -inf keep their meaning.
  kFast,
};

// What "cpu" may do to large float32 products and convolutions, where the processor gains by it.
enum class Precision : uint8_t {
  kFull,      // Nothing. Only a product of two narrow operands gets the narrow instructions.
  kBFloat16,  // Round both operands to bfloat16, and sum in float32.
  kInt8,      // Quantise constant weights once and the other operand on each call; sum in int32.
};

}  // namespace tenzr

#pragma GCC visibility pop
