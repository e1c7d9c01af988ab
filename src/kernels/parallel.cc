// SPDX-License-Identifier: Apache-2.0
// The library's one parallel region, on OpenMP's pool, which oneDNN shares.

#include "kernels/parallel.h"

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <exception>
#endif

namespace tenzr::kernels {

#ifdef _OPENMP

// A forked child has none of the pool's threads, and would wait for them for ever.
[[maybe_unused]] static const int kForkHandler =
    pthread_atfork(nullptr, nullptr, [] { omp_set_num_threads(1); });

int NumThreads() { return omp_in_parallel() != 0 ? 1 : omp_get_max_threads(); }

void RunOnThreads(int64_t count, RangeFunction function, const void* context) {
  if (count < 2 || NumThreads() == 1) return function(context, 0, count);
  std::exception_ptr failure;
#pragma omp parallel
  {
    const int64_t threads = omp_get_num_threads();
    const auto start = [&](int64_t thread) {
      return count / threads * thread + std::min(thread, count % threads);
    };
    const int64_t begin = start(omp_get_thread_num());
    const int64_t end = start(omp_get_thread_num() + 1);
    try {
      if (begin < end) function(context, begin, end);
    } catch (...) {
#pragma omp critical(tenzr_failure)
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

#else

int NumThreads() { return 1; }

void RunOnThreads(int64_t count, RangeFunction function, const void* context) {
  function(context, 0, count);
}

#endif

}  // namespace tenzr::kernels
