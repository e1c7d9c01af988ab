// SPDX-License-Identifier: Apache-2.0
// Frame sizes, which LLVM reports as warnings, added up along the call graph.

#include "backend/cpu/codegen/stack.h"

#include <llvm/IR/DiagnosticInfo.h>

namespace tenzr::backend::cpu {
namespace {

// What LLVM leaves out of a frame's size: the return address, padding to align it, and x86's red
// zone below it.
constexpr int64_t kUncountedBytes = 16 + 64, kRedZoneBytes = 128;

}  // namespace

StackGauge::StackGauge(const Module& module) : context_(module.context()) {
  for (const Val function : module.Functions()) {
    if (LLVMIsDeclaration(function) != 0) continue;
    LLVMAddTargetDependentFunctionAttr(function, "warn-stack-size", "0");
    Frame& frame = frames_[function];
    ForEachInstruction(function, [&](Val instruction) {
      if (LLVMIsACallInst(instruction) == nullptr) return;
      frame.callees.push_back(LLVMGetCalledValue(instruction));
      frame.most_arguments =
          std::max<int64_t>(frame.most_arguments, LLVMGetNumArgOperands(instruction));
    });
  }
  const auto note = [](LLVMDiagnosticInfoRef report, void* data) {
    auto& gauge = *static_cast<StackGauge*>(data);
    if (const auto* size = llvm::dyn_cast<llvm::DiagnosticInfoStackSize>(llvm::unwrap(report))) {
      // A function is the Value that the C interface points to.
      const auto function =
          reinterpret_cast<Val>(const_cast<llvm::Function*>(&size->getFunction()));
      gauge.frames_[function].bytes = static_cast<int64_t>(size->getStackSize());
    } else if (LLVMGetDiagInfoSeverity(report) == LLVMDSError) {
      gauge.error_ = TakeMessage(LLVMGetDiagInfoDescription(report));
    }
  };
  LLVMContextSetDiagnosticHandler(context_, note, this);
}

StackGauge::~StackGauge() { LLVMContextSetDiagnosticHandler(context_, nullptr, nullptr); }

int64_t StackGauge::BytesOf(Val function) {
  if (!error_.empty()) FailInLlvm("generate code", error_);
  const auto found = frames_.find(function);
  if (found == frames_.end()) return 0;
  Frame& frame = found->second;
  if (frame.total >= 0) return frame.total;
  int64_t below = kRedZoneBytes;
  for (const Val callee : frame.callees) below = std::max(below, BytesOf(callee));
  // Arguments may be pushed just before a call.
  return frame.total = frame.bytes + kUncountedBytes + 8 * frame.most_arguments + below;
}

}  // namespace tenzr::backend::cpu
