// SPDX-License-Identifier: Apache-2.0
// Eigenvalues of matrices that need not be symmetric.

#include "kernels/linalg/linalg.h"
#include "kernels/linalg/matrices.h"

namespace tenzr::kernels {
namespace {

using Z = std::complex<double>;

// For a real matrix, LAPACK gives a conjugate pair's vector as two columns: its real and imaginary
// parts.
void JoinParts(const double* real, const double* imaginary, const double* columns, int64_t n,
               Z* values, Z* vectors) {
  for (int64_t j = 0; j < n; ++j) {
    values[j] = {real[j], imaginary[j]};
    const double* own = columns + j * n;
    for (int64_t i = 0; vectors != nullptr && i < n; ++i)
      vectors[i * n + j] = imaginary[j] == 0  ? Z(own[i])
                           : imaginary[j] > 0 ? Z(own[i], own[i + n])
                                              : Z(own[i - n], -own[i]);
  }
}

template <class T>
void EigOfRun(const Tensor& a, bool has_vectors, Z* results, int64_t begin, int64_t end) {
  const int64_t n = RowsOf(a), size = (has_vectors ? n + 1 : 1) * n, work_size = 132 * n + 4160;
  const char job = has_vectors ? 'V' : 'N';
  Scratch scratch;
  T *columns = scratch.Take<T>(n * n), *right = scratch.Take<T>(n * n),
    *work = scratch.Take<T>(work_size);
  double* reals = scratch.Take<double>(2 * n);
  for (int64_t i = begin; i < end; ++i) {
    Z *values = results + i * size, *vectors = has_vectors ? values + n : nullptr;
    Transpose(a.data<T>() + i * n * n, n, n, n, columns, n);
    // LAPACK would print a complaint about NaN.
    bool is_done = std::all_of(columns, columns + n * n, [](T x) {
      return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
    });
    if constexpr (lapack::kIsReal<T>) {
      is_done = is_done && lapack::Call<T>(lapack::kGeev, 'N', job, n, columns, n, reals, reals + n,
                                           right, n, right, n, work, work_size) == 0;
      if (is_done) JoinParts(reals, reals + n, right, n, values, vectors);
    } else {
      is_done = is_done && lapack::Call<T>(lapack::kGeev, 'N', job, n, columns, n, values, right, n,
                                           right, n, work, work_size, reals) == 0;
      if (is_done && has_vectors) Transpose(right, n, n, n, vectors, n);
    }
    if (!is_done) std::fill_n(values, size, Z(NAN, NAN));
  }
}

}  // namespace

bool Eig(const Tensor& a, bool has_vectors, std::complex<double>* results) {
  if (a.size() == 0) return true;
  return ForEachRunOf(a, 25 * RowsOf(a), [&]<class T>(T, int64_t begin, int64_t end) {
    EigOfRun<T>(a, has_vectors, results, begin, end);
  });
}

}  // namespace tenzr::kernels
