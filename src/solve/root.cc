// SPDX-License-Identifier: Apache-2.0
// Newton's method with a line search, and with damping where that fails.

#include "solve/implicit.h"
#include "solve/model.h"

namespace tenzr::solve {
namespace {

// Where Newton's step must be cut to less than this, its direction is poor.
constexpr double kShortest = 1.0 / 16;
// The share of the residuals by which a whole step must lower them.
constexpr double kLeastFall = 1e-4;

// The largest of 1, 1/2, 1/4, ... of Newton's step that brings enough of a fall. Only the part of a
// residual above its rounding error counts, so that the noise of a large equation does not hide the
// progress of a small one. Their sizes depend on their units, so a step is also taken if it does
// well with each equation measured by what the step should do to it.
Trial AlongLine(const Model& model, const Array& newton) {
  const auto excess = [&](const Array& r) { return Maximum(Abs(r) - model.rounding, 0); };
  const Array own_units = PositiveOrOne(Matmul(Abs(model.jacobian), Abs(newton)) + model.rounding);
  const Array before = excess(model.residuals);
  const auto is_too_far = [&](const Array& share) {
    const Array after = excess(model.search.f(model.now.x + share * newton));
    const Array falls = (Length(after) <= (1 - kLeastFall * share) * Length(before)) |
                        (Length(after / own_units) <= (1 - share / 2) * Length(before / own_units));
    const Array lands = Length(after) <= 1e-3 * Length(before);
    return (share >= kShortest) & !Where(model.IsLeap(share * newton), lands, falls);
  };
  const Array share =
      While(is_too_far, [](const Array& longer) { return longer / 2; }, OnesLike(model.unit));
  const Array x = model.now.x + share * newton;
  const Array is_accepted = (share >= kShortest) & All(IsFinite(x)) & Any(x != model.now.x);
  return {Where(is_accepted, x, model.now.x), ZerosLike(share), is_accepted};
}

// x is a root in two cases. Every residual may be within its rounding error, with f resolved at
// that scale. Or Newton's step may be short, with f linear well beyond it, so that f changes sign.
// An infinite slope makes any step short, and so proves nothing.
Array IsConfirmed(const Model& model, const Model::Survey& survey, const Array& is_short) {
  const Array has_slopes = All(All(IsFinite(model.jacobian), 1) | (model.residuals == 0));
  return (model.is_rounding & survey.is_resolved) |
         (is_short & has_slopes & All(survey.misfit <= survey.change / 4 + survey.reach / 1000));
}

Estimate NewtonStep(const Search& search, const Estimate& now) {
  const Model model(search, now);
  const Array newton = -SolveBalanced(model.jacobian, model.residuals);
  const Trial snapped = model.Snapped();
  const Trial line = Choose(snapped.is_accepted, snapped, AlongLine(model, newton));
  const auto [trial, damping] = Cond(
      line.is_accepted, [&] { return std::pair{line, now.damping}; },
      [&] { return model.DampedStep(); });
  const Array is_stalled = !trial.is_accepted;
  const Array is_short = model.IsSettled(newton) | (is_stalled & model.IsWithinNoise(newton));
  const auto verify = [&] {
    return IsConfirmed(model, model.Surveyed(Where(is_short, newton, 0)), is_short);
  };
  Estimate next = model.MovedTo(trial.x);
  next.damping = damping;
  next.converged =
      Cond((model.is_rounding | is_short) & !model.is_suspect, verify, [] { return Array(false); });
  next.is_done = next.converged | is_stalled;
  return next;
}

// For one unknown, the safeguards of NewtonStep cost many times what f does. So the same line
// search comes first without them, as one loop with one value of f in each turn. It ends before
// anything that needs care: a leap, a drift, a poor direction, or a point that may be snapped to 0.
Estimate BareSteps(const Search& search, Estimate now) {
  const double tolerance = search.limits.tolerance;
  const Array least = kVanished * Epsilon(now.x.dtype()) * Abs(search.first_residuals);
  struct State {
    Array x, size;       // The point that was last taken, and its residual's size.
    Array trial, share;  // The next to try, which is so much of Newton's step away.
    Array peak, travel, steps, goes_on;
    TENZR_FIELDS(x, size, trial, share, peak, travel, steps, goes_on);
  };
  const auto f = [&](const Array& x) { return search.f(x); };
  const auto turn = [&](const State& last) {
    const Array& x = last.trial;
    const auto [residual, slope] = Jvp(f, x, OnesLike(x));
    const Array size = Abs(residual), newton = residual / slope, length = Abs(newton);
    const Array peak = Maximum(last.peak, Abs(x));
    const Array travel = Maximum(last.travel, Abs(x - search.start));
    const Array is_ordinary = (size > least) & (length > tolerance * Minimum(Abs(x), travel)) &
                              Where(peak == 0, length < INFINITY,
                                    (length <= kLeap * Abs(x)) & (Abs(x) > tolerance * peak));
    const State taken = {x,
                         size,
                         x - newton,
                         OnesLike(last.share),
                         peak,
                         travel,
                         last.steps + 1,
                         All(is_ordinary) & (last.steps + 2 < search.limits.max_steps)};
    State shorter = last;
    shorter.trial = last.x + (x - last.x) / 2;
    shorter.share = last.share / 2;
    shorter.goes_on = shorter.share >= kShortest;
    return Choose(All(size < (1 - kLeastFall) * last.size), taken, shorter);
  };
  // The first turn takes the start itself, which counts as no step.
  const State last = While([](const State& state) { return state.goes_on; }, turn,
                           State{now.x, FullLike(now.x, INFINITY), now.x, ZerosLike(now.damping),
                                 now.peak, now.travel, Array(-1), Array(true)});
  now.x = last.x;
  now.peak = last.peak;
  now.travel = last.travel;
  now.steps = Maximum(last.steps, 0);
  return now;
}

// The last step, if the nearest survey already confirms a root. Otherwise no step.
Estimate FinishedIfPlain(const Search& search, Estimate now) {
  const Model model(search, now);
  const Array newton = -SolveBalanced(model.jacobian, model.residuals);
  const Array is_short = model.IsSettled(newton), step = Where(is_short, newton, 0);
  now.converged = IsConfirmed(model, model.Surveyed(step, 1), is_short) & !model.is_suspect &
                  All(Abs(now.x) > search.limits.tolerance * now.peak) &
                  (now.steps < search.limits.max_steps);
  now.is_done = now.converged;
  now.x = Where(now.converged, now.x + step, now.x);
  now.steps += Astype(now.converged, DType::kInt32);
  return now;
}

}  // namespace
}  // namespace tenzr::solve

namespace tenzr {

// The Jacobian is dense in any case, so replicas that share a problem each solve the whole of it.
detail::FlatResult detail::RootFlat(const FlatFn& f, const Arrays& guess,
                                    const solve::Options& options) {
  const solve::Layout layout("Root", guess);
  const solve::Limits limits("Root", options, layout.type().dtype, 200);
  const auto own = solve::Closure::Of(f, layout);
  ExpectSquare("Root", own, layout);
  const solve::Replicas all(own.program);
  const Array start = all.Gathered(layout.Vector(guess));
  const auto equations = solve::Closure::Of(
      [&](const Arrays& x) { return all.Gathered(own(all.OwnPart(x[0]))); }, {start.type()});
  const solve::Search search(equations, start, {}, limits);
  solve::Estimate first = FirstEstimate(search);
  if (start.shape().Dim(0) == 1)
    first = solve::FinishedIfPlain(search, solve::BareSteps(search, first));
  const solve::Estimate last = Iterated(search, first, std::bind_front(solve::NewtonStep, search));
  const Array root = AsRootOf(equations, last.x, solve::Jacobian::kDense);
  return {layout.Leaves(
              all.OwnPart(solve::WithNanSlopesUnless(last.converged, root, equations.captured))),
          last.converged, last.steps};
}

}  // namespace tenzr
