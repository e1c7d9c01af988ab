// SPDX-License-Identifier: Apache-2.0
// Householder reflections, and the QR factorisation.

#include "kernels/linalg/householder.h"

#include "kernels/linalg/linalg.h"

namespace tenzr::kernels {
namespace {

// How many reflections are applied together, by matrix products.
constexpr int64_t kBlock = 32;

template <class T>
double Length(const T* x, int64_t count) {
  const double square = std::real(Dot(x, x, count));
  if (square > 1e-280 && square < 1e280) return std::sqrt(square);
  double length = 0;  // Slower, but free of overflow and underflow.
  for (int64_t i = 0; i < count; ++i) length = std::hypot(length, std::abs(x[i]));
  return length;
}

template <class T>
void QrOfOne(const Matrix<T>& a, QrMode mode, const Tensors& results, int64_t index) {
  const int64_t k = std::min(a.rows, a.columns);
  const Matrix<T> columns(a.columns, a.rows);
  columns.Fill([&](int64_t i, int64_t j) { return a[j][i]; });
  Reflections<T> h(columns);
  std::vector<double> diagonal(k);
  for (int64_t begin = 0; begin < k; begin += kBlock) {
    const int64_t end = std::min(begin + kBlock, k);
    for (int64_t j = begin; j < end; ++j) {
      diagonal[j] = h.Make(j);
      h.ApplyAdjoint(j, j + 1, columns.Block(j + 1, 0, end - j - 1, a.rows));
    }
    h.ApplyAdjoint(begin, end, columns.From(end, 0));
  }
  const bool is_raw = mode == QrMode::kRaw;
  Matrix<T>(results[is_raw ? 0 : 1], index).Fill([&](int64_t i, int64_t j) {
    return i == j ? T(diagonal[i]) : i < j || is_raw ? columns[j][i] : T(0);
  });
  if (is_raw) {
    for (int64_t j = 0; j < k; ++j) results[1].data<T>()[index * k + j] = h.scale(j);
    return;
  }
  const Matrix<T> q(results[0], index);
  const Matrix<T> basis(q.columns, q.rows);
  h.Apply(basis.SetIdentity());
  q.Fill([&](int64_t i, int64_t j) { return basis[j][i]; });
}

}  // namespace

template <class T>
double Reflections<T>::Make(int64_t j) {
  T* x = vectors_[j] + j;
  const int64_t count = vectors_.columns - j;
  const auto is_zero = [](T value) { return value == T(0); };
  if (std::imag(x[0]) == 0 && std::all_of(x + 1, x + count, is_zero)) {
    return std::real(std::exchange(x[0], 1));
  }
  // Subnormal numbers have too few digits to make an orthogonal reflection.
  double length = Length(x, count);
  const double boost = length < 1e-290 ? 0x1p600 : 1;
  if (boost != 1) {
    for (int64_t i = 0; i < count; ++i) x[i] *= boost;
    length = Length(x, count);
  }
  const double r = -std::copysign(length, std::real(x[0]));
  scales_[j] = (r - x[0]) / r;
  const T factor = 1.0 / (std::exchange(x[0], 1) - r);
  for (int64_t i = 1; i < count; ++i) x[i] *= factor;
  return r / boost;
}

template <class T>
void Reflections<T>::ApplyAdjoint(int64_t begin, int64_t end, const Matrix<T>& rows) const {
  ApplyBlock(begin, end, true, rows);
}

template <class T>
void Reflections<T>::Apply(const Matrix<T>& rows) const {
  for (int64_t end = std::ssize(scales_); end > 0; end -= kBlock) {
    ApplyBlock(std::max<int64_t>(end - kBlock, 0), end, false, rows);
  }
}

template <class T>
void Reflections<T>::ApplyBlock(int64_t begin, int64_t end, bool adjoint,
                                const Matrix<T>& rows) const {
  const int64_t count = end - begin;
  const auto nth = [&](int64_t i) { return adjoint ? begin + i : end - 1 - i; };
  const auto scale = [&](int64_t i) { return adjoint ? Conj(scales_[nth(i)]) : scales_[nth(i)]; };
  if (std::min(count, rows.rows) < kBlock / 2) {
    for (int64_t row = 0; row < rows.rows; ++row) {
      for (int64_t i = 0; i < count; ++i) {
        const int64_t size = rows.columns - nth(i);
        const T* v = vectors_[nth(i)] + nth(i);
        T* x = rows[row] + nth(i);
        if (scale(i) != T(0)) AddScaled(x, -scale(i) * Dot(v, x, size), v, size);
      }
    }
    return;
  }
  // Step i takes w_i v_i from x, where w_i = scale_i v_i^H (x - the sum of w_j v_j for j < i). That
  // is a triangular system for the weights w.
  const Matrix<T> x = rows.From(0, begin);
  const Matrix<T> v(count, x.columns), scaled(x.columns, count);
  v.Fill(
      [&](int64_t i, int64_t j) { return begin + j < nth(i) ? 0 : vectors_[nth(i)][begin + j]; });
  scaled.Fill([&](int64_t j, int64_t i) { return scale(i) * Conj(v[i][j]); });
  const Matrix<T> overlaps(count, count), products(x.rows, count);
  AddProduct(overlaps, 1, v, scaled);
  AddProduct(products, 1, x, scaled);
  const Matrix<T> weights = products.Adjoint();
  SolveLower(overlaps.Adjoint(), weights, true);
  AddProduct(x, -1, weights.Adjoint(), v);
}

template class Reflections<double>;
template class Reflections<Z>;

void Qr(const Tensor& a, QrMode mode, const Tensors& results) {
  ForEachMatrix(a, [&]<class T>(T, int64_t i) { QrOfOne(Matrix<T>(a, i), mode, results, i); });
}

}  // namespace tenzr::kernels
