// SPDX-License-Identifier: Apache-2.0
// Questions about loop nests.

#include "backend/cpu/ir/nest.h"

#include <algorithm>
#include <bit>

#include "txpr/builder.h"

namespace tenzr::backend::cpu {

bool Has(const BufferIds& buffers, BufferId buffer) {
  return std::ranges::find(buffers, buffer) != buffers.end();
}

bool Overlap(const BufferIds& a, const BufferIds& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

BufferIds BuffersOf(const Nest& nest) {
  BufferIds buffers;
  ForEachAccess(nest, [&](BufferId buffer, ExprId, const Store*) {
    if (!Has(buffers, buffer)) buffers.push_back(buffer);
  });
  return buffers;
}

std::vector<bool> NeededExprs(const Nest& nest,
                              const std::function<bool(const Expr&)>& takes_first) {
  std::vector<bool> is_needed(nest.exprs.size());
  for (const Store& store : nest.stores) {
    for (const ExprId id : {store.offset, store.value, store.guard}) {
      if (id != kNone) is_needed[id] = true;
    }
  }
  for (ExprId id = nest.exprs.size(); id-- > 0;) {
    const Expr& expr = nest.exprs[id];
    if (!is_needed[id]) continue;
    if (takes_first && expr.op == OpCode::kSelect && takes_first(expr)) {
      is_needed[expr.args[1]] = true;
    } else {
      for (const ExprId arg : expr.args) is_needed[arg] = true;
    }
  }
  return is_needed;
}

const Expr* LargestLoadOf(const Nest& nest) {
  const Expr* largest = nullptr;
  for (const Expr& expr : nest.exprs) {
    if (expr.kind != Expr::kLoad) continue;
    if (largest == nullptr || expr.factors[0] > largest->factors[0]) largest = &expr;
  }
  return largest;
}

bool HasScan(const Nest& nest) {
  return std::ranges::any_of(nest.stores, [](const Store& s) { return s.mode == Store::kScan; });
}

bool IsTransposition(const Nest& nest) {
  return std::has_single_bit(nest.inner) && std::ranges::none_of(nest.stores, &Store::Accumulates);
}

Scalar NeutralOf(Combiner combiner, DType dtype) {
  return combiner == Combiner::kAdd && IsFloating(dtype) ? -0.0 : IdentityOf(combiner, dtype);
}

bool StaysInRow(const Nest& nest, BufferId buffer, int64_t size) {
  const int64_t rows = nest.extents[0];
  const auto is_row = [&](ExprId id) {
    return nest.exprs[id].kind == Expr::kAxis && nest.exprs[id].value == 0;
  };
  bool stays = true;
  ForEachAccess(nest, [&](BufferId accessed, ExprId offset, const Store*) {
    if (accessed != buffer) return;
    // The rest of the index may be anything, such as a gathered position, within its bounds.
    const Expr& index = nest.exprs[offset];
    int64_t stride = is_row(offset) ? 1 : 0;
    for (size_t i = 0; index.kind == Expr::kSum && i < index.args.size(); ++i) {
      if (is_row(index.args[i])) stride = index.factors[i];
    }
    stays = stays && stride * rows == size && index.low >= 0 && index.high < size;
  });
  return stays;
}

ExprIds AxesOf(Nest& nest) {
  ExprIds axes;
  for (int64_t i = 0; i < nest.rank(); ++i) axes.push_back(nest.exprs.Axis(i, nest.extents[i]));
  return axes;
}

void RenameBuffers(Nest& nest, const std::function<BufferId(BufferId)>& rename) {
  nest.exprs.RenameBuffers(rename);
  for (Store& store : nest.stores) store.buffer = rename(store.buffer);
}

}  // namespace tenzr::backend::cpu
