// SPDX-License-Identifier: Apache-2.0
// From plans to one module, and from that to an archive of object code or to C source.

#include <llvm/Object/ArchiveWriter.h>

#include "backend/cpu/codegen/c_source.h"
#include "backend/cpu/codegen/codegen.h"
#include "backend/cpu/codegen/emit_entry.h"
#include "backend/cpu/codegen/stack.h"

namespace tenzr::backend::cpu {
namespace {

// Code reaches its constants by 32-bit offsets, and the rest of the program must fit too.
constexpr int64_t kMaxConstantBytes = int64_t{3} << 29;

// A section for each function and constant lets the linker's --gc-sections drop the unused ones.
void SeparateSections(const Module& module) {
  const auto place = [](Val value, std::string_view section, size_t number) {
    LLVMSetSection(value, Format("{}.tenzr{}", section, number).c_str());
  };
  size_t count = 0;
  for (const Val function : module.Functions()) {
    if (LLVMIsDeclaration(function) == 0) place(function, ".text", count++);
  }
  for (Val data = LLVMGetFirstGlobal(module.get()); data != nullptr; data = LLVMGetNextGlobal(data))
    place(data, ".rodata", count++);
}

void CheckSizes(std::span<const Plan> plans) {
  std::unordered_map<const std::byte*, int64_t> constants;
  for (const Plan& plan : plans) {
    for (const BufferId id : ConstantsOf(plan))
      constants[plan.buffers[id].constant.data()] = plan.buffers[id].bytes();
    const auto largest = std::ranges::max_element(plan.buffers, {}, &Buffer::bytes);
    if (plan.target.is_microcontroller && largest != plan.buffers.end() &&
        std::max(plan.WorkBytes(), largest->bytes()) > INT32_MAX) {
      Fail("the arrays are too large for the 32-bit addresses of {}", plan.target.cpu);
    }
  }
  int64_t total = 0;
  for (const auto& [address, bytes] : constants) total += bytes;
  if (total > kMaxConstantBytes) {
    Fail("the constants take {} MB, and a library holds at most {}; pass the largest as inputs",
         total >> 20, kMaxConstantBytes >> 20);
  }
}

std::string ArchiveOf(const std::string& object) {
  const llvm::NewArchiveMember member(llvm::MemoryBufferRef(object, "tenzr.o"));
  auto archive = llvm::writeArchiveToBuffer(member, llvm::SymtabWritingMode::NormalSymtab,
                                            llvm::object::Archive::K_GNU, /*Deterministic=*/true,
                                            /*Thin=*/false);
  if (!archive) FailInLlvm("write an archive", llvm::toString(archive.takeError()));
  return (*archive)->getBuffer().str();
}

}  // namespace

StaticLibrary CompileToLibrary(std::span<const LibraryEntry> entries, std::span<const Plan> plans) {
  CheckSizes(plans);
  ExpectRoomForLlvm();
  const Target& target = plans[0].target;
  Module module(target);
  BlockEmitter blocks(module);
  ConstantPool constants;
  StaticLibrary library = {{}, target.triple, target.cpu, RequirementOf(target)};
  std::vector<Exports> exports;
  for (size_t i = 0; i < entries.size(); ++i) {
    const LibraryEntry& entry = entries[i];
    const EntryEmitter emitter(plans[i], module, blocks, constants);
    Exports& own = exports.emplace_back();
    if (!entry.casadi.empty()) own = emitter.CasadiFunctions(entry);
    if (!entry.typed.empty()) own.push_back(emitter.TypedFunction(entry));
    if (!entry.listed.empty()) own.push_back(emitter.ListedFunction(entry));
    library.needs.push_back({emitter.WorkBytes(), 0});
  }
  for (const Exports& own : exports) {
    for (const Export& one : own) module.Export(one.function, one.symbol);
  }
  module.Optimize();
  const auto measure = [&](auto& gauge) {
    for (size_t i = 0; i < entries.size(); ++i) {
      int64_t& bytes = library.needs[i].stack_bytes;
      for (const Export& one : exports[i]) bytes = std::max(bytes, gauge.BytesOf(one.function));
    }
  };
  if (target.is_source) {
    CSource source(module, exports);
    library.code = source.text();
    library.triple = kSourceTarget;
    measure(source);
  } else {
    SeparateSections(module);
    StackGauge stack(module);
    library.code = ArchiveOf(module.Compile(LLVMObjectFile));
    measure(stack);
  }
  return library;
}

}  // namespace tenzr::backend::cpu
