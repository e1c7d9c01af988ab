// SPDX-License-Identifier: Apache-2.0
// What the rest of the compiler may ask of LLVM, whose headers stay within this folder.
#pragma once

#include <memory>

#include "backend/cpu/ir/plan.h"

namespace tenzr::backend::cpu {

// This machine, with one thread.
const Target& HostTarget();

// Relocatable code for the plan's target. It holds no address of this process.
struct ObjectCode {
  std::string bytes;
  std::vector<std::string> imports;  // The symbols of Tenzr's runtime that it calls.
};

// The object code defines one function, of the type EntryFunction in runtime/routines.h.
inline constexpr const char* kEntryName = "tenzr_main";

// Each takes a plan whose buffers are assigned.
ObjectCode CompileToObject(const Plan& plan);
std::string CompileToLlvmText(const Plan& plan);
std::string CompileToAssembly(const Plan& plan);

// Executable memory, which is freed with the last copy of this.
struct LinkedCode {
  uintptr_t entry;
  std::shared_ptr<void> memory;
};

// `address_of` gives the address of each import. The C library's functions are those that Tenzr
// sees.
LinkedCode Link(const ObjectCode& object, uintptr_t (*address_of)(const std::string& symbol));
// Link does this if TENZR_PERF_MAP is 1.
void AppendToPerfMap(const ObjectCode& object, uintptr_t entry);

}  // namespace tenzr::backend::cpu
