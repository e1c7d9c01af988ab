// SPDX-License-Identifier: Apache-2.0
// The outer loops of a product, which call a function for each tile.

#include "backend/cpu/codegen/nest_emitter.h"
#include "backend/cpu/ir/loops.h"
#include "backend/cpu/ir/product.h"
#include "common/lists.h"
#include "kernels/parallel.h"

namespace tenzr::backend::cpu {

void NestEmitter::EmitProduct(TileFunctions& tiles) {
  tiles_ = &tiles;
  for (const int64_t extent : nest_.extents) {
    spans_.push_back({ir_.Index(0), ir_.Index(extent), {extent}});
  }
  if (const int64_t rows = nest_.extents[0]; rows_.tile > 0) {
    spans_[0] = {rows_.begin, rows_.end, {std::min(rows_.tile, rows), rows % rows_.tile}};
  }
  prefetch_cursor_ = ir_.Allocate(ir_.PointerType());
  ir_.Store(LLVMConstNull(ir_.PointerType()), prefetch_cursor_);
  EmitOuterLoop(0);
}

void NestEmitter::EmitOuterLoop(size_t depth) {
  const auto& [outer, inner, prefetch] = *nest_.tiling;
  if (prefetch.load != kNone && prefetch.depth == depth) {
    const Expr& load = exprs_[prefetch.load];
    const Val start = FirstAddress(static_cast<BufferId>(load.value), load.args[0]);
    ir_.Store(ir_.Address(start, ir_.IntType(8), ir_.Index(prefetch.part_bytes)), prefetch_cursor_);
  }
  if (depth == outer.size()) return CallTile();
  const int64_t axis = outer[depth].axis, step = outer[depth].step;
  const Span span = spans_[axis];
  const auto emit_part = [&](Val begin, int64_t length) {
    const Val end = ir_.WithInt(LLVMAdd, begin, length);
    spans_[axis] = {begin, ir_.Intrinsic("llvm.smin", {end, span.end}), {length}};
    EmitOuterLoop(depth + 1);
  };
  if (nest_.IsInner(axis)) {
    ir_.For(span.begin, span.end, step, [&](Val begin) { emit_part(begin, step); });
  } else {
    // Whole steps, and then a smaller tile for each length that may be left.
    const Val left = ir_.WithInt(LLVMURem, ir_.Binary(LLVMSub, span.end, span.begin), step);
    const Val whole = ir_.Binary(LLVMSub, span.end, left);
    if (std::ranges::max(span.lengths) >= step) {
      ir_.For(span.begin, whole, step, [&](Val begin) { emit_part(begin, step); });
    }
    Ints done = {0};
    for (const int64_t length : span.lengths) {
      const int64_t rest = length % step;
      if (Contains(done, rest)) continue;
      done.push_back(rest);
      ir_.If(ir_.Compare(LLVMIntEQ, left, ir_.Index(rest)), [&] { emit_part(whole, rest); });
    }
  }
  spans_[axis] = span;
}

// Of an access, where every axis is at the start of its span.
Val NestEmitter::FirstAddress(BufferId buffer, ExprId offset) {
  for (int64_t axis = 0; axis < nest_.rank(); ++axis) counters_[axis] = spans_[axis].begin;
  const std::vector<bool> is_part = PartsOf(exprs_, offset);
  for (ExprId id = 0; id <= offset; ++id) {
    if (is_part[id]) values_[id] = Compute(id);
  }
  return AddressOf(buffer, ir_.Opaque(values_[offset]));
}

void NestEmitter::CallTile() {
  const auto& [outer, inner, prefetch] = *nest_.tiling;
  const Store& store = nest_.stores[0];
  TileArguments arguments = {.adds = ir_.Index(store.mode == Store::kPartial ? 1 : 0),
                             .cursor = ir_.Load(ir_.PointerType(), prefetch_cursor_),
                             .cursor_step = ir_.Index(prefetch.step_bytes)};
  Nest tile;
  Ints axes;  // Those of the product that the tile has.
  for (const auto& [axis, step] : outer) {
    // The first block of terms sets the result, and later ones add to it.
    if (nest_.IsInner(axis))
      arguments.adds = ir_.Binary(LLVMOr, arguments.adds, spans_[axis].begin);
    if (nest_.IsInner(axis) || (spans_[axis].lengths[0] == 1 && axis != nest_.vector_axis))
      continue;
    axes.push_back(axis);
    tile.extents.push_back(spans_[axis].lengths[0]);
  }
  for (const auto& [axis, step] : inner) {
    tile.inner |= AxisBit(tile.rank());
    axes.push_back(axis);
    tile.extents.push_back(2 * step + nest_.extents[axis] % step);
    arguments.lengths.push_back(ir_.Binary(LLVMSub, spans_[axis].end, spans_[axis].begin));
  }
  tile.vector_axis = IndexOf(axes, nest_.vector_axis);

  Structure structure;
  const ExprIds counters = AxesOf(tile);
  // Notes the arguments of an access, and gives its offset in the tile.
  const auto describe = [&](BufferId buffer, ExprId offset) {
    structure.dtypes.push_back(plan_.buffers[buffer].dtype);
    arguments.addresses.push_back(FirstAddress(buffer, offset));
    Ints strides;
    for (const int64_t axis : axes) strides.push_back(*exprs_.Stride(offset, axis));
    const ExprId exact = tile.exprs.Sum(counters, strides);
    for (int64_t axis = 0; axis < tile.rank(); ++axis) {
      if (!HasRunTimeStride(tile, exact, axis)) continue;
      arguments.strides.push_back(ir_.Index(std::exchange(strides[axis], 1)));
    }
    return tile.exprs.Sum(counters, strides);
  };
  const std::function<ExprId(ExprId)> copy = [&](ExprId id) {
    const Expr& expr = exprs_[id];
    const auto buffer = static_cast<BufferId>(structure.dtypes.size());
    if (expr.kind == Expr::kLoad) {
      const ExprId offset = describe(static_cast<BufferId>(expr.value), expr.args[0]);
      return tile.exprs.Load(buffer, expr.dtype, 1, offset);
    }
    ExprIds args;
    for (const ExprId arg : expr.args) args.push_back(copy(arg));
    return tile.exprs.Rebuild(expr, args);
  };
  const ExprId value = copy(store.value);
  const auto result = static_cast<BufferId>(structure.dtypes.size());
  tile.stores = {{result, describe(store.buffer, store.offset), value}};

  Nest& described = structure.kernel.nests.emplace_back(Compacted(tile));
  described.vector_axis = tile.vector_axis;
  described.lanes = nest_.lanes;
  constexpr int64_t kLine = detail::Buffer::kAlignment;
  described.tiling.emplace().prefetch.step_bytes =
      kernels::CeilDiv(prefetch.step_bytes, kLine) * kLine;
  ir_.Store(tiles_->Call(ir_, structure, arguments), prefetch_cursor_);
}

}  // namespace tenzr::backend::cpu
