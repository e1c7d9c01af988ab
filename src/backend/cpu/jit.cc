// SPDX-License-Identifier: Apache-2.0
// Optimising, compiling and loading a module.

#include "backend/cpu/jit.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <unistd.h>

#include "common/format.h"

namespace tenzr::backend::cpu {
namespace {

// The emitter has already vectorised, hoisted and unrolled.
constexpr const char* kPasses = "function(sroa,early-cse,simplifycfg,adce)";

std::string Take(char* message) {
  const Owned<char*> owned(message, LLVMDisposeMessage);
  return message != nullptr ? message : "";
}

[[noreturn]] void FailIn(std::string_view stage, std::string_view message) {
  Fail("cpu: LLVM failed to {}: {}; the back end \"interpreter\" needs no compiler", stage,
       message);
}

void Check(std::string_view stage, LLVMErrorRef error) {
  if (error == nullptr) return;
  const Owned<char*> message(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage);
  FailIn(stage, message.get());
}

Host DescribeHost() {
  if (LLVMInitializeNativeTarget() != 0 || LLVMInitializeNativeAsmPrinter() != 0) {
    FailIn("start", "it has no target for this machine");
  }
  Host host = {Take(LLVMGetDefaultTargetTriple()), Take(LLVMGetHostCPUName()),
               Take(LLVMGetHostCPUFeatures())};
  const auto has = [&](const std::string& feature) {
    return (host.features + ",").find("+" + feature + ",") != std::string::npos;
  };
  host.vector_bytes = has("avx512f") ? 64 : has("avx") ? 32 : 16;
  host.cache_bytes = 32 << 20;
#ifdef _SC_LEVEL3_CACHE_SIZE
  host.cache_bytes = std::max<int64_t>(host.cache_bytes, sysconf(_SC_LEVEL3_CACHE_SIZE));
#endif
  host.converts_float16 = has("f16c") || host.triple.starts_with("aarch64");
  host.has_fma = has("fma") || host.triple.starts_with("aarch64");
  return host;
}

LLVMTargetMachineRef NewMachine() {
  const Host& host = Host::Get();
  LLVMTargetRef target = nullptr;
  char* message = nullptr;
  if (LLVMGetTargetFromTriple(host.triple.c_str(), &target, &message) != 0) {
    FailIn("start", Take(message));
  }
  return LLVMCreateTargetMachine(target, host.triple.c_str(), host.cpu.c_str(),
                                 host.features.c_str(), LLVMCodeGenLevelDefault, LLVMRelocPIC,
                                 LLVMCodeModelSmall);
}

}  // namespace

const Host& Host::Get() {
  static const Host kHost = DescribeHost();
  return kHost;
}

Module::Module()
    : context_(LLVMContextCreate(), LLVMContextDispose),
      machine_(NewMachine(), LLVMDisposeTargetMachine),
      module_(LLVMModuleCreateWithNameInContext("tenzr", context()), LLVMDisposeModule) {
  const Owned<LLVMTargetDataRef> layout(LLVMCreateTargetDataLayout(machine_.get()),
                                        LLVMDisposeTargetData);
  LLVMSetModuleDataLayout(get(), layout.get());
  LLVMSetTarget(get(), Host::Get().triple.c_str());
}

void Module::Optimize() {
  char* message = nullptr;
  const bool is_invalid = LLVMVerifyModule(get(), LLVMReturnStatusAction, &message) != 0;
  const std::string faults = Take(message);
  if (is_invalid) FailIn("verify", faults);
  const Owned<LLVMPassBuilderOptionsRef> options(LLVMCreatePassBuilderOptions(),
                                                 LLVMDisposePassBuilderOptions);
  Check("optimise", LLVMRunPasses(get(), kPasses, machine_.get(), options.get()));
}

std::string Module::Text() const { return Take(LLVMPrintModuleToString(get())); }

std::string Module::Assembly() const {
  const Owned<LLVMMemoryBufferRef> text = Compile(LLVMAssemblyFile);
  return {LLVMGetBufferStart(text.get()), LLVMGetBufferSize(text.get())};
}

Owned<LLVMMemoryBufferRef> Module::Compile(LLVMCodeGenFileType kind) const {
  char* message = nullptr;
  LLVMMemoryBufferRef output = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine_.get(), get(), kind, &message, &output) != 0) {
    FailIn("generate code", Take(message));
  }
  return {output, LLVMDisposeMemoryBuffer};
}

LoadedCode::LoadedCode(const Module& module, const char* entry_name)
    : jit_(nullptr, [](LLVMOrcLLJITRef jit) { LLVMConsumeError(LLVMOrcDisposeLLJIT(jit)); }) {
  Owned<LLVMMemoryBufferRef> object = module.Compile(LLVMObjectFile);
  LLVMOrcLLJITRef jit = nullptr;
  Check("start", LLVMOrcCreateLLJIT(&jit, nullptr));
  jit_.reset(jit);
  Check("load code",
        LLVMOrcLLJITAddObjectFile(jit, LLVMOrcLLJITGetMainJITDylib(jit), object.release()));
  Check("link", LLVMOrcLLJITLookup(jit, &entry_, entry_name));
}

}  // namespace tenzr::backend::cpu
