// SPDX-License-Identifier: Apache-2.0
// Names generated functions for Linux's perf, which reads lines of "START SIZE NAME" in hexadecimal
// from /tmp/perf-PID.map.

#include <llvm-c/Object.h>
#include <unistd.h>

#include <fstream>
#include <mutex>

#include "backend/cpu/codegen/codegen.h"
#include "backend/cpu/codegen/llvm.h"

namespace tenzr::backend::cpu {

// All the functions are in one section, so the first one's address gives the others'.
void AppendToPerfMap(const Object& object, const LinkedCode& code) {
  const Owned<LLVMMemoryBufferRef> bytes(
      LLVMCreateMemoryBufferWithMemoryRange(object.code.data(), object.code.size(), "tenzr", 0),
      LLVMDisposeMemoryBuffer);
  char* message = nullptr;
  const Owned<LLVMBinaryRef> binary(LLVMCreateBinary(bytes.get(), nullptr, &message),
                                    LLVMDisposeBinary);
  if (!binary) FailInLlvm("read its own code", TakeMessage(message));
  const auto for_each_symbol = [&](const auto& visit) {
    const Owned<LLVMSymbolIteratorRef> symbol(LLVMObjectFileCopySymbolIterator(binary.get()),
                                              LLVMDisposeSymbolIterator);
    for (; LLVMObjectFileIsSymbolIteratorAtEnd(binary.get(), symbol.get()) == 0;
         LLVMMoveToNextSymbol(symbol.get())) {
      visit(std::string_view(LLVMGetSymbolName(symbol.get())), LLVMGetSymbolAddress(symbol.get()),
            LLVMGetSymbolSize(symbol.get()));
    }
  };
  uintptr_t start = 0;
  for_each_symbol([&](std::string_view name, uint64_t offset, uint64_t) {
    if (name == object.symbols[0]) start = code.addresses[0] - offset;
  });
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::ofstream map(Format("/tmp/perf-{}.map", getpid()), std::ios::app);
  for_each_symbol([&](std::string_view name, uint64_t offset, uint64_t size) {
    if (size > 0 && !name.starts_with(".L"))
      map << Format("{:x} {:x} {}\n", start + offset, size, name);
  });
}

}  // namespace tenzr::backend::cpu
