// SPDX-License-Identifier: Apache-2.0
// A nest as vector loops, each expression placed in the outermost loop that can hold it.

#include "backend/cpu/codegen/nest_emitter.h"
#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

bool IsCostly(const Expr& expr) {
  return expr.kind == Expr::kOp && HasTrait(expr.op, kCostly) && !expr.function &&
         (expr.dtype == DType::kFloat32 || expr.dtype == DType::kFloat64);
}

}  // namespace

NestEmitter::NestEmitter(Ir& ir, const Plan& plan, const Nest& nest, const Vals& addresses,
                         const Rows& rows)
    : ir_(ir),
      plan_(plan),
      nest_(nest),
      exprs_(nest.exprs),
      rows_(rows),
      interior_(nest),
      shares_functions_(std::ranges::count_if(exprs_, IsCostly) > cost::kMaxInlinedFunctions),
      order_(Range(nest.rank())),
      counters_(nest.rank()),
      values_(exprs_.size()),
      outer_terms_(exprs_.size()),
      by_depth_(nest.rank() + 1),
      accumulators_(nest.stores.size()) {
  const BufferIds buffers = BuffersOf(nest);
  for (size_t i = 0; i < buffers.size(); ++i) addresses_[buffers[i]] = addresses[i];
  std::ranges::sort(order_, {}, [&](int64_t axis) { return std::pair(nest.IsInner(axis), axis); });
  first_inner_ = nest.rank() - std::popcount(nest.inner);
  for (ExprId id = 0; id < exprs_.size(); ++id) {
    int64_t depth = nest.rank();
    while (depth > 0 && (exprs_[id].axes & AxisBit(order_[depth - 1])) == 0) --depth;
    by_depth_[depth].push_back(id);
  }
}

void NestEmitter::Emit(TileFunctions& tiles) {
  if (nest_.tiling) return EmitProduct(tiles);
  FindRuns();
  EmitBody(0);
  if (std::ranges::any_of(nest_.stores, &Store::is_non_temporal)) ir_.Fence();
}

void NestEmitter::EmitBody(int64_t depth) {
  for (const ExprId id : by_depth_[depth]) {
    if (!is_in_interior_ || needed_in_interior_[id]) values_[id] = Compute(id);
  }
  if (depth > 0 && depth + 1 == nest_.rank()) HoistOuterTerms();
  if (depth == nest_.rank()) {
    for (int64_t i = 0; i < std::ssize(accumulators_);) {
      const int64_t written = WriteInterleaved(i);
      if (written == 0) EmitStore(nest_.stores[i], accumulators_[i]);
      i += std::max<int64_t>(written, 1);
    }
  } else if (depth == first_inner_) {
    for (size_t i = 0; i < accumulators_.size(); ++i)
      accumulators_[i] = StartAccumulator(nest_.stores[i]);
    EmitLoop(depth);
    for (size_t i = 0; i < accumulators_.size(); ++i)
      FinishAccumulator(nest_.stores[i], accumulators_[i]);
  } else {
    EmitLoop(depth);
  }
}

void NestEmitter::EmitLoop(int64_t depth) {
  const int64_t axis = order_[depth];
  const bool is_tiled = axis == 0 && rows_.tile > 0;
  const Val begin = is_tiled ? rows_.begin : ir_.Index(0);
  const Val end = is_tiled ? rows_.end : ir_.Index(nest_.extents[axis]);
  if (depth + 1 == nest_.rank() && !TransposedLoads().empty()) {
    return EmitTransposingLoop(depth, begin, end);
  }
  if (axis != nest_.vector_axis) return EmitSteps(depth, begin, end, 1);
  // Tiles hold whole vectors, so the only tail is the axis's own, and its width is known.
  const Val whole = ir_.WithInt(LLVMAnd, end, -nest_.lanes);
  lanes_ = nest_.lanes;
  EmitSteps(depth, begin, whole, lanes_);
  lanes_ = nest_.extents[axis] % nest_.lanes;
  if (lanes_ > 0) ir_.If(ir_.Compare(LLVMIntSLT, whole, end), [&] { EmitStep(depth, whole); });
  lanes_ = kScalar;
}

void NestEmitter::EmitStep(int64_t depth, Val counter) {
  counters_[order_[depth]] = counter;
  EmitBody(depth + 1);
}

// The innermost loop of a padded nest has a second version for the interior, which runs between
// two runs of the general one.
void NestEmitter::EmitSteps(int64_t depth, Val begin, Val end, int64_t step) {
  const auto body = [&](Val counter) { EmitStep(depth, counter); };
  if (depth == run_depth_ && std::ranges::any_of(accumulators_, &Accumulator::wide)) {
    return ir_.For(begin, end, run_steps_ * step, [&](Val first) {
      const Val limit = ir_.WithInt(LLVMAdd, first, run_steps_ * step);
      ir_.For(first, ir_.Intrinsic("llvm.smin", {limit, end}), step, body);
      for (const Accumulator& acc : accumulators_) Widen(acc);
    });
  }
  if (depth + 1 < nest_.rank() || !nest_.peels_interior) return ir_.For(begin, end, step, body);
  const int64_t axis = order_[depth];
  const Val is_inside = OuterAxesAreInInterior();
  const auto bound = [&](int64_t position, Val least) {
    const Val clamped = ir_.Clamp(ir_.Index(position / step * step), least, end);
    return ir_.Select(is_inside, clamped, end);
  };
  const Val from = bound(interior_.First(axis) + step - 1, begin);
  const Val to = bound(interior_.Last(axis) + 1, from);
  ir_.For(ir_.Index(0), ir_.Index(2), 1, [&](Val run) {
    const Val is_first = ir_.Compare(LLVMIntEQ, run, ir_.Index(0));
    const Val start = ir_.Select(is_first, begin, to);
    ir_.For(start, ir_.Select(is_first, from, end), step, body);
    is_in_interior_ = true;
    needed_in_interior_ = interior_.Needed();
    ir_.For(ir_.Select(is_first, from, to), to, step, body);
    is_in_interior_ = false;
  });
}

Val NestEmitter::OuterAxesAreInInterior() {
  Val is_inside = ir_.Int(ir_.IntType(1), 1);
  for (const int64_t axis : Part(order_, 0, order_.size() - 1)) {
    const int64_t first = interior_.First(axis);
    const int64_t last = interior_.Last(axis) - (axis == nest_.vector_axis ? lanes_ - 1 : 0);
    const Val distance = ir_.WithInt(LLVMSub, counters_[axis], first);
    const Val count = ir_.Index(std::max<int64_t>(last - first + 1, 0));
    is_inside = ir_.Binary(LLVMAnd, is_inside, ir_.Compare(LLVMIntULT, distance, count));
  }
  return is_inside;
}

// If this has a value, values_[id] holds only lane 0, and each next lane is so much more.
std::optional<int64_t> NestEmitter::StrideOf(ExprId id) const {
  return nest_.vector_axis == kNone ? 0 : exprs_.Stride(id, nest_.vector_axis);
}

// An index as a vector of integers of this size.
Val NestEmitter::IndexLanes(ExprId id, int64_t bits) {
  const Val value = ir_.Resize(values_[id], bits, true);
  const std::optional<int64_t> stride = StrideOf(id);
  if (!stride) return value;
  Vals steps;
  for (int64_t i = 0; i < lanes_; ++i) steps.push_back(ir_.IntLike(value, i * *stride));
  return ir_.Binary(LLVMAdd, ir_.Splat(value, lanes_), LLVMConstVector(steps.data(), lanes_));
}

Val NestEmitter::InLanes(ExprId id, int64_t lanes) {
  if (is_in_interior_ && interior_.Holds(id)) return ir_.Int(ir_.IntType(1, lanes), 1);
  if (StrideOf(id) == 0) return ir_.Splat(values_[id], lanes);
  return StrideOf(id) ? IndexLanes(id, 64) : values_[id];
}

// Vectors of 32-bit indices take half the registers, and have more instructions.
std::pair<Val, DType> NestEmitter::Narrowed(ExprId id, int64_t lanes) {
  const Expr& expr = exprs_[id];
  if (StrideOf(id) != 0 && expr.low > INT32_MIN && expr.high < INT32_MAX) {
    return {IndexLanes(id, 32), DType::kInt32};
  }
  return {InLanes(id, lanes), expr.dtype};
}

Val NestEmitter::Compute(ExprId id) {
  const Expr& expr = exprs_[id];
  const int64_t lanes = StrideOf(id) ? kScalar : lanes_;
  switch (expr.kind) {
    case Expr::kConstant:
      return ir_.FromBits(expr.dtype, expr.value);
    case Expr::kAxis:
      return counters_[expr.value];
    case Expr::kSum:
      return Sum(id, lanes);
    case Expr::kQuotient:
    case Expr::kModulo: {
      const bool is_short = expr.value < INT32_MAX;
      const Val x = is_short ? Narrowed(expr.args[0], lanes).first : InLanes(expr.args[0], lanes);
      return ir_.Resize(
          ir_.WithInt(expr.kind == Expr::kModulo ? LLVMURem : LLVMUDiv, x, expr.value), 64, false);
    }
    case Expr::kClamped:
      return Clamped(expr, lanes);
    case Expr::kBelow: {
      const bool is_short = expr.value < INT32_MAX;
      const Val x = is_short ? Narrowed(expr.args[0], lanes).first : InLanes(expr.args[0], lanes);
      return ir_.Compare(LLVMIntULT, x, ir_.IntLike(x, expr.value));
    }
    case Expr::kLoad:
      if (const auto block = blocks_.find(id); block != blocks_.end()) {
        const Type row = ir_.StoredType(expr.dtype, nest_.lanes);
        const Val whole = ir_.Load(row, ir_.Address(block->second, row, block_row_));
        return ir_.FromStored(expr.dtype, ir_.Shuffle(whole, whole, Range(lanes)));
      }
      return Read(static_cast<BufferId>(expr.value), expr.args[0], lanes, expr.factors[0]);
    case Expr::kMulAdd:
      return ir_.Intrinsic("llvm.fmuladd",
                           {InLanes(expr.args[0], lanes), InLanes(expr.args[1], lanes),
                            InLanes(expr.args[2], lanes)});
    case Expr::kOp:
      break;
  }
  if (expr.op == OpCode::kConvert) {
    const auto [x, dtype] = Narrowed(expr.args[0], lanes);
    return EmitConvert(ir_, x, dtype, expr.dtype);
  }
  if (is_in_interior_ && expr.op == OpCode::kSelect && interior_.Holds(expr.args[0])) {
    return InLanes(expr.args[1], lanes);
  }
  Vals args;
  for (const ExprId arg : expr.args) args.push_back(InLanes(arg, lanes));
  if (expr.function) return EmitExpansion(ir_, *expr.function, args);
  if (IsCostly(expr) && (lanes == kScalar || shares_functions_)) {
    return EmitSharedOp(ir_, expr.op, expr.dtype, args);
  }
  return EmitOp(ir_, expr.op, exprs_[expr.args.back()].dtype, expr.dtype, args);
}

// LLVM's strength reduction tries every grouping of an address's terms, in each loop that they
// move in, and in a deep nest that is most of the time of compilation. So the terms of the outer
// loops are added here, once, and the innermost loop sees their sum as one unknown number.
void NestEmitter::HoistOuterTerms() {
  for (ExprId id = 0; id < exprs_.size(); ++id) {
    const Expr& expr = exprs_[id];
    if (expr.kind != Expr::kSum || !IsInnermost(id) || !StrideOf(id)) continue;
    Val sum = nullptr;
    for (size_t i = 0; i < expr.args.size(); ++i) {
      if (IsInnermost(expr.args[i])) continue;
      const Val term = ir_.WithInt(LLVMMul, values_[expr.args[i]], expr.factors[i]);
      sum = sum != nullptr ? ir_.Binary(LLVMAdd, sum, term) : term;
    }
    outer_terms_[id] = sum != nullptr ? ir_.Opaque(sum) : nullptr;
  }
}

Val NestEmitter::Sum(ExprId id, int64_t lanes) {
  const Expr& expr = exprs_[id];
  const Val outer = outer_terms_[id];
  Val sum = ir_.Int(ir_.IntType(64, lanes), expr.value);
  if (outer != nullptr) sum = ir_.Binary(LLVMAdd, outer, sum);
  for (size_t i = 0; i < expr.args.size(); ++i) {
    if (outer != nullptr && !IsInnermost(expr.args[i])) continue;
    const Val term = lanes == kScalar ? values_[expr.args[i]] : InLanes(expr.args[i], lanes);
    sum = ir_.Binary(LLVMAdd, ir_.WithInt(LLVMMul, term, expr.factors[i]), sum);
  }
  return sum;
}

Val NestEmitter::Clamped(const Expr& expr, int64_t lanes) {
  auto [x, dtype] = Narrowed(expr.args[0], lanes);
  if (IsSignedInteger(dtype)) x = ir_.Intrinsic("llvm.smax", {x, ir_.IntLike(x, 0)});
  x = ir_.Resize(x, SizeOf(dtype) <= 4 && expr.value < INT32_MAX ? 32 : 64, false);
  return ir_.Resize(ir_.Intrinsic("llvm.umin", {x, ir_.IntLike(x, expr.value)}), 64, false);
}

void EmitNest(Ir& ir, const Plan& plan, const Nest& nest, const Vals& addresses, const Rows& rows,
              TileFunctions& tiles) {
  NestEmitter(ir, plan, nest, addresses, rows).Emit(tiles);
}

}  // namespace tenzr::backend::cpu
