// SPDX-License-Identifier: Apache-2.0
// Digests of functions, by which plans find the machine code that they have in common.

#pragma once

// The digest is of the LLVM IR itself. So whatever an emitter decides from a size, such as whether
// a loop has a ragged end, is part of it, and no list of such decisions has to be kept.

#include <unordered_map>

#include "backend/cpu/codegen/codegen.h"
#include "backend/cpu/codegen/module.h"

namespace tenzr::backend::cpu {

class Fingerprints {
 public:
  // It covers the target, and the functions that are called directly.
  struct Fingerprint {
    Digest digest;
    int64_t instructions;
  };

  explicit Fingerprints(const Module& module) : module_(module) {}

  const Fingerprint& Of(LLVMValueRef function);

 private:
  class Writer;

  const Module& module_;
  std::unordered_map<LLVMValueRef, Fingerprint> functions_;
  std::unordered_map<const void*, std::string> texts_;  // Of types and constants.
};

}  // namespace tenzr::backend::cpu
