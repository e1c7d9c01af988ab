// SPDX-License-Identifier: Apache-2.0
// The functions of kernels, each written once however many steps run it.
#pragma once

#include "backend/cpu/codegen/emit.h"
#include "backend/cpu/ir/structure.h"

namespace tenzr::backend::cpu {

class KernelEmitter {
 public:
  KernelEmitter(const Plan& plan, const Module& module, Sizes sizes)
      : plan_(plan), module_(module), sizes_(sizes) {}

  // Takes the addresses of BuffersOf(nest) and, with tiles, a range of rows.
  Val NestFunction(const Nest& nest, int64_t tile);
  // For a kernel with tiles. Takes a list of the addresses of BuffersOf(kernel), and a range of
  // tasks.
  Val TaskFunction(const Kernel& kernel);
  // The same for a nest that runs whole, as one task.
  Val TaskFunction(const Nest& nest);

  // For a nest without loops, in the function being written.
  void EmitInline(Ir& ir, const Nest& nest, const Vals& addresses) {
    EmitNest(ir, plan_, nest, addresses, {}, tiles_);
  }

 private:
  using Functions = std::unordered_map<Structure, Val, Structure::Hash>;

  void EmitTile(Ir& ir, const Kernel& kernel, Val task, Val begin, Val task_end);

  const Plan& plan_;
  const Module& module_;
  Sizes sizes_;
  Functions nests_, tasks_;
  TileFunctions tiles_;
};

}  // namespace tenzr::backend::cpu
