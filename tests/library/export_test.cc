// SPDX-License-Identifier: Apache-2.0
// What an exported library promises, and what ExportLibrary refuses.

#include <gmock/gmock.h>

#include "backend/cpu/codegen/codegen.h"
#include "backend/cpu/pipeline.h"
#include "common/format.h"
#include "library/machines.h"
#include "support/expect.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/nn/layers.h"
#include "tenzr/transforms/collectives.h"

namespace tenzr::test {
namespace {

Txpr Doubling() {
  return Trace([](const Array& x) { return 2 * x; }, F64({0, 0, 0}));
}

// It has constants, loops, a sort and a factorisation, and calls nothing in libm.
Txpr Busy() {
  const Array weights = Sin(Reshape(Array::Arange(4900.0F), {70, 70}));
  const auto f = [&](const Array& x) {
    return Sort(Flatten(linalg::Solve(Matmul(x, weights) + 90 * Array::Eye(70), x)));
  };
  return Trace(f, weights);
}

TEST(Targets, UseNoExtensionThatTheKernelHides) {
  namespace cpu = backend::cpu;
  const Array x = Array::Zeros({64}, DType::kInt64);
  const Txpr product = Trace([](const Array& a) { return a * a; }, x);
  const auto uses_sve = [&](const char* core, uint64_t hwcap, uint64_t hwcap2) {
    const cpu::Target named = cpu::NamedTarget("aarch64-linux-gnu", core);
    const cpu::Plan plan = cpu::MakePlan(product, {WithinCapabilities(named, hwcap, hwcap2)});
    return CompileToAssembly(plan).find("z0.d") != std::string::npos;
  };
  constexpr uint64_t kAll = UINT64_MAX, kSve = 1 << 22;
  for (const char* core : {"neoverse-v1", "neoverse-v2", "cortex-x2"}) {
    EXPECT_TRUE(uses_sve(core, kAll, kAll)) << core;
    EXPECT_FALSE(uses_sve(core, kAll - kSve, kAll)) << core;
    EXPECT_FALSE(uses_sve(core, 0, 0)) << core;
  }
}

TEST(Library, TwoLinkIntoOneProgramAndCheckTheirPointers) {
  const ScratchFolder folder;
  ExportLibrary(folder, "first", {{"", Doubling()}});
  const auto pair = [](const Array& x, const Array& n) { return std::pair{x + n, x > 1}; };
  ExportLibrary(folder, "second", {{"shift", Trace(pair, F32({0, 0}), Array(1))}});
  const std::string source = R"(#include <stdio.h>
#include "first.h"
#include "second.h"
static char work[FIRST_WORK_BYTES + SECOND_SHIFT_WORK_BYTES] __attribute__((aligned(64)));
int main(void) {
  double x[4] = {1, 2, 3, 0}, y[FIRST_OUT0_SIZE] = {0};
  const int shape[] = FIRST_IN0_SHAPE;
  printf("%d %d ", first(x, x + 1, work), first(x, y, work + 8));
  printf("%d %d %d ", first(0, y, work), first(x, y, 0), first_call(0, 0, work));
  printf("%g %g; ", x[1], y[0]);
  printf("%d ", first(x, y, work));
  const float a[] = {1, 2};
  const int32_t n = 5;
  float b[2];
  bool c[2];
  printf("%d ", second_shift(a, &n, b, c, work));
  printf("%g %g %d%d %d", y[2], b[1], c[0], c[1], shape[0]);
  return 0;
})";
  EXPECT_EQ(MachineNamed("native").Run(folder, source, "-lfirst -lsecond"),
            "2 1 1 1 1 2 0; 0 0 6 7 01 3");
  for (const char* compiler : {"cc -std=c99 -x c", "c++ -x c++"})
    Shell(Format("{} -pedantic -Wall -Wextra -Werror -fsyntax-only {}", compiler,
                 folder / "second.h"));
}

TEST(Library, AnIdOutOfRangeGivesAStatus) {
  const ScratchFolder folder;
  const nn::Embedding table{Array::From<float>({4, 5, 6}, {3, 1})};
  ExportLibrary(folder, "row", {{"", Trace(table, Array(0))}});
  const std::string source = R"(#include <stdio.h>
#include "row.h"
static char work[ROW_WORK_BYTES] __attribute__((aligned(64)));
int main(void) {
  for (int32_t id = -4; id <= 3; ++id) {
    float y = 0;
    const int status = row(&id, &y, work);
    printf("%d:%g ", status, status == 0 ? y : 0);
  }
  return 0;
})";
  EXPECT_EQ(MachineNamed("native").Run(folder, source, "-lrow"),
            "3:0 0:4 0:5 0:6 0:4 0:5 0:6 3:0 ");
}

TEST(Library, HoldsNoStateAndIsPositionIndependent) {
  const ScratchFolder folder;
  ExportLibrary(folder, "f", {{"", Busy()}});
  const std::string archive = folder / "libf.a";
  EXPECT_THAT(Shell("nm " + archive), testing::Not(testing::ContainsRegex(" [BbDdCc] | U [^m]")));
  EXPECT_THAT(Shell("nm -g --defined-only -j " + archive), testing::EndsWith("f\nf_call\n"));
  Shell(
      Format("cc -shared -Wl,--whole-archive {} -Wl,--no-whole-archive,-z,text,--no-undefined,"
             "--fatal-warnings -o {}",
             archive, folder / "f.so"));
}

TEST(Library, StaysWithinItsStackAndWorkArea) {
  const std::string source = R"(#include <stdio.h>
#include <string.h>
#include "f.h"
static struct { char work[F_WORK_BYTES], after[256]; } area __attribute__((aligned(64)));
static float x[F_IN0_SIZE], y[F_OUT0_SIZE];
static volatile unsigned char* top;
static __attribute__((noinline)) void Mark(void) { top = __builtin_frame_address(0); }
int main(void) {
  enum { kPainted = F_STACK_BYTES + 4096 };
  int used = kPainted, spilt = 0;
  for (int i = 0; i < F_IN0_SIZE; ++i) x[i] = i % 7;
  f(x, y, area.work);
  Mark();
  for (int i = 1; i <= kPainted; ++i) top[-i] = 0xA5;
  f(x, y, area.work);
  while (top[-used] == 0xA5) --used;
  for (int i = 0; i < 256; ++i) spilt |= area.after[i];
  printf("%d %d %d", used <= F_STACK_BYTES, 2 * used > F_STACK_BYTES, spilt);
  return 0;
})";
  for (const char* name : {"native", "aarch64", "cortex_m7"}) {
    const ScratchFolder folder;
    const Machine machine = MachineNamed(name);
    ExportLibrary(folder, "f", {{"", Busy()}}, machine.options);
    EXPECT_EQ(machine.Run(folder, source, "-lf"), "1 1 0") << name;
  }
}

TEST(Library, TheSameInputGivesTheSameBytes) {
  const ScratchFolder first, second;
  for (const ScratchFolder* folder : {&first, &second})
    ExportLibrary(*folder, "f", {{"a", Busy()}, {"b", Doubling()}}, {.casadi = true});
  for (const char* file : {"f.h", "libf.a"})
    EXPECT_TRUE(ContentsOfFile(first / file) == ContentsOfFile(second / file)) << file;
  EXPECT_EQ(ContentsOfFile(first / "libf.a").find("jac_f_a"), std::string::npos);  // 4,900 squared.
}

TEST(Library, SourceNamesItsScopesAsText) {
  const auto f = [](const Array& x) {
    const Scope outer("arm");
    Array y = x;
    for (const char* name : {"elbow */ int ?\?/\nx;", "wrist\\"}) {
      const Scope inner(name);
      y = Sin(y * y + 1) * Cos(y) - y;
    }
    return y;
  };
  const ScratchFolder folder;
  ExportLibrary(folder, "f",
                {{"small", Trace(f, F64({1, 2}))}, {"large", Trace(f, Array::Ones({5000}))}},
                {.target = "c"});
  const std::string source = ContentsOfFile(folder / "f.c");
  EXPECT_NE(source.find("/* arm/elbow * / int ? ?/_x; */"), std::string::npos);
  EXPECT_NE(source.find("/* arm/wrist_ */"), std::string::npos);
  MachineNamed("source").Run(
      folder, "#include \"f.h\"\nint main(void) { return f_small(0, 0, 0) - 1; }", "-lf");
  EXPECT_ERROR(ExportLibrary(folder, "f", {{"", Doubling()}}, {.target = "c", .cpu = "x86-64"}),
               "takes no cpu");
}

TEST(Library, ACoreWithoutDoublesKeepsToFloat32) {
  const auto f = [](const Array& a, const Array& x) {
    return Arrays{Sum(x), CumSum(x), linalg::Solve(a, x(Slice{.stop = 20})),
                  linalg::Cholesky(a(Slice{.stop = 4}, Slice{.stop = 4}))};
  };
  const ScratchFolder folder;
  ExportLibrary(folder, "f", {{"", Trace(f, Array::Ones({20, 20}), Array::Ones({5000}))}},
                MachineNamed("cortex_m4").options);
  EXPECT_EQ(Shell(Format("arm-none-eabi-nm -u {}", folder / "libf.a")).find("__aeabi_d"),
            std::string::npos);
}

TEST(Library, FunctionsShareTheirConstants) {
  const ScratchFolder folder;
  const Array table = Sin(Array::Arange(100'000.0F));
  const Txpr look_up = Trace([&](const Array& i) { return Take(table, i); }, I32({0, 0}));
  ExportLibrary(folder, "f", {{"a", look_up}, {"b", look_up}});
  EXPECT_LT(std::filesystem::file_size(folder / "libf.a"), 450'000);
}

TEST(Library, RefusalsNameTheCauseAndLeaveOldFilesWhole) {
  const ScratchFolder folder;
  ExportLibrary(folder, "f", {{"", Doubling()}});
  const std::string before = Shell(Format("cd {} && md5sum * && ls -A", std::string(folder)));
  const auto named = [&](const std::string& name, const std::vector<std::string>& parts) {
    std::vector<LibraryFunction> functions;
    for (const std::string& part : parts) functions.push_back({part, Doubling()});
    ExportLibrary(folder, name, functions);
  };
  for (const char* name : {"", "2f", "my-f", "../f", "f*/", "é"})
    EXPECT_ERROR(named(name, {""}), Format("\"{}\" is not a C identifier", name));
  EXPECT_ERROR(named("f", {"a b"}), "function's name \"a b\"");
  EXPECT_ERROR(named("double", {""}), "reserved");
  EXPECT_ERROR(named("static", {"cast"}), "reserved");
  EXPECT_ERROR(named("expf", {""}), "a function of the C library");
  EXPECT_ERROR(named("f", {"a", "A"}), "both be named \"f_A\"");
  EXPECT_ERROR(named("f", {"", "call"}), "both be named \"f_call\"");
  EXPECT_ERROR(named("f", {}), "no functions");

  const auto with = [&](const LibraryOptions& options) {
    ExportLibrary(folder, "f", {{"", Doubling()}}, options);
  };
  for (const char* target :
       {"riscv64-linux-gnu", "x86_64-apple-darwin", "x86_64-linux-gnux32", "?"})
    EXPECT_ERROR(with({.target = target}), Format("no target \"{}\"", target));
  EXPECT_ERROR(with({.cpu = "zen99"}), "no processor \"zen99\"");
  EXPECT_ERROR(with({.target = "x86_64-linux-gnu", .cpu = "i386"}), "no processor \"i386\"");
  EXPECT_ERROR(with({.target = "aarch64-linux-gnu", .cpu = "cortex-m7"}), "no processor");
  EXPECT_ERROR(with({.target = "thumbv7em-none-eabihf", .cpu = "cortex-m0"}), "no processor");

  const auto of = [&](const auto& f, const LibraryOptions& options = {}) {
    ExportLibrary(folder, "f", {{"", Trace(f, F32({1}))}}, options);
  };
  DefineOp("only_computed")
      .Category(OpCategory::kUnaryElementwise)
      .Compute([](const auto&, const auto&) {})
      .Register();
  EXPECT_ERROR(of([](const Array& x) { return CustomOp("only_computed", {x}); }), "only_computed");
  EXPECT_ERROR(of([](const Array& x) { DebugPrint("{}", x); }), "DebugPrint");
  EXPECT_ERROR(of([](const Array& x) { return Astype(x, DType::kComplex64); }, {.casadi = true}),
               "no complex numbers");
  EXPECT_ERROR(of([](const Array& x) { return BroadcastTo(x, {1 << 30}); },
                  {.target = "thumbv7em-none-eabihf"}),
               "32-bit addresses");
  Txpr summed;
  summed.MarkOutput(summed.Append({OpCode::kAllReduce, CollectiveAttrs{}},
                                  {summed.AddInput(F32({1}).type())})[0]);
  EXPECT_ERROR(ExportLibrary(folder, "f", {{"", summed}}), "collective all_reduce");
  EXPECT_EQ(Shell(Format("cd {} && md5sum * && ls -A", std::string(folder))), before);

  // The header would be written, but the library cannot be.
  const std::string header = ContentsOfFile(folder / "f.h");
  std::filesystem::remove(folder / "libf.a");
  std::filesystem::create_directory(folder / "libf.a");
  EXPECT_ERROR(of([](const Array& x) { return x; }), "libf.a: it exists and is not a regular file");
  EXPECT_EQ(ContentsOfFile(folder / "f.h"), header);
  EXPECT_EQ(Shell("ls -A " + std::string(folder)), "f.h\nlibf.a\n");
}

TEST(Library, AnOpWithBothStepsExportsItsStablehlo) {
  DefineOp("negated_twice_over")
      .Category(OpCategory::kUnaryElementwise)
      .Compute([](const auto& in, const auto& out) {
        out.template As<float>()[0] = -in[0].template As<float>()[0];
      })
      .StablehloOp("stablehlo.negate")
      .Register();
  const auto f = [](const Arrays& x) { return Arrays{CustomOp("negated_twice_over", x)}; };
  ExpectExportedAgree(MachineNamed("native"), {{"negated", f, {F32({3})}}});
}

}  // namespace
}  // namespace tenzr::test
