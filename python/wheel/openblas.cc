// SPDX-License-Identifier: Apache-2.0
// What the wheel's OpenBLAS takes from OpenMP's runtime and from Fortran's.

#include <algorithm>
#include <cstddef>

#include "exports.h"

using tenzr::detail::kOpenMp;

extern "C" {

void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned flags) {
  kOpenMp.parallel(body, data, threads, flags);
}
int omp_get_max_threads() { return kOpenMp.get_max_threads(); }
int omp_get_num_places() { return kOpenMp.get_num_places(); }
int omp_get_num_threads() { return kOpenMp.get_num_threads(); }
int omp_get_num_threads_() { return kOpenMp.get_num_threads(); }
int omp_get_thread_num() { return kOpenMp.get_thread_num(); }
int omp_in_parallel() { return kOpenMp.in_parallel(); }
void omp_set_num_threads(int threads) { kOpenMp.set_num_threads(threads); }

// Fortran's a // b, cut or padded with blanks to `size`. LAPACK needs nothing else of libgfortran.
void _gfortran_concat_string(size_t size, char* out, size_t a_size, const char* a, size_t b_size,
                             const char* b) {
  char* const end = out + size;
  out = std::copy_n(a, std::min(a_size, size), out);
  out = std::copy_n(b, std::min<size_t>(b_size, end - out), out);
  std::fill(out, end, ' ');
}

}  // extern "C"
