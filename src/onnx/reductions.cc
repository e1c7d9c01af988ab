// SPDX-License-Identifier: Apache-2.0
// Rules for reductions, and for the softmaxes that are made of them.

#include "tenzr/ops/reductions.h"

#include "onnx/rules.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/nn/functions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::onnx {
namespace {

// It removes the axes, which ascend.
using Reducer = Array (*)(const Array&, const Ints&);

// No axes means all of them, unless `noop_with_empty_axes` is set. The result keeps the type.
Rule Reduction(std::string_view op, Reducer reduce) {
  const auto apply = [reduce](const Call& call) {
    const Array& x = call[0];
    Ints axes = AxesIn(x.shape().Rank(), call.ListAt("axes", 1).value_or(Ints{}));
    if (axes.empty() && !call.Flag("noop_with_empty_axes")) axes = Range(x.shape().Rank());
    std::ranges::sort(axes);
    const Array y = Astype(reduce(AtLeastFloat32(x), axes), x.dtype());
    return call.Flag("keepdims", true) ? ExpandDims(y, axes) : y;
  };
  return {op, {1, 2}, apply, {"axes", "keepdims", "noop_with_empty_axes"}, {1}};
}

// Unlike Max and Min, this gives the identity for an empty axis, as ONNX asks.
template <Combiner kCombiner>
Array Combined(const Array& x, const Ints& axes) {
  return plax::Reduce(x, kCombiner, axes);
}

Array InFloats(const Array& x) { return IsInteger(x.dtype()) ? Astype(x, DType::kFloat64) : x; }

Array MeanOver(const Array& x, const Ints& axes) { return Mean(InFloats(x), axes); }

Array NormOver(const Array& x, const Ints& axes) { return linalg::Norm(InFloats(x), axes); }

Rule ArgReduction(std::string_view op, Array (*find)(const Array&, Int, DType)) {
  const auto apply = [find](const Call& call) {
    const Array& x = call[0];
    const int64_t axis = AxisIn(x.shape().Rank(), call.Integer("axis", 0));
    const Array index = call.Flag("select_last_index")
                            ? x.shape().Dim(axis) - 1 - find(Flip(x, axis), axis, DType::kInt64)
                            : find(x, axis, DType::kInt64);
    return call.Flag("keepdims", true) ? ExpandDims(index, axis) : index;
  };
  return {op, {1, 1}, apply, {"axis", "keepdims", "select_last_index"}};
}

// An exclusive result is that of the operand shifted by one place.
Rule Accumulating(std::string_view op, Combiner combiner, int identity) {
  const auto apply = [=](const Call& call) {
    Array x = call[0];
    const int64_t rank = x.shape().Rank(), axis = AxisIn(rank, call.KnownInt(1));
    const bool reverse = call.Flag("reverse");
    if (call.Flag("exclusive") && x.shape().Dim(axis) > 0) {
      const int64_t shift = reverse ? -1 : 1;
      x = plax::Pad(x, plax::Full({{}, x.dtype()}, identity), Replaced(Ints(rank), axis, shift),
                    Replaced(Ints(rank), axis, -shift));
    }
    return Astype(plax::Cumulative(AtLeastFloat32(x), {combiner, axis, reverse}), x.dtype());
  };
  return {op, {2, 2}, apply, {"exclusive", "reverse"}, {1}};
}

// Before opset 13 it spans every axis from `axis` on.
Rule Normalizing(std::string_view op, Array (*normalize)(const Array&, const Axes&)) {
  const auto apply = [normalize](const Call& call) {
    const int64_t rank = call[0].shape().Rank();
    if (call.opset() >= 13) return normalize(call[0], call.Integer("axis", -1));
    return normalize(call[0], Range(AxisIn(rank, call.Integer("axis", 1)), rank));
  };
  return {op, {1, 1}, apply, {"axis"}};
}

// One at the first of the largest elements.
Array Hardmax(const Array& x, const Axes& axes) {
  const Ints span = AxesIn(x.shape().Rank(), *detail::ListOf(axes));
  const Ints& dims = x.shape().Dims();
  const Array rows = Reshape(x, {Product(Part(dims, 0, span[0])), Product(Pick(dims, span)), -1});
  const Array is_first = plax::Iota(rows.shape(), 1) == ArgMax(rows, 1, {.keepdims = true});
  return Reshape(Astype(is_first, x.dtype()), dims);
}

// Equal elements keep their order, whichever end is wanted.
Arrays TopKRule(const Call& call) {
  const Array& x = call[0];
  const int64_t axis = AxisIn(x.shape().Rank(), call.Integer("axis", -1)), k = call.KnownInt(1);
  const Arrays sorted = plax::Sort({x, plax::Iota(x.shape(), axis, DType::kInt64)},
                                   {.axis = axis, .descending = call.Flag("largest", true)});
  const auto leading = [&](const Array& all) {
    return plax::Slice(all, Ints(x.shape().Rank()), Replaced(x.shape().Dims(), axis, k));
  };
  return {leading(sorted[0]), leading(sorted[1])};
}

Rule GlobalPool(std::string_view op, Reducer reduce) {
  const auto apply = [reduce](const Call& call) {
    const Ints spatial = Range(2, call[0].shape().Rank());
    return ExpandDims(reduce(call[0], spatial), spatial);
  };
  return {op, {1, 1}, apply};
}

}  // namespace

// The largest term of the sum is exactly 1. ONNX asks for log-probabilities near 0 to keep their
// digits, so that term is left for Log1p to add.
Array PreciseLogSoftmax(const Array& x, const Axes& axes) {
  if (x.shape().NumElements() == 0) return x;
  const Array wide = AtLeastFloat32(x);
  const Array shifted = wide - Max(plax::StopGradient(wide), axes, {.keepdims = true});
  const Array is_largest = Astype(shifted == 0, wide.dtype());
  const auto total = [&](const Array& terms) { return Sum(terms, axes, {.keepdims = true}); };
  const Array others = total(Exp(shifted) - is_largest) + (total(is_largest) - 1);
  return Astype(shifted - Log1p(others), x.dtype());
}

Rules ReductionRules() {
  return {
      Reduction("ReduceL1", [](const Array& x, const Ints& axes) { return Sum(Abs(x), axes); }),
      Reduction("ReduceL2", NormOver),
      Reduction("ReduceMax", Combined<Combiner::kMax>),
      Reduction("ReduceMean", MeanOver),
      Reduction("ReduceMin", Combined<Combiner::kMin>),
      Reduction("ReduceProd", Combined<Combiner::kMul>),
      Reduction("ReduceSum", Combined<Combiner::kAdd>),
      Reduction("ReduceSumSquare",
                [](const Array& x, const Ints& axes) { return Sum(Square(x), axes); }),
      ArgReduction("ArgMax", plax::ArgMax),
      ArgReduction("ArgMin", plax::ArgMin),
      GlobalPool("GlobalAveragePool", MeanOver),
      GlobalPool("GlobalMaxPool", Combined<Combiner::kMax>),
      Normalizing("LogSoftmax", PreciseLogSoftmax),
      Normalizing("Softmax", nn::Softmax),
      Normalizing("Hardmax", Hardmax),
      Reduction("ReduceLogSum",
                [](const Array& x, const Ints& axes) { return Log(Sum(InFloats(x), axes)); }),
      Reduction("ReduceLogSumExp",
                [](const Array& x, const Ints& axes) { return LogSumExp(InFloats(x), axes); }),
      Accumulating("CumProd", Combiner::kMul, 1),
      Accumulating("CumSum", Combiner::kAdd, 0),
      {"TopK", {2, 2}, TopKRule, {"axis", "largest", "sorted"}, {1}, 2},
  };
}

}  // namespace tenzr::onnx
