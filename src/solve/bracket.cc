// SPDX-License-Identifier: Apache-2.0
// Roots in brackets, by Chandrupatla's method.
//
// It interpolates the inverse of f through the last three points where they look smooth, and
// bisects where they do not. Every element takes the same operations, so one loop serves them all.
// A few roots always take far longer than the rest, so those are gathered into a smaller loop.

#include "ops/promotion.h"
#include "solve/implicit.h"
#include "solve/subset.h"

namespace tenzr::solve {
namespace {

// The root is between a, the newest point, and b. `next` is where to try f, or a if all is done.
struct Bracket {
  Array a, fa, b, fb, next;
  TENZR_FIELDS(a, fa, b, fb, next);
};

// About the geometric mean of |a| and |b|: the mean of their bits.
Array MiddleSize(const Array& a, const Array& b) {
  const DType bits = detail::IntegerOfSize(SizeOf(a.dtype()), true);
  const Array low = plax::BitcastConvert(Abs(a), bits), high = plax::BitcastConvert(Abs(b), bits);
  return plax::BitcastConvert(low + ShiftRight(high - low, 1), a.dtype());
}

// The middle of the numbers of the type that lie between a and b. Halving by it ends within as many
// steps as the type has bits, however many powers of ten the bracket spans.
Array MiddleByCount(const Array& a, const Array& b) {
  const Array size = MiddleSize(a, b), least = Minimum(a, b);
  return Where(least >= 0, size, Where(Maximum(a, b) > 0, 0, -size));
}

// Where to bisect. Ends of one sign suggest a root of unknown scale, so the cut is at about their
// geometric mean. But the smaller end often only stands for 0, so it is at an eighth of their sum
// at least.
Array MiddleOf(const Array& a, const Array& b) {
  const Array mean = MiddleSize(a, b), least = Abs(a / 8 + b / 8);
  const Array size = Where(mean < least, least, mean);
  return Where((a > 0) & (b > 0), size, Where((a < 0) & (b < 0), -size, a / 2 + b / 2));
}

class BracketSearch {
 public:
  BracketSearch(const Closure& f, const Array& lower, const Array& upper, const Limits& limits)
      : f_(f),
        lower_(lower),
        upper_(upper),
        width_(Abs(upper - lower)),
        limits_(limits),
        epsilon_(Epsilon(lower.dtype())) {}

  using State = std::pair<Bracket, Array>;  // With the steps.

  Result<Array> Run() const {
    const Array f_lower = f_(lower_), f_upper = f_(upper_), middle = MiddleOf(lower_, upper_);
    Bracket first = {lower_, f_lower, upper_, f_upper};
    first.next = Where(IsOpen(first),
                       Where(IsFinite(middle), middle, MiddleByCount(lower_, upper_)), lower_);
    // Most roots are found by then. The rest may be far smaller than their brackets, or 0.
    constexpr int64_t kUsualSteps = 24;
    State usual = Dwindled({first, Array(0)}, std::min(kUsualSteps, limits_.max_steps));
    usual.first.next = ByCountIfWide(usual.first, usual.second);
    const auto goes_on = [&](const State& now) { return GoesOn(now, limits_.max_steps); };
    const auto warily = [&](const State& now) {
      Bracket next = Narrowed(now.first);
      next.next = ByCountIfWide(next, now.second);
      return State{next, now.second + 1};
    };
    const auto [last, steps] = While(goes_on, warily, usual);
    const Array is_a = Abs(last.fa) <= Abs(last.fb),
                x = Where(is_a | IsNan(last.fb), last.a, last.b);
    const Array is_zero = (last.fa == 0) | (last.fb == 0);
    const Array is_closed = HasSignChange(last) & !IsOpen(last);
    return {x, IsFinite(x) & (is_zero | (is_closed & GrowsOutward(last))), steps};
  }

 private:
  static Array IsMoving(const Bracket& bracket) { return Abs(bracket.next - bracket.a) > 0; }

  Array GoesOn(const State& now, int64_t most_steps) const {
    return Replicas(f_.program).Any(IsMoving(now.first)) & (now.second < most_steps);
  }

  // Narrows the brackets, and gathers those that still move whenever they are down to a quarter.
  State Dwindled(const State& start, int64_t most_steps) const {
    // With fewer, another loop would take longer to compile than it is likely to save.
    constexpr int64_t kFewestToGather = 8192;
    const auto step = [&](const State& now) { return State{Narrowed(now.first), now.second + 1}; };
    const int64_t count = lower_.shape().NumElements(), room = count / 4;
    if (count < kFewestToGather || count > INT32_MAX || !Replicas(f_.program).empty() ||
        !HasSubsets(f_))
      return While([&](const State& now) { return GoesOn(now, most_steps); }, step, start);

    const auto is_crowded = [&](const State& now) {
      return (Sum(Astype(IsMoving(now.first), DType::kInt32)) > room) & (now.second < most_steps);
    };
    const auto [all, steps] = While(is_crowded, step, start);
    // Places that are left over all hold the first element.
    const Array moves = Flatten(IsMoving(all));
    const Array place = Where(moves, CumSum(Astype(moves, DType::kInt32)) - 1, room);
    const Array indices = Array::Zeros({room}, DType::kInt32).At(place).Set(Array::Arange(count));
    const auto gather = [&](const Array& x) { return ElementsAt(x, indices); };
    const BracketSearch rest(OnSubset(f_, indices), gather(lower_), gather(upper_), limits_);
    const auto [some, all_steps] = rest.Dwindled({TreeMap(gather, all), steps}, most_steps);
    const auto put_back = [&](const Array& whole, const Array& part) {
      return plax::Reshape(Flatten(whole).At(indices).Set(part), whole.shape());
    };
    return {TreeMap(put_back, all, some), all_steps};
  }

  static Array HasSignChange(const Bracket& bracket) {
    return ((bracket.fa < 0) & (bracket.fb > 0)) | ((bracket.fa > 0) & (bracket.fb < 0));
  }

  // The tolerance is a share of the root, or of the first bracket if that is narrower.
  Array ToleranceAt(const Array& x) const {
    const Array size = Abs(x);
    const Array wanted = limits_.tolerance * Where(size < width_, size, width_);
    return wanted + 2 * epsilon_ * size + 4 * SmallestNormal(x.dtype());
  }

  Array IsOpen(const Bracket& bracket) const {
    return HasSignChange(bracket) & !(Abs(bracket.b - bracket.a) < ToleranceAt(bracket.a));
  }

  // In coordinates in which b is (0, 0) and the dropped end c is (1, 1), a is at (phi, xi). The
  // parabola x = f + k f (f - 1) through them is monotonic, and so worth trusting, if |k| < 1.
  Bracket Narrowed(const Bracket& last) const {
    // A root that is done keeps its value of f, which another loop might round differently.
    const Array &a = last.next, fa = Where(a == last.a, last.fa, f_(a)),
                keeps_b = (fa < 0) == (last.fa < 0);
    const Array b = Where(keeps_b, last.b, last.a), fb = Where(keeps_b, last.fb, last.fa);
    const Array c = Where(keeps_b, last.a, last.b), fc = Where(keeps_b, last.fa, last.fb);
    // These are divided differences, so that no division waits for another.
    const Array secant = (a - b) / (fa - fb), turn = (c - a) / (fc - fa) - secant;
    const Array bend = turn * (fc - fb);  // k (c - b).
    const Array move = fa * (fb / (fc - fb) * turn - secant);
    // A point keeps its distance from both ends, so that the last one closes the bracket.
    const Array margin = ToleranceAt(a) / 2, room = Abs(b - a) - margin, size = Abs(move);
    const Array length = Where(size < margin, margin, Where(size > room, room, size));
    const Array is_smooth = Abs(bend) < Abs(c - b);
    Bracket bracket = {a, fa, b, fb};
    bracket.next = Where(IsOpen(bracket),
                         Where(is_smooth, a + Where(a < b, length, -length), MiddleOf(a, b)), a);
    // An infinite end waits for ByCountIfWide.
    bracket.next = Where(IsFinite(bracket.next), bracket.next, a);
    return bracket;
  }

  Array ByCountIfWide(const Bracket& bracket, const Array& steps) const {
    const Array width = Abs(bracket.b - bracket.a);
    const Array is_wide =
        ((steps & 1) == 0) & (width > 2 * Minimum(Abs(bracket.a), Abs(bracket.b)));
    return Where(IsOpen(bracket) & (is_wide | IsInf(width)), MiddleByCount(bracket.a, bracket.b),
                 bracket.next);
  }

  // A bracket also closes on a pole or a jump. Only at a root does f grow on the way out from it.
  Array GrowsOutward(const Bracket& last) const {
    const Array is_a_low = last.a < last.b, low = Minimum(last.a, last.b),
                high = Maximum(last.a, last.b);
    const Array least = Minimum(lower_, upper_), most = Maximum(lower_, upper_);
    const double stretch =
        std::min(std::pow(epsilon_, -1.0 / 6), std::cbrt(epsilon_) / limits_.tolerance);
    // Where f adds a small x to larger numbers, as in exp(x) - 1, their rounding makes it a
    // staircase.
    const Array stair = Minimum(64 * epsilon_ * width_, 1e-4 * Abs(low));
    const Array distance = Maximum(std::max(16.0, stretch) * ToleranceAt(low), stair);
    const Array goes_down = low - least > most - high;
    const Array outside = Clip(Where(goes_down, low - distance, high + distance), least, most);
    const Array at_end = Where(goes_down == is_a_low, last.fa, last.fb);
    return Abs(f_(outside)) > 1.5 * Abs(at_end);
  }

  Closure f_;
  Array lower_, upper_, width_;
  Limits limits_;
  double epsilon_;
};

}  // namespace
}  // namespace tenzr::solve

namespace tenzr {

solve::Result<Array> detail::RootBetweenFlat(const std::function<Array(const Array&)>& f,
                                             const Operand& lower, const Operand& upper,
                                             const solve::Options& options) {
  // The unknowns take the shape and type that the ends have in common with what f captures.
  ArrayType type = Unify("RootBetween", lower, upper, Widen::kToInexact).first.type();
  const auto traced = [&] {
    return solve::Closure::Of([&](const Arrays& x) { return f(x[0]); }, {type});
  };
  solve::Closure equations = traced();
  const auto result = [&] { return equations.program->OutputTypes()[0]; };
  if (result() != type) {
    type = {CommonShape("RootBetween", type, result()), PromoteTypes(type.dtype, result().dtype)};
    equations = traced();
  }
  if (!IsFloating(type.dtype) || IsHalf(type.dtype) || result().shape != type.shape ||
      !IsFloating(result().dtype)) {
    Fail("RootBetween: the function must be elementwise on float32 or float64, but gives {} for {}",
         result(), type);
  }
  const solve::Limits limits("RootBetween", options, type.dtype, 200);
  const Arrays ends = {Expand(ToArray(lower, type.dtype), type.shape),
                       Expand(ToArray(upper, type.dtype), type.shape)};
  const auto in_type = solve::Closure::Of(
      [&](const Arrays& x) { return Astype(equations(x[0]), type.dtype); }, {type});
  const auto [x, converged, steps] =
      solve::BracketSearch(in_type.Frozen(), StopGradient(ends[0]), StopGradient(ends[1]), limits)
          .Run();
  // A root does not move with the ends. They are in the equations so that an element that failed
  // has NaN for their derivatives too, and only that element.
  const auto spoilt = [&, &converged = converged](const Arrays& at) {
    const Array nothing = 0 * solve::FiniteOrZero(ends[0]) + 0 * solve::FiniteOrZero(ends[1]);
    return (in_type(at[0]) + nothing) * Where(converged, Array::Ones({}, type.dtype), NAN);
  };
  return {AsRootOf(solve::Closure::Of(spoilt, {type}), x, solve::Jacobian::kDiagonal), converged,
          steps};
}

}  // namespace tenzr
