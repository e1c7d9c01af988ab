// SPDX-License-Identifier: Apache-2.0
// Links object code into this process, with LLVM's ORC.

#include <dlfcn.h>
#include <llvm-c/LLJIT.h>

#include "backend/cpu/codegen/codegen.h"
#include "backend/cpu/codegen/llvm.h"

namespace tenzr::backend::cpu {
namespace {

using AddressOf = uintptr_t(const std::string& symbol);

// ORC asks for the symbols that the code needs. Those of the C library, such as sinf, are looked up
// as this library sees them: ORC's own search misses libm when a plugin loaded it with RTLD_LOCAL.
LLVMErrorRef DefineSymbols(LLVMOrcDefinitionGeneratorRef, void* address_of, LLVMOrcLookupStateRef*,
                           LLVMOrcLookupKind, LLVMOrcJITDylibRef library,
                           LLVMOrcJITDylibLookupFlags, LLVMOrcCLookupSet wanted, size_t count) try {
  std::vector<LLVMOrcCSymbolMapPair> symbols;
  for (const LLVMOrcCLookupSetElement& symbol : std::span(wanted, count)) {
    const std::string name = LLVMOrcSymbolStringPoolEntryStr(symbol.Name);
    const uintptr_t address = name.starts_with("tenzr_")
                                  ? reinterpret_cast<AddressOf*>(address_of)(name)
                                  : reinterpret_cast<uintptr_t>(dlsym(RTLD_DEFAULT, name.c_str()));
    if (address == 0) continue;
    LLVMOrcRetainSymbolStringPoolEntry(symbol.Name);
    symbols.push_back(
        {symbol.Name,
         {address, {LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable, 0}}});
  }
  if (symbols.empty()) return nullptr;
  return LLVMOrcJITDylibDefine(library, LLVMOrcAbsoluteSymbols(symbols.data(), symbols.size()));
} catch (const std::exception& error) {
  return LLVMCreateStringError(error.what());
}

}  // namespace

LinkedCode Link(const Object& object, AddressOf* address_of) {
  LLVMOrcLLJITRef jit = nullptr;
  CheckLlvm("start", LLVMOrcCreateLLJIT(&jit, nullptr));
  std::shared_ptr<void> memory(
      jit, [](LLVMOrcLLJITRef owned) { LLVMConsumeError(LLVMOrcDisposeLLJIT(owned)); });
  const LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(jit);
  LLVMOrcJITDylibAddGenerator(library,
                              LLVMOrcCreateCustomCAPIDefinitionGenerator(
                                  DefineSymbols, reinterpret_cast<void*>(address_of), nullptr));
  const LLVMMemoryBufferRef code =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(object.code.data(), object.code.size(), "tenzr");
  CheckLlvm("load code", LLVMOrcLLJITAddObjectFile(jit, library, code));
  LinkedCode linked = {{}, std::move(memory)};
  for (const std::string& symbol : object.symbols) {
    LLVMOrcExecutorAddress address = 0;
    CheckLlvm("link", LLVMOrcLLJITLookup(jit, &address, symbol.c_str()));
    linked.addresses.push_back(address);
  }
  if (NumberSetting("TENZR_PERF_MAP", 0, 1) == 1) AppendToPerfMap(object, linked);
  return linked;
}

}  // namespace tenzr::backend::cpu
