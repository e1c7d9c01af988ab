// SPDX-License-Identifier: Apache-2.0
// Copying to and from Eigen. Optional: tenzr.h does not include it.
#pragma once

#include <Eigen/Core>

#include "tenzr/frontend/array.h"

namespace tenzr {

namespace detail {
template <class T>
using RowMajorMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
}

// A type that is a vector at compile time gives rank 1, any other rank 2.
template <class Derived>
Array FromEigen(const Eigen::DenseBase<Derived>& source) {
  using T = typename Derived::Scalar;
  const Shape shape =
      Derived::IsVectorAtCompileTime ? Shape{source.size()} : Shape{source.rows(), source.cols()};
  detail::Tensor tensor = detail::Tensor::Allocate({shape, DTypeOf<T>()});
  Eigen::Map<detail::RowMajorMatrix<T>>(tensor.data<T>(), source.rows(), source.cols()) =
      source.derived().matrix();
  return Array(std::move(tensor));
}

// The elements converted to T, as a matrix; rank 0 and 1 give one column.
template <Element T>
Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic> ToEigen(const Array& array) {
  const Shape& shape = array.shape();
  if (shape.Rank() > 2)
    throw Error("ToEigen: expected rank 2 or less, got " + array.type().ToString());
  detail::RowMajorMatrix<T> matrix(shape.Rank() > 0 ? shape.Dim(0) : 1,
                                   shape.Rank() > 1 ? shape.Dim(1) : 1);
  array.CopyTo(std::span<T>(matrix.data(), matrix.size()));
  return matrix;
}

}  // namespace tenzr
