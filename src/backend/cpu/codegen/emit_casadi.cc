// SPDX-License-Identifier: Apache-2.0
// The functions of CasADi's generated code, around a plan.
//
// To CasADi every leaf is a column-major matrix of doubles. A null input is all zeros, and a
// null result is not wanted. So each leaf has a row-major copy of its own type, after the plan's
// work area in CasADi's `w`.

#include "backend/cpu/codegen/emit_entry.h"
#include "common/lists.h"
#include "kernels/parallel.h"

namespace tenzr::backend::cpu {
namespace {

// A vector is a column. The last axis of any other array runs along the rows.
struct CasadiMatrix {
  explicit CasadiMatrix(const Shape& shape)
      : rows(Product(Part(shape.Dims(), 0, std::max<int64_t>(shape.Rank() - 1, 1)))),
        columns(shape.Rank() < 2 ? 1 : shape.Dim(-1)) {}

  // Calls move(CasADi's address, ours) for each element.
  void ForEach(Ir& ir, Val theirs, Val ours, DType dtype,
               const std::function<void(Val, Val)>& move) const {
    ir.For(ir.Index(0), ir.Index(columns), 1, [&](Val j) {
      ir.For(ir.Index(0), ir.Index(rows), 1, [&](Val i) {
        const Val by_columns = ir.Binary(LLVMAdd, ir.WithInt(LLVMMul, j, rows), i);
        const Val by_rows = ir.Binary(LLVMAdd, ir.WithInt(LLVMMul, i, columns), j);
        const Val address = ir.Address(theirs, ir.TypeOf(DType::kFloat64), by_columns);
        move(address, ir.Address(ours, ir.StoredType(dtype), by_rows));
      });
    });
  }

  int64_t rows, columns;
};

Val IsGiven(Ir& ir, Val pointer) {
  return ir.Compare(LLVMIntNE, pointer, LLVMConstNull(ir.PointerType()));
}

// A function from a position to the address of that entry's bytes, or else to null.
Val LookupFunction(const Module& module, Type integer, const std::vector<std::string>& entries) {
  Ir ir(module, "lookup", {integer}, LLVMPointerTypeInContext(module.context(), 0));
  for (int64_t i = 0; i < std::ssize(entries); ++i) {
    const Val bytes =
        ir.ConstantData(std::as_bytes(std::span(entries[i].c_str(), entries[i].size() + 1)));
    ir.ReturnIf(ir.Compare(LLVMIntEQ, ir.Parameter(0), ir.Int(integer, i)), bytes);
  }
  ir.Return(LLVMConstNull(ir.PointerType()));
  return ir.function();
}

// It ignores any argument, as every calling convention of ours allows.
Val ConstantFunction(const Module& module, Val result) {
  Ir ir(module, "constant", std::vector<Type>(), LLVMTypeOf(result));
  ir.Return(result);
  return ir.function();
}

}  // namespace

// (arg, res, iw, w), and then a memory index that nothing needs.
Val EntryEmitter::CasadiFunction(const Types& leaves, const Ints& offsets) const {
  Ir ir = Start(4);
  const Type real = ir.TypeOf(DType::kFloat64), byte = ir.IntType(8);
  ir.ReturnIf(ir.WithInt(LLVMXor, IsGiven(ir, ir.Parameter(3)), 1),
              ir.Int(ir.IntType(32), kBadPointer));
  const Val start = ir.Cast(LLVMPtrToInt, ir.Parameter(3), ir.IntType(64));
  const Val skipped = ir.WithInt(LLVMAnd, ir.WithInt(LLVMMul, start, -1), kWorkAlignment - 1);
  const Val work = ir.Address(ir.Parameter(3), byte, skipped);
  Vals copies;
  for (size_t i = 0; i < leaves.size(); ++i)
    copies.push_back(ir.Address(work, byte, ir.Index(offsets[i])));
  for (int64_t i = 0; i < plan_.num_inputs; ++i) {
    const DType dtype = leaves[i].dtype;
    const Val given = PointerIn(ir, ir.Parameter(0), ir.Index(i)), is_given = IsGiven(ir, given);
    CasadiMatrix(leaves[i].shape).ForEach(ir, given, copies[i], dtype, [&](Val theirs, Val ours) {
      const Val x = ir.Choose(
          is_given, [&] { return ir.Load(real, theirs); }, [&] { return ir.Real(real, 0); });
      ir.StoreElements(dtype, EmitConvert(ir, x, DType::kFloat64, dtype), ours);
    });
  }
  const Val status = Call(ir, copies, work);
  ir.ReturnIf(ir.Compare(LLVMIntNE, status, ir.IntLike(status, 0)), status);
  for (int64_t i = plan_.num_inputs; i < std::ssize(leaves); ++i) {
    const DType dtype = leaves[i].dtype;
    const Val wanted = PointerIn(ir, ir.Parameter(1), ir.Index(i - plan_.num_inputs));
    ir.If(IsGiven(ir, wanted), [&] {
      CasadiMatrix(leaves[i].shape).ForEach(ir, wanted, copies[i], dtype, [&](Val to, Val ours) {
        const Val x = ir.FromStored(dtype, ir.Load(ir.StoredType(dtype), ours));
        ir.Store(EmitConvert(ir, x, dtype, DType::kFloat64), to);
      });
    });
  }
  ir.Return(status);
  return ir.function();
}

Exports EntryEmitter::CasadiFunctions(const LibraryEntry& entry) const {
  const Types leaves = Join(entry.program->InputTypes(), entry.program->OutputTypes());
  Ints offsets = {WorkBytes()};
  for (const ArrayType& type : leaves)
    offsets.push_back(offsets.back() + kernels::CeilDiv(type.NumBytes(), 8) * 8);
  const int64_t int_bytes = SizeOf(entry.casadi_int);
  std::vector<std::string> names, patterns;
  for (const auto& [name, words] : entry.casadi_leaves) {
    names.push_back(name);
    patterns.emplace_back();
    for (const int64_t& word : words)
      patterns.back().append(reinterpret_cast<const char*>(&word), int_bytes);
  }
  const int64_t in = plan_.num_inputs, out = std::ssize(leaves) - in;

  // The lengths of arg, res, iw and w.
  Ir ir = Start(4);
  const Type integer = ir.IntType(8 * int_bytes);
  const int64_t lengths[] = {in, out, 0, (offsets.back() + kWorkAlignment) / 8};
  if (int_bytes == 4 && lengths[3] > INT32_MAX)
    Fail("{} needs more memory than an int can count", entry.casadi);
  for (size_t i = 0; i < std::size(lengths); ++i)
    ir.If(IsGiven(ir, ir.Parameter(i)),
          [&] { ir.Store(ir.Int(integer, lengths[i]), ir.Parameter(i)); });
  const Val zero = ir.Int(ir.IntType(32), 0);
  ir.Return(zero);

  const auto constant = [&](Val result) { return ConstantFunction(module_, result); };
  const auto lookup = [&](const std::vector<std::string>& all) {
    return LookupFunction(module_, integer, all);
  };
  const std::string count = CasadiIntOf(entry), list = count + "*", pattern = "const " + list;
  // Those that manage references and memory succeed, since there is none.
  const std::unordered_map<std::string_view, Export> by_suffix = {
      {"n_in", {constant(ir.Int(integer, in)), count, {}}},
      {"n_out", {constant(ir.Int(integer, out)), count, {}}},
      {"name_in", {lookup(Part(names, 0, in)), "const char*", {{count, "i"}}}},
      {"name_out", {lookup(Part(names, in)), "const char*", {{count, "i"}}}},
      {"sparsity_in", {lookup(Part(patterns, 0, in)), pattern, {{count, "i"}}}},
      {"sparsity_out", {lookup(Part(patterns, in)), pattern, {{count, "i"}}}},
      {"default_in", {constant(ir.Real(ir.TypeOf(DType::kFloat64), 0)), "double", {{count, "i"}}}},
      {"work",
       {ir.function(),
        "int",
        {{list, "sz_arg"}, {list, "sz_res"}, {list, "sz_iw"}, {list, "sz_w"}}}},
      {"incref", {constant(zero), "void", {}}},
      {"decref", {constant(zero), "void", {}}},
      {"alloc_mem", {constant(zero), "int", {}}},
      {"init_mem", {constant(zero), "int", {{"int", "mem"}}}},
      {"free_mem", {constant(zero), "void", {{"int", "mem"}}}},
      {"checkout", {constant(zero), "int", {}}},
      {"release", {constant(zero), "void", {{"int", "mem"}}}}};
  Exports exports = {{CasadiFunction(leaves, offsets),
                      "int",
                      {{"const double**", "arg"},
                       {"double**", "res"},
                       {list, "iw"},
                       {"double*", "w"},
                       {"int", "mem"}},
                      entry.casadi}};
  for (const char* suffix : kCasadiSuffixes)
    exports.emplace_back(by_suffix.at(suffix)).symbol = Format("{}_{}", entry.casadi, suffix);
  return exports;
}

}  // namespace tenzr::backend::cpu
