// SPDX-License-Identifier: Apache-2.0
// Each row of the tile table runs: on this processor if it can, and Arm's under emulation.

#include "common/format.h"
#include "library/machines.h"
#include "support/expect.h"
#include "tenzr/nn/quantized.h"

namespace tenzr::test {
namespace {

struct Processor {
  std::string cpu;
  std::vector<std::string> instructions;
  bool is_arm, is_here;
};

std::vector<Processor> Processors() {
  return {
#ifdef __x86_64__
      {"haswell", {"vpmaddwd"}, false, __builtin_cpu_supports("avx2") != 0},
      {"alderlake", {"vpdpbusd", "vpdpwssd"}, false, __builtin_cpu_supports("avxvnni") != 0},
      {"skylake-avx512", {"vpmaddwd"}, false, __builtin_cpu_supports("avx512bw") != 0},
      {"cooperlake", {"vpdpbusd", "vdpbf16ps"}, false, __builtin_cpu_supports("avx512bf16") != 0},
#endif
      {"neoverse-n1", {"sdot"}, true, true},
      {"neoverse-v1", {"usdot", "bfdot"}, true, true}};
}

std::vector<AwkwardProgram> NarrowPrograms() {
  using enum DType;
  std::mt19937_64 engine(3);
  const auto reals = [&](const Shape& shape, DType dtype, double size = 1) {
    return Astype(RandomArray(engine, shape, kFloat32, -size, size), dtype);
  };
  const Array weights = reals({70, 50}, kInt8, 170), kernel = reals({20, 1, 3, 3}, kInt8, 170);
  const Array halves = reals({70, 50}, kBFloat16);
  const auto layer = nn::QuantizedLinear::From({reals({160, 900}, kFloat32)}, {.bits = 4});
  const auto of_one = [](auto f) { return [f](const Arrays& in) { return Arrays{f(in[0])}; }; };
  std::vector<AwkwardProgram> programs = {{"depthwise",
                                           of_one([=](const Array& x) {
                                             return plax::Convolution(
                                                 Astype(x, kInt32) - 3, Astype(kernel, kInt32),
                                                 {.pad_low = {1, 1}, .feature_groups = 20});
                                           }),
                                           {reals({1, 20, 9, 9}, kInt8, 170)}}};
  for (const int64_t rows : {3, 21}) {
    programs.push_back({"bytes",
                        of_one([=](const Array& x) { return MatmulAs(kInt32, x, weights); }),
                        {reals({rows, 70}, kUInt8, 300)}});
    programs.push_back({"bfloat16",
                        of_one([=](const Array& x) { return MatmulAs(kFloat32, x, halves); }),
                        {reals({rows, 70}, kBFloat16)},
                        1e-4});
    // Rounding changes none of these.
    programs.push_back({"groups", of_one(layer), {Sign(reals({rows, 160}, kFloat32))}, 1e-4});
  }
  return programs;
}

class TileRows : public testing::TestWithParam<Processor> {};
INSTANTIATE_TEST_SUITE_P(Emulated, TileRows, testing::ValuesIn(Processors()));

TEST_P(TileRows, GiveEagerResults) {
  const auto& [cpu, instructions, is_arm, is_here] = GetParam();
  if (!is_here) GTEST_SKIP() << "this processor lacks the instructions of " << cpu;
  Machine machine = MachineNamed(is_arm ? "aarch64" : "native");
  machine.options.cpu = cpu;
  machine.options.precision = Precision::kInt8;
  const std::vector<AwkwardProgram> programs = NarrowPrograms();
  ExpectExportedAgree(machine, programs);

  const ScratchFolder folder;
  std::vector<LibraryFunction> functions;
  for (const AwkwardProgram& program : programs)
    functions.push_back({Format("f{}", functions.size()), Trace(program.f, program.inputs)});
  ExportLibrary(folder, "rows", functions, machine.options);
  const std::string code =
      Shell(Format("{}objdump -d {}", is_arm ? "aarch64-linux-gnu-" : "", folder / "librows.a"));
  for (const std::string& name : instructions) EXPECT_NE(code.find(name), code.npos) << name;
}

}  // namespace
}  // namespace tenzr::test
