// SPDX-License-Identifier: Apache-2.0
// The reductions that skip NaN.

#include "common/format.h"
#include "ops/axes.h"
#include "ops/moments.h"
#include "ops/promotion.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/ops/statistics.h"
#include "tenzr/plax/plax.h"

namespace tenzr {
namespace {

constexpr ReduceOptions kKept = {.keepdims = true};

Array WithoutNan(const Array& x, double value) {
  return IsInexact(x.dtype()) ? Where(IsNan(x), value, x) : x;
}
Array Present(const Array& x, const Axes& axes) { return CountNonzero(!IsNan(x), axes, kKept); }

Array Finished(const Array& kept, const Array& x, const Ints& axes, bool keepdims, DType dtype) {
  return Astype(keepdims ? kept : Squeeze(kept, axes), IsInexact(x.dtype()) ? dtype : kept.dtype());
}

Array MeanOf(const Array& x, const Ints& axes) {
  const Array count = Present(x, axes);
  return Where(count > 0, Sum(WithoutNan(x, 0), axes, kKept) / Astype(count, x.dtype()), NAN);
}

// `finish` gets the deviations from the mean, with 0 for each NaN, and the divisor.
template <class Finish>
Array Spread(const char* op, const Array& x, const Axes& axes, const VarOptions& options,
             const Finish& finish) {
  const Ints reduced = ResolveAxes(op, axes, x);
  const Array wide = ToWideInexact(x), shifted = wide - plax::StopGradient(MeanOf(wide, reduced));
  const Array deviations = Where(IsNan(wide), 0, shifted - MeanOf(shifted, reduced));
  const Array divisor =
      Astype(Present(wide, reduced) - int64_t{options.ddof}, detail::RealOf(wide.dtype()));
  return Finished(Where(divisor > 0, finish(deviations, reduced, divisor), NAN), x, reduced,
                  options.keepdims, detail::RealOf(x.dtype()));
}

using Reduction = Array(const Array&, const Axes&, const ReduceOptions&);

Array Extreme(Reduction* reduce, double loser, const Array& x, const Axes& axes,
              const ReduceOptions& options) {
  const Array extreme = reduce(WithoutNan(x, loser), axes, options);
  return IsInexact(x.dtype()) ? Where(All(IsNan(x), axes, options), NAN, extreme) : extreme;
}

// Of the first element that equals the extreme, which a NaN does not, even if the extreme is
// infinite.
Array PositionOf(Reduction* extreme, const Array& x, const Axes& axes,
                 const ReduceOptions& options) {
  const Array is_extreme = x == extreme(x, axes, kKept);
  return Where(Any(is_extreme, axes, options), ArgMax(is_extreme, axes, options), -1);
}

}  // namespace

Array NanSum(const Array& x, const Axes& axes, const ReduceOptions& options) {
  return Sum(WithoutNan(x, 0), axes, options);
}
Array NanProd(const Array& x, const Axes& axes, const ReduceOptions& options) {
  return Prod(WithoutNan(x, 1), axes, options);
}
Array NanCumSum(const Array& x, const Axes& axes, const CumulativeOptions& options) {
  return CumSum(WithoutNan(x, 0), axes, options);
}
Array NanCumProd(const Array& x, const Axes& axes, const CumulativeOptions& options) {
  return CumProd(WithoutNan(x, 1), axes, options);
}
Array NanMax(const Array& x, const Axes& axes, const ReduceOptions& options) {
  return Extreme(Max, -INFINITY, x, axes, options);
}
Array NanMin(const Array& x, const Axes& axes, const ReduceOptions& options) {
  return Extreme(Min, INFINITY, x, axes, options);
}
Array NanArgMax(const Array& x, const Axes& axes, const ReduceOptions& options) {
  return PositionOf(NanMax, x, axes, options);
}
Array NanArgMin(const Array& x, const Axes& axes, const ReduceOptions& options) {
  return PositionOf(NanMin, x, axes, options);
}

Array NanMean(const Array& x, const Axes& axes, const ReduceOptions& options) {
  const Ints reduced = ResolveAxes("NanMean", axes, x);
  return Finished(MeanOf(ToWideInexact(x), reduced), x, reduced, options.keepdims, x.dtype());
}

Array NanVar(const Array& x, const Axes& axes, const VarOptions& options) {
  return Spread("NanVar", x, axes, options,
                [](const Array& deviations, const Ints& reduced, const Array& divisor) {
                  return Sum(Real(deviations * Conj(deviations)), reduced, kKept) / divisor;
                });
}

Array NanStd(const Array& x, const Axes& axes, const VarOptions& options) {
  return Spread("NanStd", x, axes, options,
                [](const Array& deviations, const Ints& reduced, const Array& divisor) {
                  return RootOfSquares(deviations, reduced) / Sqrt(divisor);
                });
}

}  // namespace tenzr
