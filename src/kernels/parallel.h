// SPDX-License-Identifier: Apache-2.0
// Splitting a range among threads.
#pragma once

#include <cstdint>

namespace tenzr::kernels {

// The work, in elements touched, from which a second thread pays.
inline constexpr int64_t kParallelWork = 1 << 16;

// How many threads a parallel loop started here would get.
int NumThreads();

using RangeFunction = void (*)(const void* context, int64_t begin, int64_t end);

// Gives each thread one run of [0, count); results must not depend on where the runs end. Rethrows
// the first exception once all have finished.
void RunOnThreads(int64_t count, RangeFunction function, const void* context);

// Calls body(begin, end) on runs that cover [0, count), on several threads if the work is large.
template <class Body>
void ParallelFor(int64_t count, int64_t work_per_item, const Body& body) {
  const RangeFunction function = [](const void* context, int64_t begin, int64_t end) {
    (*static_cast<const Body*>(context))(begin, end);
  };
  if (count > 1 && work_per_item >= kParallelWork / count) {
    RunOnThreads(count, function, &body);
  } else if (count > 0) {
    function(&body, 0, count);
  }
}

constexpr int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace tenzr::kernels
