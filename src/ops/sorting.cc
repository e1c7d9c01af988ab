// SPDX-License-Identifier: Apache-2.0
// Sorting and searching.

#include "tenzr/ops/sorting.h"

#include <bit>

#include "common/format.h"
#include "common/lists.h"
#include "ops/axes.h"
#include "ops/between.h"
#include "ops/promotion.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr {
namespace {

std::vector<Array> SortWithIndices(const Array& x, int64_t axis, bool descending) {
  const Array positions = plax::Iota(x.shape(), axis, IndexDType(x.shape().Dim(axis)));
  return plax::Sort({x, positions}, {axis, 1, descending});
}

Array SortsBefore(const Array& a, const Array& b) {
  return IsInexact(a.dtype()) ? (a < b) | (IsNan(b) & !IsNan(a)) : a < b;
}

}  // namespace

Array Between(const Array& from, const Array& to, const Array& fraction) {
  const Array is_tame = IsFinite(to - from);
  const Array rise = Where(is_tame, to - from, 0);
  const Array along =
      Where(fraction == 1, to, from) + Where(fraction == 1, fraction - 1, fraction) * rise;
  // Beside an end that is not finite there is no slope.
  const Array weight = Where(IsFinite(from) & IsFinite(to), fraction, plax::StopGradient(fraction));
  const auto share = [](const Array& w, const Array& end) {
    return w * Where((w == 0) & !IsFinite(end), 0, end);
  };
  return Where(is_tame, along, share(1 - weight, from) + share(weight, to));
}

Array Sort(const Array& x, const Axes& axis, const SortOptions& options) {
  const auto [values, along] = AlongOneAxis("Sort", x, axis);
  return plax::Sort({values}, {along, 1, options.descending})[0];
}

Array ArgSort(const Array& x, const Axes& axis, const SortOptions& options) {
  const auto [values, along] = AlongOneAxis("ArgSort", x, axis);
  return SortWithIndices(values, along, options.descending)[1];
}

std::pair<Array, Array> TopK(const Array& x, Int k, Axis axis) {
  const int64_t along = ResolveAxis("TopK", axis, x);
  if (k < 0 || k > x.shape().Dim(along)) {
    Fail("TopK: k must be from 0 to {} for {}, got {}", x.shape().Dim(along), x.type(), k);
  }
  const std::vector<Array> sorted = SortWithIndices(x, along, true);
  return {SliceAlong(sorted[0], along, 0, k), SliceAlong(sorted[1], along, 0, k)};
}

Array Median(const Array& x, const Axes& axes, const ReduceOptions& options) {
  const Ints reduced = ResolveAxes("Median", axes, x);
  const Ints kept = OtherAxes(x.shape().Rank(), reduced);
  const int64_t count = Product(Pick(x.shape().Dims(), reduced));
  if (count == 0) return Mean(x, axes, options);
  const Array sorted = Sort(plax::Reshape(plax::Transpose(ToInexact(x), Join(kept, reduced)),
                                          Join(Pick(x.shape().Dims(), kept), Ints{count})));
  const Array last = sorted(kEllipsis, -1);
  const Array middle = sorted(kEllipsis, (count - 1) / 2) / 2 + sorted(kEllipsis, count / 2) / 2;
  const Array median = Where(IsNan(last), last, middle);
  return options.keepdims ? ExpandDims(median, reduced) : median;
}

Array SearchSorted(const Array& sorted, const Operand& values, const SearchOptions& options) {
  if (sorted.shape().Rank() != 1)
    Fail("SearchSorted: expected a sorted vector, got {}", sorted.type());
  const DType dtype = ComparisonDType(sorted, values);
  const Array table = Astype(sorted, dtype);
  const Array wanted = ToArray(values, dtype);
  const int64_t size = sorted.shape().Dim(0);
  // The answer is built bit by bit, from the highest.
  Array found = Array::Zeros(wanted.shape(), IndexDType(2 * size));
  for (auto step = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(size))); step > 0;
       step /= 2) {
    const Array candidate = found + step;
    const Array before = table[Minimum(candidate, size) - 1];
    const Array passes =
        options.side == Side::kLeft ? SortsBefore(before, wanted) : !SortsBefore(wanted, before);
    found = Where(passes & (candidate <= size), candidate, found);
  }
  return Astype(found, IndexDType(size));
}

Array Interp(const Operand& x, const Array& xp, const Array& fp) {
  if (xp.shape().Rank() != 1 || xp.shape() != fp.shape() || xp.shape().Dim(0) == 0) {
    Fail("Interp: expected two vectors of one size, not empty; got {} and {}", xp.type(),
         fp.type());
  }
  const Array knots = Astype(xp, InexactOf(ResultDType(xp, x)));
  const Array at = ToArray(x, knots.dtype());
  const Array heights = ToInexact(fp);
  const Array right = Clip(SearchSorted(knots, at, {Side::kRight}), 1, xp.shape().Dim(0) - 1);
  const Array left = Maximum(right - 1, 0);
  const Array width = knots[right] - knots[left];
  // Outside the knots, and at a last knot that is repeated, the result is an end of the interval.
  const Array is_end = (at < knots[0]) | (at > knots[-1]) | ((width == 0) & !IsNan(at));
  const Array fraction = Where(is_end, Astype(at >= knots[-1], at.dtype()),
                               Where(is_end, 0, at - knots[left]) / Where(is_end, 1, width));
  return Between(heights[left], heights[right], fraction);
}

}  // namespace tenzr
