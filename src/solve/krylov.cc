// SPDX-License-Identifier: Apache-2.0
// Conjugate gradients and GMRES.

#include "common/precision.h"
#include "solve/linear.h"
#include "tenzr/linalg/linalg.h"

namespace tenzr::solve {
namespace {

constexpr int64_t kRestart = 64;

Array RealInner(const Array& x, const Array& y) { return Real(Sum(Conj(x) * y)); }
Array Norm2(const Array& x) { return Sqrt(RealInner(x, x)); }

// One cycle of GMRES after k steps. The rows of `basis` span the Krylov space, and rows past k are
// zero. `rotation` is the product of the Givens rotations that have turned Arnoldi's Hessenberg
// matrix into `triangle`, so its first column holds the least-squares problem's right-hand side.
struct Cycle {
  Array basis, rotation, triangle, k;
  TENZR_FIELDS(basis, rotation, triangle, k);
};

Cycle Extended(const Cycle& cycle, const VectorMap& apply) {
  const Array& k = cycle.k;
  Array w = apply(cycle.basis[k]);
  Array column = Array::Zeros({cycle.basis.shape().Dim(0)}, w.dtype());
  // The second pass of Gram-Schmidt removes what rounding left in the first.
  for (int pass = 0; pass < 2; ++pass) {
    const Array parts = Matmul(Conj(cycle.basis), w);
    w -= Matmul(parts, cycle.basis);
    column += parts;
  }
  const Array rest = Length(w);
  column = Matmul(cycle.rotation, column);
  const Array radius = Hypot(Abs(column[k]), rest), c = column[k] / radius, s = rest / radius;
  const Array upper = cycle.rotation[k], lower = cycle.rotation[k + 1];
  return {
      cycle.basis.At(k + 1).Set(w / Where(rest > 0, rest, 1)),
      cycle.rotation.At(k).Set(Conj(c) * upper + s * lower).At(k + 1).Set(c * lower - s * upper),
      cycle.triangle.At(k).Set(column.At(k).Set(radius)[Slice{.stop = -1}]), k + 1};
}

}  // namespace

Result<Array> ConjugateGradients(const VectorMap& apply, const VectorMap& precondition,
                                 const Array& b, const Limits& limits) {
  struct State {
    Array x, residual, direction, overlap, steps;
    TENZR_FIELDS(x, residual, direction, overlap, steps);
  };
  const auto goes_on = [&](const State& now) {
    return (Norm2(now.residual) > limits.tolerance) & (now.steps < limits.max_steps);
  };
  const auto step = [&](const State& now) {
    const Array z = precondition(now.residual), overlap = RealInner(now.residual, z);
    const Array direction = z + overlap / now.overlap * now.direction, image = apply(direction);
    const Array distance = overlap / RealInner(direction, image);
    return State{now.x + distance * direction, now.residual - distance * image, direction, overlap,
                 now.steps + 1};
  };
  const Array zero = ZerosLike(b), one = Array::Ones({}, detail::RealOf(b.dtype()));
  const State last = While(goes_on, step, State{zero, b, zero, one, Array(0)});
  // The recurrence drifts from the true residual by rounding, and far if `apply` is not linear.
  const double drift = std::max(10 * limits.tolerance, std::cbrt(Epsilon(b.dtype())));
  return {last.x, (Norm2(last.residual) <= limits.tolerance) & (Norm2(b - apply(last.x)) <= drift),
          last.steps};
}

// The preconditioner stands on the right, so that the residual is the system's own.
Result<Array> RestartedGmres(const VectorMap& apply, const VectorMap& precondition, const Array& b,
                             const Limits& limits) {
  const int64_t n = b.shape().Dim(0), m = std::min(n, kRestart);
  struct State {
    Array x, residual, steps;
    TENZR_FIELDS(x, residual, steps);
  };
  const auto goes_on = [&](const State& now) {
    return (Norm2(now.residual) > limits.tolerance) & (now.steps < limits.max_steps);
  };
  const auto restart = [&](const State& now) {
    const Array length = Norm2(now.residual);
    const auto can_gain = [&](const Cycle& cycle) {
      return (cycle.k < m) & (now.steps + cycle.k < limits.max_steps) &
             (length * Abs(cycle.rotation(cycle.k, 0)) > limits.tolerance);
    };
    const auto extend = [&](const Cycle& cycle) {
      return Extended(cycle, [&](const Array& v) { return apply(precondition(v)); });
    };
    const Cycle cycle =
        While(can_gain, extend,
              Cycle{Array::Zeros({m + 1, n}, b.dtype()).At(0).Set(now.residual / length),
                    Array::Eye(m + 1, b.dtype()), Array::Eye(m, b.dtype()), Array(0)});
    const Array side = Where(Array::Arange(m) < cycle.k, cycle.rotation(Slice{.stop = m}, 0), 0);
    const Array weights =
        linalg::SolveTriangular(cycle.triangle, length * side, {.lower = true, .transpose = true});
    const Array x = now.x + precondition(Matmul(weights, cycle.basis[Slice{.stop = m}]));
    return State{x, b - apply(x), now.steps + cycle.k};
  };
  const State last = While(goes_on, restart, State{ZerosLike(b), b, Array(0)});
  return {last.x, Norm2(last.residual) <= limits.tolerance, last.steps};
}

}  // namespace tenzr::solve
