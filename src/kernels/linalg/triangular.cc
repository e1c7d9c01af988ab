// SPDX-License-Identifier: Apache-2.0
// Cholesky and LU factors, and triangular solves.

#include "common/lists.h"
#include "kernels/elementwise.h"
#include "kernels/linalg/linalg.h"
#include "kernels/linalg/matrix.h"
#include "kernels/scalar_ops.h"

namespace tenzr::kernels {
namespace {

// Wider problems are halved, which leaves nearly all the work to matrix products.
constexpr int64_t kSmallCholesky = 32;
constexpr int64_t kSmallPanel = 8;

// Replaces the upper triangle of `a` with the U of a = U^H U. False if there is none.
template <class T>
bool FactorUpper(const Matrix<T>& a) {
  const int64_t n = a.rows;
  if (n > kSmallCholesky) {
    const int64_t half = n / 2;
    const Matrix<T> corner = a.Block(0, 0, half, half);
    const Matrix<T> right = a.Block(0, half, half, n - half);
    if (!FactorUpper(corner)) return false;
    SolveLower(corner.Adjoint(), right, false);
    AddProduct(a.From(half, half), -1, right.Adjoint(), right);
    return FactorUpper(a.From(half, half));
  }
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = 0; j < i; ++j) AddScaled(a[i] + i, -Conj(a[j][i]), a[j] + i, n - i);
    if (!(std::real(a[i][i]) > 0)) return false;
    const double root = std::sqrt(std::real(a[i][i]));
    a[i][i] = root;
    for (int64_t j = i + 1; j < n; ++j) a[i][j] /= root;
  }
  return true;
}

// LAPACK's measure, so that the same pivots are chosen.
double PivotSize(Z z) { return std::abs(z.real()) + std::abs(z.imag()); }

// Clears column j below its largest element, in the columns before `end`.
template <class T>
void Eliminate(const Matrix<T>& a, int64_t j, int64_t end, int32_t* pivots) {
  int64_t best = j;
  for (int64_t i = j + 1; i < a.rows; ++i) {
    if (PivotSize(a[i][j]) > PivotSize(a[best][j])) best = i;
  }
  pivots[j] = static_cast<int32_t>(best);
  if (best != j) std::swap_ranges(a[j], a[j] + a.columns, a[best]);
  const T pivot = a[j][j];
  for (int64_t i = j + 1; i < a.rows; ++i) {
    if (pivot != T(0)) a[i][j] /= pivot;
    const T multiple = a[i][j];
    for (int64_t column = j + 1; column < end; ++column)
      a[i][column] -= Mul(multiple, a[j][column]);
  }
}

// Applies the eliminations of the columns [begin, middle) to the columns [middle, end).
template <class T>
void UpdateColumns(const Matrix<T>& a, int64_t begin, int64_t middle, int64_t end) {
  const Matrix<T> top = a.Block(begin, middle, middle - begin, end - middle);
  SolveLower(a.From(begin, begin), top, true);
  if (middle == a.rows) return;
  AddProduct(a.Block(middle, middle, a.rows - middle, end - middle), -1,
             a.Block(middle, begin, a.rows - middle, middle - begin), top);
}

template <class T>
void FactorColumns(const Matrix<T>& a, int64_t begin, int64_t end, int32_t* pivots) {
  if (end - begin <= kSmallPanel) {
    for (int64_t j = begin; j < end; ++j) Eliminate(a, j, end, pivots);
    return;
  }
  const int64_t middle = (begin + end) / 2;
  FactorColumns(a, begin, middle, pivots);
  UpdateColumns(a, begin, middle, end);
  FactorColumns(a, middle, end, pivots);
}

}  // namespace

Tensor Cholesky(Tensor a, const CholeskyAttrs& attrs) {
  const DType dtype = a.type.dtype;
  const Tensor factors = Copy(Flipped(InDouble(std::move(a)), attrs.lower));
  ForEachMatrix(factors, [&]<class T>(T, int64_t index) {
    const Matrix<T> u(factors, index);
    if (!FactorUpper(u)) u.Fill([](int64_t, int64_t) { return T(1) * std::nan(""); });
    for (int64_t i = 0; i < u.rows; ++i) std::fill_n(u[i], i, T(0));
  });
  return Converted(attrs.lower ? Copy(Flipped(factors)) : factors, dtype);
}

Tensor TriangularSolve(Tensor a, Tensor b, const TriangularSolveAttrs& attrs) {
  const DType dtype = a.type.dtype;
  const int64_t rank = a.type.shape.Rank();
  // x a = b is a^T x^T = b^T, and reversing both axes makes an upper triangle a lower one.
  const bool transposes = attrs.transpose == attrs.left_side;
  const bool is_upper = attrs.lower == transposes;
  Tensor lower = InDouble(std::move(a));
  if (transposes || is_upper) {
    lower = Copy(Flipped(lower, transposes).Reversed(is_upper ? Ints{rank - 2, rank - 1} : Ints{}));
  }
  if (attrs.conjugate && IsComplex(dtype)) {
    lower = Writable(std::move(lower));
    for (Z& z : std::span(lower.data<Z>(), lower.size())) z = Conj(z);
  }
  Tensor result = Writable(InDouble(std::move(b)));
  const View sides = Flipped(result, !attrs.left_side).Reversed(is_upper ? Ints{rank - 2} : Ints{});
  const Tensor columns = Copy(sides);
  ForEachMatrix(columns, [&]<class T>(T, int64_t index) {
    SolveLower(Matrix<T>(lower, index), Matrix<T>(columns, index), attrs.unit_diagonal);
  });
  Copy(columns, sides);
  return Converted(std::move(result), dtype);
}

void Lu(const Tensor& a, const Tensors& results) {
  Copy(a, results[0]);
  ForEachMatrix(a, [&]<class T>(T, int64_t index) {
    const Matrix<T> lu(results[0], index);
    const int64_t k = std::min(lu.rows, lu.columns);
    int32_t* pivots = results[1].data<int32_t>() + index * k;
    int32_t* permutation = results[2].data<int32_t>() + index * lu.rows;
    FactorColumns(lu, 0, k, pivots);
    if (k < lu.columns) UpdateColumns(lu, 0, k, lu.columns);
    std::iota(permutation, permutation + lu.rows, 0);
    for (int64_t j = 0; j < k; ++j) std::swap(permutation[j], permutation[pivots[j]]);
  });
}

}  // namespace tenzr::kernels
