// SPDX-License-Identifier: Apache-2.0
// Learning rates that change with the step.

#include "tenzr/optim/schedules.h"

#include <numbers>

#include "common/format.h"
#include "ops/promotion.h"
#include "tenzr/ops/elementwise.h"

namespace tenzr::optim {
namespace {

// From 0 to 1 in `steps`.
Array Progress(const Array& step, int64_t steps) { return Clip(step / steps, 0, 1); }

}  // namespace

Schedule::Schedule(double value)
    : function_([value](const Array& step) { return Array::Full({}, value, step.dtype()); }) {}

Schedule::Schedule(const Array& value) : function_([value](const Array&) { return value; }) {}

Array Schedule::operator()(const Operand& step) const {
  const Array now =
      BareNumber(step) ? Array::Full({}, step, detail::FloatByDefault()) : HeldArray(step);
  if (now.shape().Rank() != 0) Fail("Schedule: the step must have rank 0, got {}", now.type());
  const DType dtype = PromoteTypes(
      now.dtype(), IsInexact(now.dtype()) ? DType::kFloat32 : detail::FloatByDefault());
  const Array value = function_(Astype(now, dtype));
  if (value.shape().Rank() != 0) Fail("Schedule: the value must have rank 0, got {}", value.type());
  return Astype(value, dtype);
}

Schedule LinearDecay(double start, Int steps, double end) {
  ExpectPositive("LinearDecay", "the number of steps", steps);
  return [=](const Array& step) { return end + (start - end) * (1 - Progress(step, steps)); };
}

Schedule CosineDecay(double start, Int steps, double end) {
  ExpectPositive("CosineDecay", "the number of steps", steps);
  return [=](const Array& step) {
    return end + (start - end) / 2 * (1 + Cos(std::numbers::pi * Progress(step, steps)));
  };
}

Schedule ExponentialDecay(double start, Int steps, double factor) {
  ExpectPositive("ExponentialDecay", "the number of steps", steps);
  if (!(factor > 0)) Fail("ExponentialDecay: the factor must be positive, got {}", factor);
  return [=](const Array& step) { return start * Exp(step / steps * std::log(factor)); };
}

Schedule Warmup(Int steps, const Schedule& after) {
  if (steps < 0) Fail("Warmup: the number of steps must not be negative, got {}", steps);
  if (steps == 0) return after;
  return [=](const Array& step) { return Progress(step, steps) * after(Maximum(step - steps, 0)); };
}

}  // namespace tenzr::optim
