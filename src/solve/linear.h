// SPDX-License-Identifier: Apache-2.0
// Linear systems that are known only by what their matrix does to a vector.
#pragma once

#include "solve/problem.h"

namespace tenzr::solve {

struct LinearSystem {
  // A linear function of b, with derivatives of any order in both modes.
  Result<Array> Solve(const Array& b) const;
  // The same, giving NaN if it fails.
  Array SolveOrNan(const Array& b) const;

  bool is_cg;
  Closure apply, preconditioner;
  Limits limits;
  Replicas replicas;
};

// krylov.cc: the iterations themselves, from zero. `b` has length 1, or is 0. They converge only if
// the true residual b - apply(x) is within the tolerance.
Result<Array> ConjugateGradients(const LinearSystem& system, const Array& b);
Result<Array> RestartedGmres(const LinearSystem& system, const Array& b);

Closure NoPreconditioner(const ArrayType& vector);
inline int64_t UsualLinearSteps(int64_t unknowns) { return 10 * unknowns + 20; }

}  // namespace tenzr::solve
