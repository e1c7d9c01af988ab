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

// Relocatable code for the plan's target, and the functions that it defines. It holds no address of
// this process. A function's symbol is a digest of its code, so equal symbols mean the same.
struct Object {
  std::string code;
  std::vector<std::string> symbols;
};

// What general code reads at run time. A function has a record for each place that it is used,
// which starts with its address and goes on with sizes and the addresses of its callees' records.
// The first record is that of the entry, an EntryFunction of runtime/routines.h.
struct SizeTable {
  Ints words;
  Ints links;  // The words that are positions in the table, and must become addresses.
  Ints calls;  // Likewise, those that are positions in `symbols`.
  std::vector<std::string> symbols;
};

struct CompiledPlan {
  SizeTable table;
  std::vector<Object> objects;
  double new_share;  // How much of the plan's code they are, from 0 to 1.
};

// Each takes a plan whose buffers are assigned. The first leaves out the functions that are at
// hand.
CompiledPlan CompileToObjects(const Plan& plan,
                              const std::function<bool(const std::string& symbol)>& is_at_hand);
std::string CompileToLlvmText(const Plan& plan);
std::string CompileToAssembly(const Plan& plan);

// Takes a plan for each function. They are for one standalone target, and have no host ops.
StaticLibrary CompileToLibrary(std::span<const LibraryEntry> entries, std::span<const Plan> plans);

// Executable memory, which is freed with the last copy of this.
struct LinkedCode {
  std::vector<uintptr_t> addresses;  // By symbol.
  std::shared_ptr<void> memory;
};

// `address_of` gives the address of each symbol of Tenzr's runtime. The C library's functions are
// those that Tenzr sees.
LinkedCode Link(const Object& object, uintptr_t (*address_of)(const std::string& symbol));
// Link does this if TENZR_PERF_MAP is 1.
void AppendToPerfMap(const Object& object, const LinkedCode& code);

// BLAKE3 of the pieces, one after another.
using Digest = std::array<uint8_t, 32>;
Digest DigestOf(std::span<const std::string_view> pieces);
std::string HexOf(const Digest& digest);
// Bytes that differ between any two builds of Tenzr, or of LLVM.
const std::string& CompilerIdentity();

}  // namespace tenzr::backend::cpu
