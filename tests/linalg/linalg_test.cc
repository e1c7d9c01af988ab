// SPDX-License-Identifier: Apache-2.0
// Decompositions against their definitions, derivatives against differences, and awkward input.

#include "tenzr/linalg/linalg.h"

#include "support/expect.h"

namespace tenzr::test {
namespace {

using enum DType;
using A = const Array&;
namespace la = linalg;

class LinalgOn : public EveryMode {};
RUN_IN_EVERY_MODE(LinalgOn);

Array R(const Shape& shape, DType dtype = kFloat64) {
  std::mt19937_64 engine(shape.NumElements());
  return RandomArray(engine, shape, dtype);
}

Array H(A x) { return Conj(SwapAxes(x, -1, -2)); }

void ExpectOrthonormal(A q, double tolerance) {
  const Array gram = Matmul(H(q), q);
  EXPECT_SAME(gram, BroadcastTo(Array::Eye(q.shape().Dim(-1), q.dtype()), gram.shape()), tolerance);
}

struct Factors {
  Arrays lu;
  la::QrResult qr;
  la::SvdResult svd;
  la::EighResult eigh;  // Of the square corner.
  TENZR_FIELDS(lu, qr, svd, eigh);
};

Array Corner(A a) {
  const Slice first{.stop = std::min(a.shape().Dim(-2), a.shape().Dim(-1))};
  return a(kEllipsis, first, first);
}

Factors Factor(A a) {
  return {plax::Lu(a), la::Qr(a, {.full_matrices = true}), la::Svd(a), la::Eigh(Corner(a))};
}

// `unit` is the size of the elements, for each matrix or for all.
void ExpectFactors(A matrices, const Factors& f, double tolerance, const Operand& unit = 1) {
  SCOPED_TRACE(matrices.type().ToString());
  const Array a = matrices / unit;
  const int64_t m = a.shape().Dim(-2), k = std::min(m, a.shape().Dim(-1));
  const Slice first{.stop = k};
  const Array l = Tril(f.lu[0](kEllipsis, first), -1) + Array::Eye(m, k);
  EXPECT_SAME(Matmul(l, Triu(f.lu[0](kEllipsis, first, kAll)) / unit),
              TakeAlongAxis(a, f.lu[2](kEllipsis, kNewAxis), -2), tolerance);
  EXPECT_TRUE(All(Abs(l) < 1.5));

  ExpectOrthonormal(f.qr.q, tolerance);
  EXPECT_SAME(f.qr.r, Triu(f.qr.r));
  EXPECT_SAME(Matmul(f.qr.q, f.qr.r / unit), a, tolerance);

  const auto& [u, s, vh] = f.svd;
  ExpectOrthonormal(u, tolerance);
  ExpectOrthonormal(vh, tolerance);
  EXPECT_SAME(s, Sort(Abs(s), -1, {.descending = true}));
  EXPECT_SAME(Matmul(u(kEllipsis, first) * (ExpandDims(s, -2) / unit), vh(kEllipsis, first, kAll)),
              a, tolerance);

  const auto& [w, v] = f.eigh;
  ExpectOrthonormal(v, tolerance);
  EXPECT_SAME(w, Sort(w));
  EXPECT_SAME(Matmul(v * (ExpandDims(w, -2) / unit), H(v)), (Corner(a) + H(Corner(a))) / 2,
              tolerance);
}

// Singular, repeated, graded and defective matrices, besides a plain one.
Array HardMatrices(int64_t m, int64_t n, DType dtype) {
  const Array row = Array::Arange(m, kFloat64)(kAll, kNewAxis), column = Array::Arange(n, kFloat64);
  const Array plain = R({m, n}, dtype);
  const Array wilkinson = Where(row == column, Abs(row - m / 2) / m, Abs(row - column) == 1);
  return Astype(Stack({plain, ZerosLike(plain), OnesLike(plain), row == column, row + 1 == column,
                       row + column == m - 1, 1 / (row + column + 1), wilkinson,
                       plain * Pow(0.1, row) * Pow(0.1, column), Where(column % 3 == 0, 0, plain),
                       Matmul(R({m, 2}, dtype), R({2, n}, dtype))}),
                dtype);
}

TEST_P(LinalgOn, FactorsMeetTheirDefinitions) {
  for (const auto& [a, tolerance] : {std::pair{HardMatrices(37, 37, kFloat32), 2e-5},
                                     std::pair{HardMatrices(20, 41, kComplex128), 1e-13}}) {
    ExpectFactors(a, Run(Factor, a), tolerance);
  }
}

TEST(Linalg, EverySmallShapeAndBlockBoundary) {
  for (const DType dtype : {kFloat64, kComplex128}) {
    ExpectFactors(HardMatrices(70, 50, dtype), Factor(HardMatrices(70, 50, dtype)), 1e-13);
    for (const int m : {1, 2, 3, 9, 17, 33, 65}) {
      for (const int n : {1, 2, 3, 16, 49}) {
        const Array a = m * n < 1000 ? HardMatrices(m, n, dtype) : R({m, n}, dtype);
        ExpectFactors(a, Factor(a), 1e-13);
      }
      const Array a = R({2, m, m}, dtype), b = R({2, m, 3}, dtype);
      const Array gram = Matmul(a, H(a)) + Array::Eye(m);
      const Array l = la::Cholesky(Tril(gram) + Triu(a + kNan, 1), {.symmetrize = false});
      EXPECT_SAME(Matmul(l, H(l)), gram, 1e-13);
      EXPECT_SAME(la::Cholesky(gram, {.upper = true}), H(l), 1e-13);
      EXPECT_SAME(Matmul(a, la::Solve(a, b)), b, 1e-11);
      EXPECT_SAME(Matmul(a[0], la::Solve(a[0], b(0, kAll, 0))), b(0, kAll, 0), 1e-11);
    }
  }
}

TEST(Linalg, MatricesLargeEnoughForThreads) {
  for (const DType dtype : {kFloat64, kComplex128}) {
    for (const Shape& shape : {Shape{150, 150}, Shape{60, 230}, Shape{230, 60}, Shape{300, 5}}) {
      const Array a = R(shape, dtype);
      const Factors f = Factor(a);
      ExpectFactors(a, f, 1e-12);
      const auto [u, s, vh] = la::Svd(a, {.full_matrices = false});
      EXPECT_SAME(Matmul(u * s, vh), a, 1e-12);
      EXPECT_SAME(Matmul(la::Qr(a).q, la::Qr(a).r), a, 1e-12);
      EXPECT_SAME(la::Svdvals(a), s, 1e-12);
      const Array h = (Corner(a) + H(Corner(a))) / 2, above = Triu(h + kNan, 1);
      EXPECT_SAME(la::Eigvalsh(Tril(h) + above, {.symmetrize = false}), f.eigh.eigenvalues, 1e-12);
      const auto [w, v] = la::Eigh(Triu(h) + H(above), {.upper = true, .symmetrize = false});
      EXPECT_SAME(Matmul(v * w, H(v)), h, 1e-12);
    }
  }
}

TEST(Linalg, EveryFormOfTriangularSolve) {
  for (const auto& [n, count] : {std::pair{3, 2}, {40, 1}, {40, 7}}) {
    const Array a = R({2, n, n}, kComplex128) / n + 2 * Array::Eye(n);
    for (int form = 0; form < 24; ++form) {
      const TriangularSolveAttrs attrs = {form % 2 == 1, form / 2 % 2 == 1, form / 4 % 2 == 1,
                                          form >= 8, form >= 16};
      Array t = attrs.lower ? Tril(a) : Triu(a);
      if (attrs.unit_diagonal) t = Where(Array::Eye(n) == 1, 1, t);
      if (attrs.transpose) t = attrs.conjugate ? H(t) : SwapAxes(t, 1, 2);
      const Array x = R(attrs.left_side ? Shape{2, n, count} : Shape{2, count, n}, kComplex128);
      const Array b = attrs.left_side ? Matmul(t, x) : Matmul(x, t);
      EXPECT_SAME(plax::TriangularSolve(a, b, attrs), x, 1e-13) << n << " " << form;
    }
  }
}

TEST(Linalg, LargeMatricesWithBadValuesPrintNothing) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  for (const DType dtype : {kFloat64, kComplex128}) {
    const Array unit = Reshape(F64({1e-300, 1e300}), {2, 1, 1}), plain = R({70, 70}, dtype);
    const Array bad = Stack({plain.At(5, 3).Set(kNan), plain.At(69, 69).Set(kInf), plain + kNan});
    const Factors f = Factor(Concatenate({plain * unit, bad}));
    ExpectFactors(plain * unit, TreeMap([](A x) { return x[Slice{.stop = 2}]; }, f), 1e-13, unit);
    for (A x : TreeLeaves(std::pair{f.svd, f.eigh})) EXPECT_TRUE(All(IsNan(x[Slice{.start = 2}])));
    for (A x : {f.lu[0], f.qr.r}) EXPECT_FALSE(Any(All(IsFinite(x[Slice{.start = 2}]), {1, 2})));
    const Array eye = Array::Eye(70, dtype), singular = eye.At(60, 60).Set(0);
    const Array factors = la::Cholesky(Stack({singular, eye.At(69, 3).Set(kNan), -eye, eye}));
    EXPECT_SAME(IsNan(factors[Slice{.stop = 3}]), Tril(Array::Ones({3, 70, 70})) == 1);
    EXPECT_SAME(factors[3], eye);
    EXPECT_FALSE(All(IsFinite(la::Inv(singular))));
    EXPECT_FALSE(All(IsFinite(la::Solve(singular, plain[0]))));
    EXPECT_SAME(la::Slogdet(singular).logabsdet, F64({-kInf})[0]);
  }
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
}

TEST(Linalg, PivotsMayHaveNoReciprocal) {
  const Array a = (Array::Eye(40, kFloat64) * 2).At(0, 0).Set(0x1p-1040).At(1, 0).Set(0x1p-1041);
  EXPECT_SAME(la::Solve(a, a), Array::Eye(40, kFloat64));
}

TEST_P(LinalgOn, ExtremeScalesAndBadValuesStayInTheirOwnMatrix) {
  const Array unit = Reshape(F64({1e-200, 1, 1e200}), {3, 1, 1});
  const Array a = R({4, 3}) * unit;
  const Array bad = Stack({a[1].At(1, 0).Set(kNan), a[1].At(2, 2).Set(kInf)});
  const Factors f = Run(Factor, Concatenate({a, bad}));
  ExpectFactors(a, TreeMap([](A x) { return x[Slice{.stop = 3}]; }, f), 1e-13, unit);
  for (A x : TreeLeaves(std::pair{f.svd, f.eigh})) EXPECT_TRUE(All(IsNan(x[Slice{.start = 3}])));
  for (A x : {f.lu[0], f.qr.r}) EXPECT_FALSE(All(IsFinite(x[3])) | All(IsFinite(x[4])));
}

TEST_P(LinalgOn, SingularAndIndefiniteMatrices) {
  const Array singular = Diag(F32({2, 0, 3, 4}));
  const Arrays got = Run(
      [](A a) {
        return Arrays{la::Cholesky(a - 1), la::Inv(a),          la::Solve(a, a[0] + 1),
                      la::Det(a),          la::Slogdet(a).sign, la::Slogdet(a).logabsdet,
                      Grad(la::Det)(a)};
      },
      singular);
  EXPECT_SAME(got[0], Tril(singular + kNan));
  EXPECT_FALSE(All(IsFinite(got[1])) | All(IsFinite(got[2])));
  EXPECT_SAME(Stack({got[3], got[4], got[5]}), F32({0, 0, -kInf}));
  EXPECT_SAME(got[6], Diag(F32({0, 24, 0, 0})), 1e-5);
}

TEST_P(LinalgOn, EmptyMatricesAndBatches) {
  const auto all = [](A none, A tall, A no_batch) {
    return TreeLeaves(std::tuple{la::Det(none), la::Slogdet(none), la::Qr(tall, {true}).q,
                                 la::Svd(tall).u, la::Svd(H(tall)).vh, plax::Lu(tall)[2],
                                 la::Lstsq(tall, Array::Ones({2})), la::Pinv(tall), la::Norm(tall),
                                 la::Norm(tall, kAll, {.ord = 2}), la::Inv(none),
                                 la::Cholesky(none), la::Eigh(none), la::Solve(none, H(tall)),
                                 la::Inv(no_batch), la::Eigh(no_batch).eigenvectors});
  };
  const Array one(1.0F), zero(0.0F), eye = Array::Eye(2), empty = Array::Zeros({0});
  const Array none = Array::Zeros({0, 0}), flat = Array::Zeros({0, 2}),
              batch = Array::Zeros({0, 4, 4});
  EXPECT_SAME(
      Run(all, none, H(flat), batch),
      (Arrays{one,  one,  zero, eye,  eye,  eye,   I32({0, 1}), empty, Array(2.0F), Array(0), empty,
              flat, zero, zero, none, none, empty, none,        flat,  batch,       batch}));
  const auto total = [&](const Arrays& x) {
    Array sum = zero;
    for (A y : all(x[0], x[1], x[2])) sum += Sum(y);
    return sum;
  };
  EXPECT_SAME(Run(Grad(total), Arrays{none, H(flat), batch}), (Arrays{none, H(flat), batch}));
}

TEST_P(LinalgOn, NormAndItsSquareAreFlatAtZero) {
  const auto total = [](A x) {
    const Array norms = Stack({la::Norm(x), la::Norm(x, kAll, {.ord = 1}), la::Norm(x[0]),
                               la::Norm(x[0], 0, {.ord = 3}), la::Norm(x[0], 0, {.ord = 0.5}),
                               la::Norm(x[0], 0, {.ord = kInf}), la::Norm(x, kAll, {.ord = 2})});
    return Sum(norms + norms * norms);
  };
  const Array zeros = Array::Zeros({2, 2});
  EXPECT_SAME(Run(Grad(total), zeros), zeros);
  EXPECT_SAME(Run(JacFwd(total), zeros), zeros);
}

// Each takes a square matrix of size 4.
const std::vector<std::function<Arrays(A)>> kFunctions = {
    [](A a) { return Arrays{la::Cholesky(a + 4 * Array::Eye(4))}; },
    [](A a) { return Arrays{la::Solve(a, Sin(a[0])), la::Solve(R({4, 4}), a), la::Inv(a)}; },
    [](A a) {
      return Arrays{la::SolveTriangular(R({4, 4}) + 2, Stack({a, a * a}), {.transpose = true})};
    },
    [](A a) { return TreeLeaves(std::pair{la::Det(a), la::Slogdet(a)}); },
    [](A a) { return TreeLeaves(la::Qr(a(kAll, Slice{0, 2}), {.full_matrices = true})); },
    [](A a) { return TreeLeaves(std::pair{la::Eigh(a), la::Eigvalsh(a, {true, false})}); },
    [](A a) { return TreeLeaves(la::Svd(a(kAll, Slice{0, 3}))); },
    [](A a) { return TreeLeaves(la::Lstsq(a(kAll, Slice{0, 2}), a(kAll, 3))); },
    [](A a) {
      return Arrays{la::Pinv(Matmul(a(Slice{0, 3}, Slice{0, 2}), a[Slice{2, 4}]), {1e-9})};
    },
};

Arrays AllFunctions(A a) {
  Arrays results;
  for (const auto& f : kFunctions) std::ranges::copy(f(a), std::back_inserter(results));
  return results;
}

TEST(Linalg, TwoOrdersOfDerivativesMatchDifferences) {
  for (const DType dtype : {kFloat64, kComplex128}) {
    for (size_t i = 0; i < kFunctions.size(); ++i) {
      const Array a = R({4, 4}, dtype) + Diag(F64({1, 2, -2, 3}));
      EXPECT_NO_THROW(CheckGrads(kFunctions[i], a)) << i << " in " << dtype;
    }
  }
}

TEST_P(LinalgOn, MappedGradientsEqualALoop) {
  const auto gradient = Grad([](A a) {
    Array total(0.0);
    for (A y : AllFunctions(a)) total += Sum(Sin(y));
    return total;
  });
  const Array batch = R({2, 4, 4}) + Diag(F64({1, 2, -2, 3}));
  EXPECT_SAME(Run(Vmap(gradient), batch), Stack({gradient(batch[0]), gradient(batch[1])}), 1e-9);
}

TEST(Linalg, GradientsExistWhereValuesRepeat) {
  const Array eye = Array::Eye(4, kFloat64), tall = eye(kAll, Slice{0, 2});
  const auto gradient = [](const std::function<Array(A)>& f, A at) {
    return Grad(Jit([&](A a) { return Sum(f(a)); }, {.backend = "interpreter"}))(at);
  };
  EXPECT_SAME(gradient([](A a) { return la::Eigvalsh(a); }, eye), eye, 1e-14);
  EXPECT_SAME(gradient([](A a) { return la::Eigh(a).eigenvalues; }, eye), eye, 1e-14);
  EXPECT_SAME(gradient([](A a) { return la::Svd(a).s; }, tall), tall, 1e-14);
  EXPECT_SAME(gradient([](A a) { return la::Qr(a).r; }, eye), 0 * eye + 1, 1e-14);
  CheckGrads([&](A a) { return la::Lstsq(a, R({4})).solution; }, tall);
  CheckGrads(la::Det, eye, {.order = 3});
  CheckGrads(la::Det, Array::Zeros({4, 4}, kFloat64), {.order = 1});
  CheckGrads(la::Det, Triu(eye * 0 + 1, 1), {.order = 1});
}

TEST(Linalg, OneMatrixIsNotCopiedForABatchOfSides) {
  const auto solve = [](A a, A b) { return la::Solve(a, b); };
  const Array a = R({50, 50});
  for (const Txpr& txpr : {Trace(Vmap(solve, {.in_axes = {kNoAxis, 0}}), a, R({7, 50})),
                           Trace(solve, a, R({7, 50, 2}))}) {
    EXPECT_EQ(txpr.ToString().find("[7,50,50]"), std::string::npos);
    EXPECT_GT(CountOps(txpr, OpCode::kTriangularSolve), 0);
  }
}

TEST(Linalg, TypesAndKnownValues) {
  const Array a = Array::From<int>({2, 1, 1, 2}, {2, 2});
  EXPECT_SAME(la::Eigh(a).eigenvalues, F32({1, 3}));
  EXPECT_SAME(la::Eigh(a).eigenvectors, Reshape(F32({1, 1, -1, 1}), {2, 2}) / std::sqrt(2), 1e-7);
  EXPECT_SAME(la::Solve(Astype(a, kBFloat16), I32({3, 3})), F32({1, 1}));
  EXPECT_SAME(la::Solve(a, F64({3, 3})), F64({1, 1}));
  EXPECT_SAME(la::Trace(a), Array(4));
  EXPECT_SAME(la::Norm(Astype(F32({300, 400}), kFloat16)), Astype(Array(500), kFloat16));
  EXPECT_SAME(la::Det(Diag(F32({1e30, 1e30, 1e-30, -1e-30}))), Array(-1.0F), 1e-4);
  // A fit by powers up to the 14th, whose matrix has a condition number of about 1e10.
  const Array powers = Pow(Array::Linspace(0, 1, 40, kFloat64)(kAll, kNewAxis), Array::Arange(15));
  EXPECT_LT(la::Lstsq(powers, Sum(powers, 1)).residuals.Item<double>(), 1e-25);
}

TEST(Linalg, Errors) {
  const Array wide = Array::Zeros({2, 3}), square = Array::Eye(2), v = Array::Zeros({3});
  EXPECT_ERROR(la::Inv(wide), "Inv: expected square matrices, got f32[2,3]");
  EXPECT_ERROR(la::Eigh(v), "Eigh: expected square matrices, got f32[3]");
  EXPECT_ERROR(la::Svd(v), "Svd: expected matrices, got f32[3]");
  EXPECT_ERROR(plax::Lu(v), "lu: expected matrices");
  EXPECT_ERROR(la::Solve(square, v), "Solve: for f32[2,2], b must be [2] or [..., 2, columns]");
  EXPECT_ERROR(la::Lstsq(wide, Array(1.0F)), "Lstsq: for f32[2,3], b must be");
  EXPECT_ERROR(la::Solve(Array::Zeros({3, 2, 2}), Array::Zeros({2, 2, 2})), "do not broadcast");
  EXPECT_ERROR(la::Pinv(wide, {-1}), "Pinv: rcond must not be negative");
  EXPECT_ERROR(la::Norm(wide, kAll, {.ord = 3}), "a matrix norm's order is");
  EXPECT_ERROR(la::Norm(v, kAll, {.nuclear = true}), "the nuclear norm needs two axes");
  EXPECT_ERROR(la::Norm(wide[kNewAxis], kAll, {.ord = 1}), "an order needs one axis or two");
  EXPECT_ERROR(la::Norm(wide, kAll, {.ord = 1, .nuclear = true}), "not both");
  EXPECT_ERROR(la::Norm(Array::Zeros({0}), 0, {.ord = -kInf}), "the axis is empty");
  EXPECT_ERROR(la::Trace(v), "Trace: expected matrices");
}

TEST_P(LinalgOn, DetHasItsGradientWhereItLeavesTheRange) {
  const Array a = Array::Eye(4) + Tril(Array::Ones({4, 4})) + Diag(F32({1, -2, 1}), 1);
  for (const double scale : {1e11, 1e-12}) {
    const Array gradient = Run(Grad(la::Det), a * scale);
    EXPECT_SAME(gradient / std::pow(scale, 3), la::Det(a) * Transpose(la::Inv(a)), 1e-4);
  }
}

TEST_P(LinalgOn, DetSurvivesSubnormalNumbersOnTheWay) {
  EXPECT_SAME(Run(la::Det, Diag(F32({1e-22, 1e-22, 1e22, 1e22}))), Array(1.0F), 2e-5);
  const Array wide = Concatenate({Array::Full({45}, 0.1), Array::Full({45}, 10.0)});
  EXPECT_SAME(Run(la::Det, Diag(wide)), Array(1.0F), 1e-4);
  const Array gradient = Run(Grad(la::Det), Diag(F32({1e-33, 1, 1, 0})));
  EXPECT_SAME(gradient / 1e-33, Diag(F32({0, 0, 0, 1})), 1e-4);
  EXPECT_SAME(Run(Grad(la::Det), Diag(F32({1e-36, 1e18, 1e18, 0}))), Diag(F32({0, 0, 0, 1})), 1e-4);
  // The last column is the sum of the second and third.
  const Array dense =
      Array::From<float>({0x1p-90, 0, 0, 0, 0, 2, 1, 3, 0, 4, 4, 8, 0, 1, 1, 2}, {4, 4});
  EXPECT_SAME(Run(Grad(la::Det), dense)(Slice{.start = 1}) * 0x1p90,
              Array::From<float>({0, 0, 0, 0, 0, 1, 1, -1, 0, -4, -4, 4}, {3, 4}), 1e-4);
}

TEST(Lstsq, GivesEveryResultTheBatchOfBoth) {
  const Array a = R({4, 2}), b = R({3, 4, 1});
  EXPECT_SAME(TreeLeaves(la::Lstsq(a, b)),
              TreeLeaves(Vmap([&](A one) { return la::Lstsq(a, one); })(b)), 1e-12);
}

TEST(SingularDet, HasItsGradientWhenRowsDifferInScale) {
  const Array gradient = Grad(linalg::Det)(Diag(F32({1e8, 1, 1, 0})));
  EXPECT_SAME(gradient / 1e8, Diag(F32({0, 0, 0, 1})), 1e-6);
}

}  // namespace
}  // namespace tenzr::test
