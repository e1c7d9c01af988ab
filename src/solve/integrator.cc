// SPDX-License-Identifier: Apache-2.0
// The control of the step size.
//
// A scan over the times holds a while loop, which steps until it has passed the next one. The
// output there comes from the last step's curve.

#include "solve/integrator.h"

namespace tenzr::solve {
namespace {

constexpr int kOdeCheckpoints = 32;

double ExponentOf(const OdeOptions& options) { return options.stiff ? -1.0 / 4 : -1.0 / 5; }

// The size of each element over a step. One that is passing through 0 counts with the size that it
// has a few steps away. Otherwise, among many oscillators, there would always be one to cut the
// step.
Array MagnitudeOver(const Array& before, const Array& after) {
  return Maximum(Maximum(Abs(before), Abs(after)), 4 * Abs(after - before));
}

// `values`, with the derivatives of their equals `twins`. A pass that needs only values, as two of
// the three in reverse mode do, then computes no twin.
Arrays WithDerivativesOf(const Arrays& values, const Arrays& twins) {
  const size_t count = values.size();
  const auto rule = [count](const Arrays& x, const Arrays& dx) {
    return std::pair{WithDerivativesOf(Part(x, 0, count), Part(x, count)), Part(dx, count)};
  };
  return CallWithLazyRule(
      "Ode", [&](const Arrays& x) { return Part(x, 0, count); }, rule, Join(values, twins));
}

}  // namespace

Integrator::Integrator(const Field& f, const OdeOptions& options, const Arrays& operands,
                       const Mask& varied)
    : f_(f.With(operands)),
      frozen_(f_.Frozen()),
      all_(f_.replicas()),
      options_(options),
      operands_(operands),
      is_differentiated_(Count(varied) > 0),
      is_start_varied_(varied.end()[-2]),
      probes_(f_.closure(), Part(operands, 0, operands.size() - 1),
              Part(varied, 0, varied.size() - 1), operands.end()[-3].shape().Dim(0)),
      start_(StopGradient(operands.end()[-2])),
      end_(StopGradient(operands.back()[-1])),
      direction_(Where(end_ < start_, FullLike(end_, -1), 1)),
      span_(Abs(end_ - start_)),
      targets_(direction_ * (operands.back() - start_)) {}

// Rounding may carry the sum past the last time, where f need not be defined.
Array Integrator::TimeAt(const Array& clock) const {
  return Clip(start_ + direction_ * clock, Minimum(start_, end_), Maximum(start_, end_));
}

Span Integrator::SpanOf(const Array& clock, const Array& end) const {
  const Array size = end - clock;
  const auto time = [=, this](const Operand& share) {
    const bool is_end = detail::BareNumber(share) && detail::BareNumber(share)->AsDouble() == 1;
    return TimeAt(is_end ? end : clock + size * share);
  };
  return {Astype(direction_ * size, detail::RealOf(operands_.end()[-3].dtype())), time};
}

// Each element is held to its own tolerance, so idle ones do not dilute the error of another.
Array Integrator::InTolerances(const Array& error, const Array& magnitude) const {
  return Abs(error) / (options_.atol + options_.rtol * magnitude);
}

Array Integrator::ErrorOf(const Progress& now, const OdeStep& step,
                          const std::optional<OdeStep>& probed) const {
  const auto largest = [](const Arrays& errors) {
    Array most = Abs(errors[0]);
    for (const Array& error : Part(errors, 1)) most = Maximum(most, Abs(error));
    return most;
  };
  const Array magnitude = MagnitudeOver(StopGradient(now.motion.y), step.y);
  Array error = Where(IsFinite(Abs(step.y) + Abs(step.slope)),
                      InTolerances(largest(step.errors), magnitude), NAN);
  if (probed && now.probes) {
    // An element of a probe may be nothing but the rounding error of its largest. One that is not
    // finite stands for a derivative that will not be either, and must not stop the rest.
    const Array sizes = MagnitudeOver(now.probes->motion.y, probed->y);
    const double share = 10 * Epsilon(sizes.dtype()) / options_.rtol;
    const Array floor = share * Max(FiniteOrZero(sizes), 1, {.keepdims = true});
    error =
        Maximum(error, Max(FiniteOrZero(InTolerances(largest(probed->errors), sizes + floor)), 0));
  }
  return Astype(all_.Max(error), span_.dtype());
}

// From the sizes of y and its first two derivatives, as Hairer, Norsett and Wanner advise.
Array Integrator::FirstSize(const Motion& start) const {
  const auto size_of = [&](const Array& x) {
    return Astype(all_.Max(InTolerances(x, Abs(start.y))), span_.dtype());
  };
  const Array of_y = size_of(start.y), of_slope = size_of(start.slope);
  const Array is_flat = (of_y < 1e-5) | !(of_slope > 1e-5) | IsInf(of_slope);
  const Array h = Minimum(Where(is_flat, 1e-6 * Minimum(span_, 1), 0.01 * of_y / of_slope), span_);
  const Array later = frozen_(TimeAt(h), start.y + SpanOf(ZerosLike(h), h).h * start.slope);
  const Array most = Maximum(of_slope, size_of(later - start.slope) / h);
  return Where(IsFinite(most), Minimum(100 * h, Pow(100 * most, ExponentOf(options_))), h);
}

Progress Integrator::First() const {
  const auto begin = [&](const Arrays& x) {
    const Field f = f_.With(x);
    const Array y = is_start_varied_ ? AtSameTime(f, {x.back(), x.end()[-2]}, start_) : x.end()[-2];
    return Motion{y, f(start_, y)};
  };
  const size_t count = frozen_.closure().captured.size();
  const Arrays own = Part(operands_, count, count + 2);
  const auto [start, probes] = Probed(begin, StopGradient(own), Part(probes_.seeds(), count));
  const Motion motion = RepeatsMoves() ? begin(Part(operands_, 0, count + 2)) : start;
  const Array zero = ZerosLike(span_), size = FirstSize(start);
  const auto line = [&](const Motion& from) {
    const Array none = ZerosLike(from.y),
                forward = Astype(direction_, detail::RealOf(none.dtype()));
    return Curve{from.y, {forward * from.slope, none, none, none}};
  };
  std::optional<Probing> probing;
  // A solution may well start where f has an infinite slope. The error control makes up for the 0.
  if (const std::optional<Motion> finite = TreeMap(FiniteOrZero, probes))
    probing = {*finite, line(*finite), Array::Zeros({finite->y.shape().Dim(0)}, zero.dtype())};
  return {zero,
          motion,
          probing,
          zero,
          zero + 1,
          line(motion),
          size,
          Array(true),
          Array(0),
          Array(1),
          f_.num_switches() > 0 ? std::optional(FirstWatch(start, size)) : std::nullopt};
}

// A method sees f only at its stages, and may step over a feature between them. So its curve must
// also obey f at each of the times that the step passes. Gives the error, and the next such time.
std::pair<Array, Array> Integrator::WithDefects(const Progress& now, const Array& end,
                                                const OdeStep& step,
                                                const std::optional<OdeStep>& probed,
                                                const Array& error) const {
  // The defect of a sound step is a few times its error, and that must not change the steps.
  constexpr double kUsualDefect = 30;
  if (targets_.shape().Dim(0) <= 2) return {error, now.output};
  const Array targets = StopGradient(targets_);
  const Span span = SpanOf(now.clock, end);
  const auto filter = options_.stiff ? StiffFilter(frozen_, span, step.curve.y0) : std::identity();
  using State = std::pair<Array, Array>;
  const auto goes_on = [&](const State& last) {
    return all_.All((last.first <= 1) & (targets[last.second] < end));
  };
  const auto check = [&](const State& last) {
    const Array u = Maximum(targets[last.second] - now.clock, 0) / (end - now.clock);
    const auto defect = [&](const Arrays& x) {
      const Curve curve = detail::Rebuild(Curve(), Part(x, frozen_.closure().captured.size()));
      return DefectOf(f_.With(x), span, curve, u) / kUsualDefect;
    };
    const auto [own, of_probes] =
        Probed(defect, TreeLeaves(step.curve), probed ? TreeLeaves(probed->curve) : Arrays());
    std::optional<OdeStep> along;
    if (probed && of_probes) along = {probed->y, probed->slope, {filter(*of_probes)}};
    const Array worst = ErrorOf(now, {step.y, step.slope, {filter(own)}}, along);
    return State{Where(worst <= 1, last.first, worst), last.second + 1};
  };
  return While(goes_on, check, State{error, now.output});
}

Progress Integrator::Moved(const Progress& now, const Array& end, const Array& is_accepted,
                           const OdeStep& step, const std::optional<OdeStep>& probed) const {
  Progress next = now;
  next.clock = end;
  next.motion = {step.y, step.slope};
  if (probed && next.probes) next.probes->motion = {probed->y, probed->slope};
  next.steps += 1;
  next = Choose(is_accepted, next, now);
  // The curve of a rejected move is never read, since the loop does not end on one unless it fails.
  next.last_start = now.clock;
  next.last_size = end - now.clock;
  next.curve = step.curve;
  if (probed && next.probes) next.probes->curve = probed->curve;
  return next;
}

Progress Integrator::Step(const Progress& now) const {
  const Array free_size = Minimum(now.size, options_.max_step);
  const Array wanted = now.watch ? Minimum(free_size, now.watch->distance) : free_size;
  // The size is one that the clock can hold exactly.
  const Array end = Where(wanted >= span_ - now.clock, span_, now.clock + wanted);
  const auto step_to = [&](const Array& clock) {
    return [&, span = SpanOf(now.clock, clock)](const Field& f, const Motion& from) {
      return (options_.stiff ? Rodas : DormandPrince)(f, span, from.y, from.slope);
    };
  };
  const auto [step, probed] = Tried(now, step_to(end));
  Array error = ErrorOf(now, step, probed);
  std::optional<Sighting> sighting;
  if (now.watch) {
    sighting = Sighted(now, end, step);
    error = Where(sighting->has_changed, 2, Maximum(error, sighting->error));
  }
  Array output;
  std::tie(error, output) = WithDefects(now, end, step, probed, error);
  const Array is_accepted = all_.All(error <= 1);
  OdeStep taken = {step.y, step.slope, {}, step.curve};
  if (RepeatsMoves()) {
    const OdeStep twin = step_to(Where(is_accepted, end, now.clock))(f_, now.motion);
    const Arrays twins = TreeLeaves(OdeStep{twin.y, twin.slope, {}, twin.curve});
    taken = detail::Rebuild(taken, WithDerivativesOf(TreeLeaves(taken), twins));
  }
  Progress next = Moved(now, end, is_accepted, taken, probed);
  const Array factor = Where(IsNan(error), 0, 0.9 * Pow(error, ExponentOf(options_)));
  next.size = (end - now.clock) * Clip(factor, 0.2, Where(now.may_grow, FullLike(factor, 10), 1));
  next.may_grow = is_accepted;
  next.output = Where(is_accepted, output, now.output);
  if (sighting) {
    // A step that a switch cut short or spoilt says little of the size that f allows.
    const Array was_cut = sighting->has_changed | (is_accepted & (wanted < free_size));
    next.size = Where(was_cut, now.size, next.size);
    next.watch = Choose(is_accepted, sighting->if_accepted, sighting->if_rejected);
  }
  return next;
}

// A solution that slides along a switch crosses it again and again, with no step in between.
Array Integrator::GoesOn(const Progress& now, const Array& target) const {
  Array goes_on =
      (now.clock < target) & (now.steps < options_.max_steps) &
      (now.size > 4 * Epsilon(span_.dtype()) * now.clock + SmallestNormal(span_.dtype()));
  if (now.watch) {
    const Array chatters = now.watch->hops > 100 + 2 * f_.num_switches() * all_.size();
    goes_on = goes_on & !(chatters | now.watch->is_found);
  }
  return all_.All(goes_on);
}

Arrays Integrator::Run() const {
  const Array& y0 = operands_.end()[-3];
  const Array targets = StopGradient(targets_);
  Array is_valid = All(Diff(targets) >= 0) & IsFinite(span_) & All(IsFinite(y0));
  // Replicas that share a problem must ask for the same times.
  if (!all_.empty()) {
    const Array times = StopGradient(operands_.back());
    is_valid = all_.All(is_valid & (Reshape(all_.Gathered(times), {all_.size(), -1}) == times));
  }
  Progress first = First();
  first.size = Where(is_valid, first.size, 0);
  const auto advance = [&](const Progress& now) {
    if (!now.watch) return Step(now);
    const Array is_near = all_.All(now.watch->distance < WindowOf(now) / 2);
    return Cond(is_near, [&] { return Hop(now); }, [&] { return Step(now); });
  };
  const auto reach = [&](const Progress& before, const Array& target) {
    const auto goes_on = [&](const Progress& now) { return GoesOn(now, target); };
    const Progress after = While(goes_on, advance, before, {.checkpoints = kOdeCheckpoints});
    const Array u = (target - after.last_start) / after.last_size;
    const auto row = [&](const Curve& curve) {
      const Array y = curve.At(Astype(u, detail::RealOf(y0.dtype())));
      return Where(is_valid & (target <= after.clock), y, NAN);
    };
    Arrays rows = {row(after.curve)};
    if (gives_probes_) rows.push_back(row(after.probes.value().curve));
    return std::pair{after, rows};
  };
  // Once a probe is not finite it controls no error, so the derivatives are not to be trusted.
  const auto checked = [&](const Progress& last, const Array& value) {
    if (!RepeatsMoves() || !last.probes) return value;
    return WithNanSlopesUnless(all_.All(IsFinite(last.probes->motion.y)), value, operands_);
  };
  if (!f_.has_event()) {
    const auto [last, rows] = Scan(reach, first, targets_[Slice{1}]);
    Arrays results = {checked(last, Concatenate({ExpandDims(y0, 0), rows[0]})),
                      is_valid & (last.clock >= span_), last.steps};
    if (gives_probes_) {
      const Array& at_start = first.probes.value().motion.y;
      results.push_back(Concatenate({ExpandDims(at_start, 1), Transpose(rows[1], {1, 0, 2})}, 1));
    }
    return results;
  }
  const auto [last, at_end] = reach(first, targets_[1]);
  const Watch& watch = last.watch.value();
  const Array converged = is_valid & (watch.is_found | (last.clock >= span_));
  const Array time =
      Where(watch.is_found | !converged, TimeAt(last.clock) + watch.lateness, operands_.back()[1]);
  Arrays results = {checked(last, Where(watch.is_found, last.motion.y, at_end[0])), converged,
                    last.steps, checked(last, time), watch.is_found};
  if (!gives_probes_) return results;
  const Probing& probes = last.probes.value();
  return Join(results, Arrays{Where(watch.is_found, probes.motion.y, at_end[1]), probes.lateness});
}

Arrays Integrator::RunProbes() const {
  Integrator alone = *this;
  alone.gives_probes_ = true;
  return alone.Run();
}

}  // namespace tenzr::solve
