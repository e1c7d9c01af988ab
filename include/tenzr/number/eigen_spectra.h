// SPDX-License-Identifier: Apache-2.0
// Eigen's iterative and rank-revealing decompositions of Numbers, by Tenzr's own.

#pragma once

#include "tenzr/number/eigen_factorizations.h"

namespace tenzr::detail {

// Solves by the singular values. Where the rank is not full, that gives the shortest solution.
template <class Matrix>
class RankRevealing : public EigenDecomposition<RankRevealing<Matrix>, Matrix> {
  using Base = EigenDecomposition<RankRevealing<Matrix>, Matrix>;

 public:
  using Base::Base;
  template <class Source>
  explicit RankRevealing(const Eigen::EigenBase<Source>& a) {
    compute(a);
  }

  template <class Source>
  RankRevealing& compute(const Eigen::EigenBase<Source>& a) {
    return this->Take(a.derived());
  }
  RankRevealing& setThreshold(const typename Base::Scalar& threshold) {
    threshold_ = static_cast<double>(threshold);
    return *this;
  }

  Eigen::Index rank() const {
    return KnownIntegers(
        "rank", this->Compute([&] { return linalg::MatrixRank(this->matrix_, Options()); })[0])[0];
  }
  bool isInvertible() const { return this->rows() == this->cols() && rank() == this->rows(); }
  typename Base::Scalar determinant() const {
    return typename Base::Scalar(this->Compute([&] { return linalg::Det(this->matrix_); })[0]);
  }
  auto pseudoInverse() const { return this->inverse(); }
  Eigen::ComputationInfo info() const { return this->InfoOf(this->matrix_, Eigen::InvalidInput); }

  Array Solved(const Array& b) const { return linalg::Lstsq(this->matrix_, b, Options()).solution; }

 private:
  linalg::RankOptions Options() const {
    const auto epsilon = static_cast<double>(std::numeric_limits<typename Base::Scalar>::epsilon());
    return {
        threshold_.value_or(epsilon * static_cast<double>(std::min(this->rows(), this->cols())))};
  }

  std::optional<double> threshold_;
};

// Eigen 5 takes the vectors to compute as `kOptions` too.
template <class Matrix, int kOptions = 0>
class SingularValues : public RankRevealing<Matrix> {
  using Scalar = typename Matrix::Scalar;
  static constexpr int kRows = Matrix::RowsAtCompileTime, kColumns = Matrix::ColsAtCompileTime;
  using RankRevealing<Matrix>::kRank;
  template <int kSide, int kThin>
  using Vectors = Eigen::Matrix<Scalar, kSide, (kOptions & kThin) != 0 ? kRank : kSide>;

 public:
  using SingularValuesType = Eigen::Matrix<Scalar, kRank, 1>;
  using MatrixUType = Vectors<kRows, Eigen::ComputeThinU>;
  using MatrixVType = Vectors<kColumns, Eigen::ComputeThinV>;

  SingularValues() = default;
  SingularValues(Eigen::Index /*rows*/, Eigen::Index /*columns*/, unsigned options = 0)
      : options_(options | kOptions) {}
  template <class Source>
  explicit SingularValues(const Eigen::EigenBase<Source>& a, unsigned options = 0) {
    compute(a, options);
  }

  template <class Source>
  SingularValues& compute(const Eigen::EigenBase<Source>& a) {
    return compute(a, options_);
  }
  template <class Source>
  SingularValues& compute(const Eigen::EigenBase<Source>& a, unsigned options) {
    options_ = options | kOptions;
    this->Take(a.derived());
    if (!computeU() && !computeV()) {
      values_ = ToEigen<SingularValuesType>(
          this->Compute([&] { return linalg::Svdvals(this->matrix_); })[0]);
      return *this;
    }
    const bool is_full =
        (options_ & (this->rows() > this->cols() ? Eigen::ComputeFullU : Eigen::ComputeFullV)) != 0;
    const Arrays parts = this->Compute([&] { return linalg::Svd(this->matrix_, {is_full}); });
    values_ = ToEigen<SingularValuesType>(parts[1]);
    if (computeU()) u_ = ToEigen<MatrixUType>(parts[0]);
    if (computeV()) v_ = ToEigen<Scalar>(parts[2]).transpose();
    return *this;
  }

  bool computeU() const { return (options_ & (Eigen::ComputeFullU | Eigen::ComputeThinU)) != 0; }
  bool computeV() const { return (options_ & (Eigen::ComputeFullV | Eigen::ComputeThinV)) != 0; }
  const SingularValuesType& singularValues() const { return values_; }
  const MatrixUType& matrixU() const {
    if (!computeU()) throw Error("matrixU: pass ComputeFullU or ComputeThinU to the decomposition");
    return u_;
  }
  const MatrixVType& matrixV() const {
    if (!computeV()) throw Error("matrixV: pass ComputeFullV or ComputeThinV to the decomposition");
    return v_;
  }

 private:
  unsigned options_ = kOptions;
  SingularValuesType values_;
  MatrixUType u_;
  MatrixVType v_;
};

template <class Matrix, class Rotation, class Scaling>
void SplitPolar(const Matrix& linear, Rotation* rotation, Scaling* scaling) {
  const Array a = MatrixArray(linear);
  const auto nearest = ToEigen<Matrix>(OfOperands({a}, [&] { return NearestRotation(a); })[0]);
  if (rotation != nullptr) *rotation = nearest;
  if (scaling != nullptr) *scaling = nearest.transpose() * linear;
}

}  // namespace tenzr::detail

namespace Eigen {

template <tenzr::detail::OfNumbers M, int kOptions>
class JacobiSVD<M, kOptions> : public tenzr::detail::SingularValues<M, kOptions> {
  using JacobiSVD::SingularValues::SingularValues;
};
#if EIGEN_VERSION_AT_LEAST(5, 0, 0)
template <tenzr::detail::OfNumbers M, int kOptions>
class BDCSVD<M, kOptions> : public tenzr::detail::SingularValues<M, kOptions> {
  using BDCSVD::SingularValues::SingularValues;
};
#else
template <tenzr::detail::OfNumbers M>
class BDCSVD<M> : public tenzr::detail::SingularValues<M> {
  using BDCSVD::SingularValues::SingularValues;
};
#endif

template <tenzr::detail::OfNumbers M>
class CompleteOrthogonalDecomposition<M> : public tenzr::detail::RankRevealing<M> {
  using CompleteOrthogonalDecomposition::RankRevealing::RankRevealing;
};
template <tenzr::detail::OfNumbers M>
class ColPivHouseholderQR<M> : public tenzr::detail::RankRevealing<M> {
  using ColPivHouseholderQR::RankRevealing::RankRevealing;
};
template <tenzr::detail::OfNumbers M>
class FullPivHouseholderQR<M> : public tenzr::detail::RankRevealing<M> {
  using FullPivHouseholderQR::RankRevealing::RankRevealing;
};
template <tenzr::detail::OfNumbers M>
class FullPivLU<M> : public tenzr::detail::RankRevealing<M> {
  using FullPivLU::RankRevealing::RankRevealing;
};

// Eigen 5 lets a user choose the type of a permutation's indices, which changes nothing here.
#if EIGEN_VERSION_AT_LEAST(5, 0, 0)
#define TENZR_FOR_ANY_INDEX(Name)                             \
  template <tenzr::detail::OfNumbers M, class Indices>        \
    requires(!std::same_as<Indices, DefaultPermutationIndex>) \
  class Name<M, Indices> : public Name<M> {                   \
    using Name<M>::Name;                                      \
  }
TENZR_FOR_ANY_INDEX(CompleteOrthogonalDecomposition);
TENZR_FOR_ANY_INDEX(ColPivHouseholderQR);
TENZR_FOR_ANY_INDEX(FullPivHouseholderQR);
TENZR_FOR_ANY_INDEX(FullPivLU);
TENZR_FOR_ANY_INDEX(PartialPivLU);
#undef TENZR_FOR_ANY_INDEX
#endif

template <tenzr::detail::OfNumbers M>
class SelfAdjointEigenSolver<M>
    : private tenzr::detail::EigenDecomposition<SelfAdjointEigenSolver<M>, M> {
  friend tenzr::detail::EigenDecomposition<SelfAdjointEigenSolver<M>, M>;

 public:
  using RealVectorType = Matrix<typename M::Scalar, M::RowsAtCompileTime, 1>;

  SelfAdjointEigenSolver() = default;
  explicit SelfAdjointEigenSolver(Index /*size*/) {}
  template <class Source>
  explicit SelfAdjointEigenSolver(const EigenBase<Source>& a, int options = ComputeEigenvectors) {
    compute(a, options);
  }

  template <class Source>
  SelfAdjointEigenSolver& compute(const EigenBase<Source>& a, int options = ComputeEigenvectors) {
    this->Take(this->Dense(a.derived()).template selfadjointView<Lower>());
    has_vectors_ = (options & ComputeEigenvectors) != 0;
    const std::vector<tenzr::Array> parts = this->Compute([&] {
      return has_vectors_ ? tenzr::TreeLeaves(tenzr::linalg::Eigh(this->matrix_))
                          : std::vector{tenzr::linalg::Eigvalsh(this->matrix_)};
    });
    values_ = tenzr::ToEigen<RealVectorType>(parts[0]);
    if (has_vectors_) vectors_ = tenzr::ToEigen<M>(parts[1]);
    return *this;
  }
  SelfAdjointEigenSolver& computeDirect(const M& a, int options = ComputeEigenvectors) {
    return compute(a, options);
  }

  const RealVectorType& eigenvalues() const { return values_; }
  const M& eigenvectors() const {
    if (!has_vectors_) throw tenzr::Error("eigenvectors: pass ComputeEigenvectors to the solver");
    return vectors_;
  }
  M operatorSqrt() const {
    return tenzr::ToEigen<M>(
        this->Compute([&] { return tenzr::detail::SymmetricRoot(this->matrix_); })[0]);
  }
  M operatorInverseSqrt() const { return operatorSqrt().inverse(); }
  ComputationInfo info() const { return this->InfoOf(this->matrix_, NoConvergence); }

 private:
  bool has_vectors_ = false;
  RealVectorType values_;
  M vectors_;
};

// This serves rotation(). Eigen takes it from singular vectors, which have no derivative at a
// rotation. A member cannot be specialised in part, so each type of transform is named.
// clang-format off
#define TENZR_POLAR(T, kSize, kMode)                                                              \
  template <> template <class Rotation, class Scaling>                                            \
  void Transform<tenzr::NumberOf<T>, kSize, kMode>::computeRotationScaling(                       \
      Rotation* rotation, Scaling* scaling) const {                                               \
    tenzr::detail::SplitPolar(linear().eval(), rotation, scaling);                                \
  }
#define TENZR_POLARS(T, kSize)                                                                    \
  TENZR_POLAR(T, kSize, Affine) TENZR_POLAR(T, kSize, AffineCompact) TENZR_POLAR(T, kSize, Projective)
TENZR_POLARS(double, 2) TENZR_POLARS(double, 3) TENZR_POLARS(float, 2) TENZR_POLARS(float, 3)
#undef TENZR_POLARS
#undef TENZR_POLAR
// clang-format on

}  // namespace Eigen
