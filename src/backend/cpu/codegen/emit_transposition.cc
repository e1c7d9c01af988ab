// SPDX-License-Identifier: Apache-2.0
// Loads that run across an array's rows, a square block at a time.
//
// Each lane of such a load lies in another row. Rather than fetch the lanes one by one, the loop
// loads a whole vector from each of those rows, transposes the block by shuffles, and keeps it on
// the stack. The next steps along the rows then find their vectors there.

#include "backend/cpu/codegen/nest_emitter.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// Each round exchanges the blocks of one size that lie off the diagonal.
void TransposeVectors(Ir& ir, Vals& rows) {
  const int64_t side = std::ssize(rows);
  for (int64_t size = side / 2; size > 0; size /= 2) {
    Ints upper = Range(side), lower = Range(side);
    for (int64_t i = 0; i < side; ++i) {
      upper[i] += (i & size) != 0 ? side - size : 0;
      lower[i] += (i & size) != 0 ? side : size;
    }
    for (int64_t i = 0; i < side; ++i) {
      if ((i & size) != 0) continue;
      const Val a = rows[i], b = rows[i + size];
      rows[i] = ir.Shuffle(a, b, upper);
      rows[i + size] = ir.Shuffle(a, b, lower);
    }
  }
}

// A function of (from, to, stride, count), which the whole module shares. It reads `count` rows of
// `side` elements, which are `stride` apart, and writes their transpose as a dense square.
Val TransposingFunction(const Ir& caller, DType dtype, int64_t side, bool is_ragged) {
  const Module& module = caller.module();
  const std::string name = Format("transpose_{}_{}{}{}", side, dtype, is_ragged ? "_ragged" : "",
                                  caller.IsGeneral() ? "_general" : "");
  if (const Val known = LLVMGetNamedFunction(module.get(), name.c_str())) return known;
  Ir ir(module, name, 2, 2, caller.sizes());
  const Type element = ir.StoredType(dtype), row = ir.StoredType(dtype, side);
  const Val last = ir.WithInt(LLVMSub, ir.Parameter(3), 1);
  Vals rows;
  for (int64_t i = 0; i < side; ++i) {
    const Val at = is_ragged ? ir.Intrinsic("llvm.smin", {ir.Index(i), last}) : ir.Index(i);
    const Val offset = ir.Binary(LLVMMul, ir.Parameter(2), at);
    rows.push_back(ir.Load(row, ir.Address(ir.Parameter(0), element, offset)));
  }
  TransposeVectors(ir, rows);
  for (int64_t i = 0; i < side; ++i)
    ir.Store(rows[i], ir.Address(ir.Parameter(1), row, ir.Index(i)));
  ir.Return();
  return ir.function();
}

}  // namespace

ExprIds NestEmitter::TransposedLoads() const {
  const int64_t axis = order_.back();
  ExprIds loads;
  if (!IsTransposition(nest_) || lanes_ == kScalar || nest_.extents[axis] < nest_.lanes ||
      nest_.peels_interior) {
    return loads;
  }
  for (ExprId id = 0; id < exprs_.size(); ++id) {
    const Expr& load = exprs_[id];
    if (load.kind != Expr::kLoad || SizeOf(load.dtype) > 8) continue;
    const Expr& offset = exprs_[load.args[0]];
    if (offset.kind == Expr::kSum && offset.low >= 0 && offset.high < load.factors[0] &&
        exprs_.Stride(load.args[0], axis) == 1 &&
        std::abs(StrideOf(load.args[0]).value_or(0)) > 1) {
      loads.push_back(id);
    }
  }
  return loads;
}

void NestEmitter::TransposeBlock(ExprId load, Val first) {
  const auto buffer = static_cast<BufferId>(exprs_[load].value);
  const ExprId offset = exprs_[load].args[0];
  for (const ExprId term : exprs_[offset].args) {
    if (IsInnermost(term)) values_[term] = first;
  }
  const DType dtype = exprs_[load].dtype;
  const Val block = blocks_[load] = ir_.Allocate(ir_.StoredType(dtype, nest_.lanes), nest_.lanes);
  const bool is_ragged = active_lanes_ != nullptr || lanes_ < nest_.lanes;
  ir_.Call(TransposingFunction(ir_, dtype, nest_.lanes, is_ragged),
           {AddressOf(buffer, Sum(offset, kScalar)), block, Offset(*StrideOf(offset)),
            active_lanes_ != nullptr ? active_lanes_ : ir_.Index(lanes_)});
}

// The last block ends where the axis does, and so may repeat a part of the one before.
void NestEmitter::EmitTransposingLoop(int64_t depth, Val begin, Val end) {
  const Val last = ir_.Lookup(nest_.extents[order_[depth]] - nest_.lanes);
  ir_.For(begin, end, nest_.lanes, [&](Val from) {
    const Val first = ir_.Intrinsic("llvm.smin", {from, last});
    for (const ExprId load : TransposedLoads()) TransposeBlock(load, first);
    const Val to = ir_.Intrinsic("llvm.smin", {ir_.WithInt(LLVMAdd, from, nest_.lanes), end});
    ir_.For(from, to, 1, [&](Val counter) {
      block_row_ = ir_.Binary(LLVMSub, counter, first);
      EmitStep(depth, counter);
    });
  });
  blocks_.clear();
}

}  // namespace tenzr::backend::cpu
