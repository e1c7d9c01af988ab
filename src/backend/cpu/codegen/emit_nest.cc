// SPDX-License-Identifier: Apache-2.0
// A nest as vector loops, each expression placed in the outermost loop that can hold it.

#include <cmath>
#include <set>

#include "backend/cpu/codegen/nest_emitter.h"
#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

bool IsCostly(const Expr& expr) {
  return expr.kind == Expr::kOp && HasTrait(expr.op, kCostly) && !expr.function &&
         (expr.dtype == DType::kFloat32 || expr.dtype == DType::kFloat64);
}

// Whether LLVM gains nothing from knowing the op's operands.
bool TakesAnyOperand(const Expr& expr) {
  using enum OpCode;
  if (expr.kind != Expr::kOp) return true;
  if (expr.op == kMul || expr.op == kDiv) return IsFloating(expr.dtype);
  if (expr.op == kMin || expr.op == kMax) return IsInteger(expr.dtype);
  return expr.op == kAdd || expr.op == kSub || expr.op == kSelect || expr.dtype == DType::kBool;
}

// By expression: whether its constant stays one in general code. That of an offset then takes no
// register, which matters with as many as a butterfly has. Those into weights do not change.
std::vector<bool> LiteralsOf(const Plan& plan, const Nest& nest) {
  std::vector<bool> is_literal(nest.exprs.size());
  for (const Expr& expr : nest.exprs) {
    for (const ExprId arg : expr.args) is_literal[arg] = is_literal[arg] || !TakesAnyOperand(expr);
  }
  std::set<std::pair<BufferId, int64_t>> streams;
  ForEachAccess(nest, [&](BufferId buffer, ExprId offset, const Store*) {
    if (plan.buffers[buffer].constant.buffer) {
      is_literal[offset] = true;
    } else if (std::abs(nest.exprs[offset].value) > cost::kMaxConstantSize) {
      streams.emplace(buffer, nest.exprs[offset].value);
    }
  });
  if (std::ssize(streams) > cost::kMaxGeneralOffsets)
    ForEachAccess(nest, [&](BufferId, ExprId offset, const Store*) { is_literal[offset] = true; });
  return is_literal;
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
      accumulators_(nest.stores.size()),
      must_be_literal_(ir.IsGeneral() ? LiteralsOf(plan, nest) : std::vector<bool>(exprs_.size())) {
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
  const Val end = is_tiled ? rows_.end : ir_.Size(nest_.extents[axis]);
  if (depth + 1 == nest_.rank() && !TransposedLoads().empty()) {
    return EmitTransposingLoop(depth, begin, end);
  }
  if (axis != nest_.vector_axis) return EmitSteps(depth, begin, end, 1);
  // Tiles hold whole vectors, so the only tail is the axis's own, and its width is known.
  const Val whole = ir_.WithInt(LLVMAnd, end, -nest_.lanes);
  lanes_ = nest_.lanes;
  if (nest_.extents[axis] >= lanes_) EmitSteps(depth, begin, whole, lanes_);
  if (nest_.extents[axis] % lanes_ != 0)
    ir_.If(ir_.Compare(LLVMIntSLT, whole, end), [&] { EmitRaggedEnd(depth, whole, end); });
  lanes_ = kScalar;
}

void NestEmitter::EmitRaggedEnd(int64_t depth, Val counter, Val end) {
  const int64_t extent = nest_.extents[nest_.vector_axis];
  if (ir_.IsGeneral() && ir_.target().MasksEndOf(extent)) {
    active_lanes_ = ir_.Binary(LLVMSub, end, counter);
  } else {
    lanes_ = extent % lanes_;
  }
  EmitStep(depth, counter);
  active_lanes_ = nullptr;
}

// For a vector with `spread` elements for each lane. Null if all the lanes count.
Val NestEmitter::Mask(int64_t spread) {
  if (active_lanes_ == nullptr) return nullptr;
  return ir_.MaskOf(ir_.WithInt(LLVMMul, active_lanes_, spread), spread * lanes_);
}

// So that an idle lane does only what an active one does too.
Val NestEmitter::WithFirstInIdleLanes(Val vector) {
  if (active_lanes_ == nullptr || Ir::LanesOf(vector) == kScalar) return vector;
  return ir_.Select(Mask(), vector, ir_.Shuffle(vector, vector, Ints(lanes_, 0)));
}

// A stride or an offset. Equal ones are one value, so that LLVM can share their products.
Val NestEmitter::Offset(int64_t value) {
  Val& known = offsets_[value];
  return known != nullptr ? known : known = ir_.Size(value);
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
    const Val run = ir_.Lookup(run_steps_ * step);
    return ir_.For(begin, end, run, [&](Val first) {
      const Val limit = ir_.Binary(LLVMAdd, first, run);
      ir_.For(first, ir_.Intrinsic("llvm.smin", {limit, end}), step, body);
      for (const Accumulator& acc : accumulators_) Widen(acc);
    });
  }
  if (depth + 1 < nest_.rank() || !nest_.peels_interior) return ir_.For(begin, end, step, body);
  const int64_t axis = order_[depth];
  const Val is_inside = OuterAxesAreInInterior();
  const auto bound = [&](int64_t position, Val least) {
    const Val clamped = ir_.Clamp(ir_.Size(position / step * step), least, end);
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
    const Val distance = ir_.Binary(LLVMSub, counters_[axis], ir_.Size(first));
    const Val count = ir_.Size(std::max<int64_t>(last - first + 1, 0));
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
  for (int64_t i = 0; i < lanes_; ++i) steps.push_back(ir_.IntLike(value, i));
  const Val each = ir_.Splat(ir_.Resize(Offset(*stride), bits, true), lanes_);
  return ir_.Binary(LLVMAdd, ir_.Splat(value, lanes_),
                    ir_.Binary(LLVMMul, LLVMConstVector(steps.data(), lanes_), each));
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
      return Constant(id);
    case Expr::kAxis:
      return counters_[expr.value];
    case Expr::kSum:
      return Sum(id, lanes);
    case Expr::kQuotient:
    case Expr::kModulo:
      return Divided(expr, lanes);
    case Expr::kClamped:
      return Clamped(expr, lanes);
    case Expr::kBelow: {
      const bool is_short = expr.value < INT32_MAX;
      const Val x = is_short ? Narrowed(expr.args[0], lanes).first : InLanes(expr.args[0], lanes);
      return ir_.Compare(LLVMIntULT, x, ir_.SizeLike(x, expr.value));
    }
    case Expr::kLoad:
      if (const auto block = blocks_.find(id); block != blocks_.end()) {
        const Type row = ir_.StoredType(expr.dtype, nest_.lanes);
        const Val whole = ir_.Load(row, ir_.Address(block->second, row, block_row_));
        return ir_.FromStored(expr.dtype, ir_.Shuffle(whole, whole, Range(lanes)));
      }
      return Read(static_cast<BufferId>(expr.value), expr.args[0], lanes, expr.factors[0]);
    case Expr::kWordDot:
      return EmitWordDot(ir_, static_cast<Packing>(expr.value),
                         LLVMConstNull(ir_.TypeOf(expr.dtype, lanes)), InLanes(expr.args[0], lanes),
                         InLanes(expr.args[1], lanes));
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
  if (expr.function || HasTrait(expr.op, kCostly)) {
    for (Val& arg : args) arg = WithFirstInIdleLanes(arg);
  }
  if (expr.function) return EmitExpansion(ir_, *expr.function, args);
  if (IsCostly(expr) && (lanes == kScalar || shares_functions_)) {
    return EmitSharedOp(ir_, expr.op, expr.dtype, args);
  }
  return EmitOp(ir_, expr.op, exprs_[expr.args.back()].dtype, expr.dtype, args);
}

// A number in the arithmetic may come from a size too, as a mean's divisor does.
Val NestEmitter::Constant(ExprId id) {
  const Expr& expr = exprs_[id];
  const int64_t bytes = SizeOf(expr.dtype);
  if (!ir_.IsGeneral() || must_be_literal_[id] || IsComplex(expr.dtype) || bytes < 4)
    return ir_.FromBits(expr.dtype, expr.value);
  const double size = std::abs(Scalar::Load(expr.dtype, &expr.value).AsDouble());
  if (size == 0 || size == 1 || !std::isfinite(size)) return ir_.FromBits(expr.dtype, expr.value);
  return ir_.Bitcast(ir_.Resize(ir_.Lookup(expr.value), 8 * bytes, false), ir_.TypeOf(expr.dtype));
}

// General code multiplies by a reciprocal from the table, as LLVM does for a constant. With 31 more
// bits than the divisor has, that is exact below 2^31 (Granlund and Montgomery).
Val NestEmitter::Divided(const Expr& expr, int64_t lanes) {
  const int64_t divisor = expr.value;
  const bool is_modulo = expr.kind == Expr::kModulo, is_short = divisor < INT32_MAX;
  Val x = is_short ? Narrowed(expr.args[0], lanes).first : InLanes(expr.args[0], lanes);
  if (!ir_.IsGeneral() || divisor <= cost::kMaxConstantSize || !is_short ||
      exprs_[expr.args[0]].high >= INT32_MAX) {
    return ir_.Resize(ir_.WithInt(is_modulo ? LLVMURem : LLVMUDiv, x, divisor), 64, false);
  }
  const int shift = 31 + std::bit_width<uint64_t>(divisor - 1);
  // With both factors visibly of 32 bits, a vector's product is one instruction.
  const auto word = [&](int64_t value) {
    return ir_.WithInt(LLVMAnd, ir_.Splat(Offset(value), lanes), UINT32_MAX);
  };
  x = ir_.Resize(ir_.Resize(x, 32, false), 64, false);
  const Val product = ir_.Binary(LLVMMul, x, word(((int64_t{1} << shift) - 1) / divisor + 1));
  const Val quotient = ir_.Binary(LLVMLShr, product, ir_.Splat(ir_.Lookup(shift), lanes));
  if (!is_modulo) return quotient;
  const Val whole = ir_.Binary(LLVMMul, ir_.WithInt(LLVMAnd, quotient, UINT32_MAX), word(divisor));
  return ir_.Binary(LLVMSub, x, whole);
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
      const Val term = ir_.Binary(LLVMMul, values_[expr.args[i]], Offset(expr.factors[i]));
      sum = sum != nullptr ? ir_.Binary(LLVMAdd, sum, term) : term;
    }
    outer_terms_[id] = sum != nullptr ? ir_.Opaque(sum) : nullptr;
  }
}

Val NestEmitter::Sum(ExprId id, int64_t lanes) {
  const Expr& expr = exprs_[id];
  const Val outer = outer_terms_[id];
  Val sum = ir_.Splat(must_be_literal_[id] ? ir_.Index(expr.value) : Offset(expr.value), lanes);
  if (outer != nullptr) sum = ir_.Binary(LLVMAdd, outer, sum);
  for (size_t i = 0; i < expr.args.size(); ++i) {
    if (outer != nullptr && !IsInnermost(expr.args[i])) continue;
    const Val term = lanes == kScalar ? values_[expr.args[i]] : InLanes(expr.args[i], lanes);
    sum = ir_.Binary(LLVMAdd, ir_.Binary(LLVMMul, term, ir_.Splat(Offset(expr.factors[i]), lanes)),
                     sum);
  }
  return sum;
}

Val NestEmitter::Clamped(const Expr& expr, int64_t lanes) {
  auto [x, dtype] = Narrowed(expr.args[0], lanes);
  if (IsSignedInteger(dtype)) x = ir_.Intrinsic("llvm.smax", {x, ir_.IntLike(x, 0)});
  x = ir_.Resize(x, SizeOf(dtype) <= 4 && expr.value < INT32_MAX ? 32 : 64, false);
  return ir_.Resize(ir_.Intrinsic("llvm.umin", {x, ir_.SizeLike(x, expr.value)}), 64, false);
}

void EmitNest(Ir& ir, const Plan& plan, const Nest& nest, const Vals& addresses, const Rows& rows,
              TileFunctions& tiles) {
  NestEmitter(ir, plan, nest, addresses, rows).Emit(tiles);
}

}  // namespace tenzr::backend::cpu
