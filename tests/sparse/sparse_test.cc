// SPDX-License-Identifier: Apache-2.0
// Patterns and counts of passes that are worked out by hand.

#include "sparse/helpers.h"
#include "tenzr/solve/solve.h"

namespace tenzr::test {
namespace {

Array Ramp(int64_t n) { return Array::Linspace(0.3, 1.7, n, DType::kFloat64); }

// A row of 0s and 1s for each result.
template <class F, class... Args>
std::string Picture(const F& f, const Args&... args) {
  const SparsityPattern at = SparseJacobian(f, args...).pattern();
  std::string picture;
  for (int64_t row = 0; row < at.num_rows; ++row) picture += std::string(at.num_columns, '0') + ' ';
  for (size_t i = 0; i < at.rows.size(); ++i)
    picture[at.rows[i] * (at.num_columns + 1) + at.columns[i]] = '1';
  return picture;
}

TEST(SparseJacobian, ThePatternHoldsForEveryInput) {
  const Array x = Ramp(3);
  EXPECT_EQ(Picture([](const Array& v) { return Where(v[2] > 0, v[0], v[1]); }, x), "110 ");
  EXPECT_EQ(
      Picture(
          [](const Array& v) { return Cond(v[0] > 0, [&] { return v[1]; }, [&] { return v[2]; }); },
          x),
      "011 ");
  EXPECT_EQ(Picture([](const Array& v, const Array& p) { return v * p; }, x, 0 * x),
            "100 010 001 ");
  EXPECT_EQ(Picture([](const Array& v, const Array& i) { return v[i]; }, x, Array(1)), "111 ");
  const auto shift = [](const Array&, const Array& v) {
    return Concatenate({v[Slice{1}], F64({0})});
  };
  EXPECT_EQ(
      Picture([&](const Array& v, const Array& n) { return For(0, n, shift, v); }, x, Array(0)),
      "111 011 001 ");
}

TEST(SparseJacobian, ConstantsAreFollowedExactly) {
  const Array x = Ramp(3);
  EXPECT_EQ(Picture([](const Array& v) { return Take(v, I32({2, 0})); }, x), "001 100 ");
  EXPECT_EQ(
      Picture([](const Array& v) { return Matmul(Reshape(F64({1, 0, 2, 0, 3, 0}), {2, 3}), v); },
              x),
      "101 010 ");
  EXPECT_EQ(Picture([](const Array& v) { return v * StopGradient(Sum(v)); }, x), "100 010 001 ");
  const auto step = [](const Array& i, const Array& v) { return v.At(i).Set(v[i] * v[i + 1]); };
  EXPECT_EQ(Picture([&](const Array& v) { return For(0, 2, step, v); }, x), "110 011 001 ");
}

TEST(SparseJacobian, OneDenseRowAndColumnCostTwoPasses) {
  const auto arrow = [](const Array& v) {
    return Concatenate({Sin(v) * v[0], ExpandDims(Sum(v * v), 0)});
  };
  const Array x = Ramp(200);
  const auto jacobian = SparseJacobian(arrow, x);
  EXPECT_EQ(jacobian.num_passes(), 3);
  for (const std::string& mode : Modes()) {
    const Array values =
        RunIn(mode, [&](const Arrays& v) { return Arrays{jacobian(v[0])}; }, {x})[0];
    EXPECT_SAME(Dense(jacobian.pattern(), values), JacFwd(arrow)(x), 1e-13);
  }
}

TEST(SparseHessian, StarsSaveColoursAndItTransforms) {
  const auto loss = [](const Array& scale, const Array& v) {
    return scale * Sum(Square(Sin(v) * v[0]));
  };
  const Array x = Ramp(50), two(2.0);
  const auto hessian = SparseHessian<1>(loss, two, x);
  EXPECT_EQ(hessian.num_passes(), 2);
  EXPECT_EQ(hessian.pattern().rows.size(), 99);
  EXPECT_SAME(Dense(hessian.pattern(), Jit(hessian)(two, x)), Tril(Hessian<1>(loss)(two, x)),
              1e-12);
  EXPECT_SAME(Vmap(hessian)(F64({2, 4}), Stack({x, x}))[1], 2 * hessian(two, x), 1e-12);
  CheckGrads([&](const Array& v) { return hessian(two, v); }, x, {.order = 1});
}

TEST(SparseJacobian, TakesTreesAndRulesForReverseModeAlone) {
  const auto doubled = CustomVjp(
      "doubled", [](const Array& v) { return 2 * v; },
      [](const Array& v) { return std::pair{2 * v, v}; },
      [](const Array&, const Array& g) { return std::tuple{2 * g}; });
  using Pair = std::pair<Array, Array>;
  const Pair x = {Ramp(2), Array(3.0)};
  const auto f = [&](const Pair& v) { return Pair{v.second, doubled(v.first)}; };
  EXPECT_EQ(Picture(f, x), "001 100 010 ");
  EXPECT_SAME(SparseJacobian(f, x)(x), F64({1, 2, 2}));
}

TEST(SparseJacobian, ManyPassesShareOneSolve) {
  const auto root = [](const Array& p) {
    return solve::Root([&](const Array& x) { return x * x * x + x - p; }, ZerosLike(p)).value;
  };
  const Array x = Ramp(260), p = x * x * x + x;
  const auto jacobian = SparseJacobian(root, p);
  const Array expected = Array::Eye(260, DType::kFloat64) / (3 * x * x + 1);
  EXPECT_SAME(Dense(jacobian.pattern(), jacobian(p)), expected, 1e-9);
  EXPECT_SAME(Dense(jacobian.pattern(), Jit(jacobian)(p)), expected, 1e-9);
}

TEST(SparseJacobian, TakesARuleThatComputesValueAndTangentTogether) {
  const auto square = CustomJvp(
      "square", [](const Array& x) { return x * x; },
      [](const std::tuple<Array>& x, const std::tuple<Array>& dx) {
        const Array both = Stack({std::get<0>(x), 2 * std::get<0>(dx)}) * std::get<0>(x);
        return std::pair{both[0], both[1]};
      });
  for (const int64_t n : {4, 300})
    EXPECT_SAME(SparseJacobian(square, Ramp(n))(Ramp(n)), 2 * Ramp(n));
}

TEST(SparseJacobian, NamesWhatIsWrong) {
  const auto same = [](const Array& v) { return v; };
  EXPECT_ERROR(SparseJacobian(same, I32({1})), "must hold real floats");
  EXPECT_ERROR(SparseHessian(same, Ramp(2)), "one scalar");
  EXPECT_ERROR(SparseJacobian(same, Ramp(2))(Ramp(3)), "f64[3]");
}

}  // namespace
}  // namespace tenzr::test
