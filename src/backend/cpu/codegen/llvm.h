// SPDX-License-Identifier: Apache-2.0
// Owning what LLVM's C interface makes, and reporting its failures.
#pragma once

// That interface changes little across versions, and its headers cost nothing to compile.

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>
#include <llvm/Config/llvm-config.h>

#include <memory>
#include <string>

#include "common/format.h"
#include "common/resources.h"

namespace tenzr::backend::cpu {

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>;

// LLVM ends the process when it runs out of memory or stack, so both are checked beforehand. The
// amounts are about twice the most that the reference workloads were seen to take.
inline void ExpectRoomForLlvm(int64_t instructions = 0) {
  ExpectStack("compiling", 96 << 10);
  ExpectMemory("compiling", (8 << 20) + instructions * (2 << 10));
}

inline std::string TakeMessage(char* message) {
  const Owned<char*> owned(message, LLVMDisposeMessage);
  return message != nullptr ? message : "";
}

// The value for which a switch goes to this successor. Successor 0 is its default, and has none.
inline LLVMValueRef CaseValue(LLVMValueRef instruction, unsigned successor) {
#if LLVM_VERSION_MAJOR >= 22
  return LLVMGetSwitchCaseValue(instruction, successor);
#else
  return LLVMGetOperand(instruction, 2 * successor);
#endif
}

[[noreturn]] inline void FailInLlvm(std::string_view stage, std::string_view message) {
  Fail("cpu: LLVM failed to {}: {}; the back end \"interpreter\" needs no compiler", stage,
       message);
}

inline void CheckLlvm(std::string_view stage, LLVMErrorRef error) {
  if (error == nullptr) return;
  const Owned<char*> message(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage);
  FailInLlvm(stage, message.get());
}

}  // namespace tenzr::backend::cpu
