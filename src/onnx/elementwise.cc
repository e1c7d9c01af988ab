// SPDX-License-Identifier: Apache-2.0
// Rules for arithmetic, comparisons, activations and casts.

#include "tenzr/ops/elementwise.h"

#include <cmath>

#include "onnx/rules.h"
#include "onnx/tensors.h"
#include "tenzr/nn/functions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::onnx {
namespace {

// A constant integer exponent up to this size is computed by multiplication.
constexpr double kMaxMultipliedExponent = 8;

using Combine = Array (*)(const Array&, const Array&);

Rule Unary(std::string_view op, Array (*f)(const Array&)) {
  return {op, {1, 1}, [f](const Call& call) { return f(call[0]); }};
}

// ONNX broadcasts as NumPy does, but never promotes.
Array Fold(const Call& call, Combine combine) {
  const Arrays operands = call.OfOneType();
  Array result = operands[0];
  for (const Array& next : Part(operands, 1)) {
    const Shape shape = Shape::Broadcast(result.shape(), next.shape());
    result = combine(BroadcastTo(result, shape), BroadcastTo(next, shape));
  }
  return result;
}

Rule Binary(std::string_view op, Combine combine) {
  return {op, {2, 2}, [combine](const Call& call) { return Fold(call, combine); }};
}

Rule Variadic(std::string_view op, Combine combine) {
  return {op, {1, kAnyNumber}, [combine](const Call& call) { return Fold(call, combine); }};
}

Array MeanRule(const Call& call) { return Fold(call, plax::Add) / call.OfOneType().size(); }

Array ModRule(const Call& call) {
  if (call.Flag("fmod")) return Fold(call, plax::Rem);
  return Fold(call, [](const Array& x, const Array& y) { return Remainder(x, y); });
}

// The exponent may have another type. The result has the base's.
Array PowRule(const Call& call) {
  const Array &x = call[0], &y = call[1];
  if (IsFloating(x.dtype()) && !y.IsSymbolic() && y.shape().Rank() == 0) {
    const double exponent = y.Item<double>();
    if (exponent == std::trunc(exponent) && std::abs(exponent) <= kMaxMultipliedExponent) {
      return Astype(Pow(AtLeastFloat32(x), static_cast<int>(exponent)), x.dtype());
    }
  }
  if (IsFloating(x.dtype())) return Astype(Pow(AtLeastFloat32(x), y), x.dtype());
  const DType dtype = IsFloating(y.dtype()) ? DType::kFloat64 : x.dtype();
  return Astype(Pow(Astype(x, dtype), Astype(y, dtype)), x.dtype());
}

// If the bounds cross, the upper one wins.
Array ClipRule(const Call& call) {
  Array x = call[0];
  if (call.Has(1)) x = Maximum(x, Astype(call.Single(1), x.dtype()));
  if (call.Has(2)) x = Minimum(x, Astype(call.Single(2), x.dtype()));
  return x;
}

Array WhereRule(const Call& call) {
  const Arrays choices = call.OfOneType(1);
  return Where(call[0], choices[0], choices[1]);
}

Array IsInfRule(const Call& call) {
  const Array& x = call[0];
  return IsInf(x) &
         Where(x > 0, call.Flag("detect_positive", true), call.Flag("detect_negative", true));
}

Array CastRule(const Call& call) {
  return Astype(call[0], ElementType(call.Required<int64_t>("to")));
}

Array CastLikeRule(const Call& call) { return Astype(call[0], call[1].dtype()); }

Arrays DropoutRule(const Call& call) {
  const bool drops = call.Has(2) && call.Known(2).Item<bool>() &&
                     (!call.Has(1) || call.Known(1).Item<double>() != 0);
  if (drops) Fail("training_mode is not supported; export the model for inference");
  if (call.num_outputs() == 1) return {call[0]};
  return {call[0], Array::Ones(call[0].shape(), DType::kBool)};
}

Array LeakyReluRule(const Call& call) { return nn::LeakyRelu(call[0], call.Real("alpha", 0.01F)); }

Array EluRule(const Call& call) { return nn::Elu(call[0], call.Real("alpha", 1)); }

Array SeluRule(const Call& call) {
  return call.Real("gamma", 1.05070102F) * nn::Elu(call[0], call.Real("alpha", 1.67326319F));
}

Array HardSigmoidRule(const Call& call) {
  return Clip(call[0] * call.Real("alpha", 0.2F) + call.Real("beta", 0.5F), 0, 1);
}

Array GeluRule(const Call& call) {
  const bool is_exact = call.Choice("approximate", {"none", "tanh"}) == "none";
  return is_exact ? nn::GeluExact(call[0]) : nn::Gelu(call[0]);
}

// The sign of x chooses the side, and not that of x / alpha, since alpha may be negative.
Array CeluRule(const Call& call) {
  const Array& x = call[0];
  const double alpha = call.Real("alpha", 1);
  return Where(x > 0, x, alpha * Expm1(Where(x > 0, 0, x) / alpha));
}

Array ShrinkRule(const Call& call) {
  const Array& x = call[0];
  const double limit = call.Real("lambd", 0.5F), bias = call.Real("bias", 0);
  return Astype(Where(x < -limit, x + bias, Where(x > limit, x - bias, 0)), x.dtype());
}

Array SwishRule(const Call& call) { return call[0] * Sigmoid(call.Real("alpha", 1) * call[0]); }

Array ThresholdedReluRule(const Call& call) {
  return Where(call[0] > call.Real("alpha", 1), call[0], 0);
}

Array BitShiftRule(const Call& call) {
  const bool is_left = call.Choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  return is_left ? ShiftLeft(call[0], call[1]) : ShiftRight(call[0], call[1]);
}

}  // namespace

Rules ElementwiseRules() {
  return {
      Unary("Abs", Abs),
      Unary("Acos", Acos),
      Unary("Acosh", Acosh),
      Unary("Asin", Asin),
      Unary("Asinh", Asinh),
      Unary("Atan", Atan),
      Unary("Atanh", Atanh),
      Unary("BitwiseNot", plax::Not),
      Unary("Ceil", Ceil),
      Unary("Cos", Cos),
      Unary("Cosh", Cosh),
      Unary("Erf", [](const Array& x) { return Astype(Erf(x), x.dtype()); }),
      Unary("Exp", Exp),
      Unary("Floor", Floor),
      Unary("HardSwish", [](const Array& x) { return x * Clip(x * (1.0 / 6) + 0.5, 0, 1); }),
      Unary("Expm1", Expm1),
      Unary("Log1p", Log1p),
      Unary("IsNaN", IsNan),
      Unary("Log", Log),
      Unary("Mish", nn::Mish),
      Unary("Neg", plax::Neg),
      Unary("Not", plax::Not),
      Unary("Reciprocal", Reciprocal),
      Unary("Relu", Relu),
      Unary("Round", Round),
      Unary("Sigmoid", Sigmoid),
      Unary("Sign", Sign),
      Unary("Sin", Sin),
      Unary("Sinh", Sinh),
      Unary("Softplus", nn::Softplus),
      Unary("Softsign", [](const Array& x) { return x / (1 + Abs(x)); }),
      Unary("Sqrt", Sqrt),
      Unary("Tan", Tan),
      Unary("Tanh", Tanh),
      Binary("Add", plax::Add),
      Binary("And", plax::And),
      Binary("BitwiseAnd", plax::And),
      Binary("BitwiseOr", plax::Or),
      Binary("BitwiseXor", plax::Xor),
      Binary("Div", plax::Div),
      Binary("Equal", plax::Eq),
      Binary("Greater", plax::Gt),
      Binary("GreaterOrEqual", plax::Ge),
      Binary("Less", plax::Lt),
      Binary("LessOrEqual", plax::Le),
      Binary("Mul", plax::Mul),
      Binary("Or", plax::Or),
      Binary("PRelu", [](const Array& x, const Array& slope) { return nn::LeakyRelu(x, slope); }),
      Binary("Sub", plax::Sub),
      Binary("Xor", plax::Xor),
      Variadic("Max", plax::Max),
      Variadic("Min", plax::Min),
      Variadic("Sum", plax::Add),
      // `saturate` and `round_mode` concern only 8-bit floats, which are refused as types.
      With(Halves::kCast, {"Cast", {1, 1}, CastRule, {"to", "saturate", "round_mode"}}),
      {.op = "CastLike",
       .operands = {2, 2},
       .apply = CastLikeRule,
       .attributes = {"saturate", "round_mode"},
       .type_operands = {1},
       .halves = Halves::kCast},
      {"BitShift", {2, 2}, BitShiftRule, {"direction"}},
      {"Celu", {1, 1}, CeluRule, {"alpha"}},
      With(Halves::kMoved,
           {"Identity", {1, 1}, [](const Call& call) { return Data{call.Any(0)}; }}),
      {"Shrink", {1, 1}, ShrinkRule, {"bias", "lambd"}},
      {"Swish", {1, 1}, SwishRule, {"alpha"}},
      {"ThresholdedRelu", {1, 1}, ThresholdedReluRule, {"alpha"}},
      {"Clip", {1, 3}, ClipRule},
      {"Dropout", {1, 3}, DropoutRule, {"ratio", "seed"}, {1, 2}, 2},
      {"Elu", {1, 1}, EluRule, {"alpha"}},
      {"Gelu", {1, 1}, GeluRule, {"approximate"}},
      {"HardSigmoid", {1, 1}, HardSigmoidRule, {"alpha", "beta"}},
      With(Halves::kRounded, {"IsInf", {1, 1}, IsInfRule, {"detect_negative", "detect_positive"}}),
      {"LeakyRelu", {1, 1}, LeakyReluRule, {"alpha"}},
      {"Mean", {1, kAnyNumber}, MeanRule},
      {"Mod", {2, 2}, ModRule, {"fmod"}},
      With(Halves::kLikeFirst, {"Pow", {2, 2}, PowRule}),
      {"Selu", {1, 1}, SeluRule, {"alpha", "gamma"}},
      {"Where", {3, 3}, WhereRule},
  };
}

}  // namespace tenzr::onnx
