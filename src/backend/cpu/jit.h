// SPDX-License-Identifier: Apache-2.0
// The host as LLVM's target, and machine code loaded through ORC.
#pragma once

// LLVM's C interface is stable across versions, and its headers cost nothing to compile.

#include <llvm-c/LLJIT.h>
#include <llvm-c/TargetMachine.h>

#include <memory>
#include <string>

namespace tenzr::backend::cpu {

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>;

struct Host {
  static const Host& Get();

  std::string triple, cpu, features;
  int64_t vector_bytes;
  int64_t cache_bytes = 0;  // Of the last level, and no less than is usual.
  bool converts_float16;
  bool has_fma;
};

// A module, with the context and target machine that only it uses.
class Module {
 public:
  Module();

  LLVMContextRef context() const { return context_.get(); }
  LLVMModuleRef get() const { return module_.get(); }

  // Throws if the module is not valid.
  void Optimize();
  std::string Text() const;
  std::string Assembly() const;
  Owned<LLVMMemoryBufferRef> Compile(LLVMCodeGenFileType kind) const;

 private:
  Owned<LLVMContextRef> context_;
  Owned<LLVMTargetMachineRef> machine_;
  Owned<LLVMModuleRef> module_;
};

// Executable memory, which is freed with this object.
class LoadedCode {
 public:
  LoadedCode(const Module& module, const char* entry_name);

  uintptr_t entry() const { return entry_; }

 private:
  Owned<LLVMOrcLLJITRef> jit_;
  LLVMOrcExecutorAddress entry_ = 0;
};

}  // namespace tenzr::backend::cpu
