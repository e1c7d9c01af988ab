// SPDX-License-Identifier: Apache-2.0
// Conjugate gradients and GMRES.

#include "solve/linear.h"
#include "tenzr/linalg/linalg.h"

namespace tenzr::solve {
namespace {

constexpr int64_t kRestart = 64;

Array RealInner(const Replicas& all, const Array& x, const Array& y) {
  return all.Sum(Real(Conj(x) * y));
}

// An estimate, with its true residual and that residual's length.
struct Approximation {
  Array x, residual, length, steps;
  TENZR_FIELDS(x, residual, length, steps);
};

// Restarts from the true residual until that is small enough, or until a restart fails to bring it
// below `enough` of what it was. `correct` gives a change of x, and the new count of steps.
Result<Array> Restarted(
    const LinearSystem& system, const Array& b, double enough,
    const std::function<std::pair<Array, Array>(const Approximation&)>& correct) {
  const Limits& limits = system.limits;
  const auto at = [&](const Array& x, const Array& residual, const Array& steps) {
    return Approximation{x, residual, Sqrt(RealInner(system.replicas, residual, residual)), steps};
  };
  using State = std::pair<Approximation, Array>;  // With whether the last restart gained enough.
  const auto goes_on = [&](const State& now) {
    return now.second & (now.first.length > limits.tolerance) &
           (now.first.steps < limits.max_steps);
  };
  const auto restart = [&](const State& now) {
    const auto [change, steps] = correct(now.first);
    const Array x = now.first.x + change;
    const Approximation next = at(x, b - system.apply(x), steps);
    return State{next, next.length < enough * now.first.length};
  };
  const Approximation last =
      While(goes_on, restart, State{at(ZerosLike(b), b, Array(0)), Array(true)}).first;
  return {last.x, last.length <= limits.tolerance, last.steps};
}

// One cycle of GMRES after k steps. The rows of `basis` span the Krylov space, and rows past k are
// zero. `rotation` is the product of the Givens rotations that have turned Arnoldi's Hessenberg
// matrix into `triangle`, so its first column holds the least-squares problem's right-hand side.
struct Cycle {
  Array basis, rotation, triangle, k;
  TENZR_FIELDS(basis, rotation, triangle, k);
};

Cycle Extended(const Cycle& cycle, const LinearSystem& system) {
  const Array& k = cycle.k;
  Array w = system.apply(system.preconditioner(cycle.basis[k]));
  Array column = Array::Zeros({cycle.basis.shape().Dim(0)}, w.dtype());
  // The second pass of Gram-Schmidt removes what rounding left in the first.
  for (int pass = 0; pass < 2; ++pass) {
    const Array parts = system.replicas.Added(Matmul(Conj(cycle.basis), w));
    w -= Matmul(parts, cycle.basis);
    column += parts;
  }
  const Array rest = system.replicas.Length(w);
  column = Matmul(cycle.rotation, column);
  const Array radius = Hypot(Abs(column[k]), rest), c = column[k] / radius, s = rest / radius;
  const Array upper = cycle.rotation[k], lower = cycle.rotation[k + 1];
  return {
      cycle.basis.At(k + 1).Set(w / PositiveOrOne(rest)),
      cycle.rotation.At(k).Set(Conj(c) * upper + s * lower).At(k + 1).Set(c * lower - s * upper),
      cycle.triangle.At(k).Set(column.At(k).Set(radius)[Slice{.stop = -1}]), k + 1};
}

}  // namespace

// The recurrence's residual drifts from the true one by rounding, so it only says when to look.
Result<Array> ConjugateGradients(const LinearSystem& system, const Array& b) {
  struct State {
    Array x, residual, direction, overlap, steps;
    TENZR_FIELDS(x, residual, direction, overlap, steps);
  };
  const auto inner = std::bind_front(RealInner, system.replicas);
  const auto step = [&](const State& now) {
    const Array z = system.preconditioner(now.residual), overlap = inner(now.residual, z);
    const Array direction = z + overlap / now.overlap * now.direction;
    const Array image = system.apply(direction), distance = overlap / inner(direction, image);
    return State{now.x + distance * direction, now.residual - distance * image, direction, overlap,
                 now.steps + 1};
  };
  return Restarted(system, b, 0.5, [&](const Approximation& start) {
    const Array goal = Minimum(start.length / 4, system.limits.tolerance), zero = ZerosLike(b);
    const auto goes_on = [&](const State& now) {
      return (Sqrt(inner(now.residual, now.residual)) > goal) &
             (now.steps < system.limits.max_steps);
    };
    const State last =
        While(goes_on, step, State{zero, start.residual, zero, OnesLike(goal), start.steps});
    return std::pair{last.x, last.steps};
  });
}

// The preconditioner stands on the right, so that the residual is the system's own.
Result<Array> RestartedGmres(const LinearSystem& system, const Array& b) {
  const int64_t n = b.shape().Dim(0), m = std::min(n * system.replicas.size(), kRestart);
  return Restarted(system, b, INFINITY, [&](const Approximation& now) {
    const auto can_gain = [&](const Cycle& cycle) {
      return (cycle.k < m) & (now.steps + cycle.k < system.limits.max_steps) &
             (now.length * Abs(cycle.rotation(cycle.k, 0)) > system.limits.tolerance);
    };
    const Cycle cycle = While(
        can_gain, [&](const Cycle& so_far) { return Extended(so_far, system); },
        Cycle{Array::Zeros({m + 1, n}, b.dtype()).At(0).Set(now.residual / now.length),
              Array::Eye(m + 1, b.dtype()), Array::Eye(m, b.dtype()), Array(0)});
    const Array side = Where(Array::Arange(m) < cycle.k, cycle.rotation(Slice{.stop = m}, 0), 0);
    const Array weights = linalg::SolveTriangular(cycle.triangle, now.length * side,
                                                  {.lower = true, .transpose = true});
    return std::pair{system.preconditioner(Matmul(weights, cycle.basis[Slice{.stop = m}])),
                     now.steps + cycle.k};
  });
}

}  // namespace tenzr::solve
