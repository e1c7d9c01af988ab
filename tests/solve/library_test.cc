// SPDX-License-Identifier: Apache-2.0
// The solvers and their derivatives in an exported library, called from C.

#include "library/machines.h"
#include "solve/helpers.h"

namespace tenzr::test {
namespace {

AwkwardProgram WithSlopes(const std::string& name, const std::function<Array(const Array&)>& f) {
  const auto all = [f](const Arrays& x) { return TreeLeaves(ValueAndGrad(f)(x[0])); };
  return {name, all, {F64({2, 0.5})}, 1e-7};
}

TEST(ExportedSolvers, AgreeWithEagerMode) {
  const auto until = [](const Array& p) {
    return solve::OdeUntil(
               [&](const Array&, const Array& y) { return Where(y < 0.7, -y, -p[0] * y); },
               [&](const Array&, const Array& y) { return y - p[1]; }, Array(1.0), 0, 9)
        .time;
  };
  const auto between = [](const Array& p) {
    const Array targets = p[1] * Array::Linspace(0.1, 9, 10'000, DType::kFloat64);
    return Mean(
        solve::RootBetween([&](const Array& x) { return Pow(x, p[0]) - targets; }, 0.01, 9).value);
  };
  const auto within = [](const Array& p) {
    const auto residuals = [&](const Array& x) {
      return Stack({Exp(x[0]) - p[0], x[1] - 1, x[0] * x[1]});
    };
    return Sum(
        solve::LeastSquaresWithin(residuals, F64({0, 0}), F64({0, 0}), Stack({p[0], p[1]})).value);
  };
  const auto quad = [](const Array& p) {
    return solve::Quad([&](const Array& x) { return Exp(-p[0] * Abs(x - 1)); }, p[1], INFINITY)
        .value;
  };
  ExpectExportedAgree(MachineNamed("native"),
                      {WithSlopes("OdeUntil", until), WithSlopes("RootBetween", between),
                       WithSlopes("LeastSquaresWithin", within), WithSlopes("Quad", quad)});
}

}  // namespace
}  // namespace tenzr::test
