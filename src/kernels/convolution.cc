// SPDX-License-Identifier: Apache-2.0
// Convolution of any type and form, as a product with a matrix of patches that is never written.

#include "common/lists.h"
#include "kernels/elementwise.h"
#include "kernels/families.h"
#include "kernels/gemm.h"
#include "kernels/onednn.h"
#include "tenzr/common/scalar.h"
#include "txpr/indexing.h"

namespace tenzr::kernels {
namespace {

// Takes a factor of `groups` out of `axis`, as a new first axis.
View Grouped(View view, int64_t axis, int64_t groups) {
  view.dims[axis] /= groups;
  view.strides = Inserted(view.strides, 0, view.strides[axis] * view.dims[axis]);
  view.dims = Inserted(view.dims, 0, groups);
  return view;
}

// These axes of the view, from the longest stride to the shortest.
Ints InMemoryOrder(const View& view, const Ints& axes) {
  Ints order = Pick(axes, SortOrder(Pick(view.strides, axes)));
  std::ranges::reverse(order);
  return order;
}

// [group, merged axes..., feature] as matrices, if those axes lie evenly.
std::optional<Gemm::Matrices> AsGroupMatrices(const View& view) {
  const int64_t last = std::ssize(view.dims) - 1;
  const auto row = MergedStride(view.dims, view.strides, Range(1, last));
  if (!row) return std::nullopt;
  return Gemm::Matrices{{view.strides[0]}, *row, view.dims[last] == 1 ? 1 : view.strides[last]};
}

// A convolution as the product of a matrix of patches, which is never written, and the weights. A
// row of the product is a position in the output, and a term is a position in the kernel.
struct Patches {
  // The offsets into the input of a table: those of an array with these sizes and strides.
  struct Table {
    Ints dims, strides;
  };

  // The input is already padded and dilated. No element is read.
  static Patches Of(const View& lhs, const View& rhs, const ConvolutionAttrs& attrs,
                    const View& out);

  // Whether each is a batch of matrices that a product can take as it lies.
  bool WeightsAreMatrices() const;
  bool ResultsAreMatrices() const;
  // Both must be.
  Gemm Product() const;

  Table rows, terms;
  int64_t group_stride;  // In the input.
  View weights;          // [group, terms..., feature]
  View results;          // [group, rows..., feature]
};

Patches Patches::Of(const View& lhs, const View& rhs, const ConvolutionAttrs& attrs,
                    const View& out) {
  const int64_t rank = std::ssize(lhs.dims);
  const int64_t groups = attrs.feature_groups * attrs.batch_groups;
  // [group, batch, feature, spatial...], and for the weights [group, output, input, spatial...].
  const View images =
      Grouped(lhs.Transposed(attrs.lhs_layout), attrs.batch_groups > 1 ? 0 : 1, groups);
  const View results = Grouped(out.Transposed(attrs.out_layout), 1, groups);
  const View weights = Grouped(rhs.Transposed(attrs.rhs_layout), 0, groups);
  const auto table = [&](const View& along, const Ints& axes, const Ints& steps) {
    Ints strides = images.strides;
    for (int64_t i = 3; i <= rank; ++i) strides[i] *= std::min(steps[i - 3], images.dims[i]);
    return Table{Pick(along.dims, axes), Pick(strides, axes)};
  };
  const Ints row_axes = InMemoryOrder(results, Join(Ints{1}, Range(3, rank + 1)));
  const Ints term_axes = InMemoryOrder(weights, Range(2, rank + 1));
  return {table(results, row_axes, attrs.strides), table(weights, term_axes, attrs.rhs_dilation),
          images.strides[0], weights.Transposed(Join(Ints{0}, term_axes, Ints{1})),
          results.Transposed(Join(Ints{0}, row_axes, Ints{2}))};
}

bool Patches::WeightsAreMatrices() const { return AsGroupMatrices(weights).has_value(); }

bool Patches::ResultsAreMatrices() const {
  const std::optional<Gemm::Matrices> matrices = AsGroupMatrices(results);
  return matrices && matrices->column == 1;
}

Gemm Patches::Product() const {
  return {.batch = {results.dims[0]},
          .batch_rank = 1,
          .m = tenzr::Product(rows.dims),
          .n = results.dims.back(),
          .k = tenzr::Product(terms.dims),
          .lhs = {{group_stride}, 0, 0},
          .rhs = AsGroupMatrices(weights).value(),
          .out = AsGroupMatrices(results).value(),
          .dtype = results.dtype,
          .has_tables = true};
}

void ConvolveByPatches(View lhs, const View& rhs, const ConvolutionAttrs& attrs, const View& out) {
  const PadAttrs pad = InputPadding(attrs);
  const Ints none(pad.low.size(), 0);
  Tensor padded, weights, product;
  if (pad.low != none || pad.high != none || pad.interior != none) {
    lhs = padded = Pad(lhs, Scalar(0).ToTensor(lhs.dtype), pad);
  }
  Patches patches = Patches::Of(lhs, rhs, attrs, out);
  const View results = patches.results;
  if (!patches.WeightsAreMatrices()) patches.weights = weights = Copy(patches.weights);
  if (!patches.ResultsAreMatrices()) {
    patches.results = product = Tensor::Allocate({results.dims, results.dtype});
  }
  const Tensor rows = Offsets(patches.rows.dims, patches.rows.strides);
  const Tensor terms = Offsets(patches.terms.dims, patches.terms.strides);
  patches.Product().Run(lhs.data, patches.weights.data, patches.results.data,
                        {rows.data<int64_t>(), terms.data<int64_t>()});
  if (product.buffer) Copy(product, results);
}

// Types that products do not take go through those that they do.
Tensor ConvolvedAsOtherType(const Tensor& lhs, const Tensor& rhs, const ConvolutionAttrs& attrs,
                            const Ints& dims) {
  const DType dtype = lhs.type.dtype;
  if (!IsComplex(dtype)) {
    const DType wide = IsHalf(dtype) ? DType::kFloat32 : DType::kInt32;
    return Converted(Convolved(Converted(lhs, wide), Converted(rhs, wide), attrs, dims), dtype);
  }
  const DType real = detail::RealOf(dtype);
  const auto apply = [](OpCode op, Tensors operands, DType result) {
    return Elementwise({op}, operands, {operands[0].type.shape, result});
  };
  const auto term = [&](OpCode left, OpCode right) {
    return Convolved(apply(left, {lhs}, real), apply(right, {rhs}, real), attrs, dims);
  };
  using enum OpCode;
  return apply(kComplex,
               {apply(kSub, {term(kReal, kReal), term(kImag, kImag)}, real),
                apply(kAdd, {term(kReal, kImag), term(kImag, kReal)}, real)},
               dtype);
}

}  // namespace

Tensor Convolved(const Tensor& lhs, const Tensor& rhs, const ConvolutionAttrs& attrs,
                 const Ints& dims) {
  const DType dtype = lhs.type.dtype;
  if (lhs.size() == 0 || rhs.size() == 0) return Copy(Splat(Scalar(0).ToTensor(dtype), dims));
  if (!Gemm::Takes(dtype)) return ConvolvedAsOtherType(lhs, rhs, attrs, dims);
  Tensor result = Tensor::Allocate({dims, dtype});
#ifdef TENZR_HAS_ONEDNN
  if (OneDnnConvolve(View(lhs).Transposed(attrs.lhs_layout), View(rhs).Transposed(attrs.rhs_layout),
                     attrs, View(result).Transposed(attrs.out_layout))) {
    return result;
  }
#endif
  ConvolveByPatches(lhs, rhs, attrs, result);
  return result;
}

}  // namespace tenzr::kernels
