// SPDX-License-Identifier: Apache-2.0
// The estimates of the cost model.

#include "backend/cpu/schedule/cost_model.h"

#include <bit>

#include "backend/cpu/ir/interior.h"
#include "backend/cpu/ir/product.h"
#include "common/lists.h"
#include "kernels/parallel.h"

namespace tenzr::backend::cpu::cost {

using kernels::CeilDiv;

constexpr int64_t kLineBytes = detail::Buffer::kAlignment;

int64_t OfOp(OpCode op, DType dtype) {
  if (HasTrait(op, kDividing)) return IsFloating(dtype) ? 5 : 16;
  return HasTrait(op, kCostly) ? 16 : 1;
}

int64_t OfFormula(const Exprs& exprs, ExprId value) {
  const std::vector<bool> is_part = PartsOf(exprs, value);
  int64_t cost = 0;
  for (ExprId id = 0; id <= value; ++id) {
    if (is_part[id] && exprs[id].kind == Expr::kOp) cost += OfOp(exprs[id].op, exprs[id].dtype);
  }
  return cost;
}

int64_t OfIteration(const Nest& nest) {
  int64_t cost = std::ssize(nest.stores);
  for (const Expr& expr : nest.exprs) {
    if (expr.kind == Expr::kOp) cost += OfOp(expr.op, expr.dtype);
    if (expr.kind == Expr::kLoad || expr.kind == Expr::kMulAdd) ++cost;
  }
  return cost;
}

double OfKernel(const Kernel& kernel) {
  double work = 0;
  for (const Nest& nest : kernel.nests) {
    // A product's rows share its loads, and its additions cost nothing more.
    const std::optional<ProductAxes> product = ProductAxes::Of(nest);
    const int64_t rows = product ? Product(Pick(nest.extents, product->rows)) : 1;
    const double each = std::max(static_cast<double>(OfIteration(nest)) / rows, 1.0);
    work += static_cast<double>(Product(nest.extents)) * each;
  }
  return work;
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

bool IsTiny(const Ints& dims) {
  return Product(dims) <= kTinyElements &&
         std::ranges::all_of(dims, [](int64_t size) { return size <= 4; });
}

int64_t TasksFor(const Kernel& kernel, const Target& target) {
  const auto worthwhile = static_cast<int64_t>(std::min(2 * OfKernel(kernel) / kLargeWork, 1e6));
  return std::min({target.threads, kernel.rows(), std::max<int64_t>(worthwhile, 1)});
}

int64_t TileBytes(const Target& target) {
  return std::min<int64_t>(target.second_cache_bytes / 4, 128 << 10);
}

bool WantsFinerRows(const Plan& plan, const Kernel& kernel) {
  const int64_t bytes = RowBytes(plan, kernel.nests);
  if (HasProduct(kernel.nests)) return !AreEnoughRows(kernel.rows(), bytes, plan.target);
  return kernel.rows() < kMinRows * plan.target.threads || bytes > TileBytes(plan.target);
}

int64_t TileFor(const Plan& plan, const Kernel& kernel) {
  if (HasProduct(kernel.nests)) return TileForProducts(plan, kernel);
  const int64_t rows = kernel.rows();
  const int64_t threads = plan.target.threads;
  int64_t least = 1;
  for (const Nest& nest : kernel.nests) {
    // Sums over rows go to memory once a tile, and a nest with one loop needs whole vectors.
    if (nest.IsInner(0)) least = 16;
    if (nest.rank() == 1 && rows >= 256) least = std::max<int64_t>(least, 4);
  }
  const int64_t cached = std::max(TileBytes(plan.target) / RowBytes(plan, kernel.nests), least);
  const int64_t balanced = std::max(rows / (8 * threads), std::min(least, rows / threads));
  return static_cast<int64_t>(
      std::bit_floor<uint64_t>(std::max<int64_t>(std::min(cached, balanced), 1)));
}

double OfScalarElement(const Nest& nest) { return static_cast<double>(OfIteration(nest) + 1); }

double OfVectorElement(const Nest& nest, const Ints& extents, int64_t axis, int64_t lanes) {
  constexpr int64_t kAcrossLanes = 8;  // To scan or reduce one vector.
  int64_t cost = OfIteration(nest) + 1 + (HasScan(nest) && nest.IsInner(axis) ? kAcrossLanes : 0);
  ForEachAccess(nest, [&](BufferId, ExprId offset, const Store* store) {
    const std::optional<int64_t> stride = nest.exprs.Stride(offset, axis);
    if ((stride && std::abs(*stride) <= 1) || (store != nullptr && store->Reduces())) return;
    cost += lanes * (stride ? 1 : 2);
  });
  double terms = 1;
  for (int64_t i = 0; i < nest.rank(); ++i) terms *= nest.IsInner(i) ? extents[i] : 1;
  return static_cast<double>(cost) * CeilDiv(extents[axis], lanes) / extents[axis] +
         (nest.IsInner(axis) ? kAcrossLanes / terms : 0);
}

int64_t WidenedLanes(const Nest& nest, int64_t extent, const Target& target) {
  const int64_t axis = nest.vector_axis;
  bool is_contiguous = true;
  ForEachAccess(nest, [&](BufferId, ExprId offset, const Store*) {
    is_contiguous = is_contiguous && std::abs(nest.exprs.Stride(offset, axis).value_or(2)) <= 1;
  });
  // More accumulators would spill out of the registers, which costs more than the latency.
  const bool spills =
      std::ranges::count_if(nest.stores, &Store::Accumulates) > target.vector_registers / 5;
  if (!is_contiguous || spills || (HasScan(nest) && nest.IsInner(axis)) ||
      Product(nest.extents) < 256 || nest.exprs.size() > 64) {
    return nest.lanes;
  }
  const bool is_short_sum = nest.inner != 0 && nest.exprs.size() <= 16 && nest.stores.size() <= 2;
  int64_t lanes = nest.lanes;
  for (int doublings = is_short_sum ? 2 : 1; doublings > 0; --doublings) {
    if (extent % (2 * lanes) == 0 || extent >= 8 * lanes) lanes *= 2;
  }
  return lanes;
}

bool IsWorthPeeling(const Nest& nest) {
  const Interior interior(nest);
  const int64_t size = interior.NumIterations();
  if (size < 1024 || size <= Product(nest.extents) / 2) return false;
  // A test along an outer axis is made outside the innermost loop, and costs next to nothing.
  const auto is_tested = [&](int64_t axis) {
    return axis != kNone && interior.Last(axis) - interior.First(axis) + 1 < nest.extents[axis];
  };
  return is_tested(nest.rank() - 1) || is_tested(nest.vector_axis);
}

int64_t TaskStride(int64_t size, DType dtype, int64_t tasks) {
  // A prefetcher runs on past the end of a part, and would take the next task's lines from it.
  const int64_t lines = CeilDiv(size * SizeOf(dtype), kLineBytes);
  const int64_t gap = tasks == 1 ? 0 : std::clamp<int64_t>(lines, 4, 64);
  return (lines + gap) * kLineBytes / SizeOf(dtype);
}

// Whole cache lines, and a few more after a large buffer, so that neighbours use different sets.
int64_t Footprint(const Buffer& buffer) {
  const int64_t lines = CeilDiv(std::max<int64_t>(buffer.bytes(), 1), kLineBytes);
  return (lines + (lines >= 64 ? 3 : 0)) * kLineBytes;
}

}  // namespace tenzr::backend::cpu::cost
