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
  SymbolTable table = {{kRunTasksSymbol, reinterpret_cast<uintptr_t>(tenzr_run_tasks)}};
  const auto add = [&]<class T>(int32_t (*function)(const T*, void* const*, Context*)) {
    table[SymbolOf(T{})] = reinterpret_cast<uintptr_t>(function);
  };
  add(tenzr_sort_rows);
  add(tenzr_random_words);
  add(tenzr_factorize);
  add(tenzr_host_op);
  return table;
}

// Each loop is the version for this machine's instruction set.
SymbolTable LoopSymbols() {
  SymbolTable table;
  const auto add = [&](OpCode op, DType operand, DType result, kernels::Loop loop) {
    if (loop != nullptr) table[LoopSymbol(op, operand, result)] = reinterpret_cast<uintptr_t>(loop);
  };
  for (int i = 0; i < kNumDTypes; ++i) {
    const auto dtype = static_cast<DType>(i);
    for (const OpInfo& info : OpTable())
      add(info.op, dtype, dtype, kernels::LoopOf(info.op, dtype));
    for (int j = 0; j < kNumDTypes; ++j) {
      const auto to = static_cast<DType>(j);
      add(OpCode::kConvert, dtype, to, kernels::ConvertLoop(dtype, to));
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
