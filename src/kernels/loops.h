// SPDX-License-Identifier: Apache-2.0
// Typed loops over contiguous elements, which untyped drivers feed with blocks.
#pragma once

#include <cstdint>

#include "tenzr/common/dtype.h"
#include "tenzr/txpr/op_code.h"

namespace tenzr::kernels {

// The vectors of the precompiled kernels: AVX2's, or else NEON's. Products also take AVX-512's.
#ifdef __x86_64__
inline constexpr int64_t kVectorBytes = 32, kWideVectorBytes = 64;
#else
inline constexpr int64_t kVectorBytes = 16, kWideVectorBytes = 16;
#endif

// Computes `count` results from one pointer per operand. `out` may equal an operand of its size.
using Loop = void (*)(const void* const* in, void* out, int64_t count);

// Each returns null for what it does not cover. Only the first knows 16-bit floats.
Loop SelectLoop(DType dtype);
Loop ArithmeticLoop(OpCode op, DType dtype);
Loop MathLoop(OpCode op, DType dtype);
Loop ComplexLoop(OpCode op, DType dtype);
// On x86-64 these two need AVX2 and FMA.
Loop SleefLoop(OpCode op, DType dtype);
Loop PolynomialLoop(OpCode op, DType dtype);

// A 16-bit float converts only to and from f32.
Loop ConvertLoop(DType from, DType to);

}  // namespace tenzr::kernels
