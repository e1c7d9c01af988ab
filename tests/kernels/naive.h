// SPDX-License-Identifier: Apache-2.0
// Arrays as plain numbers, for references written as the obvious loops.
#pragma once

#include "common/lists.h"
#include "support/expect.h"

namespace tenzr::test {

// Small whole numbers, which add and multiply exactly in any order.
inline Array Whole(const Shape& shape, DType dtype = DType::kFloat32, int bound = 4) {
  static std::mt19937_64 engine(1);
  return Astype(RandomArray(engine, shape, DType::kInt32, -bound, bound + 1), dtype);
}

struct Naive {
  explicit Naive(const Ints& dims) : dims(dims), values(Product(dims)) {}
  explicit Naive(const Array& x) : dims(x.shape().Dims()), values(x.ToVector<double>()) {}

  double& operator[](const Ints& index) {
    int64_t offset = 0;
    for (size_t i = 0; i < dims.size(); ++i) offset = offset * dims[i] + index[i];
    return values[offset];
  }
  Array As(DType dtype) const { return Astype(Array::From(values, dims), dtype); }

  Ints dims;
  std::vector<double> values;
};

// Calls f(index) for each index in row-major order.
template <class F>
void ForEachIndex(const Ints& dims, const F& f) {
  Ints index(dims.size(), 0);
  for (int64_t left = Product(dims); left > 0; --left) {
    f(index);
    for (size_t i = dims.size(); i-- > 0 && ++index[i] == dims[i];) index[i] = 0;
  }
}

}  // namespace tenzr::test
