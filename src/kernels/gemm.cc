// SPDX-License-Identifier: Apache-2.0
// Divides a batch of matrix products among threads.

#include "kernels/gemm.h"

#include "common/lists.h"
#include "kernels/gemm_block.h"
#include "kernels/onednn.h"
#include "kernels/parallel.h"
#include "kernels/strided.h"

namespace tenzr::kernels {
namespace {

// A matrix cut into equal rectangles of whole tiles.
class Grid {
 public:
  // Each piece copies its columns of the right operand and reads its rows of the left, so the best
  // of the ways to make `pieces` is nearly square.
  Grid(const Block& whole, int64_t pieces, int64_t element_size) : element_size_(element_size) {
    const auto part = [](int64_t size, int64_t parts, int64_t grain) {
      return std::min(CeilDiv(size, parts * grain) * grain, size);
    };
    int64_t best = INT64_MAX;
    for (int64_t across = 1; across <= pieces; ++across) {
      if (pieces % across != 0) continue;
      const int64_t height = part(whole.m, pieces / across, kTileRows);
      const int64_t width = part(whole.n, across, kTileRowBytes / element_size);
      const int64_t cost = height * width + 8 * height + 12 * width;
      if (cost >= best) continue;
      std::tie(best, across_, height_, width_) = std::tuple(cost, across, height, width);
    }
  }

  // It may be empty.
  Block Piece(Block block, int64_t piece) const {
    const int64_t row = std::min(piece / across_ * height_, block.m);
    const int64_t column = std::min(piece % across_ * width_, block.n);
    block.m = std::min(height_, block.m - row);
    block.n = std::min(width_, block.n - column);
    if (block.m == 0 || block.n == 0) return block;
    if (block.a_rows != nullptr) {
      block.a_rows += row;
    } else {
      block.a = static_cast<const std::byte*>(block.a) + row * block.a_row * element_size_;
    }
    block.b = static_cast<const std::byte*>(block.b) + column * block.b_column * element_size_;
    block.c = static_cast<std::byte*>(block.c) + (row * block.c_row + column) * element_size_;
    return block;
  }

 private:
  int64_t element_size_;
  int64_t across_ = 1, height_ = 0, width_ = 0;
};

}  // namespace

void Gemm::Run(const void* lhs_data, const void* rhs_data, void* out_data) const {
  // Lanes run along rows of the result. The transposed product has them where this one has columns.
  if (out.column != 1 || (n == 1 && m > 1 && lhs.row == 1 && out.row == 1 && lhs_rows == nullptr)) {
    const auto flipped = [](const Strides& x) { return Strides{x.batch, x.column, x.row}; };
    return Gemm{dtype,        batch,        n,       m,       k,          flipped(rhs),
                flipped(lhs), flipped(out), nullptr, nullptr, accumulates}
        .Run(rhs_data, lhs_data, out_data);
  }
  const int64_t count = Product(batch);
  const int64_t size = SizeOf(dtype);
  const auto matrices = [&](int64_t i) {
    const void* a = static_cast<const std::byte*>(lhs_data) + OffsetAt(i, batch, lhs.batch) * size;
    const void* b = static_cast<const std::byte*>(rhs_data) + OffsetAt(i, batch, rhs.batch) * size;
    void* c = static_cast<std::byte*>(out_data) + OffsetAt(i, batch, out.batch) * size;
    return Block{a,          b,       c,          m,       n,        k,           lhs.row,
                 lhs.column, rhs.row, rhs.column, out.row, lhs_rows, lhs_columns, accumulates};
  };
  const Block whole = matrices(0);
  BlockLoop loop = FindBlockLoop(dtype, whole);
#ifdef TENZR_HAS_ONEDNN
  if (OneDnnSuits(*this)) loop = OneDnnGemm;
#endif
  const int64_t work = m * n / 16 * k + m * k / 4 + k * n / 4;
  const int64_t threads = work < kParallelWork ? 1 : NumThreads();
  const int64_t pieces = count < 4 * threads ? threads / std::gcd(count, threads) : 1;
  const Grid grid(whole, pieces, size);
  ParallelFor(count * pieces, work / pieces + 16, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const Block block = grid.Piece(matrices(i / pieces), i % pieces);
      if (block.m > 0 && block.n > 0) loop(block);
    }
  });
}

}  // namespace tenzr::kernels
