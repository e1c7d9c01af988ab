// SPDX-License-Identifier: Apache-2.0
// The C functions by which a library's user runs a plan.
#pragma once

#include <unordered_map>

#include "backend/cpu/codegen/emit_program.h"
#include "backend/library.h"

namespace tenzr::backend::cpu {

// A function, and how C declares it. That may give it more parameters, which it ignores.
struct Export {
  Val function;
  std::string result;
  std::vector<std::pair<std::string, std::string>> parameters;  // Types and names.
  std::string symbol = {};
};
using Exports = std::vector<Export>;

// The library's read-only copies of constants, by their bytes. Its plans share them.
using ConstantPool = std::unordered_map<std::string_view, Val>;

class EntryEmitter {
 public:
  EntryEmitter(const Plan& plan, const Module& module, BlockEmitter& blocks,
               ConstantPool& constants);

  int64_t WorkBytes() const;

  Export TypedFunction(const LibraryEntry& entry) const;
  Export ListedFunction(const LibraryEntry& entry) const;
  // emit_casadi.cc.
  Exports CasadiFunctions(const LibraryEntry& entry) const;

 private:
  // Starts a function of so many pointers that returns an int.
  Ir Start(size_t pointers) const;
  Val EmitChecked(Val run, ConstantPool& constants) const;
  // Runs the plan on the addresses of its inputs and results, and gives the status.
  Val Call(Ir& ir, const Vals& leaves, Val work) const;
  Val CasadiFunction(const Types& leaves, const Ints& offsets) const;

  const Plan& plan_;
  const Module& module_;
  BufferIds leaves_;
  Val checked_;  // It takes a work area whose slots hold the leaves.
};

// Element `position` of a C array of pointers.
Val PointerIn(Ir& ir, Val list, Val position);

}  // namespace tenzr::backend::cpu
