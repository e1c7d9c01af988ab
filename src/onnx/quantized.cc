// SPDX-License-Identifier: Apache-2.0
// Rules for quantised tensors, in which the integer q stands for (q - zero_point) * scale.

#include "onnx/quantized.h"

#include "onnx/tensors.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::onnx {
namespace {

// A scale or zero point, shaped to broadcast against `x`. It is for the whole tensor, for each
// position along the axis, or for each block of such positions.
Array Spread(const Call& call, const Array& parameter, const Array& x) {
  if (parameter.shape().NumElements() == 1) return Reshape(parameter, {});
  const int64_t rank = x.shape().Rank(), axis = AxisIn(rank, call.Integer("axis", 1));
  const int64_t block = call.Integer("block_size", 0);
  if (block > 0) return ForEachInBlock(parameter, block, axis, x.shape());
  return Reshape(parameter, Replaced(Ints(rank, 1), axis, x.shape().Dim(axis)));
}

DType OutputType(const Call& call, DType fallback) {
  const int64_t number = call.Integer("output_dtype", 0);
  return number == 0 ? fallback : HeldType(number);
}

Array QuantizeRule(const Call& call) {
  const int64_t precision = call.Integer("precision", 0);
  const DType dtype = precision == 0 ? call[1].dtype() : ElementType(precision);
  const Array zero_point = call.Has(2) ? Spread(call, call[2], call[0])
                                       : Array::Zeros({}, OutputType(call, DType::kUInt8));
  const Array steps =
      Quantized(Astype(call[0], dtype) / Astype(Spread(call, call[1], call[0]), dtype), zero_point);
  if (!call.GivesFourBits()) return steps;
  return steps.dtype() == DType::kInt8 ? Clip(steps, -8, 7) : Minimum(steps, 15);
}

Array DequantizeRule(const Call& call) {
  Array x = Astype(call[0], DType::kFloat32);
  if (call.Has(2)) x -= Astype(Spread(call, call[2], x), DType::kFloat32);
  return Astype(x * Spread(call, call[1], x), OutputType(call, call[1].dtype()));
}

Arrays DynamicQuantizeRule(const Call& call) {
  const auto [steps, scale, zero] = DynamicallyQuantized(call[0]);
  return {steps, scale, zero};
}

// A vector of parameters for a product's left operand has an entry for each row.
Array ByRow(const Array& x) { return x.shape().Rank() == 1 ? ExpandDims(x, 1) : x; }

Array MatMulIntegerRule(const Call& call) {
  return IntegerProduct(call[0], ZeroPoint(call, 2), call[1], ZeroPoint(call, 3));
}

Array QLinearMatMulRule(const Call& call) {
  const Array sums = IntegerProduct(call[0], ZeroPoint(call, 2), call[3], ZeroPoint(call, 5));
  const Array scale = ByRow(AtLeastFloat32(call[1])) * call[4] / ByRow(call[6]);
  return Quantized(Astype(sums, DType::kFloat32) * scale, ByRow(call[7]));
}

// The kernel's zero point may have an entry for each output channel.
Array IntegerConvolution(const Call& call, const Array& x_zero, const Array& kernel,
                         const Array& kernel_zero) {
  const Array by_output = Reshape(
      kernel_zero, Join(Ints{-1}, Ints(std::max<int64_t>(kernel.shape().Rank() - 1, 0), 1)));
  return Convolved(call, Astype(call[0], DType::kInt32) - Reshape(x_zero, {}),
                   Astype(kernel, DType::kInt32) - by_output);
}

Array ConvIntegerRule(const Call& call) {
  return IntegerConvolution(call, ZeroPoint(call, 2), call[1], ZeroPoint(call, 3));
}

Array QLinearConvRule(const Call& call) {
  Array sums = IntegerConvolution(call, ZeroPoint(call, 2), call[3], ZeroPoint(call, 5));
  if (call.Has(8)) sums += ByChannel(call[8], sums);
  const Array kernel_scale = ByChannel(BroadcastTo(call[4], {sums.shape().Dim(1)}), sums);
  return Quantized(Astype(sums, DType::kFloat32) * (call.Single(1) * kernel_scale / call.Single(6)),
                   call.Single(7));
}

}  // namespace

Array ZeroPoint(const Call& call, size_t operand) {
  return call.Has(operand) ? Astype(call[operand], DType::kInt32) : Array(0);
}

// Halves round to even, and the cast saturates.
Array Quantized(const Array& scaled, const Array& zero_point) {
  return Astype(AtLeastFloat32(Round(scaled)) + Astype(zero_point, DType::kFloat32),
                zero_point.dtype());
}

QuantizedArray DynamicallyQuantized(const Array& x) {
  const Array low = Minimum(Min(x), 0), high = Maximum(Max(x), 0);
  const Array scale = Where(high == low, 1, (high - low) / 255);
  const Array zero_point = Astype(Round(-low / scale), DType::kUInt8);
  return {Quantized(x / scale, zero_point), scale, zero_point};
}

// The compiler finds the bytes, and takes the zero points out of the sum.
Array IntegerProduct(const Array& a, const Array& a_zero, const Array& b, const Array& b_zero) {
  return Matmul(Reshape(Astype(a, DType::kInt32) - ByRow(a_zero), a.shape().Dims()),
                Astype(b, DType::kInt32) - b_zero);
}

Array RealProduct(const QuantizedArray& a, const QuantizedArray& b) {
  const Array sums = IntegerProduct(a.steps, Astype(a.zero, DType::kInt32), b.steps,
                                    Astype(b.zero, DType::kInt32));
  return Astype(sums, DType::kFloat32) * (AtLeastFloat32(a.scale) * AtLeastFloat32(b.scale));
}

Array ForEachInBlock(const Array& parameter, int64_t block, int64_t axis, const Shape& shape) {
  const int64_t size = shape.Dim(axis), count = size == 0 ? 0 : (size - 1) / block + 1;
  if (parameter.shape().Dims() != Replaced(shape.Dims(), axis, count)) {
    Fail("{} does not have an entry for each block of {} along axis {} of {}", parameter.type(),
         block, axis, shape);
  }
  return plax::Slice(Repeat(parameter, std::min(block, size), axis), Ints(shape.Rank()),
                     shape.Dims());
}

Rules QuantizedRules() {
  const std::vector<std::string_view> sweep = {"auto_pad",     "dilations", "group",
                                               "kernel_shape", "pads",      "strides"};
  return {
      {"ConvInteger", {2, 4}, ConvIntegerRule, sweep},
      {"DequantizeLinear", {2, 3}, DequantizeRule, {"axis", "block_size", "output_dtype"}},
      {"DynamicQuantizeLinear", {1, 1}, DynamicQuantizeRule, {}, {}, 3},
      {"MatMulInteger", {2, 4}, MatMulIntegerRule},
      {"QLinearConv", {8, 9}, QLinearConvRule, sweep},
      {"QLinearMatMul", {8, 8}, QLinearMatMulRule},
      {"QuantizeLinear",
       {2, 3},
       QuantizeRule,
       {"axis", "block_size", "output_dtype", "precision", "saturate"}},
  };
}

}  // namespace tenzr::onnx
