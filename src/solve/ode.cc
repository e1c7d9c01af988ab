// SPDX-License-Identifier: Apache-2.0
// Adaptive steps, and output at given times.
//
// A scan over the times holds a while loop, which steps until it has passed the next one. The
// output there comes from the last step's interpolant, so the times do not change the steps. The
// derivatives are those of these very steps, with their sizes held fixed.

#include "common/precision.h"
#include "solve/ode_methods.h"

namespace tenzr::solve {
namespace {

// Time runs from the first of the times, and always rises. It has no derivative.
struct Progress {
  Array elapsed, y, slope;
  Array last_start, last_size, last_y;
  std::array<Array, 4> curve;
  Array size, may_grow, steps;  // Of the next step.
  TENZR_FIELDS(elapsed, y, slope, last_start, last_size, last_y, curve, size, may_grow, steps);
};

struct Integrator {
  // In units of the tolerance.
  Array SizeOf(const Array& error, const Array& magnitude) const {
    const double rtol = std::max(options.rtol, 10 * Epsilon(error.dtype()));
    const double atol = std::max(options.atol, SmallestNormal(error.dtype()));
    return Sqrt(Mean(Square(Abs(error) / (atol + rtol * magnitude))));
  }

  // The step, with its error as one number. A rejected step may hold NaN, which would reach a
  // gradient even with a cotangent of zero. So its tangents are those of a step of size 0.
  OdeStep Attempt(const Array& t, const Array& y, const Array& slope, const Array& h) const {
    const Integrator hollow = {f.Hollow(), options};
    const auto run = [hollow](const Arrays& operands) {
      const auto x = operands.end() - 4;
      OdeStep step = (hollow.options.stiff ? Rodas : DormandPrince)(hollow.f.With(operands), x[0],
                                                                    x[1], x[2], x[3]);
      const auto [error, before, after, next] =
          StopGradient(std::array{step.error, x[1], step.y, step.slope});
      step.error = Where(All(IsFinite(Abs(after) + Abs(next))),
                         hollow.SizeOf(error, Maximum(Abs(before), Abs(after))), NAN);
      return TreeLeaves(step);
    };
    const auto rule = [hollow, run](Arrays operands, const Arrays& tangents) {
      const auto x = operands.end() - 4;
      const OdeStep step =
          Integrator{hollow.f.With(operands), hollow.options}.Attempt(x[0], x[1], x[2], x[3]);
      x[3] = Where(step.error <= 1, x[3], 0);
      return std::pair{TreeLeaves(step), RunJvp(run, operands, tangents).tangents};
    };
    return detail::Rebuild(
        OdeStep(), CallWithLazyRule("Ode", run, rule, Join(f.captured, Arrays{t, y, slope, h})));
  }

  double Exponent() const { return options.stiff ? -1.0 / 4 : -1.0 / 5; }

  // From the sizes of y and its first two derivatives, as Hairer, Norsett and Wanner advise.
  Array FirstSize(const Array& t, const Array& y, const Array& slope, const Array& direction,
                  const Array& span) const {
    const Array of_y = SizeOf(y, Abs(y)), of_slope = SizeOf(slope, Abs(y));
    const Array is_flat = (of_y < 1e-5) | !(of_slope > 1e-5) | IsInf(of_slope);
    const Array h = Minimum(Where(is_flat, 1e-6, 0.01 * of_y / of_slope), span);
    const Array later = f.Frozen()(t + direction * h, y + direction * h * slope);
    const Array most = Maximum(of_slope, SizeOf(later - slope, Abs(y)) / h);
    return Where(IsFinite(most), Minimum(100 * h, Pow(100 * most, Exponent())), h);
  }

  // How fast the quickest small disturbance of y grows, decays or turns: the spectral radius of the
  // Jacobian, by power iteration on differences.
  Array QuickestRate(const Array& t, const Array& y, const Array& slope) const {
    constexpr int kIterations = 8;
    const Array nudge = std::sqrt(Epsilon(y.dtype())) * (1 + Length(y));
    const auto iterate = [&](const Array& v, std::tuple<>) {
      const Array next = (f.Frozen()(t, y + nudge * v / Length(v)) - slope) / nudge;
      return std::pair{next, Log(Length(next))};
    };
    const Array any = Astype(Sin(Array::Arange(1, y.shape().Dim(0) + 1, t.dtype())), y.dtype());
    const Array rate = Exp(Mean(Scan(iterate, any, std::tuple{}, {.length = kIterations}).second));
    return Where(IsFinite(rate), rate, 0);
  }

  // A solution that rests at an equilibrium has no error, but its derivatives move. So until it has
  // moved, a step is no longer than would follow a disturbance within the tolerance. The stiff
  // method may also take a share of the time so far, in which the quick disturbances have died
  // away.
  Array LongestStep(const Progress& now, const Array& y0, const Array& rate) const {
    constexpr double kMoved = 1e3, kShareOfElapsed = 0.1;
    const double rtol = std::max(options.rtol, 10 * Epsilon(rate.dtype()));
    const Array accurate = std::pow(std::min(100 * rtol, 1.0), -Exponent()) / rate;
    const Array resting =
        options.stiff ? Maximum(accurate, kShareOfElapsed * now.elapsed) : accurate;
    const Array has_moved = SizeOf(StopGradient(now.y) - y0, Abs(y0)) > kMoved;
    return Minimum(Where(has_moved, INFINITY, resting), options.max_step);
  }

  Progress Step(const Progress& now, const Array& longest, const Array& start,
                const Array& direction, const Array& span) const {
    const Array wanted = Minimum(now.size, longest), is_last = wanted >= span - now.elapsed;
    // The size is one that the clock can hold exactly.
    const Array end = Where(is_last, span, now.elapsed + wanted), size = end - now.elapsed;
    const OdeStep step =
        Attempt(start + direction * now.elapsed, now.y, now.slope, direction * size);
    const Array error = StopGradient(step.error), is_accepted = error <= 1;
    const Array factor = Where(IsNan(error), 0, 0.9 * Pow(error, Exponent()));
    const Array next = size * Clip(factor, 0.2, Where(now.may_grow, FullLike(factor, 10), 1));
    Progress result = Choose(is_accepted,
                             Progress{end, step.y, step.slope, now.elapsed, size, now.y, step.curve,
                                      next, is_accepted, now.steps + 1},
                             now);
    result.size = next;
    result.may_grow = is_accepted;
    return result;
  }

  Result<Array> Run(const Array& y0, const Array& start, const Array& since_start) const {
    const Array whole = StopGradient(since_start[-1]);
    const Array direction = Where(whole < 0, FullLike(whole, -1), 1), span = Abs(whole);
    const Array targets = direction * since_start, slope = f(start, y0);
    const Array is_ordered = All(StopGradient(Diff(targets)) >= 0) & IsFinite(span);
    const Array zero = ZerosLike(span), none = ZerosLike(y0);
    const Array size =
        FirstSize(StopGradient(start), StopGradient(y0), StopGradient(slope), direction, span);
    const Array rest = StopGradient(y0),
                rate = QuickestRate(StopGradient(start), rest, StopGradient(slope));
    const Progress first = {zero,
                            y0,
                            slope,
                            zero,
                            zero + 1,
                            y0,
                            {direction * slope, none, none, none},
                            Where(is_ordered, size, 0),
                            Array(true),
                            Array(0)};
    const auto reach = [&](const Progress& before, const Array& target) {
      const auto goes_on = [&](const Progress& now) {
        return (now.elapsed < target) & (now.steps < options.max_steps) &
               (now.size > 4 * Epsilon(span.dtype()) * now.elapsed);
      };
      const auto step = [&](const Progress& now) {
        return Step(now, LongestStep(now, rest, rate), start, direction, span);
      };
      const Progress after = While(goes_on, step, before, {.checkpoints = kOdeCheckpoints});
      const Array u = (target - after.last_start) / after.last_size, v = 1 - u;
      const auto& c = after.curve;
      const Array y = after.last_y + u * (c[0] + v * (c[1] + u * (c[2] + v * c[3])));
      return std::pair{after, Where(is_ordered & (target <= after.elapsed), y, NAN)};
    };
    const auto [last, rows] = Scan(reach, first, targets[Slice{1}]);
    const Array converged = is_ordered & (last.elapsed >= span) & All(IsFinite(Abs(y0)));
    return {Concatenate({ExpandDims(y0, 0), rows}), converged, last.steps};
  }

  static constexpr int kOdeCheckpoints = 32;

  Closure f;
  OdeOptions options;
};

void CheckTimes(const Array& times) {
  if (times.shape().Rank() != 1 || times.shape().Dim(0) == 0 || IsComplex(times.dtype()))
    Fail("Ode: the times must be a real vector that starts with that of y0, got {}", times.type());
  if (times.IsSymbolic()) return;
  const std::vector<double> values = times.ToVector<double>();
  if (!std::ranges::is_sorted(values) && !std::ranges::is_sorted(values, std::greater()))
    Fail("Ode: the times must only rise or only fall; sort them");
}

}  // namespace
}  // namespace tenzr::solve

namespace tenzr {

detail::FlatResult detail::OdeFlat(const FlatFn& f, const Arrays& y0, const Array& times,
                                   const solve::OdeOptions& options) {
  const solve::Layout layout("Ode", y0, !options.stiff);
  solve::CheckTimes(times);
  if (!(options.rtol >= 0 && options.atol >= 0) || options.max_steps < 0) {
    Fail("Ode: rtol, atol and max_steps must not be negative, got {}, {} and {}", options.rtol,
         options.atol, options.max_steps);
  }
  if (!(options.max_step > 0)) Fail("Ode: max_step must be positive, got {}", options.max_step);
  const ArrayType time = {{}, RealOf(layout.type().dtype)};
  const auto slope = [&](const Arrays& x) {
    return layout.VectorLike(f(Join(Arrays{x[0]}, layout.Leaves(x[1]))));
  };
  const solve::Integrator integrator = {solve::Closure::Of(slope, {time, layout.type()}), options};
  // The times may be more precise than the state, and far from 0.
  const Array precise = IsFloating(times.dtype()) ? times : Astype(times, DType::kInt64);
  const Arrays inputs = {layout.Vector(y0), Astype(times[0], time.dtype),
                         Astype(precise - precise[0], time.dtype)};
  const auto [rows, converged, steps] = integrator.Run(inputs[0], inputs[1], inputs[2]);
  return {layout.Leaves(
              solve::WithNanSlopesUnless(converged, rows, Join(inputs, integrator.f.captured))),
          converged, steps};
}

}  // namespace tenzr
