// SPDX-License-Identifier: Apache-2.0
// Names for contents, and for this build of the compiler.

#include <elf.h>
#include <link.h>
#include <llvm-c/blake3.h>

#include <algorithm>

#include "backend/cpu/codegen/codegen.h"
#include "backend/cpu/codegen/llvm.h"

namespace tenzr::backend::cpu {
namespace {

// The notes of the loaded file that holds this function. Among them is the linker's build ID, a
// hash of the file. They are read from memory, since the file may have been replaced by now.
std::string NotesAround(uintptr_t function) {
  struct Search {
    uintptr_t address;
    std::string notes;
  } search = {function};
  const auto visit = [](dl_phdr_info* file, size_t, void* data) {
    auto& [address, notes] = *static_cast<Search*>(data);
    const std::span segments(file->dlpi_phdr, file->dlpi_phnum);
    const auto holds = [&, offset = address - file->dlpi_addr](const ElfW(Phdr) & segment) {
      return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
    };
    if (std::ranges::none_of(segments, holds)) return 0;
    for (const ElfW(Phdr) & segment : segments) {
      if (segment.p_type != PT_NOTE) continue;
      notes.append(reinterpret_cast<const char*>(file->dlpi_addr + segment.p_vaddr),
                   segment.p_memsz);
    }
    return 1;
  };
  dl_iterate_phdr(visit, &search);
  return search.notes;
}

std::string Identify() {
  unsigned major = 0, minor = 0, patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  return Format("{}.{}.{}", major, minor, patch) +
         NotesAround(reinterpret_cast<uintptr_t>(&LLVMGetVersion)) +
         NotesAround(reinterpret_cast<uintptr_t>(&Identify));
}

}  // namespace

Digest DigestOf(std::span<const std::string_view> pieces) {
  llvm_blake3_hasher hasher;
  llvm_blake3_hasher_init(&hasher);
  for (const std::string_view piece : pieces)
    llvm_blake3_hasher_update(&hasher, piece.data(), piece.size());
  Digest digest;
  llvm_blake3_hasher_finalize(&hasher, digest.data(), digest.size());
  return digest;
}

std::string HexOf(const Digest& digest) {
  std::string text;
  for (const uint8_t byte : digest)
    text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  return text;
}

const std::string& CompilerIdentity() {
  // Never destroyed, since a static object's destructor may compile.
  static const auto* const kIdentity = new std::string(Identify());
  return *kIdentity;
}

}  // namespace tenzr::backend::cpu
