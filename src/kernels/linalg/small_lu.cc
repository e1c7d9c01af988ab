// SPDX-License-Identifier: Apache-2.0
// LU factors of a real matrix that fits the first-level cache.

// LAPACK wants the transpose, and takes such a matrix a column at a time, with a call for each.

#include <cmath>
#include <cstring>

#include "kernels/linalg/matrices.h"
#include "kernels/vectorize.h"

namespace tenzr::kernels {
namespace {

// Takes multiples of the pivot's row from those below it. The vectors start at a multiple of their
// length, and leave the earlier columns as they are, so that each load finds one earlier store.
template <class T, int64_t kLanes>
TENZR_INLINE void Eliminate(T* a, int64_t rows, int64_t columns, int32_t* pivots) {
  typedef T Vector __attribute__((vector_size(kLanes * sizeof(T))));
  Vector lanes;
  for (int64_t lane = 0; lane < kLanes; ++lane) lanes[lane] = static_cast<double>(lane);
  for (int64_t j = 0; j < std::min(rows, columns); ++j) {
    double* own = a + j * columns;
    int64_t best = j;
    double largest = std::abs(own[j]);
    for (int64_t i = j + 1; i < rows; ++i) {
      const double size = std::abs(a[i * columns + j]);
      if (size > largest) std::tie(best, largest) = std::pair{i, size};
    }
    pivots[j] = static_cast<int32_t>(best);
    if (best != j) std::swap_ranges(own, own + columns, a + best * columns);
    const double pivot = own[j] == 0 ? 1 : own[j];
    const auto edge = static_cast<double>(j % kLanes);
    for (int64_t i = j + 1; i < rows; ++i) {
      double* row = a + i * columns;
      const double multiple = row[j] / pivot;
      int64_t k = j / kLanes * kLanes;
      for (; k + kLanes <= columns; k += kLanes) {
        Vector from, to;
        std::memcpy(&from, own + k, sizeof(from));
        std::memcpy(&to, row + k, sizeof(to));
        const Vector reduced = to - multiple * from;
        to = k > j ? reduced : lanes > edge ? reduced : lanes == edge ? multiple : to;
        std::memcpy(row + k, &to, sizeof(to));
      }
      if (k <= j) row[j] = multiple;
      for (k = std::max(k, j + 1); k < columns; ++k) row[k] -= multiple * own[k];
    }
  }
}

}  // namespace

void SmallLu(double* a, int64_t rows, int64_t columns, int32_t* pivots) {
  static const auto kEliminate =
      WidestForHost<Eliminate<double, kVectorBytes / 8>, Eliminate<double, kWideVectorBytes / 8>>();
  kEliminate(a, rows, columns, pivots);
}

}  // namespace tenzr::kernels
