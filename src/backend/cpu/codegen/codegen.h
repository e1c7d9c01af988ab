// SPDX-License-Identifier: Apache-2.0
// What the rest of the compiler may ask of LLVM, whose headers stay within this folder.
#pragma once

#include <memory>

#include "backend/cpu/ir/plan.h"
#include "backend/library.h"

namespace tenzr::backend::cpu {

// This machine, with one thread.
const Target& HostTarget();
// By the names of LibraryOptions. Throws for one that is unknown.
Target NamedTarget(const std::string& triple, const std::string& cpu);
// An Arm target without the extensions that Linux leaves out of these two words, AT_HWCAP and
// AT_HWCAP2. A processor's name implies all that it has, but a kernel or a hypervisor may hide
// some.
Target WithinCapabilities(Target target, uint64_t hwcap, uint64_t hwcap2);
// For a microcontroller, a condition for C's preprocessor that holds where its code can run.
// Otherwise empty.
std::string RequirementOf(const Target& target);

// Relocatable code for the plan's target. It holds no address of this process.
using ObjectCode = std::string;

// The object code defines one function, of the type EntryFunction in runtime/routines.h.
inline constexpr const char* kEntryName = "tenzr_main";

// Each takes a plan whose buffers are assigned.
ObjectCode CompileToObject(const Plan& plan);
std::string CompileToLlvmText(const Plan& plan);
std::string CompileToAssembly(const Plan& plan);

// Takes a plan for each function. They are for one standalone target, and have no host ops.
StaticLibrary CompileToLibrary(std::span<const LibraryEntry> entries, std::span<const Plan> plans);

// Executable memory, which is freed with the last copy of this.
struct LinkedCode {
  uintptr_t entry;
  std::shared_ptr<void> memory;
};

// `address_of` gives the address of each symbol of Tenzr's runtime. The C library's functions are
// those that Tenzr sees.
LinkedCode Link(const ObjectCode& object, uintptr_t (*address_of)(const std::string& symbol));
// Link does this if TENZR_PERF_MAP is 1.
void AppendToPerfMap(const ObjectCode& object, uintptr_t entry);

// BLAKE3 of the pieces, one after another.
using Digest = std::array<uint8_t, 32>;
Digest DigestOf(std::span<const std::string_view> pieces);
// Bytes that differ between any two builds of Tenzr, or of LLVM.
const std::string& CompilerIdentity();

}  // namespace tenzr::backend::cpu
