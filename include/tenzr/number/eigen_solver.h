// SPDX-License-Identifier: Apache-2.0
// What Eigen's decompositions of Numbers have in common.

#pragma once

#include "tenzr/linalg/linalg.h"
#include "tenzr/number/eigen.h"
#include "tenzr/number/factorizations.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/reductions.h"

namespace tenzr::detail {

// `Self` has Solved(b), for a matrix b. Members compute from the matrix each time, and under Jit
// equal work is then done once.
template <class Self, class Matrix>
class EigenDecomposition {
 public:
  using MatrixType = Matrix;
  using Scalar = typename Matrix::Scalar;
  using RealScalar = Scalar;
  using Index = Eigen::Index;
  static constexpr int RowsAtCompileTime = Matrix::RowsAtCompileTime;
  static constexpr int ColsAtCompileTime = Matrix::ColsAtCompileTime;

  EigenDecomposition() = default;
  explicit EigenDecomposition(Index /*rows*/, Index /*columns*/ = 0) {}

  Index rows() const { return matrix_.shape().Dim(0); }
  Index cols() const { return matrix_.shape().Dim(1); }

  template <class Sides>
  auto solve(const Eigen::EigenBase<Sides>& sides) const {
    const Array b = MatrixArray(Dense(sides.derived()));
    const auto solved = [&] { return static_cast<const Self&>(*this).Solved(b); };
    return ToEigen<Sized<ColsAtCompileTime, Sides::ColsAtCompileTime>>(
        OfOperands({matrix_, b}, solved)[0]);
  }
  template <class Sides>
  bool solveInPlace(const Eigen::MatrixBase<Sides>& sides) const {
    sides.const_cast_derived() = solve(sides);
    return true;
  }
  auto inverse() const {
    return solve(Sized<RowsAtCompileTime, RowsAtCompileTime>::Identity(rows(), rows()));
  }

 protected:
  template <int kRows, int kColumns>
  using Sized = Eigen::Matrix<Scalar, kRows, kColumns>;
  // The smaller side.
  static constexpr int kRank =
      RowsAtCompileTime == Eigen::Dynamic || ColsAtCompileTime == Eigen::Dynamic
          ? Eigen::Dynamic
          : std::min(RowsAtCompileTime, ColsAtCompileTime);

  template <class Source>
  static auto Dense(const Source& source) {
    return Eigen::Matrix<typename Source::Scalar, Eigen::Dynamic, Eigen::Dynamic>(source)
        .template cast<Scalar>()
        .eval();
  }
  template <class Source>
  Self& Take(const Source& source) {
    matrix_ = MatrixArray(Dense(source));
    return static_cast<Self&>(*this);
  }
  // The leaves of f().
  template <class F>
  Arrays Compute(const F& f) const {
    return OfOperands({matrix_}, f);
  }
  // A branch, if the values are not known.
  Eigen::ComputationInfo InfoOf(const Array& values, Eigen::ComputationInfo failure) const {
    return Compute([&] { return All(IsFinite(values)); })[0] ? Eigen::Success : failure;
  }

  Array matrix_;
};

}  // namespace tenzr::detail
