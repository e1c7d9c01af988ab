// SPDX-License-Identifier: Apache-2.0
// The derivatives of a root.
//
// If f(c, x) = 0 defines x as a function of c, then J dx + (df/dc) dc = 0, where J is the Jacobian
// in x. So the tangent of a root is one linear solve, however the root was found. The rule is made
// of differentiable ops and calls itself for the root, which gives the higher derivatives.

#include "solve/implicit.h"

#include "solve/linear.h"
#include "tenzr/linalg/linalg.h"

namespace tenzr::solve {
namespace {

// A larger Jacobian takes more than 32 MB.
constexpr int64_t kMaxDenseUnknowns = 2048;

Arrays Last(const Arrays& operands) { return {operands.back()}; }

Array SolveWithJacobian(const Closure& f, const Array& x, const Array& b, Jacobian jacobian) {
  if (jacobian == Jacobian::kDiagonal) return b / Jvp(f, x, OnesLike(x)).second;
  const Replicas all(f.program);
  const int64_t n = x.shape().Dim(0);
  if (jacobian == Jacobian::kDense || (n <= kMaxDenseUnknowns && all.empty()))
    return SolveBalanced(WithJacobian(f, x).second, b);
  const auto linear = Linearize([&](const Array& at) { return f(at); }, x).second;
  const Closure apply = Closure::Of([&](const Arrays& v) { return linear(v[0]); }, {x.type()});
  const Limits limits("CustomRoot", {}, x.dtype(), UsualLinearSteps(n * all.size()));
  return LinearSystem{jacobian == Jacobian::kPositive, apply, NoPreconditioner(x.type()), limits,
                      all}
      .SolveOrNan(b);
}

// Whether Newton's step from x is at most `tolerance` of its size. A root at 0 has no size. So x
// also passes if it is that far below the guess, and the step either takes it as far again toward
// 0, or is lost in the guess's rounding. At a pole, and only there, the step is short although x is
// no root: a far longer one then changes f by much less than the Jacobian says.
Array IsNearRoot(const Closure& f, const Array& x, const Array& guess, double tolerance) {
  const Replicas all(f.program);
  const double epsilon = Epsilon(x.dtype());
  const Array residuals = f(x), step = SolveWithJacobian(f, x, -residuals, Jacobian::kGeneral);
  const Array size = all.Length(x), start = all.Length(guess), move = all.Length(step);
  const Array is_zero = (size <= tolerance * start) & ((all.Length(x + step) <= tolerance * size) |
                                                       (move <= 4 * epsilon * start));
  const Array stretch =
      Maximum(std::sqrt(epsilon) * Maximum(size, start) / PositiveOrOne(move), 16);
  const Array is_pole = all.Length(f(x + stretch * step) - residuals) < 2 * all.Length(residuals);
  return ((move <= tolerance * size) | is_zero) & !is_pole;
}

// The check costs a linear solve, so it is left to the derivative's rule.
Array AsCheckedRootOf(const Closure& f, const Array& root, const Array& guess, double tolerance) {
  const auto rule = [hollow = f.Hollow(), tolerance](const Arrays& operands,
                                                     const Arrays& tangents) {
    const Arrays frozen = StopGradient(operands);
    const Array is_root =
        IsNearRoot(hollow.With(frozen), frozen.back(), frozen.end()[-2], tolerance);
    const auto checked = [&](const Arrays& in) {
      const Closure own = hollow.With(in);
      return Arrays{
          WithNanSlopesUnless(is_root, AsRootOf(own, in.back(), Jacobian::kGeneral), own.captured)};
    };
    const Duals out = RunJvp(checked, operands, tangents);
    return std::pair{out.primals, out.tangents};
  };
  return CallWithLazyRule("root", Last, rule,
                          Join(f.captured, StopGradient(Arrays{guess, root})))[0];
}

// It passes each op on, with operands that carry no derivative.
class FreezingTracer : public Tracer {
 public:
  Arrays Process(const Primitive& primitive, Arrays operands) override {
    for (Array& operand : operands) {
      if (operand.IsSymbolic() && HasTangent(operand.type())) operand = plax::StopGradient(operand);
    }
    return Bind(primitive, std::move(operands));
  }
};

}  // namespace

Array SolveBalanced(const Array& a, const Array& b) {
  if (a.shape().NumElements() == 1) return b / Flatten(a);
  const Array sizes = Abs(StopGradient(a));
  const Array rows = PositiveOrOne(Max(sizes / PositiveOrOne(Max(sizes, 0)), 1));
  return linalg::Solve(a / ExpandDims(rows, 1), b / rows);
}

Array AsRootOf(const Closure& f, const Array& root, Jacobian jacobian) {
  const auto rule = [hollow = f.Hollow(), jacobian](const Arrays& operands,
                                                    const Arrays& tangents) {
    const Closure own = hollow.With(operands);
    const Array x = AsRootOf(own, operands.back(), jacobian);
    const Array change = ChangeOf(own, x, tangents);
    return std::pair{
        Arrays{x}, Arrays{IsNull(change) ? change : SolveWithJacobian(own, x, -change, jacobian)}};
  };
  return CallWithLazyRule("root", Last, rule, Join(f.captured, Arrays{StopGradient(root)}))[0];
}

Closure GradientOf(const std::function<Array(const Array&)>& f, const ArrayType& vector) {
  return Closure::Of([&](const Arrays& x) { return Grad(f)(x[0]); }, {vector});
}

Arrays WithoutDerivatives(const std::function<Arrays()>& run) {
  if (Tracer::Current() == nullptr) return run();
  return StopGradient(FreezingTracer().Call([&](const Arrays&) { return run(); }, {}));
}

}  // namespace tenzr::solve

namespace tenzr {

Arrays detail::CustomRootFlat(const FlatFn& f, const FlatFn& solver, const Arrays& guess,
                              const CustomRootOptions& options) {
  const solve::Layout layout("CustomRoot", guess);
  if (!(options.tolerance >= 0))
    Fail("CustomRoot: the tolerance must not be negative, got {}", options.tolerance);
  const Arrays root = solve::WithoutDerivatives([&] { return solver(guess); });
  if (TypesOf(root) != TypesOf(guess))
    Fail("CustomRoot: the solver must return {}, got {}", TypesOf(guess), TypesOf(root));
  if (Tracer::Current() == nullptr) return root;
  const auto equations = solve::Closure::Of(f, layout);
  solve::ExpectSquare("CustomRoot", equations, layout);
  const Array x = layout.Vector(root);
  if (std::isinf(options.tolerance))
    return layout.Leaves(AsRootOf(equations, x, solve::Jacobian::kGeneral));
  return layout.Leaves(
      solve::AsCheckedRootOf(equations, x, layout.Vector(guess), options.tolerance));
}

}  // namespace tenzr
