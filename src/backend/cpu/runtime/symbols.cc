// SPDX-License-Identifier: Apache-2.0
// The address of each symbol that object code may import.

#include "backend/cpu/runtime/routines.h"
#include "common/dispatch.h"
#include "common/format.h"
#include "kernels/elementwise.h"

namespace tenzr::backend::cpu {
namespace {

using SymbolTable = std::unordered_map<std::string, uintptr_t>;

SymbolTable RoutineSymbols() {
  SymbolTable table = {{kRunTasksSymbol, reinterpret_cast<uintptr_t>(tenzr_run_tasks)},
                       {kEndRowSymbol, reinterpret_cast<uintptr_t>(tenzr_end_row)}};
  const auto add = [&]<class T>(int32_t (*function)(const T*, void* const*, Context*)) {
    table[SymbolOf(T())] = reinterpret_cast<uintptr_t>(function);
  };
  add(tenzr_sort_rows);
  add(tenzr_check_range);
  add(tenzr_factorize);
  add(tenzr_host_op);
  return table;
}

// Each loop is the version for this machine's instruction set.
SymbolTable LoopSymbols() {
  SymbolTable table;
  for (int i = 0; i < kNumDTypes; ++i) {
    const auto dtype = static_cast<DType>(i);
    for (const OpInfo& info : OpTable()) {
      if (const kernels::Loop loop = IsInexact(dtype) ? kernels::LoopOf(info.op, dtype) : nullptr)
        table[LoopSymbol(info.op, dtype)] = reinterpret_cast<uintptr_t>(loop);
    }
  }
  return table;
}

}  // namespace

uintptr_t AddressOfSymbol(const std::string& symbol) {
  // Never destroyed, since a static object's destructor may compile.
  static const auto* const kRoutines = new SymbolTable(RoutineSymbols());
  if (const auto found = kRoutines->find(symbol); found != kRoutines->end()) return found->second;
  static const auto* const kLoops = new SymbolTable(LoopSymbols());
  const auto found = kLoops->find(symbol);
  if (found == kLoops->end()) Fail("cpu: the runtime has no symbol {}", symbol);
  return found->second;
}

}  // namespace tenzr::backend::cpu
