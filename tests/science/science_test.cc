// SPDX-License-Identifier: Apache-2.0
// The scientific library under the transformations, on each back end, and with bad input.

#include <tenzr/tenzr.h>

#include "support/expect.h"

namespace tenzr::test {
namespace {

using A = const Array&;
using X = const Arrays&;

class Science : public EveryMode {};
RUN_IN_EVERY_MODE(Science);

TEST_P(Science, SpecialFunctionsAndTheirGradientsAgreeWithEagerMode) {
  const auto f = [](X x) {
    return Sum(special::Ndtri(x[1]) + special::LogNdtr(-9 * x[0]) + special::Gamma(x[0]) / 1e200 +
               special::I0e(x[0]) + special::Gammainc(x[0], 9 * x[1]) +
               special::Betaln(x[0], x[1]));
  };
  const auto both = [&](X x) { return TreeLeaves(ValueAndGrad(f)(x)); };
  const Arrays in = {F64({0.3, 4, 110}), F64({1e-30, 0.5, 0.9})};
  EXPECT_SAME(Run(both, in), both(in), 1e-11);
}

TEST_P(Science, DrawsDoNotDependOnTheBatchOrTheBackEnd) {
  const Function f = [](X x) {
    const random::Key key(x[0]);
    return Arrays{random::Gamma(key, x[1], {5}), random::Poisson(key, 9 * x[1], {5}),
                  random::Sobol(key, 5, 3), random::Choice(key, 9, {3}, {.replace = false})};
  };
  const Arrays in = {I32({1, 2, 3}), F64({0.2, 1, 40})};
  EXPECT_SAME(Run([&](X x) { return MapWithVmap(f, x, {true, true}); }, in),
              MapWithLoop(f, in, {true, true}), 1e-12);
}

TEST_P(Science, AssociativeScanKeepsTheOrderOfItsOperands) {
  using Step = std::pair<Array, Array>;  // y -> first y + second.
  const auto then = [](const Step& a, const Step& b) {
    return Step{a.first * b.first, a.second * b.first + b.second};
  };
  for (const int length : {1, 2, 7, 12}) {
    const Step steps = {Cos(Array::Arange(length, DType::kFloat64)),
                        Array::Arange(length, DType::kFloat64)};
    for (const bool reverse : {false, true}) {
      const auto apply = [](A y, const Step& step) {
        return Step{step.first * y + step.second, step.first * y + step.second};
      };
      EXPECT_SAME(
          Run([&](const Step& s) { return AssociativeScan(then, s, {reverse}).second; }, steps),
          Scan(apply, Array(0.0), steps, {.reverse = reverse}).second, 1e-13);
    }
  }
}

TEST(Exported, SpecialFunctionsRunAgainButRefuseAWrongDerivative) {
  const auto f = [](A x) { return special::Betainc(x, 2, special::Ndtr(x)); };
  const Array x = F64({0.5, 2});
  const Txpr imported = FromStablehlo(ToStablehlo(Trace(f, x)));
  EXPECT_SAME(Eval(imported, {x})[0], f(x), 1e-13);
  EXPECT_ERROR(Grad([&](A y) { return Sum(Eval(imported, {y})[0]); })(x),
               "export the derivative itself");
}

TEST_P(Science, CountsKeepTheirTiesAndTheirDigits) {
  const Array odd = F64({5, 7, 9, 11, 1001});
  EXPECT_SAME(Run([](A n) { return stats::Binomial{n, Array(0.5)}.Ppf(0.5); }, odd), (odd - 1) / 2);
  const auto beyond = [](A n) { return stats::Binomial{n, Array(0.5F)}.LogPmf(n + 1); };
  EXPECT_SAME(Run(beyond, Array(20000000)), Array(-INFINITY));
  const auto at_most = [](A p, A k) { return stats::Binomial{Array(5.0), p}.Cdf(k); };
  EXPECT_SAME(Run(Vmap(Grad(at_most)), F64({0, 1}), F64({0, 4})), F64({-5, -5}), 1e-13);
  const auto total = [](A x) {
    return SegmentSum(x, Array::Zeros(x.shape(), DType::kInt32), 500)[0];
  };
  EXPECT_SAME(Run(total, Array::Full({200000}, 0.1F)), Array(20000.0F), 1e-6);
}

TEST_P(Science, SlopesAtTheEdges) {
  const auto bins = [](A s) {
    const Array ends = F64({0, INFINITY});
    return Sum(stats::Normal{Array(0.0), s}.Cdf(ends) + stats::Exponential{s}.Cdf(ends) +
               stats::Gamma{Array(0.5), s}.Cdf(ends) + stats::LogNormal{Array(0.0), s}.Cdf(ends));
  };
  EXPECT_SAME(Run(Grad(bins), Array(2.0)), Array(0.0));
  EXPECT_SAME(Run(Grad(special::Logit), Array(2.0)), Array(double{NAN}));
  const auto log_beta = [](A a, A b) { return special::Betaln(a, b); };
  EXPECT_SAME(Run(Vmap(Grad(log_beta)), F64({1e200, 1e200}), F64({1, 20})) * 1e200, F64({-1, -20}),
              1e-13);
}

TEST(Eig, BadScalingIsNoDefect) {
  const auto total = Grad([](A a) { return Real(Sum(linalg::Eigvals(a))); });
  EXPECT_SAME(total(Reshape(F64({1, 1e8, 0, 2}), {2, 2}))[0], F64({1, 0}), 1e-7);
  EXPECT_TRUE(IsNan(total(Reshape(F64({1, 1, 0, 1}), {2, 2}))(0, 0)).Item<bool>());
}

TEST(NumPy, Shorthands) {
  const Array x = F64({3, NAN, 1, 3});
  EXPECT_SAME(NanPercentile(x, 25), Array(2.0));
  EXPECT_SAME(LogicalNot(F64({0, 2})), Array::From<bool>({true, false}));
  EXPECT_SAME(UniqueValues(x), F64({1, 3, NAN}));
  EXPECT_SAME(UniqueInverse(x).second, Array::From<int32_t>({1, 2, 0, 1}));
}

TEST(TopK, OfASmallShareIsTheHeadOfTheSortedRow) {
  const Array noise = random::Normal(random::Key(3), {2, 3001});
  for (const Array& x : {noise, Sort(noise), Round(noise), ZerosLike(noise),
                         Astype(noise * 999, DType::kInt64), Where(noise > 2.5, NAN, noise)}) {
    for (const int64_t k : {65, 187}) {
      const Array places = Jit([k](A y) { return TopK(y, k).second; })(x);
      EXPECT_SAME(places, TopK(x, 3001).second(Slice{}, Slice{.stop = k}));
    }
  }
}

TEST(Spatial, HasRightDerivativesAtTheIdentityAndBeyond) {
  for (const double size : {0.0, 1e-170, 0.2, 1.5}) {
    const Array twist = size * F64({0.3, -1, 0.7, 1, 2, 3});
    const auto round_trip = [](A v) { return spatial::PoseLog(spatial::PoseExp(v)); };
    EXPECT_SAME(JacRev(round_trip)(twist), Array::Eye(6, DType::kFloat64), 1e-13);
    EXPECT_SAME(JacFwd(JacRev(round_trip))(twist), Array::Zeros({6, 6, 6}, DType::kFloat64), 1e-12);
  }
  // The trace of a rotation is 1 + 2 cos(angle).
  EXPECT_SAME(Hessian([](A v) { return linalg::Trace(spatial::RotationExp(v)); })(F64({0, 0, 0})),
              -2 * Array::Eye(3, DType::kFloat64));
  EXPECT_ERROR(spatial::RotationLog(Array::Eye(4)), "RotationLog: expected the last axes");
}

TEST(Eig, HasDerivativesWhereTheyExist) {
  std::mt19937_64 engine(1);
  const auto f = [](A a) {
    const auto [values, vectors] = linalg::Eig(a);
    return Sum(Real(Exp(values))) +
           Sum(Real(Square(vectors)) * Array::Arange(9.0, DType::kFloat64)(Slice{0, 3}, kNewAxis));
  };
  for (const DType dtype : {DType::kFloat64, DType::kComplex128}) {
    const Array a = RandomArray(engine, {2, 3, 3}, dtype);
    EXPECT_NO_THROW(CheckGrads(f, a));
    EXPECT_SAME(Vmap(linalg::Eigvals)(a), linalg::Eigvals(a));
  }
  const auto trace = [](A a) { return Real(Sum(linalg::Eig(a).first)); };
  const Array eye = Array::Eye(2, DType::kFloat64);
  EXPECT_SAME(Jit(Grad(trace))(eye), eye);
  EXPECT_TRUE(
      Any(IsNan(Grad([](A a) { return Real(linalg::Eigvals(a)[0]); })(Triu(OnesLike(eye))))));
  EXPECT_TRUE(All(IsNan(linalg::Eigvals(eye / 0))));
  EXPECT_ERROR(ToStablehlo(Trace(trace, eye)), "Eig: it needs LAPACK");
}

TEST(Interpolants, AreTreesWithDerivativesForTheirData) {
  const auto f = [](X x) {
    return Sum(interpolate::CubicSpline::Fit(x[0], x[1])(x[2]) *
               interpolate::Pchip::Fit(x[0], x[1])(x[2]));
  };
  const Arrays in = {F64({0, 1, 2.5, 3, 5}), F64({1, 2, 4, 3, -1}), F64({-0.5, 1.2, 4})};
  EXPECT_NO_THROW(CheckGrads(f, in));
  const auto spline = interpolate::CubicSpline::Fit(in[0], in[1]);
  EXPECT_SAME(Jit([](const interpolate::CubicSpline& s) { return s(2.5); })(spline), Array(4.0),
              1e-14);
  EXPECT_TRUE(IsNan(interpolate::Pchip::Fit(F64({0, 2, 1}), F64({1, 2, 3}))(0.5)));
}

TEST(Sets, TakeTheirSizeFromTheDataOnlyWhereItIsKnown) {
  const Array x = F32({3, kNan, 0, 3, kNan});
  EXPECT_SAME(Unique(x), F32({0, 3, kNan}));
  EXPECT_SAME(UniqueCounts(x).second, I32({1, 2, 1, 1}));
  EXPECT_SAME(Nonzero(x)[0], I32({0, 1, 3, 4}));
  EXPECT_SAME(Nonzero(x, {.size = 5, .fill_value = -1})[0], I32({0, 1, 3, 4, -1}));
  EXPECT_SAME(Unique(F32({})), F32({}));
  EXPECT_SAME(Grad([](A y) { return Sum(Unique(y)); })(F32({2, 1, 2})), F32({1, 1, 0}));
  EXPECT_ERROR(Jit([](A y) { return Unique(y); })(x), "give it one with {.size = n}");
}

TEST(Statistics, SkipNanInGradientsAndRefuseBadInput) {
  const Array x = F32({1, kNan, 4});
  EXPECT_SAME(Grad([](A y) { return NanMean(y) + NanVar(y) + NanMedian(y); })(x),
              F32({-0.5, 0, 2.5}));
  EXPECT_SAME(SegmentSum(Array::Full({3}, 200, DType::kUInt8), I32({0, 0, 1}), 2), I32({400, 200}));
  EXPECT_ERROR(Quantile(x, 50), "Quantile: q must be from 0 to 1");
  EXPECT_ERROR(Histogram(x, F32({0, 2, 1})), "the edges must ascend");
  EXPECT_ERROR(random::Choice(random::Key(0), 3, {2}, {.p = x}),
               "none may be negative or not finite");
  EXPECT_ERROR(random::Gamma(random::Key(0), x, {2}), "Gamma");
  EXPECT_ERROR(special::Ndtr(Array(std::complex<float>())), "Ndtr: expected real numbers");
}

TEST(Types, AreAsTheArrayApiDescribes) {
  EXPECT_EQ(Finfo(DType::kComplex64).eps, std::numeric_limits<float>::epsilon());
  EXPECT_EQ(Iinfo(DType::kUInt64).max, UINT64_MAX);
  EXPECT_EQ(Iinfo(DType::kInt8).min, -128);
  EXPECT_EQ(ResultType({2.5, I32({1}), Array::Ones({}, DType::kFloat16)}), DType::kFloat16);
  EXPECT_EQ(BroadcastArrays({Array::Ones({2, 1}), I32({1, 2, 3})})[1].shape(),
            BroadcastShapes({{2, 1}, {3}}));
  EXPECT_SAME(NextAfter(F32({1}), 2), F32({1 + 0x1p-23F}));
}

TEST(ExpandStep, ServesEveryTransformation) {
  DefineOp("newton_root")
      .Category(OpCategory::kUnaryElementwise)
      .Expand([](X x) {
        return While([&](A y) { return Abs(y * y - x[0]) > 1e-15 * x[0]; },
                     [&](A y) { return (y + x[0] / y) / 2; }, x[0] + 1);
      })
      .Register();
  const auto root = [](A x) { return CustomOp("newton_root", {x}); };
  const Array x = F64({4, 1e-6, 1e10});
  for (const std::string& mode : Modes()) {
    EXPECT_SAME(
        RunIn(mode, [&](X in) { return Arrays{root(in[0]), Vmap(Grad(Grad(root)))(in[0])}; }, {x}),
        {Sqrt(x), -0.25 / (x * Sqrt(x))}, 1e-12)
        << mode;
  }
  DefineOp("sums_up")
      .Category(OpCategory::kUnaryElementwise)
      .Expand([](X in) { return Sum(in[0] * F64({1, 2})); })
      .Register();
  EXPECT_ERROR(CustomOp("sums_up", {x}), "may only compute, branch and loop on scalars");
  DefineOp("centred").Expand([](X in) { return in[0] - Mean(in[0]); }).Register();
  EXPECT_SAME(JacRev([](A y) { return CustomOp("centred", {y}); })(F64({1, 2})),
              Array::Eye(2, DType::kFloat64) - 0.5);
}

}  // namespace
}  // namespace tenzr::test
