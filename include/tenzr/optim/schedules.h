// SPDX-License-Identifier: Apache-2.0
// Learning rates that change with the step.
#pragma once

#include <functional>

#include "tenzr/frontend/array.h"

#pragma GCC visibility push(default)

namespace tenzr::optim {

// A value for each step, counting from 0.
class Schedule {
 public:
  // A constant. A rank-0 array may be traced, so that Vmap and Grad work over learning rates.
  Schedule(double value);
  Schedule(const Array& value);
  // Any function from the step, a rank-0 float, to a rank-0 array.
  template <class F>
    requires(!std::same_as<F, Schedule> && !std::same_as<F, Array> &&
             std::is_invocable_r_v<Array, const F&, const Array&>)
  Schedule(F function) : function_(std::move(function)) {}

  // The value at a rank-0 step, as float32, or as float64 if the step is a float64 array.
  Array operator()(const Operand& step) const;

 private:
  std::function<Array(const Array&)> function_;
};

// From `start` to `end` in `steps`, along a line or half a cosine; then `end`.
Schedule LinearDecay(double start, Int steps, double end = 0);
Schedule CosineDecay(double start, Int steps, double end = 0);
// start * factor^(step / steps), without end.
Schedule ExponentialDecay(double start, Int steps, double factor);
// A line from 0 to after(0) in `steps`; then `after`, from its own step 0.
Schedule Warmup(Int steps, const Schedule& after);

}  // namespace tenzr::optim

#pragma GCC visibility pop
