// SPDX-License-Identifier: Apache-2.0
// NumPy's reductions and cumulative functions.

#include "tenzr/ops/reductions.h"

#include <algorithm>
#include <cmath>

#include "common/format.h"
#include "common/lists.h"
#include "ops/axes.h"
#include "ops/moments.h"
#include "ops/promotion.h"
#include "ops/sum_type.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr {
namespace {

Shape WithUnitAxes(const Shape& shape, const Ints& axes) {
  Ints dims = shape.Dims();
  for (const int64_t axis : axes) dims[axis] = 1;
  return dims;
}

Array Reduce(Combiner combiner, const Array& x, const Ints& axes, bool keepdims) {
  const Array reduced = plax::Reduce(x, combiner, axes);
  return keepdims ? plax::Reshape(reduced, WithUnitAxes(x.shape(), axes)) : reduced;
}

int64_t CountAlong(const Array& x, const Ints& axes) {
  return Product(Pick(x.shape().Dims(), axes));
}

Array Accumulate(const char* op, Combiner combiner, const Array& x, const Axes& axes,
                 bool keepdims) {
  const Ints resolved = ResolveAxes(op, axes, x);
  const DType dtype = AccumulatedDType(combiner, x.dtype(), CountAlong(x, resolved));
  return Astype(Reduce(combiner, Widened(Astype(x, dtype)), resolved, keepdims), dtype);
}

Array Extreme(const char* op, Combiner combiner, const Array& x, const Axes& axes, bool keepdims) {
  const Ints resolved = ResolveAxes(op, axes, x);
  if (CountAlong(x, resolved) == 0)
    Fail("{}: axes {} of {} hold no element", op, resolved, x.type());
  return Reduce(combiner, x, resolved, keepdims);
}

// x with `axes` merged into one, and where that is.
std::pair<Array, int64_t> MergeAxes(const Array& x, Ints axes) {
  if (axes.size() == 1) return {x, axes[0]};
  std::ranges::sort(axes);
  const Ints others = OtherAxes(x.shape().Rank(), axes);
  const Array moved = others.empty() ? x : plax::Transpose(x, Join(others, axes));
  return {plax::Reshape(moved, Join(Pick(x.shape().Dims(), others), Ints{CountAlong(x, axes)})),
          std::ssize(others)};
}

Array ArgExtreme(const char* op, Array (*find)(const Array&, Axis, DType), const Array& x,
                 const Axes& axes, bool keepdims) {
  const Ints resolved = ResolveAxes(op, axes, x);
  const auto [values, axis] = MergeAxes(x, resolved);
  const int64_t size = values.shape().Dim(axis);
  if (size == 0) Fail("{}: axes {} of {} hold no element", op, resolved, x.type());
  const Array found = find(values, axis, IndexDType(size));
  return keepdims ? plax::Reshape(found, WithUnitAxes(x.shape(), resolved)) : found;
}

// The variance, or its root.
Array Spread(const char* op, bool takes_root, const Array& x, const Axes& axes,
             const VarOptions& options) {
  const Ints resolved = ResolveAxes(op, axes, x);
  const Array wide = ToWideInexact(x);
  const int64_t freedom = CountAlong(x, resolved) - options.ddof;
  const double divisor = freedom > 0 ? static_cast<double>(freedom) : NAN;
  const auto variance = [&] {
    const Array centred = Centre(wide, resolved).deviations;
    return Reduce(Combiner::kAdd, Real(centred * Conj(centred)), resolved, true) / divisor;
  };
  const Array spread = takes_root ? StandardDeviation(wide, resolved, divisor) : variance();
  return Astype(options.keepdims ? spread : Squeeze(spread, resolved),
                detail::RealOf(InexactOf(x.dtype())));
}

Array Running(const char* op, Combiner combiner, const Array& x, const Axes& axes,
              const CumulativeOptions& options) {
  if (!ListOf(axes)) {
    const Array flat =
        Running(op, combiner, plax::Reshape(x, {x.shape().NumElements()}), 0, options);
    return options.keepdims ? plax::Reshape(flat, x.shape()) : flat;
  }
  const bool is_arithmetic = combiner == Combiner::kAdd || combiner == Combiner::kMul;
  const Ints resolved = ResolveAxes(op, axes, x);
  const DType dtype =
      is_arithmetic ? AccumulatedDType(combiner, x.dtype(), CountAlong(x, resolved)) : x.dtype();
  Array values = is_arithmetic ? Widened(Astype(x, dtype)) : x;
  for (const int64_t axis : resolved) {
    values = plax::Cumulative(values, {combiner, axis, options.reverse});
  }
  return Astype(values, dtype);
}

}  // namespace

Array Sum(const Array& x, const Axes& axes, const ReduceOptions& options) {
  return Accumulate("Sum", Combiner::kAdd, x, axes, options.keepdims);
}

Array Prod(const Array& x, const Axes& axes, const ReduceOptions& options) {
  return Accumulate("Prod", Combiner::kMul, x, axes, options.keepdims);
}

Array Max(const Array& x, const Axes& axes, const ReduceOptions& options) {
  return Extreme("Max", Combiner::kMax, x, axes, options.keepdims);
}

Array Min(const Array& x, const Axes& axes, const ReduceOptions& options) {
  return Extreme("Min", Combiner::kMin, x, axes, options.keepdims);
}

Array Any(const Array& x, const Axes& axes, const ReduceOptions& options) {
  return Reduce(Combiner::kMax, ToBool(x), ResolveAxes("Any", axes, x), options.keepdims);
}

Array All(const Array& x, const Axes& axes, const ReduceOptions& options) {
  return Reduce(Combiner::kMin, ToBool(x), ResolveAxes("All", axes, x), options.keepdims);
}

Array CountNonzero(const Array& x, const Axes& axes, const ReduceOptions& options) {
  const Ints resolved = ResolveAxes("CountNonzero", axes, x);
  return Reduce(Combiner::kAdd, Astype(ToBool(x), IndexDType(CountAlong(x, resolved))), resolved,
                options.keepdims);
}

Array Mean(const Array& x, const Axes& axes, const ReduceOptions& options) {
  const Ints resolved = ResolveAxes("Mean", axes, x);
  const Array total = Reduce(Combiner::kAdd, ToWideInexact(x), resolved, options.keepdims);
  return Astype(total / CountAlong(x, resolved), InexactOf(x.dtype()));
}

Array Var(const Array& x, const Axes& axes, const VarOptions& options) {
  return Spread("Var", false, x, axes, options);
}

Array Std(const Array& x, const Axes& axes, const VarOptions& options) {
  return Spread("Std", true, x, axes, options);
}

Array LogSumExp(const Array& x, const Axes& axes, const ReduceOptions& options) {
  const Ints resolved = ResolveAxes("LogSumExp", axes, x);
  const Array wide = ToWideInexact(x);
  const Array largest = Reduce(Combiner::kMax, plax::StopGradient(Real(wide)), resolved, true);
  const Array shift = Where(IsFinite(largest), largest, 0);
  const Array total = Reduce(Combiner::kAdd, Exp(wide - shift), resolved, options.keepdims);
  return Astype(Log(total) + plax::Reshape(shift, total.shape()), InexactOf(x.dtype()));
}

Array ArgMax(const Array& x, const Axes& axes, const ReduceOptions& options) {
  return ArgExtreme("ArgMax", plax::ArgMax, x, axes, options.keepdims);
}

Array ArgMin(const Array& x, const Axes& axes, const ReduceOptions& options) {
  return ArgExtreme("ArgMin", plax::ArgMin, x, axes, options.keepdims);
}

Array CumSum(const Array& x, const Axes& axes, const CumulativeOptions& options) {
  return Running("CumSum", Combiner::kAdd, x, axes, options);
}

Array CumProd(const Array& x, const Axes& axes, const CumulativeOptions& options) {
  return Running("CumProd", Combiner::kMul, x, axes, options);
}

Array CumMax(const Array& x, const Axes& axes, const CumulativeOptions& options) {
  return Running("CumMax", Combiner::kMax, x, axes, options);
}

Array CumMin(const Array& x, const Axes& axes, const CumulativeOptions& options) {
  return Running("CumMin", Combiner::kMin, x, axes, options);
}

}  // namespace tenzr
