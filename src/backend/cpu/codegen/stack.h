// SPDX-License-Identifier: Apache-2.0
// How much stack the functions of a module can take.
#pragma once

#include <unordered_map>

#include "backend/cpu/codegen/builder.h"

namespace tenzr::backend::cpu {

// It lives while the module is compiled to object code, and learns the size of each frame.
class StackGauge {
 public:
  explicit StackGauge(const Module& module);
  StackGauge(const StackGauge&) = delete;
  StackGauge& operator=(const StackGauge&) = delete;
  ~StackGauge();

  // The most that a call of the function takes, apart from the frames of the C library. Generated
  // code has no recursion, no indirect call and no frame of a varying size.
  int64_t BytesOf(Val function);

 private:
  struct Frame {
    int64_t bytes = 0;
    int64_t most_arguments = 0;  // Of any call that it makes.
    Vals callees;
    int64_t total = -1;
  };

  LLVMContextRef context_;
  std::unordered_map<Val, Frame> frames_;
  std::string error_;
};

}  // namespace tenzr::backend::cpu
