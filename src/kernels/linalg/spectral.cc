// SPDX-License-Identifier: Apache-2.0
// Eigenvalues and singular values: reflect to a real band, diagonalise that, and reflect back.

#include <numeric>

#include "kernels/linalg/band.h"
#include "kernels/linalg/householder.h"
#include "kernels/linalg/linalg.h"

namespace tenzr::kernels {
namespace {

// Divides by a power of two, and returns it, so that squares neither overflow nor vanish. Nothing
// if an element is not finite.
template <class T>
std::optional<double> Normalize(const Matrix<T>& a) {
  double largest = 0;
  for (const T x : std::span(a[0], a.rows * a.columns)) {
    if (!std::isfinite(std::real(x)) || !std::isfinite(std::imag(x))) return {};
    largest = std::max({largest, std::abs(std::real(x)), std::abs(std::imag(x))});
  }
  const double scale = largest == 0 ? 1 : std::ldexp(1.0, std::ilogb(largest));
  a.Fill([&](int64_t i, int64_t j) { return a[i][j] / scale; });
  return scale;
}

// The positions of the values in ascending order of key(value).
Ints Order(const std::vector<double>& values, double (*key)(double)) {
  Ints order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](int64_t i, int64_t j) {
    return std::pair(key(values[i]), i) < std::pair(key(values[j]), j);
  });
  return order;
}

// `count` rows of `size`: those of `vectors` in this order, then the identity's.
template <class T>
Matrix<T> Basis(const Matrix<double>& vectors, const Ints& order, int64_t count, int64_t size) {
  const Matrix<T> basis(count, size);
  basis.SetIdentity();
  for (int64_t i = 0; i < vectors.rows; ++i) std::copy_n(vectors[order[i]], vectors.rows, basis[i]);
  return basis;
}

// Replaces A with H^H A H, which is A - v w^H - w v^H. Row i holds column i, from the diagonal on.
template <class T>
void ReflectBothSides(const Matrix<T>& a, const T* v, T scale, T* w) {
  const int64_t n = a.rows;
  std::fill_n(w, n, T(0));
  for (int64_t i = 0; i < n; ++i) {
    w[i] += scale * (std::real(a[i][i]) * v[i] + Dot(a[i] + i + 1, v + i + 1, n - i - 1));
    AddScaled(w + i + 1, scale * v[i], a[i] + i + 1, n - i - 1);
  }
  AddScaled(w, -0.5 * scale * Dot(w, v, n), v, n);
  for (int64_t i = 0; i < n; ++i) {
    AddScaled(a[i] + i, -Conj(w[i]), v + i, n - i);
    AddScaled(a[i] + i, -Conj(v[i]), w + i, n - i);
  }
}

template <class T>
bool EighOfOne(const Matrix<T>& a, bool lower, const Tensors& results, int64_t index) {
  const int64_t n = a.rows;
  const Matrix<T> columns(n, n);
  columns.Fill([&](int64_t i, int64_t j) {
    return j < i ? T(0) : j == i ? T(std::real(a[i][i])) : lower ? a[j][i] : Conj(a[i][j]);
  });
  const std::optional<double> scale = Normalize(columns);
  if (!scale) return false;

  Band band(n);
  Reflections<T> h(columns.From(0, 1));
  std::vector<T> work(n);
  for (int64_t j = 0; j < n; ++j) {
    band.diagonal[j] = std::real(columns[j][j]);
    if (j + 1 == n) break;
    band.beside[j] = h.Make(j);
    ReflectBothSides(columns.From(j + 1, j + 1), columns[j] + j + 1, h.scale(j), work.data());
  }
  const Matrix<double> vectors(n, results.size() > 1 ? n : 0);
  if (!DiagonalizeSymmetric(band, vectors)) return false;

  const Ints order = Order(band.diagonal, [](double x) { return x; });
  double* values = results[0].data<double>() + index * n;
  for (int64_t i = 0; i < n; ++i) values[i] = band.diagonal[order[i]] * *scale;
  if (results.size() == 1) return true;
  const Matrix<T> basis = Basis<T>(vectors, order, n, n);
  h.Apply(basis.From(0, 1));
  Matrix<T>(results[1], index).Fill([&](int64_t i, int64_t j) { return basis[j][i]; });
  return true;
}

// A = left B right^H with B upper bidiagonal, for an A that is not wide, given by its columns.
template <class T>
struct Bidiagonal {
  explicit Bidiagonal(const Matrix<T>& columns)
      : band(columns.rows), rows(columns.rows - 1, columns.rows - 1), left(columns), right(rows) {
    std::vector<T> work(columns.columns);
    for (int64_t j = 0; j < columns.rows; ++j) {
      band.diagonal[j] = left.Make(j);
      if (j + 1 == columns.rows) break;
      left.ApplyAdjoint(j, j + 1, columns.From(j + 1, 0));
      const Matrix<T> rest = columns.From(j + 1, j + 1);
      T* v = rows[j] + j;
      for (int64_t i = 0; i < rest.rows; ++i) v[i] = Conj(columns[j + 1 + i][j]);
      band.beside[j] = right.Make(j);
      std::ranges::fill(work, T(0));
      for (int64_t i = 0; i < rest.rows; ++i) AddScaled(work.data(), v[i], rest[i], rest.columns);
      for (int64_t i = 0; i < rest.rows; ++i) {
        AddScaled(rest[i], -right.scale(j) * Conj(v[i]), work.data(), rest.columns);
      }
    }
  }

  Band band;
  Matrix<T> rows;
  Reflections<T> left, right;
};

// A wide matrix is decomposed as its adjoint, whose U and V are its V and U.
template <class T>
bool SvdOfOne(const Matrix<T>& a, const Tensors& results, int64_t index) {
  const bool is_wide = a.rows < a.columns;
  const auto [k, length] = std::minmax(a.rows, a.columns);
  const Matrix<T> columns(k, length);
  columns.Fill([&](int64_t i, int64_t j) { return is_wide ? Conj(a[i][j]) : a[j][i]; });
  const std::optional<double> scale = Normalize(columns);
  if (!scale) return false;

  Bidiagonal<T> reduced(columns);
  const std::vector<double>& diagonal = reduced.band.diagonal;
  const Matrix<double> left(k, results.size() > 1 ? k : 0), right(k, left.columns);
  if (!DiagonalizeUpper(reduced.band, left, right)) return false;

  const Ints order = Order(diagonal, [](double x) { return -std::abs(x); });
  double* values = results[0].data<double>() + index * k;
  for (int64_t i = 0; i < k; ++i) values[i] = std::abs(diagonal[order[i]]) * *scale;
  if (results.size() == 1) return true;
  left.Fill([&](int64_t i, int64_t j) { return diagonal[i] < 0 ? -left[i][j] : left[i][j]; });
  const Matrix<T> u(results[1], index), vh(results[2], index);
  Matrix<T> u_basis = Basis<T>(left, order, is_wide ? vh.rows : u.columns, length);
  Matrix<T> v_basis = Basis<T>(right, order, k, k);
  reduced.left.Apply(u_basis);
  reduced.right.Apply(v_basis.From(0, 1));
  if (is_wide) std::swap(u_basis, v_basis);
  u.Fill([&](int64_t i, int64_t j) { return u_basis[j][i]; });
  vh.Fill([&](int64_t i, int64_t j) { return Conj(v_basis[i][j]); });
  return true;
}

void SetToNan(const Tensor& a, const Tensors& results, int64_t index) {
  const int64_t count = a.size() / (a.type.shape.Dim(-2) * a.type.shape.Dim(-1));
  for (const Tensor& result : results) {
    const int64_t size = result.type.NumBytes() / int64_t{sizeof(double)} / count;
    std::fill_n(result.data<double>() + index * size, size, std::nan(""));
  }
}

}  // namespace

void Eigh(const Tensor& a, bool lower, const Tensors& results) {
  ForEachMatrix(a, [&]<class T>(T, int64_t i) {
    if (!EighOfOne(Matrix<T>(a, i), lower, results, i)) SetToNan(a, results, i);
  });
}

void Svd(const Tensor& a, const Tensors& results) {
  ForEachMatrix(a, [&]<class T>(T, int64_t i) {
    if (!SvdOfOne(Matrix<T>(a, i), results, i)) SetToNan(a, results, i);
  });
}

}  // namespace tenzr::kernels
