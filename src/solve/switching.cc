// SPDX-License-Identifier: Apache-2.0
// How the integrator gets across a switch.
//
// A step within which a mode changes is rejected, and its levels say about where the change was.
// The next steps each end just short of that, and predict it better. So f is only ever used as it
// is written, and no branch is carried beyond its domain. Once the change is so near that a
// straight line is as good as a step, a *hop* bisects along that line, and restarts just past the
// change.

#include "solve/integrator.h"

namespace tenzr::solve {
namespace {

// The share of the way from one level to another at which the first meets a limit of `modes`.
Array ShareToLimit(const Reading& modes, const Array& from, const Array& to) {
  return (Where(to > from, modes.above, modes.below) - from) / (to - from);
}

}  // namespace

// An event that rounding alone keeps from being 0 at the start, as after a restart from the last
// event, counts as 0 there.
Watch Integrator::FirstWatch(const Motion& start, const Array& size) const {
  const Reading reading = frozen_.Read(start_, start.y);
  const Array no(false), zero = ZerosLike(size);
  Array rounding = zero;
  if (f_.has_event()) {
    const auto event = [&](const Point& at) { return frozen_.Read(at.t, at.y).level[-1]; };
    const Point slopes = Grad(event)(Point{start_, start.y});
    const Array rate = Abs(slopes.t + Real(Sum(slopes.y * start.slope)));
    const Array of_state = Sum(Abs(slopes.y * start.y)) + rate * size;
    rounding = 16 * FiniteOrZero(Epsilon(start.y.dtype()) * of_state +
                                 Epsilon(size.dtype()) * Abs(slopes.t * start_));
  }
  return {reading,  ZerosLike(reading.is_kink),        zero, zero + INFINITY,
          Array(0), Abs(reading.level[-1]) > rounding, no,   zero,
          rounding};
}

Integrator::Sighting Integrator::Sighted(const Progress& now, const Array& end,
                                         const OdeStep& step) const {
  const Watch& watch = now.watch.value();
  const Reading& first = watch.reading;
  const Array size = end - now.clock;
  std::vector<Reading> readings;
  for (const Sample& sample : step.samples)
    readings.push_back(frozen_.Read(sample.point.t, sample.point.y));
  const Reading& last = readings.back();
  const Array rise = last.level - first.level;

  // The first sample with a change decides, since those after it were computed from the other f.
  Array seen(false), changed = ZerosLike(watch.hunted), bend = ZerosLike(rise);
  Array share = ZerosLike(rise), bound = OnesLike(size), from_share = ZerosLike(size),
        from = first.level;
  for (size_t i = 0; i < readings.size(); ++i) {
    const Array &u = step.samples[i].share, &level = readings[i].level;
    const Array is_first = all_.All(IsFinite(step.samples[i].point.y)) & !seen;
    const Array here = is_first & ChangedSwitches(first, readings[i], watch.hunted);
    const Array between = ShareToLimit(first, from, level);
    share = Where(
        here, from_share + (u - from_share) * Where((between >= 0) & (between <= 1), between, 0.5),
        share);
    changed = changed | here;
    bound = Where(seen, bound, u);
    seen = seen | all_.Any(here);
    bend = Maximum(bend, Abs(level - first.level - u * rise));
    from = level;
    from_share = u;
  }

  // A level cannot have been to its limit and back if it is nearly straight, or bends by less than
  // its clearance. Where it only touches the limit that holds for no size, so a tiny step passes.
  const Array allowed =
      Maximum(0.15 * Abs(rise), Minimum(Clearance(first), Clearance(last)) / 2) + first.noise;
  const Array is_tiny = size <= std::max(1e-9, 100 * Epsilon(size.dtype())) * span_;
  const Array error =
      Where(is_tiny, 0, Pow(all_.Max(Minimum(Where(bend > 0, bend / allowed, 0), 1e3)), 3));

  Watch rejected = watch;
  rejected.hunted = watch.hunted | changed;
  rejected.deadline = Where(seen, now.clock + bound * size, watch.deadline);
  const Array estimate = size * all_.Min(Where(changed, share, 1));
  rejected.distance =
      Where(seen, estimate * Where(now.may_grow, FullLike(size, 0.98), 0.7), watch.distance);

  Watch accepted = watch;
  accepted.reading = last;
  accepted.hops = Array(0);
  accepted.is_armed = watch.is_armed | (Abs(last.level[-1]) > watch.rounding);
  accepted.hunted = watch.hunted & (end < watch.deadline);
  const Array ahead = ShareToLimit(first, first.level, last.level) - 1;
  accepted.distance =
      0.999 * size * all_.Min(Where(accepted.hunted & (ahead >= 0), ahead, INFINITY));
  return {seen, FiniteOrZero(error), accepted, rejected};
}

// Over the share s of a step, a line is wrong by about s^2 of the step's change.
Array Integrator::WindowOf(const Progress& now) const {
  const Array step = Minimum(Minimum(now.size, options_.max_step), span_);
  return Maximum(0.0917 * std::sqrt(options_.rtol) * step, 16 * Epsilon(span_.dtype()) * now.clock);
}

Progress Integrator::Hop(const Progress& now) const {
  constexpr int kHalvings = 30;
  const Watch& watch = now.watch.value();
  const Motion frozen = StopGradient(now.motion);
  const auto along = [&](const Motion& from, const Array& clock) {
    return Point{TimeAt(clock), from.y + SpanOf(now.clock, clock).h * from.slope};
  };
  const auto read = [&](const Point& point) { return frozen_.Read(point.t, point.y); };
  const auto changes = [&](const Reading& reading) {
    return all_.Any(ChangedSwitches(watch.reading, reading, watch.hunted));
  };
  const auto [low, high] =
      Bisected([&](const Array& clock) { return changes(read(along(frozen, clock))); }, now.clock,
               Minimum(now.clock + WindowOf(now), span_), kHalvings);
  const Reading beyond = read(along(frozen, high));
  const Array crosses = changes(beyond), event = beyond.level[-1];
  const Array is_event =
      watch.is_armed & (beyond.mode[-1] != watch.reading.mode[-1]) & !IsNan(event);
  const Array stops = f_.has_event() ? all_.Any(is_event) : Array(false);
  // At an event, the last digits come from the secant.
  const Array short_of = read(along(frozen, low)).level[-1];
  const Array excess =
      all_.Max(Where(is_event, Clip(FiniteOrZero(event / (event - short_of)), 0, 1), 0));
  const Array end = Where(stops, high - excess * (high - low), high);
  // From a start that lies on a switch, the solution has the derivatives of the side that it takes.
  const Array modes =
      Where((now.clock == 0) & (Clearance(watch.reading) == 0), beyond.mode, watch.reading.mode);
  const Array is_resolved = high - low <= 4 * Epsilon(span_.dtype()) * Maximum(high, 1e-6 * span_);

  const auto hop = [&, &low = low, &high = high](const Field& f, const Motion& from) {
    const Point before = along(from, low), after = along(from, high);
    const Point met = is_differentiated_ ? OnSwitches(f, modes, before, after, stops) : after;
    // f need not be defined past an event.
    const Point restart = Choose(stops, before, met);
    const Array t = Where(stops, before.t, after.t);
    const Array y = is_differentiated_ ? AtSameTime(f, restart, t) : restart.y;
    const Array old_slope = f(before.t, before.y), slope = f(t, y), h = SpanOf(now.clock, end).h;
    const Array at_event = met.y - Astype(excess, h.dtype()) * StopGradient(after.y - before.y);
    const Array bend = h * (old_slope - from.slope) / 2, none = ZerosLike(bend);
    const Array gap = Where(is_resolved, 0, SpanOf(low, high).h * (slope - old_slope));
    return std::pair{OdeStep{Where(stops, at_event, y),
                             slope,
                             {4 * bend, gap},
                             {from.y, {h * from.slope + bend, -bend, none, none}}},
                     Where(stops, met.t - after.t, 0)};
  };
  const auto [tried, probed] = Tried(now, hop);
  const std::optional<OdeStep> probed_step = probed ? std::optional(probed->first) : std::nullopt;
  const Array is_accepted = all_.All(ErrorOf(now, tried.first, probed_step) <= 1);
  const auto taken = RepeatsMoves() ? Cond(
                                          is_accepted, [&] { return hop(f_, now.motion); },
                                          [&, &tried = tried] { return tried; })
                                    : tried;
  Progress next = Moved(now, end, is_accepted, taken.first, probed_step);
  if (probed && next.probes)
    next.probes->lateness = Where(is_accepted, probed->second, next.probes->lateness);

  // A hop that finds no change widens the next, since the change may be within an ulp of the state.
  next.size = now.size * Where(is_accepted, Where(crosses, OnesLike(end), 4), 0.1);
  next.size = Minimum(next.size, span_);
  next.may_grow = Array(true);
  Watch past = watch;
  past.reading = beyond;
  past.hunted = watch.hunted & !crosses;
  past.distance = FullLike(end, INFINITY);
  past.hops += 1;
  past.is_armed = watch.is_armed | (Abs(event) > watch.rounding);
  past.is_found = stops;
  past.lateness = taken.second;
  next.watch = Choose(is_accepted, past, watch);
  return next;
}

}  // namespace tenzr::solve
