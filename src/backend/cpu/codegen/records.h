// SPDX-License-Identifier: Apache-2.0
// The records of a SizeTable, while a module is being written.

#pragma once

#include <llvm-c/Types.h>

#include <deque>
#include <unordered_map>

#include "backend/cpu/codegen/codegen.h"

namespace tenzr::backend::cpu {

struct Record {
  // Each returns the position of the new word.
  int64_t Add(int64_t word);
  int64_t AddLink(const Record& target);

  LLVMValueRef function = nullptr;  // If set, the first word is its address.
  Ints words;
  std::vector<std::pair<int64_t, const Record*>> links;
};

class Records {
 public:
  // Of a general function, or without one, of a list of steps.
  Record& Add(LLVMValueRef function = nullptr);
  // Null if the function is not general.
  const Record* Of(LLVMValueRef function) const;
  // The general functions, each once, in the order in which they were begun.
  std::vector<LLVMValueRef> Functions() const;

  SizeTable Finish(const Record& entry,
                   const std::unordered_map<LLVMValueRef, std::string>& symbols) const;

 private:
  std::deque<Record> records_;
  std::unordered_map<LLVMValueRef, const Record*> by_function_;
};

}  // namespace tenzr::backend::cpu
