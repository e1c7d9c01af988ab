// SPDX-License-Identifier: Apache-2.0
// Roots in brackets, by Chandrupatla's method.
//
// It interpolates the inverse of f through the last three points where they look smooth, and
// bisects where they do not. Every element takes the same operations, so one loop serves them all.

#include "ops/promotion.h"
#include "solve/implicit.h"

namespace tenzr::solve {
namespace {

// The root is between a, the newest point, and b. `next` is where to try f, or a if all is done.
struct Bracket {
  Array a, fa, b, fb, next;
  TENZR_FIELDS(a, fa, b, fb, next);
};

// The middle of the numbers of the type that lie between a and b. Halving by it ends within as many
// steps as the type has bits, however many powers of ten the bracket spans.
Array MiddleByCount(const Array& a, const Array& b) {
  const DType bits = detail::IntegerOfSize(SizeOf(a.dtype()), true);
  const Array low = plax::BitcastConvert(Abs(a), bits), high = plax::BitcastConvert(Abs(b), bits);
  const Array size = plax::BitcastConvert(low + ShiftRight(high - low, 1), a.dtype());
  const Array least = Minimum(a, b);
  return Where(least >= 0, size, Where(Maximum(a, b) > 0, 0, -size));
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

  Result<Array> Run() const {
    const Array f_lower = f_(lower_), f_upper = f_(upper_), middle = lower_ / 2 + upper_ / 2;
    Bracket first = {lower_, f_lower, upper_, f_upper};
    first.next = Where(IsOpen(first),
                       Where(IsFinite(middle), middle, MiddleByCount(lower_, upper_)), lower_);
    const Replicas all(f_.program);
    using State = std::pair<Bracket, Array>;  // With the steps.
    const auto narrow = [&](const State& start, int64_t most_steps, bool is_wary) {
      const auto goes_on = [&](const State& now) {
        return all.Any(Abs(now.first.next - now.first.a) > 0) & (now.second < most_steps);
      };
      const auto step = [&](const State& now) {
        Bracket next = Narrowed(now.first);
        if (is_wary) next.next = ByCountIfWide(next, now.second);
        return State{next, now.second + 1};
      };
      return While(goes_on, step, start);
    };
    // Most roots are found by then. The rest may be far smaller than their brackets, or 0.
    constexpr int64_t kUsualSteps = 24;
    State usual = narrow({first, Array(0)}, std::min(kUsualSteps, limits_.max_steps), false);
    usual.first.next = ByCountIfWide(usual.first, usual.second);
    const auto [last, steps] = narrow(usual, limits_.max_steps, true);
    const Array is_a = Abs(last.fa) <= Abs(last.fb),
                x = Where(is_a | IsNan(last.fb), last.a, last.b);
    const Array is_zero = (last.fa == 0) | (last.fb == 0);
    const Array is_closed = HasSignChange(last) & !IsOpen(last);
    return {x, IsFinite(x) & (is_zero | (is_closed & GrowsOutward(last))), steps};
  }

 private:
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
    const Array &a = last.next, fa = f_(a), keeps_b = (fa < 0) == (last.fa < 0);
    const Array b = Where(keeps_b, last.b, last.a), fb = Where(keeps_b, last.fb, last.fa);
    const Array c = Where(keeps_b, last.a, last.b), fc = Where(keeps_b, last.fa, last.fb);
    const Array unit = 1 / (fc - fb), phi = (fa - fb) * unit;
    const Array bend = ((a - b) - phi * (c - b)) / (phi * (phi - 1));  // k (c - b).
    const Array move = -fa * unit * ((c - b) + bend * (phi - fb * unit - 1));
    // A point keeps its distance from both ends, so that the last one closes the bracket.
    const Array margin = ToleranceAt(a) / 2, room = Abs(b - a) - margin, size = Abs(move);
    const Array length = Where(size < margin, margin, Where(size > room, room, size));
    const Array is_smooth = Abs(bend) < Abs(c - b);
    Bracket bracket = {a, fa, b, fb};
    bracket.next = Where(IsOpen(bracket),
                         Where(is_smooth, a + Where(a < b, length, -length), a / 2 + b / 2), a);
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
    const Array distance = std::max(16.0, std::pow(epsilon_, -1.0 / 6)) * ToleranceAt(low);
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
