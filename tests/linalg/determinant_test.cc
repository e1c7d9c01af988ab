// SPDX-License-Identifier: Apache-2.0
// Determinants of badly scaled matrices and their derivatives, against the sum over permutations.

#include <numeric>

#include "support/expect.h"
#include "tenzr/linalg/linalg.h"

namespace tenzr::test {
namespace {

class Determinant : public EveryMode {};
RUN_IN_EVERY_MODE(Determinant);

// Leibniz's formula, in float64.
Array ByPermutations(const Array& matrix) {
  const int64_t n = matrix.shape().Dim(-1);
  Ints order(n), columns;
  std::iota(order.begin(), order.end(), 0);
  std::vector<double> signs;
  do {
    double sign = 1;
    for (int64_t i = 0; i < n; ++i) {
      for (int64_t j = 0; j < i; ++j) sign *= order[j] > order[i] ? -1 : 1;
    }
    signs.push_back(sign);
    columns.insert(columns.end(), order.begin(), order.end());
  } while (std::ranges::next_permutation(order).found);
  const Array chosen = Transpose(Array::From(columns, {std::ssize(signs), n}));
  return Sum(Prod(TakeAlongAxis(Astype(matrix, DType::kFloat64), chosen, 1), 0) *
             Array::From(signs));
}

// Well-conditioned, and with no zero.
Array Dense(int64_t n) {
  std::mt19937_64 engine(n);
  return RandomArray(engine, {n, n}, DType::kFloat64, 0.2, 1) + 2 * Flip(Array::Eye(n), 0);
}

// Diagonal, triangular and dense matrices, with each order of the scales along their rows or
// columns.
Array ScaledMatrices(std::vector<double> scales) {
  const int64_t n = std::ssize(scales);
  Arrays matrices;
  std::ranges::sort(scales);
  do {
    const Array d = Array::From(scales);
    for (const Array& a : {Dense(n) * Array::Eye(n), Triu(Dense(n)), Dense(n)}) {
      matrices.push_back(a * d);
      matrices.push_back(a * ExpandDims(d, 1));
    }
  } while (std::ranges::next_permutation(scales).found);
  return Stack(matrices);
}

// Relative to the largest of each matrix's elements.
void ExpectClose(const Array& got, const Array& expected, double tolerance) {
  const Array flat = Reshape(expected, {expected.shape().Dim(0), -1});
  const Array unit = Maximum(Max(Abs(flat), 1, {.keepdims = true}), 1e-300);
  EXPECT_SAME(Reshape(got, flat.shape().Dims()) / unit, Astype(flat, DType::kFloat64) / unit,
              tolerance);
}

TEST_P(Determinant, IsRightHoweverRowsAndColumnsAreScaled) {
  EXPECT_SAME(Run(linalg::Det, Diag(F32({2e-25, 3e20, 5e18}))), Array(3e14F), 1e-6);
  for (const std::vector<double>& scales : std::vector<std::vector<double>>{
           {1e-30, 1e30}, {2e-25, 3e20, 5e18}, {1e-25, 1e-25, 1e30}, {1e-25, 1e20, 1e22, 1e-12}}) {
    const Array a = ScaledMatrices(scales), expected = Vmap(ByPermutations)(a);
    const Array single = Astype(a, DType::kFloat32);
    ExpectClose(Run(linalg::Det, single), expected, 1e-5);
    const auto [sign, logabsdet] = Run(linalg::Slogdet, single);
    ExpectClose(sign * Exp(logabsdet), expected, 1e-4);
  }
  for (const std::vector<double>& scales :
       std::vector<std::vector<double>>{{1e-250, 1e200, 1e180}, {1e-250, 1e200, 1e-130, 1e180}}) {
    const Array a = ScaledMatrices(scales);
    const Array unscaled = Vmap(ByPermutations)(ScaledMatrices(std::vector(scales.size(), 1.0)));
    const double unit = scales.size() == 3 ? 1e130 : 1;
    ExpectClose(Run(linalg::Det, a), Tile(unscaled, {a.shape().Dim(0) / 6}) * unit, 1e-13);
  }
}

TEST_P(Determinant, SurvivesTermsThatLeaveTheRangeOrDrownOthers) {
  const Array a = Reshape(F32({1, 1e20,  1e20, 0.5,   1,     2,    0.25, 3, 1,     //
                               1, 1e-25, 0,    1e-25, 0,     0,    0,    0, 1e30,  //
                               1, 1e30,  0,    0,     1e-20, 1e30, 0,    0, 1}),
                          {3, 3, 3});
  ExpectClose(Run(linalg::Det, a), Vmap(ByPermutations)(a), 1e-6);
  EXPECT_SAME(Run(linalg::Det, Reshape(F32({16, 16, 16, 17}), {2, 2}) * 0x1p61), Array(0x1p126F));
  const Array many = Concatenate({Array::Full({150}, 0x1.6p20F), Array::Full({150}, 0x1.6p-21F)});
  EXPECT_SAME(Run(linalg::Det, Diag(many)) / std::pow(1.375 * 1.375 / 2, 150), Array(1.0F), 1e-4);
}

TEST_P(Determinant, HasTheGradientOfBadlyScaledMatrices) {
  for (const std::vector<double>& scales :
       std::vector<std::vector<double>>{{2e-25, 3e20, 5e10}, {1e-25, 1e22, 1e4, 1e-3}}) {
    const Array a = ScaledMatrices(scales);
    ExpectClose(Run(Vmap(Grad(linalg::Det)), Astype(a, DType::kFloat32)),
                Vmap(Grad(ByPermutations))(a), 1e-5);
  }
}

TEST_P(Determinant, HasSecondDerivativesAtAnyScaleAndRank) {
  const Array eye = Array::Eye(4, DType::kFloat64), dense = Dense(4);
  const Array scaled = ScaledMatrices({1e-10, 1, 1, 1e8})(Slice{0, 24});
  const Array others = Stack({1e10 * eye, 1e-12 * eye, 1e-15 * dense, 1e15 * dense, 0 * eye,
                              Matmul(dense(kAll, Slice{0, 3}), dense(Slice{0, 3})),
                              Matmul(dense(kAll, Slice{0, 2}), dense(Slice{0, 2})),
                              dense.At(kAll, 1).Set(dense(kAll, 0)), Triu(dense, 1)});
  const Array a = Concatenate({scaled, others}), single = Astype(a, DType::kFloat32);
  const Array expected = Vmap(Hessian(ByPermutations))(a);
  ExpectClose(Run(Vmap(Hessian(linalg::Det)), single), expected, 1e-5);
  ExpectClose(Run(Vmap(JacRev(Grad(linalg::Det))), single), expected, 1e-5);
}

TEST(DeterminantsThirdDerivative, IsRightOrNanAtASingularMatrix) {
  const Array a = Diag(F64({2, 3, 4, 0}));
  const Array got = JacFwd(Hessian(linalg::Det))(a), expected = JacFwd(Hessian(ByPermutations))(a);
  EXPECT_SAME(Where(IsNan(got), expected, got), expected, 1e-12);
}

}  // namespace
}  // namespace tenzr::test
