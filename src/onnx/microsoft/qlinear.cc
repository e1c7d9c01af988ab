// SPDX-License-Identifier: Apache-2.0
// Rules for ONNX Runtime's 8-bit ops. Most dequantise, apply a standard op, and quantise again.

#include "onnx/microsoft/rules.h"
#include "onnx/quantized.h"
#include "tenzr/nn/functions.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/shape.h"

namespace tenzr::onnx::microsoft {
namespace {

// The tensor at `first`, less its zero point. Its scale and that zero point are the next operands.
Array Centred(const Call& call, size_t first) {
  const Array steps = Astype(call[first], DType::kFloat32);
  return call.Has(first + 2) ? steps - Astype(call.Single(first + 2), DType::kFloat32) : steps;
}

Array Dequantized(const Call& call, size_t first) {
  return Centred(call, first) * call.Single(first + 1);
}

// The result's zero point. Without one, the result has the first operand's type.
Array ResultZero(const Call& call, size_t operand) {
  return call.Has(operand) ? call.Single(operand) : Array::Zeros({}, call[0].dtype());
}

// The result's scale is at `scale`, and its zero point follows.
Array Requantized(const Call& call, const Array& y, size_t scale) {
  return Quantized(y / call.Single(scale), ResultZero(call, scale + 1));
}

// The scales are divided first, which leaves no division for each element.
Array QLinearAddRule(const Call& call) {
  const auto term = [&](size_t first) {
    return Centred(call, first) * (call.Single(first + 1) / call.Single(6));
  };
  return Quantized(term(0) + term(3), ResultZero(call, 7));
}

Array QLinearMulRule(const Call& call) {
  const Array scale = call.Single(1) * call.Single(4) / call.Single(6);
  return Quantized(Centred(call, 0) * Centred(call, 3) * scale, ResultZero(call, 7));
}

Array QLinearWhereRule(const Call& call) {
  return Quantized(Where(call[0], Dequantized(call, 1), Dequantized(call, 4)) / call.Single(7),
                   call.Single(8));
}

Array QLinearConcatRule(const Call& call) {
  if (call.num_operands() % 3 != 2) Fail("each tensor needs a scale and a zero point");
  Arrays parts;
  for (size_t first = 2; first < call.num_operands(); first += 3)
    parts.push_back(Quantized(Dequantized(call, first) / call.Single(0), call.Single(1)));
  return Concatenate(parts, call.Required<int64_t>("axis"));
}

// Before opset 13 a softmax spans every axis from `axis` on.
Array QLinearSoftmaxRule(const Call& call) {
  const int64_t rank = call[0].shape().Rank(), axis = AxisIn(rank, call.Integer("axis", -1));
  const Ints axes = Range(axis, call.Required<int64_t>("opset") >= 13 ? axis + 1 : rank);
  return Requantized(call, nn::Softmax(Dequantized(call, 0), axes), 3);
}

// The quantised form of `standard`, an op of one operand.
Rule Wrapping(std::string_view op, std::string_view standard,
              const std::vector<std::string_view>& attributes = {}) {
  const auto apply = [standard](const Call& call) {
    const bool moves = call.Flag("channels_last");
    const Array x = Dequantized(call, 0);
    const Array y = call.As(standard, {moves ? MoveAxis(x, -1, 1) : x});
    return Requantized(call, moves ? MoveAxis(y, 1, -1) : y, 3);
  };
  return {op, {4, 5}, apply, attributes};
}

// C is in the units of the sums. Without a scale for the result, it is float32.
Array QGemmRule(const Call& call) {
  const auto matrix = [&](size_t operand, std::string_view transposes) {
    const Array& x = call[operand];
    if (x.shape().Rank() != 2) Fail("input {} must be a matrix, got {}", operand, x.type());
    return call.Flag(transposes) ? Transpose(x) : x;
  };
  Array sums = IntegerProduct(matrix(0, "transA"), Reshape(ZeroPoint(call, 2), {}),
                              matrix(3, "transB"), ZeroPoint(call, 5));
  if (call.Has(6)) sums += BroadcastTo(call[6], sums.shape());
  const Array y = Astype(sums, DType::kFloat32);
  const Array scale = call.Real("alpha", 1) * call.Single(1) * call[4];
  if (!call.Has(7) && !call.Has(8)) return y * scale;
  return Quantized(y * (scale / call.Single(7)), call.Single(8));
}

Array DynamicQuantizeMatMulRule(const Call& call) {
  const QuantizedArray weights = {call[1], call[2], ZeroPoint(call, 3)};
  return PlusBias(call, RealProduct(DynamicallyQuantized(call[0]), weights), 4);
}

Array MatMulIntegerToFloatRule(const Call& call) {
  const Array a_zero = call.Has(4) ? call.Single(4) : Array(0);
  const Array y = RealProduct({call[0], call[2], a_zero}, {call[1], call[3], ZeroPoint(call, 5)});
  return Astype(PlusBias(call, y, 6), call[2].dtype());
}

Rule Conversion(std::string_view op, std::string_view standard) {
  const auto apply = [standard](const Call& call) {
    return call.As(standard, {call[0], call[1], call.Optional(2)});
  };
  return {op, {2, 3}, apply, {"axis"}};
}

}  // namespace

Rules QLinearRules() {
  return {
      Conversion("com.microsoft.DequantizeLinear", "DequantizeLinear"),
      Conversion("com.microsoft.QuantizeLinear", "QuantizeLinear"),
      Wrapping("com.microsoft.QLinearAveragePool", "AveragePool",
               {"auto_pad", "ceil_mode", "channels_last", "count_include_pad", "kernel_shape",
                "pads", "strides"}),
      Wrapping("com.microsoft.QLinearGlobalAveragePool", "GlobalAveragePool", {"channels_last"}),
      Wrapping("com.microsoft.QLinearLeakyRelu", "LeakyRelu", {"alpha"}),
      Wrapping("com.microsoft.QLinearSigmoid", "Sigmoid"),
      {"com.microsoft.DynamicQuantizeMatMul", {3, 5}, DynamicQuantizeMatMulRule},
      {"com.microsoft.MatMulIntegerToFloat", {4, 7}, MatMulIntegerToFloatRule},
      {"com.microsoft.QGemm", {6, 9}, QGemmRule, {"alpha", "transA", "transB"}},
      {"com.microsoft.QLinearAdd", {7, 8}, QLinearAddRule},
      {"com.microsoft.QLinearConcat", {5, kAnyNumber}, QLinearConcatRule, {"axis"}},
      {"com.microsoft.QLinearMul", {7, 8}, QLinearMulRule},
      {"com.microsoft.QLinearSoftmax", {5, 5}, QLinearSoftmaxRule, {"axis", "opset"}},
      {"com.microsoft.QLinearWhere", {9, 9}, QLinearWhereRule},
  };
}

}  // namespace tenzr::onnx::microsoft
