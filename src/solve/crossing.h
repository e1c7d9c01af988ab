// SPDX-License-Identifier: Apache-2.0
// Locating the instant at which a switch changes, and the derivatives across it.
#pragma once

#include "solve/switches.h"

namespace tenzr::solve {

struct Point {
  Array t, y;
  TENZR_FIELDS(t, y);
};

// Which switches have another mode at `later`. A kink that is within its noise at both is let be,
// unless `is_strict` marks it, since a state that has decayed to nothing changes sign at random.
Array ChangedSwitches(const Reading& first, const Reading& later, const Array& is_strict);

// How far each level is from the nearest value at which its mode can change.
Array Clearance(const Reading& reading);

// Halves [low, high] so many times, keeping the half in which `has_changed` turns true.
std::pair<Array, Array> Bisected(const std::function<Array(const Array&)>& has_changed,
                                 const Array& low, const Array& high, int halvings);

// The state at time `t` on the solution through `from`. The two times are equal, but have different
// derivatives.
Array AtSameTime(const Field& field, const Point& from, const Array& t);

// `after`, with the derivatives of the point at which the solution meets the switches. It lies just
// past them, and `before`, whose modes are `modes`, just short of them. If `stops`, the solution
// ends there, and only the event counts.
Point OnSwitches(const Field& field, const Array& modes, const Point& before, const Point& after,
                 const Array& stops);

}  // namespace tenzr::solve
