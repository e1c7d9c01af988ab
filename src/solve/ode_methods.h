// SPDX-License-Identifier: Apache-2.0
// One step of each method for differential equations.
#pragma once

#include "solve/crossing.h"

namespace tenzr::solve {

// The solution within a step. At the share u of it, with v = 1 - u, y is
// y0 + u (c0 + v (c1 + u (c2 + v c3))).
struct Curve {
  Array At(const Array& u) const;
  // The derivative for u.
  Array RiseAt(const Array& u) const;

  Array y0;
  std::array<Array, 4> c;
  TENZR_FIELDS(y0, c);
};

// A point at which a method has called f, at a share of its step.
struct Sample {
  Array share;
  Point point;
  TENZR_FIELDS(share, point);
};

struct OdeStep {
  Array y, slope;  // At its end.
  Arrays errors;   // Estimates, for each element.
  Curve curve;
  std::vector<Sample> samples;  // In the order of their shares. The last is the end.
  TENZR_FIELDS(y, slope, errors, curve, samples);
};

// A step of size h, with the time at each share of it.
struct Span {
  Array h;
  std::function<Array(const Operand& share)> time;
};

// From y, where f is `slope`. A step of h = 0 is harmless.
using OdeMethod = OdeStep(const Field& f, const Span& span, const Array& y, const Array& slope);

// Dormand and Prince's explicit method of order 5, whose error estimate grows as h^5.
OdeMethod DormandPrince;
// Hairer and Wanner's Rosenbrock method RODAS, of order 4, whose estimate grows as h^4. It is
// L-stable, and needs no iteration: each stage solves one linear system, with the same matrix.
OdeMethod Rodas;

// By how much the curve fails to obey f at the share u, times the step's size.
Array DefectOf(const Field& f, const Span& span, const Curve& curve, const Array& u);

// A stiff component has a large defect for a tiny error. This gives a function that scales a defect
// down to the error that it stands for, by a solve with RODAS's matrix.
std::function<Array(const Array&)> StiffFilter(const Field& f, const Span& span, const Array& y);

}  // namespace tenzr::solve
