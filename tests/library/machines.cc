// SPDX-License-Identifier: Apache-2.0
// A C program reads the bytes of the inputs from one file, and writes the results to another.

#include "library/machines.h"

#include <unistd.h>

#include <fstream>

#include "common/format.h"
#include "common/lists.h"
#include "frontend/array_impl.h"
#include "support/expect.h"

namespace tenzr::test {

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "tenzr-library-XXXXXX";
  path_ = mkdtemp(name.data());
}

std::string ContentsOfFile(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

std::string Shell(const std::string& command) {
  const ScratchFolder folder;
  const int status = std::system(Format("({}) >{} 2>&1", command, folder / "output").c_str());
  std::string output = ContentsOfFile(folder / "output");
  if (status != 0) Fail("{} ended with {}: {}", command, status, output);
  return output;
}

std::string Machine::Run(const ScratchFolder& folder, const std::string& source,
                         const std::string& libraries) const {
  std::ofstream(folder / "main.c") << source;
  if (options.target == "c") {
    Shell(
        Format("cd {} && for c in *.c; do n=${{c%.c}}; [ $n = main ] || {{ {} -std=c99 -pedantic "
               "-Wall -Wextra -Werror -c $c && ar rc lib$n.a $n.o; }} || exit 1; done",
               std::string(folder), compiler));
  }
  Shell(Format("{0} -std=gnu99 -Wall -Werror {1}/main.c -L{1} {2} -lm -o {1}/main", compiler,
               std::string(folder), libraries));
  return Shell(Format("cd {} && timeout 600 {} ./main", std::string(folder), emulator));
}

Machine MachineNamed(const std::string& name) {
  if (name == "native") return {name, {}, "cc"};
  if (name == "baseline") return {name, {.cpu = "x86-64"}, "cc"};
  if (name == "source") return {name, {.target = "c"}, "cc"};
  if (name == "riscv")
    return {name, {.target = "c"}, "riscv64-linux-gnu-gcc -O2 -static", "qemu-riscv64"};
  if (name == "aarch64")
    return {name, {.target = "aarch64-linux-gnu"}, "aarch64-linux-gnu-gcc -static", "qemu-aarch64"};
  const bool is_m7 = name == "cortex_m7";
  const std::string cpu = is_m7 ? "cortex-m7" : "cortex-m4";
  return {name,
          {.target = "thumbv7em-none-eabihf", .cpu = cpu},
          Format("arm-none-eabi-gcc -mcpu={} -mfloat-abi=hard --specs=rdimon.specs "
                 "-Wl,--section-start=.vectors=0 cortex_m_start.c",
                 cpu),
          Format("qemu-system-arm -M mps2-an{} -display none -monitor none -serial none "
                 "-semihosting -kernel",
                 is_m7 ? 500 : 386)};
}

namespace {

// Every block starts out as NaN, and a leaf has no more than its natural alignment.
constexpr const char* kDriver = R"(#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "cases.h"
static FILE *inputs, *outputs;
static char* Take(char** next, size_t bytes, size_t offset) {
  char* block = *next + (-(uintptr_t)*next & 63) + offset;
  *next = block + bytes;
  return memset(block, 0xFF, bytes);
}
/* `sizes` has the bytes and then the alignment of each leaf. */
static void Run(int (*f)(const void* const*, void* const*, void*), size_t work_bytes, int num_in,
                int num_out, const size_t* sizes) {
  size_t total = work_bytes + 64;
  for (int i = 0; i < num_in + num_out; ++i) total += sizes[2 * i] + 128;
  char *memory = malloc(total), *next = memory;
  void* leaves[num_in + num_out + 1];
  if (!memory) exit(3);
  for (int i = 0; i < num_in + num_out; ++i) leaves[i] = Take(&next, sizes[2 * i], sizes[2 * i + 1]);
  for (int i = 0; i < num_in; ++i)
    if (fread(leaves[i], 1, sizes[2 * i], inputs) != sizes[2 * i]) exit(4);
  if (f((const void* const*)leaves, leaves + num_in, Take(&next, work_bytes, 0)) != 0) exit(5);
  for (int i = num_in; i < num_in + num_out; ++i) fwrite(leaves[i], 1, sizes[2 * i], outputs);
  free(memory);
}
int main(void) {
  inputs = fopen("inputs", "rb");
  outputs = fopen("outputs", "wb");
)";

}  // namespace

void ExpectExportedAgree(const Machine& machine, const std::vector<AwkwardProgram>& programs) {
  const ScratchFolder folder;
  std::vector<LibraryFunction> functions;
  std::string source = kDriver;
  std::ofstream inputs(folder / "inputs", std::ios::binary);
  for (const AwkwardProgram& program : programs) {
    const Txpr txpr = Trace(program.f, program.inputs);
    std::string sizes;
    for (const ArrayType& type : Join(txpr.InputTypes(), txpr.OutputTypes()))
      sizes += Format("{}, {}, ", type.NumBytes(), SizeOf(detail::RealOf(type.dtype)));
    source +=
        Format("  Run(cases_f{0}_call, CASES_F{0}_WORK_BYTES, {1}, {2}, (size_t[]){{{3}0}});\n",
               functions.size(), program.inputs.size(), txpr.OutBinders().size(), sizes);
    functions.push_back({Format("f{}", functions.size()), txpr});
    for (const Array& input : program.inputs)
      inputs.write(ReadTensor("test", input).data<char>(), input.type().NumBytes());
  }
  inputs.close();
  ExportLibrary(folder, "cases", functions, machine.options);
  machine.Run(folder, source + "  return fclose(outputs);\n}\n", "-lcases");
  std::ifstream outputs(folder / "outputs", std::ios::binary);
  for (const AwkwardProgram& program : programs) {
    for (const Array& expected : program.f(program.inputs)) {
      const auto got = detail::Tensor::Allocate(expected.type());
      ASSERT_TRUE(outputs.read(got.data<char>(), got.type.NumBytes()));
      EXPECT_SAME(Array(got), expected, program.tolerance)
          << program.name << " on " << machine.name;
    }
  }
}

}  // namespace tenzr::test
