// SPDX-License-Identifier: Apache-2.0
// Nothing that outlives a call keeps the floating-point mode of the caller that made it.

#include "common/float_mode.h"

#include <thread>

#include "library/machines.h"
#include "support/expect.h"
#include "tenzr/backend/cache.h"
#include "tenzr/transforms/compile.h"

namespace tenzr::test {
namespace {

constexpr float kSubnormal = 0x1p-140F;

// As a library that was linked with -ffast-math does.
void FlushSubnormals() {
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
  femode_t mode = CurrentFloatMode();
  mode |= 1 << 24;
  fesetmode(&mode);
#endif
}

void RoundDown() { std::fesetround(FE_DOWNWARD); }

void InMode(void (*set_mode)(), const std::function<void()>& work) {
  const FloatModeScope restores;
  set_mode();
  work();
}

// Each result depends on the mode: folded from constants, or converted from a bare number.
Arrays Sensitive(const Array& x) {
  const Array tiny = F32({0x1p-70, 0x1p-70}), three = F32({3, 3});
  return {x * (tiny * tiny), x * 0x1p-140, x * (1 / three), x * 0.1};
}

void ExpectAsByDefault(const Arrays& got) {
  const auto twice = [](float value) { return F32({value, value}); };
  EXPECT_SAME(got, {twice(kSubnormal), twice(kSubnormal), twice(1.0F / 3), twice(0.1F)});
}

TEST(FloatMode, DoesNotReachTheCaches) {
  const Array ones = F32({1, 1});
  for (const auto set_mode : {FlushSubnormals, RoundDown}) {
    const ScratchFolder folder;
    SetCacheDirectory(folder);
    for (const char* backend : {"cpu", "interpreter"}) {
      const auto f = Jit(Sensitive, {.backend = backend});
      InMode(set_mode, [&] { f(ones); });
      ExpectAsByDefault(f(ones));
      ExpectAsByDefault(Jit(Sensitive, {.backend = backend})(ones));
    }
    SetCacheDirectory("");
  }
}

TEST(FloatMode, DoesNotReachCompiledFunctionsOrLibraries) {
  const Txpr program = Trace([](const Array& x) { return Stack(Sensitive(x)); }, F32({1, 1}));
  const auto archive = [&] {
    const ScratchFolder folder;
    ExportLibrary(folder, "f", {{"", program}});
    return ContentsOfFile(folder / "libf.a");
  };
  const std::string usual = archive();
  for (const auto set_mode : {FlushSubnormals, RoundDown}) {
    CompiledFunction f;
    InMode(set_mode, [&] {
      f = Compile(program);
      EXPECT_TRUE(archive() == usual);
    });
    Workspace work = f.MakeWorkspace();
    const std::vector<float> ones(2, 1);
    std::vector<float> results(8);
    f.Run(work, {ones}, {results});
    ExpectAsByDefault(Unstack(Array::From(results, {4, 2})));
  }
}

// Each new thread has a team of its own, which starts in its first large call.
TEST(FloatMode, IsTheCallersOnEveryThreadOfACall) {
  const Array x = Array::From(std::vector<float>(1 << 20, 0x1p-70F));
  for (const char* mode : {"eager", "cpu"}) {
    const auto count_kept = [&] {
      const Array squares =
          RunIn(mode, [](const Arrays& in) { return Arrays{in[0] * in[0]}; }, {x})[0];
      return CountNonzero(plax::BitcastConvert(squares, DType::kInt32)).Item<int>();
    };
    const auto flushing = [&] { InMode(FlushSubnormals, [&] { EXPECT_EQ(count_kept(), 0); }); };
    const auto keeping = [&] { EXPECT_EQ(count_kept(), 1 << 20); };
    std::thread([&] { flushing(), keeping(); }).join();
    std::thread([&] { keeping(), flushing(); }).join();
  }
}

}  // namespace
}  // namespace tenzr::test
