// SPDX-License-Identifier: Apache-2.0
// The cost model's estimates for products. Times are in cycles of a core that starts two vector
// multiply-adds and two loads in each.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/product.h"
#include "common/lists.h"
#include "kernels/parallel.h"

namespace tenzr::backend::cpu::cost {
namespace {

// Of one vector.
constexpr double kMultiplyAdd = 0.5, kCopy = 1.5, kTransposingCopy = 5, kSumOfLanes = 5;
// How much slower a product is with a load for each multiply-add, and with its vectors along the
// terms.
constexpr double kOneVectorPenalty = 1.3, kAlongTermsPenalty = 1.2;
// A kernel's tile has at least so many panels, or tiles of sums along the terms.
constexpr int64_t kMinPanelsInTile = 16, kMinSumTiles = 8;
constexpr int64_t kRegistersPerPanelVector = 8;
// With more rows, a thread does better to take some rows of every panel.
constexpr int64_t kMaxRowsPerThread = 64;

double VectorsOf(int64_t elements, int64_t lanes) {
  return static_cast<double>(kernels::CeilDiv(elements, lanes));
}

// The fewest rows of a kernel's tile with which a product runs well.
int64_t LeastTile(const Nest& nest, const ProductAxes& axes, const Target& target) {
  const auto rows_for = [&](int64_t wanted, const Ints& others) {
    return kernels::CeilDiv(wanted * nest.extents[0], Product(Pick(nest.extents, others)));
  };
  if (nest.IsInner(0)) return rows_for(kMaxBlockTerms, axes.terms);
  if (Contains(axes.rows, 0)) return rows_for(kGoodSharingRows, axes.rows);
  if (axes.lanes == 0)
    return kMinPanelsInTile * PanelColumns(nest.exprs[axes.streamed].dtype, target);
  return nest.IsInner(axes.lanes) && axes.columns == Ints{0} ? kMinSumTiles * kMaxTileVectors : 1;
}

}  // namespace

int64_t PanelColumns(DType dtype, const Target& target) {
  return std::max<int64_t>(target.vector_bytes / SizeOf(dtype), 2) *
         (target.vector_registers / kRegistersPerPanelVector);
}

double OfProductAcross(const ProductSide& rows, const ProductSide& columns, int64_t terms,
                       int64_t lanes) {
  const double vectors = VectorsOf(columns.size, lanes), depth = static_cast<double>(terms);
  const double count = static_cast<double>(rows.size);
  double time = count * depth * vectors * kMultiplyAdd * (vectors == 1 ? kOneVectorPenalty : 1);
  const bool has_few_rows = rows.size <= kMaxUnpackedRows;
  if (has_few_rows || !columns.is_constant || !columns.is_load) {
    const bool is_in_order = columns.runs_along_size || (columns.is_constant && !has_few_rows);
    time += depth * vectors * (!is_in_order ? kTransposingCopy : has_few_rows ? 0 : kCopy);
  }
  if (!rows.is_load || (!rows.runs_along_terms && vectors > kMaxTileVectors)) {
    time += count * VectorsOf(terms, lanes) * (rows.runs_along_terms ? kCopy : kTransposingCopy);
  }
  return time + (columns.is_last_in_result ? 0 : count * vectors * kTransposingCopy);
}

bool MultipliesAcrossBatch(const ProductSide& left, const ProductSide& right, int64_t terms,
                           int64_t batch, bool is_last_in_result, double time, int64_t lanes) {
  // Both factors are whole vectors. And a batch is too short for a transposition in blocks.
  constexpr double kTwoVectorsPenalty = 1.6, kMoveOfElement = 1.5;
  const auto elements = [&](int64_t a, int64_t b) {
    return static_cast<double>(a) * static_cast<double>(b) * static_cast<double>(batch);
  };
  double apart = time * static_cast<double>(batch);
  double across = elements(left.size, right.size) / static_cast<double>(batch) *
                  static_cast<double>(terms) * VectorsOf(batch, lanes) * kMultiplyAdd *
                  kTwoVectorsPenalty;
  (left.runs_along_batch ? apart : across) += kMoveOfElement * elements(left.size, terms);
  (right.runs_along_batch ? apart : across) += kMoveOfElement * elements(right.size, terms);
  (is_last_in_result ? apart : across) += 2 * kMoveOfElement * elements(left.size, right.size);
  return (left.runs_along_batch || right.runs_along_batch || is_last_in_result) && across < apart;
}

double OfProductAlong(const ProductSide& rows, const ProductSide& matrix, int64_t terms,
                      int64_t lanes) {
  if (!matrix.runs_along_terms || rows.size > kMaxUnpackedRows || rows.size > matrix.size)
    return INFINITY;
  const double vectors = VectorsOf(terms, lanes);
  const double copy = !rows.runs_along_terms ? static_cast<double>(terms) : vectors * kCopy;
  return static_cast<double>(rows.size) *
         (static_cast<double>(matrix.size) *
              (vectors * kMultiplyAdd * kAlongTermsPenalty + kSumOfLanes) +
          copy);
}

bool DividesPanels(int64_t rows, int64_t panels, const Target& target) {
  return panels >= std::max<int64_t>(target.threads, 2) &&
         rows <= kMaxRowsPerThread * target.threads &&
         (AreBalanced(panels, target) || rows < kMinSharingRows * target.threads);
}

bool AreBalanced(int64_t rows, const Target& target) {
  return rows % target.threads == 0 || rows >= kMinRows * target.threads;
}

bool AreEnoughRows(int64_t rows, int64_t row_bytes, const Target& target) {
  return AreBalanced(rows, target) && row_bytes <= target.second_cache_bytes / 2;
}

// Near the size that suits the products and the cache, the tile that best evens out the tasks.
int64_t TileForProducts(const Plan& plan, const Kernel& kernel) {
  const int64_t rows = kernel.rows();
  int64_t wanted = std::max<int64_t>(TileBytes(plan.target) / RowBytes(plan, kernel.nests), 1);
  for (const Nest& nest : kernel.nests) {
    const std::optional<ProductAxes> axes = ProductAxes::Of(nest);
    if (axes) wanted = std::max(wanted, LeastTile(nest, *axes, plan.target));
  }
  wanted = std::min(wanted, kernels::CeilDiv(rows, kernel.tasks));
  // A long tile is a multiple of some lanes, for the nests whose vectors lie along the rows.
  constexpr int64_t kUnitsInTile = 16, kWideUnit = 16, kNarrowUnit = 4;
  constexpr double kBlemish = 0.01;  // Of a ragged last tile, or one of twice or half the size.
  const int64_t unit = wanted >= kUnitsInTile * kWideUnit     ? kWideUnit
                       : wanted >= kUnitsInTile * kNarrowUnit ? kNarrowUnit
                                                              : 1;
  const auto merit = [&](int64_t tile) {
    const int64_t tiles = kernels::CeilDiv(rows, tile);
    int64_t most = 0;
    for (int64_t task = 0; task < kernel.tasks; ++task) {
      const auto start = [&](int64_t i) { return std::min(i * tiles / kernel.tasks * tile, rows); };
      most = std::max(most, start(task + 1) - start(task));
    }
    const double imbalance = static_cast<double>(most * kernel.tasks) / static_cast<double>(rows);
    return imbalance + (rows % tile == 0 ? 0 : kBlemish) +
           kBlemish * std::abs(std::log2(static_cast<double>(tile) / static_cast<double>(wanted)));
  };
  int64_t best = kernels::CeilDiv(wanted, unit) * unit;
  for (int64_t tile = kernels::CeilDiv(wanted, 2 * unit) * unit; tile <= 2 * wanted; tile += unit) {
    if (merit(tile) < merit(best)) best = tile;
  }
  return best;
}

// Times are in multiply-adds for each pair of an input and an output feature.
int64_t WinogradTile(const Ints& result, int64_t input_features, bool has_constant_weights) {
  // A weight takes as long to come from memory as so many rows take to use it, and as long to
  // transform as the second. An input or a result takes the third for each feature.
  constexpr double kFetch = 20, kWeightTransform = 60, kTransform = 12;
  const double transforms = kTransform / static_cast<double>(input_features) +
                            kTransform / static_cast<double>(result[1]);
  const auto tiles = [&](int64_t side) {
    return static_cast<double>(result[0]) * VectorsOf(result[2], side) * VectorsOf(result[3], side);
  };
  const auto time = [&](int64_t side) {
    if (side == 0) return 9 * std::max(tiles(1), kFetch);
    return static_cast<double>((side + 2) * (side + 2)) *
           (std::max(tiles(side), kFetch) + tiles(side) * transforms +
            (has_constant_weights ? 0 : kWeightTransform));
  };
  return std::ranges::min({0, 2, 4}, {}, time);
}

bool Fits(const Tile& tile, int64_t widening, const Target& target) {
  // One factor's values wait in registers while the other's pass through one.
  const int64_t operands = std::min(tile.streamed, tile.shared) + 1;
  return tile.sums + operands + (widening > 1 ? tile.streamed : 0) <= target.vector_registers;
}

double OfTileTerm(const Tile& tile, int64_t widening) {
  constexpr double kLatency = 4, kLoop = 0.5, kPerLoad = 0.3, kPerStreamed = 0.1;
  const double arithmetic = static_cast<double>(tile.sums + widening * tile.streamed) / 2;
  const double loads = static_cast<double>(tile.streamed + tile.shared) / 2;
  // The streamed factor comes from the second-level cache, and so its loads cost more.
  return std::max({arithmetic, loads, kLatency}) + kLoop + kPerLoad * loads +
         kPerStreamed * static_cast<double>(tile.streamed);
}

int64_t TermsInBlock(int64_t term_bytes, const Target& target) {
  // Each term of a wide factor is a stream of its own, and a prefetcher follows only so many.
  constexpr int64_t kStreams = 16, kWideBytes = 1024;
  if (term_bytes >= kWideBytes) return kStreams;
  return std::min(TileBytes(target) / term_bytes, kMaxBlockTerms);
}

bool IsPrefetched(const Buffer& buffer, const Target& target) {
  return buffer.bytes() >= TileBytes(target);
}

}  // namespace tenzr::backend::cpu::cost
