// SPDX-License-Identifier: Apache-2.0
// Powers of two from their bits, since Exp2 is not exact on every back end.

#include "linalg/scaling.h"

#include <cmath>

#include "common/lists.h"
#include "common/precision.h"
#include "ops/matrices.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/plax/plax.h"

namespace tenzr::linalg {
namespace {

// So many mantissas, each within a factor of root 2 from 1, have a product in range.
constexpr int64_t kMaxMantissas = 128;

// The nearest to log2 |x|, or 0 where that is not finite.
Array ExponentOf(const Array& x) {
  const Array logarithm = Log2(Abs(plax::StopGradient(x)));
  return Astype(Where(IsFinite(logarithm), Round(logarithm), 0), DType::kInt32);
}

}  // namespace

double PowerInRangeOf(DType dtype, int exponent) {
  return std::ldexp(1, detail::RealOf(dtype) == DType::kFloat32 ? exponent : 8 * exponent);
}

// Three normal factors reach from either end of the range to beyond the other.
Array Ldexp(const Array& x, const Array& exponent) {
  const DType real = detail::RealOf(x.dtype());
  const int bias = 1 - std::ilogb(SmallestNormal(real)), digits = -std::ilogb(Epsilon(real));
  const auto power = [&](const Array& k) {
    const Array field = Astype(k + bias, detail::IntegerOfSize(SizeOf(real), true));
    return plax::BitcastConvert(ShiftLeft(field, digits), real);
  };
  const Array total = Clip(exponent, -3 * (bias - 3), 3 * (bias - 3));
  const Array third = plax::Div(total, FullLike(total, 3));
  const Array factor = power(third);
  return x * factor * factor * power(total - 2 * third);
}

Unbounded Unbounded::Of(const Array& x) {
  const Array exponent = ExponentOf(x);
  return {Ldexp(x, -exponent), exponent};
}

Unbounded Unbounded::ProductOf(const Array& x) {
  const Unbounded factors = Of(x);
  const int64_t axis = x.shape().Rank() - 1, count = x.shape().Dim(axis);
  Unbounded product;
  if (count <= kMaxMantissas) {
    product = Of(Prod(factors.mantissa, axis));
  } else {
    const int64_t runs = (count + kMaxMantissas - 1) / kMaxMantissas;
    const Array padded = PadAlong(factors.mantissa, 1, axis, 0, runs * kMaxMantissas - count);
    const Ints by_run = Join(Part(x.shape().Dims(), 0, axis), Ints{runs, kMaxMantissas});
    product = ProductOf(Prod(Reshape(padded, by_run), -1));
  }
  return {product.mantissa, product.exponent + Sum(factors.exponent, axis)};
}

// A row's largest element is brought to 1, but no row shrinks so far as to endanger its smallest. A
// row of zeros counts as the smallest row.
BalancedRows::BalancedRows(const Array& a) {
  const double far = PowerInRangeOf(a.dtype(), 100);
  const Array sizes = Abs(plax::StopGradient(a)), nonzero = Where(sizes == 0, INFINITY, sizes);
  const Array is_needed = Any(Min(nonzero, -2) < Max(sizes, -2) / far, -1, {.keepdims = true});
  const Array largest = Max(sizes, -1);
  const Array most = Maximum(ExponentOf(Min(nonzero, -1)) + std::ilogb(far), 0);
  const Array wanted = Minimum(ExponentOf(largest), most);
  exponents = Where(is_needed, Where(largest == 0, Min(wanted, -1, {.keepdims = true}), wanted), 0);
  matrices = Ldexp(a, -AsColumn(exponents));
}

}  // namespace tenzr::linalg
