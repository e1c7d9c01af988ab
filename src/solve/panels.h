// SPDX-License-Identifier: Apache-2.0
// The integral over one panel of a range.
//
// The range is cut at a middle, and each half has a coordinate v, which is 0 at its end and 1 at
// the middle. The distance from a finite end is in proportion to v^2, which makes 1 / sqrt(x)
// smooth, and x toward an infinite end to 1 / v^2. Either way the hard part is at v = 0, where
// numbers are densest. The ends may have derivatives, and the points then move with them.
#pragma once

#include "solve/switches.h"

namespace tenzr::solve {

struct Panel {
  Array side;       // i32[]: 0 for the half at a, and 1 for that at b.
  Array low, high;  // Of v.
  Array gap_from;   // If a switch changes just below `low`, the v just below that. Otherwise -1.
  TENZR_FIELDS(side, low, high, gap_from);
};

class Interval {
 public:
  Interval(const Array& a, const Array& b);

  Array At(const Array& side, const Array& v) const;
  // dx/dv, with the sign that the half has in the integral.
  Array WeightAt(const Array& side, const Array& v) const;
  Array End(const Array& side) const { return Where(side == 0, a_, b_); }
  // Whether the points of the panel come about as near to its end as rounding lets them.
  Array IsAtResolution(const Panel& panel) const;

 private:
  Array a_, b_, middle_, scale_;
};

// The values of v at which a panel is sampled, in order.
Array NodesOf(const Panel& panel);

struct PanelSum {
  Array value;
  // Rows whose sizes add up to an estimate of the error, and to the integral of |f|. They keep
  // their signs, so that their derivatives say the same of the value's derivative.
  Array errors, parts;
  TENZR_FIELDS(value, errors, parts);
};

// `f` ignores its state, which is like `zeros`.
PanelSum SumOver(const Field& f, const Array& zeros, const Interval& interval, const Panel& panel);
// The same, with errors also for what lies between the outermost nodes and the edges. A peak that
// one panel has found may reach into the next, and stop short of all its nodes.
PanelSum SumToEdges(const Field& f, const Array& zeros, const Interval& interval,
                    const Panel& panel);

}  // namespace tenzr::solve
