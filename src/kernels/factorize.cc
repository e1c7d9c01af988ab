// SPDX-License-Identifier: Apache-2.0
// Cholesky factors and triangular solves, computed in double precision.

#include <Eigen/Core>

#include "common/lists.h"
#include "kernels/elementwise.h"
#include "kernels/families.h"
#include "kernels/parallel.h"

namespace tenzr::kernels {
namespace {

using Z = std::complex<double>;

template <class T>
using Matrix = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

Tensor InDouble(Tensor x) {
  const DType dtype = PromoteTypes(x.type.dtype, DType::kFloat64);
  return Converted(std::move(x), dtype);
}

View Flipped(const View& matrices, bool flips) {
  const int64_t rank = std::ssize(matrices.dims);
  return flips ? matrices.Transposed(Join(Range(rank - 2), Ints{rank - 1, rank - 2})) : matrices;
}

// In place, a row at a time, reading the lower triangle.
template <class T>
void FactorLower(Matrix<T> a) {
  const int64_t n = a.rows();
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = 0; j < i; ++j) {
      a(i, j) = (a(i, j) - a.row(j).head(j).dot(a.row(i).head(j))) / std::real(a(j, j));
    }
    const double pivot = std::real(a(i, i)) - a.row(i).head(i).squaredNorm();
    if (!(pivot > 0)) {
      a.fill(T(1) * std::numeric_limits<double>::quiet_NaN());
      break;
    }
    a(i, i) = std::sqrt(pivot);
  }
  for (int64_t i = 0; i < n; ++i) a.row(i).tail(n - 1 - i).setZero();
}

// Solves a x = b in place for each row b of `rows`, with `a` lower triangular.
template <class T>
void SubstituteForward(const Tensor& a, const Tensor& rows, bool unit_diagonal) {
  const int64_t n = a.dims().back();
  const int64_t per_matrix = rows.type.shape.Dim(-2);
  ParallelFor(rows.size() / n, n * n / 2, [&](int64_t begin, int64_t end) {
    for (int64_t r = begin; r < end; ++r) {
      const Matrix<T> lower(a.data<T>() + r / per_matrix * n * n, n, n);
      Matrix<T> x(rows.data<T>() + r * n, 1, n);
      for (int64_t i = 0; i < n; ++i) {
        x(0, i) -= lower.row(i).head(i).cwiseProduct(x.row(0).head(i)).sum();
        if (!unit_diagonal) x(0, i) /= lower(i, i);
      }
    }
  });
}

}  // namespace

Tensor Cholesky(Tensor a, const CholeskyAttrs& attrs) {
  const DType dtype = a.type.dtype;
  const Tensor factors = Copy(Flipped(InDouble(std::move(a)), !attrs.lower));
  const int64_t n = factors.dims().back();
  ParallelFor(factors.size() / (n * n), n * n * n / 4, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (IsComplex(dtype)) {
        FactorLower(Matrix<Z>(factors.data<Z>() + i * n * n, n, n));
      } else {
        FactorLower(Matrix<double>(factors.data<double>() + i * n * n, n, n));
      }
    }
  });
  return Converted(attrs.lower ? factors : Copy(Flipped(factors, true)), dtype);
}

Tensor TriangularSolve(Tensor a, Tensor b, const TriangularSolveAttrs& attrs) {
  const DType dtype = a.type.dtype;
  const int64_t rank = a.type.shape.Rank();
  // x a = b is a^T x^T = b^T, and reversing both axes makes an upper triangle a lower one.
  const bool transposes = attrs.transpose == attrs.left_side;
  const bool is_upper = attrs.lower == transposes;
  const Tensor lower = Copy(Flipped(InDouble(std::move(a)), transposes)
                                .Reversed(is_upper ? Ints{rank - 2, rank - 1} : Ints{}));
  Tensor result = Writable(InDouble(std::move(b)));
  const View sides = Flipped(result, attrs.left_side).Reversed(is_upper ? Ints{rank - 1} : Ints{});
  const Tensor rows = Copy(sides);
  if (IsComplex(dtype)) {
    if (attrs.conjugate) {
      for (Z& z : std::span(lower.data<Z>(), lower.size())) z = std::conj(z);
    }
    SubstituteForward<Z>(lower, rows, attrs.unit_diagonal);
  } else {
    SubstituteForward<double>(lower, rows, attrs.unit_diagonal);
  }
  Copy(rows, sides);
  return Converted(std::move(result), dtype);
}

}  // namespace tenzr::kernels
