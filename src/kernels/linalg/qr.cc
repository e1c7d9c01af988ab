// SPDX-License-Identifier: Apache-2.0
// The QR factorisation.

#include "kernels/linalg/matrices.h"

namespace tenzr::kernels {

bool Qr(const Tensor& a, QrMode mode, const Tensors& results) {
  constexpr int64_t kBlock = 32;  // The reflections that LAPACK applies together.
  const int64_t m = RowsOf(a), n = ColumnsOf(a), k = std::min(m, n);
  const int64_t inner = mode == QrMode::kComplete ? m : k;  // The columns of Q.
  const int64_t width = std::max(n, inner);
  if (kBlock * width > INT32_MAX) return false;
  return ForEachRunOf(a, 2 * inner, [&]<class T>(T, int64_t begin, int64_t end) {
    Scratch scratch;
    T* columns = scratch.Take<T>(m * width);
    T* scales = scratch.Take<T>(k);
    const int64_t work_size = (k > kBlock ? kBlock : 1) * width;
    T* work = scratch.Take<T>(work_size);
    for (int64_t i = begin; i < end; ++i) {
      Transpose(a.data<T>() + i * m * n, n, m, n, columns, m);
      lapack::Call<T>(lapack::kGeqrf, m, n, columns, m, scales, work, work_size);
      if (mode == QrMode::kRaw) {
        Transpose(columns, m, n, m, results[0].data<T>() + i * m * n, n);
        std::copy_n(scales, k, results[1].data<T>() + i * k);
        continue;
      }
      T* r = results[1].data<T>() + i * inner * n;
      Transpose(columns, m, n, k, r, n);
      for (int64_t row = 1; row < inner; ++row) std::fill_n(r + row * n, std::min(row, n), T(0));
      lapack::Call<T>(lapack::kOrgqr, m, inner, k, columns, m, scales, work, work_size);
      Transpose(columns, m, inner, m, results[0].data<T>() + i * m * inner, inner);
    }
  });
}

}  // namespace tenzr::kernels
