// SPDX-License-Identifier: Apache-2.0
// The library's one parallel region, on OpenMP's pool.

#include "kernels/parallel.h"

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <utility>

#include "common/control_groups.h"
#include "common/resources.h"
#endif

namespace tenzr::kernels {

#ifdef _OPENMP

namespace {

using Clock = std::chrono::steady_clock;

// A forked child has none of the pool's threads, and would wait for them for ever.
[[maybe_unused]] const int kForkHandler = [] {
  // LLVM's OpenMP holds its locks until its own handler has run. Starting it puts that one first.
  static_cast<void>(omp_get_max_threads());
  return pthread_atfork(nullptr, nullptr, [] { omp_set_num_threads(1); });
}();

// OpenMP's threads spin while they wait. When other work takes a core, every parallel region
// therefore lasts a time slice of the scheduler, a hundred times as long as a small kernel. So
// after a region that was much slower than one thread, the caller works alone for a while, and for
// longer each time that this happens again soon.
class Backoff {
 public:
  bool IsActive(Clock::time_point now) const { return now < until_; }

  void Note(Clock::time_point now, Clock::duration loss) {
    if (loss < std::chrono::milliseconds(1)) return;
    const bool is_repeat = now - until_ < 8 * loss;
    factor_ = is_repeat ? std::min(4 * factor_, 64) : 1;
    until_ = now + std::min<Clock::duration>(factor_ * loss, std::chrono::milliseconds(500));
  }

 private:
  Clock::time_point until_;
  int factor_ = 1;
};

// While it lives, this thread's loops are serial, as inside a parallel region. A ThreadLimit of 1
// would make LLVM's OpenMP dismiss the team, and allocate when the team is next needed.
class WorkingAlone {
 public:
  WorkingAlone() { is_active_ = true; }
  ~WorkingAlone() { is_active_ = false; }
  WorkingAlone(const WorkingAlone&) = delete;
  WorkingAlone& operator=(const WorkingAlone&) = delete;

  static bool IsActive() { return is_active_; }

 private:
  static inline thread_local bool is_active_ = false;
};

// OpenMP counts the machine's cores, though a container may get the time of only a few of them.
int QuotaOfThreads() {
  static const int kQuota =
      std::getenv("OMP_NUM_THREADS") != nullptr
          ? INT32_MAX
          : static_cast<int>(std::min<int64_t>(ProcessGroupLimits().cpus, INT32_MAX));
  return kQuota;
}

// NumThreads(), or 1 if there is no memory for the stacks of threads that have yet to start: OpenMP
// would end the process.
int StartableThreads() {
  constexpr int64_t kUsualStackBytes = 9 << 20;
  thread_local int started = 1;
  const int wanted = NumThreads();
  if (wanted > started && !CanMap((wanted - started) * kUsualStackBytes)) return 1;
  if (wanted > 1) started = wanted;
  return wanted;
}

// Starts a team, unless this thread asked for the same last, and returns its size.
int GrantedThreads() {
  thread_local int asked = 1, granted = 1;
  const int wanted = StartableThreads();
  if (wanted == 1) return 1;
  if (std::exchange(asked, wanted) != wanted) {
    const FloatModeScope default_mode;  // A new thread inherits the mode, and keeps it.
    int size = 1;
#pragma omp parallel num_threads(wanted)
    if (omp_get_thread_num() == 0) size = omp_get_num_threads();
    granted = size;
  }
  return granted;
}

}  // namespace

int NumThreads() {
  const bool is_serial =
      omp_in_parallel() != 0 || omp_get_max_active_levels() == 0 || WorkingAlone::IsActive();
  return is_serial ? 1 : MaxThreads();
}

int MaxThreads() {
  return std::min({omp_get_max_threads(), omp_get_thread_limit(), QuotaOfThreads()});
}

int ThreadLimit::Lower(int threads) {
  const int previous = omp_get_max_threads();
  omp_set_num_threads(std::min(threads, previous));
  return previous;
}

void ThreadLimit::Restore(int threads) { omp_set_num_threads(threads); }

FixedTeam::FixedTeam() : was_dynamic_(omp_get_dynamic()), previous_(omp_get_max_threads()) {
  if (was_dynamic_ != 0) omp_set_dynamic(0);
  size_ = GrantedThreads();
  if (size_ != previous_) omp_set_num_threads(size_);
}

FixedTeam::~FixedTeam() {
  if (size_ != previous_) omp_set_num_threads(previous_);
  if (was_dynamic_ != 0) omp_set_dynamic(was_dynamic_);
}

void StartTeam() {
  // A team that OpenMP has cut short says nothing of what FixedTeam will get.
  if (omp_get_dynamic() == 0) GrantedThreads();
}

void RunOnThreads(int64_t count, RangeFunction function, const void* context) {
  const int wanted = count < 2 ? 1 : StartableThreads();
  if (wanted == 1) return function(context, 0, count);
  thread_local Backoff backoff;
  const Clock::time_point started = Clock::now();
  if (backoff.IsActive(started)) {
    const WorkingAlone alone;
    return function(context, 0, count);
  }
  Clock::duration time_alone = {};  // Estimated from the first thread's share.
  std::exception_ptr failure;
  const FloatModeScope default_mode;  // For any thread that starts now.
#pragma omp parallel num_threads(wanted)
  {
    const FloatModeScope callers_mode(default_mode.previous());
    const int64_t threads = omp_get_num_threads();
    const int64_t begin = StartOfRun(count, threads, omp_get_thread_num());
    const int64_t end = StartOfRun(count, threads, omp_get_thread_num() + 1);
    try {
      const Clock::time_point own_start = Clock::now();
      if (begin < end) function(context, begin, end);
      if (begin == 0) time_alone = (Clock::now() - own_start) * std::min(threads, count);
    } catch (...) {
#pragma omp critical(tenzr_failure)
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  const Clock::time_point finished = Clock::now();
  backoff.Note(finished, finished - started - time_alone);
}

#else

int NumThreads() { return 1; }

int MaxThreads() { return 1; }

int ThreadLimit::Lower(int /*threads*/) { return 1; }

void ThreadLimit::Restore(int /*threads*/) {}

FixedTeam::FixedTeam() = default;

FixedTeam::~FixedTeam() = default;

void StartTeam() {}

void RunOnThreads(int64_t count, RangeFunction function, const void* context) {
  function(context, 0, count);
}

#endif

}  // namespace tenzr::kernels
