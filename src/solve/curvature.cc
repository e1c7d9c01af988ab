// SPDX-License-Identifier: Apache-2.0
// Newton's step for a fit, and the test of stationarity.

#include "solve/curvature.h"

#include "tenzr/linalg/linalg.h"
#include "tenzr/transforms/jacobian.h"

namespace tenzr::solve {
namespace {

// S, over the squared length of the residuals. A residual within its rounding error is left out:
// times a large weight, that error would pass for curvature.
Array SecondOrderTerm(const Model& model) {
  // Forward mode twice compiles fastest, above all through a loop, but takes n^2 passes.
  constexpr int64_t kMostForwardWork = 1 << 18;
  const Array& x = model.now.x;
  const int64_t n = x.shape().Dim(0);
  const Array weights =
      Where(Abs(model.residuals) > model.rounding, model.residuals, 0) / model.unit;
  const auto weighted = [&](const Arrays& at) {
    const auto sum = [&](const Array& point) { return Sum(weights * model.search.f(point)); };
    const bool is_small = n <= 16 && n * n * weights.shape().Dim(0) <= kMostForwardWork;
    return is_small ? JacFwd(JacFwd(sum))(at[0]) : Hessian(sum)(at[0]);
  };
  std::optional<Closure> hessian;
  try {
    hessian = Closure::Of(weighted, {x.type()});
  } catch (const Error&) {
    // An op has no second derivative. Every direction in which J is singular is still tried.
    return Array::Zeros({n, n}, x.dtype());
  }
  return FiniteOrZero((*hessian)(x) / model.unit);
}

Array WithRowsUpTo(const Array& matrix, int64_t rows) {
  return Pad(matrix, {{0, std::max<int64_t>(rows - matrix.shape().Dim(0), 0)}, {0, 0}});
}

// The rank of a matrix whose rows all count alike.
Array RankWithEqualRows(const Array& matrix, double epsilon) {
  const Array rows = matrix / ExpandDims(PositiveOrOne(Length(matrix, 1)), 1);
  const Array values = linalg::Svdvals(rows / PositiveOrOne(Length(rows, 0)));
  return Sum(values > 100 * epsilon * values[0]);
}

// Scales that bring no element of a symmetric matrix far above 1, given the roots of its diagonal.
Array ScalesOf(const Array& matrix, const Array& roots) {
  const Array sizes = Abs(matrix);
  return PositiveOrOne(Maximum(roots, Max(sizes / PositiveOrOne(Maximum(roots, Sqrt(sizes))), 1)));
}

Curvature Holding(const Model& model, const Array& second, const Array& is_held) {
  const Array& x = model.now.x;
  const double epsilon = model.epsilon, tolerance = model.search.limits.tolerance;
  const int64_t m = model.residuals.shape().Dim(0), n = x.shape().Dim(0);
  const Array r = model.residuals / model.unit, rounding = model.rounding / model.unit;
  const Array sizes = Hypot(model.columns / model.unit, Sqrt(Abs(Diagonal(second))));
  const Array units = PositiveOrOne(sizes), is_free = !is_held;
  const Array jacobian = Where(is_free, model.jacobian / model.unit / units, 0);
  const Array scaled =
      Where(is_free & ExpandDims(is_free, 1), second / units / ExpandDims(units, 1), 0);

  const linalg::SvdResult svd = linalg::Svd(WithRowsUpTo(jacobian, n), {.full_matrices = false});
  const Array u = svd.u[Slice{.stop = m}], s = Where(svd.s > 8 * epsilon * svd.s[0], svd.s, 0);
  const Array bend = Matmul(svd.vh, Matmul(scaled, Transpose(svd.vh)));
  const Array own_bend = Abs(Diagonal(bend)), scales = ScalesOf(bend, Hypot(s, Sqrt(own_bend)));
  const linalg::EighResult eigen =
      linalg::Eigh(Diag(Square(s / scales)) + bend / scales / ExpandDims(scales, 1));
  const Array& curvatures = eigen.eigenvalues;
  const Array directions =
      Where(ExpandDims(is_free, 1), Matmul(Transpose(svd.vh) / scales, eigen.eigenvectors), 0);
  const auto step_for = [&](const Array& parts) {
    const Array slopes = Matmul(parts * s / scales, eigen.eigenvectors);
    const Array step = Matmul(directions, slopes / Maximum(Abs(curvatures), 100 * epsilon));
    return Where(sizes > 0, -step / units, 0);
  };

  // A slope is a sum over the residuals, and vanishes if its terms cancel to within `share`. Where
  // they do not, as for x^2 + 1, curvature may still leave no step that x could take. The unknowns
  // are tried one by one too, since V may mix those of large and of small residuals.
  const auto clear_slopes = [&](const Array& basis, double share) {
    const Array slopes = Matmul(r, basis);
    return Where(Abs(slopes) <= Matmul(rounding + share * Abs(r), Abs(basis)), 0, slopes);
  };
  const auto is_nothing = [&](const Array& step) {
    constexpr double kCountsAsZero = 1e-30;
    return Abs(step) <= 2 * epsilon * Abs(x) + kCountsAsZero * model.now.peak;
  };
  const Array step = step_for(Matmul(r, u));
  const auto is_level = [&](double share) {
    return All(is_nothing(step_for(clear_slopes(u, share))) &
               (is_nothing(step) | (clear_slopes(jacobian, share) == 0)));
  };
  const double share = std::max(tolerance, 4 * epsilon);
  const Array clear = clear_slopes(u, share);

  const Array rank = Sum((s > 0) | (own_bend > std::sqrt(epsilon)));
  const Array seen = Length(ExpandDims(s / scales, 1) * eigen.eigenvectors, 0);
  const Array is_doubtful = (curvatures < 0.1) | (seen < 0.1);
  return {.step = step,
          .clear_step = step_for(clear),
          .decrement = Length(clear * s / scales * model.unit),
          .linear_step = -Matmul(Where(s > 0, Matmul(r, u) / s, 0), svd.vh) / units,
          .is_held = is_held,
          .is_level = is_level(share),
          .is_nearly_level = is_level(std::sqrt(share)),
          .is_trusted = RankWithEqualRows(jacobian, epsilon) <= rank,
          .doubtful = Where(is_doubtful, directions / ExpandDims(units, 1), 0),
          .is_saddle = Any(curvatures < -std::cbrt(epsilon) * Square(Length(directions, 0))),
          .is_idle = is_free & (sizes == 0) & All(second == 0, 1)};
}

}  // namespace

// An unknown on a bound is held if its slope clearly points outward. Where rounding hides the sign
// of the slope, or the others pull it outward, Newton's step shows that, and it is held in turn. So
// is one whose step is too short for its digits, since the others' steps count on it to move.
Curvature Curvature::Of(const Model& model) {
  const Box& box = model.search.box;
  const Array& x = model.now.x;
  const Array second = SecondOrderTerm(model), no(false), zeros = ZerosLike(x);
  const Array direction = model.residuals / model.unit, slopes = -Matmul(direction, model.jacobian);
  const auto clear_beyond = [&](double share) {
    const Array noise =
        Matmul(model.rounding / model.unit + share * Abs(direction), Abs(model.jacobian));
    return Where(Abs(slopes) > noise, slopes, 0);
  };
  using State = std::pair<Curvature, Array>;  // With the unknowns to hold next.
  const auto hold_more = [&](const State& last) {
    Curvature next = Holding(model, second, last.second);
    // What is held for its digits may still be part of a saddle.
    const Array keeps = last.first.is_trusted & !Any(box.Blocks(x, last.first.step));
    next.doubtful = Where(keeps, last.first.doubtful, next.doubtful);
    next.is_saddle = next.is_saddle | (keeps & last.first.is_saddle);
    const Array blocked = box.Blocks(x, next.step);
    // The curvature of a heavy residual may shorten a step for a while, so both steps must be so.
    const Array is_coarse = (x + next.step == x) &
                            (Abs(next.linear_step) <= 100 * model.epsilon * Abs(x)) &
                            (next.step != 0) & next.is_trusted & !(next.is_level | Any(blocked));
    return State{next, next.is_held | blocked | is_coarse};
  };
  const Array is_held = box.Blocks(x, clear_beyond(0));
  const Curvature none = {zeros, zeros, Sum(zeros),        zeros, !is_held, no,
                          no,    no,    ZerosLike(second), no,    is_held};
  const auto has_more = [](const State& last) { return Any(last.first.is_held != last.second); };
  Curvature result = While(has_more, hold_more, State{none, is_held}).first;
  const Array downhill = clear_beyond(std::sqrt(model.search.limits.tolerance));
  result.is_trusted = result.is_trusted &
                      !Any(result.is_held & box.Blocks(x, -downhill) & !box.Blocks(x, downhill));
  return result;
}

}  // namespace tenzr::solve
