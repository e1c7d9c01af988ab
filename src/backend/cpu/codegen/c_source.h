// SPDX-License-Identifier: Apache-2.0
// A module as portable C99.

#pragma once

// The emitters write a plan as LLVM IR for a target without vectors, and this prints that. So each
// nest, sort and expansion is still written once. c_terms.cc makes expressions of the instructions,
// and c_flow.cc makes loops and branches of the jumps.

#include "backend/cpu/codegen/emit_entry.h"

namespace tenzr::backend::cpu {

class CSource {
 public:
  CSource(const Module& module, const std::vector<Exports>& exports);

  const std::string& text() const { return text_; }
  // A bound on the stack of a call, even if the compiler keeps every variable there.
  int64_t BytesOf(Val function) const;

 private:
  struct Frame {
    int64_t bytes;
    Vals callees;
  };

  std::string text_;
  std::unordered_map<Val, Frame> frames_;
};

}  // namespace tenzr::backend::cpu
