// SPDX-License-Identifier: Apache-2.0
// Hosts that have little memory or stack, and the limits of control groups.

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "common/control_groups.h"
#include "support/expect.h"
#include "tenzr/linalg/linalg.h"

namespace tenzr::test {
namespace {

int64_t MappedBytes() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * getpagesize();
}

// In a process of its own, which has not used the library.
#define EXPECT_ALONE(condition)                   \
  GTEST_FLAG_SET(death_test_style, "threadsafe"); \
  EXPECT_EXIT(_exit((condition) ? 0 : 1), testing::ExitedWithCode(0), "")

void AllowOnly(int64_t more_bytes) {
  const rlimit limit{static_cast<rlim_t>(MappedBytes() + more_bytes), RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &limit);
}

bool CompilesAndRuns(int size) {
  const auto f = [](const Array& x) { return Sum(Tanh(x) * x); };
  return Jit(Grad(f))(Array::Zeros({size}) + 30)[0].Item<float>() == 1;
}

TEST(Exhaustion, FreeingEveryArrayLetsTheNextCompilationRun) {
  const auto recovers = [] {
    if (!CompilesAndRuns(3)) return false;
    AllowOnly(200 << 20);
    Arrays held;
    const auto fill = [&] {
      while (true) held.push_back(Array::Arange(1 << 18));
    };
    if (!ThrowsWith(fill, "out of memory")) return false;
    held.clear();
    const std::vector<char> the_programs_own(100 << 20, 1);
    return CompilesAndRuns(4) && the_programs_own.back() == 1;
  };
  EXPECT_ALONE(recovers());
}

// Each of these runs out in lists, shapes and handles rather than in the elements of an array.
TEST(Exhaustion, AnySmallAllocationFailsWithAnError) {
  const auto fails_and_recovers = [](const std::function<void(const Array&)>& work, int megabytes) {
    const Array x = BroadcastTo(Array(1.0F), {1 << 23, 2});
    AllowOnly(megabytes << 20);
    return ThrowsWith([&] { work(x); }, "out of memory") && Unstack(Array::Eye(99)).size() == 99;
  };
  const auto long_chain = [](Array y) {
    for (int i = 0; i < 1 << 22; ++i) y = Sin(y);
    return y;
  };
  for (const std::function<void(const Array&)>& work :
       std::vector<std::function<void(const Array&)>>{
           [](const Array& x) { Unstack(x); }, [](const Array& x) { Split(x, 1 << 23); },
           [&](const Array& x) { Trace(long_chain, x); },
           [&](const Array& x) { Grad(long_chain)(x(0, 0)); }}) {
    for (const int megabytes : {3, 20}) {
      EXPECT_ALONE(fails_and_recovers(work, megabytes));
    }
  }
}

TEST(Exhaustion, CompilingWithLittleMemoryIsAnErrorOrWorks) {
  const auto survives = [](int megabytes) {
    AllowOnly(megabytes << 20);
    try {
      return CompilesAndRuns(100);
    } catch (const Error& error) {
      return std::string(error.what()).find("out of memory") != std::string::npos;
    }
  };
  for (const int megabytes : {1, 2, 4, 8, 9, 10, 12, 16}) {
    EXPECT_ALONE(survives(megabytes)) << megabytes;
  }
}

// The identity plus ones has the eigenvalues 1 and n + 1.
bool Factorises(int n) {
  const Array a = Array::Ones({n, n}, DType::kFloat64) + Array::Eye(n);
  const Array values = Array::Ones({n}, DType::kFloat64).At(-1).Add(n);
  const auto [q, r] = linalg::Qr(a);
  const Array l = linalg::Cholesky(a);
  return Difference({linalg::Eigh(a).eigenvalues, linalg::Svd(a).s, linalg::Solve(a, a),
                     Matmul(q, r), Matmul(l, Transpose(l))},
                    {values, Flip(values), a - 1, a, a}, 1e-11)
      .empty();
}

// OpenBLAS would try for ever to map its buffers, as it is loaded or as it is called.
TEST(Exhaustion, FactorisingNeedsNoRoomForLapack) {
  const auto survives = [](int megabytes, bool is_loaded) {
    alarm(120);
    if (is_loaded) linalg::Qr(Array::Eye(13));
    AllowOnly(int64_t{megabytes} << 20);
    return Factorises(70);
  };
  for (const int megabytes : {100, 200, 350, 600}) {
    EXPECT_ALONE(survives(megabytes, false)) << megabytes;
    EXPECT_ALONE(survives(megabytes, true)) << megabytes;
  }
}

TEST(Lapack, IsLoadedOnlyWhenNeeded) {
  const auto is_absent = [] {
    return dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_NOLOAD) == nullptr;
  };
  EXPECT_ALONE(is_absent() && Factorises(8) && !is_absent());
}

TEST(Lapack, KeepsToTheThreadsOfJit) {
  const auto stays_alone = [] {
    Jit([](const Array& a) { return linalg::Inv(a + Array::Eye(200)); },
        {.threads = 1})(Array(1.0F));
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task")) == 1;
  };
  EXPECT_ALONE(stays_alone());
}

TEST(Pool, KeepsWhatTheSettingAllowsUntilItIsTrimmed) {
  const auto keeps = [](const char* megabytes) {
    setenv("TENZR_HOST_CACHE_MB", megabytes, 1);
    const int64_t before = MappedBytes();
    detail::Buffer::Allocate(40 << 20);
    const int64_t kept = MappedBytes() - before;
    TrimHostMemory();
    return MappedBytes() - before < (1 << 20) ? kept >> 20 : -1;
  };
  EXPECT_ALONE(keeps("64") == 40);
  EXPECT_ALONE(keeps("32") == 0);
  EXPECT_ALONE(ThrowsWith([&] { keeps("lots"); }, "TENZR_HOST_CACHE_MB must be a number"));
}

// What `work` throws on a thread with a stack of that size, or else "done".
std::string OnStack(int kilobytes, const std::function<void()>& work) {
  std::string outcome = "done";
  std::function<void()> caught = [&] {
    try {
      work();
    } catch (const Error& error) {
      outcome = error.what();
      if (outcome.find("out of stack") != std::string::npos) outcome = "out of stack";
    }
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kilobytes << 10);
  pthread_t thread;
  const auto start = [](void* f) -> void* {
    return (*static_cast<std::function<void()>*>(f))(), nullptr;
  };
  pthread_create(&thread, &attributes, start, &caught);
  pthread_join(thread, nullptr);
  return outcome;
}

Array NestedLoops(int depth, const Array& x) {
  if (depth == 0) return Sin(x);
  return For(0, 1, [&](const Array&, const Array& y) { return NestedLoops(depth - 1, y); }, x);
}

TEST(Stack, TooLittleIsAnError) {
  // Rising sizes, since the C library would give a thread a larger stack that it has cached.
  for (const int kilobytes : {32, 48, 64, 96, 128}) {
    EXPECT_THAT(OnStack(kilobytes, [] { EXPECT_TRUE(CompilesAndRuns(5)); }),
                testing::AnyOf("done", "out of stack"));
    EXPECT_THAT(OnStack(kilobytes, [] { EXPECT_TRUE(Factorises(130)); }),
                testing::AnyOf("done", "out of stack"));
  }
  EXPECT_EQ(OnStack(256, [] { EXPECT_TRUE(Factorises(130)); }), "done");
  EXPECT_EQ(OnStack(256, [] { EXPECT_TRUE(CompilesAndRuns(5)); }), "done");
  const auto deep = [](const Array& x) { return NestedLoops(199, x); };
  const Txpr traced = Trace(deep, Array(0.0F));
  for (const int kilobytes : {256, 512, 1024}) {
    for (const std::function<void()>& work : std::vector<std::function<void()>>{
             [&] { EXPECT_SAME(Jit(deep)(Array(0.0F)), Array(0.0F)); },
             [&] {
               EXPECT_SAME(Jit([&](const Array& x) { return Eval(traced, {x})[0]; })(Array(0.0F)),
                           Array(0.0F));
             },
             [&] { EXPECT_SAME(Eval(traced, {Array(0.0F)})[0], Array(0.0F)); },
             [&] { EXPECT_FALSE(ToStablehlo(traced).empty()); }}) {
      EXPECT_THAT(OnStack(kilobytes, work), testing::AnyOf("done", "out of stack"));
    }
  }
}

TEST(Vmap, KeepsAJittedFunctionForOnlySoManySizes) {
  const auto mapped = Vmap(Jit(Sin, {.backend = "interpreter"}));
  const auto call = [&](int first, int last) {
    for (int size = first; size < last; ++size) mapped(Array::Zeros({size}));
    return mallinfo2().uordblks;
  };
  testing::internal::CaptureStderr();
  const size_t start = call(1, 2), full = call(2, 300), later = call(300, 900);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("32 times"));
  EXPECT_LT(later, full + (full - start) / 4);
}

GroupLimits LimitsOf(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = testing::TempDir() + "groups" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << "\n";
  }
  const GroupLimits limits = ReadGroupLimits(root);
  remove_all(root);
  return limits;
}

TEST(ControlGroups, TheTightestAncestorCounts) {
  const GroupLimits second = LimitsOf({{"proc/self/cgroup", "0::/a/b"},
                                       {"sys/fs/cgroup/a/b/memory.max", "max"},
                                       {"sys/fs/cgroup/a/b/cpu.max", "150000 100000"},
                                       {"sys/fs/cgroup/a/memory.max", "1000"},
                                       {"sys/fs/cgroup/a/cpu.max", "max 100000"}});
  EXPECT_EQ(second.memory_bytes, 1000);
  EXPECT_EQ(second.cpus, 2);
  const GroupLimits first =
      LimitsOf({{"proc/self/cgroup", "5:cpu,cpuacct:/docker/x\n4:memory:/docker/x"},
                {"sys/fs/cgroup/memory/memory.limit_in_bytes", "2000"},
                {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "300000"},
                {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}});
  EXPECT_EQ(first.memory_bytes, 2000);
  EXPECT_EQ(first.cpus, 3);
  EXPECT_EQ(LimitsOf({}).cpus, INT64_MAX);
}

}  // namespace
}  // namespace tenzr::test
