// SPDX-License-Identifier: Apache-2.0
// Eigen's dense objects of Numbers, to and from arrays.

#pragma once

#include <Eigen/Dense>

#include "tenzr/eigen.h"
#include "tenzr/frontend/untraced.h"
#include "tenzr/number/traits.h"
#include "tenzr/ops/shape.h"

namespace tenzr {
namespace detail {

template <class Matrix>
concept OfNumbers = IsNumberOf<typename Matrix::Scalar>;

// Always of rank 2. Constants give an array that is not traced.
template <class Derived>
Array MatrixArray(const Eigen::EigenBase<Derived>& source) {
  const RowMajorMatrix<typename Derived::Scalar> rows = source.derived();
  const Array flat = FromNumbers(std::span(rows.data(), rows.size()));
  const auto reshape = [&] { return Arrays{Reshape(flat, {rows.rows(), rows.cols()})}; };
  return (flat.IsSymbolic() ? reshape() : Untraced(reshape))[0];
}

// f(), at once if no operand is traced, so that work on constants gives constants.
template <class F>
Arrays OfOperands(const Arrays& operands, const F& f) {
  const auto leaves = [&] { return TreeLeaves(f()); };
  return std::ranges::any_of(operands, &Array::IsSymbolic) ? leaves() : Untraced(leaves);
}

}  // namespace detail

// As for plain numbers. The derivatives come along.
template <detail::OfNumbers Derived>
Array FromEigen(const Eigen::DenseBase<Derived>& source) {
  const Array matrix = detail::MatrixArray(source.derived().matrix());
  return Derived::IsVectorAtCompileTime ? Flatten(matrix) : matrix;
}

template <detail::IsNumberOf T>
Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic> ToEigen(const Array& array) {
  const auto [rows, columns] = detail::MatrixSides(array);
  const std::vector<T> numbers = []<class U>(const Array& x, const NumberOf<U>&) {
    return ToNumbers<U>(x);
  }(array, T());
  return Eigen::Map<const detail::RowMajorMatrix<T>>(numbers.data(), rows, columns);
}

}  // namespace tenzr
