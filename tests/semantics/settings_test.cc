// SPDX-License-Identifier: Apache-2.0
// What a derivative makes of a tree's numbers and integer leaves, and what export keeps of it.

#include <cmath>

#include "support/expect.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/nn/layers.h"
#include "tenzr/optim/optimizers.h"

namespace tenzr::test {
namespace {

using A = const Array&;

struct Spring {
  Array length;
  double k = 5;
  float damping = 2;
  int power = 2;
  TENZR_FIELDS(length, k, damping, power);
};

Array Energy(const Spring& s) { return s.k * Pow(s.length, s.power); }
Array Total(A a, A b) { return a + b; }

class Settings : public EveryMode {};
RUN_IN_EVERY_MODE(Settings);

TEST_P(Settings, ADerivativeHasNanForEachFloat) {
  const Spring spring{Array(3.0F)};
  const auto pulled_back = [](const Spring& s) { return Vjp(Energy, s).second(Array(1.0F)); };
  const auto pushed = [](const Spring& s) {
    return Jvp([](const Spring& t) { return t; }, s, s).second;
  };
  for (const Spring& slope :
       {Run(Grad(Energy), spring), Run(JacFwd(Energy), spring), Run(JacRev(Energy), spring),
        Run(pulled_back, spring), Run(pushed, spring)}) {
    EXPECT_TRUE(std::isnan(slope.k) && std::isnan(slope.damping));
    EXPECT_EQ(slope.power, 2);
  }
}

TEST_P(Settings, ThatNanGivesWayWhereTreesMeet) {
  const Spring spring{Array(3.0F)}, slope = Grad(Energy)(spring);
  const auto meet = [](const Spring& s, A flag) {
    const auto gradient = [&] { return Grad(Energy)(s); };
    const auto itself = [&] { return s; };
    const auto to_model = [&](A, const Spring&) { return s; };
    const auto to_gradient = [&](A, const Spring&) { return gradient(); };
    return std::vector{TreeMap(Total, s, gradient()),
                       TreeMap(Total, gradient(), s),
                       Cond(flag, gradient, itself),
                       Cond(flag, itself, gradient),
                       For(0, 2, to_model, gradient()),
                       For(0, 2, to_gradient, s),
                       For(0, Astype(flag, DType::kInt32), to_model, gradient()),
                       optim::Adam().Update(s, gradient(), optim::Adam().Init(gradient())).first};
  };
  for (const Spring& met : Run(meet, spring, Array(true))) {
    EXPECT_EQ(met.k, 5);
    EXPECT_EQ(met.damping, 2);
  }
  EXPECT_TRUE(std::isnan(TreeMap(Total, slope, slope).k));
  // A NaN of the user's own is a value like any other.
  const Spring unset{Array(3.0F), NAN};
  EXPECT_TRUE(std::isnan(TreeMap(Total, unset, spring).k));
  EXPECT_ERROR(For(0, 1, [&](A, const Spring&) { return spring; }, unset), "static value at k");
}

TEST_P(Settings, AScanAddsUpTheGradientsOfANorm) {
  const auto loss = [](const nn::LayerNorm& norm, A x) { return Sum(norm(x) * x); };
  const nn::LayerNorm norm = nn::LayerNorm::Init(3);
  const Array rows = Array::From<float>({1, 2, 4, 0, 3, 9}, {2, 3});
  const auto accumulate = [&](const nn::LayerNorm& model, A batch) {
    const auto step = [&](const nn::LayerNorm& sum, A x) {
      return std::pair{TreeMap(Total, Grad(loss)(model, x), sum), std::tuple{}};
    };
    return Scan(step, TreeMap(ZerosLike, model), batch).first;
  };
  const nn::LayerNorm sum = Run(accumulate, norm, rows);
  EXPECT_SAME(TreeLeaves(sum), TreeLeaves(Grad(loss)(norm, rows)), 1e-5);
  EXPECT_EQ(sum.epsilon, norm.epsilon);
}

TEST_P(Settings, AnArgumentOfIntegersHasNoDerivative) {
  const auto square = [](A x) { return x * x * 1.0; };
  EXPECT_ERROR(Run(Grad(square), Array(100)), "Grad: the argument has only integers");
  EXPECT_ERROR(Run(JacFwd(square), Array(true)), "JacFwd: the argument has only integers");
  EXPECT_ERROR(Run(Hessian(square), Array(100)), "only integers");
  EXPECT_ERROR(Jvp(square, Array(100), Array(1)), "Jvp: the argument");
  EXPECT_ERROR(Vjp(square, Array(100)), "Vjp: the argument");
  EXPECT_ERROR(Run(Grad<0, 1>(Total), Array(1.0F), Array(1)), "only integers");
}

Array Reimported(const std::function<Array(A)>& f, A x) {
  return Eval(FromStablehlo(ToStablehlo(Trace(f, Array::Zeros(x.shape(), x.dtype())))), {x})[0];
}

TEST_P(Settings, ExportKeepsStopGradient) {
  const auto f = [](A x) { return x * StopGradient(x); };
  const auto twice = [&](A x) { return Reimported([&](A y) { return Reimported(f, y); }, x); };
  EXPECT_SAME(Run(Grad(twice), Array(3.0F)), Array(3.0F));
}

TEST_P(Settings, ExportKeepsTheKinksOfNorms) {
  const std::vector<std::function<Array(A)>> norms = {[](A x) { return linalg::Norm(x); },
                                                      [](A x) { return Std(x); },
                                                      [](A x) { return Hypot(x[0], x[1]); }};
  for (const auto& norm : norms) {
    const auto square = [&](A x) { return Square(Reimported(norm, x)); };
    EXPECT_SAME(Run(Grad(square), F32({0, 0})), F32({0, 0}));
    EXPECT_TRUE(Any(IsNan(Run(Hessian(square), F32({0, 0})))).Item<bool>());
    EXPECT_SAME(Run(Hessian(square), F32({3, 4})),
                Hessian([&](A x) { return Square(norm(x)); })(F32({3, 4})), 1e-5);
  }
}

TEST_P(Settings, ALostRuleIsAnError) {
  const auto round = [](A x) { return Round(x); };
  const auto through = CustomJvp("straight \"through\"", round, [&](const auto& x, const auto& dx) {
    return std::pair{round(std::get<0>(x)), std::get<0>(dx)};
  });
  const auto back = CustomVjp(
      "straight \"through\"", round, [&](A x) { return std::pair{round(x), std::tuple{}}; },
      [](std::tuple<>, A g) { return g; });
  for (const auto& f : std::vector<std::function<Array(A)>>{through, back}) {
    const auto imported = [&](A x) { return Reimported([&](A y) { return Reimported(f, y); }, x); };
    EXPECT_SAME(Run(Vmap(imported), F32({1.2, 2.7})), F32({1, 3}));
    EXPECT_ERROR(Run(Grad(imported), Array(1.2F)),
                 "straight \"through\": its derivative comes from a rule");
    EXPECT_SAME(Run(Grad([&](A w) { return w * imported(Array(2.7F)); }), Array(1.0F)),
                Array(3.0F));
  }
}

TEST(Reimport, AnImportedDecompositionHasItsOwnDerivative) {
  const auto f = [](A a) {
    return TreeLeaves(linalg::Eigh(a))[1](1, 0) + TreeLeaves(linalg::Qr(a))[0](1, 0) +
           Abs(TreeLeaves(linalg::Svd(a))[0](1, 0) + 2);
  };
  const Array a = Diag(F64({1, 2, 4}));
  EXPECT_SAME(Grad([&](A x) { return Reimported(f, x); })(a), Grad(f)(a), 1e-12);
}

TEST_P(Settings, TheLibrarysShortcutsNeedNoRule) {
  const auto f = [](A a) {
    return Sum(linalg::Solve(a, F32({1, 2}))) + Sum(linalg::Inv(a)) + linalg::Norm(a);
  };
  const Array a = Array::From<float>({3, 1, -1, 2}, {2, 2});
  EXPECT_SAME(Run(Grad([&](A x) { return Reimported(f, x); }), a), Grad(f)(a), 1e-5);
}

}  // namespace
}  // namespace tenzr::test
