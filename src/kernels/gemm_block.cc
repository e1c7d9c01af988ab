// SPDX-License-Identifier: Apache-2.0
// A register-tiled matrix product, blocked for the caches.

#include "kernels/gemm_block.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "kernels/parallel.h"
#include "kernels/transpose.h"
#include "kernels/vectorize.h"

namespace tenzr::kernels {
namespace {

// A panel of b, kDepth by kPanelRowBytes, stays in the second-level cache while strips of a, a tile
// high, pass through the first. Processors without AVX-512 have less cache, and take half the
// depth.
constexpr int64_t kMaxDepth = 512;
constexpr int64_t kPanelRowBytes = 1024;
// How many rows of a are copied at a time, when its columns are contiguous.
constexpr int64_t kPackedRows = 16 * kTileRows;
// Without a copy, b is read this many rows at a time: as many as the prefetchers follow.
constexpr int64_t kStreams = 8;

// Each thread's copies of the operands, for elements of up to 8 bytes.
struct alignas(64) Scratch {
  int64_t columns[kMaxDepth];  // The offsets of a's columns.
  std::byte b[kMaxDepth * kPanelRowBytes];
  std::byte a[kMaxDepth * (kPackedRows + 1) * 8];
};

Scratch& ScratchOfThread() {
  thread_local const std::unique_ptr<Scratch> scratch(new Scratch);
  return *scratch;
}

// A row of a tile has kVectors of kBytes each.
template <class T, int64_t kBytes = kVectorBytes, int64_t kVectors = 64 / kBytes>
struct Tiling {
  typedef T Vector __attribute__((vector_size(kBytes), aligned(sizeof(T)), may_alias));
  static constexpr int64_t kLanes = sizeof(Vector) / sizeof(T);
  static constexpr int64_t kColumns = kVectors * kLanes;
  static constexpr int64_t kPanelColumns = kPanelRowBytes / sizeof(T) / kColumns * kColumns;
  static constexpr int64_t kDepth = kBytes == 64 ? kMaxDepth : kMaxDepth / 2;
  static constexpr int64_t kLine = 64 / sizeof(T);  // Of the cache.

  // Calls f(v) for each vector of a row, with no loop left.
  template <class F>
  TENZR_INLINE static void Across(const F& f) {
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) f(v);
  }
  TENZR_INLINE static Vector& At(T* row, int v) { return reinterpret_cast<Vector*>(row)[v]; }
  TENZR_INLINE static const Vector& At(const T* row, int v) {
    return reinterpret_cast<const Vector*>(row)[v];
  }

  // A few rows of the result. Element p of row i of a is rows[i][columns[p]].
  struct Strip {
    const T* rows[kTileRows];
    const int64_t* columns;
    int64_t depth;
    T* c;
    int64_t c_row;
    bool accumulates;
  };

  // Rows of b are readable to the full kColumns.
  template <int kHeight, bool kIsContiguous>
  TENZR_INLINE static void Tile(const Strip& strip, const T* b, int64_t b_row, T* c,
                                int64_t width) {
    Vector sums[kHeight][kVectors] = {};
#pragma GCC unroll 6
    for (int i = 0; i < kHeight; ++i) {
      for (int64_t j = kColumns - 1; j > 0; j -= kLine) {
        __builtin_prefetch(c + i * strip.c_row + j, 1);
      }
    }
#pragma GCC unroll 4
    for (int64_t p = 0; p < strip.depth; ++p, b += b_row) {
      Vector factors[kVectors];
      Across([&](int v) { factors[v] = At(b, v); });
#pragma GCC unroll 6
      for (int i = 0; i < kHeight; ++i) {
        const T element = strip.rows[i][kIsContiguous ? p : strip.columns[p]];
        Across([&](int v) { sums[i][v] += element * factors[v]; });
      }
    }
    const bool accumulates = strip.accumulates;
    const int64_t c_row = strip.c_row;
#pragma GCC unroll 6
    for (int i = 0; i < kHeight; ++i, c += c_row) {
      if (width == kColumns) {
        Across([&](int v) { At(c, v) = accumulates ? At(c, v) + sums[i][v] : sums[i][v]; });
      } else {
        T row[kColumns];
        Across([&](int v) { At(row, v) = sums[i][v]; });
        for (int64_t j = 0; j < width; ++j) c[j] = accumulates ? c[j] + row[j] : row[j];
      }
    }
  }

  // The columns of b from `first_packed` on are in `packed`.
  template <int kHeight, bool kIsContiguous = false>
  TENZR_INLINE static void Tiles(const Strip& strip, const Block& panel, int64_t first_packed,
                                 const T* packed) {
    for (int64_t j = 0; j < panel.n; j += kColumns) {
      const bool is_packed = j >= first_packed;
      const T* b =
          is_packed ? packed + (j - first_packed) * panel.k : static_cast<const T*>(panel.b) + j;
      Tile<kHeight, kIsContiguous>(strip, b, is_packed ? kColumns : panel.b_row, strip.c + j,
                                   std::min(kColumns, panel.n - j));
    }
  }

  // Copies the columns of b from `first` on into blocks of kColumns, filled up with zeros.
  TENZR_INLINE static void PackB(const Block& panel, int64_t first, T* packed) {
    const T* b = static_cast<const T*>(panel.b) + first * panel.b_column;
    const int64_t n = panel.n - first;
    const int64_t depth = panel.k;
    const int64_t whole = panel.b_column == 1 ? n / kColumns * kColumns : 0;
    for (int64_t start = 0; whole > 0 && start < depth; start += kStreams) {
      const int64_t end = std::min(start + kStreams, depth);
      for (int64_t j = 0; j < whole; j += kColumns) {
        for (int64_t p = start; p < end; ++p) {
          T* to = packed + j * depth + p * kColumns;
          Across([&](int v) { At(to, v) = At(b + p * panel.b_row + j, v); });
        }
      }
    }
    for (int64_t j = whole; j < n; j += kColumns) {
      const int64_t width = std::min(kColumns, n - j);
      const T* from = b + j * panel.b_column;
      T* to = packed + j * depth;
      if (width < kColumns) std::fill_n(to, depth * kColumns, T{0});
      if (panel.b_row == 1) {
        TransposeMatrix<T, kBytes == 64 ? kBytes : 16>(from, panel.b_column, to, kColumns, depth,
                                                       width);
        continue;
      }
      for (int64_t p = 0; p < depth; ++p, from += panel.b_row, to += kColumns) {
        if (panel.b_column == 1) {
          std::copy_n(from, width, to);
        } else {
          for (int64_t i = 0; i < width; ++i) to[i] = from[i * panel.b_column];
        }
      }
    }
  }

  // Copies `count` rows of a matrix with contiguous columns, so that each strip is contiguous.
  TENZR_INLINE static void PackA(const T* a, const Block& panel, int64_t count, T* packed) {
    const int64_t depth = panel.k;
    for (int64_t p = 0; p < depth; ++p, a += panel.a_column, packed += kTileRows) {
      for (int64_t i = 0; i < count; i += kLine) __builtin_prefetch(a + 8 * panel.a_column + i);
      int64_t i = 0;
      for (; i + kTileRows <= count; i += kTileRows) {
        std::memcpy(packed + i * depth, a + i, sizeof(T) * kTileRows);
      }
      for (int64_t j = i; j < count; ++j) packed[i * depth + j - i] = a[j];
    }
  }

  // Rows that lie apart are too short for the processor's own prefetcher.
  TENZR_INLINE static void FetchStrip(const T* a, const Block& panel, int64_t rows) {
    for (int64_t i = 0; i < std::min<int64_t>(rows, kTileRows); ++i, a += panel.a_row) {
      for (int64_t p = 0; p < panel.k; p += kLine) __builtin_prefetch(a + p, 0, 2);
    }
  }

  // For at most kDepth rows of b, of which a copy takes at most kPanelRowBytes.
  TENZR_INLINE static void Panel(const Block& panel, bool packs_b, bool accumulates,
                                 Scratch& scratch) {
    const auto* a = static_cast<const T*>(panel.a);
    auto* packed_a = reinterpret_cast<T*>(scratch.a);
    auto* packed_b = reinterpret_cast<T*>(scratch.b);
    const int64_t first_packed = packs_b ? 0 : panel.n / kColumns * kColumns;
    PackB(panel, first_packed, packed_b);
    // Such a strip would take a cache line for each column, and they would evict one another.
    const bool packs_a = panel.a_rows == nullptr && panel.a_row == 1 && packs_b &&
                         panel.n > 2 * kColumns && panel.k * panel.a_column > 4096;
    const bool is_contiguous = panel.a_column == 1 && !packs_a;
    const bool fetches_ahead = is_contiguous && panel.a_row > panel.k && packs_b;
    Strip strip = {{}, panel.a_columns, panel.k, nullptr, panel.c_row, accumulates};
    if (strip.columns == nullptr) {
      const int64_t step = packs_a ? kTileRows : panel.a_column;
      for (int64_t p = 0; p < panel.k; ++p) scratch.columns[p] = p * step;
      strip.columns = scratch.columns;
    }
    for (int64_t i = 0, height = 0; i < panel.m; i += height) {
      const int64_t left = panel.m - i;
      height = left >= kTileRows && left != 8 ? kTileRows : left >= 4 ? 4 : left >= 2 ? 2 : 1;
      if (packs_a && i % kPackedRows == 0) {
        PackA(a + i, panel, std::min(left, kPackedRows), packed_a);
      }
      // The last rows of one copy must not share a strip with the first of the next.
      if (packs_a) height = std::min(height, kPackedRows - i % kPackedRows);
      for (int64_t r = 0; r < height; ++r) {
        const int64_t row = packs_a ? (i + r) % kPackedRows : i + r;
        strip.rows[r] = packs_a ? packed_a + (row - row % kTileRows) * panel.k + row % kTileRows
                        : panel.a_rows != nullptr ? a + panel.a_rows[row]
                                                  : a + row * panel.a_row;
      }
      strip.c = static_cast<T*>(panel.c) + i * panel.c_row;
      if (fetches_ahead) FetchStrip(a + (i + height) * panel.a_row, panel, left - height);
      if (height == kTileRows && is_contiguous) {
        Tiles<kTileRows, true>(strip, panel, first_packed, packed_b);
      } else if (height == kTileRows) {
        Tiles<kTileRows>(strip, panel, first_packed, packed_b);
      }
      if (height == 4) Tiles<4>(strip, panel, first_packed, packed_b);
      if (height == 2) Tiles<2>(strip, panel, first_packed, packed_b);
      if (height == 1) Tiles<1>(strip, panel, first_packed, packed_b);
    }
  }

  // The largest part of `size` up to `limit` that leaves no sliver at the end.
  TENZR_INLINE static int64_t EvenPart(int64_t size, int64_t limit, int64_t grain) {
    const int64_t parts = (size + limit - 1) / limit;
    return (size + parts * grain - 1) / (parts * grain) * grain;
  }

  TENZR_INLINE static void Panels(const Block& block) {
    // A copy of b pays only if several strips read it.
    const bool packs_b = block.b_column != 1 || block.m > 2 * kTileRows;
    const bool streams = !packs_b && block.n >= 8 * kColumns && block.k * block.n > (1 << 16);
    const int64_t depth =
        streams ? kStreams : EvenPart(block.k, block.a_row == 1 ? kMaxDepth / 2 : kDepth, kLanes);
    const int64_t width = EvenPart(block.n, (streams ? 8 : 1) * kPanelColumns, kColumns);
    Scratch& scratch = ScratchOfThread();
    Block panel = block;
    for (int64_t j = 0; j < block.n; j += width) {
      for (int64_t p = 0; p < block.k; p += depth) {
        if (block.a_columns != nullptr) {
          panel.a_columns = block.a_columns + p;
        } else {
          panel.a = static_cast<const T*>(block.a) + p * block.a_column;
        }
        panel.b = static_cast<const T*>(block.b) + p * block.b_row + j * block.b_column;
        panel.c = static_cast<T*>(block.c) + j;
        panel.n = std::min(width, block.n - j);
        panel.k = std::min(depth, block.k - p);
        Panel(panel, packs_b, p > 0, scratch);
      }
    }
  }

  // Each result as one inner product, for a thin result whose operands are contiguous along k.
  TENZR_INLINE static void InnerProducts(const Block& block) {
    const bool is_tall = block.m > block.n;
    for (int64_t outer = 0; outer < std::max(block.m, block.n); ++outer) {
      for (int64_t inner = 0; inner < std::min(block.m, block.n); ++inner) {
        const int64_t i = is_tall ? outer : inner;
        const int64_t j = is_tall ? inner : outer;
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
      Vector sums[kVectors] = {};
      const int64_t end = std::min(length, p + kDepth * kLanes);
      for (; p + kColumns <= end; p += kColumns) {
        Across([&](int v) { sums[v] += At(a + p, v) * At(b + p, v); });
      }
      Vector sum = {};
      Across([&](int v) { sum += sums[v]; });
      T lanes = 0;
#pragma GCC unroll 4
      for (int64_t i = 0; i < kLanes / 2; ++i) lanes += sum[i] + sum[i + kLanes / 2];
      total += lanes;
    }
    for (; p < length; ++p) total += a[p] * b[p];
    return static_cast<T>(total);
  }
};

template <class T, int64_t kVectors>
BlockLoop WideLoop() {
  using Wide = Tiling<T, kWideVectorBytes, kVectors>;
  return {WidestForHost<&Tiling<T>::Panels, &Wide::Panels>(), Wide::kColumns};
}

template <class T>
BlockLoop FindLoop(const Block& whole) {
  if (whole.a_rows == nullptr && whole.a_column == 1 && whole.b_row == 1 &&
      std::min(whole.m, whole.n) <= 2) {
    return {ForHost<&Tiling<T>::InnerProducts>(), Tiling<T>::kColumns};
  }
  if constexpr (std::is_floating_point_v<T> && kWideVectorBytes > kVectorBytes) {
    const int64_t vectors = CeilDiv(whole.n * sizeof(T), kWideVectorBytes);
    if (vectors >= 16 || vectors % 4 == 0 || vectors == 7) return WideLoop<T, 4>();
    if (vectors > 2) return WideLoop<T, 3>();
    return vectors > 1 ? WideLoop<T, 2>() : WideLoop<T, 1>();
  } else {
    return {ForHost<&Tiling<T>::Panels>(), Tiling<T>::kColumns};
  }
}

}  // namespace

BlockLoop FindBlockLoop(DType dtype, const Block& whole) {
  if (dtype == DType::kFloat32) return FindLoop<float>(whole);
  if (dtype == DType::kFloat64) return FindLoop<double>(whole);
  return SizeOf(dtype) == 4 ? FindLoop<uint32_t>(whole) : FindLoop<uint64_t>(whole);
}

}  // namespace tenzr::kernels
