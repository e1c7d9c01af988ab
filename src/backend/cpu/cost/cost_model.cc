// SPDX-License-Identifier: Apache-2.0
// The estimates of the cost model.

#include "backend/cpu/cost/cost_model.h"

#include <bit>

#include "backend/cpu/ir/interior.h"
#include "backend/cpu/ir/product.h"
#include "common/lists.h"
#include "kernels/parallel.h"

namespace tenzr::backend::cpu::cost {

using kernels::CeilDiv;

constexpr int64_t kLineBytes = detail::Buffer::kAlignment;
constexpr int64_t kWidestElementBytes = 16;
// The costs of ops. An integer division has no vector instruction, and so costs as much as a
// function.
constexpr int64_t kOfDivision = 5, kOfFunction = 16, kOfSortingKey = 16;
constexpr int64_t kMaxTinyAxis = 4;
// With fewer iterations, a loop does not repay wider vectors, or a tile that is made for vectors.
constexpr int64_t kMinLongLoop = 256;

int64_t OfOp(OpCode op, DType dtype) {
  if (HasTrait(op, kDividing)) return IsFloating(dtype) ? kOfDivision : kOfFunction;
  return HasTrait(op, kCostly) ? kOfFunction : 1;
}

int64_t OfOp(const Expr& expr) {
  return expr.function ? expr.function->cost : OfOp(expr.op, expr.dtype);
}

int64_t OfFormula(const Exprs& exprs, ExprId value) {
  const std::vector<bool> is_part = PartsOf(exprs, value);
  int64_t cost = 0;
  for (ExprId id = 0; id <= value; ++id) {
    if (is_part[id] && exprs[id].kind == Expr::kOp) cost += OfOp(exprs[id]);
  }
  return cost;
}

int64_t OfIteration(const Nest& nest) {
  int64_t cost = std::ssize(nest.stores);
  for (const Expr& expr : nest.exprs) {
    if (expr.kind == Expr::kOp) cost += OfOp(expr);
    if (expr.kind == Expr::kLoad || expr.kind == Expr::kMulAdd || expr.kind == Expr::kWordDot)
      ++cost;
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

int64_t TermsOf(const Txpr& txpr, const Equation& equation) {
  const auto along = [&](const IntList& axes) {
    return Product(Pick(txpr.ShapeOf(equation.inputs[0]).Dims(), axes));
  };
  switch (equation.op) {
    case OpCode::kDotGeneral:
      return along(equation.As<DotAttrs>().lhs_contracting);
    case OpCode::kReduce:
      return along(equation.As<ReduceAttrs>().axes);
    case OpCode::kReduceWindow:
      return Product(equation.As<WindowAttrs>().sizes);
    default:
      return 1;
  }
}

int64_t RowBytes(const Plan& plan, const std::vector<Nest>& nests) {
  const int64_t rows = nests[0].extents[0];
  int64_t bytes = 1;
  BufferIds seen;
  for (const Nest& nest : nests) {
    ForEachAccess(nest, [&](BufferId buffer, ExprId offset, const Store*) {
      if ((nest.exprs[offset].axes & AxisBit(0)) == 0 || Has(seen, buffer)) return;
      seen.push_back(buffer);
      bytes += std::min(plan.buffers[buffer].bytes() / rows,
                        Product(nest.extents) / rows * kWidestElementBytes);
    });
  }
  return bytes;
}

bool IsTiny(const Ints& dims) {
  return Product(dims) <= kTinyElements &&
         std::ranges::all_of(dims, [](int64_t size) { return size <= kMaxTinyAxis; });
}

int64_t TasksFor(const Kernel& kernel, const Target& target) {
  return std::min({target.threads, kernel.rows(), TasksWorth(OfKernel(kernel))});
}

int32_t TasksFor(const SortRows& sort, const Target& target) {
  return kernels::TasksFor(sort.rows, kOfSortingKey * sort.length, target.threads);
}

int64_t TileBytes(const Target& target) {
  constexpr int64_t kTilesInCache = 4, kMaxBytes = 128 << 10;
  return std::min(target.second_cache_bytes / kTilesInCache, kMaxBytes);
}

bool WantsFinerRows(const Plan& plan, const Kernel& kernel) {
  const int64_t bytes = RowBytes(plan, kernel.nests);
  if (HasProduct(kernel.nests)) return !AreEnoughRows(kernel.rows(), bytes, plan.target);
  return kernel.rows() < kMinRows * plan.target.threads || bytes > TileBytes(plan.target);
}

// Whether the first axis steps through consecutive elements of the largest operand.
static bool RunsAlongRows(const Nest& nest) {
  const Expr* largest = LargestLoadOf(nest);
  return largest != nullptr && nest.exprs.Stride(largest->args[0], 0) == 1;
}

int64_t TileFor(const Plan& plan, const Kernel& kernel) {
  if (HasProduct(kernel.nests)) return TileForProducts(plan, kernel);
  const int64_t rows = kernel.rows();
  const int64_t threads = plan.target.threads;
  constexpr int64_t kMinSummedRows = 16, kMinVectorRows = 4, kTilesPerThread = 8;
  int64_t least = 1;
  for (const Nest& nest : kernel.nests) {
    // Sums over rows go to memory once a tile, and a nest with one loop needs whole vectors.
    if (nest.IsInner(0)) least = std::max(least, kMinSummedRows);
    if (nest.rank() == 1 && rows >= kMinLongLoop) least = std::max(least, kMinVectorRows);
    // If the rows are neighbours in memory, a tile must have whole lines of the cache.
    if (nest.rank() > 1 && nest.inner != 0 && !nest.IsInner(0) && RunsAlongRows(nest))
      least = std::max(least, 4 * kLineElements);
  }
  const int64_t cached = std::max(TileBytes(plan.target) / RowBytes(plan, kernel.nests), least);
  const int64_t balanced =
      std::max(rows / (kTilesPerThread * threads), std::min(least, rows / threads));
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
  constexpr int64_t kRegistersPerAccumulator = 5, kMaxWidenedExprs = 64, kMaxShortSumExprs = 16;
  constexpr int64_t kMinRaggedVectors =
      8;  // With fewer, too much would be left for the ragged end.
  const int64_t axis = nest.vector_axis;
  bool is_contiguous = true;
  ForEachAccess(nest, [&](BufferId, ExprId offset, const Store*) {
    is_contiguous = is_contiguous && std::abs(nest.exprs.Stride(offset, axis).value_or(2)) <= 1;
  });
  // More accumulators would spill out of the registers, which costs more than the latency.
  const bool spills = std::ranges::count_if(nest.stores, &Store::Accumulates) >
                      target.vector_registers / kRegistersPerAccumulator;
  if (!is_contiguous || spills || (HasScan(nest) && nest.IsInner(axis)) ||
      Product(nest.extents) < kMinLongLoop || nest.exprs.size() > kMaxWidenedExprs) {
    return nest.lanes;
  }
  const bool is_short_sum =
      nest.inner != 0 && nest.exprs.size() <= kMaxShortSumExprs && nest.stores.size() <= 2;
  int64_t lanes = nest.lanes;
  for (int doublings = is_short_sum ? 2 : 1; doublings > 0; --doublings) {
    if (extent % (2 * lanes) == 0 || extent >= kMinRaggedVectors * lanes) lanes *= 2;
  }
  return lanes;
}

bool IsWorthPeeling(const Nest& nest) {
  constexpr int64_t kMinIterations = 1024;
  const Interior interior(nest);
  const int64_t size = interior.NumIterations();
  if (size < kMinIterations || size <= Product(nest.extents) / 2) return false;
  // A test along an outer axis is made outside the innermost loop, and costs next to nothing.
  const auto is_tested = [&](int64_t axis) {
    return axis != kNone && interior.Last(axis) - interior.First(axis) + 1 < nest.extents[axis];
  };
  return is_tested(nest.rank() - 1) || is_tested(nest.vector_axis);
}

int64_t TaskStride(int64_t size, DType dtype, int64_t tasks) {
  // A prefetcher runs on past the end of a part, and would take the next task's lines from it.
  constexpr int64_t kMinGapLines = 4, kMaxGapLines = 64;
  const int64_t lines = CeilDiv(size * SizeOf(dtype), kLineBytes);
  const int64_t gap = tasks == 1 ? 0 : std::clamp(lines, kMinGapLines, kMaxGapLines);
  return (lines + gap) * kLineBytes / SizeOf(dtype);
}

// Whole cache lines, and a few more after a large buffer, so that neighbours use different sets.
int64_t Footprint(const Buffer& buffer) {
  constexpr int64_t kLinesInPage = 64, kSkewLines = 3;
  const int64_t lines = CeilDiv(std::max<int64_t>(buffer.bytes(), 1), kLineBytes);
  return (lines + (lines >= kLinesInPage ? kSkewLines : 0)) * kLineBytes;
}

}  // namespace tenzr::backend::cpu::cost
