// SPDX-License-Identifier: Apache-2.0
// An LLVM module for one target, and its way to machine code.
#pragma once

#include <llvm-c/TargetMachine.h>

#include <vector>

#include "backend/cpu/codegen/llvm.h"
#include "backend/cpu/codegen/records.h"
#include "backend/cpu/ir/target.h"

namespace tenzr::backend::cpu {

// A module, with the context and target machine that only it uses.
class Module {
 public:
  explicit Module(const Target& target);

  const Target& target() const { return target_; }
  LLVMContextRef context() const { return context_.get(); }
  LLVMModuleRef get() const { return module_.get(); }
  // Like the functions, they are added through a constant reference.
  Records& records() const { return *records_; }

  // Those that it defines or declares.
  std::vector<LLVMValueRef> Functions() const;
  // Gives a function this symbol, by which code outside the module can call it.
  void Export(LLVMValueRef function, const std::string& symbol);
  void DropUnusedFunctions();
  // Throws if the module is not valid.
  void Optimize();
  std::string Text() const;
  std::string Compile(LLVMCodeGenFileType kind) const;

 private:
  void RunPasses(const char* passes);

  const Target& target_;
  Owned<LLVMContextRef> context_;
  Owned<LLVMTargetMachineRef> machine_;
  Owned<LLVMModuleRef> module_;
  std::unique_ptr<Records> records_ = std::make_unique<Records>();
};

// Calls visit(instruction) for each one of the function.
template <class F>
void ForEachInstruction(LLVMValueRef function, const F& visit) {
  for (auto b = LLVMGetFirstBasicBlock(function); b != nullptr; b = LLVMGetNextBasicBlock(b)) {
    for (auto i = LLVMGetFirstInstruction(b); i != nullptr; i = LLVMGetNextInstruction(i)) visit(i);
  }
}

}  // namespace tenzr::backend::cpu
