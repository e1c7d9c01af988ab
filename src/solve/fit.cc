// SPDX-License-Identifier: Apache-2.0
// Least squares, with or without bounds.
//
// Levenberg and Marquardt's steps are cheap, and are taken while they gain briskly. But their
// length says nothing of convergence, since damping shortens them too. So once they slow down, the
// second-order model of curvature.h takes over, and only it can declare a minimum.

#include "ops/promotion.h"
#include "solve/curvature.h"
#include "solve/implicit.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/ops/sorting.h"

namespace tenzr::solve {
namespace {

struct Visit {
  Trial trial;  // It is accepted if the fall is clear of the noise.
  // How much of the fall could be rounding, or is below `share` of the residuals that changed.
  Array noise;
  Array is_same;  // Whether no residual changed.
  TENZR_FIELDS(trial, noise, is_same);
};

Visit Visited(const Model& model, const Array& step, double share) {
  const Array x = model.search.box.Clipped(model.now.x + step), others = model.search.f(x);
  const Array size = Abs(model.residuals) / model.unit, is_same = others == model.residuals;
  const Array rounding = Maximum(model.rounding, model.RoundingAt(x)) / model.unit;
  const Array noise =
      Sum(Where(is_same, 0, rounding * (2 * size + rounding) + share * size * size));
  const Array fall = model.FallTo(others);
  return {{x, fall, (fall > noise) & All(IsFinite(x))}, noise, All(is_same)};
}

// Newton's step, or else the part of it up to the first bound, or a half, a quarter and so on. Near
// a minimum the fall is lost in rounding, though the step still gains digits. So the whole step is
// also taken if it does no harm and `is_converging`.
Trial Backtracked(const Model& model, const Array& step, const Array& is_converging) {
  constexpr double kShortest = 0x1p-20;
  const Array& x = model.now.x;
  const Array room = (model.search.box.Clipped(x + step) - x) / step;
  const Array to_bound = Min(Where(room > 0, room * (1 + 8 * model.epsilon), 1));
  using State = std::pair<Trial, Array>;  // With the next share of the step.
  const auto try_share = [&](const State& last) {
    const Array& share = last.second;
    auto [trial, noise, is_same] = Visited(model, share * step, 4 * model.epsilon);
    const Array is_whole = (share == 1) | (share == to_bound);
    const Array is_harmless = is_whole & is_converging & (trial.fall >= -noise);
    trial.is_accepted = (trial.is_accepted | is_harmless) & Any(trial.x != x) &
                        ((trial.fall > 0.999) | !model.IsLeap(trial.x - x));
    const Array next = Where((share == 1) & (to_bound < 0.999), to_bound, share / 2);
    return State{trial, Where((trial.fall > -noise) & (trial.fall <= noise) & !is_whole, 0, next)};
  };
  const auto goes_on = [&](const State& last) {
    return (!last.first.is_accepted) & (last.second >= kShortest * to_bound);
  };
  const Trial none = {x, ZerosLike(model.unit), Array(false)};
  const Trial last =
      While(goes_on, try_share, State{none, Astype(All(IsFinite(step)), x.dtype())}).first;
  return Choose(last.is_accepted, last, none);
}

// Follows rays from a level point, each until the sum of squares clearly changes. They run both
// ways along the most negative curvature, along the idle unknowns, and along mixtures of all
// doubtful directions, which find saddles of higher order too. Gives a lower point if there is one.
// Also says whether the idle unknowns are on a plateau: they do matter, but only far from here.
std::pair<Trial, Array> Escaped(const Model& model, const Curvature& curvature) {
  constexpr int kMixtures = 6;
  const Array& x = model.now.x;
  const int64_t n = x.shape().Dim(0);
  const Array size = PositiveOrOne(Abs(x));
  Arrays rays = {Where(curvature.is_idle, size * Irregular(n, x.dtype()), 0),
                 curvature.doubtful(kAll, 0)};
  for (int i = 0; i < kMixtures; ++i)
    rays.push_back(Matmul(curvature.doubtful, Irregular(n, x.dtype(), i)));
  const Trial none = {x, ZerosLike(model.unit), Array(false)};
  const double share = std::max(model.search.limits.tolerance, 100 * model.epsilon);
  struct Walk {
    Trial trial;
    Array distance, flat_distance, has_changed;  // Distances are shares of the size of x.
    TENZR_FIELDS(trial, distance, flat_distance, has_changed);
  };
  const auto follow = [&](const Trial& found, const Array& ray) {
    const Array length = Max(Abs(ray) / size);
    const auto goes_on = [&](const Walk& walk) {
      return (length > 0) & (walk.distance < 1 / model.epsilon) &
             !(walk.has_changed | walk.trial.is_accepted);
    };
    const auto go_further = [&](const Walk& walk) {
      const auto [trial, noise, is_same] = Visited(model, ray / length * walk.distance, share);
      return Walk{trial, 4 * walk.distance, Where(is_same, walk.distance, walk.flat_distance),
                  !(trial.fall >= -noise - share)};
    };
    const Array nearest =
        FullLike(length, model.epsilon) * Where(Any(x == 0), model.epsilon, OnesLike(length));
    const Walk last = While(goes_on, go_further, Walk{found, nearest, none.fall, Array(false)});
    return std::pair{last.trial, std::pair{last.has_changed, last.flat_distance > 0.01}};
  };
  const auto [found, ends] = Scan(follow, none, Concatenate({Stack(rays), -Stack(rays)}));
  const Slice idle = {.step = std::ssize(rays)};
  return {Choose(found.is_accepted, found, none), Any(ends.first[idle]) & All(ends.second[idle])};
}

// x + step, rounded one unknown at a time from the last, with the earlier ones making up for each
// error (Babai's nearest plane). The triangle is that of the Jacobian's QR factorisation.
Array RoundedInTurn(const Array& x, const Array& step, const Array& triangle) {
  const int64_t n = x.shape().Dim(0);
  const auto round_next = [&](const Array& done, const Array& move) {
    const Array j = n - 1 - done, row = triangle[j];
    const Array wanted = step[j] - FiniteOrZero(Sum(row * (move - step)) / row[j]);
    return move.At(j).Set((x[j] + wanted) - x[j]);
  };
  return x + For(0, n, round_next, step);
}

// A slope counts as level if rounding the unknowns could explain it. But an unknown with few digits
// left, such as a date, need not add noise: it may only hide a fall that the others could bring, by
// making up for its rounding. This gives such a point, if the fall there is as the model says.
Trial Regained(const Model& model, const Curvature& curvature) {
  const Array& x = model.now.x;
  const double least = std::sqrt(std::max(model.search.limits.tolerance, model.epsilon));
  const Trial none = {x, ZerosLike(model.unit), Array(false)};
  const auto promised = [&](const Array& step) {
    return model.FallTo(model.residuals + Matmul(model.jacobian, step));
  };
  const auto search = [&] {
    const Array order = ArgSort(model.columns * Abs(x));  // The coarsest last.
    const Array free = Take(Where(curvature.is_held, 0, model.jacobian), order, 1);
    const Array ridge = Where(curvature.is_held, 1, model.epsilon * model.columns);
    const Array triangle = linalg::Qr(Concatenate({free, Diag(Take(ridge, order))})).r;
    using State = std::pair<Trial, Array>;  // With the next share of the step.
    const auto try_share = [&](const State& last) {
      const Array step = last.second * Take(curvature.linear_step, order);
      const Array point =
          model.search.box.Clipped(x.At(order).Set(RoundedInTurn(Take(x, order), step, triangle)));
      const Array fall = model.FallTo(model.search.f(point));
      const Array is_real = (fall > least) & (Abs(fall - promised(point - x)) < fall / 4);
      return State{{point, fall, is_real}, last.second / 4};
    };
    const auto goes_on = [&](const State& last) {
      return (!last.first.is_accepted) & (last.second > least);
    };
    return While(goes_on, try_share, State{none, OnesLike(model.unit)}).first;
  };
  return Cond(promised(curvature.linear_step) > least, search, [&] { return none; });
}

// One step of Newton's method, or `damped` if that gains more, and the verdict on the present
// point.
Estimate Examined(const Model& model, const Trial& damped) {
  const Curvature curvature = Curvature::Of(model);
  const Array& step = curvature.step;
  const Array is_last = curvature.is_level | (curvature.decrement == 0);
  const Trial newton = Backtracked(model, Where(is_last, step, curvature.clear_step),
                                   curvature.decrement < 0.9 * model.now.decrement);
  const Array prefers_damped =
      damped.is_accepted & (damped.fall > Maximum(2 * newton.fall, 100 * model.epsilon));
  const Trial best = Choose(prefers_damped, damped, newton);
  const Array is_stalled = !best.is_accepted;
  const Array is_level =
      model.is_rounding | curvature.is_level | (is_stalled & curvature.is_nearly_level);
  // A heavy residual that has yet to vanish lends a valley curvature that it will lose again. So
  // a step counts as short only if it is so without the curvature too.
  const Array longer = Maximum(Abs(step), Abs(curvature.linear_step));
  const Array is_short = model.IsSettled(longer) | (is_stalled & model.IsWithinNoise(longer));
  const Trial none = {model.now.x, ZerosLike(model.unit), Array(false)};
  const auto verify = [&] {
    const Model::Survey survey = model.Surveyed(Where(model.is_rounding, 0, step));
    // The rounding error may excuse a long step, but not one over which a residual bends.
    const Array sizes = Abs(model.residuals);
    const Array is_straight =
        All((survey.misfit <= survey.reach / 4 + sizes / 100) | (sizes <= model.rounding));
    const Array is_stationary = (is_level & survey.is_resolved & is_straight) |
                                (is_short & (Length(survey.misfit) <= Length(survey.change) / 4));
    const auto [escape, is_plateau] = Cond(
        model.is_rounding, [&] { return std::pair{none, Array(false)}; },
        [&] {
          const auto [lower, is_flat] = Escaped(model, curvature);
          return std::pair{Choose(lower.is_accepted, lower, Regained(model, curvature)), is_flat};
        });
    // On a bound, the curvature may be negative only in directions that the bound forbids.
    const Array ones = OnesLike(step);
    const Array on_bound =
        model.search.box.Blocks(none.x, ones) | model.search.box.Blocks(none.x, -ones);
    const Array is_saddle = curvature.is_saddle & !Any(on_bound & !curvature.is_held);
    const Array is_minimum = curvature.is_trusted & !(is_saddle | is_plateau | escape.is_accepted);
    return std::pair{escape, is_stationary & (model.is_rounding | is_minimum)};
  };
  const auto [escape, converged] = Cond((is_level | is_short) & !model.is_suspect, verify,
                                        [&] { return std::pair{none, Array(false)}; });
  Estimate next = model.MovedTo(Where(escape.is_accepted, escape.x, best.x));
  next.decrement = Where(prefers_damped | escape.is_accepted, INFINITY, curvature.decrement);
  next.converged = converged;
  next.is_done = converged | (is_stalled & !escape.is_accepted);
  return next;
}

Estimate FitStep(const Search& search, const Estimate& now) {
  const Model model(search, now);
  const std::pair<Trial, Array> damped = model.DampedStep();
  const Trial snapped = model.Snapped(), trial = Choose(snapped.is_accepted, snapped, damped.first);
  // With little damping left, a slow gain may be the fault of squaring the condition number.
  const Array enough = Where(now.damping < 1e3 * model.epsilon, FullLike(now.damping, 0.5),
                             std::cbrt(model.epsilon));
  const Array is_brisk = (trial.fall > enough) & !model.IsSettled(trial.x - now.x);
  const auto go_on = [&] {
    Estimate next = model.MovedTo(trial.x);
    next.decrement = FullLike(now.decrement, INFINITY);
    return next;
  };
  Estimate next =
      Cond(is_brisk | snapped.is_accepted, go_on, [&] { return Examined(model, trial); });
  next.damping = damped.second;
  return next;
}

// The minimum is a root of the gradient, or for an unknown that a bound holds, of its distance from
// that bound. The Hessian in x would have the square of J's condition number. So the equations are
// written for z in x + T z, where the fixed matrix T makes the columns of J T orthonormal.
Array AsMinimumOf(const Closure& residuals, const Array& x, const Box& box) {
  const auto [r, jacobian] = WithJacobian(residuals.Frozen(), x);
  const Box frozen = box.empty() ? box : Box{StopGradient(box.lower), StopGradient(box.upper)};
  const Array downhill = -Matmul(r, jacobian);
  // Bounds that are equal hold an unknown even if it has no slope.
  const Array is_held =
      frozen.Blocks(x, downhill) | (frozen.Blocks(x, OnesLike(x)) & frozen.Blocks(x, -OnesLike(x)));
  const Array free = FiniteOrZero(Where(is_held, 0, jacobian)),
              units = PositiveOrOne(Length(free, 0));
  const Array ridge = Diag(Where(is_held, 1, FullLike(x, Epsilon(x.dtype()))));
  const Array triangle = linalg::Qr(Concatenate({free / units, ridge})).r;
  const Array basis =
      FiniteOrZero(linalg::SolveTriangular(triangle, Array::Eye(x.shape().Dim(0), x.dtype())) /
                   ExpandDims(units, 1));
  const auto cost = [&](const Array& at) { return Sum(Square(residuals(at))) / 2; };
  const auto equations = [&](const Arrays& z) {
    const Array at = x + Matmul(basis, z[0]), gradient = Grad(cost)(at);
    if (box.empty()) return Matmul(gradient, basis);
    const Array bound = Where(is_held, Where(downhill < 0, box.lower, box.upper), 0);
    return Matmul(Where(is_held, at - bound, gradient), basis);
  };
  return x + Matmul(basis,
                    AsRootOf(Closure::Of(equations, {x.type()}), ZerosLike(x), Jacobian::kDense));
}

Array BoundVector(const Layout& layout, Arrays bounds, const Arrays& guess) {
  for (size_t i = 0; i < bounds.size(); ++i) {
    if (CommonShape("LeastSquaresWithin", bounds[i].type(), guess[i].type()) != guess[i].shape())
      Fail("LeastSquaresWithin: a bound {} does not fit its unknown {}", bounds[i].type(),
           guess[i].type());
    bounds[i] = BroadcastTo(bounds[i], guess[i].shape());
  }
  return layout.Vector(bounds);
}

}  // namespace
}  // namespace tenzr::solve

namespace tenzr {

detail::FlatResult detail::LeastSquaresFlat(const FlatFn& f, const Arrays& guess,
                                            const Arrays& lower, const Arrays& upper,
                                            const solve::Options& options) {
  const char* op = lower.empty() ? "LeastSquares" : "LeastSquaresWithin";
  const solve::Layout layout(op, guess);
  const solve::Limits limits(op, options, layout.type().dtype, 1000);
  const auto residuals = solve::Closure::Of(f, layout);
  solve::Replicas(residuals.program).ExpectNone(op);
  if (residuals.program->OutputTypes()[0].shape.Dim(0) == 0)
    Fail("{}: the residuals have no elements", op);
  solve::Box box, frozen;
  Arrays inputs = residuals.captured;
  if (!lower.empty()) {
    box = {solve::BoundVector(layout, lower, guess), solve::BoundVector(layout, upper, guess)};
    frozen = {StopGradient(box.lower), StopGradient(box.upper)};
    inputs = Join(inputs, Arrays{box.lower, box.upper});
    const Array is_ordered = All(frozen.lower <= frozen.upper);
    if (!is_ordered.IsSymbolic() && !is_ordered.Item<bool>())
      Fail("{}: each lower bound must be at most its upper bound", op);
  }
  const solve::Search search(residuals, layout.Vector(guess), frozen, limits);
  const solve::Estimate last =
      Iterated(search, FirstEstimate(search), std::bind_front(solve::FitStep, search));
  const Array minimum =
      Tracer::Current() == nullptr ? last.x : solve::AsMinimumOf(residuals, last.x, box);
  return {layout.Leaves(solve::WithNanSlopesUnless(last.converged, minimum, inputs)),
          last.converged, last.steps};
}

}  // namespace tenzr
