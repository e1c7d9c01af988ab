// SPDX-License-Identifier: Apache-2.0
// The functions of CasADi's generated code, around a plan.
//
// To CasADi every leaf is a dense, column-major matrix of doubles. A null input is all zeros, and a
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

  // Compressed columns: the sizes, where each column starts, and then the row of each entry.
  Ints Sparsity() const {
    Ints words = {rows, columns};
    for (int64_t j = 0; j <= columns; ++j) words.push_back(j * rows);
    for (int64_t k = 0; k < rows * columns; ++k) words.push_back(k % rows);
    return words;
  }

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
Val LookupFunction(const Module& module, const std::vector<std::string>& entries) {
  const LLVMContextRef context = module.context();
  Ir ir(module, "lookup", {LLVMInt64TypeInContext(context)}, LLVMPointerTypeInContext(context, 0));
  for (int64_t i = 0; i < std::ssize(entries); ++i) {
    const Val bytes =
        ir.ConstantData(std::as_bytes(std::span(entries[i].c_str(), entries[i].size() + 1)));
    ir.ReturnIf(ir.Compare(LLVMIntEQ, ir.Parameter(0), ir.Index(i)), bytes);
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
  std::vector<std::string> patterns;
  for (const ArrayType& type : leaves) {
    offsets.push_back(offsets.back() + kernels::CeilDiv(type.NumBytes(), 8) * 8);
    const Ints words = CasadiMatrix(type.shape).Sparsity();
    patterns.emplace_back(reinterpret_cast<const char*>(words.data()), 8 * words.size());
  }
  const int64_t in = plan_.num_inputs, out = std::ssize(leaves) - in;

  // The lengths of arg, res, iw and w.
  Ir ir = Start(4);
  const int64_t lengths[] = {in, out, 0, (offsets.back() + kWorkAlignment) / 8};
  for (size_t i = 0; i < std::size(lengths); ++i)
    ir.If(IsGiven(ir, ir.Parameter(i)), [&] { ir.Store(ir.Index(lengths[i]), ir.Parameter(i)); });
  const Val zero = ir.Int(ir.IntType(32), 0);
  ir.Return(zero);

  const auto constant = [&](Val result) { return ConstantFunction(module_, result); };
  const std::unordered_map<std::string_view, Val> by_suffix = {
      {"n_in", constant(ir.Index(in))},
      {"n_out", constant(ir.Index(out))},
      {"name_in", LookupFunction(module_, Part(entry.casadi_names, 0, in))},
      {"name_out", LookupFunction(module_, Part(entry.casadi_names, in))},
      {"sparsity_in", LookupFunction(module_, Part(patterns, 0, in))},
      {"sparsity_out", LookupFunction(module_, Part(patterns, in))},
      {"default_in", constant(ir.Real(ir.TypeOf(DType::kFloat64), 0))},
      {"work", ir.function()}};
  Exports exports = {{CasadiFunction(leaves, offsets), entry.casadi}};
  for (const char* suffix : kCasadiSuffixes) {
    // The others manage references and memory, of which there is none. They succeed.
    const auto found = by_suffix.find(suffix);
    exports.emplace_back(found != by_suffix.end() ? found->second : constant(zero),
                         Format("{}_{}", entry.casadi, suffix));
  }
  return exports;
}

}  // namespace tenzr::backend::cpu
