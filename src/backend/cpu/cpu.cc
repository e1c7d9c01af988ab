// SPDX-License-Identifier: Apache-2.0
// The back end, and its stages as text.

#include "backend/cpu/cpu.h"

#include "backend/cpu/codegen/codegen.h"
#include "backend/cpu/ir/print.h"
#include "backend/cpu/pipeline.h"
#include "backend/cpu/runtime/executable.h"
#include "backend/cpu/runtime/program.h"
#include "backend/interpreter/checks.h"
#include "backend/interpreter/interpreter.h"
#include "passes/constants.h"

namespace tenzr::backend::cpu {
namespace {

class Cpu : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Txpr& txpr, const ExecutableOptions& wanted) override {
    // The checks look at each op's result, which fused code never holds.
    if (interpreter::ChecksEnabled()) return interpreter::GetBackend().Compile(txpr, wanted);
    Options options = HostOptions(wanted.threads, wanted.math);
    options.donated = wanted.donated;
    const Plan plan = wanted.captured.empty()
                          ? MakePlan(txpr, options)
                          : MakePlan(passes::WithInputsFixed(txpr, wanted.captured), options);
    return MakeExecutable(plan, txpr.OutputTypes());
  }
};

}  // namespace

Backend& GetBackend() {
  static Cpu cpu;
  return cpu;
}

std::string Show(const Txpr& txpr, Stage stage, const ExecutableOptions& wanted) {
  Options options = HostOptions(wanted.threads, wanted.math);
  options.verifies = true;
  const Plan plan = MakePlan(txpr, options, stage);
  if (stage == Stage::kLlvm) return CompileToLlvmText(plan);
  return stage == Stage::kAssembly ? CompileToAssembly(plan) : ToString(plan);
}

}  // namespace tenzr::backend::cpu

namespace tenzr::backend {

std::unique_ptr<RawProgram> CompileForRealTime(const Txpr& txpr, int threads, Math math) {
  cpu::Options options = cpu::HostOptions(threads, math);
  options.real_time = true;
  return std::make_unique<cpu::LoadedProgram>(cpu::MakePlan(txpr, options));
}

}  // namespace tenzr::backend
