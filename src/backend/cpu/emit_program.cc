// SPDX-License-Identifier: Apache-2.0
// The entry function: control flow, calls, and kernels with their tiles.

#include "backend/cpu/emit.h"
#include "backend/cpu/nest.h"
#include "common/format.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

class ProgramEmitter {
 public:
  ProgramEmitter(const Plan& plan, const Module& module, HostFunctions& host)
      : plan_(plan), ir_(module, host, kEntryName, 3, 0), on_stack_(plan.buffers.size()) {}

  void Run() {
    for (BufferId id = 0; id < std::ssize(plan_.buffers); ++id) {
      const Buffer& buffer = plan_.buffers[id];
      if (buffer.place == Buffer::kStack)
        on_stack_[id] = ir_.Allocate(ir_.StoredType(buffer.dtype), buffer.size);
      if (buffer.place == Buffer::kArena && buffer.slot != kNone)
        ir_.Store(InArena(buffer), SlotOf(id));
    }
    exit_ = ir_.NewBlock();
    EmitRegion(plan_.main);
    ir_.Jump(exit_);
    ir_.MoveTo(exit_);
    ir_.Return();
  }

 private:
  Val InArena(const Buffer& buffer) {
    return ir_.Address(ir_.Parameter(2), ir_.IntType(8), ir_.Index(buffer.offset));
  }

  Val SlotOf(BufferId id) {
    return ir_.Address(ir_.Parameter(1), ir_.PointerType(), ir_.Index(plan_.buffers[id].slot));
  }

  Val AddressOf(BufferId id) {
    const Buffer& buffer = plan_.buffers[id];
    if (buffer.slot != kNone) return ir_.Load(ir_.PointerType(), SlotOf(id));
    return buffer.place == Buffer::kStack ? on_stack_[id] : InArena(buffer);
  }

  Vals AddressesOf(const BufferIds& buffers) {
    Vals addresses;
    for (const BufferId id : buffers) addresses.push_back(AddressOf(id));
    return addresses;
  }

  Val ScalarIn(BufferId id) {
    const DType dtype = plan_.buffers[id].dtype;
    return ir_.FromStored(dtype, ir_.Load(ir_.StoredType(dtype), AddressOf(id)));
  }

  void EmitRegion(const Region& region) {
    for (const Step& step : region.steps) {
      // clang-format off
      switch (step.kind) {
        case Step::kKernel: EmitKernel(step); break;
        case Step::kCall: EmitCall(step); break;
        case Step::kCopy: EmitCopy(step); break;
        case Step::kSwap: EmitSwap(step); break;
        case Step::kWhile: EmitWhile(step); break;
        case Step::kCase: EmitCase(step); break;
      }
      // clang-format on
    }
  }

  void EmitCopy(const Step& copy) {
    const Val from = AddressOf(copy.reads[0]);
    ir_.CopyBytes(AddressOf(copy.writes[0]), from, plan_.buffers[copy.reads[0]].bytes());
  }

  void EmitSwap(const Step& swap) {
    const Vals addresses = AddressesOf(swap.writes);
    for (const int side : {0, 1}) ir_.Store(addresses[side], SlotOf(swap.writes[1 - side]));
  }

  void EmitCall(const Step& call) {
    const Val buffers = ir_.PointerList(AddressesOf(Join(call.reads, call.writes)));
    const Val failed = ir_.CallRuntime(Runtime::kCall, {ir_.runtime, ir_.Index(call.call), buffers},
                                       ir_.IntType(32));
    const LLVMBasicBlockRef next = ir_.NewBlock();
    ir_.Branch(ir_.Compare(LLVMIntEQ, failed, ir_.IntLike(failed, 0)), next, exit_);
    ir_.MoveTo(next);
  }

  void EmitWhile(const Step& loop) {
    std::vector<std::pair<const Step*, Val>> homes;
    for (const Step& step : loop.regions[1].steps) {
      if (step.kind == Step::kSwap) homes.emplace_back(&step, AddressOf(step.writes[0]));
    }
    const LLVMBasicBlockRef test = ir_.NewBlock();
    const LLVMBasicBlockRef body = ir_.NewBlock();
    const LLVMBasicBlockRef after = ir_.NewBlock();
    ir_.Jump(test);
    ir_.MoveTo(test);
    EmitRegion(loop.regions[0]);
    ir_.Branch(ScalarIn(loop.regions[0].results[0]), body, after);
    ir_.MoveTo(body);
    EmitRegion(loop.regions[1]);
    ir_.Jump(test);
    ir_.MoveTo(after);
    // After an odd number of steps, a carry that alternates is in the other buffer.
    for (const auto& home : homes) {
      const Step& swap = *home.first;
      ir_.If(ir_.Compare(LLVMIntNE, AddressOf(swap.writes[0]), home.second), [&] {
        EmitCopy({Step::kCopy, {swap.writes[0]}, {swap.writes[1]}});
        EmitSwap(swap);
      });
    }
  }

  void EmitCase(const Step& step) {
    const Val index = ScalarIn(step.reads[0]);
    const LLVMBasicBlockRef after = ir_.NewBlock();
    for (int64_t i = 0; i + 1 < std::ssize(step.regions); ++i) {
      const LLVMBasicBlockRef taken = ir_.NewBlock();
      const LLVMBasicBlockRef next = ir_.NewBlock();
      ir_.Branch(ir_.Compare(LLVMIntEQ, index, ir_.IntLike(index, i)), taken, next);
      ir_.MoveTo(taken);
      EmitRegion(step.regions[i]);
      ir_.Jump(after);
      ir_.MoveTo(next);
    }
    EmitRegion(step.regions.back());
    ir_.Jump(after);
    ir_.MoveTo(after);
  }

  void EmitKernel(const Step& kernel) {
    const Nest& first = kernel.nests[0];
    if (kernel.tile == 0) {
      const Vals addresses = AddressesOf(BuffersOf(first));
      if (first.rank() == 0 && plan_.inlines_scalars)
        return EmitNest(ir_, plan_, first, addresses, {});
      ir_.Call(NestFunction(first, 0), Join(Vals{ir_.runtime}, addresses));
      return;
    }
    BufferIds buffers;
    for (const Nest& nest : kernel.nests) {
      for (const BufferId id : BuffersOf(nest)) {
        if (!Has(buffers, id)) buffers.push_back(id);
      }
    }
    const Val arguments = ir_.PointerList(Join(Vals{ir_.runtime}, AddressesOf(buffers)));
    ir_.CallRuntime(Runtime::kRunTasks,
                    {ir_.Index(kernel.tasks), TaskFunction(kernel, buffers), arguments});
  }

  // Code that several layers or leaves share is compiled once.
  template <class Body>
  Val Function(const char* kind, const std::string& key, size_t pointers, size_t integers,
               const Body& body) {
    if (const auto found = functions_.find(key); found != functions_.end()) return found->second;
    Ir ir(ir_.module(), ir_.host(), Format("{}{}", kind, functions_.size()), pointers, integers);
    functions_[key] = ir.function();
    body(ir);
    ir.Return();
    return ir.function();
  }

  // Takes the runtime, the nest's buffers and, with tiles, a range of rows.
  Val NestFunction(const Nest& nest, int64_t tile) {
    const BufferIds buffers = BuffersOf(nest);
    std::string key = Format("{} {}", tile, ToString(nest, buffers));
    for (const BufferId id : buffers) key += DTypeName(plan_.buffers[id].dtype);
    const size_t pointers = buffers.size() + 1;
    return Function("nest", key, pointers, tile > 0 ? 2 : 0, [&](Ir& ir) {
      Vals addresses;
      for (size_t i = 1; i < pointers; ++i) addresses.push_back(ir.Parameter(i));
      EmitNest(ir, plan_, nest, addresses,
               tile > 0 ? Rows{tile, ir.Parameter(pointers), ir.Parameter(pointers + 1)} : Rows{});
    });
  }

  // Takes a list of the runtime and the buffers, and a range of tasks.
  Val TaskFunction(const Step& kernel, const BufferIds& buffers) {
    const auto position = [&](BufferId id) {
      return std::ranges::find(buffers, id) - buffers.begin();
    };
    const int64_t rows = kernel.nests[0].extents[0];
    const int64_t tiles = kernels::CeilDiv(rows, kernel.tile);
    Vals callees;
    Ints key = {kernel.tasks};
    for (const Nest& nest : kernel.nests) {
      callees.push_back(NestFunction(nest, nest.period > 0 ? 0 : kernel.tile));
      key.push_back(reinterpret_cast<intptr_t>(callees.back()));
      for (const BufferId id : BuffersOf(nest)) key.push_back(position(id));
    }
    for (const auto& [id, task_stride, row_size] : kernel.task_buffers) {
      key.insert(key.end(), {position(id), task_stride, row_size});
    }
    return Function("kernel", ListText(key), 1, 2, [&](Ir& ir) {
      const auto argument = [&](int64_t i) {
        return ir.Load(ir.PointerType(),
                       ir.Address(ir.Parameter(0), ir.PointerType(), ir.Index(i)));
      };
      const auto first_row = [&](Val task) {
        return ir.WithInt(LLVMMul,
                          ir.WithInt(LLVMUDiv, ir.WithInt(LLVMMul, task, tiles), kernel.tasks),
                          kernel.tile);
      };
      const auto run_tile = [&](Val task, Val begin, Val task_end) {
        const Val end =
            ir.Intrinsic("llvm.smin", {ir.WithInt(LLVMAdd, begin, kernel.tile), ir.Index(rows)});
        for (size_t i = 0; i < callees.size(); ++i) {
          Vals arguments = {argument(0)};
          for (const BufferId id : BuffersOf(kernel.nests[i])) {
            arguments.push_back(PartOf(ir, kernel, id, argument(position(id) + 1), task, begin));
          }
          if (const int64_t period = kernel.nests[i].period; period > 0) {
            const Val next = ir.WithInt(LLVMAdd, begin, kernel.tile);
            const Val phase = ir.WithInt(LLVMURem, next, period);
            ir.If(ir.Binary(LLVMOr, ir.Compare(LLVMIntEQ, phase, ir.Index(0)),
                            ir.Compare(LLVMIntEQ, next, task_end)),
                  [&] { ir.Call(callees[i], arguments); });
          } else {
            ir.Call(callees[i], Join(arguments, Vals{begin, end}));
          }
        }
      };
      ir.For(ir.Parameter(1), ir.Parameter(2), 1, [&](Val task) {
        const Val from = first_row(task);
        const Val to = first_row(ir.WithInt(LLVMAdd, task, 1));
        ir.For(from, to, kernel.tile, [&](Val begin) { run_tile(task, begin, to); });
      });
    });
  }

  // Nests index the whole array, so a tile's part is addressed as if the earlier rows preceded it.
  Val PartOf(Ir& ir, const Step& kernel, BufferId id, Val address, Val task, Val first_row) const {
    const auto part = std::ranges::find(kernel.task_buffers, id, &TaskBuffer::buffer);
    if (part == kernel.task_buffers.end()) return address;
    const Val start = ir.WithInt(LLVMMul, task, part->task_stride);
    return ir.Address(address, ir.StoredType(plan_.buffers[id].dtype),
                      ir.Binary(LLVMSub, start, ir.WithInt(LLVMMul, first_row, part->row_size)));
  }

  const Plan& plan_;
  Ir ir_;
  Vals on_stack_;
  LLVMBasicBlockRef exit_ = nullptr;
  std::unordered_map<std::string, Val> functions_;
};

}  // namespace

void EmitProgram(const Plan& plan, const Module& module, HostFunctions& host) {
  ProgramEmitter(plan, module, host).Run();
}

}  // namespace tenzr::backend::cpu
