// SPDX-License-Identifier: Apache-2.0
// The linear model, the step of Levenberg and Marquardt, and the stopping tests.

#include "solve/model.h"

#include "tenzr/linalg/linalg.h"

namespace tenzr::solve {
namespace {

// With much less, a first step can leap to where the residuals no longer depend on the unknowns.
constexpr double kFirstDamping = 0.1;

// A bound often marks the edge of f's domain, as 0 does for Sqrt, and the slope there is infinite.
// The slope from just inside shows as well whether to stay.
Array FiniteOnBounds(const Search& search, const Estimate& now, const Array& jacobian) {
  const auto from_inside = [&] {
    const Array nudge = Epsilon(now.x.dtype()) * PositiveOrOne(now.peak);
    const Array inward =
        Where(now.x <= search.box.lower, nudge, Where(now.x >= search.box.upper, -nudge, 0));
    return WithJacobian(search.f, search.box.Clipped(now.x + inward)).second;
  };
  return Cond(All(IsFinite(jacobian)), [&] { return jacobian; }, from_inside);
}

}  // namespace

Array Box::Blocks(const Array& x, const Array& direction) const {
  if (empty()) return Array::Zeros(x.shape(), DType::kBool);
  return ((x <= lower) & (direction < 0)) | ((x >= upper) & (direction > 0));
}

Search::Search(const Closure& function, const Array& guess, Box bounds, const Limits& given)
    : f(function.Frozen()),
      box(std::move(bounds)),
      limits(given),
      start(box.Clipped(StopGradient(guess))),
      first_residuals(f(start)) {}

Estimate FirstEstimate(const Search& search) {
  const Array& x = search.start;
  const Array no(false), zeros = ZerosLike(x), one = Array::Ones({}, x.dtype());
  const Array has_no_room = search.box.empty() ? no : !All(search.box.lower <= search.box.upper);
  return {x,  zeros,    Abs(x),      zeros, kFirstDamping * one, INFINITY * one,
          no, Array(0), has_no_room, no};
}

Estimate Iterated(const Search& search, const Estimate& first,
                  const std::function<Estimate(const Estimate&)>& step) {
  const auto goes_on = [&](const Estimate& now) {
    return (!now.is_done) & (now.steps < search.limits.max_steps);
  };
  return While(goes_on, step, first);
}

Model::Model(const Search& whole, const Estimate& estimate)
    : search(whole), now(estimate), epsilon(Epsilon(now.x.dtype())) {
  // A solver within f takes other steps under a derivative. Trial points get plain calls, so the
  // residuals that they are compared with must come from one too.
  residuals = search.f(now.x);
  jacobian = WithJacobian(search.f, now.x).second;
  if (!search.box.empty()) jacobian = FiniteOnBounds(search, now, jacobian);
  columns = Length(jacobian, 0);
  scale = Maximum(now.scale, columns);
  rounding = RoundingAt(now.x);
  unit = PositiveOrOne(Length(residuals));
  is_rounding = All(Abs(residuals) <= rounding);
  is_suspect =
      (now.is_drifting & All(residuals == 0)) | !(All(IsFinite(now.x)) & All(IsFinite(residuals)));
}

Array Model::RoundingAt(const Array& point) const {
  return FiniteOrZero(Matmul(Abs(jacobian), 2 * epsilon * Abs(point)));
}

Array Model::FallTo(const Array& others) const {
  return Sum((residuals - others) / unit * ((residuals + others) / unit));
}

Array Model::IsLeap(const Array& step) const {
  const Array size = Length(scale * now.x);
  return (size > 0) & (Length(scale * step) > kLeap * size);
}

// All is in units in which the residuals have length 1.
std::pair<Trial, Array> Model::DampedStep() const {
  constexpr double kEnoughGain = 1e-4;  // The share of the promised fall that a step must bring.
  const Array units = PositiveOrOne(scale), direction = residuals / unit;
  const Array is_held = search.box.Blocks(now.x, -Matmul(direction, jacobian));
  const Array scaled = Where(is_held, 0, jacobian / units), gradient = Matmul(direction, scaled);
  const Array normal = Matmul(Transpose(scaled), scaled);
  const Array identity = Array::Eye(normal.shape().Dim(0), normal.dtype());
  struct State {
    Trial trial;
    Array damping, is_unseen;
    TENZR_FIELDS(trial, damping, is_unseen);
  };
  const auto try_again = [&](const State& last) {
    const Array lower = linalg::Cholesky(normal + last.damping * identity, {.symmetrize = false});
    const Array wanted = -linalg::CholeskySolve(lower, gradient);
    const Array x = search.box.Clipped(now.x + wanted * unit / units), step = x - now.x;
    const Array change = Matmul(scaled, step * units / unit);
    const Array promised = -Sum(change * (2 * direction + change));
    const Array fall = FallTo(search.f(x)), gain = fall / promised;
    const Array is_accepted =
        (promised > 0) & Where(IsLeap(step), Abs(gain - 1) < 1e-3, gain > kEnoughGain);
    const Array factor = Where(is_accepted, Maximum(1 - Pow(2 * gain - 1, 3), 0.1), 4);
    const Array is_unseen =
        (-Sum(wanted * gradient) <= epsilon) | All(step == 0) | (last.damping > 1 / epsilon);
    return State{
        {x, fall, is_accepted}, Maximum(last.damping * factor, epsilon * epsilon), is_unseen};
  };
  const auto goes_on = [](const State& last) { return !(last.trial.is_accepted | last.is_unseen); };
  const Trial none = {now.x, ZerosLike(unit), Array(false)};
  const State last =
      While(goes_on, try_again, State{none, now.damping, is_rounding | !All(IsFinite(gradient))});
  const Array& is_accepted = last.trial.is_accepted;
  return {Choose(is_accepted, last.trial, none),
          Where(is_accepted, last.damping, Minimum(now.damping, kFirstDamping))};
}

Trial Model::Snapped() const {
  const Array x =
      search.box.Clipped(Where(Abs(now.x) <= search.limits.tolerance * now.peak, 0, now.x));
  const Array is_root = Cond(
      Any(x != now.x), [&] { return All(Abs(search.f(x)) <= RoundingAt(x)); },
      [] { return Array(false); });
  return {x, OnesLike(unit), is_root};
}

Array Model::IsSettled(const Array& step) const {
  return All(Abs(step) <= search.limits.tolerance * Minimum(Abs(now.x), now.travel));
}

// An unknown whose solution is 0 has no size of its own, so the step is judged by what it does to
// each residual.
Array Model::IsWithinNoise(const Array& step) const {
  const Array allowed = search.limits.tolerance * Abs(now.x) + 100 * epsilon * now.peak;
  return All(Matmul(Abs(jacobian), Abs(step) - allowed) <= 0);
}

Model::Survey Model::Surveyed(const Array& step, int distances) const {
  constexpr double kStretch = 16;
  const Array ulps = 64 * epsilon * now.x * Irregular(now.x.shape().Dim(0), now.x.dtype());
  const Array nearest = Where(kStretch * Abs(step) > Abs(ulps), kStretch * step, ulps);
  struct Sight {
    Array is_resolved, misfit;
    TENZR_FIELDS(is_resolved, misfit);
  };
  const auto look = [&](const Sight& other_side, const Array& stretch) {
    const Array x = search.box.Clipped(now.x + stretch * nearest);
    const Array change = search.f(x) - residuals, promised = Matmul(jacobian, x - now.x);
    // A side on which f is not defined says nothing.
    const Array misfit = Where(IsNan(change), 0, Abs((change - promised) / stretch));
    return std::pair{Sight{other_side.is_resolved & !(Abs(change) < Abs(promised) / 2),
                           Maximum(other_side.misfit, misfit)},
                     IsNan(change)};
  };
  const Array change = Abs(Matmul(jacobian, nearest)), reach = Matmul(Abs(jacobian), Abs(nearest));
  const Array yes = Array::Ones(residuals.shape(), DType::kBool);
  using State = std::pair<Sight, Array>;  // With the next distance.
  const auto goes_on = [&](const State& best) {
    return (best.second < std::pow(kStretch, distances)) &
           !All(best.first.is_resolved & (best.first.misfit <= change / 4));
  };
  const auto look_further = [&](const State& best) {
    const auto [sight, is_undefined] =
        Scan(look, Sight{yes, ZerosLike(residuals)}, Stack({best.second, -best.second}));
    const Array is_blind = All(is_undefined, 0);
    return State{{best.first.is_resolved | (sight.is_resolved & !is_blind),
                  Minimum(best.first.misfit, Where(is_blind, INFINITY, sight.misfit))},
                 best.second * kStretch};
  };
  // A residual that is 0, or far above what these distances could change, owes nothing to rounding.
  const Sight first = {(residuals == 0) | (Abs(residuals) > reach), FullLike(residuals, INFINITY)};
  const State start = {first, OnesLike(unit)};
  const Sight best =
      (distances == 1 ? look_further(start) : While(goes_on, look_further, start)).first;
  return {All(best.is_resolved), best.misfit, change, reach};
}

Estimate Model::MovedTo(const Array& point) const {
  Estimate next = now;
  next.x = point;
  next.scale = scale;
  next.peak = Maximum(now.peak, Abs(point));
  next.travel = Maximum(now.travel, Abs(point - search.start));
  // Along an asymptote the steps may all be equal, and so an ever smaller share of the way.
  const Array share = Minimum(1e-2, 0.5 / Astype(now.steps + 1, point.dtype()));
  next.is_drifting = All(Abs(residuals) <= kVanished * epsilon * Abs(search.first_residuals)) &
                     (Length(scale * (point - now.x)) > share * Length(scale * next.travel));
  next.steps += 1;
  return next;
}

}  // namespace tenzr::solve
