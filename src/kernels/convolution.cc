// SPDX-License-Identifier: Apache-2.0
// Convolution of any type and form, as a product with a matrix of patches.

#include "common/lists.h"
#include "kernels/families.h"
#include "kernels/onednn.h"
#include "tenzr/common/scalar.h"

namespace tenzr::kernels {
namespace {

// Patches are written out for as many images as fit in about this many elements.
constexpr int64_t kPatchElements = 1 << 20;

// From [batch, feature, spatial...] to [batch, spatial..., feature].
View FeaturesLast(const View& view) {
  return view.Transposed(Join(Ints{0}, Range(2, std::ssize(view.dims)), Ints{1}));
}

// Takes a factor of `groups` out of `axis`, as a new first axis.
View Grouped(View view, int64_t axis, int64_t groups) {
  view.dims[axis] /= groups;
  view.strides = Inserted(view.strides, 0, view.strides[axis] * view.dims[axis]);
  view.dims = Inserted(view.dims, 0, groups);
  return view;
}

// All three have their features last.
void ConvolveByPatches(const View& input, const View& kernel, const ConvolutionAttrs& attrs,
                       const View& output) {
  const int64_t spatial = std::ssize(attrs.strides);
  const auto around = [](const Ints& list) { return Join(Ints{0}, list, Ints{0}); };
  Ints gaps = attrs.lhs_dilation;
  for (int64_t& gap : gaps) --gap;
  const Tensor padded = Pad(input, Scalar(0).ToTensor(input.dtype),
                            {around(attrs.pad_low), around(attrs.pad_high), around(gaps)});
  const int64_t groups = attrs.feature_groups * attrs.batch_groups;
  const View images = Grouped(padded, attrs.batch_groups > 1 ? 0 : spatial + 1, groups);
  const View results = Grouped(output, spatial + 1, groups);

  // [group, batch, position..., offset in the kernel..., feature]
  View patches(images.data, images.dtype,
               Join(Part(results.dims, 0, spatial + 2), Part(kernel.dims, 1)),
               Part(images.strides, 0, 2));
  for (const Ints* steps : {&attrs.strides, &attrs.rhs_dilation}) {
    for (int64_t i = 0; i < spatial; ++i) {
      patches.strides.push_back(images.strides[i + 2] * std::min((*steps)[i], images.dims[i + 2]));
    }
  }
  patches.strides.push_back(1);

  const int64_t depth = Product(Part(kernel.dims, 1));
  const int64_t features = results.dims.back();
  const Tensor weights = Reshaped(Copy(kernel), {groups, features, depth});
  const int64_t batch = output.dims[0];
  const int64_t chunk = std::max<int64_t>(kPatchElements / (Product(patches.dims) / batch), 1);
  for (int64_t start = 0; start < batch; start += chunk) {
    const int64_t count = std::min(chunk, batch - start);
    const View part = results.Sliced(1, start, count);
    const int64_t rows = Product(part.dims) / groups / features;
    const Tensor product =
        DotGeneral(Reshaped(Copy(patches.Sliced(1, start, count)), {groups, rows, depth}), weights,
                   {{2}, {2}, {0}, {0}}, {{groups, rows, features}, input.dtype});
    Copy(Reshaped(product, part.dims), part);
  }
}

}  // namespace

void Convolve(const View& lhs, const View& rhs, const ConvolutionAttrs& attrs, const View& out) {
  if (Contains(lhs.dims, 0) || Contains(rhs.dims, 0)) {
    return Copy(Splat(Scalar(0).ToTensor(out.dtype), out.dims), out);
  }
  const View input = lhs.Transposed(attrs.lhs_layout);
  const View kernel = rhs.Transposed(attrs.rhs_layout);
  const View output = out.Transposed(attrs.out_layout);
#ifdef TENZR_HAS_ONEDNN
  if (OneDnnConvolve(input, kernel, attrs, output)) return;
#endif
  ConvolveByPatches(FeaturesLast(input), FeaturesLast(kernel), attrs, FeaturesLast(output));
}

}  // namespace tenzr::kernels
