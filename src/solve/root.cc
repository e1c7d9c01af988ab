// SPDX-License-Identifier: Apache-2.0
// Newton's method with a line search, and with damping where that fails.

#include "solve/implicit.h"
#include "solve/model.h"

namespace tenzr::solve {
namespace {

// The largest of 1, 1/2, 1/4, ... of Newton's step that brings enough of a fall. Only the part of a
// residual above its rounding error counts, so that the noise of a large equation does not hide the
// progress of a small one. Their sizes depend on their units, so a step is also taken if it does
// well with each equation measured by what the step should do to it.
Trial AlongLine(const Model& model, const Array& newton) {
  // Where the step must be cut to less than this, its direction is poor.
  constexpr double kShortest = 1.0 / 16;
  const auto excess = [&](const Array& r) { return Maximum(Abs(r) - model.rounding, 0); };
  const Array own_units = PositiveOrOne(Matmul(Abs(model.jacobian), Abs(newton)) + model.rounding);
  const Array before = excess(model.residuals);
  const auto is_too_far = [&](const Array& share) {
    const Array after = excess(model.search.f(model.now.x + share * newton));
    const Array falls = (Length(after) <= (1 - 1e-4 * share) * Length(before)) |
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
    const Model::Survey survey = model.Surveyed(Where(is_short, newton, 0));
    return (model.is_rounding & survey.is_resolved) |
           (is_short & All(survey.misfit <= survey.change / 4 + survey.reach / 1000));
  };
  Estimate next = model.MovedTo(trial.x);
  next.damping = damping;
  next.converged =
      Cond((model.is_rounding | is_short) & !model.is_suspect, verify, [] { return Array(false); });
  next.is_done = next.converged | is_stalled;
  return next;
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
  const solve::Estimate last = Iterated(search, std::bind_front(solve::NewtonStep, search));
  const Array root = AsRootOf(equations, last.x, solve::Jacobian::kDense);
  return {layout.Leaves(
              all.OwnPart(solve::WithNanSlopesUnless(last.converged, root, equations.captured))),
          last.converged, last.steps};
}

}  // namespace tenzr
