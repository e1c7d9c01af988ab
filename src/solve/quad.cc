// SPDX-License-Identifier: Apache-2.0
// Adaptive quadrature.
//
// The panel with the largest error is split, until the errors add up to the tolerance. One in which
// a switch changes is split there, before any other. The search carries no derivative: those come
// from summing the final panels again, with the term of each jump.

#include "ops/promotion.h"
#include "solve/crossing.h"
#include "solve/panels.h"
#include "solve/probes.h"
#include "tenzr/transforms/vmap.h"

namespace tenzr::solve {
namespace {

// A panel's sums have a row for the value, and one for each probe.
struct Measured {
  Panel panel;
  Array value, error, mass;
  Array change_from, change_to;  // Two values of v between which a switch changes, or else 0.
  TENZR_FIELDS(panel, value, error, mass, change_from, change_to);
};

struct Mesh {
  Measured all;  // Stacked, with zeros in the slots that are not yet in use.
  Panel next;    // The two that are to be measured,
  Array slots;   // and where they go.
  Array steps, is_done, converged;
  TENZR_FIELDS(all, next, slots, steps, is_done, converged);
};

template <class Tree>
Tree RowOf(const Tree& stacked, const Array& row) {
  return TreeMap([&](const Array& stack) { return stack[row]; }, stacked);
}

class Quadrature {
 public:
  // The operands are what `f` captured, then a and b.
  Quadrature(const Field& f, const QuadOptions& options, const Arrays& operands, const Mask& varied)
      : f_(f.With(operands)),
        rtol_(options.rtol),
        atol_(options.atol),
        max_steps_(options.max_steps),
        operands_(operands),
        frozen_(StopGradient(operands)),
        zeros_(Instantiated(Array(), f_.closure().program->OutputTypes()[0])),
        epsilon_(Epsilon(operands.back().dtype())),
        is_differentiated_(Count(varied) > 0),
        probes_(f_.closure(), operands, varied, zeros_.shape().Dim(0)) {}

  Arrays Run() const {
    const Array zeros = Array::Zeros({2}, operands_.back().dtype()), sides = Array::Arange(2);
    const Panel halves = {sides, zeros, zeros + 1, zeros - 1};
    const Types types =
        Stage([&](const Arrays&) { return TreeLeaves(Measure(RowOf(halves, Array(0)))); }, {})
            .program->OutputTypes();
    Arrays stacks;
    for (const auto& [shape, dtype] : types)
      stacks.push_back(Array::Zeros(Inserted(shape.Dims(), 0, max_steps_ + 2), dtype));
    const Mesh mesh = While([](const Mesh& now) { return !now.is_done; },
                            [&](const Mesh& now) { return Refined(now); },
                            Mesh{detail::Rebuild(Measured(), stacks), halves, sides, Array(-1),
                                 Array(false), Array(false)});
    if (!is_differentiated_) return {Sum(mesh.all.value(kAll, 0), 0), mesh.converged, mesh.steps};
    const auto add = [&](const Array& i, const Array& sum) {
      return sum + WithDerivatives(RowOf(mesh.all.panel, i));
    };
    return {For(0, mesh.steps + 2, add, zeros_, {.checkpoints = 16}), mesh.converged, mesh.steps};
  }

 private:
  static Interval IntervalOf(const Arrays& operands) {
    return {operands.end()[-2], operands.back()};
  }

  // A switch at the very edge of a panel leaves a sliver, whose nodes might fall on a singular
  // point.
  Array IsSliver(const Panel& panel) const {
    return panel.high - panel.low <= 4 * epsilon_ * panel.high;
  }

  Array ModesAt(const Array& side, const Array& v) const {
    return f_.With(frozen_).Read(IntervalOf(frozen_).At(side, v), zeros_).mode;
  }

  Measured Measure(const Panel& panel) const {
    const auto sum = [&](const Arrays& x) {
      return SumToEdges(f_.With(x), zeros_, IntervalOf(x), panel);
    };
    const auto [own, probed] = probes_.Through(sum, frozen_, probes_.seeds());
    PanelSum rows = TreeMap([](const Array& x) { return ExpandDims(x, 0); }, own);
    if (probed)
      rows = TreeMap(
          [](const Array& x, const Array& dx) { return Concatenate({x, FiniteOrZero(dx)}); }, rows,
          *probed);
    rows = Choose(IsSliver(panel), TreeMap(ZerosLike, rows), rows);
    const Array zero = ZerosLike(panel.low);
    Measured result = {panel, rows.value, Sum(Abs(rows.errors), 1), Sum(Abs(rows.parts), 1),
                       zero,  zero};
    if (f_.num_switches() == 0) return result;
    // A switch may well change at the end of the range itself, which does not count.
    const Interval interval = IntervalOf(frozen_);
    const Array first = Where(panel.low == 0, std::sqrt(epsilon_) * panel.high, panel.low);
    const Array v = Concatenate({ExpandDims(first, 0), NodesOf(panel), ExpandDims(panel.high, 0)});
    const Array modes = Vmap([&](const Array& at) { return ModesAt(panel.side, at); })(v);
    const Array is_inside =
        interval.At(panel.side, v[Slice{.stop = -1}]) != interval.End(panel.side);
    const Array changes = Any(Diff(modes, 1, 0) != 0, 1) & is_inside & !IsSliver(panel),
                where = ArgMax(changes);
    result.change_from = Where(Any(changes), v[where], 0);
    result.change_to = Where(Any(changes), v[where + 1], 0);
    return result;
  }

  Panel Halves(const Measured& whole) const {
    const Panel& panel = whole.panel;
    using Ends = std::pair<Array, Array>;
    const Array cut = Where(panel.low == 0, panel.high / 4, (panel.low + panel.high) / 2);
    const auto locate = [&] {
      const Array modes = ModesAt(panel.side, whole.change_from);
      return Bisected([&](const Array& v) { return Any(ModesAt(panel.side, v) != modes); },
                      whole.change_from, whole.change_to, 20 - std::ilogb(epsilon_));
    };
    const Array has_change = whole.change_to > 0;
    const auto [below, above] = f_.num_switches() == 0
                                    ? Ends{cut, cut}
                                    : Cond(has_change, locate, [&] { return Ends{cut, cut}; });
    return {Stack({panel.side, panel.side}), Stack({panel.low, above}), Stack({below, panel.high}),
            Stack({panel.gap_from, Where(has_change, below, -1)})};
  }

  Mesh Refined(const Mesh& now) const {
    // If f has been 0 at every point, so many more panels look for it, at the ends and all over.
    constexpr int kBlindSteps = 32;
    const Measured two = Vmap([&](const Panel& panel) { return Measure(panel); })(now.next);
    const auto store = [&](const Array& stack, const Array& rows) {
      return stack.At(now.slots[0]).Set(rows[0]).At(now.slots[1]).Set(rows[1]);
    };
    const Measured all = TreeMap(store, now.all, two);
    const Array steps = now.steps + 1, total = Sum(all.value, 0), mass = Sum(all.mass, 0);
    // An integral that cancels to nothing is known only to the rounding error of its terms.
    const double rounding = 100 * std::max(epsilon_, Epsilon(total.dtype()));
    // A derivative that cancels, as for a limit at which f is 0, need be no finer than the value.
    const Array size = Maximum(Abs(total), Minimum(mass, Abs(total[0])));
    const Array tolerance = Maximum(Maximum(rtol_ * size, atol_), rounding * (mass + mass[0])) +
                            SmallestNormal(total.dtype());
    const Array is_blind = All(mass[0] == 0) & (steps < std::min<int64_t>(kBlindSteps, max_steps_));
    const Array width = all.panel.high - all.panel.low, has_change = all.change_to > 0;
    const Array unseen = Where((Remainder(steps, 2) == 0) & (all.panel.low > 0), 0, width);
    const Array worst = ArgMax(
        Where(has_change, INFINITY, Where(is_blind, unseen, Max(all.error / tolerance, {1, 2}))));
    const Measured chosen = RowOf(all, worst);
    const Array is_finite = All(IsFinite(mass));
    const Array converged =
        is_finite & All(Sum(all.error, 0) <= tolerance) & !(is_blind | Any(has_change));
    // Still nearer to an end, an overflow within f could pass for a tail that vanishes.
    const Array& high = chosen.panel.high;
    const Array is_narrow = (width[worst] <= 64 * epsilon_ * high) | (high <= epsilon_ / 4);
    const Array is_stuck = (!has_change[worst]) & (is_narrow | !is_finite);
    return {all,
            Halves(chosen),
            Stack({worst, steps + 2}),
            steps,
            converged | is_stuck | (steps >= max_steps_),
            converged};
  }

  Array WithDerivatives(const Panel& panel) const {
    const Interval interval = IntervalOf(operands_);
    const auto nothing = [&] { return zeros_; };
    const Array sum =
        Cond(IsSliver(panel), nothing, [&] { return SumOver(f_, zeros_, interval, panel).value; });
    if (f_.num_switches() == 0) return sum;
    const auto jump = [&] {
      const Array short_of = panel.gap_from * (1 - 4 * epsilon_);
      const Point before = {interval.At(panel.side, short_of), zeros_};
      const Point after = {interval.At(panel.side, panel.low * (1 + 4 * epsilon_)), zeros_};
      const Point met = OnSwitches(f_, ModesAt(panel.side, short_of), before, after, Array(false));
      const Array term = AtSameTime(f_, met, after.t);
      return Where(panel.side == 0, term, -term);
    };
    return sum + Cond(panel.gap_from >= 0, jump, nothing);
  }

  Field f_;
  double rtol_, atol_;
  int64_t max_steps_;
  Arrays operands_, frozen_;
  Array zeros_;
  double epsilon_;
  bool is_differentiated_;
  Probes probes_;
};

}  // namespace
}  // namespace tenzr::solve

namespace tenzr {

detail::FlatResult detail::QuadFlat(const FlatFn& f, const Operand& a, const Operand& b,
                                    const solve::QuadOptions& options) {
  // Each step passes over every slot.
  constexpr int64_t kMostSteps = 1'000'000;
  for (const Operand& limit : {a, b}) solve::ExpectRealScalar("Quad", "the limits", limit);
  if (!(options.rtol >= 0 && options.atol >= 0) || options.max_steps < 0 ||
      options.max_steps > kMostSteps) {
    Fail(
        "Quad: rtol and atol must not be negative, and max_steps must be from 0 to {}; got {}, {} "
        "and {}",
        kMostSteps, options.rtol, options.atol, options.max_steps);
  }
  // x is as precise as the limits, and as what f gives for it.
  DType dtype = Widened(InexactOf(ResultDType(a, b)));
  const auto values = [&](const Arrays& x) {
    Arrays leaves = f({x[0]});
    for (Array& leaf : leaves)
      leaf = IsInexact(leaf.dtype()) ? Widened(leaf) : Astype(leaf, x[0].dtype());
    return leaves;
  };
  Staged staged = Stage(values, {{{}, dtype}});
  const auto like = [&] {
    return Instantiated(Arrays(staged.program->OutBinders().size()), staged.program->OutputTypes());
  };
  if (const DType wide = RealOf(solve::Layout("Quad", like(), true).type().dtype);
      SizeOf(wide) > SizeOf(dtype)) {
    dtype = wide;
    staged = Stage(values, {{{}, dtype}});
  }
  const solve::Layout layout("Quad", like(), true);
  const auto on_vector = [&](const Arrays& x) {
    return layout.Vector(BindAll(*staged.program, Join(staged.captured, Arrays{x[0]})));
  };
  const solve::Field field(solve::Closure::Of(on_vector, {{{}, dtype}, layout.type()}), 0, 0);
  field.replicas().ExpectNone("Quad");
  const auto run = [hollow = field.Hollow(), options](const Arrays& operands, const Mask& varied) {
    return solve::Quadrature(hollow, options, operands, varied).Run();
  };
  const Arrays operands =
      Join(field.closure().captured, Arrays{ToArray(a, dtype), ToArray(b, dtype)});
  const Arrays results = solve::CallKnowingVaried("Quad", run, operands);
  return {layout.Leaves(solve::WithNanSlopesUnless(results[1], results[0], operands)), results[1],
          results[2]};
}

}  // namespace tenzr
