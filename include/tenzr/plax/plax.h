// SPDX-License-Identifier: Apache-2.0
// One strict function per primitive: nothing promotes or broadcasts, and no axis is negative.
#pragma once

#include <vector>

#include "tenzr/frontend/array.h"
#include "tenzr/txpr/attributes.h"

#pragma GCC visibility push(default)

// txpr/op_code.h and txpr/attributes.h say what each primitive and attribute means.
namespace tenzr::plax {

// Elementwise.
Array Neg(const Array& x);
Array Abs(const Array& x);
Array Sign(const Array& x);
Array Ceil(const Array& x);
Array Floor(const Array& x);
Array RoundNearestAfz(const Array& x);
Array RoundNearestEven(const Array& x);
Array IsFinite(const Array& x);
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
Array Logistic(const Array& x);
Array Not(const Array& x);
Array Popcnt(const Array& x);
Array CountLeadingZeros(const Array& x);
Array Real(const Array& x);
Array Imag(const Array& x);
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
Array BesselI1e(const Array& x);
Array StopGradient(const Array& x);

Array Add(const Array& x, const Array& y);
Array Sub(const Array& x, const Array& y);
Array Mul(const Array& x, const Array& y);
Array Div(const Array& x, const Array& y);
Array Rem(const Array& x, const Array& y);
Array Pow(const Array& x, const Array& y);
Array Atan2(const Array& x, const Array& y);
Array Min(const Array& x, const Array& y);
Array Max(const Array& x, const Array& y);
Array And(const Array& x, const Array& y);
Array Or(const Array& x, const Array& y);
Array Xor(const Array& x, const Array& y);
Array ShiftLeft(const Array& x, const Array& y);
Array ShiftRightArithmetic(const Array& x, const Array& y);
Array ShiftRightLogical(const Array& x, const Array& y);
Array Eq(const Array& x, const Array& y);
Array Ne(const Array& x, const Array& y);
Array Lt(const Array& x, const Array& y);
Array Le(const Array& x, const Array& y);
Array Gt(const Array& x, const Array& y);
Array Ge(const Array& x, const Array& y);
Array Complex(const Array& x, const Array& y);
Array NextAfter(const Array& x, const Array& y);
Array Polygamma(const Array& x, const Array& y);
Array Zeta(const Array& x, const Array& y);

Array Select(const Array& predicate, const Array& on_true, const Array& on_false);
// Each bound has the shape of x, or rank 0.
Array Clamp(const Array& low, const Array& x, const Array& high);
Array Convert(const Array& x, DType dtype);
Array BitcastConvert(const Array& x, DType dtype);
Array ReducePrecision(const Array& x, Int exponent_bits, Int mantissa_bits);

// Making and rearranging.
Array Full(const ArrayType& type, Scalar value);
Array Iota(const Shape& shape, Int axis, DType dtype = DType::kInt32);
Array Reshape(const Array& x, const Shape& shape);
Array Transpose(const Array& x, const IntList& permutation);
// `axes` gives the result axis of each axis of x, ascending.
Array Broadcast(const Array& x, const Shape& shape, const IntList& axes = {});
// No strides means ones.
Array Slice(const Array& x, const IntList& starts, const IntList& limits,
            const IntList& strides = {});
// Negative edges cut. No interior means zeros.
Array Pad(const Array& x, const Array& fill, const IntList& low, const IntList& high,
          const IntList& interior = {});
Array Reverse(const Array& x, const IntList& axes);
Array Concatenate(const ArrayList& arrays, Int axis);

// Indexing. Starts are rank-0 integers, clamped so that the window fits.
Array DynamicSlice(const Array& x, const ArrayList& starts, const IntList& sizes);
Array DynamicUpdateSlice(const Array& x, const Array& update, const ArrayList& starts);
Array Gather(const Array& x, const Array& indices, const GatherAttrs& attributes);
Array Scatter(const Array& x, const Array& indices, const Array& updates,
              const ScatterAttrs& attributes);
std::vector<Array> Sort(const ArrayList& arrays, const SortAttrs& attributes);

// Reductions. An empty list in WindowAttrs or ConvolutionAttrs means ones, or zeros for padding.
Array Reduce(const Array& x, Combiner combiner, const IntList& axes);
Array ArgMax(const Array& x, Int axis, DType dtype = DType::kInt32);
Array ArgMin(const Array& x, Int axis, DType dtype = DType::kInt32);
Array Cumulative(const Array& x, const CumulativeAttrs& attributes);
Array ReduceWindow(const Array& x, const WindowAttrs& window);
Array SelectAndScatter(const Array& x, const Array& source, const WindowAttrs& window);
Array SelectAndGather(const Array& x, const Array& values, const WindowAttrs& window);

// Linear algebra. An empty layout means 0, 1, 2, ...: NCHW and OIHW.
Array DotGeneral(const Array& lhs, const Array& rhs, const DotAttrs& attributes);
Array Convolution(const Array& lhs, const Array& rhs, const ConvolutionAttrs& attributes = {});
Array Fft(const Array& x, FftKind kind, const IntList& lengths);
Array Cholesky(const Array& x, const CholeskyAttrs& attributes = {});
Array TriangularSolve(const Array& a, const Array& b, const TriangularSolveAttrs& attributes = {});
std::vector<Array> Lu(const Array& x);
std::vector<Array> Qr(const Array& x, const QrAttrs& attributes = {});
std::vector<Array> Eigh(const Array& x, const EighAttrs& attributes = {});
std::vector<Array> Svd(const Array& x, const SvdAttrs& attributes = {});
// The next state, and the bits.
std::pair<Array, Array> RngBitGenerator(const Array& state, const RngAttrs& attributes);

// Returns its operands. No pass merges or moves work across it.
std::vector<Array> Barrier(const ArrayList& arrays);

}  // namespace tenzr::plax

#pragma GCC visibility pop
