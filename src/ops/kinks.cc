// SPDX-License-Identifier: Apache-2.0
// Identity functions whose derivative rules bring in NaN.

#include "ops/kinks.h"

#include <cmath>

#include "tenzr/frontend/flat.h"
#include "tenzr/ops/elementwise.h"

namespace tenzr {
namespace {

detail::Arrays FirstOperand(const detail::Arrays& in) { return {in[0]}; }

}  // namespace

Array WithNanSlope(const Array& x, const Array& is_kink) {
  const auto rule = [](const detail::Arrays& in, const detail::Arrays& d) {
    const Array slope = Where(in[1], NAN, Array::Ones({}, detail::RealOf(in[0].dtype())));
    return std::pair{FirstOperand(in), detail::Arrays{d[0] * slope}};
  };
  return detail::CallWithRule("WithNanSlope", FirstOperand, rule, {x, is_kink},
                              /*is_shortcut=*/true)[0];
}

Array WithNanCurvature(const Array& x, const Array& is_kink) {
  const auto rule = [](const detail::Arrays& in, const detail::Arrays& d) {
    const Array one = Where(in[1], Real(in[0]) + Imag(in[0]) + 1, 1);
    return std::pair{FirstOperand(in), detail::Arrays{d[0] * WithNanSlope(one, in[1])}};
  };
  return detail::CallWithRule("WithNanCurvature", FirstOperand, rule, {x, is_kink},
                              /*is_shortcut=*/true)[0];
}

}  // namespace tenzr
