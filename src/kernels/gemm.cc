// SPDX-License-Identifier: Apache-2.0
// Divides a batch of matrix products among threads.

#include "kernels/gemm.h"

#include "common/lists.h"
#include "kernels/gemm_block.h"
#include "kernels/parallel.h"

namespace tenzr::kernels {
namespace {

// A matrix cut into equal rectangles of whole tiles.
class Grid {
 public:
  // Each piece copies its columns of the right operand and reads its rows of the left, so the best
  // of the ways to make `pieces` is nearly square.
  Grid(const Block& whole, int64_t pieces, int64_t tile_columns, int64_t element_size)
      : element_size_(element_size) {
    const auto part = [](int64_t size, int64_t parts, int64_t grain) {
      return std::min(CeilDiv(size, parts * grain) * grain, size);
    };
    int64_t best = INT64_MAX;
    for (int64_t across = 1; across <= pieces; ++across) {
      if (pieces % across != 0) continue;
      const int64_t height = part(whole.m, pieces / across, kTileRows);
      const int64_t width = part(whole.n, across, tile_columns);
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

// Lanes run along rows of the result. The transposed product has them where this one has columns.
bool RunsTransposed(const Gemm& gemm) {
  return gemm.out.column != 1 ||
         (gemm.n == 1 && gemm.m > 1 && gemm.lhs.row == 1 && gemm.out.row == 1 && !gemm.has_tables);
}

Gemm TransposedProduct(Gemm gemm) {
  std::swap(gemm.m, gemm.n);
  std::swap(gemm.lhs, gemm.rhs);
  for (Gemm::Matrices* x : {&gemm.lhs, &gemm.rhs, &gemm.out}) std::swap(x->row, x->column);
  return gemm;
}

int64_t CountOf(const Gemm& gemm) {
  return std::accumulate(gemm.batch.begin(), gemm.batch.begin() + gemm.batch_rank, int64_t{1},
                         std::multiplies());
}

// Into how many rectangles each matrix is cut, so that `tasks` get equal shares of few matrices.
int64_t PiecesOf(int64_t count, int64_t tasks) {
  return count < 4 * tasks ? tasks / std::gcd(count, tasks) : 1;
}

// The offset of matrix `index` of the batch, in bytes.
int64_t StartOf(const Gemm& gemm, const Gemm::Matrices& matrices, int64_t index) {
  int64_t offset = 0;
  for (int64_t axis = gemm.batch_rank; axis-- > 0; index /= gemm.batch[axis]) {
    offset += index % gemm.batch[axis] * matrices.batch[axis];
  }
  return offset * SizeOf(gemm.dtype);
}

// One matrix, but for its addresses.
Block BlockOf(const Gemm& gemm) {
  return {.m = gemm.m,
          .n = gemm.n,
          .k = gemm.k,
          .a_row = gemm.lhs.row,
          .a_column = gemm.lhs.column,
          .b_row = gemm.rhs.row,
          .b_column = gemm.rhs.column,
          .c_row = gemm.out.row};
}

}  // namespace

void Gemm::Run(const void* lhs_data, const void* rhs_data, void* out_data, Tables tables) const {
  if (RunsTransposed(*this)) return TransposedProduct(*this).Run(rhs_data, lhs_data, out_data);
  Block whole = BlockOf(*this);
  whole.a_rows = tables.rows;
  whole.a_columns = tables.columns;
  const BlockLoop loop = FindBlockLoop(dtype, whole);
  const int64_t count = CountOf(*this);
  const int64_t work = m * n / 16 * k + m * k / 4 + k * n / 4;
  const int64_t tasks =
      work < kParallelWork ? TasksFor(count, work + 16, NumThreads()) : NumThreads();
  const int64_t pieces = PiecesOf(count, tasks);
  const Grid grid(whole, pieces, loop.tile_columns, SizeOf(dtype));
  RunTasks(tasks, count * pieces, [&](int64_t, int64_t begin, int64_t end) {
    Block matrix = whole;
    for (int64_t i = begin; i < end; ++i) {
      matrix.a = static_cast<const std::byte*>(lhs_data) + StartOf(*this, lhs, i / pieces);
      matrix.b = static_cast<const std::byte*>(rhs_data) + StartOf(*this, rhs, i / pieces);
      matrix.c = static_cast<std::byte*>(out_data) + StartOf(*this, out, i / pieces);
      const Block block = grid.Piece(matrix, i % pieces);
      if (block.m > 0 && block.n > 0) loop.run(block);
    }
  });
}

}  // namespace tenzr::kernels
