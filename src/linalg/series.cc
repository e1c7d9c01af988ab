// SPDX-License-Identifier: Apache-2.0
// Polynomials, and integrals and convolutions of sampled data.

#include "tenzr/ops/series.h"

#include "common/format.h"
#include "common/lists.h"
#include "ops/axes.h"
#include "ops/promotion.h"
#include "ops/sum_type.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"
#include "tenzr/transforms/control_flow.h"

namespace tenzr {

Array Polyval(const Array& p, const Operand& x) {
  if (p.shape().Rank() == 0)
    Fail("Polyval: expected coefficients along a first axis, got {}", p.type());
  const DType dtype = ResultDType(p, x);
  const Array at = ToArray(x, Widened(dtype)), terms = Astype(p, at.dtype());
  const Shape shape = CommonShape("Polyval", {Part(p.shape().Dims(), 1), dtype}, at.type());
  if (p.shape().Dim(0) == 0) return Array::Zeros(shape, dtype);
  Array sum = Expand(terms[0], shape);
  // Written out, the steps fuse into one pass. But very many would be slow to compile.
  constexpr int64_t kMaxWrittenOut = 128;
  if (p.shape().Dim(0) > kMaxWrittenOut) {
    const auto step = [&](const Array& total, const Array& term) {
      return std::pair{total * at + term, std::tuple{}};
    };
    return Astype(Scan(step, sum, terms[Slice{1}]).first, dtype);
  }
  for (int64_t i = 1; i < p.shape().Dim(0); ++i) sum = sum * at + terms[i];
  return Astype(sum, dtype);
}

Array Vander(const Array& x, std::optional<Int> columns, const VanderOptions& options) {
  if (x.shape().Rank() != 1) Fail("Vander: expected a vector, got {}", x.type());
  const int64_t count = columns.value_or(x.shape().Dim(0));
  if (count < 0) Fail("Vander: the number of columns must not be negative, got {}", count);
  const Array factors = Where(Array::Arange(count) == 0, 1, x(kAll, kNewAxis));
  const Array powers = CumProd(factors, 1);
  return options.increasing ? powers : Flip(powers, 1);
}

// Far from 0, the powers of x are nearly parallel. So the fit is in t = (x - centre) / reach, which
// is then multiplied out by Horner's rule.
Array Polyfit(const Array& x, const Array& y, Int degree) {
  if (x.shape().Rank() != 1 || y.shape().Rank() < 1 || y.shape().Rank() > 2 ||
      x.shape().Dim(0) != y.shape().Dim(0) || x.shape().Dim(0) == 0)
    Fail("Polyfit: expected a vector x that is not empty, and a row of y for each; got {} and {}",
         x.type(), y.type());
  if (degree < 0) Fail("Polyfit: the degree must not be negative, got {}", degree);
  const DType dtype = InexactOf(ResultDType(x, y)), wide = PromoteTypes(dtype, DType::kFloat64);
  const Array points = Astype(x, wide), fixed = plax::StopGradient(points), centre = Mean(fixed);
  const Array spread = Max(Abs(fixed - centre)), reach = Where(spread > 0, spread, 1);
  const Array in_t =
      linalg::Lstsq(Vander((points - centre) / reach, degree + 1), Astype(y, wide)).solution;
  Array in_x = in_t[Slice{0, 1}];
  for (int64_t i = 1; i <= degree; ++i) {
    in_x = in_x / reach;
    in_x = Concatenate({in_x, in_t[Slice{i, i + 1}]}) - centre * PadAlong(in_x, 0, 0, 1, 0);
  }
  return Astype(in_x, dtype);
}

Array Trapezoid(const Array& y, const Operand& x, Axis axis) {
  const int64_t along = ResolveAxis("Trapezoid", axis, y), length = y.shape().Dim(along);
  const DType dtype = InexactOf(ResultDType(y, x));
  const Array heights = Astype(y, Widened(dtype));
  // Integer positions, such as times, are subtracted before they are rounded.
  const bool is_integer = !BareNumber(x) && IsInteger(HeldArray(x).dtype());
  Array widths = ToArray(x, is_integer ? DType::kInt64 : heights.dtype());
  if (const int64_t rank = widths.shape().Rank(); rank > 0) {
    if ((rank != 1 && rank != y.shape().Rank()) ||
        widths.shape().Dim(rank == 1 ? 0 : along) != length)
      Fail("Trapezoid: expected {} positions along the axis of {}, got {}", length, y.type(),
           widths.type());
    if (rank == 1)
      widths = plax::Reshape(widths, Replaced(Ints(y.shape().Rank(), 1), along, length));
    if (length > 0) widths = Diff(widths, 1, along);
  }
  const int64_t count = std::max<int64_t>(length - 1, 0);
  const Array means = SliceAlong(heights, along, 0, count) / 2 +
                      SliceAlong(heights, along, length - count, length) / 2;
  return Astype(Sum(means * Astype(widths, heights.dtype()), along), dtype);
}

Array Convolve(const Array& a, const Array& v, const ConvolveOptions& options) {
  if (a.shape().Rank() != 1 || v.shape().Rank() != 1 || a.shape().Dim(0) == 0 ||
      v.shape().Dim(0) == 0)
    Fail("Convolve: expected two vectors that are not empty, got {} and {}", a.type(), v.type());
  if (v.shape().Dim(0) > a.shape().Dim(0)) return Convolve(v, a, options);
  const int64_t taps = v.shape().Dim(0);
  const DType dtype = AccumulatedDType(Combiner::kMul, ResultDType(a, v), taps);
  const int64_t low = options.mode == ConvolveMode::kFull   ? taps - 1
                      : options.mode == ConvolveMode::kSame ? taps / 2
                                                            : 0;
  const int64_t high = options.mode == ConvolveMode::kSame ? taps - 1 - low : low;
  const auto as_image = [&](const Array& x) { return Astype(x, dtype)(kNewAxis, kNewAxis); };
  return plax::Convolution(as_image(a), as_image(Flip(v)), {.pad_low = {low}, .pad_high = {high}})(
      0, 0);
}

}  // namespace tenzr
