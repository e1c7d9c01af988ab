// SPDX-License-Identifier: Apache-2.0
// Rules for normalisations. Those of 16-bit floats are computed in float32.

#include <cmath>

#include "common/precision.h"
#include "onnx/rules.h"
#include "tenzr/nn/layers.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::onnx {
namespace {

double EpsilonOf(const Call& call) { return call.Real("epsilon", 1e-5F); }

// Each row gets mean 0 and variance 1. The layer keeps the digits of large rows that vary little.
Array Standardized(const Call& call, const Array& rows) {
  const Array ones = Array::Ones({rows.shape().Dim(-1)}, rows.dtype());
  return nn::LayerNorm{ones, std::nullopt, EpsilonOf(call)}(rows);
}

Ints TrailingAxes(const Call& call) {
  const int64_t rank = call[0].shape().Rank();
  return Range(AxisIn(rank, call.Integer("axis", -1)), rank);
}

// The first operand, with those axes merged into one.
Array RowsOf(const Call& call) {
  const Ints& dims = call[0].shape().Dims();
  const int64_t first = TrailingAxes(call)[0];
  return Reshape(AtLeastFloat32(call[0]),
                 Join(Part(dims, 0, first), Ints{Product(Part(dims, first))}));
}

Array BatchNormalizationRule(const Call& call) {
  if (call.Flag("training_mode")) {
    Fail("training_mode is not supported; export the model for inference");
  }
  const Array& x = call[0];
  const auto by_channel = [&](size_t operand) {
    return ByChannel(AtLeastFloat32(call[operand]), x);
  };
  const Array factor = by_channel(1) / Sqrt(by_channel(4) + EpsilonOf(call));
  return Astype((x - by_channel(3)) * factor + by_channel(2), x.dtype());
}

// Gives the result, the mean and the inverse of the standard deviation.
Arrays LayerNormalizationRule(const Call& call) {
  ExpectFloat32Stash(call);
  const Shape& shape = call[0].shape();
  Array y = Reshape(Standardized(call, RowsOf(call)), shape.Dims());
  y = Astype(y, call[0].dtype()) * BroadcastTo(call[1], shape);
  if (call.Has(2)) y += BroadcastTo(call[2], shape);
  if (call.num_outputs() == 1) return {y};
  const Array x = AtLeastFloat32(call[0]);
  const Array mean = Mean(x, TrailingAxes(call), {.keepdims = true});
  const Array deviation = Std(x, TrailingAxes(call), {.keepdims = true});
  const Array inverse = 1 / Hypot(deviation, std::sqrt(EpsilonOf(call)));
  return {y, Astype(mean, DType::kFloat32), Astype(inverse, DType::kFloat32)};
}

Array RmsNormalizationRule(const Call& call) {
  ExpectFloat32Stash(call);
  const Array rows = RowsOf(call);
  const nn::RmsNorm norm{Array::Ones({rows.shape().Dim(-1)}, rows.dtype()), EpsilonOf(call)};
  const Array y = Astype(Reshape(norm(rows), call[0].shape().Dims()), call[1].dtype());
  return y * BroadcastTo(call[1], y.shape());
}

// Each group of channels of each example gets mean 0 and variance 1, and then a scale and a bias.
Array NormalizeGroups(const Call& call, int64_t groups, const Array& scale, const Array& bias) {
  const Array x = AtLeastFloat32(call[0]);
  const Ints& dims = x.shape().Dims();
  const Array grouped = Reshape(x, {dims[0], groups, Product(Part(dims, 1)) / groups});
  const Array y = Reshape(Standardized(call, grouped), dims);
  return Astype(y * ByChannel(scale, x) + ByChannel(bias, x), call[0].dtype());
}

Array InstanceNormalizationRule(const Call& call) {
  return NormalizeGroups(call, std::max<int64_t>(call[0].shape().Dim(1), 1), call[1], call[2]);
}

// Before opset 21 the scale and the bias have an entry for each group.
Array GroupNormalizationRule(const Call& call) {
  ExpectFloat32Stash(call);
  const int64_t groups = call.Required<int64_t>("num_groups"), channels = call[0].shape().Dim(1);
  if (groups < 1 || channels % groups != 0)
    Fail("{} channels do not make {} groups", channels, groups);
  const int64_t repeats = call.opset() >= 21 ? 1 : channels / groups;
  return NormalizeGroups(call, groups, Repeat(call[1], repeats), Repeat(call[2], repeats));
}

// Each vector is first brought to a size near 1, where its powers stay in range. A vector of zeros
// stays as it is.
Array LpNormalizationRule(const Call& call) {
  const Array x = AtLeastFloat32(call[0]);
  const int64_t p = call.Integer("p", 2);
  if (p != 1 && p != 2) Fail("p must be 1 or 2, got {}", p);
  const int64_t axis = AxisIn(x.shape().Rank(), call.Integer("axis", -1));
  if (x.shape().NumElements() == 0) return call[0];
  const Array largest = Max(Abs(plax::StopGradient(x)), axis, {.keepdims = true});
  const double tiny = SmallestNormal(x.dtype());
  const Array scaled = x * Where(largest == 0, 1, 1 / Clip(largest, tiny, 1 / tiny));
  const Array sum = Sum(p == 1 ? Abs(scaled) : Square(scaled), axis, {.keepdims = true});
  const Array safe = Where(sum == 0, 1, sum);
  return Astype(scaled / (p == 1 ? safe : Sqrt(safe)), call[0].dtype());
}

// Each element is scaled by the energy of the channels around it. An energy that has overflowed
// gives NaN, where 0 would pass for a result.
Array LrnRule(const Call& call) {
  const Array x = AtLeastFloat32(call[0]);
  const int64_t size = call.Required<int64_t>("size"), rank = x.shape().Rank();
  if (rank < 2 || size < 1) Fail("a size of {} does not fit {}", size, x.type());
  const Array energy =
      plax::ReduceWindow(Square(x), {.sizes = Replaced(Ints(rank, 1), 1, size),
                                     .pad_low = Replaced(Ints(rank), 1, (size - 1) / 2),
                                     .pad_high = Replaced(Ints(rank), 1, size / 2)});
  const Array base =
      call.Real("bias", 1) + call.Real("alpha", 1e-4F) / static_cast<double>(size) * energy;
  return Astype(x / Pow(Where(IsInf(base), NAN, base), call.Real("beta", 0.75F)), call[0].dtype());
}

}  // namespace

Rules NormRules() {
  return {
      With(Halves::kLikeFirst, {"BatchNormalization",
                                {5, 5},
                                BatchNormalizationRule,
                                {"epsilon", "momentum", "training_mode"}}),
      {"GroupNormalization",
       {3, 3},
       GroupNormalizationRule,
       {"epsilon", "num_groups", "stash_type"}},
      {"InstanceNormalization", {3, 3}, InstanceNormalizationRule, {"epsilon"}},
      {"LRN", {1, 1}, LrnRule, {"alpha", "beta", "bias", "size"}},
      With(Halves::kLikeFirst, {"LayerNormalization",
                                {2, 3},
                                LayerNormalizationRule,
                                {"axis", "epsilon", "stash_type"},
                                {},
                                3}),
      {"LpNormalization", {1, 1}, LpNormalizationRule, {"axis", "p"}},
      {"RMSNormalization", {2, 2}, RmsNormalizationRule, {"axis", "epsilon", "stash_type"}},
  };
}

}  // namespace tenzr::onnx
