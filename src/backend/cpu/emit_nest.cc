// SPDX-License-Identifier: Apache-2.0
// A nest as vector loops, each expression placed in the outermost loop that can hold it.

#include "backend/cpu/emit.h"
#include "backend/cpu/interior.h"
#include "backend/cpu/nest.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

class NestEmitter {
 public:
  NestEmitter(Ir& ir, const Plan& plan, const Nest& nest, const Vals& addresses, const Rows& rows)
      : ir_(ir),
        plan_(plan),
        nest_(nest),
        exprs_(nest.exprs),
        rows_(rows),
        interior_(nest),
        order_(Range(nest.rank())),
        counters_(nest.rank()),
        values_(exprs_.size()),
        by_depth_(nest.rank() + 1),
        totals_(nest.stores.size()) {
    const BufferIds buffers = BuffersOf(nest);
    for (size_t i = 0; i < buffers.size(); ++i) addresses_[buffers[i]] = addresses[i];
    std::ranges::sort(order_, {},
                      [&](int64_t axis) { return std::pair(nest.IsInner(axis), axis); });
    first_inner_ = nest.rank() - std::popcount(nest.inner);
    for (ExprId id = 0; id < exprs_.size(); ++id) {
      int64_t depth = nest.rank();
      while (depth > 0 && (exprs_[id].axes & AxisBit(order_[depth - 1])) == 0) --depth;
      by_depth_[depth].push_back(id);
    }
  }

  // All that lies within the first `depth` loops.
  void EmitBody(int64_t depth) {
    for (const ExprId id : by_depth_[depth]) {
      if (!is_in_interior_ || needed_in_interior_[id]) values_[id] = Compute(id);
    }
    if (depth == nest_.rank()) {
      for (size_t i = 0; i < totals_.size(); ++i) EmitStore(nest_.stores[i], totals_[i]);
    } else if (depth == first_inner_) {
      for (size_t i = 0; i < totals_.size(); ++i) totals_[i] = StartTotal(nest_.stores[i]);
      EmitLoop(depth);
      for (size_t i = 0; i < totals_.size(); ++i) FinishTotal(nest_.stores[i], totals_[i]);
    } else {
      EmitLoop(depth);
    }
  }

 private:
  // The running value of a reduction or scan.
  struct Total {
    Val address = nullptr;
    DType dtype;
    int64_t lanes;
    Val wide = nullptr;  // If set, the float64 sum of the earlier runs of terms.
  };

  void EmitLoop(int64_t depth) {
    const int64_t axis = order_[depth];
    const bool is_tiled = axis == 0 && rows_.tile > 0;
    const Val begin = is_tiled ? rows_.begin : ir_.Index(0);
    const Val end = is_tiled ? rows_.end : ir_.Index(nest_.extents[axis]);
    if (axis != nest_.vector_axis) return EmitSteps(depth, begin, end, 1);
    // Tiles hold whole vectors, so the only tail is the axis's own, and its width is known.
    const Val whole = ir_.WithInt(LLVMAnd, end, -nest_.lanes);
    lanes_ = nest_.lanes;
    EmitSteps(depth, begin, whole, lanes_);
    lanes_ = nest_.extents[axis] % nest_.lanes;
    if (lanes_ > 0) ir_.If(ir_.Compare(LLVMIntSLT, whole, end), [&] { EmitStep(depth, whole); });
    lanes_ = kScalar;
  }

  void EmitStep(int64_t depth, Val counter) {
    counters_[order_[depth]] = counter;
    EmitBody(depth + 1);
  }

  // The innermost loop of a padded nest has a second version for the interior, which runs between
  // two runs of the general one.
  void EmitSteps(int64_t depth, Val begin, Val end, int64_t step) {
    const auto body = [&](Val counter) { EmitStep(depth, counter); };
    if (depth + 1 < nest_.rank()) return ir_.For(begin, end, step, body);
    if (std::ranges::any_of(totals_, &Total::wide)) {
      return ir_.For(begin, end, kMaxSingleTerms * step, [&](Val first) {
        const Val limit = ir_.WithInt(LLVMAdd, first, kMaxSingleTerms * step);
        ir_.For(first, ir_.Intrinsic("llvm.smin", {limit, end}), step, body);
        for (const Total& total : totals_) Widen(total);
      });
    }
    if (!interior_.IsWorthwhile()) return ir_.For(begin, end, step, body);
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

  Val OuterAxesAreInInterior() {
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
  std::optional<int64_t> StrideOf(ExprId id) const {
    return nest_.vector_axis == kNone ? 0 : exprs_.Stride(id, nest_.vector_axis);
  }

  // An index as a vector of integers of this size.
  Val IndexLanes(ExprId id, int64_t bits) {
    const Val value = ir_.Resize(values_[id], bits, true);
    const std::optional<int64_t> stride = StrideOf(id);
    if (!stride) return value;
    Vals steps;
    for (int64_t i = 0; i < lanes_; ++i) steps.push_back(ir_.IntLike(value, i * *stride));
    return ir_.Binary(LLVMAdd, ir_.Splat(value, lanes_), LLVMConstVector(steps.data(), lanes_));
  }

  Val InLanes(ExprId id, int64_t lanes) {
    if (is_in_interior_ && interior_.Holds(id)) return ir_.Int(ir_.IntType(1, lanes), 1);
    if (StrideOf(id) == 0) return ir_.Splat(values_[id], lanes);
    return StrideOf(id) ? IndexLanes(id, 64) : values_[id];
  }

  // Vectors of 32-bit indices take half the registers, and have more instructions.
  std::pair<Val, DType> Narrowed(ExprId id, int64_t lanes) {
    const Expr& expr = exprs_[id];
    if (StrideOf(id) != 0 && expr.low > INT32_MIN && expr.high < INT32_MAX) {
      return {IndexLanes(id, 32), DType::kInt32};
    }
    return {InLanes(id, lanes), expr.dtype};
  }

  Val Compute(ExprId id) {
    const Expr& expr = exprs_[id];
    const int64_t lanes = StrideOf(id) ? kScalar : lanes_;
    switch (expr.kind) {
      case Expr::kConstant:
        return ir_.FromBits(expr.dtype, expr.value);
      case Expr::kAxis:
        return counters_[expr.value];
      case Expr::kSum:
        return Sum(expr, lanes);
      case Expr::kQuotient:
      case Expr::kModulo: {
        const bool is_short = expr.value < INT32_MAX;
        const Val x = is_short ? Narrowed(expr.args[0], lanes).first : InLanes(expr.args[0], lanes);
        return ir_.Resize(
            ir_.WithInt(expr.kind == Expr::kModulo ? LLVMURem : LLVMUDiv, x, expr.value), 64,
            false);
      }
      case Expr::kClamped:
        return Clamped(expr, lanes);
      case Expr::kBelow: {
        const bool is_short = expr.value < INT32_MAX;
        const Val x = is_short ? Narrowed(expr.args[0], lanes).first : InLanes(expr.args[0], lanes);
        return ir_.Compare(LLVMIntULT, x, ir_.IntLike(x, expr.value));
      }
      case Expr::kLoad:
        return Read(static_cast<BufferId>(expr.value), expr.args[0], lanes, expr.factors[0]);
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
    return EmitOp(ir_, expr.op, exprs_[expr.args.back()].dtype, expr.dtype, args, expr.factors);
  }

  Val Sum(const Expr& expr, int64_t lanes) {
    Val sum = ir_.Int(ir_.IntType(64, lanes), expr.value);
    for (size_t i = 0; i < expr.args.size(); ++i) {
      const Val term = lanes == kScalar ? values_[expr.args[i]] : InLanes(expr.args[i], lanes);
      sum = ir_.Binary(LLVMAdd, ir_.WithInt(LLVMMul, term, expr.factors[i]), sum);
    }
    return sum;
  }

  Val Clamped(const Expr& expr, int64_t lanes) {
    auto [x, dtype] = Narrowed(expr.args[0], lanes);
    if (IsSignedInteger(dtype)) x = ir_.Intrinsic("llvm.smax", {x, ir_.IntLike(x, 0)});
    x = ir_.Resize(x, SizeOf(dtype) <= 4 && expr.value < INT32_MAX ? 32 : 64, false);
    return ir_.Resize(ir_.Intrinsic("llvm.umin", {x, ir_.IntLike(x, expr.value)}), 64, false);
  }

  Val AddressOf(BufferId buffer, Val offset) {
    return ir_.Address(addresses_.at(buffer), ir_.StoredType(plan_.buffers[buffer].dtype), offset);
  }

  Val LaneOffset(ExprId offset, int64_t lane) {
    const std::optional<int64_t> stride = StrideOf(offset);
    return stride ? ir_.WithInt(LLVMAdd, values_[offset], lane * *stride)
                  : ir_.Lane(values_[offset], lane);
  }

  Val Reversed(Val vector) {
    Ints positions = Range(Ir::LanesOf(vector));
    std::ranges::reverse(positions);
    return ir_.Shuffle(vector, vector, positions);
  }

  // Padding reads outside an array and discards what it gets, so those lanes need only not fault.
  Val Read(BufferId buffer, ExprId offset, int64_t lanes, int64_t size = INT64_MAX) {
    const DType dtype = plan_.buffers[buffer].dtype;
    const bool is_inside = (exprs_[offset].low >= 0 && exprs_[offset].high < size) ||
                           (is_in_interior_ && interior_.Keeps(offset, size));
    const auto one = [&](int64_t lane) {
      Val at = LaneOffset(offset, lane);
      if (!is_inside) at = ir_.Intrinsic("llvm.umin", {at, ir_.Index(size - 1)});
      return ir_.Load(ir_.StoredType(dtype), AddressOf(buffer, at));
    };
    if (lanes == kScalar) return ir_.FromStored(dtype, one(0));
    const int64_t stride = StrideOf(offset).value_or(0);
    if (std::abs(stride) != 1 || size < lanes) {
      Vals elements;
      for (int64_t lane = 0; lane < lanes; ++lane) elements.push_back(one(lane));
      return ir_.FromStored(dtype, ir_.FromLanes(elements));
    }
    const Val first = LaneOffset(offset, stride == 1 ? 0 : lanes - 1);
    const Val vector = is_inside ? ir_.Load(ir_.StoredType(dtype, lanes), AddressOf(buffer, first))
                                 : ReadNearEdge(buffer, first, lanes, size);
    return ir_.FromStored(dtype, stride == 1 ? vector : Reversed(vector));
  }

  Val ReadNearEdge(BufferId buffer, Val first, int64_t lanes, int64_t size) {
    const DType dtype = plan_.buffers[buffer].dtype;
    const Type type = ir_.StoredType(dtype, lanes);
    const auto whole = [&] { return ir_.Load(type, AddressOf(buffer, first)); };
    // The nearest vector inside the array, shifted into place through memory.
    const auto shifted = [&] {
      const auto clamp = [&](Val x, int64_t low, int64_t high) {
        return ir_.Clamp(x, ir_.Index(low), ir_.Index(high));
      };
      const Type element = ir_.StoredType(dtype);
      const Val nearest = clamp(first, 0, size - lanes);
      const Val middle = ir_.Address(ir_.Allocate(element, 3 * lanes), element, ir_.Index(lanes));
      for (const int64_t side : {-lanes, lanes}) {
        ir_.Store(LLVMConstNull(type), ir_.Address(middle, element, ir_.Index(side)));
      }
      ir_.Store(ir_.Load(type, AddressOf(buffer, nearest)), middle);
      const Val shift = clamp(ir_.Binary(LLVMSub, first, nearest), -lanes, lanes);
      return ir_.Load(type, ir_.Address(middle, element, shift));
    };
    return ir_.Choose(ir_.Compare(LLVMIntULE, first, ir_.Index(size - lanes)), whole, shifted);
  }

  // Stores a value of type `dtype`, first combining it with what is there if the store says so.
  void Write(const Store& store, Val value, DType dtype) {
    const DType stored = plan_.buffers[store.buffer].dtype;
    const int64_t lanes = Ir::LanesOf(value);
    value = EmitConvert(ir_, value, dtype, stored);
    if (store.mode == Store::kUpdate || store.mode == Store::kPartial) {
      value =
          EmitCombine(ir_, store.combiner, stored, Read(store.buffer, store.offset, lanes), value);
    }
    const auto write = [&](Val elements, int64_t lane) {
      ir_.StoreElements(stored, elements, AddressOf(store.buffer, LaneOffset(store.offset, lane)));
    };
    if (store.streams && lanes == nest_.lanes) {
      return ir_.StreamElements(stored, value, AddressOf(store.buffer, values_[store.offset]));
    }
    if (lanes == kScalar || StrideOf(store.offset) == 1) return write(value, 0);
    if (StrideOf(store.offset) == -1) return write(Reversed(value), lanes - 1);
    for (int64_t lane = 0; lane < lanes; ++lane) write(ir_.Lane(value, lane), lane);
  }

  Val Identity(Combiner combiner, DType dtype, int64_t lanes) {
    const Scalar identity = NeutralOf(combiner, dtype);
    const Type type = ir_.TypeOf(dtype, lanes);
    return IsFloating(dtype) ? ir_.Real(type, identity.AsDouble())
                             : ir_.Int(type, identity.AsInteger());
  }

  bool LanesAreInner() const {
    return nest_.vector_axis != kNone && nest_.IsInner(nest_.vector_axis);
  }

  Total StartTotal(const Store& store) {
    if (store.mode < Store::kReduce) return {};
    Total total = {nullptr, exprs_[store.value].dtype, lanes_};
    if (LanesAreInner() && store.mode != Store::kScan) total.lanes = nest_.lanes;
    int64_t terms = 1;
    int64_t steps = 1;
    for (const int64_t axis : Part(order_, first_inner_)) {
      steps = axis == 0 && rows_.tile > 0 ? rows_.tile : nest_.extents[axis];
      if (axis == nest_.vector_axis) steps = (steps + nest_.lanes - 1) / nest_.lanes;
      terms *= steps;
    }
    if (total.dtype == DType::kFloat32 && store.combiner == Combiner::kAdd &&
        terms > kMaxSingleTerms) {
      // If the innermost loop is long, runs of it can still be added in float32.
      if (steps < 4 || store.mode == Store::kScan || interior_.IsWorthwhile()) {
        total.dtype = DType::kFloat64;
      } else {
        total.wide = ir_.Allocate(ir_.TypeOf(DType::kFloat64, total.lanes));
        ir_.Store(Identity(Combiner::kAdd, DType::kFloat64, total.lanes), total.wide);
      }
    }
    total.address = ir_.Allocate(ir_.TypeOf(total.dtype, total.lanes));
    ir_.Store(Identity(store.combiner, total.dtype, total.lanes), total.address);
    return total;
  }

  Val ValueOf(const Total& total) {
    return ir_.Load(ir_.TypeOf(total.dtype, total.lanes), total.address);
  }

  void Widen(const Total& total) {
    if (total.wide == nullptr) return;
    const Val run = EmitConvert(ir_, ValueOf(total), total.dtype, DType::kFloat64);
    ir_.Store(ir_.Binary(LLVMFAdd, ir_.Load(LLVMTypeOf(run), total.wide), run), total.wide);
    ir_.Store(Identity(Combiner::kAdd, total.dtype, total.lanes), total.address);
  }

  // Each lane becomes the combination of those up to it, in as many steps as the width has bits.
  Val ScanLanes(Combiner combiner, DType dtype, Val x) {
    for (int64_t distance = 1; distance < lanes_; distance *= 2) {
      const Val shifted = ir_.Shuffle(Identity(combiner, dtype, lanes_), x,
                                      Range(lanes_ - distance, 2 * lanes_ - distance));
      x = EmitCombine(ir_, combiner, dtype, shifted, x);
    }
    return x;
  }

  // Adds the store's value to a total of type `dtype`. In a reduction, a product need not be
  // rounded.
  Val WithTerm(const Store& store, DType dtype, Val total) {
    const Expr& value = exprs_[store.value];
    const bool is_negated = value.kind == Expr::kOp && value.op == OpCode::kNeg;
    const Expr& product = is_negated ? exprs_[value.args[0]] : value;
    const bool is_double = product.op == OpCode::kAdd && product.args.size() == 2 &&
                           product.args[0] == product.args[1];
    if (store.combiner != Combiner::kAdd || value.dtype != dtype || !IsFloating(dtype) ||
        product.kind != Expr::kOp || (product.op != OpCode::kMul && !is_double)) {
      const Val term = EmitConvert(ir_, InLanes(store.value, lanes_), value.dtype, dtype);
      return EmitCombine(ir_, store.combiner, dtype, total, term);
    }
    const Val left = InLanes(product.args[0], lanes_);
    const Val right = is_double ? ir_.RealLike(left, 2) : InLanes(product.args[1], lanes_);
    return ir_.Intrinsic("llvm.fmuladd", {is_negated ? ir_.Negate(left) : left, right, total});
  }

  void EmitStore(const Store& store, const Total& total) {
    const DType dtype = exprs_[store.value].dtype;
    Val value = InLanes(store.value, lanes_);
    if (store.guard != kNone)
      return ir_.If(values_[store.guard], [&] { Write(store, value, dtype); });
    if (store.mode == Store::kTerm) {
      const DType stored = plan_.buffers[store.buffer].dtype;
      return Write(store, WithTerm(store, stored, Read(store.buffer, store.offset, lanes_)),
                   stored);
    }
    if (store.mode < Store::kReduce) return Write(store, value, dtype);
    if (store.mode != Store::kScan && lanes_ == total.lanes) {
      return ir_.Store(WithTerm(store, total.dtype, ValueOf(total)), total.address);
    }
    const bool scans_lanes = store.mode == Store::kScan && LanesAreInner();
    value = EmitConvert(ir_, value, dtype, total.dtype);
    Val before = ValueOf(total);
    if (scans_lanes) {
      value = ScanLanes(store.combiner, total.dtype, value);
      before = ir_.Splat(before, lanes_);
    } else if (lanes_ < total.lanes) {
      Ints positions = Range(lanes_);
      positions.resize(total.lanes, lanes_);
      value = ir_.Shuffle(value, Identity(store.combiner, total.dtype, lanes_), positions);
    }
    value = EmitCombine(ir_, store.combiner, total.dtype, before, value);
    ir_.Store(scans_lanes ? ir_.Lane(value, lanes_ - 1) : value, total.address);
    if (store.mode == Store::kScan) Write(store, value, total.dtype);
  }

  void FinishTotal(const Store& store, Total total) {
    if (store.mode != Store::kReduce && store.mode != Store::kPartial) return;
    Widen(total);
    if (total.wide != nullptr) total = {total.wide, DType::kFloat64, total.lanes};
    Val value = ValueOf(total);
    if (LanesAreInner()) {
      for (int64_t half = total.lanes / 2; half > 0; half /= 2) {
        const Val low = ir_.Shuffle(value, value, Range(half));
        value = EmitCombine(ir_, store.combiner, total.dtype, low,
                            ir_.Shuffle(value, value, Range(half, 2 * half)));
      }
      value = ir_.Lane(value, 0);
    }
    Write(store, value, total.dtype);
  }

  Ir& ir_;
  const Plan& plan_;
  const Nest& nest_;
  const Exprs& exprs_;
  Rows rows_;
  Interior interior_;
  bool is_in_interior_ = false;
  std::vector<bool> needed_in_interior_;
  std::unordered_map<BufferId, Val> addresses_;
  Ints order_;  // The axes, outermost first.
  int64_t first_inner_;
  Vals counters_;
  Vals values_;
  std::vector<ExprIds> by_depth_;
  std::vector<Total> totals_;
  int64_t lanes_ = kScalar;  // The width of the vector loop being written, if inside it.
};

}  // namespace

void EmitNest(Ir& ir, const Plan& plan, const Nest& nest, const Vals& addresses, const Rows& rows) {
  NestEmitter(ir, plan, nest, addresses, rows).EmitBody(0);
  if (std::ranges::any_of(nest.stores, &Store::streams)) ir.Fence();
}

}  // namespace tenzr::backend::cpu
