// SPDX-License-Identifier: Apache-2.0
// What Root and LeastSquares share: the linear model of the residuals, and their stopping tests.
//
// No test compares one unknown with another, or one residual with another, or either with a fixed
// number. So none depends on the units of x or of f.
#pragma once

#include "solve/problem.h"

namespace tenzr::solve {

// A step that is so many times longer than x is a leap.
inline constexpr double kLeap = 1e3;
// Residuals have all but vanished at so many epsilons of their first size.
inline constexpr double kVanished = 100;

// Bounds on the unknowns, or Array() for none.
struct Box {
  bool empty() const { return IsNull(lower); }
  Array Clipped(const Array& x) const { return empty() ? x : Clip(x, lower, upper); }
  // The unknowns that lie on a bound which keeps them from going this way.
  Array Blocks(const Array& x, const Array& direction) const;

  Array lower, upper;
};

// What stays the same throughout a search. It carries no derivative.
struct Search {
  Search(const Closure& function, const Array& guess, Box bounds, const Limits& given);

  Closure f;
  Box box;
  Limits limits;
  Array start, first_residuals;
};

struct Estimate {
  Array x;
  // Of each unknown: the greatest length that its column of the Jacobian has had, its own greatest
  // size, and its greatest distance from the start.
  Array scale, peak, travel;
  Array damping;    // Marquardt's lambda.
  Array decrement;  // Of a fit: the length of the last step, if that was Newton's.
  // Whether the last step was long, although the residuals had all but vanished. So they do along
  // an asymptote, until rounding makes them 0 at a point that is no root.
  Array is_drifting;
  Array steps, is_done, converged;
  TENZR_FIELDS(x, scale, peak, travel, damping, decrement, is_drifting, steps, is_done, converged);
};

Estimate FirstEstimate(const Search& search);
// Takes steps until one is done, or there are too many.
Estimate Iterated(const Search& search, const Estimate& first,
                  const std::function<Estimate(const Estimate&)>& step);

// A point to move to. Falls are shares of the present sum of squares.
struct Trial {
  Array x, fall, is_accepted;
  TENZR_FIELDS(x, fall, is_accepted);
};

class Model {
 public:
  Model(const Search& whole, const Estimate& estimate);

  // The most that rounding the unknowns at this point can do to each residual.
  Array RoundingAt(const Array& point) const;
  // By how much these residuals improve on the present ones. It is summed term by term, so that a
  // large residual that does not change hides nothing.
  Array FallTo(const Array& others) const;
  // Whether a step is so much longer than x that any fall it brings is likely to be luck.
  Array IsLeap(const Array& step) const;

  // Minimises |r + J s|^2 + damping |scale s|^2, with more damping until the residuals fall, or the
  // fall would be too small to see. Gives the next damping too.
  std::pair<Trial, Array> DampedStep() const;
  // x with 0 for each unknown that has shrunk far below its peak. It is accepted only if that is a
  // root. Newton's method alone would never arrive at a multiple root at 0.
  Trial Snapped() const;

  // Whether the step is within the tolerance, both of x and of the way that x has come. The second
  // holds an unknown with a large offset, such as a date, to the digits that vary.
  Array IsSettled(const Array& step) const;
  // A looser test, for when noise in f lets no step gain any more.
  Array IsWithinNoise(const Array& step) const;

  // A short step or a residual below its rounding error proves nothing if the Jacobian misleads, as
  // it does at a pole, or where f turns within one ulp of x. So f is tried on both sides of x, well
  // beyond the step, and at a few greater distances in case noise hides the nearest.
  struct Survey {
    Array is_resolved;  // Whether every residual changes by at least half of what the model says.
    // Of each residual: how far it is from the model, the change that the model gives, and the same
    // if no terms cancelled.
    Array misfit, change, reach;
  };
  Survey Surveyed(const Array& step, int distances = 4) const;

  Estimate MovedTo(const Array& point) const;

  const Search& search;
  const Estimate& now;
  const double epsilon;
  Array residuals, jacobian, columns, scale, rounding;
  Array unit;         // The length of the residuals, or 1 if that is 0.
  Array is_rounding;  // Whether every residual is within its rounding error.
  Array is_suspect;   // Whether x or the residuals are not finite, or x has drifted here.
};

}  // namespace tenzr::solve
