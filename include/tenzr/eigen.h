// SPDX-License-Identifier: Apache-2.0
// Copying to and from Eigen, and Eigen objects as leaves of Run. Optional: tenzr.h does not include
// it.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>

#include "tenzr/frontend/array.h"
#include "tenzr/sparse/sparse.h"
#include "tenzr/transforms/compile.h"

namespace tenzr {

namespace detail {

template <class T>
using RowMajorMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline std::pair<int64_t, int64_t> MatrixSides(const Array& array) {
  const Shape& shape = array.shape();
  if (shape.Rank() > 2)
    throw Error("ToEigen: expected rank 2 or less, got " + array.type().ToString());
  return {shape.Rank() > 0 ? shape.Dim(0) : 1, shape.Rank() > 1 ? shape.Dim(1) : 1};
}

// Never defined. They tell which of Eigen's bases an object has.
template <class Derived>
void AsEigenDense(const Eigen::DenseBase<Derived>&);
template <class Derived>
void AsEigenPlain(const Eigen::PlainObjectBase<Derived>&);

// A matrix, array, map, block or transpose whose elements are in memory, unlike those of a + b.
template <class T, class Object = std::remove_cvref_t<T>>
concept EigenInMemory = requires(Object& object) {
  detail::AsEigenDense(object);
} && (Object::Flags & Eigen::DirectAccessBit) != 0 && Element<typename Object::Scalar>;

template <EigenInMemory T>
struct LeafTraits<T> {
  using Object = std::remove_cvref_t<T>;
  static constexpr bool kOwnsElements = requires(Object& object) { detail::AsEigenPlain(object); };
  static constexpr bool kIsWritable = (Object::Flags & Eigen::LvalueBit) != 0 &&
                                      !std::is_const_v<std::remove_reference_t<T>> &&
                                      (std::is_reference_v<T> || !kOwnsElements);

  static Leaf Describe(const Object& object) {
    constexpr DType kType = DTypeOf<typename Object::Scalar>();
    if (Object::IsVectorAtCompileTime) {
      return {object.data(), kType, false, 1, object.size(), object.size(), object.innerStride()};
    }
    return {object.data(),     kType, true, object.rows(), object.cols(), object.rowStride(),
            object.colStride()};
  }
};

}  // namespace detail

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
  const auto [rows, columns] = detail::MatrixSides(array);
  detail::RowMajorMatrix<T> matrix(rows, columns);
  array.CopyTo(std::span<T>(matrix.data(), matrix.size()));
  return matrix;
}

// The same as an Eigen type of your choice, such as Eigen::Vector3d, which FromEigen turns back
// into rank 1. Throws unless the array has its fixed sizes; a vector takes either orientation.
template <class Matrix>
  requires requires(Matrix& matrix) { detail::AsEigenPlain(matrix); }
Matrix ToEigen(const Array& array) {
  auto elements = ToEigen<typename Matrix::Scalar>(array);
  if (Matrix::IsVectorAtCompileTime &&
      (Matrix::RowsAtCompileTime == 1 ? elements.cols() : elements.rows()) == 1)
    elements.transposeInPlace();
  const auto fits = [](int64_t size, int64_t fixed, int64_t most) {
    return (fixed == Eigen::Dynamic || size == fixed) && (most == Eigen::Dynamic || size <= most);
  };
  if (!fits(elements.rows(), Matrix::RowsAtCompileTime, Matrix::MaxRowsAtCompileTime) ||
      !fits(elements.cols(), Matrix::ColsAtCompileTime, Matrix::MaxColsAtCompileTime)) {
    const auto text = [](int size) {
      return size == Eigen::Dynamic ? "any" : std::to_string(size);
    };
    throw Error("ToEigen: " + array.type().ToString() + " does not fit an Eigen type of " +
                text(Matrix::RowsAtCompileTime) + " by " + text(Matrix::ColsAtCompileTime));
  }
  Matrix result;
  result.resize(elements.rows(), elements.cols());
  result.matrix() = elements;
  return result;
}

// The matrix with these values, from a SparseJacobian or SparseHessian, at the pattern's entries.
// An entry whose value is zero is kept, so a factorisation can analyse the pattern once.
template <Element T = double>
Eigen::SparseMatrix<T> ToEigenSparse(const SparsityPattern& pattern, const Array& values) {
  if (values.shape() != Shape{pattern.rows.size()}) {
    throw Error("ToEigenSparse: the pattern has " + std::to_string(pattern.rows.size()) +
                " entries, but the values are " + values.type().ToString());
  }
  const std::vector<T> numbers = values.ToVector<T>();
  std::vector<Eigen::Triplet<T>> entries;
  entries.reserve(numbers.size());
  for (size_t i = 0; i < numbers.size(); ++i)
    entries.emplace_back(pattern.rows[i], pattern.columns[i], numbers[i]);
  Eigen::SparseMatrix<T> matrix(pattern.num_rows, pattern.num_columns);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

}  // namespace tenzr
