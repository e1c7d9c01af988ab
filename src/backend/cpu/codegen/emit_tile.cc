// SPDX-License-Identifier: Apache-2.0
// A tile of accumulators, and the loops over the terms that it takes.
//
// The innermost loop holds a copy of the product's formula for each vector of the tile. Copies
// share an expression wherever they agree on all the axes that it depends on. So a tile of 6 rows
// by 4 vectors makes 10 loads for its 24 multiply-adds, and widens each narrow weight once.

#include "backend/cpu/codegen/emit_tile.h"

#include <map>

#include "backend/cpu/codegen/emit.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

class TileEmitter {
 public:
  TileEmitter(Ir& ir, const Structure& structure, TileArguments arguments)
      : ir_(ir),
        nest_(structure.kernel.nests[0]),
        exprs_(nest_.exprs),
        store_(nest_.stores[0]),
        dtypes_(structure.dtypes),
        dtype_(exprs_[store_.value].dtype),
        arguments_(std::move(arguments)),
        first_inner_(nest_.rank() - std::popcount(nest_.inner)),
        counters_(nest_.rank(), ir.Index(0)),
        cursor_(ir.Allocate(ir.PointerType())) {
    auto stride = arguments_.strides.begin();
    ForEachAccess(nest_, [&](BufferId, ExprId offset, const Store*) {
      Vals& strides = strides_.emplace_back();
      for (int64_t axis = 0; axis < nest_.rank(); ++axis) {
        strides.push_back(HasRunTimeStride(nest_, offset, axis)
                              ? *stride++
                              : ir.Index(*exprs_.Stride(offset, axis)));
      }
    });
  }

  void Emit() {
    ir_.Store(arguments_.cursor, cursor_);
    MakeCopies();
    EmitLoop(first_inner_);
    Vals sums;
    for (const Copy& copy : copies_) sums.push_back(Finished(copy));
    if (SizeOf(dtypes_[store_.buffer]) < SizeOf(dtype_)) {
      Write(sums, false);
    } else {
      ir_.If(
          ir_.Compare(LLVMIntNE, arguments_.adds, ir_.Index(0)), [&] { Write(sums, true); },
          [&] { Write(sums, false); });
    }
    ir_.Return(ir_.Load(ir_.PointerType(), cursor_));
  }

 private:
  struct Copy {
    Ints position;  // Along each axis.
    int64_t lanes;
    Val sum;  // An address.
  };

  bool IsAlongTerms() const { return nest_.IsInner(nest_.vector_axis); }
  int64_t Spacing(int64_t axis) const { return axis == nest_.vector_axis ? nest_.lanes : 1; }

  // The axis with the most copies changes most slowly, so that few operands are live at once.
  void MakeCopies() {
    Ints axes = Range(first_inner_);
    std::ranges::stable_sort(axes, std::greater(),
                             [&](int64_t axis) { return nest_.extents[axis] / Spacing(axis); });
    copies_ = {{Ints(nest_.rank()), nest_.lanes}};
    for (const int64_t axis : axes) {
      for (Copy copy : std::exchange(copies_, {})) {
        for (int64_t at = 0; at < nest_.extents[axis]; at += Spacing(axis)) {
          copy.position[axis] = at;
          if (axis == nest_.vector_axis)
            copy.lanes = std::min(nest_.lanes, nest_.extents[axis] - at);
          copies_.push_back(copy);
        }
      }
    }
    for (Copy& copy : copies_) {
      copy.sum = ir_.Allocate(ir_.TypeOf(dtype_, copy.lanes));
      ir_.Store(LLVMConstNull(ir_.TypeOf(dtype_, copy.lanes)), copy.sum);
    }
  }

  // The terms' part comes last, so that the rest is the same in every step.
  Val AddressOf(BufferId buffer, const Ints& position) {
    const Type element = ir_.StoredType(dtypes_[buffer]);
    Val address = arguments_.addresses[buffer];
    for (int64_t axis = 0; axis < nest_.rank(); ++axis) {
      const Val count = nest_.IsInner(axis) ? counters_[axis] : ir_.Index(position[axis]);
      const Val stride = strides_[buffer][axis];
      if (LLVMIsNull(count) != 0 || LLVMIsNull(stride) != 0) continue;
      address = ir_.Address(address, element, ir_.Binary(LLVMMul, count, stride));
    }
    return address;
  }

  Val InLanes(Val value, int64_t lanes) {
    return Ir::LanesOf(value) == kScalar ? ir_.Splat(value, lanes) : value;
  }

  // A scalar, unless it moves along the vector axis.
  Val ValueOf(ExprId id, Ints position, int64_t lanes) {
    const Expr& expr = exprs_[id];
    for (int64_t axis = 0; axis < first_inner_; ++axis) {
      if ((expr.axes & AxisBit(axis)) == 0) position[axis] = 0;
    }
    if ((expr.axes & AxisBit(nest_.vector_axis)) == 0) lanes = kScalar;
    Val& value = values_[{id, position}];
    if (value != nullptr) return value;
    if (expr.kind == Expr::kConstant) return value = ir_.FromBits(expr.dtype, expr.value);
    if (expr.kind == Expr::kLoad) {
      const Val address = AddressOf(static_cast<BufferId>(expr.value), position);
      return value =
                 ir_.FromStored(expr.dtype, ir_.Load(ir_.StoredType(expr.dtype, lanes), address));
    }
    Vals args;
    for (const ExprId arg : expr.args)
      args.push_back(InLanes(ValueOf(arg, position, lanes), lanes));
    const DType operand = exprs_[expr.args.back()].dtype;
    if (expr.kind == Expr::kMulAdd) return value = ir_.Intrinsic("llvm.fmuladd", args);
    if (expr.op == OpCode::kConvert) return value = EmitConvert(ir_, args[0], operand, expr.dtype);
    return value = expr.function ? EmitExpansion(ir_, *expr.function, args)
                                 : EmitOp(ir_, expr.op, operand, expr.dtype, args);
  }

  // Takes `count` terms, which is 1 unless the vectors lie along them.
  void EmitTerms(int64_t count) {
    values_.clear();
    for (const Copy& copy : copies_) {
      const int64_t lanes = IsAlongTerms() ? count : copy.lanes;
      Ints widened = Range(lanes);
      widened.resize(copy.lanes, lanes);
      Vals args;
      for (const ExprId factor : exprs_[store_.value].args) {
        const Val x = InLanes(ValueOf(factor, copy.position, lanes), lanes);
        args.push_back(lanes < copy.lanes ? ir_.Shuffle(x, LLVMConstNull(LLVMTypeOf(x)), widened)
                                          : x);
      }
      const Val sum = ir_.Load(ir_.TypeOf(dtype_, copy.lanes), copy.sum);
      ir_.Store(IsFloating(dtype_)
                    ? ir_.Intrinsic("llvm.fmuladd", {args[0], args[1], sum})
                    : ir_.Binary(LLVMAdd, ir_.Binary(LLVMMul, args[0], args[1]), sum),
                copy.sum);
    }
  }

  // A prefetch never faults, so the cursor may run past the end of its array.
  void EmitPrefetch() {
    const int64_t bytes = nest_.tiling->prefetch.step_bytes;
    if (bytes == 0) return;
    const Val cursor = ir_.Load(ir_.PointerType(), cursor_);
    const auto at = [&](Val offset) { return ir_.Address(cursor, ir_.IntType(8), offset); };
    const auto option = [&](int64_t value) { return ir_.Int(ir_.IntType(32), value); };
    for (int64_t n = 0; n < bytes; n += detail::Buffer::kAlignment) {
      // To read, into the second-level cache, as data.
      ir_.Intrinsic("llvm.prefetch", {at(ir_.Index(n)), option(0), option(2), option(1)});
    }
    ir_.Store(at(arguments_.cursor_step), cursor_);
  }

  void EmitLoop(int64_t axis) {
    const Val length = arguments_.lengths[axis - first_inner_];
    const int64_t step = Spacing(axis);
    const Val whole = ir_.WithInt(LLVMAnd, length, -step);
    ir_.For(ir_.Index(0), whole, step, [&](Val counter) {
      counters_[axis] = counter;
      if (axis + 1 < nest_.rank()) return EmitLoop(axis + 1);
      EmitPrefetch();
      EmitTerms(step);
    });
    if (const int64_t tail = nest_.extents[axis] % step; tail > 0) {
      counters_[axis] = whole;
      ir_.If(ir_.Compare(LLVMIntSLT, whole, length), [&] { EmitTerms(tail); });
    }
  }

  // In the result's type.
  Val Finished(const Copy& copy) {
    Val sum = ir_.Load(ir_.TypeOf(dtype_, copy.lanes), copy.sum);
    if (IsAlongTerms()) sum = EmitAcrossLanes(ir_, Combiner::kAdd, dtype_, sum);
    return EmitConvert(ir_, sum, dtype_, dtypes_[store_.buffer]);
  }

  void Write(const Vals& sums, bool adds) {
    const DType dtype = dtypes_[store_.buffer];
    for (size_t i = 0; i < sums.size(); ++i) {
      const Val address = AddressOf(store_.buffer, copies_[i].position);
      const Val sum = adds ? EmitCombine(ir_, Combiner::kAdd, dtype,
                                         ir_.Load(LLVMTypeOf(sums[i]), address), sums[i])
                           : sums[i];
      ir_.StoreElements(dtype, sum, address);
    }
  }

  Ir& ir_;
  const Nest& nest_;
  const Exprs& exprs_;
  const Store& store_;
  const std::vector<DType>& dtypes_;
  DType dtype_;  // Of the sums.
  TileArguments arguments_;
  int64_t first_inner_;
  std::vector<Vals> strides_;  // By buffer and axis.
  Vals counters_;
  Val cursor_;
  std::vector<Copy> copies_;
  std::map<std::pair<ExprId, Ints>, Val> values_;  // Of the terms being written.
};

}  // namespace

bool HasRunTimeStride(const Nest& tile, ExprId offset, int64_t axis) {
  return axis != tile.vector_axis && axis + 1 < tile.rank() && tile.exprs.Stride(offset, axis) != 0;
}

Val TileFunctions::Call(Ir& ir, const Structure& tile, const TileArguments& arguments) {
  const auto& [addresses, strides, lengths, adds, cursor, cursor_step] = arguments;
  const Vals all = Join(addresses, lengths, strides, Vals{adds, cursor, cursor_step});
  Val& function = functions_[tile];
  if (function == nullptr) {
    std::vector<Type> types;
    for (const Val argument : all) types.push_back(LLVMTypeOf(argument));
    Ir body(ir.module(), Format("tile{}", functions_.size() - 1), types, ir.PointerType());
    Vals parameters;
    for (size_t i = 0; i < all.size(); ++i) parameters.push_back(body.Parameter(i));
    const auto [own_addresses, own_lengths, own_strides, rest] =
        Chop(parameters, addresses.size(), lengths.size(), strides.size());
    TileEmitter(body, tile, {own_addresses, own_strides, own_lengths, rest[0], rest[1], rest[2]})
        .Emit();
    function = body.function();
  }
  return ir.Call(function, all, ir.PointerType());
}

}  // namespace tenzr::backend::cpu
