// SPDX-License-Identifier: Apache-2.0
// A kernel's loops over tasks and tiles.

#include "backend/cpu/codegen/emit_kernel.h"

#include "common/lists.h"
#include "kernels/parallel.h"

namespace tenzr::backend::cpu {

namespace {

// Such as "product3_128x8x64x784", for those who read a profile.
std::string NameOf(const Nest& nest, size_t number) {
  constexpr const char* kRoles[] = {"nest", "product", "packing", "packing"};
  std::string name = Format("{}{}", kRoles[static_cast<int>(nest.role)], number);
  for (int64_t axis = 0; axis < nest.rank(); ++axis) {
    name += Format("{}{}", axis == 0 ? '_' : 'x', nest.extents[axis]);
  }
  return name;
}

}  // namespace

Val KernelEmitter::NestFunction(const Nest& nest, int64_t tile) {
  Val& function = nests_[Structure::Of(plan_, {{nest}, tile})];
  if (function != nullptr) return function;
  const size_t count = BuffersOf(nest).size();
  Ir ir(module_, NameOf(nest, nests_.size() - 1), count, tile > 0 ? 2 : 0, sizes_);
  Vals addresses;
  for (size_t i = 0; i < count; ++i) addresses.push_back(ir.Parameter(i));
  EmitNest(ir, plan_, nest, addresses,
           tile > 0 ? Rows{tile, ir.Parameter(count), ir.Parameter(count + 1)} : Rows{}, tiles_);
  ir.Return();
  return function = ir.function();
}

Val KernelEmitter::TaskFunction(const Kernel& kernel) {
  Val& function = tasks_[Structure::Of(plan_, kernel)];
  if (function != nullptr) return function;
  Ir ir(module_, Format("kernel{}", tasks_.size() - 1), 1, 2, sizes_);
  const Val tile = ir.Lookup(kernel.tile);
  const int64_t tiles = kernels::CeilDiv(kernel.rows(), kernel.tile);
  ForEachTask(ir, tiles, kernel.tasks, [&](Val task, Val first, Val last) {
    const Val to = ir.Binary(LLVMMul, last, tile);
    ir.For(ir.Binary(LLVMMul, first, tile), to, tile,
           [&](Val begin) { EmitTile(ir, kernel, task, begin, to); });
  });
  ir.Return();
  return function = ir.function();
}

Val KernelEmitter::TaskFunction(const Nest& nest) {
  Val& function = tasks_[Structure::Of(plan_, {{nest}})];
  if (function != nullptr) return function;
  Ir ir(module_, NameOf(nest, tasks_.size() - 1), 1, 2, sizes_);
  Vals addresses;
  for (const int64_t i : Range(std::ssize(BuffersOf(nest))))
    addresses.push_back(ListedAddress(ir, i));
  EmitNest(ir, plan_, nest, addresses, {}, tiles_);
  ir.Return();
  return function = ir.function();
}

Val ListedAddress(Ir& ir, int64_t position) {
  return ir.Load(ir.PointerType(),
                 ir.Address(ir.Parameter(0), ir.PointerType(), ir.Index(position)));
}

void ForEachTask(Ir& ir, int64_t items, int64_t tasks,
                 const std::function<void(Val task, Val first, Val last)>& body) {
  const Val all = ir.Lookup(items), parts = ir.Lookup(tasks);
  const auto first = [&](Val task) {
    return ir.Binary(LLVMUDiv, ir.Binary(LLVMMul, task, all), parts);
  };
  ir.For(ir.Parameter(1), ir.Parameter(2), 1, [&](Val task) {
    const Val from = first(task);
    body(task, from, first(ir.WithInt(LLVMAdd, task, 1)));
  });
}

void KernelEmitter::EmitTile(Ir& ir, const Kernel& kernel, Val task, Val begin, Val task_end) {
  const BufferIds buffers = BuffersOf(kernel);
  const auto address_of = [&](BufferId id) {
    const Val whole = ListedAddress(ir, std::ranges::find(buffers, id) - buffers.begin());
    const auto part = std::ranges::find(kernel.task_buffers, id, &TaskBuffer::buffer);
    if (part == kernel.task_buffers.end()) return whole;
    // Nests index the whole array, so a tile's part is addressed as if the earlier rows preceded
    // it.
    const Val start = ir.Binary(LLVMMul, task, ir.Lookup(part->task_stride));
    const Val before = ir.Binary(LLVMMul, begin, ir.Lookup(part->row_size));
    return ir.Address(whole, ir.StoredType(plan_.buffers[id].dtype),
                      ir.Binary(LLVMSub, start, before));
  };
  const auto call = [&](const Nest& nest, int64_t tile, const Vals& rows) {
    Vals addresses;
    for (const BufferId id : BuffersOf(nest)) addresses.push_back(address_of(id));
    ir.Call(NestFunction(nest, tile), Join(addresses, rows));
  };
  const Val next = ir.Binary(LLVMAdd, begin, ir.Lookup(kernel.tile));
  const Val end = ir.Intrinsic("llvm.smin", {next, ir.Lookup(kernel.rows())});
  for (const Nest& nest : kernel.nests) call(nest, kernel.tile, {begin, end});
  if (kernel.flushes.empty()) return;
  const Val is_due =
      ir.Compare(LLVMIntEQ, ir.WithInt(LLVMURem, next, kMaxSingleTerms), ir.Index(0));
  ir.If(ir.Binary(LLVMOr, is_due, ir.Compare(LLVMIntEQ, next, task_end)), [&] {
    for (const Nest& flush : kernel.flushes) call(flush, 0, {});
  });
}

}  // namespace tenzr::backend::cpu
