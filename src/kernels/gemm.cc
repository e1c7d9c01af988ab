// SPDX-License-Identifier: Apache-2.0
// A register-tiled matrix product, for what oneDNN lacks or starts too slowly.

#include "kernels/gemm.h"

#include <cstring>

#include "common/lists.h"
#include "kernels/onednn.h"
#include "kernels/parallel.h"
#include "kernels/strided.h"
#include "kernels/transpose.h"
#include "kernels/vectorize.h"

namespace tenzr::kernels {
namespace {

// One matrix product, or a rectangle of its result.
struct Block {
  const void* a;
  const void* b;
  void* c;
  int64_t m, n, k;
  int64_t a_row, a_column, b_row, b_column, c_row;
};

// Six rows by two vectors of results fill twelve of AVX2's sixteen registers.
constexpr int kRows = 6;
// Together, a panel of the right operand that stays in the second-level cache.
constexpr int64_t kDepth = 256;
constexpr int64_t kPanelRowBytes = 512;

template <class T>
struct Tiling {
  typedef T Vector __attribute__((vector_size(32), aligned(sizeof(T)), may_alias));
  static constexpr int64_t kLanes = 32 / sizeof(T);
  static constexpr int64_t kColumns = 2 * kLanes;

  // `kHeight` rows by `tile.n` columns. Rows of b are readable to the full kColumns.
  template <int kHeight>
  TENZR_INLINE static void Tile(const Block& tile, bool accumulates) {
    Vector sums[kHeight][2] = {};
    const T* a = static_cast<const T*>(tile.a);
    const T* b = static_cast<const T*>(tile.b);
    const int64_t a_row = tile.a_row;
#pragma GCC unroll 2
    for (int64_t p = 0; p < tile.k; ++p, a += tile.a_column, b += tile.b_row) {
      const Vector left = *reinterpret_cast<const Vector*>(b);
      const Vector right = *reinterpret_cast<const Vector*>(b + kLanes);
#pragma GCC unroll 6
      for (int i = 0; i < kHeight; ++i) {
        sums[i][0] += a[i * a_row] * left;
        sums[i][1] += a[i * a_row] * right;
      }
    }
#pragma GCC unroll 6
    for (int i = 0; i < kHeight; ++i) {
      T* c = static_cast<T*>(tile.c) + i * tile.c_row;
      if (tile.n == kColumns) {
        auto* row = reinterpret_cast<Vector*>(c);
        row[0] = accumulates ? row[0] + sums[i][0] : sums[i][0];
        row[1] = accumulates ? row[1] + sums[i][1] : sums[i][1];
      } else {
        T row[kColumns];
        *reinterpret_cast<Vector*>(row) = sums[i][0];
        *reinterpret_cast<Vector*>(row + kLanes) = sums[i][1];
        for (int64_t j = 0; j < tile.n; ++j) c[j] = accumulates ? c[j] + row[j] : row[j];
      }
    }
  }

  // Copies `width` columns of b into rows of kColumns, filled up with zeros.
  TENZR_INLINE static void Pack(const T* b, const Block& block, int64_t width, T* packed) {
    if (width < kColumns) std::fill_n(packed, block.k * kColumns, T{0});
    if (block.b_column == 1 && width == kColumns) {
      for (int64_t p = 0; p < block.k; ++p) {
        std::memcpy(packed + p * kColumns, b + p * block.b_row, sizeof(T) * kColumns);
      }
      return;
    }
    if (block.b_row == 1)
      return TransposeMatrix(b, block.b_column, packed, kColumns, block.k, width);
    for (int64_t j = 0; j < width; ++j) {
#pragma GCC unroll 4
      for (int64_t p = 0; p < block.k; ++p) {
        packed[p * kColumns + j] = b[p * block.b_row + j * block.b_column];
      }
    }
  }

  // For at most kDepth by kPanelRowBytes of b.
  TENZR_INLINE static void Panel(const Block& block, bool accumulates, T* packed) {
    const T* b = static_cast<const T*>(block.b);
    // Packing pays only if several tiles read the copy.
    const bool packs_all = block.b_column != 1 || block.m > 4 * kRows;
    const auto is_packed = [&](int64_t j) { return packs_all || j + kColumns > block.n; };
    for (int64_t j = 0; j < block.n; j += kColumns) {
      if (!is_packed(j)) continue;
      Pack(b + j * block.b_column, block, std::min(kColumns, block.n - j), packed + j * block.k);
    }
    Block tile = block;
    for (int64_t i = 0; i < block.m; i += tile.m) {
      const int64_t left = block.m - i;
      tile.m = left >= kRows && left != 8 ? kRows : left >= 4 ? 4 : left >= 2 ? 2 : 1;
      tile.a = static_cast<const T*>(block.a) + i * block.a_row;
      for (int64_t j = 0; j < block.n; j += kColumns) {
        tile.b = is_packed(j) ? packed + j * block.k : b + j;
        tile.b_row = is_packed(j) ? kColumns : block.b_row;
        tile.c = static_cast<T*>(block.c) + i * block.c_row + j;
        tile.n = std::min(kColumns, block.n - j);
        if (tile.m == kRows) Tile<kRows>(tile, accumulates);
        if (tile.m == 4) Tile<4>(tile, accumulates);
        if (tile.m == 2) Tile<2>(tile, accumulates);
        if (tile.m == 1) Tile<1>(tile, accumulates);
      }
    }
  }

  TENZR_INLINE static void Tiles(const Block& block, void* packed) {
    constexpr int64_t kWidth = kPanelRowBytes / sizeof(T);
    Block panel = block;
    for (int64_t j = 0; j < block.n; j += kWidth) {
      for (int64_t p = 0; p < block.k; p += kDepth) {
        panel.a = static_cast<const T*>(block.a) + p * block.a_column;
        panel.b = static_cast<const T*>(block.b) + p * block.b_row + j * block.b_column;
        panel.c = static_cast<T*>(block.c) + j;
        panel.n = std::min(kWidth, block.n - j);
        panel.k = std::min(kDepth, block.k - p);
        Panel(panel, p > 0, static_cast<T*>(packed));
      }
    }
  }

  // Each result as one inner product, for a thin result whose operands are contiguous along k.
  TENZR_INLINE static void InnerProducts(const Block& block, void*) {
    for (int64_t i = 0; i < block.m; ++i) {
      for (int64_t j = 0; j < block.n; ++j) {
        const T* a = static_cast<const T*>(block.a) + i * block.a_row;
        const T* b = static_cast<const T*>(block.b) + j * block.b_column;
        static_cast<T*>(block.c)[i * block.c_row + j] = InnerProduct(a, b, block.k);
      }
    }
  }

  TENZR_INLINE static T InnerProduct(const T* a, const T* b, int64_t length) {
    std::conditional_t<std::is_integral_v<T>, T, double> total = 0;
    int64_t p = 0;
    while (p + kColumns <= length) {
      Vector sums[2] = {};
      const int64_t end = std::min(length, p + kDepth * kLanes);
      for (; p + kColumns <= end; p += kColumns) {
        const auto* x = reinterpret_cast<const Vector*>(a + p);
        const auto* y = reinterpret_cast<const Vector*>(b + p);
        sums[0] += x[0] * y[0];
        sums[1] += x[1] * y[1];
      }
      const Vector sum = sums[0] + sums[1];
      T lanes = 0;
#pragma GCC unroll 4
      for (int64_t i = 0; i < kLanes / 2; ++i) lanes += sum[i] + sum[i + kLanes / 2];
      total += lanes;
    }
    for (; p < length; ++p) total += a[p] * b[p];
    return static_cast<T>(total);
  }

  static auto Find(bool by_inner_products) {
    return by_inner_products ? ForHost<&InnerProducts>() : ForHost<&Tiles>();
  }
};

auto FindLoop(DType dtype, const Block& block) {
  const bool is_thin = block.a_column == 1 && block.b_row == 1 && std::min(block.m, block.n) <= 2;
  if (dtype == DType::kFloat32) return Tiling<float>::Find(is_thin);
  if (dtype == DType::kFloat64) return Tiling<double>::Find(is_thin);
  return SizeOf(dtype) == 4 ? Tiling<uint32_t>::Find(is_thin) : Tiling<uint64_t>::Find(is_thin);
}

void* PackingSpace() {
  struct alignas(64) Space {
    std::byte bytes[kDepth * kPanelRowBytes];
  };
  thread_local const std::unique_ptr<Space> space(new Space);
  return space.get();
}

}  // namespace

void Gemm::Run(const void* lhs_data, const void* rhs_data, void* out_data) const {
  // Lanes run along rows of the result. The transposed product has them where this one has columns.
  if (out.column != 1 || (n == 1 && m > 1 && lhs.row == 1 && out.row == 1)) {
    const auto flipped = [](const Strides& x) { return Strides{x.batch, x.column, x.row}; };
    return Gemm{dtype, batch, n, m, k, flipped(rhs), flipped(lhs), flipped(out)}.Run(
        rhs_data, lhs_data, out_data);
  }
  const int64_t count = Product(batch);
  const int64_t size = SizeOf(dtype);
  const auto matrices = [&](int64_t i) {
    const void* a = static_cast<const std::byte*>(lhs_data) + OffsetAt(i, batch, lhs.batch) * size;
    const void* b = static_cast<const std::byte*>(rhs_data) + OffsetAt(i, batch, rhs.batch) * size;
    void* c = static_cast<std::byte*>(out_data) + OffsetAt(i, batch, out.batch) * size;
    return Block{a, b, c, m, n, k, lhs.row, lhs.column, rhs.row, rhs.column, out.row};
  };
  const Block whole = matrices(0);
  std::function<void(const Block&, void*)> loop = FindLoop(dtype, whole);
#ifdef TENZR_HAS_ONEDNN
  if (OneDnnSuits(*this)) {
    loop = [this](const Block& block, void*) {
      OneDnnGemm(*this, block.m, block.n, block.a, block.b, block.c);
    };
    // oneDNN cuts both sides of a matrix, which many threads need.
    if (NumThreads() > 4 * count) {
      for (int64_t i = 0; i < count; ++i) loop(matrices(i), nullptr);
      return;
    }
  }
#endif
  // A matrix is cut along its longer side when there are too few for the threads.
  const int64_t work = m * n / 16 * k + m * k / 4 + k * n / 4;
  const int64_t threads = work < kParallelWork ? 1 : NumThreads();
  const int64_t pieces = count < 4 * threads ? threads : 1;
  const bool cuts_rows = whole.m >= whole.n;
  const int64_t length = cuts_rows ? whole.m : whole.n;
  const int64_t grain = cuts_rows ? kRows : 16;
  const int64_t step = CeilDiv(length, pieces * grain) * grain;
  ParallelFor(count * pieces, work / pieces + 16, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      Block block = matrices(i / pieces);
      const int64_t start = i % pieces * step;
      if (start >= length) continue;
      const void*& operand = cuts_rows ? block.a : block.b;
      operand = static_cast<const std::byte*>(operand) +
                start * (cuts_rows ? block.a_row : block.b_column) * size;
      block.c = static_cast<std::byte*>(block.c) + start * (cuts_rows ? block.c_row : 1) * size;
      (cuts_rows ? block.m : block.n) = std::min(step, length - start);
      loop(block, PackingSpace());
    }
  });
}

}  // namespace tenzr::kernels
