// SPDX-License-Identifier: Apache-2.0
// Keeps Eigen from skipping work for a Number that is 0, whose derivative need not be.

#pragma once

#include <Eigen/SparseCore>

#include "tenzr/number/eigen.h"

namespace tenzr::detail {

template <class T>
bool IsConstantZero(const NumberOf<T>& x) {
  return x.IsConstant() && x == 0;
}

// Substitution by the columns of a sparse triangular matrix.
template <int kMode, class Sparse, class Dense>
void SolveByColumns(const Sparse& triangle, Dense& sides) {
  constexpr bool kIsLower = (kMode & Eigen::Lower) != 0;
  using Matrix = Eigen::SparseMatrix<typename Sparse::Scalar>;
  const Matrix& matrix = triangle;
  const Eigen::Index size = matrix.cols();
  for (Eigen::Index side = 0; side < sides.cols(); ++side) {
    for (Eigen::Index step = 0; step < size; ++step) {
      const Eigen::Index j = kIsLower ? step : size - 1 - step;
      auto& unknown = sides.coeffRef(j, side);
      if (IsConstantZero(unknown)) continue;
      if ((kMode & Eigen::UnitDiag) == 0) unknown /= matrix.coeff(j, j);
      for (typename Matrix::InnerIterator entry(matrix, j); entry; ++entry) {
        if (kIsLower ? entry.row() > j : entry.row() < j)
          sides.coeffRef(entry.row(), side) -= unknown * entry.value();
      }
    }
  }
}

template <class Matrix>
inline constexpr bool kIsSupported = false;

}  // namespace tenzr::detail

namespace Eigen {

// Dense triangular solves ask this, or in later versions is_identically_zero.
#if !EIGEN_VERSION_AT_LEAST(5, 0, 0)
namespace numext {
template <>
inline bool not_equal_strict(const tenzr::Number& x, const tenzr::Number& y) {
  return !x.IsConstant() || x != y;
}
template <>
inline bool not_equal_strict(const tenzr::NumberOf<float>& x, const tenzr::NumberOf<float>& y) {
  return !x.IsConstant() || x != y;
}
}  // namespace numext
#endif

namespace internal {

template <class Scalar>
struct is_identically_zero_impl;
template <class T>
struct is_identically_zero_impl<tenzr::NumberOf<T>> {
  static bool run(const tenzr::NumberOf<T>& x) { return tenzr::detail::IsConstantZero(x); }
};

// Eigen's own has a branch for 0 and others for what is not finite, each a path to trace.
template <class T>
struct hypot_impl<tenzr::NumberOf<T>> {
  using Real = tenzr::NumberOf<T>;
  static Real run(const Real& x, const Real& y) { return hypot(x, y); }
};

// sparseView() and prune() compare with 0.
template <class T>
struct scalar_fuzzy_impl<tenzr::NumberOf<T>>
    : scalar_fuzzy_default_impl<tenzr::NumberOf<T>, false, false> {
  using Real = tenzr::NumberOf<T>;
  template <class Other>
  static bool isMuchSmallerThan(const Real& x, const Other& y, const Real& precision) {
    if (tenzr::detail::IsConstantZero(Real(y))) return tenzr::detail::IsConstantZero(x);
    return abs(x) <= abs(Real(y)) * precision;
  }
};

template <tenzr::detail::OfNumbers Lhs, class Rhs, int kMode>
struct sparse_solve_triangular_selector<Lhs, Rhs, kMode, Lower, ColMajor> {
  static void run(const Lhs& lhs, Rhs& sides) { tenzr::detail::SolveByColumns<kMode>(lhs, sides); }
};
template <tenzr::detail::OfNumbers Lhs, class Rhs, int kMode>
struct sparse_solve_triangular_selector<Lhs, Rhs, kMode, Upper, ColMajor> {
  static void run(const Lhs& lhs, Rhs& sides) { tenzr::detail::SolveByColumns<kMode>(lhs, sides); }
};
template <tenzr::detail::OfNumbers Lhs, class Rhs, int kMode, int kUpLo>
struct sparse_solve_triangular_sparse_selector<Lhs, Rhs, kMode, kUpLo, ColMajor> {
  static void run(const Lhs& lhs, Rhs& sides) {
    Matrix<typename Rhs::Scalar, Dynamic, Dynamic> dense = sides;
    tenzr::detail::SolveByColumns<kMode>(lhs, dense);
    sides = dense.sparseView();
  }
};

}  // namespace internal

// These stop or skip by the sizes of values, and so would give wrong derivatives.
// clang-format off
#define TENZR_REFUSE(Name, parameters, arguments, remedy)                                         \
  template <class M TENZR_LIST parameters> class Name;                                            \
  template <tenzr::detail::OfNumbers M TENZR_LIST parameters> class Name<M TENZR_LIST arguments> { \
    static_assert(tenzr::detail::kIsSupported<M>, #Name " cannot take Numbers; use " remedy);     \
  }
#define TENZR_LIST(...) __VA_OPT__(,) __VA_ARGS__
TENZR_REFUSE(EigenSolver, (), (), "tenzr::linalg::Eig");
TENZR_REFUSE(RealSchur, (), (), "tenzr::linalg::Eig");
TENZR_REFUSE(RealQZ, (), (), "tenzr::linalg::Eig");
TENZR_REFUSE(HessenbergDecomposition, (), (), "tenzr::linalg::Eig");
TENZR_REFUSE(Tridiagonalization, (), (), "SelfAdjointEigenSolver");
TENZR_REFUSE(SparseQR, (class O), (O), "a dense HouseholderQR");
TENZR_REFUSE(ConjugateGradient, (int kUpLo, class P), (kUpLo, P), "tenzr::solve::Cg");
TENZR_REFUSE(LeastSquaresConjugateGradient, (class P), (P), "tenzr::solve::Cg");
TENZR_REFUSE(BiCGSTAB, (class P), (P), "tenzr::solve::Gmres");
#undef TENZR_LIST
#undef TENZR_REFUSE
// clang-format on

}  // namespace Eigen
