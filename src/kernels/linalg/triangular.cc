// SPDX-License-Identifier: Apache-2.0
// Cholesky and LU factors, and triangular solves.

#include <limits>
#include <numeric>

#include "kernels/linalg/matrices.h"

namespace tenzr::kernels {
namespace {

// OpenBLAS's fast routines multiply by the reciprocals of a diagonal, which overflow for these.
template <class T>
bool HasSubnormalDiagonal(const T* a, int64_t count, int64_t stride) {
  for (int64_t i = 0; i < count; ++i) {
    const T x = a[i * (stride + 1)];
    const double size = std::abs(std::real(x)) + std::abs(std::imag(x));
    if (size > 0 && size < std::numeric_limits<double>::min()) return true;
  }
  return false;
}

// The transpose of L L^H is U^H U with U = L^T, so LAPACK's other triangle is the one wanted.
template <class T>
void CholeskyOfOne(const T* a, int64_t n, bool lower, T* factor) {
  const auto in_triangle = [&](int64_t row) {
    return std::span(factor + row * n + (lower ? 0 : row), lower ? row + 1 : n - row);
  };
  std::fill_n(factor, n * n, T(0));
  for (int64_t i = 0; i < n; ++i) {
    const std::span<T> row = in_triangle(i);
    std::copy_n(a + (row.data() - factor), row.size(), row.data());
  }
  bool is_definite = lapack::Call<T>(lapack::kPotrf, lower ? 'U' : 'L', n, factor, n) == 0;
  // OpenBLAS takes a pivot of NaN for a positive one.
  for (int64_t i = 0; i < n && is_definite; ++i) is_definite = std::real(factor[i * n + i]) > 0;
  if (is_definite) return;
  for (int64_t i = 0; i < n; ++i) std::ranges::fill(in_triangle(i), T(1) * std::nan(""));
}

// Transposed, op(a) x = b is x^T op(a^T) = b^T: the side and the triangle change, and op does not.
template <class T>
void SolveOne(const T* a, const TriangularSolveAttrs& attrs, int64_t rows, int64_t columns, T* x) {
  const auto [n, count] = attrs.left_side ? std::pair(rows, columns) : std::pair(columns, rows);
  const char triangle = attrs.lower ? 'U' : 'L';
  const char diagonal = attrs.unit_diagonal ? 'U' : 'N';
  const bool conjugates = attrs.conjugate && !lapack::kIsReal<T>;
  // 'R', the conjugate alone, is OpenBLAS's extension.
  const auto op = [&](bool transposes) {
    return conjugates ? (transposes ? 'C' : 'R') : (transposes ? 'T' : 'N');
  };
  if (count > 1 && (attrs.unit_diagonal || !HasSubnormalDiagonal(a, n, n))) {
    lapack::Call<T>(lapack::kTrsm, attrs.left_side ? 'R' : 'L', triangle, op(attrs.transpose),
                    diagonal, columns, rows, T(1), a, n, x, columns);
    return;
  }
  const bool transposes = attrs.transpose != attrs.left_side;
  const int64_t stride = attrs.left_side ? count : 1;
  for (int64_t i = 0; i < count; ++i) {
    T* side = attrs.left_side ? x + i : x + i * n;
    lapack::Call<T>(lapack::kTrsv, triangle, op(transposes), diagonal, n, a, n, side, stride);
  }
}

// The pivots count from 0.
template <class T>
void LuOfOne(const T* a, int64_t m, int64_t n, T* factors, int32_t* pivots) {
  if constexpr (lapack::kIsReal<T>) {
    if (std::max(m, n) <= kMaxSmallLuSide) {
      std::copy_n(a, m * n, factors);
      return SmallLu(factors, m, n, pivots);
    }
  }
  const int64_t k = std::min(m, n);
  Scratch scratch;
  T* columns = scratch.Take<T>(m * n);
  // The second routine is slower, but divides by a tiny pivot.
  for (const lapack::Routine routine : {lapack::kGetrf, lapack::kGetrf2}) {
    Transpose(a, n, m, n, columns, m);
    lapack::Call<T>(routine, m, n, columns, m, pivots);
    if (!HasSubnormalDiagonal(columns, k, m)) break;
  }
  Transpose(columns, m, n, m, factors, n);
  // LAPACK counts from 1, and its choice among NaNs is not defined.
  for (int64_t j = 0; j < k; ++j)
    pivots[j] = static_cast<int32_t>(std::clamp<int64_t>(pivots[j] - 1, j, m - 1));
}

}  // namespace

bool Cholesky(const Tensor& a, const CholeskyAttrs& attrs, const Tensors& results) {
  const int64_t n = RowsOf(a);
  return ForEachRunOf(a, n, [&]<class T>(T, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      CholeskyOfOne(a.data<T>() + i * n * n, n, attrs.lower, results[0].data<T>() + i * n * n);
    }
  });
}

bool TriangularSolve(const Tensor& a, const Tensor& b, const TriangularSolveAttrs& attrs,
                     const Tensors& results) {
  const int64_t n = RowsOf(a), rows = RowsOf(b), columns = ColumnsOf(b);
  return ForEachRunOf(b, n, [&]<class T>(T, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      T* x = results[0].data<T>() + i * rows * columns;
      std::copy_n(b.data<T>() + i * rows * columns, rows * columns, x);
      SolveOne(a.data<T>() + i * n * n, attrs, rows, columns, x);
    }
  });
}

bool Lu(const Tensor& a, const Tensors& results) {
  const int64_t m = RowsOf(a), n = ColumnsOf(a), k = std::min(m, n);
  return ForEachRunOf(a, k, [&]<class T>(T, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      int32_t* pivots = results[1].data<int32_t>() + i * k;
      int32_t* permutation = results[2].data<int32_t>() + i * m;
      LuOfOne(a.data<T>() + i * m * n, m, n, results[0].data<T>() + i * m * n, pivots);
      std::iota(permutation, permutation + m, 0);
      for (int64_t j = 0; j < k; ++j) std::swap(permutation[j], permutation[pivots[j]]);
    }
  });
}

}  // namespace tenzr::kernels
