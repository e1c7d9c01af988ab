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

// The results of Integrator::Run that have derivatives: the states, and any event's time.
Ints SmoothResults(const Field& f) { return f.has_event() ? Ints{0, 3} : Ints{0}; }

// Integrator::RunProbes, whose own derivatives are those of forward mode along the probes.
Arrays WithProbes(const Field& f, const OdeOptions& options, const Arrays& operands,
                  const Mask& varied) {
  const auto by_forward_mode = [=](const Arrays& x) {
    const auto run = [&](const Arrays& at) { return Integrator(f, options, at, varied).Run(); };
    const Integrator integrator(f, options, x, varied);
    const Probes& probes = integrator.probes();
    const auto [values, changes] = probes.Through(run, x, Join(probes.seeds(), Arrays(1)));
    return Join(values, Pick(changes.value(), SmoothResults(f)));
  };
  const auto rule = [=](const Arrays& x, const Arrays& dx) {
    const Duals out = RunJvp(by_forward_mode, x, dx);
    return std::pair{out.primals, out.tangents};
  };
  return CallWithLazyRule(
      "Ode", [&](const Arrays& x) { return Integrator(f, options, x, varied).RunProbes(); }, rule,
      operands);
}

// Integrator::Run, with derivatives. The first that is taken chooses the probes, and higher ones
// follow its steps.
Arrays Differentiable(const char* op, const Field& f, const OdeOptions& options,
                      const Arrays& operands) {
  const auto run = [=](const Arrays& x, const Mask& varied) {
    return Integrator(f, options, x, varied).Run();
  };
  const auto rule = [=](const Arrays& x, const Arrays& dx) {
    const Mask varied = NonNull(dx);
    const Probes probes = Integrator(f, options, x, varied).probes();
    // No probe moves the times.
    if (!probes.is_complete() || varied.back()) {
      const Duals out = RunJvp([&](const Arrays& in) { return run(in, varied); }, x, dx);
      return std::pair{out.primals, out.tangents};
    }
    const Ints smooth = SmoothResults(f);
    const Arrays all = WithProbes(f, options, x, varied);
    const auto [results, changes] = Chop(all, all.size() - smooth.size());
    Arrays tangents(results.size());
    for (size_t i = 0; i < smooth.size(); ++i)
      tangents[smooth[i]] = probes.Combined(changes[i], dx);
    return std::pair{results, tangents};
  };
  return CallWithLazyRule(
      op, [&](const Arrays& x) { return run(x, Mask(x.size())); }, rule, operands);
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
  const Arrays operands = Join(captured, Arrays{y0, start, times});
  Arrays results = Differentiable(op, field.Hollow(), options, operands);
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
