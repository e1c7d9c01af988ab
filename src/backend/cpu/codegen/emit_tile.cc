// SPDX-License-Identifier: Apache-2.0
// A tile of accumulators, and the loops over the terms that it takes.
//
// The innermost loop holds a copy of the product's formula for each vector of the tile. Copies
// share an expression wherever they agree on all the axes that it depends on. So a tile of 6 rows
// by 4 vectors makes 10 loads for its 24 multiply-adds, and widens each narrow weight once.

#include "backend/cpu/codegen/emit_tile.h"

#include <map>

#include "backend/cpu/codegen/emit.h"
#include "backend/cpu/ir/product.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

Ints NumbersOf(const Tile& tile) {
  return Join(tile.strides, Ints{tile.cursor_step, tile.ragged_lanes});
}

Vals Listed(const TileArguments& arguments) {
  return Join(arguments.addresses, arguments.lengths, Vals{arguments.adds, arguments.cursor});
}

class TileEmitter {
 public:
  // `numbers` follow NumbersOf(tile).
  TileEmitter(Ir& ir, const Tile& tile, TileArguments arguments, const Vals& numbers)
      : ir_(ir),
        nest_(tile.structure.kernel.nests[0]),
        exprs_(nest_.exprs),
        store_(nest_.stores[0]),
        dtypes_(tile.structure.dtypes),
        dtype_(exprs_[store_.value].dtype),
        arguments_(std::move(arguments)),
        first_inner_(nest_.rank() - std::popcount(nest_.inner)),
        counters_(nest_.rank(), ir.Index(0)),
        cursor_(ir.Allocate(ir.PointerType())),
        integer_part_(IsAlongTerms() ? std::nullopt : IntegerPartOf(nest_, nest_.rank() - 1)) {
    auto stride = numbers.begin();
    ForEachAccess(nest_, [&](BufferId, ExprId offset, const Store*) {
      Vals& strides = strides_.emplace_back();
      for (int64_t axis = 0; axis < nest_.rank(); ++axis) {
        const int64_t described = *exprs_.Stride(offset, axis);
        strides.push_back(described == kStrideAtRunTime ? *stride++ : ir.Index(described));
      }
    });
    cursor_step_ = *stride++;
    if (tile.ragged_lanes != 0) ragged_mask_ = ir.MaskOf(*stride, nest_.lanes);
  }

  void Emit() {
    ir_.Store(arguments_.cursor, cursor_);
    MakeCopies();
    EmitLoop(first_inner_);
    Vals sums;
    for (const Copy& copy : copies_) sums.push_back(SumOf(copy));
    if (IsAlongTerms()) sums = TotalsOf(sums);
    for (Val& sum : sums) sum = EmitConvert(ir_, sum, dtype_, dtypes_[store_.buffer]);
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
    Val mask = nullptr;
    Val sum, integer_sum;  // Addresses. The second is for a group of terms.
  };

  bool IsAlongTerms() const { return nest_.IsInner(nest_.vector_axis); }
  int64_t Spacing(int64_t axis) const {
    if (axis >= first_inner_) return nest_.tiling->inner[axis - first_inner_].step;
    return axis == nest_.vector_axis ? nest_.lanes : 1;
  }
  // Whether a vector spans the last two axes. See FoldShortTerms.
  bool IsFolded() const { return Spacing(nest_.vector_axis) < nest_.lanes; }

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
      if (copy.lanes < nest_.lanes && ragged_mask_ != nullptr) {
        copy.lanes = nest_.lanes;
        copy.mask = ragged_mask_;
      }
      copy.sum = ir_.Allocate(ir_.TypeOf(dtype_, copy.lanes));
      ir_.Store(LLVMConstNull(ir_.TypeOf(dtype_, copy.lanes)), copy.sum);
      if (integer_part_) copy.integer_sum = ir_.Allocate(ir_.IntType(32, copy.lanes));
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

  // Repeats each element.
  Val InLanes(Val value, int64_t lanes) {
    const int64_t given = Ir::LanesOf(value);
    if (given == kScalar) return ir_.Splat(value, lanes);
    Ints positions = Range(lanes);
    for (int64_t& position : positions) position /= lanes / given;
    return given == lanes ? value : ir_.Shuffle(value, value, positions);
  }

  // A scalar, unless it moves along the axes that a vector spans.
  Val ValueOf(ExprId id, Ints position, int64_t all_lanes, Val mask) {
    const Expr& expr = exprs_[id];
    for (int64_t axis = 0; axis < first_inner_; ++axis) {
      if ((expr.axes & AxisBit(axis)) == 0) position[axis] = 0;
    }
    int64_t lanes = all_lanes;
    if ((expr.axes & AxisBit(nest_.vector_axis)) == 0) {
      const bool has_several = IsFolded() && (expr.axes & AxisBit(nest_.vector_axis - 1)) != 0;
      lanes = has_several ? all_lanes / Spacing(nest_.vector_axis) : kScalar;
      mask = nullptr;
    }
    Val& value = values_[{id, position}];
    if (value != nullptr) return value;
    if (expr.kind == Expr::kConstant) return value = ir_.FromBits(expr.dtype, expr.value);
    if (expr.kind == Expr::kLoad) {
      const Val address = AddressOf(static_cast<BufferId>(expr.value), position);
      return value = ir_.FromStored(expr.dtype,
                                    ir_.Load(ir_.StoredType(expr.dtype, lanes), address, mask));
    }
    Vals args;
    for (const ExprId arg : expr.args)
      args.push_back(InLanes(ValueOf(arg, position, all_lanes, mask), lanes));
    const DType operand = exprs_[expr.args.back()].dtype;
    if (expr.kind == Expr::kMulAdd) return value = ir_.Intrinsic("llvm.fmuladd", args);
    if (expr.kind == Expr::kWordDot) {
      return value = EmitWordDot(ir_, static_cast<Packing>(expr.value),
                                 LLVMConstNull(LLVMTypeOf(args[0])), args[0], args[1]);
    }
    if (expr.op == OpCode::kConvert) return value = EmitConvert(ir_, args[0], operand, expr.dtype);
    return value = expr.function ? EmitExpansion(ir_, *expr.function, args)
                                 : EmitOp(ir_, expr.op, operand, expr.dtype, args);
  }

  Val WithTerm(Val sum, Val a, Val b) {
    if (const Expr& term = exprs_[store_.value]; term.kind == Expr::kWordDot)
      return EmitWordDot(ir_, static_cast<Packing>(term.value), sum, a, b);
    return IsFloating(dtype_) ? ir_.Intrinsic("llvm.fmuladd", {a, b, sum})
                              : ir_.Binary(LLVMAdd, ir_.Binary(LLVMMul, a, b), sum);
  }

  // Takes `count` terms, which is 1 unless the vectors lie along them.
  void EmitTerms(int64_t count, Val mask = nullptr, Val share = nullptr) {
    values_.clear();
    for (const Copy& copy : copies_) {
      if (share != nullptr) TakeMeanOfGroup(copy, share);
      const int64_t lanes = IsAlongTerms() ? count : copy.lanes;
      Ints widened = Range(lanes);
      widened.resize(copy.lanes, lanes);
      Vals args;
      for (const ExprId factor : exprs_[store_.value].args) {
        Val x = InLanes(ValueOf(factor, copy.position, lanes, mask ? mask : copy.mask), lanes);
        if (mask != nullptr) x = ir_.Select(mask, x, LLVMConstNull(LLVMTypeOf(x)));
        args.push_back(lanes < copy.lanes ? ir_.Shuffle(x, LLVMConstNull(LLVMTypeOf(x)), widened)
                                          : x);
      }
      const Val sum = ir_.Load(ir_.TypeOf(dtype_, copy.lanes), copy.sum);
      ir_.Store(WithTerm(sum, args[0], args[1]), copy.sum);
    }
  }

  Val WithDots(Val sum, ExprId id, const Copy& copy) {
    const Expr& expr = exprs_[id];
    const auto value = [&](ExprId part) {
      return InLanes(ValueOf(part, copy.position, copy.lanes, copy.mask), copy.lanes);
    };
    if (expr.kind == Expr::kOp && expr.op == OpCode::kAdd)
      return WithDots(WithDots(sum, expr.args[0], copy), expr.args[1], copy);
    if (expr.kind != Expr::kWordDot) return ir_.Binary(LLVMAdd, sum, value(id));
    return EmitWordDot(ir_, static_cast<Packing>(expr.value), sum, value(expr.args[0]),
                       value(expr.args[1]));
  }

  // A term is linear in its integer part. So a group adds up to its length times the term of their
  // mean, and only the integers need its loop. SumOf() multiplies by the length.
  void EmitGroup(Val length) {
    for (const Copy& copy : copies_)
      ir_.Store(LLVMConstNull(ir_.IntType(32, copy.lanes)), copy.integer_sum);
    ir_.For(ir_.Index(0), length, 1, [&](Val counter) {
      counters_.back() = counter;
      EmitPrefetch();
      values_.clear();
      for (const Copy& copy : copies_) {
        const Val sum = ir_.Load(ir_.IntType(32, copy.lanes), copy.integer_sum);
        ir_.Store(WithDots(sum, exprs_[*integer_part_].args[0], copy), copy.integer_sum);
      }
    });
    counters_.back() = ir_.Index(0);
    const Val count = EmitConvert(ir_, length, DType::kInt64, dtype_);
    EmitTerms(1, nullptr, ir_.Binary(LLVMFDiv, LLVMConstReal(LLVMTypeOf(count), 1), count));
  }

  void TakeMeanOfGroup(const Copy& copy, Val share) {
    const Val sum = ir_.Load(ir_.IntType(32, copy.lanes), copy.integer_sum);
    values_[{*integer_part_, copy.position}] = ir_.Binary(
        LLVMFMul, EmitConvert(ir_, sum, DType::kInt32, dtype_), InLanes(share, copy.lanes));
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
    ir_.Store(at(cursor_step_), cursor_);
  }

  void EmitLoop(int64_t axis) {
    const Val length = arguments_.lengths[axis - first_inner_];
    if (integer_part_ && axis + 1 == nest_.rank()) return EmitGroup(length);
    const int64_t step = Spacing(axis);
    const bool is_last = axis + (IsFolded() ? 2 : 1) == nest_.rank();
    const int64_t terms_in_step = IsFolded() ? Spacing(nest_.vector_axis) : 1;
    const Val whole = ir_.WithInt(LLVMAnd, length, -step);
    ir_.For(ir_.Index(0), whole, step, [&](Val counter) {
      counters_[axis] = counter;
      if (!is_last) return EmitLoop(axis + 1);
      EmitPrefetch();
      EmitTerms(step * terms_in_step);
    });
    if (const int64_t tail = nest_.extents[axis] % step; tail > 0) {
      counters_[axis] = whole;
      ir_.If(ir_.Compare(LLVMIntSLT, whole, length), [&] {
        EmitTerms(ragged_mask_ != nullptr ? step : tail * terms_in_step, ragged_mask_);
      });
    }
  }

  Val SumOf(const Copy& copy) {
    const Val sum = ir_.Load(ir_.TypeOf(dtype_, copy.lanes), copy.sum);
    if (!integer_part_) return sum;
    const Val length = EmitConvert(ir_, arguments_.lengths.back(), DType::kInt64, dtype_);
    return ir_.Binary(LLVMFMul, sum, InLanes(length, copy.lanes));
  }

  // The sum of each vector's lanes. Every round halves the runs that belong together, and so two
  // vectors can share one addition.
  Vals TotalsOf(Vals vectors) {
    const int64_t count = std::ssize(vectors);
    for (int64_t half = nest_.lanes / 2; half > 0; half /= 2) {
      const Vals wide = std::exchange(vectors, {});
      const int64_t lanes = Ir::LanesOf(wide[0]) * (wide.size() > 1 ? 2 : 1);
      Ints low, high;
      for (int64_t i = 0; i < lanes; ++i) (i / half % 2 == 0 ? low : high).push_back(i);
      for (size_t i = 0; i < wide.size(); i += 2) {
        const Val a = wide[i], b = wide[std::min(i + 1, wide.size() - 1)];
        vectors.push_back(EmitCombine(ir_, Combiner::kAdd, dtype_, ir_.Shuffle(a, b, low),
                                      ir_.Shuffle(a, b, high)));
      }
    }
    Vals totals;
    for (int64_t i = 0, lanes = Ir::LanesOf(vectors[0]); i < count; ++i)
      totals.push_back(ir_.Lane(vectors[i / lanes], i % lanes));
    return totals;
  }

  void Write(const Vals& sums, bool adds) {
    const DType dtype = dtypes_[store_.buffer];
    for (size_t i = 0; i < sums.size(); ++i) {
      const Val address = AddressOf(store_.buffer, copies_[i].position);
      const Val sum =
          adds ? EmitCombine(ir_, Combiner::kAdd, dtype,
                             ir_.Load(LLVMTypeOf(sums[i]), address, copies_[i].mask), sums[i])
               : sums[i];
      ir_.StoreElements(dtype, sum, address, copies_[i].mask);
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
  Val cursor_, cursor_step_;
  std::optional<ExprId> integer_part_;
  Val ragged_mask_ = nullptr;
  std::vector<Copy> copies_;
  std::map<std::pair<ExprId, Ints>, Val> values_;  // Of the terms being written.
};

}  // namespace

// A general function finds the numbers in its record, and any other takes them as arguments.
Val TileFunctions::FunctionOf(const Ir& caller, const Tile& tile, const TileArguments& arguments) {
  auto& functions = functions_[tile.ragged_lanes != 0 ? 1 : 0];
  Val& function = functions[tile.structure];
  if (function != nullptr) return function;
  std::vector<Type> types;
  for (const Val argument : Listed(arguments)) types.push_back(LLVMTypeOf(argument));
  if (!caller.IsGeneral()) types.resize(types.size() + NumbersOf(tile).size(), caller.IntType(64));
  Ir ir(caller.module(), Format("tile{}", functions.size() - 1), types, caller.PointerType(),
        caller.sizes());
  Vals given;
  for (size_t i = 0; i < types.size(); ++i) given.push_back(ir.Parameter(i));
  for (const int64_t number : ir.IsGeneral() ? NumbersOf(tile) : Ints())
    given.push_back(ir.Lookup(number));
  const auto [addresses, lengths, two, numbers] =
      Chop(given, arguments.addresses.size(), arguments.lengths.size(), 2);
  TileEmitter(ir, tile, {addresses, lengths, two[0], two[1]}, numbers).Emit();
  return function = ir.function();
}

Val TileFunctions::Call(Ir& ir, const std::vector<Tile>& tiles, Val choice,
                        const TileArguments& arguments) {
  if (ir.IsGeneral()) {
    Record& choices = ir.module().records().Add();
    for (const Tile& tile : tiles) {
      Record& record = ir.module().records().Add(FunctionOf(ir, tile, arguments));
      for (const int64_t number : NumbersOf(tile)) record.Add(number);
      choices.AddLink(record);
    }
    const Val chosen = ir.Address(ir.AddressOf(choices), ir.PointerType(), choice);
    return ir.CallRecord(ir.Load(ir.PointerType(), chosen), Listed(arguments), ir.PointerType());
  }
  const std::function<Val(int64_t)> call_from = [&](int64_t i) {
    const auto call = [&] {
      Vals all = Listed(arguments);
      for (const int64_t number : NumbersOf(tiles[i])) all.push_back(ir.Index(number));
      return ir.Call(FunctionOf(ir, tiles[i], arguments), all, ir.PointerType());
    };
    if (i + 1 == std::ssize(tiles)) return call();
    return ir.Choose(ir.Compare(LLVMIntEQ, choice, ir.Index(i)), call,
                     [&] { return call_from(i + 1); });
  };
  return call_from(0);
}

}  // namespace tenzr::backend::cpu
