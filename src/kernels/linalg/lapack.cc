// SPDX-License-Identifier: Apache-2.0
// Loading OpenBLAS, and the rules under which threads may enter it.

// OpenBLAS behaves as if the process were its own. These are its habits, as of 0.3.21, with what is
// done about each:
//
// - It maps a buffer for every core when it is loaded, and one more for every caller. If a mapping
//   fails it tries again for ever (blas_memory_alloc). So it is loaded only when it is first
//   needed, and is neither loaded nor called unless there is room.
// - Its table of buffers has two entries for each thread that it was built for, and it prints a
//   warning when they run out. Its own team may hold half, so callers share so many "seats".
// - It divides work by omp_get_max_threads(), and the parts wait for one another (exec_blas). So a
//   threaded call gets a FixedTeam.
// - When that number changes, it frees the buffers of the previous team, even while they are in use
//   (goto_set_num_threads). So one threaded call runs at a time.
// - It frees them before a fork too, and a child would inherit its locks. So a fork waits until
//   every seat is empty.

#include "kernels/linalg/lapack.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <mutex>
#include <string>

#include "common/resources.h"

namespace tenzr::kernels::lapack {
namespace {

constexpr int64_t kBufferBytes = (128 << 20) + 4096;
constexpr int64_t kCodeBytes = 64 << 20;
constexpr int64_t kStackBytes = 96 << 10;
constexpr int kMaxSeats = 64;
// The work, in multiplications, from which threads pay within one matrix.
constexpr int64_t kThreadedWork = 1 << 21;

constexpr const char* kNames[kNumRoutines][2] = {
    {"zpotrf_", "dpotrf_"}, {"zgetrf_", "dgetrf_"}, {"zgetrf2_", "dgetrf2_"},
    {"ztrsm_", "dtrsm_"},   {"ztrsv_", "dtrsv_"},   {"zgeqrf_", "dgeqrf_"},
    {"zungqr_", "dorgqr_"}, {"zheevd_", "dsyevd_"}, {"zgesvd_", "dgesvd_"},
    {"zgesdd_", "dgesdd_"}, {"zgeev_", "dgeev_"}};

struct alignas(64) Seat {
  std::mutex mutex;
};

// The first two are written before `num_seats`, which is 0 until the library has been loaded.
void* addresses[kNumRoutines][2];
std::array<Seat, kMaxSeats> seats;
std::atomic<int> num_seats = 0;
std::mutex loading, team_in_use;
std::atomic<int> buffers_in_demand = 0;

// Asking costs more than a small factorisation, and only a limit can make the answer no.
bool HasRoomFor(int64_t bytes) {
  static const bool kNeverOvercommits =
      std::ifstream("/proc/sys/vm/overcommit_memory").get() == '2';
  const auto is_limited = [](auto resource) {
    rlimit limit = {};
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
  };
  return !(kNeverOvercommits || is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA)) || CanMap(bytes);
}

int64_t BuffersAtLoad() {
  const char* setting = std::getenv("OMP_NUM_THREADS");
  const int64_t threads = setting != nullptr ? std::atoll(setting) : 0;
  return std::min<int64_t>(sysconf(_SC_NPROCESSORS_CONF), threads > 0 ? threads : INT64_MAX);
}

// A copy that the process already has comes first, since two would share some of their symbols.
// The wheel's own copy, whose path starts with $ORIGIN, shares none.
void* OpenLibrary() {
  constexpr const char* kName =
      *TENZR_OPENBLAS_PATH == '$' ? TENZR_OPENBLAS_PATH : "libopenblas.so.0";
  if (void* library = dlopen(kName, RTLD_LAZY | RTLD_NOLOAD)) return library;
  if (!HasRoomFor(kCodeBytes + BuffersAtLoad() * kBufferBytes)) return nullptr;
  void* library = dlopen(TENZR_OPENBLAS_PATH, RTLD_LAZY);
  return library != nullptr ? library : dlopen(kName, RTLD_LAZY);
}

// The most threads that this build of OpenBLAS takes, or 0 if it cannot be used.
int Resolve(void* library) {
  void* describe = dlsym(library, "openblas_get_config");
  if (describe == nullptr) return 0;
  const std::string config = reinterpret_cast<const char* (*)()>(describe)();
  if (config.find("USE64BITINT") != std::string::npos) return 0;
  for (int routine = 0; routine < kNumRoutines; ++routine) {
    for (const int is_real : {0, 1}) {
      addresses[routine][is_real] = dlsym(library, kNames[routine][is_real]);
      if (addresses[routine][is_real] == nullptr) return 0;
    }
  }
  constexpr std::string_view kKey = "MAX_THREADS=";
  const size_t at = config.find(kKey);
  if (at == std::string::npos) return 1;
  return std::clamp(std::atoi(config.c_str() + at + kKey.size()), 1, kMaxSeats);
}

void TakeAllSeats() {
  for (Seat& seat : seats) seat.mutex.lock();
}

void LeaveAllSeats() {
  for (Seat& seat : seats) seat.mutex.unlock();
}

// The number of seats, or 0. A failure is not remembered, as there may be more room later.
int Load() {
  if (num_seats > 0 || *TENZR_OPENBLAS_PATH == '\0') return num_seats;
  const std::lock_guard lock(loading);
  if (num_seats > 0) return num_seats;
  void* library = OpenLibrary();
  const int count = library != nullptr ? Resolve(library) : 0;
  // The last handler to be added runs first, and so before OpenBLAS's own.
  if (count > 0) pthread_atfork(TakeAllSeats, LeaveAllSeats, LeaveAllSeats);
  return num_seats = count;
}

std::unique_lock<std::mutex> TakeSeat() {
  for (int i = 0; i < num_seats; ++i) {
    if (seats[i].mutex.try_lock()) return {seats[i].mutex, std::adopt_lock};
  }
  static std::atomic<unsigned> next = 0;
  return std::unique_lock(seats[next++ % num_seats].mutex);
}

// A claim on buffers that OpenBLAS may have yet to map.
class Demand {
 public:
  explicit Demand(int buffers) : buffers_(buffers), total_(buffers_in_demand += buffers) {}
  ~Demand() { buffers_in_demand -= buffers_; }
  Demand(const Demand&) = delete;
  Demand& operator=(const Demand&) = delete;

  bool CanBeMet() const { return HasRoomFor(total_ * kBufferBytes); }

 private:
  int buffers_, total_;
};

struct Batch {
  int64_t count;
  RangeFunction function;
  const void* context;

  void RunAlone(int64_t begin, int64_t end) const {
    const auto seat = TakeSeat();
    const ThreadLimit alone(1);
    function(context, begin, end);
  }

  // Returns whether there was room for so many threads.
  bool RunOn(int threads, bool within_matrices) const {
    const Demand demand(within_matrices ? threads + 1 : threads);
    if (!demand.CanBeMet()) return false;
    if (threads == 1) return RunAlone(0, count), true;
    const ThreadLimit limit(threads);
    if (within_matrices) {
      const auto seat = TakeSeat();
      const std::lock_guard lock(team_in_use);
      const FixedTeam team;
      function(context, 0, count);
    } else {
      ParallelFor(count, kParallelWork, [&](int64_t begin, int64_t end) { RunAlone(begin, end); });
    }
    return true;
  }
};

}  // namespace

void* AddressOf(Routine routine, bool is_real) { return addresses[routine][is_real ? 1 : 0]; }

bool RunOnBatch(int64_t count, int64_t work_per_matrix, RangeFunction function,
                const void* context) {
  const int most = Load();
  if (most == 0) return false;
  ExpectStack("factorising", kStackBytes);
  const Batch batch = {count, function, context};
  const bool is_large = work_per_matrix >= kThreadedWork;
  if (is_large || RepaysThreads(count, work_per_matrix)) {
    const int threads = std::min(NumThreads(), most);
    if (threads > 1 && batch.RunOn(threads, is_large && count < threads)) return true;
  }
  return batch.RunOn(1, false);
}

}  // namespace tenzr::kernels::lapack
