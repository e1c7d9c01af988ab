// SPDX-License-Identifier: Apache-2.0
// Eigen's geometry and solvers and Ceres' rotations on Numbers, against doubles and Ceres' Jets.

#include <ceres/jet.h>
#include <ceres/rotation.h>

#include <Eigen/Geometry>
#include <Eigen/Sparse>

#include "support/expect.h"
#include "tenzr/number.h"

// Eigen 5's eulerAngles calls this, whose own form needs traits that Ceres 2.2 does not give.
template <int kSize>
struct Eigen::internal::hypot_impl<ceres::Jet<double, kSize>> {
  using Jet = ceres::Jet<double, kSize>;
  static Jet run(const Jet& x, const Jet& y) { return ceres::hypot(x, y); }
};

namespace tenzr::test {
namespace {

template <class T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
template <class T>
using Square = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

// By every route, at each row of `points`.
template <class F>
void ExpectOnNumbers(const F& model, const Array& points, const Arrays& values,
                     const Arrays& jacobians, double tolerance) {
  const auto f = [&](const Array& x) { return FromEigen(model(ToEigen<Vector<Number>>(x))); };
  const auto all = [&](const Array& x) { return Arrays{f(x), JacFwd(f)(x), JacRev(f)(x)}; };
  const auto jitted = Jit([&](const Array& x) {
    return Arrays{Joined(f)(x), JacFwd(Joined(f))(x), JacRev(Joined(f))(x)};
  });
  const Arrays mapped =
      Vmap(Jit([&](const Array& x) { return TreeLeaves(ValueAndJacFwd(f)(x)); }))(points);
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const Arrays expected = {values[i], jacobians[i], jacobians[i]};
    EXPECT_SAME(all(points[i]), expected, tolerance) << points[i];
    EXPECT_SAME(jitted(points[i]), expected, tolerance) << points[i];
    EXPECT_SAME(Arrays({mapped[0][i], mapped[1][i], mapped[1][i]}), expected, tolerance)
        << points[i];
    EXPECT_SAME(Grad([&](const Array& x) { return Sum(f(x)); })(points[i]), Sum(jacobians[i], 0),
                tolerance)
        << points[i];
  }
}

template <class F>
void ExpectAsJets(const F& model, const Array& points) {
  using Jet = ceres::Jet<double, 4>;
  Arrays values, jacobians;
  for (const Array& point : Unstack(points)) {
    const Vector<double> x = ToEigen<double>(point);
    Vector<Jet> jets(x.size());
    for (int i = 0; i < x.size(); ++i) jets[i] = Jet(x[i], i);
    values.push_back(FromEigen(model(x)));
    Arrays rows;
    for (const Jet& y : model(jets)) rows.push_back(FromEigen(y.v.head(x.size())));
    jacobians.push_back(Stack(rows));
  }
  ExpectOnNumbers(model, points, values, jacobians, 1e-12);
}

// Jets lose the same derivatives as Numbers would in Eigen's solvers.
template <class F>
void ExpectAsDifferences(const F& model, const Array& points) {
  Arrays values, jacobians;
  for (const Array& point : Unstack(points)) {
    const Vector<double> x = ToEigen<double>(point);
    values.push_back(FromEigen(model(x)));
    Arrays columns;
    for (int i = 0; i < x.size(); ++i) {
      const Vector<double> step = 1e-5 * Vector<double>::Unit(x.size(), i);
      columns.push_back(
          FromEigen((model(Vector<double>(x + step)) - model(Vector<double>(x - step))) / 2e-5));
    }
    jacobians.push_back(Stack(columns, 1));
  }
  ExpectOnNumbers(model, points, values, jacobians, 1e-7);
}

// The identity, and turns whose matrices have each sign of trace and each largest diagonal element.
Array Quaternions() {
  const Array q = Reshape(F64({1,  0,  0,  0,  .9, .1, -.2, .3, -.8, .3, .2, .1,
                               .1, .9, .2, .3, .1, .2, -.9, .3, 0,   .3, .2, .9}),
                          {6, 4});
  return q / Sqrt(Sum(q * q, 1, {.keepdims = true}));
}

TEST(Ceres, RotationsOfVectors) {
  const auto model = []<class T>(const Vector<T>& x) {
    Vector<T> y(19);
    const T point[] = {T(1), T(-2), x[0]};
    ceres::AngleAxisRotatePoint(x.data(), point, &y[0]);
    ceres::AngleAxisToQuaternion(x.data(), &y[3]);
    ceres::AngleAxisToRotationMatrix(x.data(), &y[7]);
    ceres::QuaternionToAngleAxis(&y[3], &y[16]);
    y[0] += ceres::sqrt(ceres::pow(x[1], 2.0) + 1.0);
    return y;
  };
  ExpectAsJets(model, Reshape(F64({0, 0, 0, 1e-9, 0, 1e-10, .3, -.2, .5, 3, 2, 1}), {4, 3}));
}

TEST(Ceres, RotationsOfQuaternions) {
  const auto model = []<class T>(const Vector<T>& q) {
    Vector<T> y(16);
    ceres::QuaternionToRotation(q.data(), &y[0]);
    ceres::RotationMatrixToQuaternion(&y[0], &y[9]);
    ceres::RotationMatrixToAngleAxis(&y[0], &y[13]);
    return y;
  };
  ExpectAsJets(model, Quaternions());
}

TEST(Eigen, Geometry) {
  const auto conversions = []<class T>(const Vector<T>& x) {
    const Eigen::Quaternion<T> q = Eigen::Quaternion<T>(x[0], x[1], x[2], x[3]).normalized();
    const Eigen::AngleAxis<T> turn(q);
    Vector<T> y(7);
    y << Eigen::Quaternion<T>(q.toRotationMatrix()).coeffs(), turn.angle() * turn.axis();
    return y;
  };
  ExpectAsJets(conversions, Quaternions());
  const auto blends = []<class T>(const Vector<T>& x) {
    const Eigen::Quaternion<T> q(x[0], x[1], x[2], x[3]);
    Vector<T> y(7);
    y << Eigen::Quaternion<T>::Identity().slerp(T(0.3), q.inverse()).coeffs(),
        q.toRotationMatrix().eulerAngles(2, 1, 0);
    return y;
  };
  ExpectAsJets(blends, Quaternions());
}

// At 0 it is diagonal, and the right-hand side is 0.
template <class T>
std::pair<Square<T>, Vector<T>> SystemAt(const Vector<T>& x) {
  Square<T> a(3, 3);
  a << 2.0 + x[0], x[1], x[0] * x[2], x[1], 5.0 - x[2], x[2], x[0] * x[2], x[2], T(3);
  Vector<T> b(3);
  b << x[1], x[0], x[2] - x[0];
  return {a, b};
}

Array SystemPoints() { return Reshape(F64({0, 0, 0, 0.3, -0.6, 0.8}), {2, 3}); }

TEST(Eigen, Factorisations) {
  const auto model = []<class T>(const Vector<T>& x) {
    const auto [a, b] = SystemAt(x);
    const Eigen::Matrix<T, 3, 3> fixed = a;
    const Square<T> r = a.householderQr().matrixQR().template triangularView<Eigen::Upper>();
    Vector<T> y(35);
    y << fixed.llt().solve(b), a.llt().matrixL() * b, a.ldlt().solve(b), fixed.ldlt().vectorD(),
        a.partialPivLu().solve(b), a.householderQr().solve(b), a.colPivHouseholderQr().solve(b),
        a.inverse() * b, a.determinant(), a.template triangularView<Eigen::Lower>().solve(b),
        r.transpose() * (r * b), a.leftCols(2).householderQr().solve(b).sum(),
        a.partialPivLu().matrixLU().diagonal();
    return y;
  };
  ExpectAsDifferences(model, SystemPoints());
}

TEST(Eigen, Spectra) {
  const auto model = []<class T>(const Vector<T>& x) {
    const auto [a, b] = SystemAt(x);
    const Eigen::SelfAdjointEigenSolver<Square<T>> eigen(a);
    const Eigen::JacobiSVD<Square<T>> svd(a.leftCols(2), Eigen::ComputeThinU | Eigen::ComputeThinV);
    Vector<T> y(13);
    y << eigen.eigenvalues(), eigen.operatorSqrt() * b, svd.singularValues(), svd.solve(b),
        (svd.matrixU() * svd.matrixV().transpose()).col(0);
    return y;
  };
  ExpectAsDifferences(model, SystemPoints());
}

#if EIGEN_VERSION_AT_LEAST(5, 0, 0)
TEST(Eigen, OptionsAsTemplateArguments) {
  constexpr int kThin = Eigen::ComputeThinU | Eigen::ComputeThinV;
  const auto model = []<class T>(const Vector<T>& x) {
    const auto [a, b] = SystemAt(x);
    const Eigen::Matrix<T, 2, 3> wide = a.topRows(2);
    const auto fixed = wide.template jacobiSvd<kThin>();
    const auto tall = a.leftCols(2).template bdcSvd<kThin>();
    Vector<T> y(14);
    y << fixed.matrixU() * fixed.matrixV().transpose() * b, fixed.solve(b.head(2)),
        (tall.matrixU() * tall.matrixV().transpose()).col(0),
        a.template fullPivLu<int64_t>().solve(b), a.template partialPivLu<int64_t>().solve(b);
    return y;
  };
  ExpectAsDifferences(model, SystemPoints());
}
#endif

// Only a solve may take a traced 0 for something else.
TEST(Eigen, ATracedZeroIsStillZero) {
  const auto f = [](const Array& x) {
    const auto v = ToEigen<Vector<Number>>(x);
    return Array(Number(v.any() ? 1 : 0) + v.hypotNorm());
  };
  EXPECT_SAME(Jit(Joined(f))(F64({0, 0})), Array::Zeros({}, DType::kFloat64));
  EXPECT_SAME(Jit(Joined(f))(F64({0, 2})), Array::Full({}, 3, DType::kFloat64));
}

TEST(Eigen, ConstantsPrintInFullPrecision) {
  std::ostringstream text;
  text << Vector<Number>::Constant(1, 0.5).format(Eigen::IOFormat(Eigen::FullPrecision));
  EXPECT_EQ(text.str(), "0.5");
}

TEST(Eigen, RepeatedValuesHaveARotationAndARoot) {
  const auto model = []<class T>(const Vector<T>& x) {
    Eigen::Transform<T, 3, Eigen::Affine> pose(
        Eigen::AngleAxis<T>(x[0], Eigen::Vector3<T>::UnitZ()));
    pose.linear()(0, 2) += x[1];
    pose.linear().col(1) *= x[2];
    const Square<T> square = pose.linear() * pose.linear().transpose();
    const Vector<T> b = Vector<T>::LinSpaced(3, 1, 3);
    Vector<T> y(9);
    y << pose.rotation() * b, Eigen::SelfAdjointEigenSolver<Square<T>>(square).operatorSqrt() * b,
        square.fullPivLu().solve(b);
    return y;
  };
  ExpectAsDifferences(model, Reshape(F64({0, 0, 1, 0.3, 0, 1, 0.3, 0.2, -0.5}), {3, 3}));
}

TEST(Eigen, SparseSolvesKeepTheDerivativesOfZeros) {
  const auto model = []<class T>(const Vector<T>& x) {
    const auto [a, b] = SystemAt(x);
    const Eigen::SparseMatrix<T> sparse = a.sparseView();
    const Eigen::SimplicialLDLT<Eigen::SparseMatrix<T>> ldlt(sparse);
    const Vector<T> ones = Vector<T>::Ones(3);
    Vector<T> y(9);
    y << sparse.template triangularView<Eigen::Lower>().solve(b),
        sparse.template triangularView<Eigen::Upper>().solve(ones), ldlt.solve(b);
    return y;
  };
  const auto f = [&](const Array& x) { return FromEigen(model(ToEigen<Vector<Number>>(x))); };
  CheckGrads(f, SystemPoints()[0], {.order = 1});
}

TEST(Eigen, APlainValueMustBeKnown) {
  const auto rank = [](const Array& a) { return Array(ToEigen<Number>(a).jacobiSvd().rank()); };
  EXPECT_EQ(rank(Array::Ones({3, 3})).Item<int>(), 1);
  EXPECT_ERROR(Trace(rank, Array::Ones({3, 3})), "rank()");
  Eigen::Matrix3d a;
  a << 1, 2, 3, 2, 9, 1, 3, 1, 5;
  const Eigen::Matrix<Number, 3, 3> numbers = a.cast<Number>();
  EXPECT_EQ(numbers.partialPivLu().permutationP().indices(),
            a.partialPivLu().permutationP().indices());
  EXPECT_EQ(numbers.ldlt().transpositionsP().indices(), a.ldlt().transpositionsP().indices());
  const auto is_definite = [](const Array& m) {
    return Array(ToEigen<Number>(m).llt().info() == Eigen::Success);
  };
  EXPECT_SAME(Vmap(is_definite)(Stack({FromEigen(a), Array::Eye(3, DType::kFloat64)})),
              Array::From<bool>({false, true}));
}

TEST(Eigen, MatricesOfNumbersAreTrees) {
  using Float = NumberOf<float>;
  const auto unit = Joined([](const Eigen::Matrix<Float, 2, 1>& v) { return v.normalized(); });
  const auto f = [&](const Array& x) {
    return FromEigen(unit(ToEigen<Eigen::Matrix<Float, 2, 1>>(x)));
  };
  EXPECT_SAME(Jit(Vmap(f))(Reshape(F32({3, 4, 0, 0}), {2, 2})),
              Reshape(F32({0.6, 0.8, 0, 0}), {2, 2}), 1e-7);
}

}  // namespace
}  // namespace tenzr::test
