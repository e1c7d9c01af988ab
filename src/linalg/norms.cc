// SPDX-License-Identifier: Apache-2.0
// Norms of vectors and matrices, and the trace.

#include "common/format.h"
#include "common/lists.h"
#include "linalg/operands.h"
#include "ops/kinks.h"
#include "ops/moments.h"
#include "ops/promotion.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/plax/plax.h"

namespace tenzr::linalg {
namespace {

// All three keep their axes.
constexpr ReduceOptions kKeep{.keepdims = true};

// The largest or smallest of some sizes. The largest of none is 0.
Array Extreme(const Array& sizes, int64_t axis, bool largest) {
  if (sizes.shape().Dim(axis) > 0) return (largest ? Max : Min)(sizes, axis, kKeep);
  if (!largest) Fail("Norm: a negative order takes a minimum, but the axis is empty");
  return Sum(sizes, axis, kKeep);
}

// The sizes are divided by the one whose power is largest, so that no power leaves the type's
// range. A root has no finite slope at 0, so it is never taken there.
Array PowerNorm(const Array& sizes, int64_t axis, double order) {
  if (sizes.shape().Dim(axis) == 0) return Sum(sizes, axis, kKeep) + (order > 0 ? 0 : INFINITY);
  const Array extreme = Extreme(plax::StopGradient(sizes), axis, order > 0);
  const Array is_ordinary = (extreme != 0) & IsFinite(extreme);
  // A power below 1 stays in range, and the root of a scaled sum of them might not.
  const Array unit = std::abs(order) < 1 ? Where(is_ordinary, 1, extreme) : extreme;
  const Array ratios = sizes / Where(is_ordinary, unit, 1);
  const Array counts = is_ordinary & (ratios != 0);
  const Array sum = Sum(Where(counts, Pow(Where(counts, ratios, 1), order), 0), axis, kKeep);
  return Where(extreme == 0, Extreme(sizes, axis, order > 0),
               unit * Pow(Where(is_ordinary, sum, 1), 1 / order));
}

// Every norm has a kink at 0.
Array WithKink(const Array& x, const Ints& axes) {
  return WithNanCurvature(x, All(x == 0, axes, kKeep));
}

Array VectorNorm(const Array& x, const Ints& axes, double order) {
  if (order == 2) return RootOfSquares(x, axes);
  const Array sizes = Abs(WithKink(x, axes));
  if (std::isinf(order)) return Extreme(sizes, axes[0], order > 0);
  if (order == 0) return Sum(Astype(x != 0, sizes.dtype()), axes, kKeep);
  if (order == 1) return Sum(sizes, axes, kKeep);
  return PowerNorm(sizes, axes[0], order);
}

Array MatrixNorm(const Array& x, const Ints& axes, const NormOptions& options) {
  const double order = options.ord.value_or(2);
  if (std::abs(order) == 1 || std::isinf(order)) {
    const int summed = std::isinf(order) ? 1 : 0;
    return Extreme(Sum(Abs(x), axes[summed], kKeep), axes[1 - summed], order > 0);
  }
  if (std::abs(order) != 2) {
    Fail("Norm: a matrix norm's order is 1, 2, INFINITY or the negative of one, got {}", order);
  }
  // Abs gives a singular value of 0 the gradient 0.
  const Array s = Abs(Svdvals(Transpose(x, AxesLast(x.shape().Rank(), axes))));
  return Reshape(options.nuclear ? Sum(s, -1) : Extreme(s, -1, order > 0),
                 Replaced(Replaced(x.shape().Dims(), axes[0], 1), axes[1], 1));
}

}  // namespace

Array Norm(const Array& x, const Axes& axes, const NormOptions& options) {
  const Ints along = ResolveAxes("Norm", axes, x);
  const bool is_plain = !options.ord && !options.nuclear;
  if (options.ord && options.nuclear) Fail("Norm: give either ord or nuclear, not both");
  if (!is_plain && along.size() != 2 && (along.size() != 1 || options.nuclear)) {
    Fail("Norm: {}, got {} of {}",
         options.nuclear ? "the nuclear norm needs two axes" : "an order needs one axis or two",
         along.size(), x.type());
  }
  const Array norm = is_plain || along.size() == 1
                         ? VectorNorm(ToWideInexact(x), along, options.ord.value_or(2))
                         : MatrixNorm(WithKink(ToWideInexact(x), along), along, options);
  return Astype(options.keepdims ? norm : Squeeze(norm, along),
                detail::RealOf(InexactOf(x.dtype())));
}

Array Trace(const Array& a, Int k) {
  if (a.shape().Rank() < 2) Fail("linalg::Trace: expected matrices, got {}", a.type());
  return Sum(Diagonal(a, k, -2, -1), -1);
}

}  // namespace tenzr::linalg
