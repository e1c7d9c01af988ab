// SPDX-License-Identifier: Apache-2.0
// Batches of row-major matrices on their way to LAPACK, which sees each as its transpose.
#pragma once

#include <algorithm>
#include <complex>

#include "kernels/linalg/lapack.h"
#include "kernels/strided.h"

namespace tenzr::kernels {

// Each of these fills `results`, or returns false if LAPACK cannot be used. All arrays
// are dense, not empty and in double precision, and their sides are at most kMaxLapackSide.
bool Cholesky(const Tensor& a, const CholeskyAttrs& attrs, const Tensors& results);
bool TriangularSolve(const Tensor& a, const Tensor& b, const TriangularSolveAttrs& attrs,
                     const Tensors& results);
bool Lu(const Tensor& a, const Tensors& results);
bool Qr(const Tensor& a, QrMode mode, const Tensors& results);
bool Eigh(const Tensor& a, bool lower, const Tensors& results);
bool Svd(const Tensor& a, const Tensors& results);

// In place, with pivots that count from 0. Up to this side it is quicker than LAPACK.
void SmallLu(double* a, int64_t rows, int64_t columns, int32_t* pivots);
inline constexpr int64_t kMaxSmallLuSide = 64;

inline constexpr int64_t kMaxLapackSide = INT32_MAX;

inline int64_t RowsOf(const Tensor& batch) { return batch.type.shape.Dim(-2); }
inline int64_t ColumnsOf(const Tensor& batch) { return batch.type.shape.Dim(-1); }

// Writes the transpose of a matrix. The strides are from one row to the next.
template <class T>
void Transpose(const T* from, int64_t from_stride, int64_t rows, int64_t columns, T* to,
               int64_t to_stride) {
  if (rows * columns > 256) {
    return CopyMatrix(reinterpret_cast<const std::byte*>(from), reinterpret_cast<std::byte*>(to),
                      {columns, rows, 1, from_stride, to_stride, 1}, sizeof(T));
  }
  for (int64_t j = 0; j < columns; ++j) {
    for (int64_t i = 0; i < rows; ++i) to[j * to_stride + i] = from[i * from_stride + j];
  }
}

// Uninitialised memory from the pool, handed out in parts that are aligned alike on every run.
class Scratch {
 public:
  template <class T>
  T* Take(int64_t count) {
    const int64_t bytes = CeilDiv(count * int64_t{sizeof(T)}, kAlignment) * kAlignment;
    if (used_ + bytes <= kLocalBytes) {
      return reinterpret_cast<T*>(local_ + std::exchange(used_, used_ + bytes));
    }
    return parts_.emplace_back(Tensor::Allocate({{bytes}, DType::kUInt8})).template data<T>();
  }

 private:
  static constexpr int64_t kAlignment = detail::Buffer::kAlignment;
  static constexpr int64_t kLocalBytes = 8 << 10;

  alignas(kAlignment) std::byte local_[kLocalBytes];
  int64_t used_ = 0;
  Tensors parts_;
};

// Calls body(T(), begin, end) on runs that cover a batch, where T is double or complex. One matrix
// takes about `work_per_element` multiplications for each of its elements. The body may call
// LAPACK, and the result is false if that cannot be used.
template <class Body>
bool ForEachRunOf(const Tensor& batch, int64_t work_per_element, const Body& body) {
  constexpr int64_t kWorkOfCall = 256;
  const int64_t size = RowsOf(batch) * ColumnsOf(batch);
  const auto run = [&](int64_t begin, int64_t end) {
    if (IsComplex(batch.type.dtype)) return body(std::complex<double>(), begin, end);
    body(double(), begin, end);
  };
  const int64_t count = batch.size() / size, work = size * work_per_element + kWorkOfCall;
  return lapack::ForEachRun(count, work, run);
}

}  // namespace tenzr::kernels
