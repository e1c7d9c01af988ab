// SPDX-License-Identifier: Apache-2.0
// Eigen's LLT, LDLT, LU and QR of Numbers, by Tenzr's own. Eigen's would have too many paths.

#pragma once

#include "tenzr/number/eigen_solver.h"
#include "tenzr/plax/plax.h"

namespace Eigen {

template <tenzr::detail::OfNumbers M, int kUpLo>
class LLT<M, kUpLo> : public tenzr::detail::EigenDecomposition<LLT<M, kUpLo>, M> {
 public:
  using LLT::EigenDecomposition::EigenDecomposition;
  template <class Source>
  explicit LLT(const EigenBase<Source>& a) {
    compute(a);
  }

  template <class Source>
  LLT& compute(const EigenBase<Source>& a) {
    this->Take(this->Dense(a.derived()).template selfadjointView<kUpLo>());
    lower_ = this->Compute(
        [&] { return tenzr::linalg::Cholesky(this->matrix_, {.symmetrize = false}); })[0];
    factor_ = tenzr::ToEigen<M>(lower_);
    transposed_ = factor_.transpose();
    return *this;
  }
  template <class Vector>
  LLT& rankUpdate(const Vector& v, const typename M::Scalar& sigma = 1) {
    return compute(reconstructedMatrix() + sigma * v * v.transpose());
  }

  auto matrixL() const { return factor_.template triangularView<Lower>(); }
  auto matrixU() const { return transposed_.template triangularView<Upper>(); }
  const M& matrixLLT() const { return kUpLo == Lower ? factor_ : transposed_; }
  M reconstructedMatrix() const { return tenzr::ToEigen<M>(this->matrix_); }
  const LLT& adjoint() const { return *this; }
  const LLT& transpose() const { return *this; }
  ComputationInfo info() const { return this->InfoOf(lower_, NumericalIssue); }

  tenzr::Array Solved(const tenzr::Array& b) const {
    return tenzr::linalg::CholeskySolve(lower_, b);
  }

 private:
  tenzr::Array lower_;
  M factor_, transposed_;
};

template <tenzr::detail::OfNumbers M, int kUpLo>
class LDLT<M, kUpLo> : public tenzr::detail::EigenDecomposition<LDLT<M, kUpLo>, M> {
 public:
  using LDLT::EigenDecomposition::EigenDecomposition;
  template <class Source>
  explicit LDLT(const EigenBase<Source>& a) {
    compute(a);
  }

  template <class Source>
  LDLT& compute(const EigenBase<Source>& a) {
    this->Take(this->Dense(a.derived()).template selfadjointView<kUpLo>());
    factors_ = this->Compute([&] { return tenzr::detail::PivotedLdl(this->matrix_); });
    packed_ = tenzr::ToEigen<M>(factors_[0]);
    transposed_ = packed_.transpose();
    return *this;
  }

  auto matrixL() const { return packed_.template triangularView<UnitLower>(); }
  auto matrixU() const { return transposed_.template triangularView<UnitUpper>(); }
  auto vectorD() const { return packed_.diagonal(); }
  const M& matrixLDLT() const { return kUpLo == Lower ? packed_ : transposed_; }
  Transpositions<M::RowsAtCompileTime> transpositionsP() const {
    const std::vector<int> swaps = tenzr::detail::KnownIntegers("transpositionsP", factors_[2]);
    return Transpositions<M::RowsAtCompileTime>(VectorXi::Map(swaps.data(), this->rows()));
  }
  bool isPositive() const { return vectorD().minCoeff() >= 0; }
  bool isNegative() const { return vectorD().maxCoeff() <= 0; }
  M reconstructedMatrix() const { return tenzr::ToEigen<M>(this->matrix_); }
  const LDLT& adjoint() const { return *this; }
  const LDLT& transpose() const { return *this; }
  ComputationInfo info() const { return this->InfoOf(factors_[0], NumericalIssue); }

  tenzr::Array Solved(const tenzr::Array& b) const {
    return tenzr::detail::SolveByLdl(factors_, b);
  }

 private:
  std::vector<tenzr::Array> factors_;
  M packed_, transposed_;
};

// A matrix's inverse() and determinant() come here too, unless its size is fixed and at most 4.
template <tenzr::detail::OfNumbers M>
class PartialPivLU<M> : public tenzr::detail::EigenDecomposition<PartialPivLU<M>, M> {
 public:
  using PartialPivLU::EigenDecomposition::EigenDecomposition;
  template <class Source>
  explicit PartialPivLU(const EigenBase<Source>& a) {
    compute(a);
  }

  template <class Source>
  PartialPivLU& compute(const EigenBase<Source>& a) {
    return this->Take(a.derived());
  }

  typename M::Scalar determinant() const {
    return typename M::Scalar(this->Compute([&] { return tenzr::linalg::Det(this->matrix_); })[0]);
  }
  M matrixLU() const { return tenzr::ToEigen<M>(Factors()[0]); }
  PermutationMatrix<M::RowsAtCompileTime> permutationP() const {
    const std::vector<int> sources = tenzr::detail::KnownIntegers("permutationP", Factors()[2]);
    return PermutationMatrix<M::RowsAtCompileTime>(VectorXi::Map(sources.data(), this->rows()))
        .inverse();
  }
  M reconstructedMatrix() const { return tenzr::ToEigen<M>(this->matrix_); }
  PartialPivLU transpose() const { return PartialPivLU(reconstructedMatrix().transpose()); }
  PartialPivLU adjoint() const { return transpose(); }

  tenzr::Array Solved(const tenzr::Array& b) const {
    return tenzr::linalg::Solve(this->matrix_, b);
  }

 private:
  std::vector<tenzr::Array> Factors() const {
    return this->Compute([&] { return tenzr::plax::Lu(this->matrix_); });
  }
};

template <tenzr::detail::OfNumbers M>
class HouseholderQR<M> : public tenzr::detail::EigenDecomposition<HouseholderQR<M>, M> {
 public:
  using HouseholderQR::EigenDecomposition::EigenDecomposition;
  template <class Source>
  explicit HouseholderQR(const EigenBase<Source>& a) {
    compute(a);
  }

  template <class Source>
  HouseholderQR& compute(const EigenBase<Source>& a) {
    return this->Take(a.derived());
  }

  // As a square matrix.
  auto householderQ() const {
    return tenzr::ToEigen<Matrix<typename M::Scalar, M::RowsAtCompileTime, M::RowsAtCompileTime>>(
        Factors()[0]);
  }
  // R, with zeros where Eigen keeps its reflections.
  M matrixQR() const { return tenzr::ToEigen<M>(Factors()[1]); }
  typename M::Scalar absDeterminant() const { return abs(matrixQR().diagonal().prod()); }
  typename M::Scalar logAbsDeterminant() const {
    return matrixQR().diagonal().array().abs().log().sum();
  }

  tenzr::Array Solved(const tenzr::Array& b) const {
    return tenzr::detail::SolveByQr(this->matrix_, b);
  }

 private:
  std::vector<tenzr::Array> Factors() const {
    return this->Compute([&] { return tenzr::linalg::Qr(this->matrix_, {.full_matrices = true}); });
  }
};

}  // namespace Eigen
