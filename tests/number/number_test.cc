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
  return {abs(y),         fabs(y),      sqrt(x),     cbrt(y),    exp(y),     exp2(y),
          expm1(y),       log(x),       log2(x),     log10(x),   log1p(x),   sin(y),
          cos(y),         tan(y),       asin(x),     acos(x),    atan(y),    sinh(y),
          cosh(y),        tanh(y),      asinh(y),    acosh(-y),  atanh(x),   erf(y),
          erfc(y),        lgamma(x),    floor(y),    ceil(y),    trunc(y),   round(y),
          pow(x, y),      atan2(x, y),  hypot(x, y), fmod(y, x), fmin(x, y), fmax(x, y),
          copysign(x, y), fma(x, y, x), min(x, y),   max(x, y)};
}

TEST(Number, ItsFunctionsAreThoseOfCmath) {
  const Array expected = Array::From(EveryFunction(0.3, -2.5));
  const auto traced = [](const Array& v) {
    return FromNumbers(EveryFunction(Number(v[0]), Number(v[1])));
  };
  EXPECT_SAME(Jit(traced)(F64({0.3, -2.5})), expected, 1e-13);
  EXPECT_SAME(FromNumbers(EveryFunction<Number>(0.3, -2.5)), expected, 1e-15);
}

TEST(Number, OnlyAKnownValueMayBranch) {
  const auto f = [](const Array& v, bool branches) {
    const Number x(v), known = sqrt(Number(4));
    if (known > 3 || (branches && x > 0)) return v;
    return Array(Where((x > 0) & (x < known), x * known, -x));
  };
  EXPECT_SAME(Jit(Vmap([&](const Array& v) { return f(v, false); }))(F64({1, 3})), F64({2, -3}));
  EXPECT_ERROR(Trace([&](const Array& v) { return f(v, true); }, Array(1.0)), "Where");
  EXPECT_EQ(CountOps(Trace([&](const Array& v) { return f(v, false); }, Array(1.0)), OpCode::kSqrt),
            0);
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
