// SPDX-License-Identifier: Apache-2.0
// Rules for normalisations. Those of 16-bit floats are computed in float32.

#include "onnx/rules.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::onnx {
namespace {

Array InverseRms(const Call& call, const Array& x, const Ints& axes) {
  return Rsqrt(Mean(Square(x), axes, {.keepdims = true}) + call.Real("epsilon", 1e-5F));
}

Ints TrailingAxes(const Call& call) {
  const int64_t rank = call[0].shape().Rank();
  return Range(AxisIn(rank, call.Integer("axis", -1)), rank);
}

Array BatchNormalizationRule(const Call& call) {
  if (call.Flag("training_mode")) {
    Fail("training_mode is not supported; export the model for inference");
  }
  const Array& x = call[0];
  const auto by_channel = [&](size_t operand) {
    return ByChannel(AtLeastFloat32(call[operand]), x);
  };
  const Array factor = by_channel(1) / Sqrt(by_channel(4) + call.Real("epsilon", 1e-5F));
  return Astype((x - by_channel(3)) * factor + by_channel(2), x.dtype());
}

// Gives the result, the mean and the inverse of the standard deviation.
Arrays LayerNormalizationRule(const Call& call) {
  ExpectFloat32Stash(call);
  const Array x = AtLeastFloat32(call[0]);
  const Ints axes = TrailingAxes(call);
  const Array mean = Mean(x, axes, {.keepdims = true}), centred = x - mean;
  const Array inverse = InverseRms(call, centred, axes);
  Array y = Astype(centred * inverse, call[0].dtype()) * BroadcastTo(call[1], x.shape());
  if (call.Has(2)) y += BroadcastTo(call[2], x.shape());
  return {y, Astype(mean, DType::kFloat32), Astype(inverse, DType::kFloat32)};
}

Array RmsNormalizationRule(const Call& call) {
  ExpectFloat32Stash(call);
  const Array x = AtLeastFloat32(call[0]);
  const Array y = Astype(x * InverseRms(call, x, TrailingAxes(call)), call[1].dtype());
  return y * BroadcastTo(call[1], x.shape());
}

// Each group of channels of each example gets mean 0 and variance 1, and then a scale and a bias.
Array NormalizeGroups(const Call& call, int64_t groups, const Array& scale, const Array& bias) {
  const Array x = AtLeastFloat32(call[0]);
  const Ints& dims = x.shape().Dims();
  const Array grouped = Reshape(x, {dims[0], groups, Product(Part(dims, 1)) / groups});
  const Array centred = grouped - Mean(grouped, 2, {.keepdims = true});
  const Array y = Reshape(centred * InverseRms(call, centred, {2}), dims);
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

// A vector of zeros stays as it is.
Array LpNormalizationRule(const Call& call) {
  const Array x = AtLeastFloat32(call[0]);
  const int64_t p = call.Integer("p", 2);
  if (p != 1 && p != 2) Fail("p must be 1 or 2, got {}", p);
  const Array sum = Sum(p == 1 ? Abs(x) : Square(x), call.Integer("axis", -1), {.keepdims = true});
  const Array safe = Where(sum == 0, 1, sum);
  return Astype(x / (p == 1 ? safe : Sqrt(safe)), call[0].dtype());
}

// Each element is scaled by the energy of the channels around it.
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
  return Astype(x / Pow(base, call.Real("beta", 0.75F)), call[0].dtype());
}

}  // namespace

Rules NormRules() {
  return {
      {"BatchNormalization",
       {5, 5},
       BatchNormalizationRule,
       {"epsilon", "momentum", "training_mode"}},
      {"GroupNormalization",
       {3, 3},
       GroupNormalizationRule,
       {"epsilon", "num_groups", "stash_type"}},
      {"InstanceNormalization", {3, 3}, InstanceNormalizationRule, {"epsilon"}},
      {"LRN", {1, 1}, LrnRule, {"alpha", "beta", "bias", "size"}},
      {"LayerNormalization",
       {2, 3},
       LayerNormalizationRule,
       {"axis", "epsilon", "stash_type"},
       {},
       3},
      {"LpNormalization", {1, 1}, LpNormalizationRule, {"axis", "p"}},
      {"RMSNormalization", {2, 2}, RmsNormalizationRule, {"axis", "epsilon", "stash_type"}},
  };
}

}  // namespace tenzr::onnx
