// SPDX-License-Identifier: Apache-2.0
// The inner loops of factorisations, and their way to the matrix-product kernel.

#include "kernels/linalg/matrix.h"

#include "common/lists.h"
#include "kernels/elementwise.h"
#include "kernels/gemm.h"
#include "kernels/scalar_ops.h"
#include "kernels/vectorize.h"

namespace tenzr::kernels {
namespace {

// A triangle up to this size is solved a row at a time.
constexpr int64_t kSmallTriangle = 16;

// Sums in many lanes, in one order whatever the width of the machine's vectors.
TENZR_INLINE void DotLoop(const double* x, const double* y, int64_t count, double* total) {
  constexpr int kLanes = 16;
  double sum = 0;
  int64_t i = 0;
  if (count >= kLanes) {
    double lanes[kLanes] = {};
    for (; i + kLanes <= count; i += kLanes) {
#pragma GCC unroll 16
      for (int lane = 0; lane < kLanes; ++lane) lanes[lane] += x[i + lane] * y[i + lane];
    }
    for (const double lane : lanes) sum += lane;
  }
  for (; i < count; ++i) sum += x[i] * y[i];
  *total = sum;
}

TENZR_INLINE void AddScaledLoop(double* y, double scale, const double* x, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) y[i] += scale * x[i];
}

TENZR_INLINE void RotateLoop(double* x, double* y, double c, double s, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) {
    const double first = x[i];
    x[i] = c * first + s * y[i];
    y[i] = c * y[i] - s * first;
  }
}

// The elements of T as doubles.
template <class T>
constexpr int64_t kParts = sizeof(T) / sizeof(double);

// c += scale * a b, with the parts of complex numbers taken as columns of their own.
template <class T>
void AddRealProduct(const Matrix<T>& c, double scale, const Matrix<T>& a, const Matrix<T>& b) {
  if (c.rows == 0 || c.columns == 0 || a.columns == 0) return;
  const int64_t width = kParts<T> * c.columns;
  const Tensor product = Tensor::Allocate({{c.rows, width}, DType::kFloat64});
  Gemm::Of({{1}, {0}}, DType::kFloat64, {a.rows, kParts<T> * a.columns}, {kParts<T> * a.stride, 1},
           {b.rows, width}, {kParts<T> * b.stride, 1})
      .value()
      .Run(a[0], b[0], product.data());
  for (int64_t i = 0; i < c.rows; ++i) {
    AddScaled(reinterpret_cast<double*>(c[i]), scale, product.data<double>() + i * width, width);
  }
}

template <class T>
void SubstituteForward(const Matrix<T>& lower, const Matrix<T>& b, bool unit_diagonal) {
  for (int64_t i = 0; i < b.rows; ++i) {
    if (std::is_same_v<T, double> && b.stride == 1) {
      b[i][0] -= Dot(lower[i], b[0], i);
    } else {
      for (int64_t j = 0; j < i; ++j) AddScaled(b[i], -lower[i][j], b[j], b.columns);
    }
    if (unit_diagonal) continue;
    const T diagonal = lower[i][i];
    for (int64_t j = 0; j < b.columns; ++j) b[i][j] /= diagonal;
  }
}

}  // namespace

double Dot(const double* x, const double* y, int64_t count) {
  double total = 0;
  ForHost<&DotLoop>()(x, y, count, &total);
  return total;
}

Z Dot(const Z* x, const Z* y, int64_t count) {
  Z total = 0;
  for (int64_t i = 0; i < count; ++i) total += Mul(Conj(x[i]), y[i]);
  return total;
}

void AddScaled(double* y, double scale, const double* x, int64_t count) {
  ForHost<&AddScaledLoop>()(y, scale, x, count);
}

void AddScaled(Z* y, Z scale, const Z* x, int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] += Mul(scale, x[i]);
}

void Rotate(double* x, double* y, double c, double s, int64_t count) {
  ForHost<&RotateLoop>()(x, y, c, s, count);
}

void AddProduct(const Matrix<double>& c, double scale, const Matrix<double>& a,
                const Matrix<double>& b) {
  AddRealProduct(c, scale, a, b);
}

// A real part in `a` meets a row of b, and the imaginary part next to it meets that row times i.
void AddProduct(const Matrix<Z>& c, double scale, const Matrix<Z>& a, const Matrix<Z>& b) {
  const auto element = [&](int64_t i, int64_t j) {
    const Z z = b[i / 2][j];
    return i % 2 == 0 ? z : Z(-z.imag(), z.real());
  };
  AddRealProduct(c, scale, a, Matrix<Z>(2 * b.rows, b.columns).Fill(element));
}

// Halving leaves nearly all the work to matrix products.
template <class T>
void SolveLower(const Matrix<T>& lower, const Matrix<T>& b, bool unit_diagonal) {
  if (b.rows <= kSmallTriangle || (std::is_same_v<T, double> && b.stride == 1)) {
    return SubstituteForward(lower, b, unit_diagonal);
  }
  const int64_t half = b.rows / 2;
  const Matrix<T> top = b.Block(0, 0, half, b.columns);
  SolveLower(lower, top, unit_diagonal);
  AddProduct(b.From(half, 0), -1, lower.Block(half, 0, b.rows - half, half), top);
  SolveLower(lower.From(half, half), b.From(half, 0), unit_diagonal);
}
template void SolveLower(const Matrix<double>&, const Matrix<double>&, bool);
template void SolveLower(const Matrix<Z>&, const Matrix<Z>&, bool);

Tensor InDouble(Tensor x) {
  const DType dtype = PromoteTypes(x.type.dtype, DType::kFloat64);
  return Converted(std::move(x), dtype);
}

View Flipped(const View& matrices, bool flips) {
  const int64_t rank = std::ssize(matrices.dims);
  return flips ? matrices.Transposed(Join(Range(rank - 2), Ints{rank - 1, rank - 2})) : matrices;
}

}  // namespace tenzr::kernels
