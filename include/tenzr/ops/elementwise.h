// SPDX-License-Identifier: Apache-2.0
// NumPy's elementwise functions. Operands broadcast and promote.
#pragma once

#include "tenzr/frontend/array.h"

#pragma GCC visibility push(default)

namespace tenzr {

// Floats saturate into integers, with NaN giving 0; a complex number loses its imaginary part.
Array Astype(const Array& x, DType dtype);

// These give floats for integers and booleans: float64 for 64-bit integers, else float32.
Array Exp(const Array& x);
Array Expm1(const Array& x);
Array Log(const Array& x);
Array Log1p(const Array& x);
Array Sqrt(const Array& x);
Array Rsqrt(const Array& x);
Array Cbrt(const Array& x);
Array Sin(const Array& x);
Array Cos(const Array& x);
Array Tan(const Array& x);
Array Tanh(const Array& x);
Array Asin(const Array& x);
Array Acos(const Array& x);
Array Atan(const Array& x);
Array Sinh(const Array& x);
Array Cosh(const Array& x);
Array Asinh(const Array& x);
Array Acosh(const Array& x);
Array Atanh(const Array& x);
Array Erf(const Array& x);
Array Erfc(const Array& x);
Array ErfInv(const Array& x);
Array Lgamma(const Array& x);
Array Digamma(const Array& x);
Array Exp2(const Array& x);
Array Log2(const Array& x);
Array Log10(const Array& x);
Array Sigmoid(const Array& x);
Array Reciprocal(const Array& x);
Array Angle(const Array& x);
Array Atan2(const Operand& y, const Operand& x);
Array Hypot(const Operand& x, const Operand& y);
Array LogAddExp(const Operand& x, const Operand& y);
Array CopySign(const Operand& x, const Operand& sign);
Array NextAfter(const Operand& x, const Operand& towards);

// These keep the type, except that Abs, Real and Imag of a complex number are real.
Array Abs(const Array& x);
Array Sign(const Array& x);
Array Ceil(const Array& x);
Array Floor(const Array& x);
Array Trunc(const Array& x);
Array Round(const Array& x);  // Halves go to the even neighbour.
Array Relu(const Array& x);
Array Square(const Array& x);
Array Real(const Array& x);
Array Imag(const Array& x);
Array Conj(const Array& x);
Array NanToNum(const Array& x);  // NaN to 0, and infinities to the largest finite values.

// A bare integer exponent is computed by multiplication.
Array Pow(const Operand& x, const Operand& y);
Array Remainder(const Operand& x, const Operand& y);  // Has the sign of y.
Array FloorDivide(const Operand& x, const Operand& y);
// NaN wins. At a tie, each operand gets half the gradient.
Array Maximum(const Operand& x, const Operand& y);
Array Minimum(const Operand& x, const Operand& y);
Array Clip(const Operand& x, const Operand& low, const Operand& high);
Array Where(const Operand& condition, const Operand& x, const Operand& y);
// A count past the width, or negative, shifts every bit out. Signed types keep their sign going
// right.
Array ShiftLeft(const Operand& x, const Operand& count);
Array ShiftRight(const Operand& x, const Operand& count);

// These give booleans.
Array IsFinite(const Array& x);
Array IsNan(const Array& x);
Array IsInf(const Array& x);
Array Signbit(const Array& x);
Array LogicalNot(const Array& x);
Array LogicalAnd(const Operand& x, const Operand& y);
Array LogicalOr(const Operand& x, const Operand& y);
Array LogicalXor(const Operand& x, const Operand& y);

struct CloseOptions {
  double rtol = 1e-5;
  double atol = 1e-8;
  bool equal_nan = false;
};

// |x - y| <= atol + rtol * |y|, or equal infinities.
Array IsClose(const Operand& x, const Operand& y, const CloseOptions& options = {});
// These two read their operands. Under Jit, use All(IsClose(x, y)) and All(x == y).
bool AllClose(const Operand& x, const Operand& y, const CloseOptions& options = {});
bool ArrayEqual(const Array& x, const Array& y);  // False if the shapes differ.

}  // namespace tenzr

#pragma GCC visibility pop
