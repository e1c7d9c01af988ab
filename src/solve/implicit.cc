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

Array SolveWithJacobian(const Closure& f, const Array& x, const Array& b, Jacobian jacobian) {
  const int64_t n = x.shape().Dim(0);
  if (jacobian == Jacobian::kDense || n <= kMaxDenseUnknowns)
    return linalg::Solve(WithJacobian(f, x).second, b);
  const auto linear = Linearize([&](const Array& at) { return f(at); }, x).second;
  const Closure apply = Closure::Of([&](const Arrays& v) { return linear(v[0]); }, {x.type()});
  const Limits limits("CustomRoot", {}, x.dtype(), UsualLinearSteps(n));
  return LinearSystem{jacobian == Jacobian::kPositive, apply, NoPreconditioner(x.type()), limits}
      .SolveOrNan(b);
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

Array AsRootOf(const Closure& f, const Array& root, Jacobian jacobian) {
  const auto rule = [hollow = f.Hollow(), jacobian](const Arrays& operands,
                                                    const Arrays& tangents) {
    const Closure own = hollow.With(operands);
    const Array x = AsRootOf(own, operands.back(), jacobian);
    const Array change = ChangeOf(own, x, tangents);
    return std::pair{
        Arrays{x}, Arrays{IsNull(change) ? change : SolveWithJacobian(own, x, -change, jacobian)}};
  };
  return CallWithLazyRule(
      "root", [](const Arrays& operands) { return Arrays{operands.back()}; }, rule,
      Join(f.captured, Arrays{StopGradient(root)}))[0];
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

Arrays detail::CustomRootFlat(const FlatFn& f, const FlatFn& solver, const Arrays& guess) {
  const solve::Layout layout("CustomRoot", guess);
  const Arrays root = solve::WithoutDerivatives([&] { return solver(guess); });
  if (TypesOf(root) != TypesOf(guess))
    Fail("CustomRoot: the solver must return {}, got {}", TypesOf(guess), TypesOf(root));
  if (Tracer::Current() == nullptr) return root;
  const auto equations = solve::Closure::Of(f, layout);
  solve::ExpectSquare("CustomRoot", equations, layout);
  return layout.Leaves(AsRootOf(equations, layout.Vector(root), solve::Jacobian::kGeneral));
}

}  // namespace tenzr
