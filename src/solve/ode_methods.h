// SPDX-License-Identifier: Apache-2.0
// One step of each method for differential equations.
#pragma once

#include "solve/problem.h"

namespace tenzr::solve {

struct OdeStep {
  Array y, slope;  // At its end.
  Array error;     // An estimate, for each element.
  // At the share u of the step, with v = 1 - u, y is y0 + u (c0 + v (c1 + u (c2 + v c3))).
  std::array<Array, 4> curve;
  TENZR_FIELDS(y, slope, error, curve);
};

// From y at time t, where f(t, y) is `slope`, to time t + h. A step of h = 0 is harmless.
using OdeMethod = OdeStep(const Closure& f, const Array& t, const Array& y, const Array& slope,
                          const Array& h);

// Dormand and Prince's explicit method of order 5, whose error estimate grows as h^5.
OdeMethod DormandPrince;
// Hairer and Wanner's Rosenbrock method RODAS, of order 4, whose estimate grows as h^4. It is
// L-stable, and needs no iteration: each stage solves one linear system, with the same matrix.
OdeMethod Rodas;

}  // namespace tenzr::solve
