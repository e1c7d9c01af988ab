// SPDX-License-Identifier: Apache-2.0
// Factorisations of small matrices, a column at a time.

#include "kernels/linalg/small.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "kernels/linalg/band.h"
#include "kernels/scalar_ops.h"

namespace tenzr::kernels::small {
namespace {

using Z = std::complex<double>;

double Conj(double x) { return x; }
Z Conj(Z z) { return std::conj(z); }

// The sum of conj(x[i]) y[i], in an order that does not depend on the machine.
template <class T>
T Dot(const T* x, const T* y, int64_t count) {
  T sums[4] = {};
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
#pragma GCC unroll 4
    for (int lane = 0; lane < 4; ++lane) sums[lane] += Mul(Conj(x[i + lane]), y[i + lane]);
  }
  T sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
  for (; i < count; ++i) sum += Mul(Conj(x[i]), y[i]);
  return sum;
}

template <class T>
void AddScaled(T* y, T scale, const T* x, int64_t count) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) y[i] += Mul(scale, x[i]);
}

template <class T>
double Length(const T* x, int64_t count) {
  const double square = std::real(Dot(x, x, count));
  if (square > 1e-280 && square < 1e280) return std::sqrt(square);
  double length = 0;  // Slower, but free of overflow and underflow.
  for (int64_t i = 0; i < count; ++i) length = std::hypot(length, std::abs(x[i]));
  return length;
}

// A Householder reflection is I - scale v v^H, with v[0] = 1. This finds the one whose adjoint
// takes x to (r, 0, ...) with r real, replaces x by r and the rest of v, and returns the scale.
template <class T>
T MakeReflection(T* x, int64_t count) {
  const auto is_zero = [](T value) { return value == T(0); };
  if (std::imag(x[0]) == 0 && std::all_of(x + 1, x + count, is_zero)) return 0;
  // Subnormal numbers have too few digits to make an orthogonal reflection.
  double length = Length(x, count);
  const double boost = length < 1e-290 ? 0x1p600 : 1;
  if (boost != 1) {
    for (int64_t i = 0; i < count; ++i) x[i] *= boost;
    length = Length(x, count);
  }
  const double r = -std::copysign(length, std::real(x[0]));
  const T head = std::exchange(x[0], r / boost), factor = 1.0 / (head - r);
  for (int64_t i = 1; i < count; ++i) x[i] = Mul(x[i], factor);
  return (r - head) / r;
}

// Reflects `count` vectors of length `size`, which are `stride` apart. v[0] is not read.
template <class T>
void Reflect(const T* v, T scale, int64_t size, T* vectors, int64_t count, int64_t stride) {
  if (scale == T(0)) return;
  for (int64_t j = 0; j < count; ++j) {
    T* x = vectors + j * stride;
    const T weight = -Mul(scale, x[0] + Dot(v + 1, x + 1, size - 1));
    x[0] += weight;
    AddScaled(x + 1, weight, v + 1, size - 1);
  }
}

// Multiplies `count` vectors of length `size` by the product of k reflections. Reflection j starts
// on the diagonal of `packed`. Both matrices have columns `stride` apart.
template <class T>
void ReflectAll(const T* packed, const T* scales, int64_t k, int64_t size, T* vectors,
                int64_t count, int64_t stride) {
  for (int64_t j = k; j-- > 0;) {
    Reflect(packed + j * stride + j, scales[j], size - j, vectors + j, count, stride);
  }
}

// Replaces the lower triangle of A by that of H^H A H, which is A - v w^H - w v^H.
template <class T>
void ReflectBothSides(T* a, int64_t n, int64_t stride, const T* v, T scale, T* w) {
  std::fill_n(w, n, T(0));
  for (int64_t i = 0; i < n; ++i) {
    const T* column = a + i * stride + i;
    w[i] += Mul(scale, std::real(column[0]) * v[i] + Dot(column + 1, v + i + 1, n - i - 1));
    AddScaled(w + i + 1, Mul(scale, v[i]), column + 1, n - i - 1);
  }
  AddScaled(w, -0.5 * Mul(scale, Dot(w, v, n)), v, n);
  for (int64_t i = 0; i < n; ++i) {
    AddScaled(a + i * stride + i, -Conj(w[i]), v + i, n - i);
    AddScaled(a + i * stride + i, -Conj(v[i]), w + i, n - i);
  }
}

// A band that is being diagonalised, and the order of its values.
struct Spectrum {
  explicit Spectrum(size_t n) : band{{diagonal, n}, {beside, n - 1}} {}

  template <class Key>
  void SortBy(const Key& key) {
    std::iota(order, order + band.diagonal.size(), 0);
    std::sort(order, order + band.diagonal.size(), [&](int i, int j) {
      return std::pair(key(diagonal[i]), i) < std::pair(key(diagonal[j]), j);
    });
  }

  // `count` vectors of `size`: those of the band in order, and then the identity's.
  template <class T>
  void WriteBasis(const Vectors& vectors, T* basis, int64_t count, int64_t size) const {
    std::fill_n(basis, count * size, T(0));
    for (int64_t i = 0; i < vectors.size; ++i) {
      std::copy_n(vectors.data + order[i] * vectors.size, vectors.size, basis + i * size);
    }
    for (int64_t i = vectors.size; i < count; ++i) basis[i * size + i] = 1;
  }

  double diagonal[kMaxSpectralSide], beside[kMaxSpectralSide];
  int order[kMaxSpectralSide];
  Band band;
};

}  // namespace

// The upper triangle is the lower one of the transpose, with the strides exchanged.
template <class T>
bool Loops<T>::Cholesky(bool lower, int64_t n, T* a) {
  const int64_t down = lower ? 1 : n, across = lower ? n : 1;
  for (int64_t j = 0; j < n; ++j) {
    double root = 0;
    for (int64_t i = j; i < n; ++i) {
      T rest = a[i * down + j * across];
      for (int64_t p = 0; p < j; ++p) {
        rest -= Mul(a[i * down + p * across], Conj(a[j * down + p * across]));
      }
      if (i == j && !(std::real(rest) > 0)) return false;
      if (i == j) root = std::sqrt(std::real(rest));
      a[i * down + j * across] = i == j ? root : rest / root;
    }
  }
  return true;
}

template <class T>
void Loops<T>::Solve(bool lower, bool transposes, bool conjugates, bool unit_diagonal, int64_t n,
                     const T* a, T* x, int64_t stride) {
  int64_t down = transposes ? n : 1, across = transposes ? 1 : n;
  if (lower == transposes) {  // Reversing both axes makes an upper triangle a lower one.
    a += n * n - 1;
    x += (n - 1) * stride;
    std::tie(down, across, stride) = std::tuple(-down, -across, -stride);
  }
  for (int64_t i = 0; i < n; ++i) {
    const auto element = [&](int64_t j) {
      return conjugates ? Conj(a[i * down + j * across]) : a[i * down + j * across];
    };
    T rest = x[i * stride];
    for (int64_t j = 0; j < i; ++j) rest -= Mul(element(j), x[j * stride]);
    x[i * stride] = unit_diagonal ? rest : rest / element(i);
  }
}

template <class T>
void Loops<T>::Lu(int64_t m, int64_t n, T* a, int32_t* pivots) {
  // LAPACK's measure, so that the same pivots are chosen.
  const auto size = [](T x) { return std::abs(std::real(x)) + std::abs(std::imag(x)); };
  for (int64_t j = 0; j < std::min(m, n); ++j) {
    T* column = a + j * m;
    int64_t best = j;
    for (int64_t i = j + 1; i < m; ++i) best = size(column[i]) > size(column[best]) ? i : best;
    pivots[j] = static_cast<int32_t>(best + 1);
    for (int64_t p = 0; p < n; ++p) std::swap(a[p * m + j], a[p * m + best]);
    const T pivot = column[j] != T(0) ? column[j] : T(1);
    for (int64_t i = j + 1; i < m; ++i) column[i] /= pivot;
    for (T* later = column + m; later != a + n * m; later += m) {
      const T multiple = later[j];
      for (int64_t i = j + 1; i < m; ++i) later[i] -= Mul(column[i], multiple);
    }
  }
}

template <class T>
void Loops<T>::Qr(int64_t m, int64_t n, T* a, T* scales) {
  for (int64_t j = 0; j < std::min(m, n); ++j) {
    T* v = a + j * m + j;
    scales[j] = MakeReflection(v, m - j);
    if (j + 1 < n) Reflect(v, Conj(scales[j]), m - j, v + m, n - j - 1, m);
  }
}

template <class T>
void Loops<T>::FormQ(int64_t m, int64_t n, int64_t k, T* a, const T* scales) {
  for (int64_t j = n; j-- > 0;) {
    T* v = a + j * m + j;
    const T scale = j < k ? scales[j] : 0;
    if (j + 1 < n) Reflect(v, scale, m - j, v + m, n - j - 1, m);
    std::fill(v - j, v, T(0));
    v[0] = 1.0 - scale;
    for (int64_t i = 1; i < m - j; ++i) v[i] = scale != T(0) ? -Mul(scale, v[i]) : 0;
  }
}

// Reflects to a real tridiagonal matrix, diagonalises that, and reflects its vectors back.
template <class T>
bool Loops<T>::Eigh(bool has_vectors, int64_t n, T* a, double* values, T* work) {
  Spectrum spectrum(n);
  T* scales = work;
  T* basis = work + n;
  for (int64_t j = 0; j < n; ++j) {
    spectrum.diagonal[j] = std::real(a[j * n + j]);
    if (j + 1 == n) break;
    T* v = a + j * n + j + 1;
    scales[j] = MakeReflection(v, n - j - 1);
    spectrum.beside[j] = std::real(std::exchange(v[0], 1));
    ReflectBothSides(v + n, n - j - 1, n, v, scales[j], basis);
  }
  const Vectors vectors = {reinterpret_cast<double*>(basis + n * n), has_vectors ? n : 0};
  if (!DiagonalizeSymmetric(spectrum.band, vectors)) return false;
  spectrum.SortBy([](double x) { return x; });
  for (int64_t i = 0; i < n; ++i) values[i] = spectrum.diagonal[spectrum.order[i]];
  if (!has_vectors) return true;
  spectrum.WriteBasis(vectors, basis, n, n);
  ReflectAll(a + 1, scales, n - 1, n - 1, basis + 1, n, n);
  std::copy_n(basis, n * n, a);
  return true;
}

// The same through a real bidiagonal matrix, with reflections from the left and right in turn.
template <class T>
bool Loops<T>::Svd(int64_t m, int64_t n, T* a, double* values, int64_t width, T* u, T* vh,
                   T* work) {
  Spectrum spectrum(n);
  T scales[2][kMaxSpectralSide];
  T* rows = work;  // The reflections from the right.
  T* sums = work + 3 * n * n;
  for (int64_t j = 0; j < n; ++j) {
    T* column = a + j * m + j;
    const int64_t count = n - j - 1, size = m - j - 1;
    scales[0][j] = MakeReflection(column, m - j);
    spectrum.diagonal[j] = std::real(column[0]);
    if (count == 0) break;
    Reflect(column, Conj(scales[0][j]), m - j, column + m, count, m);
    T* v = rows + j * n + j + 1;
    for (int64_t i = 0; i < count; ++i) v[i] = Conj(column[(i + 1) * m]);
    scales[1][j] = MakeReflection(v, count);
    spectrum.beside[j] = std::real(std::exchange(v[0], 1));
    T* rest = column + m + 1;
    std::fill_n(sums, size, T(0));
    for (int64_t i = 0; i < count; ++i) AddScaled(sums, v[i], rest + i * m, size);
    for (int64_t i = 0; i < count; ++i) {
      AddScaled(rest + i * m, -Mul(scales[1][j], Conj(v[i])), sums, size);
    }
  }
  const Vectors left = {reinterpret_cast<double*>(work + n * n), width > 0 ? n : 0};
  const Vectors right = {reinterpret_cast<double*>(work + 2 * n * n), left.size};
  if (!DiagonalizeUpper(spectrum.band, left, right)) return false;
  spectrum.SortBy([](double x) { return -std::abs(x); });
  for (int64_t i = 0; i < n; ++i) values[i] = std::abs(spectrum.diagonal[spectrum.order[i]]);
  if (width == 0) return true;
  for (int64_t i = 0; i < n; ++i) {
    const double sign = spectrum.diagonal[i] < 0 ? -1 : 1;
    for (double& x : std::span(left.data + i * n, n)) x *= sign;
  }
  spectrum.WriteBasis(left, u, width, m);
  ReflectAll(a, scales[0], n, m, u, width, m);
  T* basis = work + n * n;
  spectrum.WriteBasis(right, basis, n, n);
  ReflectAll(rows + 1, scales[1], n - 1, n - 1, basis + 1, n, n);
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = 0; j < n; ++j) vh[j * n + i] = Conj(basis[i * n + j]);
  }
  return true;
}

template struct Loops<double>;
template struct Loops<Z>;

}  // namespace tenzr::kernels::small
