// SPDX-License-Identifier: Apache-2.0
// NumPy's transforms, from a primitive that takes the last one to three axes.

#include "tenzr/fft/fft.h"

#include "common/format.h"
#include "common/lists.h"
#include "ops/axes.h"
#include "ops/promotion.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::fft {
namespace {

using enum FftKind;

constexpr int64_t kMaxAxes = 3;  // In one primitive.

Ints AxesOf(const char* op, const Array& x, const NdOptions& options) {
  const bool is_implied = !ListOf(options.axes) && !options.s.empty();
  Ints axes =
      ResolveAxes(op, is_implied ? Axes(Range(-std::ssize(options.s), 0)) : options.axes, x);
  if (!options.s.empty() && options.s.size() != axes.size()) {
    Fail("{}: expected a length for each of the axes {}, got {}", op, axes, options.s);
  }
  return axes;
}

Array Resized(const Array& x, int64_t axis, int64_t size) {
  const int64_t now = x.shape().Dim(axis);
  if (size == now) return x;
  return size < now ? SliceAlong(x, axis, 0, size) : PadAlong(x, 0, axis, 0, size - now);
}

// Transforms the last axes in groups. The real group goes first on the way out, and last back.
Array TransformAxes(const Array& x, FftKind kind, const Ints& axes, const Ints& lengths) {
  const size_t extra = std::max<int64_t>(std::ssize(axes) - kMaxAxes, 0);
  const auto others = [&](const Array& y, FftKind direction) {
    if (extra == 0) return y;
    return TransformAxes(y, direction, Part(axes, 0, extra), Part(lengths, 0, extra));
  };
  const auto group = [&](const Array& y) {
    const Ints order = AxesLast(y.shape().Rank(), Part(axes, extra));
    if (std::ranges::is_sorted(order)) return plax::Fft(y, kind, Part(lengths, extra));
    return Transpose(plax::Fft(Transpose(y, order), kind, Part(lengths, extra)),
                     InversePermutation(order));
  };
  const bool is_inverse = kind == kInverse || kind == kRealInverse;
  return is_inverse ? group(others(x, kInverse)) : others(group(x), kForward);
}

Array Transform(const char* op, FftKind kind, const Array& x, const NdOptions& options) {
  if (kind == kRealForward && IsComplex(x.dtype())) {
    Fail("{}: expected a real array, got {}; take its Real part, or use Fft", op, x.type());
  }
  const Ints axes = AxesOf(op, x, options);
  if (axes.empty() && (kind == kRealForward || kind == kRealInverse)) {
    Fail("{}: expected at least one axis to transform, in {}", op, x.type());
  }
  Ints lengths = options.s.empty() ? Pick(x.shape().Dims(), axes) : Ints(options.s);
  if (options.s.empty() && kind == kRealInverse) lengths.back() = 2 * (lengths.back() - 1);
  if (std::ranges::any_of(lengths, [](int64_t length) { return length < 1; })) {
    Fail("{}: lengths must be positive, got {} for {}", op, lengths, x.type());
  }
  const DType least = kind == kRealForward ? DType::kFloat32 : DType::kComplex64;
  Array y = Astype(x, PromoteTypes(InexactOf(x.dtype()), least));
  if (axes.empty()) return y;
  for (size_t i = 0; i < axes.size(); ++i) {
    const bool is_half = kind == kRealInverse && i + 1 == axes.size();
    y = Resized(y, axes[i], is_half ? lengths[i] / 2 + 1 : lengths[i]);
  }
  y = TransformAxes(y, kind, axes, lengths);
  if (options.norm == Norm::kBackward) return y;
  const double scale = std::pow(Product(lengths), options.norm == Norm::kOrtho ? 0.5 : 1);
  return y * (kind == kInverse || kind == kRealInverse ? scale : 1 / scale);
}

NdOptions AlongOne(const Options& options) {
  return {options.n ? Ints{*options.n} : Ints{}, Axes({options.axis}), options.norm};
}

// The Hermitian transforms are the real ones run the other way.
NdOptions Reversed(NdOptions options) {
  if (options.norm != Norm::kOrtho) {
    options.norm = options.norm == Norm::kForward ? Norm::kBackward : Norm::kForward;
  }
  return options;
}

NdOptions AlongTwo(const PlaneOptions& options) { return {options.s, options.axes, options.norm}; }

// In double precision, since a narrow type may not hold the counts.
Array Frequencies(const char* op, bool is_half, int64_t n, double spacing, DType dtype) {
  if (n < 1) Fail("{}: the number of samples must be positive, got {}", op, n);
  if (!IsFloating(dtype)) Fail("{}: expected a floating type, got {}", op, dtype);
  const Array i = Array::Arange(is_half ? n / 2 + 1 : n, DType::kFloat64);
  const auto count = static_cast<double>(n);
  return Astype((is_half ? i : Where(2 * i < count, i, i - count)) / (count * spacing), dtype);
}

Array Shifted(const char* op, Array x, const Axes& axes, int64_t direction) {
  for (const int64_t axis : ResolveAxes(op, axes, x)) {
    x = Roll(x, direction * (x.shape().Dim(axis) / 2), axis);
  }
  return x;
}

}  // namespace

Array Fft(const Array& x, const Options& options) {
  return Transform("Fft", kForward, x, AlongOne(options));
}
Array Ifft(const Array& x, const Options& options) {
  return Transform("Ifft", kInverse, x, AlongOne(options));
}
Array Rfft(const Array& x, const Options& options) {
  return Transform("Rfft", kRealForward, x, AlongOne(options));
}
Array Irfft(const Array& x, const Options& options) {
  return Transform("Irfft", kRealInverse, x, AlongOne(options));
}
Array Hfft(const Array& x, const Options& options) {
  return Transform("Hfft", kRealInverse, Conj(x), Reversed(AlongOne(options)));
}
Array Ihfft(const Array& x, const Options& options) {
  return Conj(Transform("Ihfft", kRealForward, x, Reversed(AlongOne(options))));
}

Array Fftn(const Array& x, const NdOptions& options) {
  return Transform("Fftn", kForward, x, options);
}
Array Ifftn(const Array& x, const NdOptions& options) {
  return Transform("Ifftn", kInverse, x, options);
}
Array Rfftn(const Array& x, const NdOptions& options) {
  return Transform("Rfftn", kRealForward, x, options);
}
Array Irfftn(const Array& x, const NdOptions& options) {
  return Transform("Irfftn", kRealInverse, x, options);
}
Array Fft2(const Array& x, const PlaneOptions& options) {
  return Transform("Fft2", kForward, x, AlongTwo(options));
}
Array Ifft2(const Array& x, const PlaneOptions& options) {
  return Transform("Ifft2", kInverse, x, AlongTwo(options));
}
Array Rfft2(const Array& x, const PlaneOptions& options) {
  return Transform("Rfft2", kRealForward, x, AlongTwo(options));
}
Array Irfft2(const Array& x, const PlaneOptions& options) {
  return Transform("Irfft2", kRealInverse, x, AlongTwo(options));
}

Array FftFreq(Int n, double spacing, DType dtype) {
  return Frequencies("FftFreq", false, n, spacing, dtype);
}
Array RfftFreq(Int n, double spacing, DType dtype) {
  return Frequencies("RfftFreq", true, n, spacing, dtype);
}

Array FftShift(const Array& x, const Axes& axes) { return Shifted("FftShift", x, axes, 1); }
Array IfftShift(const Array& x, const Axes& axes) { return Shifted("IfftShift", x, axes, -1); }

}  // namespace tenzr::fft
