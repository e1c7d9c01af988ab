// SPDX-License-Identifier: Apache-2.0
// The ways into the compiler: the back end, calls in real time, libraries, and stages as text.

#include "backend/cpu/cpu.h"

#include "backend/cpu/cache/cache.h"
#include "backend/cpu/codegen/codegen.h"
#include "backend/cpu/ir/print.h"
#include "backend/cpu/pipeline.h"
#include "backend/cpu/runtime/executable.h"
#include "backend/cpu/runtime/program.h"
#include "backend/interpreter/checks.h"
#include "backend/interpreter/interpreter.h"
#include "common/float_mode.h"
#include "common/format.h"
#include "common/recycler.h"
#include "kernels/parallel.h"
#include "passes/constants.h"
#include "txpr/collectives.h"

namespace tenzr::backend::cpu {
namespace {

Image Compiled(const Txpr& txpr, const Options& options) {
  const FloatModeScope default_mode;
  const Recycler recycler;
  return ThroughCache(txpr, options, [&] { return ImageOf(MakePlan(txpr, options)); });
}

[[noreturn]] void FailToExport(const Primitive& primitive) {
  if (primitive.op == OpCode::kUserOp) {
    Fail(
        "the op {} has no StableHLO, and a library cannot call a Compute step; give it an Expand, "
        "a "
        "StablehloOp or an Emit step",
        NameOf(primitive));
  }
  if (primitive.op == OpCode::kDebugPrint) Fail("a library cannot hold DebugPrint; remove it");
  Fail("a library runs on one device, and so cannot hold the collective {}",
       InfoOf(primitive.op).name);
}

class Cpu : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Txpr& txpr, const ExecutableOptions& wanted) override {
    // The checks look at each op's result, which fused code never holds.
    if (interpreter::ChecksEnabled()) return interpreter::GetBackend().Compile(txpr, wanted);
    Options options = HostOptions(wanted.threads, wanted.math, wanted.precision);
    options.donated = wanted.donated;
    options.general = Options::General::kByCost;
    return MakeExecutable(wanted.captured.empty()
                              ? Compiled(txpr, options)
                              : Compiled(passes::WithInputsFixed(txpr, wanted.captured), options),
                          txpr.OutputTypes());
  }
};

}  // namespace

Backend& GetBackend() {
  static Cpu cpu;
  return cpu;
}

std::string Show(const Txpr& txpr, Stage stage, const ExecutableOptions& wanted) {
  Options options = HostOptions(wanted.threads, wanted.math, wanted.precision);
  options.verifies = true;
  const Plan plan = MakePlan(txpr, options, stage);
  if (stage == Stage::kLlvm) return CompileToLlvmText(plan);
  return stage == Stage::kAssembly ? CompileToAssembly(plan) : ToString(plan);
}

}  // namespace tenzr::backend::cpu

namespace tenzr::backend {

std::unique_ptr<RawProgram> CompileForRealTime(const Txpr& txpr, int threads, Math math,
                                               Precision precision) {
  cpu::Options options = cpu::HostOptions(threads, math, precision);
  options.real_time = true;
  return std::make_unique<cpu::LoadedProgram>(cpu::Compiled(txpr, options));
}

StaticLibrary CompileLibrary(std::span<const LibraryEntry> entries, const std::string& triple,
                             const std::string& cpu, Math math, Precision precision) {
  cpu::Options options = {.target = cpu::NamedTarget(triple, cpu),
                          .math = math,
                          .precision = precision,
                          .real_time = true};
  options.target.is_standalone = true;
  options.profiles = options.target.is_source;  // Its comments name the scopes.
  // The last bits of what is computed from constants must not depend on the number of cores.
  const kernels::ThreadLimit limit(1);
  const FloatModeScope default_mode;
  std::vector<cpu::Plan> plans;
  for (const LibraryEntry& entry : entries) {
    for (const Equation* collective : CollectivesOf(*entry.program)) cpu::FailToExport(*collective);
    plans.push_back(cpu::MakePlan(*entry.program, options));
    for (const cpu::HostOp& op : plans.back().host_ops) cpu::FailToExport(op.primitive);
  }
  return cpu::CompileToLibrary(entries, plans);
}

}  // namespace tenzr::backend
