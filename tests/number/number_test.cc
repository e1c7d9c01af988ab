// SPDX-License-Identifier: Apache-2.0
// Templated code on Numbers, against the same code on doubles.

#include "tenzr/number.h"

#include <Eigen/Geometry>

#include "support/expect.h"
#include "tenzr/eigen.h"

namespace tenzr::test {
namespace {

// In the manner of a Ceres functor.
template <class T>
void Project(const T* p, T* residuals) {
  using Vector = Eigen::Matrix<T, 3, 1>;
  const Eigen::Quaternion<T> turn(Eigen::AngleAxis<T>(p[0], Vector::UnitZ()));
  const Vector seen = turn * Eigen::Map<const Vector>(p + 1) + Eigen::Vector3d(0, 0, 4).cast<T>();
  const Eigen::Matrix<T, 3, 3> spread =
      seen * seen.transpose() + Eigen::Matrix<T, 3, 3>::Identity();
  residuals[0] = seen.x() / seen.z() - 0.25 + spread.inverse().trace();
  residuals[1] =
      T(2) * atan2(seen.y(), seen.norm()) + pow(seen.cross(Vector::UnitX()).squaredNorm(), 1.5);
}

Array Traced(const Array& x) {
  std::array<Number, 2> residuals;
  Project(ToNumbers(x).data(), residuals.data());
  return FromNumbers(residuals);
}

TEST(Number, AFunctorTracesUnchanged) {
  const std::vector<double> p = {0.3, 1, -2, 0.5};
  std::vector<double> expected(2);
  Project(p.data(), expected.data());
  EXPECT_SAME(Jit(Traced)(Array::From(p)), Array::From(expected), 1e-14);
  EXPECT_SAME(Traced(Array::From(p)), Array::From(expected), 1e-14);
  CheckGrads(Jit(Traced), Array::From(p));
}

template <class T>
std::vector<T> EveryFunction(const T& x, const T& y) {
  using std::abs, std::max, std::min;
  const auto own = [](const auto&... values) { return std::vector<T>{static_cast<T>(values)...}; };
  return own(tgamma(x), rint(y), abs(y), fabs(y), sqrt(x), cbrt(y), exp(y), exp2(y), expm1(y),
             log(x), log2(x), log10(x), log1p(x), sin(y), cos(y), tan(y), asin(x), acos(x), atan(y),
             sinh(y), cosh(y), tanh(y), asinh(y), acosh(-y), atanh(x), erf(y), erfc(y), lgamma(x),
             floor(y), ceil(y), trunc(y), round(y), pow(x, y), atan2(x, y), hypot(x, y), fmod(y, x),
             fmin(x, y), fmax(x, y), copysign(x, y), fma(x, y, x), min(x, y), max(x, y));
}

TEST(Number, ItsFunctionsAreThoseOfCmath) {
  const Array expected = Array::From(EveryFunction(0.3, -2.5));
  const auto traced = [](const Array& v) {
    return FromNumbers(EveryFunction(Number(v[0]), Number(v[1])));
  };
  EXPECT_SAME(Jit(traced)(F64({0.3, -2.5})), expected, 1e-13);
  EXPECT_SAME(FromNumbers(EveryFunction<Number>(0.3, -2.5)), expected, 1e-15);
}

TEST(Number, ConstantsStayOutOfTheTrace) {
  const auto f = [](const Array& v) {
    const Number x(v), known = sqrt(Number(4));
    return known > 3 ? v : Array(Where((x > 0) & (x < known), x * known, -x) * ((x > 0) - (x < 0)));
  };
  EXPECT_SAME(Jit(Vmap(f))(F64({1, 3})), F64({2, -3}));
  EXPECT_EQ(CountOps(Trace(f, Array(1.0)), OpCode::kSqrt), 0);
  EXPECT_ERROR(Trace([](const Array& v) { return v * static_cast<int>(Number(v)); }, Array(1.0)),
               "not known");
}

TEST(Number, TheTapeHasTheSlopesOfArrays) {
  const auto f = [](const Array& v) {
    return FromNumbers(EveryFunction(Number(v[0]), Number(v[1])));
  };
  const Array at = F64({0.3, -2.5}), jacobian = JacFwd(f)(at);
  for (int64_t i = 0; i < jacobian.shape().Dim(0); ++i)
    EXPECT_SAME(Grad([&](const Array& v) { return f(v)[i]; })(at), jacobian[i], 1e-13) << i;
}

TEST(Number, TheTapeKeepsStructuralZeros) {
  const auto f = [](const Array& v) {
    const std::vector<Number> roots = ToNumbers(Sqrt(v)), x = ToNumbers(v);
    const Number twice = Jit([&](const Number& y) { return y * x[1]; })(roots[1] * 2);
    return FromNumbers(std::vector{sqrt(x[0]) * x[1], twice + roots[1]})[1];
  };
  EXPECT_SAME(Grad(f)(F64({0, 4})), F64({0, 6.25}));
  Number kept;
  Grad([&](const Array& v) { return Array(kept = Number(v) * 2); })(Array(1.0));
  EXPECT_ERROR(kept * 2, "after its trace ended");
}

TEST(Number, FloatStaysFloat) {
  const auto f = [](const Array& v) {
    return FromNumbers(EveryFunction(ToNumbers<float>(v)[0], ToNumbers<float>(v)[1]));
  };
  const Array at = F32({0.3, -2.5});
  EXPECT_SAME(Jit(f)(at), Array::From(EveryFunction(0.3F, -2.5F)), 1e-5);
  EXPECT_SAME(Grad([&](const Array& v) { return Sum(f(v)); })(at), Sum(JacFwd(f)(at), 0), 1e-5);
  EXPECT_EQ(Trace(f, at).ToString().find("f64"), std::string::npos);
}

TEST(Eigen, AFixedTypeKeepsItsRank) {
  const Array v = F64({1, 2, 3});
  EXPECT_SAME(FromEigen(ToEigen<Eigen::Vector3d>(v)), v);
  EXPECT_SAME(FromEigen(ToEigen<Eigen::RowVector3d>(v).transpose()), v);
  const Array m = Reshape(F64({1, 2, 3, 4}), {2, 2});
  EXPECT_EQ(ToEigen<Eigen::Matrix2d>(m)(0, 1), 2);
  EXPECT_ERROR(ToEigen<Eigen::Vector4d>(v), "does not fit");
  EXPECT_ERROR(ToEigen<Eigen::VectorXd>(m), "does not fit");
}

TEST(Eigen, ASparseMatrixKeepsItsZeros) {
  const SparsityPattern at = {2, 3, {0, 1}, {2, 0}};
  const Eigen::SparseMatrix<double> matrix = ToEigenSparse(at, F64({5, 0}));
  EXPECT_EQ(matrix.nonZeros(), 2);
  EXPECT_EQ(matrix.coeff(0, 2), 5);
  EXPECT_ERROR(ToEigenSparse(at, F64({1})), "2 entries");
}

}  // namespace
}  // namespace tenzr::test
