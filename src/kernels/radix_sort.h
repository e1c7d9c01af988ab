// SPDX-License-Identifier: Apache-2.0
// Stable sorts of unsigned keys with their positions.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>

#include "kernels/vectorize.h"

namespace tenzr::kernels {

template <class Word>
struct Entry {
  Word key;
  Word position;
};

template <class Word>
class RadixSort {
 public:
  // `spare` has room for as many entries.
  static void Sort(Entry<Word>* entries, Entry<Word>* spare, int64_t count) {
    if (count <= kMaxInserted) return ByInsertion(entries, count);
    if (count <= kMaxRanked) return ForHost<&ByRank>()(entries, count);
    Word differing = 0;
    for (int64_t i = 0; i < count; ++i) differing |= entries[i].key ^ entries[0].key;
    if (differing == 0) return;
    // Some more leading bits than it takes to count the keys tell nearly all of them apart.
    const int count_bits = std::bit_width<uint64_t>(count - 1);
    const int top = std::bit_width(differing);
    const int bottom = std::countr_zero(differing);
    const int max_width = std::min(count_bits, kMaxWidth);
    const int passes = (std::min(top - bottom, count_bits + 9) + max_width - 1) / max_width;
    const int width = std::min((top - bottom + passes - 1) / passes, max_width);
    const int low = std::max(top - passes * width, bottom);
    Entry<Word>* from = entries;
    Entry<Word>* to = spare;
    for (int shift = low; shift < top; shift += width, std::swap(from, to)) {
      ByDigit(from, to, count, shift, width);
    }
    if (from != entries) std::copy_n(from, count, entries);
    if (low > bottom) SortTies(entries, spare, count, low);
  }

 private:
  static constexpr int kMaxInserted = 6;
  static constexpr int kMaxRanked = 256 / sizeof(Word);
  static constexpr int kMaxWidth = 11;

  static void ByInsertion(Entry<Word>* entries, int64_t count) {
    for (int64_t i = 1; i < count; ++i) {
      const Entry<Word> entry = entries[i];
      int64_t j = i;
      for (; j > 0 && entries[j - 1].key > entry.key; --j) entries[j] = entries[j - 1];
      entries[j] = entry;
    }
  }

  // Counts the entries that come before each, a vector of them at a time and without a branch.
  TENZR_INLINE static void ByRank(Entry<Word>* entries, int64_t count) {
    typedef Word Keys __attribute__((vector_size(kVectorBytes)));
    typedef std::make_signed_t<Word> Counts __attribute__((vector_size(kVectorBytes)));
    constexpr int kLanes = kVectorBytes / sizeof(Word);
    Entry<Word> copy[kMaxRanked + kLanes];
    std::fill_n(std::copy_n(entries, count, copy), kLanes, Entry<Word>{});
    for (int first = 0; first < count; first += kLanes) {
      Keys keys = {};
      Counts distance = {};
      for (int lane = 0; lane < kLanes; ++lane) {
        keys[lane] = copy[first + lane].key;
        distance[lane] = first + lane;
      }
      Counts ranks = {};
      for (int j = 0; j < count; ++j, distance -= 1) {
        ranks -= (keys > copy[j].key) | ((keys == copy[j].key) & (distance > 0));
      }
      for (int lane = 0; lane < kLanes && first + lane < count; ++lane) {
        entries[ranks[lane]] = copy[first + lane];
      }
    }
  }

  static void ByDigit(const Entry<Word>* from, Entry<Word>* to, int64_t count, int shift,
                      int width) {
    const Word mask = (Word{1} << width) - 1;
    Word starts[1 << kMaxWidth];
    std::fill_n(starts, mask + 1, 0);
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) ++starts[from[i].key >> shift & mask];
    std::exclusive_scan(starts, starts + mask + 1, starts, Word{0});
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) {
      const Entry<Word> entry = from[i];
      to[starts[entry.key >> shift & mask]++] = entry;
    }
  }

  // Finishes entries that are in order but for the bits below `low`.
  static void SortTies(Entry<Word>* entries, Entry<Word>* spare, int64_t count, int low) {
    for (int64_t i = 1; i < count; ++i) {
      if (entries[i - 1].key <= entries[i].key) continue;
      const Word prefix = entries[i].key >> low;
      int64_t begin = i - 1;
      while (begin > 0 && entries[begin - 1].key >> low == prefix) --begin;
      while (i + 1 < count && entries[i + 1].key >> low == prefix) ++i;
      Sort(entries + begin, spare, i + 1 - begin);
    }
  }
};

}  // namespace tenzr::kernels
