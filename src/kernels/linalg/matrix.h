// SPDX-License-Identifier: Apache-2.0
// Row-major matrices of double or complex double, and the loops that factorisations are made of.
#pragma once

#include <algorithm>
#include <complex>
#include <memory>

#include "kernels/parallel.h"
#include "kernels/strided.h"

namespace tenzr::kernels {

using Z = std::complex<double>;

inline double Conj(double x) { return x; }
inline Z Conj(Z z) { return std::conj(z); }

// A handle: copies and blocks share their elements.
template <class T>
class Matrix {
 public:
  // Zeros.
  Matrix(int64_t rows, int64_t columns)
      : rows(rows), columns(columns), stride(columns), owner_(new T[rows * columns]()) {
    data_ = owner_.get();
  }
  // Matrix `index` of a dense batch, which must outlive it.
  Matrix(const Tensor& batch, int64_t index)
      : rows(batch.type.shape.Dim(-2)),
        columns(batch.type.shape.Dim(-1)),
        stride(columns),
        data_(batch.data<T>() + index * rows * columns) {}

  T* operator[](int64_t row) const { return data_ + row * stride; }

  Matrix Block(int64_t row, int64_t column, int64_t height, int64_t width) const {
    Matrix block = *this;
    block.data_ += row * stride + column;
    block.rows = height;
    block.columns = width;
    return block;
  }
  // From that element to the last.
  Matrix From(int64_t row, int64_t column) const {
    return Block(row, column, rows - row, columns - column);
  }

  // Sets each element to element(row, column).
  template <class F>
  const Matrix& Fill(const F& element) const {
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) (*this)[i][j] = element(i, j);
    }
    return *this;
  }
  const Matrix& SetIdentity() const {
    return Fill([](int64_t i, int64_t j) { return i == j ? 1.0 : 0.0; });
  }
  Matrix Adjoint() const {
    return Matrix(columns, rows).Fill([&](int64_t i, int64_t j) { return Conj((*this)[j][i]); });
  }

  int64_t rows, columns, stride;

 private:
  T* data_;
  std::shared_ptr<T[]> owner_;
};

// The sum of conj(x[i]) * y[i].
double Dot(const double* x, const double* y, int64_t count);
Z Dot(const Z* x, const Z* y, int64_t count);
// y += scale * x.
void AddScaled(double* y, double scale, const double* x, int64_t count);
void AddScaled(Z* y, Z scale, const Z* x, int64_t count);
// (x, y) = (c x + s y, c y - s x).
void Rotate(double* x, double* y, double c, double s, int64_t count);

// c += scale * a b.
void AddProduct(const Matrix<double>& c, double scale, const Matrix<double>& a,
                const Matrix<double>& b);
void AddProduct(const Matrix<Z>& c, double scale, const Matrix<Z>& a, const Matrix<Z>& b);

// b = lower^-1 b. The upper triangle is not read.
template <class T>
void SolveLower(const Matrix<T>& lower, const Matrix<T>& b, bool unit_diagonal);

// Dense, in float64 or complex128.
Tensor InDouble(Tensor x);
// The last two axes swapped, if `flips`.
View Flipped(const View& matrices, bool flips = true);

// Calls body(T(), i) for each matrix of a batch, where T is double or Z.
template <class Body>
void ForEachMatrix(const Tensor& batch, const Body& body) {
  const int64_t size = batch.type.shape.Dim(-2) * batch.type.shape.Dim(-1);
  const int64_t work = size * std::min(batch.type.shape.Dim(-2), batch.type.shape.Dim(-1)) + 256;
  ParallelFor(batch.size() / size, work, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      IsComplex(batch.type.dtype) ? body(Z(), i) : body(double(), i);
    }
  });
}

}  // namespace tenzr::kernels
