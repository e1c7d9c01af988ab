// SPDX-License-Identifier: Apache-2.0
// The second-order model of a sum of squares, by which a fit is finished and judged.
//
// The Hessian is J^T J + S, where S sums each residual times its own Hessian. J^T J alone cannot
// tell a saddle from a minimum, nor a minimum at which J is singular from a slope that goes on. And
// to form it would square the condition number. So J, with columns of length 1, is decomposed as
// U diag(s) V^T, and the Hessian is written in the basis V, scaled to have a diagonal near 1.
#pragma once

#include "solve/model.h"

namespace tenzr::solve {

struct Curvature {
  // With the unknowns held fixed that a bound, or a lack of digits, keeps from going downhill.
  static Curvature Of(const Model& model);

  // Newton's step, turned downhill where the curvature is negative. The second leaves out the
  // directions in which the slope is within the tolerance or the rounding error.
  Array step, clear_step;
  Array decrement;    // The length of the second, by its effect on the residuals.
  Array linear_step;  // That of Gauss and Newton, which leaves S out.
  Array is_held;
  // Whether the slope vanishes in every direction: to the tolerance, and to its square root.
  Array is_level, is_nearly_level;
  // False if the residuals differ so much in size that rounding has hidden a direction, or if an
  // unknown is held that would go downhill by leaving its bound.
  Array is_trusted;
  // As columns, the directions in which the model cannot vouch for a minimum, most negatively
  // curved first. The other columns are 0.
  Array doubtful;
  Array is_saddle;  // Whether some curvature is clearly negative.
  Array is_idle;    // Of each unknown: whether it has no slope and no curvature.
  TENZR_FIELDS(step, clear_step, decrement, linear_step, is_held, is_level, is_nearly_level,
               is_trusted, doubtful, is_saddle, is_idle);
};

}  // namespace tenzr::solve
