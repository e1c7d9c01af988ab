// SPDX-License-Identifier: Apache-2.0
// Reads dequantisation backwards, and writes quantisation.

#include "backend/cpu/narrow/quantized.h"

#include <cmath>

#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;
using expansions::Apply;

constexpr int kMaxLookedThrough = 12;

bool IsByte(DType dtype) { return dtype == DType::kInt8 || dtype == DType::kUInt8; }

// The least and the greatest element of a small constant, if all are whole numbers.
std::optional<std::pair<double, double>> WholeRangeOf(const Equation& equation) {
  if (equation.op != kConstant) return std::nullopt;
  const detail::Tensor& x = equation.As<ConstantAttrs>().value;
  if (x.size() > cost::kMaxSmallElements) return std::nullopt;
  std::pair<double, double> range = {INFINITY, -INFINITY};
  for (int64_t i = 0; i < x.size(); ++i) {
    const double element =
        Scalar::Load(x.type.dtype, x.data() + i * SizeOf(x.type.dtype)).AsDouble();
    if (element != std::floor(element)) return std::nullopt;
    range = {std::min(range.first, element), std::max(range.second, element)};
  }
  return range;
}

class Finder {
 public:
  explicit Finder(passes::Rewriter& rewriter) : rewriter_(rewriter) {}

  std::optional<Quantized> Find(VarId var, int depth = 0) {
    const Value value = ValueOf(var);
    if (IsByte(value.dtype())) return Quantized{value};
    const std::optional<Equation> equation = DefinitionOf(var);
    const bool is_exact = value.dtype() == DType::kFloat32 || value.dtype() == DType::kInt32 ||
                          value.dtype() == DType::kInt16;
    if (!equation || !is_exact || depth > kMaxLookedThrough) return std::nullopt;
    // Small weights have been widened already.
    if (const auto range = WholeRangeOf(*equation); range && IsInteger(value.dtype())) {
      if (range->first < INT8_MIN || range->second > INT8_MAX) return std::nullopt;
      return Quantized{value.As(DType::kInt8)};
    }
    const VarIds& in = equation->inputs;
    const auto inner = [&](size_t i) { return Find(in[i], depth + 1); };
    switch (equation->op) {
      case kConvert:
        return IsInteger(ValueOf(in[0]).dtype()) ? inner(0) : std::nullopt;
      case kSub:
        return Shifted(inner(0), in[1]);
      case kMul:
        if (!IsFloating(value.dtype())) return std::nullopt;
        return IsSpread(in[1]) ? Scaled(inner(0), in[1]) : Scaled(inner(1), in[0]);
      case kTranspose:
      case kReshape:
      case kSlice:
        return Viewed(inner(0), *equation);
      default:
        return std::nullopt;
    }
  }

  std::optional<Value> BFloat16(VarId var, int depth = 0) {
    if (ValueOf(var).dtype() == DType::kBFloat16) return ValueOf(var);
    const std::optional<Equation> equation = DefinitionOf(var);
    if (!equation || ValueOf(var).dtype() != DType::kFloat32 || depth > kMaxLookedThrough ||
        (equation->op != kConvert && !HasTrait(equation->op, kRearranging))) {
      return std::nullopt;
    }
    const std::optional<Value> inner = BFloat16(equation->inputs[0], depth + 1);
    return inner && equation->op != kConvert ? Apply(*equation, {*inner})[0] : inner;
  }

 private:
  Value ValueOf(VarId var) { return {rewriter_.out(), var}; }
  // A copy, since writing moves the equations.
  std::optional<Equation> DefinitionOf(VarId var) {
    const Equation* equation = rewriter_.DefinitionOf(var);
    return equation != nullptr ? std::optional(*equation) : std::nullopt;
  }
  bool IsSpread(VarId var) {
    const Equation* equation = rewriter_.DefinitionOf(var);
    return equation != nullptr && equation->op == kBroadcast;
  }

  // What a broadcast spreads, in the form of Quantized::scale.
  Value Unspread(VarId var) {
    const Equation broadcast = *DefinitionOf(var);
    const Value source = ValueOf(broadcast.inputs[0]);
    if (source.size() == 1) return source.Reshaped({});
    const Ints& axes = broadcast.As<BroadcastAttrs>().axes;
    Ints dims(ValueOf(var).rank(), 1);
    for (size_t i = 0; i < axes.size(); ++i) dims[axes[i]] = source.dims()[i];
    return source.BroadcastTo(dims, axes);
  }

  // That of whole numbers which came from bytes, or of a constant that could have.
  std::optional<std::pair<double, double>> RangeOfZero(VarId var) {
    while (!IsByte(ValueOf(var).dtype())) {
      const std::optional<Equation> equation = DefinitionOf(var);
      if (!equation) return std::nullopt;
      if (equation->op != kConvert && !HasTrait(equation->op, kRearranging))
        return WholeRangeOf(*equation);
      // A conversion to an unsigned type may wrap.
      if (equation->op == kConvert && IsUnsignedInteger(ValueOf(var).dtype())) return std::nullopt;
      var = equation->inputs[0];
    }
    const double least = ValueOf(var).dtype() == DType::kInt8 ? INT8_MIN : 0;
    return std::pair{least, least + UINT8_MAX};
  }

  std::optional<Quantized> Shifted(std::optional<Quantized> x, VarId zero) {
    if (!x || !x->IsCentred() || x->scale || !IsSpread(zero)) return std::nullopt;
    const auto range = RangeOfZero(zero);
    if (!range || range->first < INT8_MIN || range->second > UINT8_MAX) return std::nullopt;
    x->range_of_zero = *range;
    if (range->first == range->second) {
      x->offset = static_cast<int64_t>(range->first);
    } else {
      x->zero = Unspread(zero).As(DType::kInt32);
    }
    return x;
  }

  std::optional<Quantized> Scaled(std::optional<Quantized> x, VarId scale) {
    if (!x || !IsSpread(scale)) return std::nullopt;
    x->scale = x->scale ? *x->scale * Unspread(scale) : Unspread(scale);
    return x;
  }

  static std::optional<Quantized> Viewed(std::optional<Quantized> x, const Primitive& view) {
    if (!x) return x;
    for (std::optional<Value>* part : {&x->zero, &x->scale}) {
      if (!*part || (*part)->rank() == 0) continue;
      if (view.op != kTranspose) return std::nullopt;
      *part = Apply(view, {**part})[0];
    }
    x->bytes = Apply(view, {x->bytes})[0];
    return x;
  }

  passes::Rewriter& rewriter_;
};

Value Rounded(const Value& x) { return Apply(kRoundNearestEven, {x}); }

}  // namespace

// Flipping the top bit adds or takes away 128.
Quantized Quantized::As(DType dtype) const {
  if (bytes.dtype() == dtype) return *this;
  const Value flipped = (bytes.Reinterpreted(DType::kUInt8) ^ 128).Reinterpreted(dtype);
  const int shift = dtype == DType::kUInt8 ? 128 : -128;
  return {flipped,
          offset + shift,
          zero,
          scale,
          {range_of_zero.first + shift, range_of_zero.second + shift}};
}

Value Quantized::ZeroPoint() const {
  const Value fixed = bytes.Constant(offset, DType::kInt32);
  return zero ? *zero + fixed : fixed;
}

bool Quantized::HasOneByteAsZero() const {
  const double least = bytes.dtype() == DType::kInt8 ? INT8_MIN : 0;
  return (!zero || zero->rank() == 0) && range_of_zero.first >= least &&
         range_of_zero.second <= least + UINT8_MAX;
}

bool Quantized::IsEvenAlong(const Ints& axes) const {
  const auto is_even = [&](const std::optional<Value>& part) {
    return !part || part->rank() == 0 || Product(Pick(part->dims(), axes)) == 1;
  };
  return is_even(zero) && is_even(scale);
}

std::optional<Quantized> FindQuantized(passes::Rewriter& rewriter, VarId var) {
  return Finder(rewriter).Find(var);
}

std::optional<Value> FindBFloat16(passes::Rewriter& rewriter, VarId var) {
  return Finder(rewriter).BFloat16(var);
}

// A run of zeros has the scale 0, and its NaNs convert to 0.
Quantized QuantizedWeights(const Value& x, const Ints& axes) {
  const Value scale = Reduce(Combiner::kMax, Abs(x), axes) / INT8_MAX;
  return {.bytes = Rounded(x / scale).As(DType::kInt8), .scale = scale};
}

Quantized QuantizedActivations(const Value& x, const Ints& axes) {
  const Value low = expansions::Min(Reduce(Combiner::kMin, x, axes), 0);
  const Value high = expansions::Max(Reduce(Combiner::kMax, x, axes), 0);
  // The floor keeps its reciprocal finite.
  const Value scale = expansions::Max(high / UINT8_MAX - low / UINT8_MAX, 0x1p-126);
  const Value inverse = 1 / scale, zero = Rounded(-low * inverse);
  return {.bytes = (Rounded(x * inverse) + zero).As(DType::kUInt8),
          .zero = zero.As(DType::kInt32),
          .scale = scale};
}

}  // namespace tenzr::backend::cpu
