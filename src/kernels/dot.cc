// SPDX-License-Identifier: Apache-2.0
// dot_general as a batch of matrix products.

#include "common/lists.h"
#include "kernels/elementwise.h"
#include "kernels/families.h"
#include "kernels/gemm.h"
#include "tenzr/common/scalar.h"

namespace tenzr::kernels {
namespace {

Ints FreeAxes(const Ints& dims, const Ints& batch, const Ints& contracting) {
  return OtherAxes(std::ssize(dims), Join(batch, contracting));
}

Gemm::Batch BatchOf(const Ints& values) {
  Gemm::Batch batch = {};
  std::ranges::copy(values, batch.begin());
  return batch;
}

// Dense [batch, rows, columns].
Tensor AsMatrices(const Tensor& x, const Ints& batch, const Ints& rows, const Ints& columns) {
  const auto size = [&](const Ints& axes) { return Product(Pick(x.dims(), axes)); };
  return Reshaped(Transposed(x, Join(batch, rows, columns)),
                  {size(batch), size(rows), size(columns)});
}

// Replaces each x + iy of [batch, k, n] by the block [[x, y], [-y, x]]: a row of interleaved parts
// times this real matrix is the complex product.
template <class T>
Tensor AsRealBlocks(const Tensor& matrices) {
  const Ints& dims = matrices.dims();
  const int64_t n = dims[2];
  Tensor blocks = Tensor::Allocate({{dims[0], 2 * dims[1], 2 * n}, DTypeOf<T>()});
  const auto* in = matrices.data<std::complex<T>>();
  auto* out = blocks.data<std::complex<T>>();
  for (int64_t row = 0; row < dims[0] * dims[1]; ++row, in += n, out += 2 * n) {
    for (int64_t j = 0; j < n; ++j) {
      out[j] = in[j];
      out[n + j] = {-in[j].imag(), in[j].real()};
    }
  }
  return blocks;
}

}  // namespace

std::optional<Gemm> Gemm::Of(const DotAttrs& attrs, DType dtype, const Ints& lhs_dims,
                             const Ints& lhs_strides, const Ints& rhs_dims,
                             const Ints& rhs_strides) {
  const Ints rows = FreeAxes(lhs_dims, attrs.lhs_batch, attrs.lhs_contracting);
  const Ints columns = FreeAxes(rhs_dims, attrs.rhs_batch, attrs.rhs_contracting);
  const auto lhs_row = MergedStride(lhs_dims, lhs_strides, rows);
  const auto lhs_column = MergedStride(lhs_dims, lhs_strides, attrs.lhs_contracting);
  const auto rhs_row = MergedStride(rhs_dims, rhs_strides, attrs.rhs_contracting);
  const auto rhs_column = MergedStride(rhs_dims, rhs_strides, columns);
  if (!Takes(dtype) || attrs.lhs_batch.size() > kMaxBatchAxes || !lhs_row || !lhs_column ||
      !rhs_row || !rhs_column) {
    return std::nullopt;
  }
  const Ints batch = Pick(lhs_dims, attrs.lhs_batch);
  const int64_t m = Product(Pick(lhs_dims, rows));
  const int64_t n = Product(Pick(rhs_dims, columns));
  return Gemm{BatchOf(batch),
              std::ssize(batch),
              m,
              n,
              Product(Pick(lhs_dims, attrs.lhs_contracting)),
              {BatchOf(Pick(lhs_strides, attrs.lhs_batch)), *lhs_row, *lhs_column},
              {BatchOf(Pick(rhs_strides, attrs.rhs_batch)), *rhs_row, *rhs_column},
              {BatchOf(Part(DenseStrides(Join(batch, Ints{m * n})), 0, batch.size())), n, 1},
              dtype};
}

Tensor DotGeneral(Tensor lhs, Tensor rhs, const DotAttrs& attrs, const ArrayType& type) {
  const DType dtype = type.dtype;
  if (lhs.size() == 0) return Copy(Splat(Scalar(0).ToTensor(dtype), type.shape));
  if (SizeOf(dtype) < 4) {
    const DType wide = IsHalf(dtype) ? DType::kFloat32 : DType::kInt32;
    return Converted(DotGeneral(Converted(std::move(lhs), wide), Converted(std::move(rhs), wide),
                                attrs, {type.shape, wide}),
                     dtype);
  }
  const View a = lhs;
  const View b = rhs;
  if (const auto gemm = Gemm::Of(attrs, dtype, a.dims, a.strides, b.dims, b.strides)) {
    Tensor result = Tensor::Allocate(type);
    gemm->Run(a.data, b.data, result.data());
    return result;
  }
  lhs = AsMatrices(lhs, attrs.lhs_batch, FreeAxes(a.dims, attrs.lhs_batch, attrs.lhs_contracting),
                   attrs.lhs_contracting);
  rhs = AsMatrices(rhs, attrs.rhs_batch, attrs.rhs_contracting,
                   FreeAxes(b.dims, attrs.rhs_batch, attrs.rhs_contracting));
  if (IsComplex(dtype)) {
    rhs = dtype == DType::kComplex64 ? AsRealBlocks<float>(rhs) : AsRealBlocks<double>(rhs);
    lhs.type = {Replaced(lhs.dims(), 2, rhs.dims()[1]), rhs.type.dtype};
  }
  const ArrayType product = {Replaced(lhs.dims(), 2, rhs.dims()[2]), lhs.type.dtype};
  return {type, DotGeneral(std::move(lhs), std::move(rhs), {{2}, {1}, {0}, {0}}, product).buffer};
}

}  // namespace tenzr::kernels
