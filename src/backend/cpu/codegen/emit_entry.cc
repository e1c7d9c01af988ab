// SPDX-License-Identifier: Apache-2.0
// A library's own C functions, which check their arguments and fill in the table of slots.

#include "backend/cpu/codegen/emit_entry.h"

#include "common/lists.h"
#include "kernels/parallel.h"

namespace tenzr::backend::cpu {

constexpr size_t kMaxUnrolledLeaves = 8;

Val PointerIn(Ir& ir, Val list, Val position) {
  return ir.Load(ir.PointerType(), ir.Address(list, ir.PointerType(), position));
}

EntryEmitter::EntryEmitter(const Plan& plan, const Module& module, BlockEmitter& blocks,
                           ConstantPool& constants)
    : plan_(plan),
      module_(module),
      leaves_(Join(InputsOf(plan), plan.main.results)),
      checked_(EmitChecked(EmitPlan(plan, module, blocks, "run"), constants)) {}

int64_t EntryEmitter::WorkBytes() const {
  return kernels::CeilDiv(std::max<int64_t>(plan_.WorkBytes(), 1), kWorkAlignment) * kWorkAlignment;
}

Ir EntryEmitter::Start(size_t pointers) const {
  const LLVMContextRef context = module_.context();
  return {module_, "entry", std::vector(pointers, LLVMPointerTypeInContext(context, 0)),
          LLVMInt32TypeInContext(context)};
}

// Updating a state in place is the natural mistake in C, and would give wrong numbers.
Val EntryEmitter::EmitChecked(Val run, ConstantPool& constants) const {
  Ir ir = Start(1);
  const Type word = ir.IntType(64), status = ir.IntType(32);
  const Val work = ir.Parameter(0), slots = SlotsIn(ir, plan_, work);
  Ints bytes;
  for (const BufferId id : leaves_) bytes.push_back(plan_.buffers[id].bytes());
  const Val sizes = ir.ConstantData(std::as_bytes(std::span(bytes)));
  const auto with_extent = [&](Val leaf, const std::function<void(Val, Val)>& check) {
    const Val begin = ir.Cast(LLVMPtrToInt, PointerIn(ir, slots, leaf), word);
    const Val size = ir.Load(word, ir.Address(sizes, word, leaf));
    ir.If(ir.Compare(LLVMIntNE, size, ir.Index(0)),
          [&] { check(begin, ir.Binary(LLVMAdd, begin, size)); });
  };
  // A small model takes little longer than these loops would.
  const auto each_leaf = [&](Val end, const std::function<void(Val)>& body) {
    if (leaves_.size() > kMaxUnrolledLeaves) return ir.For(ir.Index(0), end, 1, body);
    for (const int64_t leaf : Range(LLVMConstIntGetSExtValue(end))) body(ir.Index(leaf));
  };
  each_leaf(ir.Index(std::ssize(leaves_)), [&](Val leaf) {
    with_extent(leaf, [&](Val begin, Val end) {
      ir.ReturnIf(ir.Compare(LLVMIntEQ, begin, ir.Index(0)), ir.Int(status, kBadPointer));
      const Val is_input = ir.Compare(LLVMIntSLT, leaf, ir.Index(plan_.num_inputs));
      each_leaf(ir.Select(is_input, ir.Index(0), leaf), [&](Val other) {
        with_extent(other, [&](Val other_begin, Val other_end) {
          const Val starts_first = ir.Compare(LLVMIntULT, begin, other_end);
          ir.ReturnIf(ir.Binary(LLVMAnd, starts_first, ir.Compare(LLVMIntULT, other_begin, end)),
                      ir.Int(status, kOverlap));
        });
      });
    });
  });
  Vals addresses;
  for (const BufferId id : ConstantsOf(plan_)) {
    const Buffer& buffer = plan_.buffers[id];
    const std::string_view contents(buffer.constant.data<char>(), buffer.bytes());
    Val& copy = constants[contents];
    if (copy == nullptr) {
      const bool has_vectors = !plan_.target.is_microcontroller && buffer.bytes() >= kWorkAlignment;
      copy = ir.ConstantData(std::as_bytes(std::span(contents)), has_vectors ? kWorkAlignment : 8);
    }
    addresses.push_back(copy);
  }
  FillSlots(ir, plan_, work, ConstantsOf(plan_), addresses);
  ir.Return(ir.Call(run, {slots, work, LLVMConstNull(ir.PointerType())}, status));
  return ir.function();
}

Val EntryEmitter::Call(Ir& ir, const Vals& leaves, Val work) const {
  const Val address = ir.Cast(LLVMPtrToInt, work, ir.IntType(64));
  const Val failure = ir.Int(ir.IntType(32), kBadPointer);
  ir.ReturnIf(ir.Compare(LLVMIntEQ, address, ir.Index(0)), failure);
  ir.ReturnIf(ir.Compare(LLVMIntNE, ir.WithInt(LLVMAnd, address, kWorkAlignment - 1), ir.Index(0)),
              failure);
  FillSlots(ir, plan_, work, leaves_, leaves);
  return ir.Call(checked_, {work}, ir.IntType(32));
}

Export EntryEmitter::TypedFunction(const LibraryEntry& entry) const {
  Ir ir = Start(leaves_.size() + 1);
  Vals leaves;
  for (size_t i = 0; i < leaves_.size(); ++i) leaves.push_back(ir.Parameter(i));
  ir.Return(Call(ir, leaves, ir.Parameter(leaves_.size())));
  Export typed = {ir.function(), "int", {}, entry.typed};
  const Types in = entry.program->InputTypes(), out = entry.program->OutputTypes();
  for (size_t i = 0; i < in.size(); ++i)
    typed.parameters.emplace_back("const " + CTypeOf(in[i].dtype) + "*", Format("in{}", i));
  for (size_t i = 0; i < out.size(); ++i)
    typed.parameters.emplace_back(CTypeOf(out[i].dtype) + "*", Format("out{}", i));
  typed.parameters.emplace_back("void*", "work");
  return typed;
}

Export EntryEmitter::ListedFunction(const LibraryEntry& entry) const {
  Ir ir = Start(3);
  Vals leaves;
  const int64_t counts[] = {plan_.num_inputs, std::ssize(plan_.main.results)};
  for (const int side : {0, 1}) {
    const Val list = ir.Parameter(side);
    if (counts[side] == 0) continue;
    ir.ReturnIf(ir.Compare(LLVMIntEQ, list, LLVMConstNull(ir.PointerType())),
                ir.Int(ir.IntType(32), kBadPointer));
    for (int64_t i = 0; i < counts[side]; ++i) leaves.push_back(PointerIn(ir, list, ir.Index(i)));
  }
  ir.Return(Call(ir, leaves, ir.Parameter(2)));
  return {ir.function(),
          "int",
          {{"const void* const*", "in"}, {"void* const*", "out"}, {"void*", "work"}},
          entry.listed};
}

}  // namespace tenzr::backend::cpu
