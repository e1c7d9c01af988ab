// SPDX-License-Identifier: Apache-2.0
// The cost and the constraints. Nothing here says which derivatives are zero.

#include "problem.h"

namespace collocation {

namespace tz = tenzr;
using arm::kJoints;
using tz::kAll, tz::Slice;

Array Torques(const Array& x) {
  const std::vector<Array> parts = tz::Split(tz::Reshape(x, {kKnots, kPerKnot}), 3, 1);
  return tz::Vmap(arm::Torques)(parts[0], parts[1], parts[2]);
}

Array Cost(const Array& x) {
  const Array accelerations = tz::Reshape(x, {kKnots, kPerKnot})(kAll, Slice{2 * kJoints});
  return kInterval *
         (0.01 * tz::Sum(tz::Square(Torques(x))) + 0.1 * tz::Sum(tz::Square(accelerations)));
}

Array Constraints(const Array& x) {
  const Array knots = tz::Reshape(x, {kKnots, kPerKnot});
  const Array states = knots(kAll, Slice{0, 2 * kJoints}), rates = knots(kAll, Slice{kJoints});
  const Slice later = {1}, earlier = {0, -1};
  const Array defects =
      states[later] - states[earlier] - kInterval / 2 * (rates[later] + rates[earlier]);
  return tz::Concatenate({tz::Flatten(defects), tz::Flatten(Torques(x))});
}

Array Lagrangian(const Array& x, const Array& cost_weight, const Array& multipliers) {
  return cost_weight * Cost(x) + tz::Dot(multipliers, Constraints(x));
}

}  // namespace collocation
