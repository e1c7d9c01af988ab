// SPDX-License-Identifier: Apache-2.0
// The accumulators of reductions and scans.

#include "backend/cpu/codegen/nest_emitter.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {

Val EmitAcrossLanes(Ir& ir, Combiner combiner, DType dtype, Val vector) {
  for (int64_t half = Ir::LanesOf(vector) / 2; half > 0; half /= 2) {
    const Val low = ir.Shuffle(vector, vector, Range(half));
    vector =
        EmitCombine(ir, combiner, dtype, low, ir.Shuffle(vector, vector, Range(half, 2 * half)));
  }
  return ir.Lane(vector, 0);
}

void NestEmitter::FindRuns() {
  int64_t terms = 1;
  for (int64_t depth = nest_.rank(); depth-- > first_inner_ && run_depth_ == kNone;) {
    const int64_t axis = order_[depth];
    int64_t steps = axis == 0 && rows_.tile > 0 ? rows_.tile : nest_.extents[axis];
    if (axis == nest_.vector_axis) steps = (steps + nest_.lanes - 1) / nest_.lanes;
    run_steps_ = kMaxSingleTerms / terms;
    if (steps > run_steps_) run_depth_ = depth;
    terms *= steps;
  }
}

Val NestEmitter::Identity(Combiner combiner, DType dtype, int64_t lanes) {
  const Scalar identity = NeutralOf(combiner, dtype);
  if (IsComplex(dtype)) {
    const DType real = detail::RealOf(dtype);
    const std::complex<double> z = identity.AsComplex();
    const Type part = ir_.TypeOf(real, lanes);
    return EmitOp(ir_, OpCode::kComplex, real, dtype,
                  {ir_.Real(part, z.real()), ir_.Real(part, z.imag())});
  }
  const Type type = ir_.TypeOf(dtype, lanes);
  return IsFloating(dtype) ? ir_.Real(type, identity.AsDouble())
                           : ir_.Int(type, identity.AsInteger());
}

bool NestEmitter::LanesAreInner() const {
  return nest_.vector_axis != kNone && nest_.IsInner(nest_.vector_axis);
}

NestEmitter::Accumulator NestEmitter::StartAccumulator(const Store& store) {
  if (!store.Accumulates()) return {};
  Accumulator acc = {nullptr, exprs_[store.value].dtype, lanes_};
  if (LanesAreInner() && store.mode != Store::kScan) acc.lanes = nest_.lanes;
  if (acc.dtype == DType::kFloat32 && store.combiner == Combiner::kAdd && run_depth_ != kNone) {
    if (store.mode == Store::kScan || (run_depth_ + 1 == nest_.rank() && nest_.peels_interior)) {
      acc.dtype = ir_.target().WideType();
    } else {
      acc.wide = ir_.Allocate(ir_.TypeOf(ir_.target().WideType(), acc.lanes));
      ir_.Store(Identity(Combiner::kAdd, ir_.target().WideType(), acc.lanes), acc.wide);
    }
  }
  acc.address = ir_.Allocate(ir_.TypeOf(acc.dtype, acc.lanes));
  ir_.Store(Identity(store.combiner, acc.dtype, acc.lanes), acc.address);
  return acc;
}

Val NestEmitter::ValueOf(const Accumulator& acc) {
  return ir_.Load(ir_.TypeOf(acc.dtype, acc.lanes), acc.address);
}

void NestEmitter::Widen(const Accumulator& acc) {
  if (acc.wide == nullptr) return;
  const Val run = EmitConvert(ir_, ValueOf(acc), acc.dtype, ir_.target().WideType());
  ir_.Store(ir_.Binary(LLVMFAdd, ir_.Load(LLVMTypeOf(run), acc.wide), run), acc.wide);
  ir_.Store(Identity(Combiner::kAdd, acc.dtype, acc.lanes), acc.address);
}

// Each lane becomes the combination of those up to it, in as many steps as the width has bits.
Val NestEmitter::ScanLanes(Combiner combiner, DType dtype, Val x) {
  for (int64_t distance = 1; distance < lanes_; distance *= 2) {
    const Val shifted = ir_.Shuffle(Identity(combiner, dtype, lanes_), x,
                                    Range(lanes_ - distance, 2 * lanes_ - distance));
    x = EmitCombine(ir_, combiner, dtype, shifted, x);
  }
  return x;
}

// Adds the store's value to an accumulator of type `dtype`. In a reduction, a product need not be
// rounded.
Val NestEmitter::WithTerm(const Store& store, DType dtype, Val acc) {
  const Expr& value = exprs_[store.value];
  const bool is_negated = value.kind == Expr::kOp && value.op == OpCode::kNeg;
  const Expr& product = is_negated ? exprs_[value.args[0]] : value;
  const bool is_double =
      product.op == OpCode::kAdd && product.args.size() == 2 && product.args[0] == product.args[1];
  if (store.combiner != Combiner::kAdd || value.dtype != dtype || !IsFloating(dtype) ||
      product.kind != Expr::kOp || (product.op != OpCode::kMul && !is_double)) {
    const Val term = EmitConvert(ir_, InLanes(store.value, lanes_), value.dtype, dtype);
    return EmitCombine(ir_, store.combiner, dtype, acc, term);
  }
  const Val left = InLanes(product.args[0], lanes_);
  const Val right = is_double ? ir_.RealLike(left, 2) : InLanes(product.args[1], lanes_);
  return ir_.Intrinsic("llvm.fmuladd", {is_negated ? ir_.Negate(left) : left, right, acc});
}

void NestEmitter::EmitStore(const Store& store, const Accumulator& acc) {
  const DType dtype = exprs_[store.value].dtype;
  Val value = InLanes(store.value, lanes_);
  if (store.guard != kNone)
    return ir_.If(values_[store.guard], [&] { Write(store, value, dtype); });
  if (store.mode == Store::kTerm) {
    const DType stored = plan_.buffers[store.buffer].dtype;
    return Write(store, WithTerm(store, stored, Read(store.buffer, store.offset, lanes_)), stored);
  }
  if (!store.Accumulates()) return Write(store, value, dtype);
  const bool has_idle_terms = active_lanes_ != nullptr && LanesAreInner();
  if (store.mode != Store::kScan && lanes_ == acc.lanes && !has_idle_terms) {
    return ir_.Store(WithTerm(store, acc.dtype, ValueOf(acc)), acc.address);
  }
  const bool scans_lanes = store.mode == Store::kScan && LanesAreInner();
  value = EmitConvert(ir_, value, dtype, acc.dtype);
  if (has_idle_terms)
    value = ir_.Select(Mask(), value, Identity(store.combiner, acc.dtype, lanes_));
  Val before = ValueOf(acc);
  if (scans_lanes) {
    value = ScanLanes(store.combiner, acc.dtype, value);
    before = ir_.Splat(before, lanes_);
  } else if (lanes_ < acc.lanes) {
    Ints positions = Range(lanes_);
    positions.resize(acc.lanes, lanes_);
    value = ir_.Shuffle(value, Identity(store.combiner, acc.dtype, lanes_), positions);
  }
  value = EmitCombine(ir_, store.combiner, acc.dtype, before, value);
  ir_.Store(scans_lanes ? ir_.Lane(value, lanes_ - 1) : value, acc.address);
  if (store.mode == Store::kScan) Write(store, value, acc.dtype);
}

void NestEmitter::FinishAccumulator(const Store& store, Accumulator acc) {
  if (!store.Reduces()) return;
  Widen(acc);
  if (acc.wide != nullptr) acc = {acc.wide, ir_.target().WideType(), acc.lanes};
  Val value = ValueOf(acc);
  if (LanesAreInner()) value = EmitAcrossLanes(ir_, store.combiner, acc.dtype, value);
  Write(store, value, acc.dtype);
}

}  // namespace tenzr::backend::cpu
