// SPDX-License-Identifier: Apache-2.0
// Derivatives across a switch, by steps of length 0.
//
// When a parameter changes, the solution meets a switch earlier or later. A step along the old f to
// where the level is what it was, and a step along the new f back to the old time, both have length
// 0, and change no value. But their lengths have derivatives, and so they add the jump's term,
// (f_old - f_new) dt. They are steps of a method of order 4, which makes four orders of derivatives
// exact. To land on a level, the first takes the level as its independent variable, as Hénon did.

#include "solve/crossing.h"

namespace tenzr::solve {
namespace {

// One step of the classical Runge-Kutta method. It is a loop, so that `velocity` is traced once.
Point Flowed(const std::function<Point(const Point&)>& velocity, const Point& from,
             const Array& length) {
  const auto moved = [](const Point& point, const Array& by, const Point& along) {
    return Point{point.t + by * along.t,
                 point.y + Astype(by, detail::RealOf(point.y.dtype())) * along.y};
  };
  using Pair = std::pair<Point, Point>;  // Where the next stage is, and the sum so far.
  const auto stage = [&](const Pair& now, const Array& shares) {
    const Point slope = velocity(now.first);
    return std::pair{
        Pair{moved(from, length * shares[0], slope), moved(now.second, length * shares[1], slope)},
        std::tuple{}};
  };
  const Array tableau = Array::From<double>({0.5, 1.0 / 6, 0.5, 1.0 / 3, 1, 1.0 / 3, 0, 1.0 / 6});
  return Scan(stage, Pair{from, from}, Reshape(Astype(tableau, length.dtype()), {4, 2}))
      .first.second;
}

Point FlowedTo(const Array& t, const std::function<Array(const Point&)>& slope, const Point& from) {
  return Flowed([&](const Point& point) { return Point{OnesLike(t), slope(point)}; }, from,
                t - from.t);
}

// The first of the marked switches, among those of all replicas.
Array FirstOf(const Array& marked, const Replicas& all) {
  const int64_t count = marked.shape().Dim(0);
  const Array number = Array::Arange(count) + count * all.Index();
  return number == all.Min(Where(marked, number, INT32_MAX));
}

// Where the level is only touched, the time has no derivative.
Array TimeOnLevel(const Field& field, const Point& from, const Array& locks, const Array& chosen) {
  const auto level_and_slope = [&](const Point& point) {
    const auto [slope, reading] = field.Locked(point.t, point.y, locks);
    return std::pair{Sum(Where(chosen, reading.level, 0)), slope};
  };
  const auto velocity = [&](const Point& point) {
    const auto [values, gradient] = ValueAndGrad(level_and_slope)(point);
    const Array& slope = values.second;
    const Array rate = field.replicas().Added(gradient.t + Real(Sum(gradient.y * slope)));
    const Array is_met = IsFinite(1 / rate) & IsFinite(rate);
    const Array pace = Where(is_met, 1 / Where(is_met, rate, 1), 0);
    return Point{pace, Astype(pace, detail::RealOf(slope.dtype())) * slope};
  };
  const Array level = FiniteOrZero(field.replicas().Added(level_and_slope(from).first));
  return Flowed(velocity, from, StopGradient(level) - level).t;
}

}  // namespace

Array Clearance(const Reading& reading) {
  return Minimum(Abs(reading.level - reading.below), Abs(reading.level - reading.above));
}

Array ChangedSwitches(const Reading& first, const Reading& later, const Array& is_strict) {
  const Array is_noise = Maximum(Clearance(first), Clearance(later)) <= first.noise;
  return (first.mode != later.mode) & !(first.is_kink & is_noise & !is_strict);
}

std::pair<Array, Array> Bisected(const std::function<Array(const Array&)>& has_changed,
                                 const Array& low, const Array& high, int halvings) {
  using Ends = std::pair<Array, Array>;
  const auto halve = [&](const Array&, const Ends& ends) {
    const Array middle = ends.first + (ends.second - ends.first) / 2;
    return Choose(has_changed(middle), Ends{ends.first, middle}, Ends{middle, ends.second});
  };
  return For(0, halvings, halve, Ends{low, high});
}

Array AtSameTime(const Field& field, const Point& from, const Array& t) {
  return FlowedTo(t, [&](const Point& point) { return field(point.t, point.y); }, from).y;
}

// Several switches may change at once, and each has its own derivative for the time, so they are
// met one by one. Those count that change even with all others held. The rest only follow them, as
// Remainder(t, 2) < 1 does when the remainder wraps.
//
// Each time is found with all the switches in their old modes. Between two of them the modes may be
// impossible ones, with y < 4 and y >= 4 both false, in which the solution might not move at all.
Point OnSwitches(const Field& field, const Array& modes, const Point& before, const Point& after,
                 const Array& stops) {
  const Replicas& all = field.replicas();
  const Array next =
      field.Frozen().Locked(StopGradient(after.t), StopGradient(after.y), modes).second.mode;
  const Array has_changed = next != modes;
  const Array is_event =
      has_changed & (Array::Arange(field.num_switches()) == field.num_switches() - 1);
  const Array last = FirstOf(Where(all.Any(is_event), is_event, has_changed), all);
  using State = std::pair<Point, Array>;  // With the switches that are still to be met.
  const auto meet = [&](const State& now) {
    const Array chosen = FirstOf(now.second, all);
    const Array t = TimeOnLevel(field, before, Where(has_changed, modes, NAN), chosen);
    const Array locks = Where(has_changed, Where(now.second | stops, modes, next), NAN);
    const auto slope = [&](const Point& at) { return field.Locked(at.t, at.y, locks).first; };
    return State{FlowedTo(t, slope, now.first), now.second & !chosen};
  };
  const Point met = While([&](const State& now) { return all.Any(now.second); }, meet,
                          State{before, Where(stops, last, has_changed)}, {.checkpoints = 8})
                        .first;
  return {after.t + (met.t - before.t), after.y + (met.y - before.y)};
}

}  // namespace tenzr::solve
