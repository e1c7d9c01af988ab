// SPDX-License-Identifier: Apache-2.0
// A step of a narrow product, by a row of the tile table or else by plain instructions.

#include <bit>

#include "backend/cpu/codegen/emit.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

Val Emulated(Ir& ir, Packing packing, Val sum, Val a, Val b) {
  const int64_t terms = TermsInWord(packing), bits = 32 / terms;
  const Type word = ir.IntType(32, Ir::LanesOf(sum));
  for (int64_t i = 0; i < terms; ++i) {
    // Shifts bring the term to the top of the word, and then to the bottom.
    const auto term = [&](Val x, LLVMOpcode down) {
      const Val top = ir.WithInt(LLVMShl, ir.Bitcast(x, word), 32 - bits * (i + 1));
      return packing == Packing::kBFloat16
                 ? ir.Bitcast(ir.WithInt(LLVMAnd, top, 0xffff0000), LLVMTypeOf(sum))
                 : ir.WithInt(down, top, 32 - bits);
    };
    const Val left = term(a, packing == Packing::kBytes ? LLVMLShr : LLVMAShr);
    const Val right = term(b, LLVMAShr);
    sum = packing == Packing::kBFloat16 ? ir.Intrinsic("llvm.fmuladd", {left, right, sum})
                                        : ir.Binary(LLVMAdd, sum, ir.Binary(LLVMMul, left, right));
  }
  return sum;
}

// `width` lanes from the first on, with zeros after the last.
Val Resized(Ir& ir, Val x, int64_t width) {
  const int64_t lanes = Ir::LanesOf(x);
  Ints positions = Range(std::min(lanes, width));
  positions.resize(width, lanes);
  return lanes == width ? x : ir.Shuffle(x, LLVMConstNull(LLVMTypeOf(x)), positions);
}

}  // namespace

Val EmitWordDot(Ir& ir, Packing packing, Val sum, Val a, Val b) {
  constexpr uint64_t kLeastLanes = 4;
  const TileRow* row = ir.target().RowFor(packing);
  const int64_t lanes = Ir::LanesOf(sum);
  const auto width = static_cast<int64_t>(std::max(std::bit_ceil<uint64_t>(lanes), kLeastLanes));
  const size_t size = std::countr_zero(width / kLeastLanes);
  if (row == nullptr || lanes == kScalar || size >= row->intrinsics.size() ||
      row->intrinsics[size] == nullptr) {
    return Emulated(ir, packing, sum, a, b);
  }
  Vals args = {Resized(ir, a, width), Resized(ir, b, width)};
  const Val wide = Resized(ir, sum, width);
  if (row->takes_accumulator) args.insert(args.begin(), wide);
  // Arm's instructions are declared for any width.
  std::vector<Type> overloads;
  if (std::string_view(row->family) == "AArch64") {
    const Type term = packing == Packing::kBFloat16 ? LLVMBFloatTypeInContext(ir.module().context())
                                                    : ir.IntType(8);
    overloads = {LLVMTypeOf(wide), Ir::VectorOf(term, width * TermsInWord(packing))};
  }
  const Val made = ir.OnBits(std::string("llvm.") + row->intrinsics[size], args, overloads);
  return Resized(ir, row->takes_accumulator ? made : ir.Binary(LLVMAdd, wide, made), lanes);
}

}  // namespace tenzr::backend::cpu
