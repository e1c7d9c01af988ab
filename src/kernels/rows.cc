// SPDX-License-Identifier: Apache-2.0
// Sums, extremes and the softmax of rows.

#include "kernels/rows.h"

#include <cstring>
#include <limits>
#include <numeric>

#include "kernels/elementwise.h"
#include "kernels/parallel.h"
#include "kernels/scalar_ops.h"
#include "kernels/vectorize.h"

namespace tenzr::kernels {
namespace {

// An accumulator takes a row in groups of this many elements, and then the rest one by one.
constexpr int64_t kGroup = kMinVectorRow;
// One stream of loads leaves a third of the last cache's bandwidth unused, and so do two that are
// close together. So two distant rows are read at once, or the halves of a row this long.
constexpr int64_t kMinHalvedRow = 1 << 14;

template <class T>
class RowSum {
 public:
  TENZR_INLINE void AddGroup(const T* x) {
#pragma GCC unroll 8
    for (int i = 0; i < kSums; ++i, x += kLanes)
      Add(sums_[i], x, std::make_index_sequence<kLanes>());
  }
  TENZR_INLINE void Merge(const RowSum& other) {
#pragma GCC unroll 8
    for (int i = 0; i < kSums; ++i) sums_[i] += other.sums_[i];
  }
  TENZR_INLINE T Finish(const T* rest, const T* end) const {
    Doubles sum = {};
#pragma GCC unroll 4
    for (int i = 0; i < kSums; i += 2) sum += sums_[i] + sums_[i + 1];
    double total = 0;
#pragma GCC unroll 2
    for (int i = 0; i < kLanes / 2; ++i) total += sum[i] + sum[i + kLanes / 2];
    for (; rest != end; ++rest) total += *rest;
    return static_cast<T>(total);
  }

 private:
  using Doubles = double __attribute__((vector_size(kVectorBytes)));
  static constexpr int kLanes = kVectorBytes / sizeof(double), kSums = kGroup / kLanes;

  template <size_t... kLane>
  TENZR_INLINE void Add(Doubles& sum, const T* x, std::index_sequence<kLane...>) const {
    sum += Doubles{x[kLane]...} * one_;
  }

  // Widening competes with additions for their units, but not with multiply-adds. The factor is
  // exact, and volatile so that the compiler keeps it.
  static inline const volatile double kOne = 1;
  double one_ = kOne;
  Doubles sums_[kSums] = {};
};

// As integers, the bits of numbers of one sign are in the order of their magnitudes, with NaN last.
// So three integer extremes decide IEEE's maximum or minimum, with no test for NaN or -0 in the
// loop.
template <class T, bool kMax>
class RowExtreme {
 public:
  TENZR_INLINE void AddGroup(const T* x) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < kGroup; i += kLanes) {
      Unsigned bits;
      std::memcpy(&bits, x + i, sizeof(bits));
      Include(bits, bits, bits);
    }
  }
  TENZR_INLINE void Merge(const RowExtreme& other) {
    Include(other.signed_max_, other.max_, other.min_);
  }
  TENZR_INLINE T Finish(const T* rest, const T* end) const {
    // A key is the magnitude, complemented if the sign is the losing one and the element is not
    // NaN.
    const Signed candidates[] = {reinterpret_cast<Signed>(signed_max_),
                                 reinterpret_cast<Signed>(max_), reinterpret_cast<Signed>(min_)};
    Signed best = Signed{} + kLeast;
#pragma GCC unroll 3
    for (const Signed& bits : candidates) {
      const Signed size = bits & ~kLeast;
      const Signed key = size > kInfinity ? size : (kMax ? bits >= 0 : bits < 0) ? size : ~size;
      best = key > best ? key : best;
    }
    Word key = best[0];
#pragma GCC unroll 8
    for (int64_t i = 1; i < kLanes; ++i) key = std::max<Word>(key, best[i]);
    const T value = key >= 0 ? std::bit_cast<T>(key) : -std::bit_cast<T>(~key);
    T extreme = kMax ? value : -value;
    for (; rest != end; ++rest) extreme = Extreme<kMax>(extreme, *rest);
    return extreme;
  }

 private:
  using Word = std::make_signed_t<BitsOf<T>>;
  typedef Word Signed __attribute__((vector_size(kVectorBytes)));
  typedef BitsOf<T> Unsigned __attribute__((vector_size(kVectorBytes)));
  static constexpr int64_t kLanes = sizeof(Signed) / sizeof(T);
  static constexpr Word kLeast = std::numeric_limits<Word>::min();
  static constexpr Word kInfinity = std::bit_cast<Word>(std::numeric_limits<T>::infinity());

  TENZR_INLINE void Include(const Unsigned& as_signed, const Unsigned& high, const Unsigned& low) {
    const auto a = reinterpret_cast<Signed>(signed_max_), b = reinterpret_cast<Signed>(as_signed);
    signed_max_ = reinterpret_cast<Unsigned>(a > b ? a : b);
    max_ = max_ > high ? max_ : high;
    min_ = min_ < low ? min_ : low;
  }

  Unsigned signed_max_ = reinterpret_cast<Unsigned>(Signed{} + kLeast), max_ = {},
           min_ = ~Unsigned{};
};

template <class Accumulator, class T>
TENZR_INLINE T FoldRow(const T* in, int64_t length) {
  Accumulator first;
  int64_t i = 0;
  if (length >= kMinHalvedRow) {
    Accumulator second;
    const int64_t half = length / (2 * kGroup) * kGroup;
    for (; i < half; i += kGroup) {
      first.AddGroup(in + i);
      second.AddGroup(in + half + i);
    }
    first.Merge(second);
    i += half;
  }
  for (; i + kGroup <= length; i += kGroup) first.AddGroup(in + i);
  return first.Finish(in + i, in + length);
}

template <class Accumulator, class T>
TENZR_INLINE void FoldRows(const T* in, int64_t count, int64_t length, T* out) {
  const int64_t pairs = length < kMinHalvedRow ? count / 2 : 0;
  for (int64_t row = 0; row < pairs; ++row) {
    const T* x = in + row * length;
    const T* y = x + pairs * length;
    Accumulator first, second;
    int64_t i = 0;
    for (; i + kGroup <= length; i += kGroup) {
      first.AddGroup(x + i);
      second.AddGroup(y + i);
    }
    out[row] = first.Finish(x + i, x + length);
    out[row + pairs] = second.Finish(y + i, y + length);
  }
  for (int64_t row = 2 * pairs; row < count; ++row) {
    out[row] = FoldRow<Accumulator>(in + row * length, length);
  }
}

// `left` counts the elements of this block and of those that this thread takes after it.
template <class T>
TENZR_INLINE void SoftmaxOfBlock(const T* in, int64_t count, int64_t length, int64_t left, Loop exp,
                                 T* out) {
  for (int64_t at = 0; at < count * length; at += length) {
    const T largest = length < kMinVectorRow
                          ? std::accumulate(in + at, in + at + length, in[at], Max<T>)
                          : FoldRow<RowExtreme<T, true>>(in + at, length);
#pragma omp simd
    for (int64_t i = at; i < at + length; ++i) out[i] = in[i] - largest;
  }
  // The exponentials take long enough to hide the wait for the next block's memory.
  constexpr int64_t kLine = 64 / sizeof(T), kRun = 8 * kLine;
  const int64_t size = count * length;
  for (int64_t at = 0; at < size; at += kRun) {
    for (int64_t next = size + at; next < std::min(size + at + kRun, left); next += kLine) {
      __builtin_prefetch(in + next);
      __builtin_prefetch(out + next, 1);
    }
    const void* const shifted = out + at;
    exp(&shifted, out + at, std::min(kRun, size - at));
  }
  for (int64_t at = 0; at < count * length; at += length) {
    const T total = FoldRow<RowSum<T>>(out + at, length);
#pragma omp simd
    for (int64_t i = at; i < at + length; ++i) out[i] /= total;
  }
}

template <class T>
void Softmax(const T* in, int64_t rows, int64_t length, T* out) {
  constexpr int64_t kBlockElements = 1024, kWorkPerElement = 12;
  const Loop exp = LoopOf(OpCode::kExp, DTypeOf<T>());
  const int64_t block = CeilDiv(kBlockElements, length);
  ParallelFor(rows, kWorkPerElement * length, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; row += block) {
      ForHost<&SoftmaxOfBlock<T>>()(in + row * length, std::min(block, end - row), length,
                                    (end - row) * length, exp, out + row * length);
    }
  });
}

}  // namespace

template <class T>
void ReduceRows(Combiner combiner, const T* in, int64_t count, int64_t length, T* out) {
  const auto loop = combiner == Combiner::kAdd   ? ForHost<&FoldRows<RowSum<T>, T>>()
                    : combiner == Combiner::kMax ? ForHost<&FoldRows<RowExtreme<T, true>, T>>()
                                                 : ForHost<&FoldRows<RowExtreme<T, false>, T>>();
  loop(in, count, length, out);
}
template void ReduceRows(Combiner, const float*, int64_t, int64_t, float*);
template void ReduceRows(Combiner, const double*, int64_t, int64_t, double*);

void SoftmaxOfRows(const InputView& x, const OutputView& result) {
  const int64_t length = x.type.shape.Dim(-1), rows = x.type.shape.NumElements() / length;
  if (x.type.dtype == DType::kFloat32)
    return Softmax(x.As<float>().data(), rows, length, result.As<float>().data());
  Softmax(x.As<double>().data(), rows, length, result.As<double>().data());
}

}  // namespace tenzr::kernels
