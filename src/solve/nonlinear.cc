// SPDX-License-Identifier: Apache-2.0
// Newton's method with a line search, and the method of Levenberg and Marquardt.

#include "common/precision.h"
#include "solve/implicit.h"
#include "tenzr/linalg/linalg.h"

namespace tenzr::solve {
namespace {

// A step must bring this share of the fall that the linear model promises.
constexpr double kEnoughFall = 1e-4;
// Where Newton's step must be cut to less than this, its direction is poor, and it is damped.
constexpr double kShortestNewtonStep = 1.0 / 16;
// With much less, a first step can leap to where the residuals no longer depend on the unknowns.
constexpr double kFirstDamping = 0.1;

struct Estimate {
  Array x;
  Array scale;    // Of each unknown: the greatest length that its column of the Jacobian has had.
  Array damping;  // Marquardt's lambda.
  Array steps, is_done, converged;
  TENZR_FIELDS(x, scale, damping, steps, is_done, converged);
};

// The linear model of the residuals at one point.
class Model {
 public:
  Model(const Closure& f, const Estimate& now, double tolerance)
      : f_(f), now_(now), tolerance_(tolerance), epsilon_(Epsilon(now.x.dtype())) {
    std::tie(residuals, jacobian) = WithJacobian(f, now.x);
    length = Length(residuals);
    columns = Length(jacobian, 0);
    scale = Maximum(now.scale, columns);
  }

  // The most that rounding the unknowns can do to each residual.
  Array Rounding() const { return 100 * epsilon_ * Matmul(Abs(jacobian), Abs(now_.x)); }

  struct Trial {
    Array step, damping, is_accepted, is_tiny;
    Array halves = Array(false);  // Whether it brings the sum of squares below half.
    TENZR_FIELDS(step, damping, is_accepted, is_tiny, halves);
  };

  // Minimises |r + J s|^2 + damping |scale s|^2, with more damping until the residuals fall, or the
  // step is too small to matter. All is in units in which the residuals have length 1.
  Trial DampedStep() const {
    const Array units = Where(scale > 0, scale, 1), scaled = jacobian / units;
    const Array normal = Matmul(Transpose(scaled), scaled);
    const Array gradient = Matmul(residuals / length, scaled);
    const Array identity = Array::Eye(normal.shape().Dim(0), normal.dtype());
    // Each unknown is held to its own size, or if that is 0, to the others' or to 1.
    const Array sizes = units * Abs(now_.x);
    const Array reach = tolerance_ * (sizes + Minimum(Length(sizes), units)) / length;
    const auto try_again = [&](const Trial& last) {
      const Array lower = linalg::Cholesky(normal + last.damping * identity, {.symmetrize = false});
      const Array unit_step = -linalg::CholeskySolve(lower, gradient);
      const Array step = unit_step * length / units;
      const Array promised = Sum(unit_step * (last.damping * unit_step - gradient));
      const Array fall = 1 - Square(Length(f_(now_.x + step)) / length), gain = fall / promised;
      // Near a minimum the fall is lost in rounding, though the step still gains digits.
      const Array is_unseen = (promised < 100 * epsilon_) & (fall > -1000 * epsilon_);
      const Array is_accepted = (gain > kEnoughFall) | is_unseen;
      const Array eased = Maximum(1 - Pow(2 * gain - 1, 3), 0.1);
      const Array factor = Where(is_unseen, 2, Where(is_accepted, eased, 4));
      return Trial{step, Maximum(last.damping * factor, epsilon_ * epsilon_), is_accepted,
                   All(Abs(unit_step) <= reach) | (last.damping > 1 / epsilon_), fall > 0.5};
    };
    const auto goes_on = [](const Trial& trial) { return !(trial.is_accepted | trial.is_tiny); };
    const Array is_hopeless = !All(IsFinite(gradient));
    const Trial last = While(goes_on, try_again,
                             Trial{ZerosLike(now_.x), now_.damping, Array(false), is_hopeless});
    return {Where(last.is_accepted, last.step, 0), last.damping, last.is_accepted, last.is_tiny,
            last.halves};
  }

  // The largest of 1, 1/2, 1/4, ... of the step that brings enough of a fall, or else too little.
  Array ShareOf(const Array& step) const {
    const auto is_too_far = [&](const Array& share) {
      return (share >= kShortestNewtonStep) &
             !(Length(f_(now_.x + share * step)) <= (1 - kEnoughFall * share) * length);
    };
    return While(is_too_far, [](const Array& share) { return share / 2; }, OnesLike(length));
  }

  Array residuals, jacobian, length, columns, scale;

 private:
  const Closure& f_;
  const Estimate& now_;
  double tolerance_, epsilon_;
};

// A small residual alone could be that of a flat function, and a small step that of a steep one. So
// a root needs both, unless no step can gain any more and the residual is under `small`, which is
// relative to the first one.
Estimate NewtonStep(const Closure& f, const Estimate& now, double tolerance, const Array& small) {
  const Model model(f, now, tolerance);
  const Array newton = -linalg::Solve(model.jacobian, model.residuals);
  const Array rounding = model.Rounding();
  const Array excess = Max(Abs(model.residuals) - Where(IsFinite(rounding), rounding, 0));
  const Array is_settled = All(Abs(newton) <= tolerance * (1 + Abs(now.x)));
  const Array share = model.ShareOf(newton), falls = share >= kShortestNewtonStep;
  const Array converged =
      ((excess <= tolerance) & is_settled) | ((excess <= small) & !falls) | (model.length == 0);
  const auto along_line = [&] {
    return Model::Trial{Where(falls & IsFinite(newton), share * newton, 0), now.damping, falls,
                        Array(false)};
  };
  const Model::Trial trial =
      Cond(falls | converged, along_line, [&] { return model.DampedStep(); });
  return {now.x + trial.step,        model.scale, trial.damping, now.steps + 1,
          converged | trial.is_tiny, converged};
}

// Steps also become tiny at a wall of NaN. At a minimum, the residuals are square to the Jacobian's
// columns, or are small and have stopped falling.
Estimate MarquardtStep(const Closure& f, const Estimate& now, double tolerance,
                       const Array& small) {
  const Model model(f, now, tolerance);
  const Model::Trial trial = model.DampedStep();
  const Array slopes = Abs(Matmul(model.residuals, model.jacobian));
  const Array noise = Length(model.Rounding()) + 10 * tolerance * Length(model.columns * now.x);
  const double angle = std::cbrt(std::max(tolerance, Epsilon(now.x.dtype())));
  const Array is_level = All(slopes <= model.scale * (angle * model.length + noise));
  const Array converged =
      ((model.length <= small) & ((!trial.halves) | (model.length <= tolerance * small))) |
      (trial.is_tiny & is_level & IsFinite(model.length + noise));
  return {now.x + trial.step,        model.scale, trial.damping, now.steps + 1,
          converged | trial.is_tiny, converged};
}

Estimate Iterated(const std::function<Estimate(const Estimate&)>& step, const Array& guess,
                  const Limits& limits) {
  const Estimate first = {guess,    ZerosLike(guess), Array::Full({}, kFirstDamping, guess.dtype()),
                          Array(0), Array(false),     Array(false)};
  return While([&](const Estimate& now) { return (!now.is_done) & (now.steps < limits.max_steps); },
               step, first);
}

detail::FlatResult AsResult(const Layout& layout, const Closure& equations, const Estimate& last) {
  const Array root = AsRootOf(equations, last.x, Jacobian::kDense);
  return {layout.Leaves(WithNanSlopesUnless(last.converged, root, equations.captured)),
          last.converged, last.steps};
}

}  // namespace
}  // namespace tenzr::solve

namespace tenzr {

detail::FlatResult detail::RootFlat(const FlatFn& f, const Arrays& guess,
                                    const solve::Options& options) {
  const solve::Layout layout("Root", guess);
  const solve::Limits limits("Root", options, layout.type().dtype, 200);
  const auto equations = solve::Closure::Of(f, layout), frozen = equations.Frozen();
  ExpectSquare("Root", equations, layout);
  const Array start = StopGradient(layout.Vector(guess));
  const Array small = limits.tolerance * Minimum(solve::Length(frozen(start)), 1);
  const auto step = [&](const solve::Estimate& now) {
    return NewtonStep(frozen, now, limits.tolerance, small);
  };
  return AsResult(layout, equations, solve::Iterated(step, start, limits));
}

// The minimum is a root of the gradient.
detail::FlatResult detail::LeastSquaresFlat(const FlatFn& f, const Arrays& guess,
                                            const solve::Options& options) {
  const solve::Layout layout("LeastSquares", guess);
  const solve::Limits limits("LeastSquares", options, layout.type().dtype, 1000);
  const auto residuals = solve::Closure::Of(f, layout), frozen = residuals.Frozen();
  const Array start = StopGradient(layout.Vector(guess)), first = frozen(start);
  if (first.shape().Dim(0) == 0) Fail("LeastSquares: the residuals have no elements");
  const Array small = limits.tolerance * Minimum(solve::Length(first), 1);
  const auto step = [&](const solve::Estimate& now) {
    return MarquardtStep(frozen, now, limits.tolerance, small);
  };
  const auto cost = [&](const Array& x) { return Sum(Square(residuals(x))) / 2; };
  return AsResult(layout, solve::GradientOf(cost, layout.type()),
                  solve::Iterated(step, start, limits));
}

}  // namespace tenzr
