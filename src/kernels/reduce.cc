// SPDX-License-Identifier: Apache-2.0
// Reductions, their arg forms, and cumulative ops.

#include "common/lists.h"
#include "kernels/elementwise.h"
#include "kernels/families.h"
#include "kernels/parallel.h"
#include "kernels/rows.h"
#include "kernels/scalar_ops.h"
#include "kernels/vectorize.h"
#include "txpr/builder.h"

namespace tenzr::kernels {
namespace {

// Neighbouring columns are combined side by side, up to this many.
constexpr int64_t kMaxWidth = 1024;

// Part of an array seen as [outer, length, inner]: `width` columns whose rows are `stride` apart.
struct Strip {
  const void* in;
  void* out;
  int64_t length, stride, width;
};
using StripLoop = void (*)(Strip);

// Combines elements of type T in accumulators of type A. Strips have at least one row.
template <class T, class A, A (*kCombine)(A, A)>
struct Folding {
  static T Row(const T* in, int64_t length) {
    constexpr int64_t kLanes = 128 / sizeof(A);
    A total = in[0];
    int64_t i = 1;
    if (length >= 2 * kLanes) {
      A lanes[kLanes];
      for (int64_t j = 0; j < kLanes; ++j) lanes[j] = in[j];
      for (i = kLanes; i + kLanes <= length; i += kLanes) {
#pragma omp simd
        for (int64_t j = 0; j < kLanes; ++j) lanes[j] = kCombine(lanes[j], in[i + j]);
      }
      total = lanes[0];
      for (int64_t j = 1; j < kLanes; ++j) total = kCombine(total, lanes[j]);
    }
    for (; i < length; ++i) total = kCombine(total, in[i]);
    return static_cast<T>(total);
  }

  // With a stride of 1, the strip is `width` whole rows instead.
  TENZR_INLINE static void Reduce(Strip strip) {
    const T* in = static_cast<const T*>(strip.in);
    T* out = static_cast<T*>(strip.out);
    if (strip.stride == 1) {
      for (int64_t j = 0; j < strip.width; ++j) out[j] = Row(in + j * strip.length, strip.length);
      return;
    }
    A totals[kMaxWidth];
    std::copy_n(in, strip.width, totals);
    for (int64_t i = 1; i < strip.length; ++i) {
      in += strip.stride;
#pragma omp simd
      for (int64_t j = 0; j < strip.width; ++j) totals[j] = kCombine(totals[j], in[j]);
    }
    for (int64_t j = 0; j < strip.width; ++j) out[j] = static_cast<T>(totals[j]);
  }

  static void Accumulate(Strip strip) {
    const T* in = static_cast<const T*>(strip.in);
    T* out = static_cast<T*>(strip.out);
    std::copy_n(in, strip.width, out);
    if (strip.width == 1) {
      A total = *in;
      for (int64_t i = 1; i < strip.length; ++i) {
        total = kCombine(total, in[i * strip.stride]);
        out[i * strip.stride] = static_cast<T>(total);
      }
      return;
    }
    A totals[kMaxWidth];
    std::copy_n(in, strip.width, totals);
    for (int64_t i = 1; i < strip.length; ++i) {
      in += strip.stride;
      out += strip.stride;
#pragma omp simd
      for (int64_t j = 0; j < strip.width; ++j) {
        totals[j] = kCombine(totals[j], in[j]);
        out[j] = static_cast<T>(totals[j]);
      }
    }
  }

  static StripLoop Find(bool cumulative) { return cumulative ? Accumulate : ForHost<&Reduce>(); }
};

// A reduction that gives strips of long rows to ReduceRows.
template <class T, class A, A (*kCombine)(A, A), Combiner kCombiner>
void ReduceFloats(Strip strip) {
  if (strip.stride != 1 || strip.length < kMinVectorRow) {
    return Folding<T, A, kCombine>::Find(false)(strip);
  }
  ReduceRows(kCombiner, static_cast<const T*>(strip.in), strip.width, strip.length,
             static_cast<T*>(strip.out));
}

StripLoop FindLoop(Combiner combiner, DType dtype, bool cumulative) {
  if (dtype == DType::kBool && combiner == Combiner::kAdd) combiner = Combiner::kMax;
  return Dispatch(dtype, [&]<class E>(E) -> StripLoop {
    if constexpr (kIsHalf<E>) {
      return nullptr;
    } else {
      using T = Stored<E>;
      using R = std::conditional_t<std::is_integral_v<T>, BitsOf<T>, T>;
      // Sums of single precision accumulate in double.
      using Sum =
          std::conditional_t<std::is_integral_v<T>, R,
                             std::conditional_t<kIsComplex<T>, std::complex<double>, double>>;
      if constexpr (std::is_floating_point_v<T>) {
        using enum Combiner;
        if (!cumulative && combiner == kAdd) return ReduceFloats<T, Sum, Add<Sum>, kAdd>;
        if (!cumulative && combiner == kMin) return ReduceFloats<T, T, Min<T>, kMin>;
        if (!cumulative && combiner == kMax) return ReduceFloats<T, T, Max<T>, kMax>;
      }
      if (combiner == Combiner::kAdd) return Folding<R, Sum, Add<Sum>>::Find(cumulative);
      if (combiner == Combiner::kMul) return Folding<R, R, Mul<R>>::Find(cumulative);
      if (combiner == Combiner::kMin) return Folding<T, T, Min<T>>::Find(cumulative);
      return Folding<T, T, Max<T>>::Find(cumulative);
    }
  });
}

// An array's sizes before, along and after some neighbouring axes.
struct Split {
  int64_t outer, length, inner;

  Split(const Ints& dims, int64_t first, int64_t end)
      : outer(Product(Part(dims, 0, first))),
        length(Product(Part(dims, first, end))),
        inner(Product(Part(dims, end))) {}

  // Calls f(outer index, first column, width) for strips that cover the array.
  template <class F>
  void ForEachStrip(const F& f) const {
    const int64_t across = CeilDiv(inner, kMaxWidth);
    ParallelFor(outer * across, length * inner / across, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t column = i % across * kMaxWidth;
        f(i / across, column, std::min(kMaxWidth, inner - column));
      }
    });
  }
};

// Reduces the axes from `first` up to `end` of a dense array that is not empty.
Tensor ReduceNeighbours(const Tensor& x, Combiner combiner, int64_t first, int64_t end) {
  const Split split(x.dims(), first, end);
  const auto [outer, length, inner] = std::tuple(split.outer, split.length, split.inner);
  const StripLoop loop = FindLoop(combiner, x.type.dtype, false);
  const int64_t size = SizeOf(x.type.dtype);
  // A few long strips are cut into pieces, which do not depend on the number of threads.
  constexpr int64_t kPieces = 64;
  const int64_t across = CeilDiv(inner, kMaxWidth);
  const bool cuts = outer * across < kPieces && x.size() >= kParallelWork && length >= 16 * kPieces;
  const int64_t pieces = cuts ? kPieces : 1;
  const Ints before = Part(x.dims(), 0, first);
  const Shape shape = Join(before, Part(x.dims(), end));
  Tensor result = Tensor::Allocate({cuts ? Shape{outer, pieces, inner} : shape, x.type.dtype});
  const int64_t strips = outer * pieces * across;
  ParallelFor(
      strips, x.size() / strips, [&, length = length, inner = inner](int64_t i, int64_t to) {
        if (inner == 1 && !cuts) {
          return loop({x.data() + i * length * size, result.data() + i * size, length, 1, to - i});
        }
        for (; i < to; ++i) {
          const int64_t column = i % across * kMaxWidth;
          const int64_t piece = i / across % pieces;
          const int64_t start = length * piece / pieces;
          const int64_t row = i / across / pieces * length + start;
          loop({x.data() + (row * inner + column) * size,
                result.data() + (i / across * inner + column) * size,
                length * (piece + 1) / pieces - start, inner, std::min(kMaxWidth, inner - column)});
        }
      });
  return cuts ? Reshaped(ReduceNeighbours(result, combiner, 1, 2), shape) : result;
}

template <class T, bool kLargest>
void ArgExtreme(Strip strip) {
  const T* in = static_cast<const T*>(strip.in);
  auto* positions = static_cast<int64_t*>(strip.out);
  const auto beats = [](T x, T best) {
    return !(kLargest ? x <= best : x >= best) && best == best;
  };
  std::fill_n(positions, strip.width, 0);
  if (strip.width == 1) {
    T best = *in;
    for (int64_t i = 1; i < strip.length; ++i) {
      if (beats(in[i * strip.stride], best)) best = in[(*positions = i) * strip.stride];
    }
    return;
  }
  T best[kMaxWidth];
  std::copy_n(in, strip.width, best);
  for (int64_t i = 1; i < strip.length; ++i) {
    in += strip.stride;
    for (int64_t j = 0; j < strip.width; ++j) {
      if (!beats(in[j], best[j])) continue;
      best[j] = in[j];
      positions[j] = i;
    }
  }
}

}  // namespace

Tensor Reduce(Tensor x, Combiner combiner, const Ints& axes) {
  const DType dtype = x.type.dtype;
  if (x.size() == 0) {
    const Shape shape = Pick(x.dims(), OtherAxes(x.type.shape.Rank(), axes));
    return Dense(Splat(IdentityOf(combiner, dtype).ToTensor(dtype), shape));
  }
  x = Converted(std::move(x), Widened(dtype));
  for (size_t end = axes.size(); end > 0;) {
    size_t first = end - 1;
    while (first > 0 && axes[first - 1] + 1 == axes[first]) --first;
    x = ReduceNeighbours(x, combiner, axes[first], axes[end - 1] + 1);
    end = first;
  }
  return Converted(std::move(x), dtype);
}

Tensor ArgReduce(Tensor x, bool largest, int64_t axis, const ArrayType& type) {
  const DType dtype = Widened(x.type.dtype);
  x = Converted(std::move(x), dtype);
  const StripLoop loop = Dispatch(dtype, [&]<class T>(T) -> StripLoop {
    if constexpr (std::is_arithmetic_v<T>) {
      return largest ? ArgExtreme<Stored<T>, true> : ArgExtreme<Stored<T>, false>;
    }
    return nullptr;
  });
  Tensor positions = Tensor::Allocate({type.shape, DType::kInt64});
  const Split split(x.dims(), axis, axis + 1);
  split.ForEachStrip([&](int64_t i, int64_t column, int64_t width) {
    loop({x.data() + (i * split.length * split.inner + column) * SizeOf(dtype),
          positions.data<int64_t>() + i * split.inner + column, split.length, split.inner, width});
  });
  return Converted(std::move(positions), type.dtype);
}

Tensor Cumulative(Tensor x, const CumulativeAttrs& attrs) {
  const DType dtype = x.type.dtype;
  x = Converted(std::move(x), Widened(dtype));
  const StripLoop loop = FindLoop(attrs.combiner, x.type.dtype, true);
  Tensor result = Tensor::Allocate(x.type);
  const Split split(x.dims(), attrs.axis, attrs.axis + 1);
  split.ForEachStrip([&](int64_t i, int64_t column, int64_t width) {
    const int64_t row = i * split.length + (attrs.reverse ? split.length - 1 : 0);
    const int64_t offset = (row * split.inner + column) * SizeOf(x.type.dtype);
    loop({x.data() + offset, result.data() + offset, split.length,
          attrs.reverse ? -split.inner : split.inner, width});
  });
  return Converted(std::move(result), dtype);
}

}  // namespace tenzr::kernels
