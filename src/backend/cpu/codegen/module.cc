// SPDX-License-Identifier: Apache-2.0
// Optimising and compiling a module.

#include "backend/cpu/codegen/module.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Transforms/PassBuilder.h>

namespace tenzr::backend::cpu {
namespace {

// The emitter has already vectorised, hoisted and unrolled.
constexpr const char* kPasses = "function(sroa,early-cse,simplifycfg,adce)";
// SROA would make integers of widths that C lacks.
constexpr const char* kPassesForSource =
    "always-inline,function(mem2reg,early-cse,simplifycfg,adce),globaldce";

LLVMTargetMachineRef NewMachine(const Target& target) {
  LLVMTargetRef kind = nullptr;
  char* message = nullptr;
  if (LLVMGetTargetFromTriple(target.triple.c_str(), &kind, &message) != 0) {
    FailInLlvm("start", TakeMessage(message));
  }
  return LLVMCreateTargetMachine(kind, target.triple.c_str(), target.cpu.c_str(),
                                 target.features.c_str(), LLVMCodeGenLevelDefault, LLVMRelocPIC,
                                 LLVMCodeModelSmall);
}

}  // namespace

Module::Module(const Target& target)
    : target_(target),
      context_(LLVMContextCreate(), LLVMContextDispose),
      machine_(NewMachine(target), LLVMDisposeTargetMachine),
      module_(LLVMModuleCreateWithNameInContext("tenzr", context()), LLVMDisposeModule) {
  const Owned<LLVMTargetDataRef> layout(LLVMCreateTargetDataLayout(machine_.get()),
                                        LLVMDisposeTargetData);
  LLVMSetModuleDataLayout(get(), layout.get());
  LLVMSetTarget(get(), target.triple.c_str());
}

std::vector<LLVMValueRef> Module::Functions() const {
  std::vector<LLVMValueRef> functions;
  for (auto f = LLVMGetFirstFunction(get()); f != nullptr; f = LLVMGetNextFunction(f))
    functions.push_back(f);
  return functions;
}

void Module::Export(LLVMValueRef function, const std::string& symbol) {
  // One of the module's own may have the name, and then LLVM finds it another.
  for (const LLVMValueRef other :
       {LLVMGetNamedFunction(get(), symbol.c_str()), LLVMGetNamedGlobal(get(), symbol.c_str())}) {
    if (other != nullptr) LLVMSetValueName2(other, "renamed.", 8);
  }
  LLVMSetValueName2(function, symbol.data(), symbol.size());
  LLVMSetLinkage(function, LLVMExternalLinkage);
}

void Module::DropUnusedFunctions() { RunPasses("globaldce"); }

void Module::Optimize() {
  int64_t instructions = 0;
  for (const LLVMValueRef function : Functions())
    ForEachInstruction(function, [&](LLVMValueRef) { ++instructions; });
  ExpectRoomForLlvm(instructions);
  char* message = nullptr;
  const bool is_invalid = LLVMVerifyModule(get(), LLVMReturnStatusAction, &message) != 0;
  const std::string faults = TakeMessage(message);
  if (is_invalid) FailInLlvm("verify", faults);
  RunPasses(target_.is_source ? kPassesForSource : kPasses);
}

void Module::RunPasses(const char* passes) {
  const Owned<LLVMPassBuilderOptionsRef> options(LLVMCreatePassBuilderOptions(),
                                                 LLVMDisposePassBuilderOptions);
  CheckLlvm("optimise", LLVMRunPasses(get(), passes, machine_.get(), options.get()));
}

std::string Module::Text() const { return TakeMessage(LLVMPrintModuleToString(get())); }

std::string Module::Compile(LLVMCodeGenFileType kind) const {
  char* message = nullptr;
  LLVMMemoryBufferRef output = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine_.get(), get(), kind, &message, &output) != 0) {
    FailInLlvm("generate code", TakeMessage(message));
  }
  const Owned<LLVMMemoryBufferRef> owned(output, LLVMDisposeMemoryBuffer);
  return {LLVMGetBufferStart(output), LLVMGetBufferSize(output)};
}

}  // namespace tenzr::backend::cpu
