// SPDX-License-Identifier: Apache-2.0
// Conjugate gradients and GMRES against a dense solve.

#include "solve/helpers.h"

namespace tenzr::test {
namespace {

auto SolveBy(bool is_cg, const Array& a, const Array& b,
             const solve::LinearOptions<Array>& options = {}) {
  const auto apply = [&](const Array& x) { return Matmul(a, x); };
  return is_cg ? solve::Cg(apply, b, options) : solve::Gmres(apply, b, options);
}

// Positive definite for Cg, and otherwise not symmetric.
Array MatrixFor(bool is_cg, const Array& x) {
  const Array eye = Array::Eye(x.shape().Dim(0), x.dtype());
  return is_cg ? Matmul(x, Conj(Transpose(x))) + eye : x + 8 * eye;
}

class LinearSolve : public testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(, LinearSolve, testing::Bool(),
                         [](const auto& is_cg) { return is_cg.param ? "Cg" : "Gmres"; });

TEST_P(LinearSolve, EqualsADenseSolveWithItsGradient) {
  std::mt19937_64 engine(2);
  for (const DType dtype : {DType::kFloat64, DType::kComplex128}) {
    const Array x = RandomArray(engine, {70, 70}, dtype), b = RandomArray(engine, {70}, dtype);
    const auto loss = [](bool is_dense) {
      return ValueAndGrad<0, 1>([=](const Array& m, const Array& side) {
        const Array a = MatrixFor(GetParam(), m);
        return Real(
            Sum(Square(is_dense ? linalg::Solve(a, side) : SolveBy(GetParam(), a, side).value)));
      });
    };
    EXPECT_SAME(TreeLeaves(Jit(loss(false))(x, b)), TreeLeaves(loss(true)(x, b)), 1e-7);
  }
}

TEST_P(LinearSolve, PassesTwoOrdersEverywhere) {
  const auto solved = [](const Array& x) {
    return SolveBy(GetParam(), MatrixFor(GetParam(), x), x[0], {.tolerance = 1e-14}).value;
  };
  ExpectTwoOrdersEverywhere(solved, Reshape(F64({1, 0.5, -0.3, 2}), {2, 2}));
}

TEST_P(LinearSolve, APreconditionerSavesSteps) {
  const Array diagonal = Square(Array::Arange(1, 41, DType::kFloat64)), b = OnesLike(diagonal);
  const auto result = SolveBy(GetParam(), Diag(diagonal), b,
                              {.preconditioner = [&](const Array& r) { return r / diagonal; }});
  EXPECT_SAME(result.value, 1 / diagonal, 1e-12);
  EXPECT_EQ(result.steps.Item<int>(), 1);
}

TEST_P(LinearSolve, OnlyAFailureHasNanSlopes) {
  const Array a = Diag(F64({1, 2, 3}));
  const auto total = [&](const Array& b) {
    const auto result = SolveBy(GetParam(), a, b, {.max_steps = 1});
    return Sum(result.value * F64({1, 0, 0}));
  };
  const Array sides = Reshape(F64({1, 1, 1, 2, 0, 0, 0, 0, 0}), {3, 3});
  EXPECT_SAME(Jit(Vmap(Grad(total)))(sides),
              Reshape(F64({kNan, kNan, kNan, 1, 0, 0, 1, 0, 0}), {3, 3}), 1e-12);
}

TEST(LinearSolves, FailForAFunctionThatIsNotLinear) {
  EXPECT_FALSE(solve::Gmres([](const Array& x) { return 2 * x + 0.1; }, F64({5, 3, 4}))
                   .converged.Item<bool>());
  EXPECT_FALSE(
      solve::Cg([](const Array& x) { return x * x * x; }, F64({5})).converged.Item<bool>());
}

TEST(Cg, ChecksTheTrueResidual) {
  const auto second_difference = [](const Array& x) { return -Diff(Pad(x, 1), 2); };
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    for (const int n : {10, 300, 700}) {
      const Array b = Sin(Array::Linspace(0.3, 3, n, dtype));
      const auto result = solve::Cg(second_difference, b);
      const Array miss = linalg::Norm(second_difference(result.value) - b) / linalg::Norm(b);
      const bool is_single = dtype == DType::kFloat32;
      EXPECT_EQ(Converged(result), !is_single || n == 10) << n;
      EXPECT_EQ(Converged(result), miss.Item<double>() <= (is_single ? 1e-5 : 1e-10)) << miss;
    }
  }
}

TEST(Cg, HasTheRightGradientOrNoneForAnUnsymmetricFunction) {
  for (const double skew : {1e-6, 1e-2, 0.1, 3.0}) {
    const Array a = Reshape(F64({4, 1 + skew, 0, 1, 3, 1, skew, 1, 2}), {3, 3}), b = F64({1, 2, 3});
    const Array slope = Grad([&](const Array& side) { return SolveBy(true, a, side).value[0]; })(b);
    if (skew < 1e-3 || !IsAllNan(slope)) {
      EXPECT_SAME(slope, linalg::Inv(a)[0], 1e-9) << skew;
    }
  }
}

TEST(Expm, KeepsItsDigitsBesideALargeEntry) {
  EXPECT_SAME(linalg::Expm(Reshape(F32({1, 1e8, 0, -1}), {2, 2}))(0, 0), Exp(Array(1.0F)), 1e-6);
}

}  // namespace
}  // namespace tenzr::test
