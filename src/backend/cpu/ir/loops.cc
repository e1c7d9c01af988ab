// SPDX-License-Identifier: Apache-2.0
// Changes to the loops of a nest that keep its meaning.

#include "backend/cpu/ir/loops.h"

#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

Nest WithLoops(const Nest& nest, Ints extents, AxisSet inner) {
  return {std::move(extents), inner, nest.is_ordered, nest.role};
}

Nest Joined(const Nest& nest, int64_t axis) {
  const AxisSet before = AxisBit(axis) - 1;
  Nest joined = WithLoops(nest, Erased(nest.extents, axis),
                          (nest.inner & before) | (nest.inner >> 1 & ~before));
  joined.extents[axis] *= nest.extents[axis];
  ExprIds axes = AxesOf(joined);
  axes.insert(axes.begin() + axis, joined.exprs.Index(0));
  Import(nest, axes, joined);
  return Compacted(joined);
}

// Splits an axis that some index divides evenly. Returns whether there was one.
bool SplitOneAxis(Nest& nest, int64_t first) {
  for (const Expr& expr : nest.exprs) {
    if (expr.kind != Expr::kQuotient && expr.kind != Expr::kModulo) continue;
    for (int64_t axis = first; axis < nest.rank(); ++axis) {
      const int64_t stride = nest.exprs.Stride(expr.args[0], axis).value_or(0);
      if (stride <= 0 || expr.value % stride != 0 || (HasScan(nest) && nest.IsInner(axis)))
        continue;
      const int64_t size = expr.value / stride;
      if (size == 1 || size >= nest.extents[axis] || nest.extents[axis] % size != 0) continue;
      nest = Split(nest, axis, size);
      return true;
    }
  }
  return false;
}

}  // namespace

void Import(const Nest& from, const ExprIds& axes, Nest& to,
            const std::function<ExprId(const Expr&, ExprId)>& forward) {
  const std::vector<bool> is_needed = NeededExprs(from);
  ExprIds renamed(from.exprs.size(), kNone);
  for (ExprId id = 0; id < from.exprs.size(); ++id) {
    if (!is_needed[id]) continue;
    const Expr& expr = from.exprs[id];
    ExprIds args = expr.args;
    for (ExprId& arg : args) arg = renamed[arg];
    if (expr.kind == Expr::kAxis) renamed[id] = axes[expr.value];
    if (expr.kind == Expr::kLoad && forward) renamed[id] = forward(expr, args[0]);
    if (renamed[id] == kNone) renamed[id] = to.exprs.Rebuild(expr, std::move(args));
  }
  for (Store store : from.stores) {
    store.offset = renamed[store.offset];
    store.value = renamed[store.value];
    if (store.guard != kNone) store.guard = renamed[store.guard];
    if (store.guard != kNone && to.exprs[store.guard].kind == Expr::kConstant) {
      if (to.exprs[std::exchange(store.guard, kNone)].value == 0) continue;
    }
    to.stores.push_back(store);
  }
}

bool AreContiguous(const Nest& nest, int64_t axis) {
  if (nest.IsInner(axis) != nest.IsInner(axis + 1)) return false;
  const AxisSet both = AxisBit(axis) | AxisBit(axis + 1);
  const auto is_either = [&](ExprId id) {
    return id != kNone && nest.exprs[id].kind == Expr::kAxis && (nest.exprs[id].axes & both) != 0;
  };
  for (const Expr& expr : nest.exprs) {
    int64_t factors[2] = {};
    for (size_t i = 0; i < expr.args.size(); ++i) {
      if (!is_either(expr.args[i])) continue;
      if (expr.kind != Expr::kSum) return false;
      factors[nest.exprs[expr.args[i]].value - axis] = expr.factors[i];
    }
    if (factors[0] != factors[1] * nest.extents[axis + 1]) return false;
  }
  return std::ranges::none_of(nest.stores, [&](const Store& store) {
    return is_either(store.offset) || is_either(store.value);
  });
}

Nest Compacted(const Nest& nest) {
  Nest compact = WithLoops(nest, nest.extents, nest.inner);
  Import(nest, AxesOf(compact), compact);
  return compact;
}

Nest WithAxisFirst(const Nest& nest, int64_t axis) {
  const Ints order = AxesFirst(nest.rank(), {axis});
  Nest moved = WithLoops(nest, Pick(nest.extents, order), 0);
  for (int64_t i = 0; i < nest.rank(); ++i) moved.inner |= nest.IsInner(order[i]) ? AxisBit(i) : 0;
  Import(nest, Pick(AxesOf(moved), InversePermutation(order)), moved);
  return moved;
}

Nest Split(const Nest& nest, int64_t axis, int64_t size) {
  Nest split = WithLoops(nest, Inserted(nest.extents, axis + 1, size),
                         (nest.inner & (AxisBit(axis + 1) - 1)) | nest.inner >> axis << (axis + 1));
  split.extents[axis] /= size;
  ExprIds axes = AxesOf(split);
  axes[axis] = split.exprs.Sum({axes[axis], axes[axis + 1]}, {size, 1});
  axes.erase(axes.begin() + axis + 1);
  Import(nest, axes, split);
  return Compacted(split);
}

Nest Unrolled(const Nest& nest, int64_t first) {
  Nest unrolled = WithLoops(nest, Part(nest.extents, 0, first), nest.inner);
  const Ints extents = Part(nest.extents, first);
  const Ints strides = DenseStrides(extents);
  for (int64_t i = 0; i < Product(extents); ++i) {
    ExprIds axes = AxesOf(unrolled);
    for (size_t j = 0; j < extents.size(); ++j) {
      axes.push_back(unrolled.exprs.Index(i / strides[j] % extents[j]));
    }
    Import(nest, axes, unrolled);
  }
  unrolled.is_ordered = nest.is_ordered && first > 0;
  return Compacted(unrolled);
}

Nest SimplifyAxes(Nest nest, int64_t first) {
  // A joined axis may divide evenly where its parts did not.
  for (int round = 0; round < 2; ++round) {
    while (SplitOneAxis(nest, first)) {
    }
    for (int64_t axis = nest.rank() - 2; axis >= first; --axis) {
      if (AreContiguous(nest, axis)) nest = Joined(nest, axis);
    }
  }
  return nest;
}

}  // namespace tenzr::backend::cpu
