// SPDX-License-Identifier: Apache-2.0
// The arguments and results of Ode and OdeUntil.

#include "ops/promotion.h"
#include "solve/integrator.h"

namespace tenzr::solve {
namespace {

void CheckTimes(const Array& times) {
  if (times.shape().Rank() != 1 || times.shape().Dim(0) == 0 || IsComplex(times.dtype()))
    Fail("Ode: the times must be a real vector that starts with that of y0, got {}", times.type());
  if (times.IsSymbolic()) return;
  const std::vector<double> values = times.ToVector<double>();
  if (!std::ranges::is_sorted(values) && !std::ranges::is_sorted(values, std::greater()))
    Fail("Ode: the times must only rise or only fall; sort them");
}

// Times may be far from 0, so they keep their precision even if the state has less. Only float64
// holds every int32.
DType TimeType(DType times, DType state) {
  return PromoteTypes(IsFloating(times) ? times : DType::kFloat64, detail::RealOf(state));
}

OdeOptions Checked(const char* op, OdeOptions options, DType dtype) {
  if (!(options.rtol >= 0 && options.atol >= 0) || options.max_steps < 0) {
    Fail("{}: rtol, atol and max_steps must not be negative, got {}, {} and {}", op, options.rtol,
         options.atol, options.max_steps);
  }
  if (!(options.max_step > 0)) Fail("{}: max_step must be positive, got {}", op, options.max_step);
  options.rtol = std::max(options.rtol, 10 * Epsilon(dtype));
  options.atol = std::max(options.atol, SmallestNormal(dtype));
  options.max_steps = std::min<int64_t>(options.max_steps, INT32_MAX);
  return options;
}

// The results of Integrator::Run. `event` may be null.
Arrays Integrated(const char* op, const FlatFn& f, const FlatFn& event, const Layout& layout,
                  const Array& y0, const Array& start, const Array& times,
                  const OdeOptions& given) {
  const OdeOptions options = Checked(op, given, y0.dtype());
  const auto on_vector = [&](const Arrays& x) {
    const Arrays arguments = Join(Arrays{x[0]}, layout.Leaves(x[1]));
    const Array slope = layout.VectorLike(f(arguments));
    if (!event) return Arrays{slope};
    const Array level = event(arguments)[0];
    if (level.shape().Rank() != 0 || !IsFloating(level.dtype()))
      Fail("{}: the event must be a real floating scalar, got {}", op, level.type());
    return Arrays{slope, level};
  };
  const auto [program, captured] = Stage(on_vector, {start.type(), y0.type()});
  const Field field({program, captured}, options.rtol, options.atol);
  if (options.stiff) field.replicas().ExpectNone(Format("{} with `stiff`", op));
  const auto run = [hollow = field.Hollow(), options](const Arrays& operands, const Mask& varied) {
    return Integrator(hollow, options, operands, varied).Run();
  };
  const Arrays operands = Join(captured, Arrays{y0, start, times});
  Arrays results = CallKnowingVaried(op, run, operands);
  results[0] = WithNanSlopesUnless(results[1], results[0], operands);
  if (event) results[3] = WithNanSlopesUnless(results[1], results[3], operands);
  return results;
}

}  // namespace
}  // namespace tenzr::solve

namespace tenzr {

detail::FlatResult detail::OdeFlat(const FlatFn& f, const Arrays& y0, const Array& times,
                                   const solve::OdeOptions& options) {
  const solve::Layout layout("Ode", y0, !options.stiff);
  solve::CheckTimes(times);
  const Array precise = Astype(times, solve::TimeType(times.dtype(), layout.type().dtype));
  const Arrays results =
      solve::Integrated("Ode", f, nullptr, layout, layout.Vector(y0), precise[0], precise, options);
  return {layout.Leaves(results[0]), results[1], results[2]};
}

solve::EventResult<detail::Arrays> detail::OdeUntilFlat(const FlatFn& f, const FlatFn& event,
                                                        const Arrays& y0, const Operand& start,
                                                        const Operand& end,
                                                        const solve::OdeOptions& options) {
  const solve::Layout layout("OdeUntil", y0, !options.stiff);
  DType dtype = RealOf(layout.type().dtype);
  for (const Operand& time : {start, end}) {
    solve::ExpectRealScalar("OdeUntil", "start and end", time);
    if (!BareNumber(time)) dtype = solve::TimeType(HeldArray(time).dtype(), dtype);
  }
  // Bare numbers take the state's type, unless they are so far from 0 that it would blur them.
  if (BareNumber(start) && BareNumber(end)) {
    const double first = BareNumber(start)->AsDouble(), last = BareNumber(end)->AsDouble();
    if (std::abs(first) > 16 * std::abs(last - first)) dtype = DType::kFloat64;
  }
  if (BareNumber(end) && !std::isfinite(BareNumber(end)->AsDouble()))
    Fail("OdeUntil: the end must be finite; give a time by which the event must have come");
  const Array first = ToArray(start, dtype);
  const Arrays results = solve::Integrated("OdeUntil", f, event, layout, layout.Vector(y0), first,
                                           Stack({first, ToArray(end, dtype)}), options);
  return {layout.Leaves(results[0]), results[1], results[2], results[3], results[4]};
}

}  // namespace tenzr
