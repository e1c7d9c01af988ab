// SPDX-License-Identifier: Apache-2.0
// The margins of a decomposition's vectors, and the linear map that acts on them.

#include "transforms/autodiff/gaps.h"

#include "common/precision.h"
#include "ops/matrices.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/reductions.h"
#include "transforms/autodiff/jvp.h"

namespace tenzr {
namespace {

Array SizesOf(const Array& x) { return Abs(plax::StopGradient(x)); }

// The least gap that can be trusted beside a value, where rounding errors are in proportion to
// `size`. At that gap about 5 bits of a float32 derivative are right, and 16 of a float64 one. To
// ask more of float32 would reject the ordinary gaps of large matrices.
Array LeastGap(const Array& size, const Array& largest) {
  const double fraction = size.dtype() == DType::kFloat32 ? 0x1p-18 : 0x1p-36;
  const Array lapack_error = 16 * Epsilon(DType::kFloat64) * largest;
  return fraction * size + lapack_error + SmallestNormal(size.dtype());
}

Array Margin(const Array& gap, const Array& least) { return Minimum(gap, least) / least; }

Array ColumnSizes(const Array& x) { return Max(SizesOf(x), -2, {.keepdims = true}); }

Array NanInColumns(const Array& x, const Array& is_lost) {
  return x * Where(is_lost, NAN, Array::Ones({}, detail::RealOf(x.dtype())));
}

}  // namespace

SpectralMargins::SpectralMargins(const Array& a, const Array& left, const Array& values,
                                 const Array& right)
    : from_others(OnesLike(values)), from_zero(from_others) {
  if (values.shape().NumElements() == 0) return;
  const Array held = plax::StopGradient(values);
  // A value is the sum of the terms left_i a_ij right_j, whose rounding errors add up like a random
  // walk. Going by that, and not by the largest value, keeps small values apart where they are
  // exact.
  const Array largest = Max(Abs(held), -1, {.keepdims = true});
  const Array relative = SizesOf(a) / AsRow(Where(largest == 0, 1, largest));
  const Array squares = Square(SizesOf(left)) * Matmul(Square(relative), Square(SizesOf(right)));
  const Array least = LeastGap(Maximum(Abs(held), largest * Sqrt(Sum(squares, -2))), largest);
  const Array pairs =
      Margin(Abs(AsRow(held) - AsColumn(held)), Maximum(AsRow(least), AsColumn(least)));
  from_others = Min(Where(OnDiagonal(pairs), 1, pairs), -1);
  from_zero = Margin(Abs(held), least);
}

// A column that is lost takes with it those that are made orthogonal to it.
Array MarginsOfQr(const Array& a, const Array& q, const Array& diagonal) {
  if (diagonal.shape().NumElements() == 0) return SizesOf(diagonal);
  const Array least = LeastGap(Sum(SizesOf(q) * SizesOf(a), -2), Max(SizesOf(a), -2));
  return CumMin(Margin(SizesOf(diagonal), least), -1);
}

Array NanUnlessResolved(const Array& tangent, const Array& margins) {
  if (tangent.shape().NumElements() == 0) return tangent;
  const auto map = [&](const Arrays& d) {
    return Arrays{NanInColumns(d[0], (AsRow(margins) < 1) & (ColumnSizes(d[0]) > 0))};
  };
  // A column's error is its cotangent over its margin, so a small enough one does no harm: the
  // null vectors of V diag(w) V^T have cotangents as small as their values. The square is for
  // safety.
  const auto transposed = [&](const Arrays& g) {
    const Array sizes = ColumnSizes(g[0]);
    const Array harmless = Square(AsRow(margins)) * Max(sizes, -1, {.keepdims = true});
    return Arrays{NanInColumns(g[0], sizes > harmless)};
  };
  const LinearCall call("NanUnlessResolved", map, transposed, {tangent.type()});
  return Bind(call.primitive, Join(call.residuals, Arrays{tangent}))[0];
}

}  // namespace tenzr
