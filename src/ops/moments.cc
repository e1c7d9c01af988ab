// SPDX-License-Identifier: Apache-2.0
// Centring in two passes, and scaling before squaring.

#include "ops/moments.h"

#include <cmath>

#include "common/lists.h"
#include "ops/kinks.h"
#include "ops/promotion.h"
#include "tenzr/frontend/flat.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr {
namespace {

Array SumOfSquares(const Array& x, const Ints& axes) {
  return Sum(Real(Conj(x) * x), axes, {.keepdims = true});
}

// The root is taken of x times a power of two, which is 1 unless the squares come near the ends of
// the type's range.
struct ScaledRoot {
  ScaledRoot(const Array& x, const Ints& axes, double divisor) {
    const Array rough = SumOfSquares(plax::StopGradient(x), axes);
    const int range = rough.dtype() == DType::kFloat32 ? 1 : 8;
    const double far = std::ldexp(1, 80 * range), shift = std::ldexp(1, 90 * range);
    const auto by_size = [&](double if_large, double if_small) {
      return Where(rough > far, if_large, Where(rough < 1 / far, if_small, OnesLike(rough)));
    };
    scaled = x * by_size(1 / shift, shift);
    mean = SumOfSquares(scaled, axes) / divisor;
    is_zero = mean == 0;
    root = Sqrt(Where(is_zero, 1, mean));
    value = Where(is_zero, 0, root * by_size(shift, 1 / shift));
  }

  Array scaled, mean, is_zero, root, value;
};

}  // namespace

// A rounded mean may differ from every element, and a normalisation would magnify the difference.
// So a second pass takes the mean of the differences from it, which are exact where the elements
// are close. The first divides each term, so that its sum cannot overflow.
Centred Centre(const Array& x, const Ints& axes) {
  const auto count = static_cast<double>(Product(Pick(x.shape().Dims(), axes)));
  const Array rough = Sum(plax::StopGradient(x) * (1 / count), axes, {.keepdims = true});
  const Array shifted = x - rough;
  const Array offset = Mean(shifted, axes, {.keepdims = true});
  return {shifted - offset, rough + offset};
}

Array StandardDeviation(const Array& x, const Ints& axes, double divisor) {
  // Huge elements are scaled down first, since their differences and the sums of those may
  // overflow.
  const Array total = Sum(Abs(plax::StopGradient(x)), axes, {.keepdims = true});
  const Array scale = Where(IsFinite(4 * total), 1, 0x1p-40 * OnesLike(total));
  return RootOfSquares(Centre(x * scale, axes).deviations, axes, divisor) / scale;
}

// The rule keeps the scale away from the tangent, which it could push out of range.
Array RootOfSquares(const Array& x, const Ints& axes, double divisor) {
  using detail::Arrays;
  const auto value = [&](const Arrays& in) {
    // An imported program has no rule, and differentiates this.
    const ScaledRoot y(in[0], axes, divisor);
    return Arrays{Where(y.is_zero, WithNanCurvature(y.mean, y.is_zero), y.value)};
  };
  const auto rule = [axes, divisor](const Arrays& in, const Arrays& d) {
    const ScaledRoot y(in[0], axes, divisor);
    const Array slope = WithNanSlope(y.scaled * (1 / divisor / y.root), y.is_zero);
    return std::pair{Arrays{y.value},
                     Arrays{Sum(Real(Conj(slope) * d[0]), axes, {.keepdims = true})}};
  };
  return detail::CallWithRule("RootOfSquares", value, rule, {x}, /*is_shortcut=*/true)[0];
}

}  // namespace tenzr
