// SPDX-License-Identifier: Apache-2.0
// How dependence passes through sliding windows.

#include "common/lists.h"
#include "sparse/detect.h"

namespace tenzr::sparse {
namespace {

using enum OpCode;

// A window that slides along some axes. Strides count elements of the three arrays.
struct Sliding {
  // Calls visit(result, window, operand) with the offsets of each triple that meets.
  template <class F>
  void ForEach(const F& visit, size_t axis = 0, int64_t out = 0, int64_t tap = 0,
               int64_t in = 0) const {
    if (axis == positions.size()) return visit(out, tap, in);
    for (int64_t i = 0; i < positions[axis]; ++i) {
      for (int64_t k = 0; k < window.sizes[axis]; ++k) {
        const int64_t place =
            i * window.strides[axis] + k * window.window_dilation[axis] - window.pad_low[axis];
        const int64_t gap = window.base_dilation[axis];
        if (place < 0 || place % gap != 0 || place / gap >= sizes[axis]) continue;
        ForEach(visit, axis + 1, out + i * out_strides[axis], tap + k * tap_strides[axis],
                in + place / gap * in_strides[axis]);
      }
    }
  }

  WindowAttrs window;
  Ints positions, sizes;  // Of the result, and of the operand.
  Ints out_strides, tap_strides, in_strides;
};

Tensor ConvolutionRule(IndexSets& sets, const ConvolutionAttrs& attrs, const Tensor& lhs,
                       const Tensor& rhs, const Shape& shape) {
  // Each list has the batch or output feature, then the feature, then the spatial axes.
  const Ints in = Pick(lhs.dims(), attrs.lhs_layout), taps = Pick(rhs.dims(), attrs.rhs_layout),
             out = Pick(shape.Dims(), attrs.out_layout);
  const Ints in_step = Pick(DenseStrides(lhs.dims()), attrs.lhs_layout),
             tap_step = Pick(DenseStrides(rhs.dims()), attrs.rhs_layout),
             out_step = Pick(DenseStrides(shape.Dims()), attrs.out_layout);
  const Sliding sliding = {{Combiner::kAdd, Part(taps, 2), attrs.strides, attrs.pad_low,
                            attrs.pad_high, attrs.lhs_dilation, attrs.rhs_dilation},
                           Part(out, 2),
                           Part(in, 2),
                           Part(out_step, 2),
                           Part(tap_step, 2),
                           Part(in_step, 2)};
  const Tensor result = Filled(shape, kZero);
  for (int64_t n = 0; n < out[0]; ++n) {
    for (int64_t feature = 0; feature < out[1]; ++feature) {
      const int64_t example = n + feature / (out[1] / attrs.batch_groups) * out[0];
      const int64_t first = feature / (out[1] / attrs.feature_groups) * taps[1];
      const auto add = [&](int64_t to, int64_t tap, int64_t from) {
        SetId& sum = Elements(result)[to];
        for (int64_t c = 0; c < taps[1]; ++c) {
          sum = sets.Union(sum, sets.Product(Elements(lhs)[from + c * in_step[1]],
                                             Elements(rhs)[tap + c * tap_step[1]]));
        }
      };
      sliding.ForEach(add, 0, n * out_step[0] + feature * out_step[1], feature * tap_step[0],
                      example * in_step[0] + first * in_step[1]);
    }
  }
  return result;
}

}  // namespace

// A selection may choose any element of its window.
Tensor WindowRule(IndexSets& sets, const Primitive& primitive, const kernels::Tensors& operands,
                  const Shape& shape) {
  if (primitive.op == kConvolution)
    return ConvolutionRule(sets, primitive.As<ConvolutionAttrs>(), operands[0], operands[1], shape);
  const auto& window = primitive.As<WindowAttrs>();
  const bool scatters = primitive.op == kSelectAndScatter;
  const Tensor& source = operands.back();
  const Ints& positions = scatters ? source.dims() : shape.Dims();
  const Ints& sizes = operands[0].dims();
  const Tensor result = Filled(shape, window.combiner == Combiner::kAdd ? kZero : kIndependent);
  Sliding{
      window, positions, sizes, DenseStrides(positions), Ints(sizes.size()), DenseStrides(sizes)}
      .ForEach([&](int64_t position, int64_t, int64_t element) {
        SetId& id = Elements(result)[scatters ? element : position];
        id = sets.Union(id, Elements(source)[scatters ? position : element]);
      });
  return result;
}

}  // namespace tenzr::sparse
