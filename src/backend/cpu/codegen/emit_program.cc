// SPDX-License-Identifier: Apache-2.0
// The entry function: a call for each step, and the control flow between them.

#include "backend/cpu/codegen/emit_program.h"

#include <set>

#include "backend/cpu/codegen/emit.h"
#include "backend/cpu/codegen/emit_kernel.h"
#include "backend/cpu/cost/cost_model.h"
#include "backend/library.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// What the functions of one plan share.
struct Emitters {
  const Plan& plan;
  const Module& module;
  KernelEmitter kernels, general_kernels;
  BlockEmitter& blocks;
  Vals subroutines;
};

std::string ScopesOf(const Step& step) {
  std::set<std::string_view> seen = {""};
  std::string text;
  const auto add = [&](const Origins& origins) {
    for (const Origins::Op& origin : origins.ops) {
      if (seen.insert(origin.scope.text()).second)
        text.append(text.empty() ? "" : ", ").append(origin.scope.text());
    }
  };
  ForEachOrigins(const_cast<Step&>(step), add);
  return text;
}

BufferIds SlotsToFill(const Plan& callee) {
  return Join(InputsOf(callee), ConstantsOf(callee), callee.main.results);
}

// Takes a list of the addresses of `given` and of the scratch memory, and a range of tasks. The
// callee cannot fail, and so needs no context.
Val ChunksFunction(const Emitters& code, const Subroutine& routine, const BufferIds& given) {
  const Plan& callee = code.plan.subroutines[routine.index];
  const BufferIds parameters = SlotsToFill(callee);
  Ir ir(code.module, "chunks", 1, 2);
  const auto moved = [&](int64_t position, Val count, int64_t bytes) {
    return ir.Address(ListedAddress(ir, position), ir.IntType(8),
                      ir.WithInt(LLVMMul, count, bytes));
  };
  const int64_t chunks = (routine.rows - 1) / routine.chunk + 1;
  ForEachTask(ir, chunks, routine.tasks, [&](Val task, Val first, Val last) {
    const Val work = moved(std::ssize(given), task, routine.work_bytes);
    ir.For(first, last, 1, [&](Val chunk) {
      const Val row = ir.Intrinsic("llvm.smin", {ir.WithInt(LLVMMul, chunk, routine.chunk),
                                                 ir.Index(routine.rows - routine.chunk)});
      Vals addresses;
      for (int64_t i = 0; i < std::ssize(given); ++i) {
        const int64_t bytes = callee.buffers[parameters[i]].bytes();
        const bool has_rows = bytes != code.plan.buffers[given[i]].bytes();
        addresses.push_back(moved(i, row, has_rows ? bytes / routine.chunk : 0));
      }
      FillSlots(ir, callee, work, parameters, addresses);
      ir.Call(code.subroutines[routine.index],
              {SlotsIn(ir, callee, work), work, LLVMConstNull(ir.PointerType())}, ir.IntType(32));
    });
  });
  ir.Return();
  return ir.function();
}

// Writes a function of the type EntryFunction.
class ProgramEmitter {
 public:
  ProgramEmitter(Emitters& code, const std::string& name, Sizes sizes)
      : code_(code),
        plan_(code.plan),
        ir_(code.module, name, std::vector(3, LLVMPointerTypeInContext(code.module.context(), 0)),
            LLVMInt32TypeInContext(code.module.context()), sizes),
        failure_(ir_.NewBlock()) {}

  Val EmitWholePlan() {
    on_stack_.resize(plan_.buffers.size());
    for (BufferId id = 0; id < std::ssize(plan_.buffers); ++id) {
      const Buffer& buffer = plan_.buffers[id];
      if (buffer.place == Buffer::kStack)
        on_stack_[id] = ir_.Allocate(ir_.StoredType(buffer.dtype), buffer.size);
      if (buffer.place == Buffer::kArena && buffer.slot != kNone)
        ir_.Store(InArena(buffer), SlotOf(id));
    }
    EmitRegion(plan_.main);
    return Finish();
  }

 private:
  enum { kSlotsParameter, kArenaParameter, kContextParameter };

  Val InArena(const Buffer& buffer) {
    return ir_.Address(ir_.Parameter(kArenaParameter), ir_.IntType(8), ir_.Lookup(buffer.offset));
  }

  Val SlotOf(BufferId id) {
    return ir_.Address(ir_.Parameter(kSlotsParameter), ir_.PointerType(),
                       ir_.Lookup(plan_.buffers[id].slot));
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

  Val Finish() {
    ir_.Return(ir_.Int(ir_.IntType(32), 0));
    ir_.MoveTo(failure_);
    ir_.Return(ir_.Int(ir_.IntType(32), kOutOfRange));  // In a library, nothing else fails.
    return ir_.function();
  }

  void StopIf(Val failed) {
    const LLVMBasicBlockRef next = ir_.NewBlock();
    ir_.Branch(ir_.Compare(LLVMIntEQ, failed, ir_.IntLike(failed, 0)), next, failure_);
    ir_.MoveTo(next);
  }

  void CallEntry(Val function, Val slots, Val arena) {
    StopIf(ir_.Call(function, {slots, arena, ir_.Parameter(kContextParameter)}, ir_.IntType(32)));
  }

  template <class F>
  void EmitPart(const F& emit) {
    ProgramEmitter part(code_, "part", ir_.sizes());
    emit(part);
    CallEntry(part.Finish(), ir_.Parameter(kSlotsParameter), ir_.Parameter(kArenaParameter));
  }

  // Calls emit(emitter, i) for each i below `count`. LLVM's time grows faster than a function's
  // length, so a long run goes into several, which find every buffer from the same two pointers.
  template <class F>
  void EmitRun(size_t count, const F& emit, size_t most = cost::kMaxFunctionSteps) {
    if (plan_.inlines_scalars || count <= most) {
      for (size_t i = 0; i < count; ++i) emit(*this, i);
      return;
    }
    for (size_t first = 0; first < count; first += most) {
      EmitPart([&](ProgramEmitter& part) {
        for (size_t i = first; i < std::min(first + most, count); ++i) emit(part, i);
      });
    }
  }

  void EmitRegion(const Region& region) {
    const Sizes outer = ir_.sizes();
    if (!region.is_general) ir_.SetSizes(Sizes::kConstant);
    if (region.counter != kNone) Count(region.counter);
    // Each is one step, or a list of them.
    std::vector<std::span<const Step>> groups;
    const auto is_listed = [&](const Step& step) {
      return region.is_general && IsListed(plan_, step);
    };
    for (const Step& step : region.steps) {
      const Step* previous = groups.empty() ? nullptr : &groups.back().back();
      if (previous != nullptr && previous->timer == kNone && is_listed(*previous) &&
          is_listed(step)) {
        groups.back() = {groups.back().data(), groups.back().size() + 1};
      } else {
        groups.emplace_back(&step, 1);
      }
    }
    EmitRun(groups.size(), [&](ProgramEmitter& emitter, size_t i) {
      const Step& step = groups[i].back();
      if (plan_.target.is_source) emitter.ir_.NameScope(ScopesOf(step));
      if (is_listed(step)) {
        emitter.EmitList(groups[i]);
      } else {
        std::visit([&](const auto& action) { emitter.Emit(action); }, step.action);
      }
      if (step.timer != kNone) emitter.EndRow(step.timer);
    });
    ir_.SetSizes(outer);
  }

  // In the form that tenzr_run_list reads.
  void EmitList(std::span<const Step> steps) {
    Record& list = code_.module.records().Add();
    const auto add = [&](Val function, const BufferIds& buffers, int64_t tasks) {
      list.AddLink(*code_.module.records().Of(function));
      list.Add(tasks);
      list.Add(std::ssize(buffers));
      for (const BufferId id : buffers) {
        const Buffer& buffer = plan_.buffers[id];
        list.Add(buffer.slot != kNone ? ~int64_t{buffer.slot} : buffer.offset);
      }
    };
    for (const Step& step : steps) {
      if (step.If<Copy>() != nullptr) continue;
      if (const auto* block = step.If<Block>()) {
        add(code_.blocks.TaskFunction(*block, Sizes::kInTable), block->buffers, block->tasks);
      } else if (const auto* call = step.If<LibraryCall>()) {
        const auto& sort = std::get<SortRows>(call->routine);
        add(SortFunction(code_.module, sort, Sizes::kInTable),
            {call->operands[0], call->results[0], call->scratch}, sort.tasks);
      } else if (const Kernel& kernel = *step.If<Kernel>(); kernel.tile > 0) {
        add(code_.general_kernels.TaskFunction(kernel), BuffersOf(kernel), kernel.tasks);
      } else {
        for (const Nest& nest : kernel.nests)
          add(code_.general_kernels.TaskFunction(nest), BuffersOf(nest), 1);
      }
    }
    list.Add(0);
    ir_.CallRuntime(kRunListSymbol, {ir_.AddressOf(list), ir_.Parameter(kSlotsParameter),
                                     ir_.Parameter(kArenaParameter)});
  }

  void Count(int32_t counter) {
    const Val counters = ir_.Load(ir_.PointerType(), ir_.Parameter(kContextParameter));
    const Val address = ir_.Address(counters, ir_.IntType(64), ir_.Index(counter));
    ir_.Store(ir_.Binary(LLVMAdd, ir_.Load(ir_.IntType(64), address), ir_.Index(1)), address);
  }

  void EndRow(int32_t row) {
    ir_.CallRuntime(kEndRowSymbol, {ir_.Index(row), ir_.Parameter(kContextParameter)});
  }

  void RunTasks(Val function, const BufferIds& buffers, int64_t tasks) {
    const Val list = ir_.PointerList(AddressesOf(buffers));
    if (tasks == 1) {
      ir_.Call(function, {list, ir_.Index(0), ir_.Index(1)});
    } else {
      ir_.CallRuntime(kRunTasksSymbol, {ir_.Index(tasks), function, list});
    }
  }

  void Emit(const Block& block) {
    if (block.rows > 1)
      return RunTasks(code_.blocks.TaskFunction(block, Sizes::kConstant), block.buffers,
                      block.tasks);
    const bool is_inlined =
        plan_.inlines_scalars && block.NumInstructions() <= cost::kMaxInlinedInstructions;
    EmitPieces(block, block.pieces, is_inlined && !plan_.target.is_source);
    if (block.fallback.empty()) return;
    ir_.If(GuardFailed(ir_, block, AddressOf(block.buffers.back())), [&] {
      ir_.NameScope("The same again without folding zeros, since a value is huge or not finite.");
      EmitPieces(block, block.fallback, false);
    });
  }

  void EmitPieces(const Block& block, const std::vector<Piece>& pieces, bool is_inlined) {
    int64_t size = 0;
    size_t most = cost::kMaxFunctionSteps;
    for (const Piece& piece : pieces) {
      size += std::ssize(piece.code);
      most = std::clamp<size_t>(cost::kMaxFunctionAddresses / (piece.buffers.size() + 1), 1, most);
    }
    const Tier tier = is_inlined                                ? Tier::kInlined
                      : size <= cost::kMaxOptimizedInstructions ? Tier::kOptimized
                                                                : Tier::kCheap;
    EmitRun(
        pieces.size(),
        [&](ProgramEmitter& emitter, size_t i) {
          Vals addresses;
          for (const int32_t position : pieces[i].buffers) {
            addresses.push_back(emitter.AddressOf(block.buffers[position]));
          }
          code_.blocks.EmitPiece(emitter.ir_, pieces[i], addresses, tier);
        },
        most);
  }

  void Emit(const Kernel& kernel) {
    if (kernel.tile > 0) {
      return RunTasks(code_.kernels.TaskFunction(kernel), BuffersOf(kernel), kernel.tasks);
    }
    for (const Nest& nest : kernel.nests) {
      const Vals addresses = AddressesOf(BuffersOf(nest));
      if (nest.rank() == 0 && plan_.inlines_scalars) {
        code_.kernels.EmitInline(ir_, nest, addresses);
      } else {
        ir_.Call(code_.kernels.NestFunction(nest, 0), addresses);
      }
    }
  }

  void CallSubroutine(const LibraryCall& call, const Subroutine& routine) {
    const Plan& callee = plan_.subroutines[routine.index];
    const Val entry = code_.subroutines[routine.index];
    const BufferIds given = Join(call.operands, call.results);
    if (routine.rows > 0) {
      return RunTasks(ChunksFunction(code_, routine, given), Join(given, BufferIds{call.scratch}),
                      routine.tasks);
    }
    const Val arena = AddressOf(call.scratch);
    FillSlots(ir_, callee, arena, SlotsToFill(callee), AddressesOf(given));
    CallEntry(entry, SlotsIn(ir_, callee, arena), arena);
  }

  void Emit(const LibraryCall& call) {
    if (const auto* callee = std::get_if<Subroutine>(&call.routine))
      return CallSubroutine(call, *callee);
    if (const auto* sort = std::get_if<SortRows>(&call.routine))
      return RunTasks(SortFunction(code_.module, *sort, Sizes::kConstant),
                      {call.operands[0], call.results[0], call.scratch}, sort->tasks);
    if (const auto* check = std::get_if<RangeCheck>(&call.routine);
        check && plan_.target.is_standalone) {
      const Val id = ScalarIn(call.operands[0]);
      StopIf(ir_.Compare(LLVMIntSLT, id, ir_.IntLike(id, check->low)));
      return StopIf(ir_.Compare(LLVMIntSGT, id, ir_.IntLike(id, check->high)));
    }
    Vals buffers = AddressesOf(Join(call.operands, call.results));
    buffers.push_back(call.scratch != kNone ? AddressOf(call.scratch)
                                            : LLVMConstNull(ir_.PointerType()));
    StopIf(ir_.CallRuntime(SymbolOf(call.routine),
                           {ir_.ConstantData(ParametersOf(call.routine)), ir_.PointerList(buffers),
                            ir_.Parameter(kContextParameter)},
                           ir_.IntType(32)));
  }

  void Emit(const Copy& copy) {
    const int64_t bytes = plan_.buffers[copy.from].bytes();
    const Vals addresses = AddressesOf({copy.to, copy.from});
    if (bytes > 0 && !copy.is_shared) ir_.CopyBytes(addresses[0], addresses[1], bytes);
  }

  void Emit(const Swap& swap) {
    const Vals addresses = AddressesOf({swap.carry, swap.next});
    ir_.Store(addresses[0], SlotOf(swap.next));
    ir_.Store(addresses[1], SlotOf(swap.carry));
  }

  void Emit(const Barrier&) {}

  void Emit(const While& loop) {
    std::vector<std::pair<Swap, Val>> homes;
    for (const Step& step : loop.regions[1].steps) {
      if (const auto* swap = step.If<Swap>()) homes.emplace_back(*swap, AddressOf(swap->carry));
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
      const Swap& swap = home.first;
      ir_.If(ir_.Compare(LLVMIntNE, AddressOf(swap.carry), home.second), [&] {
        Emit(Copy{swap.carry, swap.next});
        Emit(swap);
      });
    }
  }

  void Emit(const Case& choice) { EmitBranches(choice, 0, std::ssize(choice.regions)); }

  // The last also takes any index that is not among them. As with a long run of steps, many
  // branches go into several functions.
  void EmitBranches(const Case& choice, int64_t first, int64_t end) {
    constexpr auto kMost = static_cast<int64_t>(cost::kMaxFunctionSteps) / 4;
    const int64_t group = plan_.inlines_scalars || end - first <= 2 * kMost ? 1 : kMost;
    const auto emit = [&](int64_t i) {
      if (group == 1) return EmitRegion(choice.regions[i]);
      EmitPart(
          [&](ProgramEmitter& part) { part.EmitBranches(choice, i, std::min(i + group, end)); });
    };
    const Val index = ScalarIn(choice.index);
    const LLVMBasicBlockRef after = ir_.NewBlock();
    for (; first + group < end; first += group) {
      const LLVMBasicBlockRef taken = ir_.NewBlock();
      const LLVMBasicBlockRef next = ir_.NewBlock();
      ir_.Branch(ir_.Compare(LLVMIntEQ, group == 1 ? index : ir_.WithInt(LLVMUDiv, index, group),
                             ir_.IntLike(index, first / group)),
                 taken, next);
      ir_.MoveTo(taken);
      emit(first);
      ir_.Jump(after);
      ir_.MoveTo(next);
    }
    emit(first);
    ir_.Jump(after);
    ir_.MoveTo(after);
  }

  Emitters& code_;
  const Plan& plan_;
  Ir ir_;
  LLVMBasicBlockRef failure_;
  Vals on_stack_;
};

}  // namespace

Val EmitPlan(const Plan& plan, const Module& module, BlockEmitter& blocks,
             const std::string& name) {
  Emitters code = {
      plan, module, {plan, module, Sizes::kConstant}, {plan, module, Sizes::kInTable}, blocks};
  for (const Plan& callee : plan.subroutines) {
    code.subroutines.push_back(EmitPlan(callee, module, blocks, "subroutine"));
  }
  return ProgramEmitter(code, name, plan.main.is_general ? Sizes::kInTable : Sizes::kConstant)
      .EmitWholePlan();
}

Val SlotsIn(Ir& ir, const Plan& plan, Val work) {
  return ir.Address(work, ir.IntType(8), ir.Index(plan.arena_bytes));
}

void FillSlots(Ir& ir, const Plan& plan, Val work, const BufferIds& buffers,
               const Vals& addresses) {
  const Val slots = SlotsIn(ir, plan, work);
  for (size_t i = 0; i < buffers.size(); ++i) {
    ir.Store(addresses[i],
             ir.Address(slots, ir.PointerType(), ir.Index(plan.buffers[buffers[i]].slot)));
  }
}

}  // namespace tenzr::backend::cpu
