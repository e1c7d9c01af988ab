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
    spans_.push_back({ir_.Index(0), ir_.Lookup(extent), {extent}});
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
    ir_.Store(ir_.Address(start, ir_.IntType(8), ir_.Lookup(prefetch.part_bytes)),
              prefetch_cursor_);
  }
  if (depth == outer.size()) return CallTile();
  const int64_t axis = outer[depth].axis, step = outer[depth].step;
  const Span span = spans_[axis];
  const Val size = ir_.Lookup(step);
  // The lengths of whole steps, and of what may be left.
  Ints lengths;
  if (std::ranges::max(span.lengths) >= step) lengths.push_back(step);
  for (const int64_t length : span.lengths) {
    if (length % step != 0 && !Contains(lengths, length % step)) lengths.push_back(length % step);
  }
  ir_.For(span.begin, span.end, size, [&](Val begin) {
    const Val end = ir_.Intrinsic("llvm.smin", {ir_.Binary(LLVMAdd, begin, size), span.end});
    spans_[axis] = {begin, end, lengths};
    EmitOuterLoop(depth + 1);
  });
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

// The tile that has these lengths along the axes.
Tile NestEmitter::TileOf(const Ints& lengths) const {
  const auto& [outer, inner, prefetch] = *nest_.tiling;
  Nest tile;
  Ints axes;  // Those of the product that the tile has.
  for (const auto& [axis, step] : outer) {
    if (nest_.IsInner(axis) || (lengths[axis] == 1 && axis != nest_.vector_axis)) continue;
    axes.push_back(axis);
    tile.extents.push_back(lengths[axis]);
  }
  for (const auto& [axis, step] : inner) {
    tile.inner |= AxisBit(tile.rank());
    axes.push_back(axis);
    tile.extents.push_back(2 * step + nest_.extents[axis] % step);
  }
  tile.vector_axis = IndexOf(axes, nest_.vector_axis);
  Tile described = {.cursor_step = prefetch.step_bytes};
  // All ragged ends under a mask are one function, which is described as if they had one lane.
  int64_t& width = tile.extents[tile.vector_axis];
  const bool is_folded = nest_.IsInner(nest_.vector_axis) && inner.back().step < nest_.lanes;
  const int64_t rest = is_folded ? 0 : width % nest_.lanes, panel_width = rest == 0 ? width : 1;
  if (rest != 0 && ir_.IsGeneral() && ir_.target().MasksEndOf(nest_.extents[nest_.vector_axis])) {
    width -= rest - 1;
    described.ragged_lanes = rest;
  }

  std::vector<DType>& dtypes = described.structure.dtypes;
  const ExprIds counters = AxesOf(tile);
  // Notes an access, and gives its offset in the tile.
  const auto describe = [&](BufferId buffer, ExprId offset) {
    dtypes.push_back(plan_.buffers[buffer].dtype);
    described.accesses.emplace_back(buffer, offset);
    Ints strides;
    for (const int64_t axis : axes) {
      const int64_t stride = *exprs_.Stride(offset, axis);
      const bool is_literal =
          stride == 0 || axis == nest_.vector_axis ||
          (axis == axes.back() && (!ir_.IsGeneral() || stride == 1 || stride == panel_width));
      strides.push_back(is_literal ? stride : kStrideAtRunTime);
      if (strides.back() == kStrideAtRunTime) described.strides.push_back(stride);
    }
    return tile.exprs.Sum(counters, strides);
  };
  const std::function<ExprId(ExprId)> copy = [&](ExprId id) {
    const Expr& expr = exprs_[id];
    const auto buffer = static_cast<BufferId>(dtypes.size());
    if (expr.kind == Expr::kLoad) {
      const ExprId offset = describe(static_cast<BufferId>(expr.value), expr.args[0]);
      return tile.exprs.Load(buffer, expr.dtype, 1, offset);
    }
    ExprIds args;
    for (const ExprId arg : expr.args) args.push_back(copy(arg));
    return tile.exprs.Rebuild(expr, args);
  };
  const Store& store = nest_.stores[0];
  const ExprId value = copy(store.value);
  const auto result = static_cast<BufferId>(dtypes.size());
  tile.stores = {{result, describe(store.buffer, store.offset), value}};

  Nest& nest = described.structure.kernel.nests.emplace_back(Compacted(tile));
  nest.vector_axis = tile.vector_axis;
  nest.lanes = nest_.lanes;
  constexpr int64_t kLine = detail::Buffer::kAlignment;
  nest.tiling.emplace().prefetch.step_bytes = kernels::CeilDiv(prefetch.step_bytes, kLine) * kLine;
  for (const auto& [axis, step] : inner)
    nest.tiling->inner.push_back({static_cast<int64_t>(IndexOf(axes, axis)), step});
  return described;
}

// There is a tile for each combination of lengths, and the lengths of this step choose among them.
// General code compares as if every axis were ragged, and so is the same whichever are.
void NestEmitter::CallTile() {
  const auto& [outer, inner, prefetch] = *nest_.tiling;
  const auto length_of = [&](int64_t axis) {
    return ir_.Binary(LLVMSub, spans_[axis].end, spans_[axis].begin);
  };
  TileArguments arguments = {.adds = ir_.Index(nest_.stores[0].mode == Store::kPartial ? 1 : 0),
                             .cursor = ir_.Load(ir_.PointerType(), prefetch_cursor_)};
  std::vector<Ints> combinations = {Ints(nest_.rank())};
  Val choice = ir_.Index(0);
  for (const auto& [axis, step] : outer) {
    if (nest_.IsInner(axis)) {
      // The first block of terms sets the result, and later ones add to it.
      arguments.adds = ir_.Binary(LLVMOr, arguments.adds, spans_[axis].begin);
      continue;
    }
    const Ints& lengths = spans_[axis].lengths;
    const size_t most = !ir_.IsGeneral() ? lengths.size() : axis == 0 && rows_.tile > 0 ? 3 : 2;
    const std::vector<Ints> earlier = std::exchange(combinations, {});
    for (size_t i = 0; i < most; ++i) {
      if (i > 0) {
        const Val is_this = ir_.Compare(LLVMIntEQ, length_of(axis),
                                        ir_.Lookup(i < lengths.size() ? lengths[i] : 0));
        const Val first = ir_.Select(is_this, ir_.Lookup(std::ssize(combinations)), ir_.Index(0));
        choice = ir_.Binary(LLVMAdd, choice, first);
      }
      if (i >= lengths.size()) continue;
      for (const Ints& others : earlier) combinations.push_back(Replaced(others, axis, lengths[i]));
    }
  }
  std::vector<Tile> tiles;
  for (const Ints& lengths : combinations) tiles.push_back(TileOf(lengths));
  for (const auto& [buffer, offset] : tiles[0].accesses)
    arguments.addresses.push_back(FirstAddress(buffer, offset));
  for (const auto& [axis, step] : inner) arguments.lengths.push_back(length_of(axis));
  ir_.Store(tiles_->Call(ir_, tiles, choice, arguments), prefetch_cursor_);
}

}  // namespace tenzr::backend::cpu
