// SPDX-License-Identifier: Apache-2.0
// A block's instructions as LLVM's, and its loop over rows.

#include "backend/cpu/codegen/emit_block.h"

#include <bit>

#include "common/format.h"
#include "common/lists.h"
#include "kernels/parallel.h"

namespace tenzr::backend::cpu {
namespace {

class CodeEmitter {
 public:
  CodeEmitter(Ir& ir, const Piece& piece, const Vals& addresses, bool is_whole_function)
      : ir_(ir),
        code_(piece.code),
        scopes_(piece.scopes.get()),
        addresses_(addresses),
        is_whole_function_(is_whole_function),
        splats_(code_.size()) {}

  void Run() {
    std::string_view named;
    for (const Instruction& instruction : code_) {
      if (scopes_ != nullptr && instruction.num_args > 0 &&
          instruction.kind != Instruction::kStore) {
        const std::string_view scope = (*scopes_)[instruction.scope.position].text();
        if (std::exchange(named, scope) != scope) ir_.NameScope(scope);
      }
      values_.push_back(Emit(instruction));
    }
  }

 private:
  // LLVM is slow with odd widths, so a vector has spare lanes, which may hold anything.
  static int64_t WidthOf(const Instruction& instruction) {
    return instruction.lanes == 1 ? kScalar : std::bit_ceil(instruction.lanes);
  }

  Val Resized(Val vector, int64_t lanes) {
    if (Ir::LanesOf(vector) == kScalar || Ir::LanesOf(vector) == lanes) return vector;
    return ir_.Shuffle(vector, LLVMGetPoison(LLVMTypeOf(vector)), Range(lanes));
  }

  Val Operand(const Instruction& user, size_t position) {
    const Node arg = user.args()[position];
    if (code_[arg].lanes > 1 || user.lanes == 1) return values_[arg];
    Val& splat = splats_[arg];
    if (splat == nullptr || Ir::LanesOf(splat) != WidthOf(user)) {
      splat = ir_.Splat(values_[arg], WidthOf(user));
    }
    return splat;
  }

  Val AddressOf(const Instruction& access, int64_t lane) {
    return ir_.Address(addresses_[access.buffer], ir_.IntType(8),
                       ir_.Index(access.value + lane * access.stride));
  }

  static bool IsContiguous(const Instruction& access) {
    return access.stride == SizeOf(access.dtype);
  }

  // The lanes to touch, if the target does that in one instruction; otherwise null.
  Val MaskOf(const Instruction& access) {
    if (!ir_.target().has_masks || access.lanes == WidthOf(access) || !IsFloating(access.dtype))
      return nullptr;
    Vals bits;
    for (const int64_t lane : Range(WidthOf(access)))
      bits.push_back(ir_.Int(ir_.IntType(1), lane < access.lanes ? 1 : 0));
    return ir_.FromLanes(bits);
  }

  Val Load(const Instruction& load) {
    const auto read = [&](int64_t lanes, int64_t first) {
      const Type type = ir_.StoredType(load.dtype, lanes);
      const Val address = AddressOf(load, first);
      return is_whole_function_ ? ir_.LoadInvariant(type, address) : ir_.Load(type, address);
    };
    if (load.lanes == 1) return read(kScalar, 0);
    if (!IsContiguous(load)) {
      Vals lanes;
      for (int64_t lane = 0; lane < load.lanes; ++lane) lanes.push_back(read(kScalar, lane));
      return Resized(ir_.FromLanes(lanes), WidthOf(load));
    }
    const Val mask = MaskOf(load);
    if (mask == nullptr) return Resized(read(load.lanes, 0), WidthOf(load));
    return ir_.Load(ir_.TypeOf(load.dtype, WidthOf(load)), AddressOf(load, 0), mask);
  }

  void Store(const Instruction& store) {
    const Val value = Operand(store, 0);
    if (store.lanes > 1 && !IsContiguous(store)) {
      for (int64_t lane = 0; lane < store.lanes; ++lane) {
        ir_.StoreElements(store.dtype, ir_.Lane(value, lane), AddressOf(store, lane));
      }
    } else if (const Val mask = store.lanes > 1 ? MaskOf(store) : nullptr) {
      ir_.Store(value, AddressOf(store, 0), mask);
    } else {
      ir_.StoreElements(store.dtype, Resized(value, store.lanes), AddressOf(store, 0));
    }
  }

  Val Operation(const Instruction& instruction) {
    Vals args;
    for (size_t i = 0; i < instruction.num_args; ++i) args.push_back(Operand(instruction, i));
    if (instruction.kind == Instruction::kMulAdd) {
      if ((instruction.value & Instruction::kNegatesProduct) != 0) args[0] = ir_.Negate(args[0]);
      if ((instruction.value & Instruction::kNegatesAddend) != 0) args[2] = ir_.Negate(args[2]);
      return ir_.Intrinsic(ir_.target().has_fma ? "llvm.fma" : "llvm.fmuladd", args);
    }
    const OpCode op = instruction.op;
    const DType operand = code_[instruction.args().back()].dtype;
    // These could branch on a spare lane, or trap.
    if (HasTrait(op, kCostly) || (HasTrait(op, kDividing) && !IsFloating(operand))) {
      for (Val& arg : args) arg = Resized(arg, instruction.lanes);
    }
    return Resized(HasTrait(op, kCostly) && IsFloating(operand)
                       ? EmitSharedOp(ir_, op, operand, args)
                       : EmitOp(ir_, op, operand, instruction.dtype, args),
                   WidthOf(instruction));
  }

  Val Emit(const Instruction& instruction) {
    switch (instruction.kind) {
      case Instruction::kConstant:
        return ir_.FromBits(instruction.dtype, instruction.value);
      case Instruction::kLoad:
        return ir_.FromStored(instruction.dtype, Load(instruction));
      case Instruction::kStore:
        Store(instruction);
        return nullptr;
      case Instruction::kLane:
        return ir_.Lane(values_[instruction.args()[0]], instruction.value);
      case Instruction::kPack:
        return Pack(instruction);
      default:
        return Operation(instruction);
    }
  }

  // The constants are there from the start. Lanes of another vector come in one shuffle.
  Val Pack(const Instruction& pack) {
    const int64_t width = WidthOf(pack);
    Vals constants(width, LLVMGetPoison(ir_.TypeOf(pack.dtype)));
    for (size_t lane = 0; lane < pack.lanes; ++lane) {
      const Val value = values_[pack.args()[lane]];
      if (LLVMIsConstant(value) != 0) constants[lane] = value;
    }
    Val vector = LLVMConstVector(constants.data(), width);
    const auto source_of = [&](size_t lane) {
      const Instruction& scalar = code_[pack.args()[lane]];
      const bool is_lane =
          scalar.kind == Instruction::kLane && WidthOf(code_[scalar.args()[0]]) == width;
      return is_lane ? scalar.args()[0] : kNone;
    };
    std::array<bool, kMaxBlockLanes> is_done = {};
    for (size_t lane = 0; lane < pack.lanes; ++lane) {
      const Val value = values_[pack.args()[lane]];
      if (is_done[lane] || LLVMIsConstant(value) != 0) continue;
      const Node source = source_of(lane);
      Ints positions = Range(width);
      for (size_t other = lane; other < pack.lanes; ++other) {
        if (source != kNone ? source_of(other) != source : pack.args()[other] != pack.args()[lane])
          continue;
        positions[other] = width + (source != kNone ? code_[pack.args()[other]].value : other);
        is_done[other] = true;
      }
      vector = ir_.Shuffle(vector, source != kNone ? values_[source] : ir_.Splat(value, width),
                           positions);
    }
    return vector;
  }

  Ir& ir_;
  const Code& code_;
  const std::vector<ScopePath>* scopes_;
  const Vals& addresses_;
  bool is_whole_function_;
  Vals values_, splats_;
};

}  // namespace

size_t BlockEmitter::CodeHash::operator()(const Code& code) const {
  uint64_t hash = 0;
  for (const Instruction& instruction : code) {
    hash = MixHash(hash, static_cast<int64_t>(HashOf(instruction)));
  }
  return hash;
}

Val BlockEmitter::PieceFunction(const Piece& piece, Tier tier, Sizes sizes) {
  auto& pieces = pieces_[static_cast<int>(sizes)];
  Val& function = pieces[piece.code];
  if (function != nullptr && piece.scopes == nullptr) return function;
  Ir ir(module_, Format("piece{}", pieces.size() - 1), piece.buffers.size(), 0, sizes);
  if (tier == Tier::kCheap) ir.DeclareCold();
  Vals addresses;
  Ints reach(piece.buffers.size());
  // Two operands may be one buffer, and a C compiler warns of that if either is restricted.
  std::vector<bool> is_restricted(reach.size(), !module_.target().is_source);
  for (const Instruction& access : piece.code) {
    if (access.buffer == kNone) continue;
    const int64_t end = access.value + (access.lanes - 1) * access.stride + SizeOf(access.dtype);
    reach[access.buffer] = std::max(reach[access.buffer], end);
    if (access.kind == Instruction::kStore) is_restricted[access.buffer] = true;
  }
  for (size_t i = 0; i < reach.size(); ++i)
    addresses.push_back(is_restricted[i] ? ir.UnaliasedParameter(i, reach[i]) : ir.Parameter(i));
  CodeEmitter(ir, piece, addresses, true).Run();
  ir.Return();
  return function = ir.function();
}

void BlockEmitter::EmitPiece(Ir& ir, const Piece& piece, const Vals& addresses, Tier tier) {
  if (tier == Tier::kInlined) return CodeEmitter(ir, piece, addresses, false).Run();
  ir.Call(PieceFunction(piece, tier, ir.sizes()), addresses);
}

Val GuardFailed(Ir& ir, const Block& block, Val scratch) {
  const Type type =
      ir.StoredType(DType::kBool, block.guard_lanes > 1 ? block.guard_lanes : kScalar);
  return ir.WithInt(LLVMXor, ir.All(ir.FromStored(DType::kBool, ir.Load(type, scratch))), 1);
}

// The last vector ends at the last row, and so computes a few rows again.
Val BlockEmitter::TaskFunction(const Block& block, Sizes sizes) {
  Ir ir(module_, "rows", 1, 2, sizes);
  const int64_t vectors = kernels::CeilDiv(block.rows, block.lanes);
  ForEachTask(ir, vectors, block.tasks, [&](Val task, Val first, Val last) {
    ir.For(first, last, 1, [&](Val vector) {
      const Val row = ir.Intrinsic("llvm.smin", {ir.WithInt(LLVMMul, vector, block.lanes),
                                                 ir.Lookup(block.rows - block.lanes)});
      const auto address_of = [&](int32_t position) {
        const Val offset = position < std::ssize(block.row_bytes)
                               ? ir.WithInt(LLVMMul, row, block.row_bytes[position])
                               : ir.WithInt(LLVMMul, task, block.scratch_bytes);
        return ir.Address(ListedAddress(ir, position), ir.IntType(8), offset);
      };
      const auto run = [&](const std::vector<Piece>& pieces) {
        for (const Piece& piece : pieces) {
          Vals addresses;
          for (const int32_t position : piece.buffers) addresses.push_back(address_of(position));
          EmitPiece(ir, piece, addresses, Tier::kOptimized);
        }
      };
      run(block.pieces);
      if (block.fallback.empty()) return;
      const Val scratch = address_of(static_cast<int32_t>(block.row_bytes.size()));
      ir.If(GuardFailed(ir, block, scratch), [&] { run(block.fallback); });
    });
  });
  ir.Return();
  return ir.function();
}

}  // namespace tenzr::backend::cpu
