// SPDX-License-Identifier: Apache-2.0
// Type rules of reductions, cumulative ops and windows.

#include "txpr/type_rules.h"

namespace tenzr::types {
namespace {

// The operands without the initial values that a region takes.
Types ReducedArrays(const Primitive& primitive, Combiner combiner, const Types& in) {
  ExpectAtLeast(in, combiner == Combiner::kRegion ? 2 : 1);
  Types arrays = combiner == Combiner::kRegion ? Part(in, 0, in.size() / 2) : in;
  ExpectSameShapes(arrays);
  ExpectCombiner(primitive, combiner, arrays);
  if (combiner == Combiner::kRegion && Part(in, arrays.size()) != WithShape(arrays, {})) {
    Fail("expected the initial values {}", WithShape(arrays, {}));
  }
  return arrays;
}

Shape WindowCounts(const WindowAttrs& window, const Shape& shape) {
  Ints dims = shape.Dims();
  ExpectList("window sizes", window.sizes, dims.size(), 1);
  ExpectList("strides", window.strides, dims.size(), 1);
  ExpectList("low paddings", window.pad_low, dims.size());
  ExpectList("high paddings", window.pad_high, dims.size());
  ExpectList("base dilations", window.base_dilation, dims.size(), 1);
  ExpectList("window dilations", window.window_dilation, dims.size(), 1);
  static_cast<void>(Shape(window.sizes));  // Refuses a window whose size overflows.
  for (size_t i = 0; i < dims.size(); ++i) {
    dims[i] = WindowCount(dims[i], window.sizes[i], window.strides[i], window.pad_low[i],
                          window.pad_high[i], window.base_dilation[i], window.window_dilation[i]);
  }
  return dims;
}

Shape SelectionCounts(const WindowAttrs& window, const Shape& shape) {
  Shape counts = WindowCounts(window, shape);
  const Ints ones(shape.Rank(), 1);
  if (window.base_dilation != ones || window.window_dilation != ones) Fail("takes no dilation");
  return counts;
}

void ExpectExtremum(Combiner combiner) {
  if (combiner != Combiner::kMin && combiner != Combiner::kMax) Fail("selects by min or max");
}

}  // namespace

Types Reduce(const Primitive& primitive, const Types& in) {
  const auto& [combiner, axes] = primitive.As<ReduceAttrs>();
  const Types arrays = ReducedArrays(primitive, combiner, in);
  const Shape& shape = in[0].shape;
  ExpectAscendingAxes("axes", axes, shape.Rank());
  return WithShape(arrays, Pick(shape.Dims(), OtherAxes(shape.Rank(), axes)));
}

Types ArgReduce(const Primitive& primitive, const Types& in) {
  const auto& [axis, dtype] = primitive.As<ArgReduceAttrs>();
  ExpectAxis(axis, in[0].shape.Rank());
  ExpectKind({{}, dtype}, kIntegers);
  if (in[0].shape.Dim(axis) == 0) Fail("axis {} is empty", axis);
  return {{Erased(in[0].shape.Dims(), axis), dtype}};
}

Types Cumulative(const Primitive& primitive, const Types& in) {
  const auto& attrs = primitive.As<CumulativeAttrs>();
  OpOf(attrs.combiner);
  ExpectAxis(attrs.axis, in[0].shape.Rank());
  return in;
}

Types ReduceWindow(const Primitive& primitive, const Types& in) {
  const auto& window = primitive.As<WindowAttrs>();
  const Types arrays = ReducedArrays(primitive, window.combiner, in);
  return WithShape(arrays, WindowCounts(window, in[0].shape));
}

Types SelectAndScatter(const Primitive& primitive, const Types& in) {
  const auto& window = primitive.As<WindowAttrs>();
  const bool has_regions = window.combiner == Combiner::kRegion;
  ExpectCount("operands", in.size(), has_regions ? 3 : 2);
  ExpectPrograms(primitive, has_regions ? 2 : 0);
  ExpectSameDType(in[0], in[1]);
  const Shape counts = SelectionCounts(window, in[0].shape);
  if (in[1].shape != counts) Fail("the source must have shape {}", counts);
  if (has_regions) {
    const ArrayType scalar{{}, in[0].dtype};
    if (in[2] != scalar) Fail("the initial value must be {}", scalar);
    ExpectSignature("select", *primitive.programs[0], {scalar, scalar}, {{{}, DType::kBool}});
    ExpectSignature("scatter", *primitive.programs[1], {scalar, scalar}, {scalar});
  } else {
    ExpectExtremum(window.combiner);
  }
  return {in[0]};
}

Types SelectAndGather(const Primitive& primitive, const Types& in) {
  const auto& window = primitive.As<WindowAttrs>();
  ExpectExtremum(window.combiner);
  return WithShape(Same(primitive, in), SelectionCounts(window, in[0].shape));
}

}  // namespace tenzr::types
