// SPDX-License-Identifier: Apache-2.0
// Splitting a range among threads.
#pragma once

#include <algorithm>
#include <cstdint>

#include "common/float_mode.h"

namespace tenzr::kernels {

// The work, in elements touched, from which a second thread pays.
inline constexpr int64_t kParallelWork = 1 << 16;

// How many threads a parallel loop started here would ask for. OpenMP may grant fewer.
int NumThreads();

// The calling thread's setting, whether or not it is inside a parallel region now. It keeps within
// OpenMP's thread limit and, unless OMP_NUM_THREADS is set, the control group's quota.
int MaxThreads();

// While it lives, parallel regions that this thread starts, LAPACK's too, get at most so many
// threads. OpenMP allocates when a thread first does this. A limit of 0 does nothing at all.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads) : previous_(threads > 0 ? Lower(threads) : 0) {}
  ~ThreadLimit() {
    if (previous_ > 0) Restore(previous_);
  }
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;

 private:
  // Returns the setting that it replaces.
  static int Lower(int threads);
  static void Restore(int threads);

  int previous_;
};

// While it lives, each parallel region that this thread starts gets exactly the number of threads
// that omp_get_max_threads() reports. OpenBLAS relies on that: it divides its work by that number,
// and leaves undone, or waits for, the share of any thread that does not come. The thread is also
// in the default floating-point mode, as the others are, since nothing can hand them its own.
class FixedTeam {
 public:
  FixedTeam();
  ~FixedTeam();
  FixedTeam(const FixedTeam&) = delete;
  FixedTeam& operator=(const FixedTeam&) = delete;

  int size() const { return size_; }

 private:
  FloatModeScope default_mode_;
  [[maybe_unused]] int was_dynamic_ = 0, previous_ = 1;
  int size_ = 1;
};

using RangeFunction = void (*)(const void* context, int64_t begin, int64_t end);

// Starts the threads of the team that a parallel loop would get, unless this thread did so last.
void StartTeam();

// Gives each thread one run of [0, count), and the caller's floating-point mode. Results must not
// depend on where the runs end. Rethrows the first exception once all have finished.
void RunOnThreads(int64_t count, RangeFunction function, const void* context);

constexpr bool RepaysThreads(int64_t count, int64_t work_per_item) {
  return count > 1 && work_per_item >= kParallelWork / count;
}

// Calls body(begin, end) on runs that cover [0, count), on several threads if the work is large.
template <class Body>
void ParallelFor(int64_t count, int64_t work_per_item, const Body& body) {
  const RangeFunction function = [](const void* context, int64_t begin, int64_t end) {
    (*static_cast<const Body*>(context))(begin, end);
  };
  if (RepaysThreads(count, work_per_item)) {
    RunOnThreads(count, function, &body);
  } else if (count > 0) {
    function(&body, 0, count);
  }
}

// Into how many tasks to divide so much work, given that many threads.
constexpr int32_t TasksFor(int64_t count, int64_t work_per_item, int64_t threads) {
  return static_cast<int32_t>(RepaysThreads(count, work_per_item) ? std::min(count, threads) : 1);
}

// Where one of `parts` nearly equal runs of [0, count) starts.
constexpr int64_t StartOfRun(int64_t count, int64_t parts, int64_t part) {
  return count / parts * part + std::min(part, count % parts);
}

// ParallelFor with a number of tasks that was chosen beforehand. Calls body(task, begin, end), and
// no two calls get the same task, so it can pick their scratch memory. One task needs no OpenMP.
template <class Body>
void RunTasks(int64_t tasks, int64_t count, const Body& body) {
  ParallelFor(tasks, kParallelWork, [&](int64_t first, int64_t end) {
    body(first, StartOfRun(count, tasks, first), StartOfRun(count, tasks, end));
  });
}

constexpr int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace tenzr::kernels
