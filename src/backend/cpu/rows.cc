// SPDX-License-Identifier: Apache-2.0
// The first axis of a kernel, which its tiles and threads divide.

#include <numeric>

#include "backend/cpu/nest.h"
#include "backend/cpu/tiling.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// Each row becomes `parts` rows, which share its second axis between them.
Nest WithShorterRows(const Nest& nest, int64_t parts) {
  const int64_t left = nest.extents[1] / parts;
  Nest finer = {Replaced(Replaced(nest.extents, 0, nest.extents[0] * parts), 1, left), nest.inner};
  if (left == 1) {
    finer = {Erased(finer.extents, 1), nest.inner >> 1};
  }
  ExprIds axes = AxesOf(finer);
  Exprs& e = finer.exprs;
  if (left == 1) axes.insert(axes.begin() + 1, e.Index(0));
  axes[1] = e.Sum({e.Modulo(axes[0], parts), axes[1]}, {left, 1});
  axes[0] = e.Quotient(axes[0], parts);
  Import(nest, axes, finer);
  return Compacted(finer);
}

// Into how many parts the rows of all the nests can be cut.
int64_t CommonParts(const std::vector<Nest>& nests) {
  int64_t parts = 0;
  for (const Nest& nest : nests) {
    if (nest.rank() < 2 || nest.is_ordered || nest.IsInner(0) != nest.IsInner(1)) return 1;
    parts = std::gcd(parts, nest.extents[1]);
  }
  return parts;
}

// Whether a last loop is gone that the lanes needed, as its successor cannot be stepped along.
bool LosesLanes(const Nest& finer) {
  bool loses = false;
  ForEachAccess(finer, [&](BufferId, ExprId offset, const Store*) {
    loses = loses || (finer.rank() == 1 && !finer.exprs.Stride(offset, 0));
  });
  return loses;
}

}  // namespace

bool IsDivisible(const Plan& plan, const Nest& nest) {
  if (nest.rank() == 0 || (nest.IsInner(0) && HasScan(nest))) return false;
  return !nest.is_ordered || std::ranges::all_of(nest.stores, [&](const Store& store) {
    return StaysInRow(nest, store.buffer, plan.buffers[store.buffer].size);
  });
}

bool StaysInRows(const Plan& plan, const std::vector<Nest>& nests, BufferId buffer) {
  return std::ranges::all_of(
      nests, [&](const Nest& nest) { return StaysInRow(nest, buffer, plan.buffers[buffer].size); });
}

int64_t RowBytes(const Plan& plan, const std::vector<Nest>& nests) {
  const int64_t rows = nests[0].extents[0];
  int64_t bytes = 1;
  BufferIds seen;
  for (const Nest& nest : nests) {
    ForEachAccess(nest, [&](BufferId buffer, ExprId offset, const Store*) {
      if ((nest.exprs[offset].axes & AxisBit(0)) == 0 || Has(seen, buffer)) return;
      seen.push_back(buffer);
      bytes += std::min(plan.buffers[buffer].bytes() / rows, Product(nest.extents) / rows * 16);
    });
  }
  return bytes;
}

void RefineRows(const Plan& plan, Step& kernel, int64_t threads) {
  BufferIds in_rows = kernel.writes;
  std::erase_if(in_rows, [&](BufferId id) { return !StaysInRows(plan, kernel.nests, id); });
  while (kernel.nests[0].extents[0] < kMinRows * threads ||
         RowBytes(plan, kernel.nests) > kTileBytes) {
    const int64_t parts = CommonParts(kernel.nests);
    if (parts == 1) return;
    std::vector<Nest> finer;
    for (const Nest& nest : kernel.nests) finer.push_back(WithShorterRows(nest, parts));
    const auto stays = [&](BufferId id) { return StaysInRows(plan, finer, id); };
    if (std::ranges::any_of(finer, LosesLanes) || !std::ranges::all_of(in_rows, stays)) return;
    kernel.nests = std::move(finer);
  }
}

bool SplitScatter(const Plan& plan, Nest& nest, int64_t threads) {
  // With narrower blocks, each core's prefetcher takes the lines that the next is writing.
  constexpr int64_t kMinBlockBytes = 2048;
  if (!nest.is_ordered || nest.stores.size() != 1) return false;
  const int64_t last = nest.rank() - 1;
  const int64_t columns = nest.extents[last];
  const Store& store = nest.stores[0];
  const Expr& offset = nest.exprs[store.offset];
  if (offset.kind != Expr::kSum || nest.exprs.Stride(store.offset, last) != 1) return false;
  for (size_t i = 0; i < offset.args.size(); ++i) {
    const bool is_column = (nest.exprs[offset.args[i]].axes & AxisBit(last)) != 0;
    if (!is_column && offset.factors[i] % columns != 0) return false;
  }
  int64_t blocks =
      std::min(threads, columns * SizeOf(plan.buffers[store.buffer].dtype) / kMinBlockBytes);
  while (blocks > 1 && columns % blocks != 0) --blocks;
  if (blocks < 2) return false;
  nest = WithAxisFirst(Split(nest, last, columns / blocks), last);
  return true;
}

}  // namespace tenzr::backend::cpu
