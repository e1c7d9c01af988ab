// SPDX-License-Identifier: Apache-2.0
// Identity functions whose derivative rules bring in NaN.

#include "ops/kinks.h"

#include <cmath>

#include "tenzr/frontend/flat.h"
#include "tenzr/ops/elementwise.h"

namespace tenzr {
namespace {

using detail::Arrays;

constexpr char kNanSlope[] = "WithNanSlope", kNanCurvature[] = "WithNanCurvature";

Array Marked(const char* name, const Array& x, const Array& is_kink) {
  const auto first = [](const Arrays& in) { return Arrays{in[0]}; };
  const auto rule = [name](const Arrays& in, const Arrays& d) {
    return std::pair{Arrays{in[0]}, Arrays{d[0] * *SlopeOfKink(name, in)}};
  };
  return detail::CallWithRule(name, first, rule, {x, is_kink})[0];
}

}  // namespace

Array WithNanSlope(const Array& x, const Array& is_kink) { return Marked(kNanSlope, x, is_kink); }

Array WithNanCurvature(const Array& x, const Array& is_kink) {
  return Marked(kNanCurvature, x, is_kink);
}

std::optional<Array> SlopeOfKink(std::string_view name, const std::vector<Array>& in) {
  if (in.size() != 2) return std::nullopt;
  if (name == kNanSlope) return Where(in[1], NAN, Array::Ones({}, detail::RealOf(in[0].dtype())));
  if (name != kNanCurvature) return std::nullopt;
  return WithNanSlope(Where(in[1], Real(in[0]) + Imag(in[0]) + 1, 1), in[1]);
}

}  // namespace tenzr
