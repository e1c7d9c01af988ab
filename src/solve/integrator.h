// SPDX-License-Identifier: Apache-2.0
// Adaptive steps that stop at switches, and output at given times.
//
// Every decision is made on values without derivatives. If a move is accepted while a derivative is
// being taken, it is made again on the values that have them. So the derivatives are those of the
// accepted steps with their sizes held fixed, and the NaN of a rejected one never reaches them.
// The probes have those same derivatives, so where they are complete no move is made twice.
#pragma once

#include "solve/ode_methods.h"
#include "solve/probes.h"

namespace tenzr::solve {

// y and f(t, y).
struct Motion {
  Array y, slope;
  TENZR_FIELDS(y, slope);
};

// What is known of the switches.
struct Watch {
  Reading reading;  // At the present point.
  // The switches that a rejected step saw change, and the clock by which they did. Until then, the
  // steps close in on the predicted change, each ending just short of it.
  Array hunted, deadline;
  Array distance;  // To that change, or infinity.
  Array hops;      // Since the last ordinary step.
  Array is_armed;  // Whether the event has been clear of zero.
  Array is_found;  // Whether it has changed sign since.
  Array lateness;  // 0, with the derivatives of the event's time.
  Array rounding;  // An event of this size at the start counts as 0.
  TENZR_FIELDS(reading, hunted, deadline, distance, hops, is_armed, is_found, lateness, rounding);
};

// What the probes carry, with a first axis for them.
struct Probing {
  Motion motion;
  Curve curve;
  Array lateness;
  TENZR_FIELDS(motion, curve, lateness);
};

// The clock runs from 0 at the first of the times, and always rises. It has no derivative.
struct Progress {
  Array clock;
  Motion motion;
  std::optional<Probing> probes;
  Array last_start, last_size;
  Curve curve;           // Of the last step.
  Array size, may_grow;  // Of the next.
  Array steps;
  Array output;  // The first of the times whose defect has not been checked.
  std::optional<Watch> watch;
  TENZR_FIELDS(clock, motion, probes, last_start, last_size, curve, size, may_grow, steps, output,
               watch);
};

class Integrator {
 public:
  // The operands are what `f` captured, then y0, the first time, and all the times.
  Integrator(const Field& f, const OdeOptions& options, const Arrays& operands, const Mask& varied);

  // The states at the times, whether they were reached, and the steps. With an event there are two
  // times, and it gives only the last state, and then also its time and whether that is the
  // event's.
  Arrays Run() const;

  const Probes& probes() const { return probes_; }
  // The same results without derivatives, and then the changes along the probes of the states and
  // of any event's time.
  Arrays RunProbes() const;

 private:
  // integrator.cc
  Progress First() const;
  Array FirstSize(const Motion& start) const;
  Array GoesOn(const Progress& now, const Array& target) const;
  Progress Step(const Progress& now) const;
  std::pair<Array, Array> WithDefects(const Progress& now, const Array& end, const OdeStep& step,
                                      const std::optional<OdeStep>& probed,
                                      const Array& error) const;
  Array TimeAt(const Array& clock) const;
  Span SpanOf(const Array& clock, const Array& end) const;

  // A function of f and a motion, on their values and along the probes.
  template <class Move>
  auto Tried(const Progress& now, const Move& move) const {
    const auto flat = [&](const Arrays& x) {
      return move(f_.With(x), Motion{x.end()[-2], x.back()});
    };
    return Probed(flat, TreeLeaves(StopGradient(now.motion)),
                  now.probes ? TreeLeaves(now.probes->motion) : Arrays());
  }
  // The same for a function of what f captured and then of `more`.
  template <class Flat>
  auto Probed(const Flat& flat, const Arrays& more, const Arrays& tangents) const {
    const Arrays& captured = frozen_.closure().captured;
    return probes_.Through(flat, Join(captured, more),
                           Join(Part(probes_.seeds(), 0, captured.size()), tangents));
  }
  bool RepeatsMoves() const { return is_differentiated_ && !gives_probes_; }
  // The largest error, in units of the tolerance. It is NaN if the step is not finite.
  Array ErrorOf(const Progress& now, const OdeStep& step,
                const std::optional<OdeStep>& probed) const;
  Array InTolerances(const Array& error, const Array& magnitude) const;
  // `now` after a move to `end`, if that is accepted.
  Progress Moved(const Progress& now, const Array& end, const Array& is_accepted,
                 const OdeStep& step, const std::optional<OdeStep>& probed) const;

  // switching.cc
  Watch FirstWatch(const Motion& start, const Array& size) const;
  // What the samples of a step show of the switches.
  struct Sighting {
    Array has_changed;
    Array error;  // Of the levels: above 1 if a change could hide between the samples.
    Watch if_accepted, if_rejected;
  };
  Sighting Sighted(const Progress& now, const Array& end, const OdeStep& step) const;
  // The stretch of the clock that a hop searches.
  Array WindowOf(const Progress& now) const;
  Progress Hop(const Progress& now) const;

  Field f_, frozen_;
  const Replicas& all_;
  OdeOptions options_;
  Arrays operands_;
  bool is_differentiated_, is_start_varied_;
  bool gives_probes_ = false;  // Whether they stand in for the derivatives.
  Probes probes_;
  Array start_, end_, direction_, span_;
  Array targets_;  // The clock at each of the times. It has their derivatives.
};

}  // namespace tenzr::solve
