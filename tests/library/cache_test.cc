// SPDX-License-Identifier: Apache-2.0
// The cache of compiled code: what it tells apart, and that each fault costs only time.

#include "tenzr/backend/cache.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "backend/cpu/cache/cache.h"
#include "library/machines.h"
#include "support/expect.h"
#include "support/plans.h"
#include "tenzr/transforms/compile.h"

namespace tenzr::test {
namespace {

namespace fs = std::filesystem;

class Cache : public testing::Test {
 protected:
  Cache() { SetCacheDirectory(path_); }
  ~Cache() override {
    SetCacheDirectory("");
    unsetenv("TENZR_CACHE_MB");
  }

  std::vector<fs::path> Entries() const {
    std::error_code missing;
    return {fs::directory_iterator(path_, missing), fs::directory_iterator()};
  }

  static Txpr Scaling(float factor) {
    return Trace([&](const Array& x) { return x * factor; }, F32({0, 0}));
  }

  // Whether it came from the cache.
  static bool Hits(const Txpr& txpr, const backend::cpu::Options& options = PlanOptions()) {
    bool compiles = false;
    ThroughCache(txpr, options, [&] {
      compiles = true;
      return ImageOf(MakePlan(txpr, options));
    });
    return !compiles;
  }

  static bool ScalesRightly(float factor) {
    const auto f = Jit([&](const Array& x) { return x * factor; }, {.backend = "cpu"});
    return f(F32({1, 2})).ToVector<float>() == std::vector{factor, 2 * factor};
  }

  // Runs `f` in a child process.
  static pid_t Start(const std::function<bool()>& f) {
    const pid_t child = fork();
    if (child == 0) _exit(f() ? 0 : 1);
    return child;
  }
  static bool Succeeds(pid_t child) {
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
  }

  const ScratchFolder scratch_;
  const std::string path_ = scratch_ / "deep/cache";
};

TEST_F(Cache, GivesTheSameBitsWithPackedWeightsDonationAndHostOps) {
  int calls = 0;
  DefineOp("counted_copy")
      .Category(OpCategory::kUnaryElementwise)
      .Compute([&](const auto& in, const auto& out) {
        ++calls;
        out.template As<float>()[0] = in[0].template As<float>()[0];
      })
      .Register();
  const auto run = [] {
    const Array weights = Sin(Reshape(Array::Arange(6400.0F), {80, 80}));
    const auto f = [&](const Array& x) {
      const Array y = Tanh(Matmul(x, weights));
      return Arrays{y, y, x + 1, weights, Transpose(weights), CustomOp("counted_copy", {Sum(y)})};
    };
    return Jit(f, {.backend = "cpu", .donate = {0}})(Cos(weights));
  };
  const Arrays cold = run();
  ASSERT_EQ(Entries().size(), 1);
  struct stat before{}, after{};
  stat(Entries()[0].c_str(), &before);
  EXPECT_SAME(run(), cold);
  stat(Entries()[0].c_str(), &after);
  EXPECT_EQ(after.st_ino, before.st_ino);
  EXPECT_EQ(calls, 2);
  EXPECT_EQ(after.st_mode & 0777, 0600);
  EXPECT_EQ(fs::status(path_).permissions(), fs::perms::owner_all);
}

TEST_F(Cache, ShapesShareTheirPackedWeights) {
  const auto run = [](int64_t rows) {
    const Array weights = Sin(Reshape(Array::Arange(65536.0F), {256, 256}));
    const auto f = [&](const Array& x) { return Matmul(x, weights); };
    const Array x = weights(Slice{0, rows});
    EXPECT_SAME(Jit(f, {.backend = "cpu"})(x), f(x), 1e-4);
  };
  for (const int rows : {20, 30, 20, 30}) run(rows);
  ASSERT_EQ(Entries().size(), 3);
  const fs::path packed =
      std::ranges::max(Entries(), {}, [](const auto& p) { return fs::file_size(p); });
  fs::resize_file(packed, 100);
  run(20);
  EXPECT_GT(fs::file_size(packed), 4 * 65536);
}

TEST_F(Cache, ServesCompileAndKeepsItsCopyOfBorrowedArrays) {
  for (int round = 0; round < 2; ++round) {
    std::vector<float> table(5000, 3), x(5000, 2), y(5000);
    const Array borrowed = Array::Borrow(std::span<const float>(table), {5000});
    const CompiledFunction f =
        Compile(Trace([&](const Array& a) { return a * borrowed; }, borrowed));
    table.assign(5000, 0);
    Workspace work = f.MakeWorkspace();
    f.Run(work, {x}, {y});
    EXPECT_EQ(y.back(), 6);
    EXPECT_EQ(Entries().size(), 1);
  }
}

TEST_F(Cache, TheKeyCoversTheProgramItsConstantsTheOptionsAndTheTarget) {
  const auto with_table = [](float last) {
    const Array table = Concatenate({Array::Arange(9999.0F), F32({last})});
    return Trace([&](const Array& x) { return x + table; }, table);
  };
  const auto summing = [](int axis) {
    return Trace([&](const Array& x) { return Sum(x, axis); }, Array::Eye(3));
  };
  const auto looping = [](int step) {
    const auto body = [&](const Array&, const Array& y) { return y + step; };
    return Trace([&](const Array& n) { return For(Array(0), n, body, n); }, Array(1));
  };
  for (const bool is_warm : {false, true}) {
    for (const Txpr& txpr : {Scaling(0), Scaling(-0.0F), with_table(1), with_table(2), summing(0),
                             summing(1), looping(1), looping(2)}) {
      EXPECT_EQ(Hits(txpr), is_warm);
    }
    std::vector options(6, PlanOptions());
    options[0].math = Math::kFast;
    options[1].donated = {0};
    options[2].real_time = true;
    options[3].target.threads = 3;
    options[4].target.vector_bytes = 16;
    options[5].target.features = "";
    for (const auto& changed : options) EXPECT_EQ(Hits(Scaling(0), changed), is_warm);
  }
}

TEST_F(Cache, ADamagedEntryIsReplaced) {
  Hits(Scaling(3));
  const std::string other = ContentsOfFile(Entries()[0]);
  fs::remove_all(path_);
  Hits(Scaling(2));
  const fs::path entry = Entries()[0];
  const std::string whole = ContentsOfFile(entry);
  std::vector<std::string> faults = {"", whole.substr(0, whole.size() / 2), whole + "x", other};
  for (const size_t place : {size_t{0}, whole.size() / 2, whole.size() - 1})
    faults.emplace_back(whole)[place] ^= 1;
  for (const std::string& damaged : faults) {
    std::ofstream(entry, std::ios::binary) << damaged;
    EXPECT_FALSE(Hits(Scaling(2)));
    EXPECT_TRUE(Hits(Scaling(2)));
  }
}

TEST_F(Cache, OnlyAPrivateFileIsRun) {
  Hits(Scaling(2));
  const fs::path entry = Entries()[0];
  fs::permissions(entry, fs::perms::group_write, fs::perm_options::add);
  EXPECT_FALSE(Hits(Scaling(2)));
  fs::rename(entry, scratch_ / "elsewhere");
  fs::create_symlink(scratch_ / "elsewhere", entry);
  EXPECT_FALSE(Hits(Scaling(2)));
  fs::remove(entry);
  mkfifo(entry.c_str(), 0600);
  EXPECT_FALSE(Hits(Scaling(2)));
  EXPECT_TRUE(Hits(Scaling(2)));
  // Only root can give a file away.
  const bool is_given_away = chown(entry.c_str(), geteuid() + 1, -1) == 0;
  EXPECT_EQ(Hits(Scaling(2)), !is_given_away);
}

TEST_F(Cache, AFolderThatCannotBeWrittenCostsOnlyTime) {
  std::ofstream(scratch_ / "file") << "text";
  SetCacheDirectory(scratch_ / "file/cache");
  EXPECT_TRUE(ScalesRightly(2));
  SetCacheDirectory(path_);
  fs::create_directories(path_);
  fs::permissions(std::string(scratch_), fs::perms::others_exec, fs::perm_options::add);
  fs::permissions(path_, static_cast<fs::perms>(0555));
  // Root could write there all the same.
  EXPECT_TRUE(
      Succeeds(Start([] { return (geteuid() != 0 || setuid(65534) == 0) && ScalesRightly(2); })));
  EXPECT_TRUE(Entries().empty());
}

TEST_F(Cache, AFullDiskCostsOnlyTime) {
  EXPECT_TRUE(Succeeds(Start([] {
    // LLVM's OpenMP makes a file of this size when it starts in the child.
    const rlimit limit = {1024, 1024};
    const auto large = [](const Array& v) { return Tanh(Sin(v)) + Log(v) * Exp(v); };
    const Array x = Array::Linspace(1, 2, 100);
    return setrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           Difference(Jit(large, {.backend = "cpu"})(x), large(x), 1e-5).empty();
  })));
  EXPECT_TRUE(Entries().empty());
  // A real one needs the right to mount, in a namespace that ends with the child.
  EXPECT_TRUE(Succeeds(Start([&] {
    fs::create_directories(path_);
    const bool is_mounted = unshare(CLONE_NEWNS) == 0 &&
                            mount("none", "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
                            mount("none", path_.c_str(), "tmpfs", 0, "size=4k") == 0;
    std::ofstream(path_ + "/filler") << std::string(4096, 'x');
    return ScalesRightly(2) && Entries().size() == (is_mounted ? 1 : 2);
  })));
}

TEST_F(Cache, ManyProcessesShareIt) {
  setenv("TENZR_CACHE_MB", "0.005", 1);  // So that they also drop one another's entries.
  std::vector<pid_t> children;
  for (int i = 0; i < 4; ++i) {
    children.push_back(Start([] {
      for (int step = 0; step < 24; ++step) {
        if (!ScalesRightly(static_cast<float>(2 + step % 6))) return false;
      }
      return true;
    }));
  }
  for (const pid_t child : children) EXPECT_TRUE(Succeeds(child));
}

TEST_F(Cache, DropsWhatWasUsedLeastRecentlyAndOnlyItsOwnFiles) {
  const auto age = [&] {
    for (const fs::path& entry : Entries())
      fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::hours(1));
  };
  Hits(Scaling(3));
  const auto bytes = static_cast<double>(fs::file_size(Entries()[0]));
  setenv("TENZR_CACHE_MB", std::to_string(2.5 * bytes / (1 << 20)).c_str(), 1);
  std::ofstream(path_ + "/notes.tenzr") << std::string(100'000, 'x');
  for (const float factor : {5, 3, 7}) {
    age();
    Hits(Scaling(factor));
  }
  EXPECT_EQ(Entries().size(), 3);
  EXPECT_TRUE(fs::exists(path_ + "/notes.tenzr"));
  EXPECT_TRUE(Hits(Scaling(3)));
  EXPECT_TRUE(Hits(Scaling(7)));
  EXPECT_FALSE(Hits(Scaling(5)));
  setenv("TENZR_CACHE_MB", "lots", 1);
  EXPECT_ERROR(Hits(Scaling(5)), "TENZR_CACHE_MB");
}

TEST_F(Cache, AnEmptyPathTurnsItOff) {
  SetCacheDirectory("");
  for (int round = 0; round < 2; ++round) EXPECT_FALSE(Hits(Scaling(2)));
  EXPECT_TRUE(Entries().empty());
}

}  // namespace
}  // namespace tenzr::test
