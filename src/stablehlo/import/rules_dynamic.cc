// SPDX-License-Identifier: Apache-2.0
// Import of the ops that take sizes as operands, which JAX writes for symbolic shapes.
//
// Such a program reads its inputs' sizes, does integer arithmetic on them, and passes the results
// to ops such as dynamic_reshape. Once the inputs have shapes, all that arithmetic is on constants.
// It is imported like any other, and worked out here when an op asks. What is then unused is dead
// code.

#include "common/resources.h"
#include "stablehlo/import/rules.h"

namespace tenzr::stablehlo {
namespace {

using enum OpCode;

constexpr int64_t kMaxKnownElements = 4 * Shape::kMaxRank;

std::optional<int64_t> OnIntegers(OpCode op, int64_t a, int64_t b) {
  // clang-format off
  switch (op) {
    case kAdd: return a + b;
    case kSub: return a - b;
    case kMul: return a * b;
    case kDiv: return b == 0 ? -1 : a / b;
    case kRem: return b == 0 ? a : a % b;
    case kMin: return std::min(a, b);
    case kMax: return std::max(a, b);
    case kAnd: return a & b;
    case kOr: return a | b;
    case kEq: return a == b;
    case kNe: return a != b;
    case kLt: return a < b;
    case kLe: return a <= b;
    case kGt: return a > b;
    case kGe: return a >= b;
    case kNeg: return -a;
    case kAbs: return std::abs(a);
    case kSign: return std::clamp<int64_t>(a, -1, 1);
    default: return std::nullopt;
  }
  // clang-format on
}

std::optional<Ints> Computed(const Txpr& txpr, const Equation& equation,
                             const std::vector<Ints>& in) {
  const ArrayType& type = txpr.TypeOf(equation.outputs[0]);
  const int64_t size = type.shape.NumElements();
  Ints out;
  if (equation.op == kConstant) {
    const detail::Tensor& value = equation.As<ConstantAttrs>().value;
    for (const int64_t i : Range(size))
      out.push_back(Scalar::Load(type.dtype, value.data() + i * SizeOf(type.dtype)).AsInteger());
    return out;
  }
  if (equation.op == kReshape || (equation.op == kConvert && type.dtype != DType::kBool))
    return in[0];
  if (equation.op == kBroadcast && (in[0].size() == 1 || in[0].size() == size))
    return in[0].size() == 1 ? Ints(size, in[0][0]) : in[0];
  if (equation.op == kConcatenate && equation.As<ConcatenateAttrs>().axis == 0) {
    for (const Ints& part : in) out = Join(out, part);
    return out;
  }
  if (!IsElementwise(equation.op)) return std::nullopt;
  for (const int64_t i : Range(size)) {
    const std::optional<int64_t> element = equation.op == kSelect
                                               ? in[in[0][i] != 0 ? 1 : 2][i]
                                               : OnIntegers(equation.op, in[0][i], in.back()[i]);
    if (!element) return std::nullopt;
    out.push_back(*element);
  }
  return out;
}

// Sizes are 32-bit integers. Anything beyond those counts as unknown, so nothing here overflows.
std::optional<Ints> Evaluated(Draft& draft, VarId var) {
  ExpectStack("working out a size");
  if (const auto found = draft.known.find(var); found != draft.known.end()) return found->second;
  for (const auto& [outer, stand_in] : draft.captures) {
    if (stand_in == var) return Evaluated(*draft.parent, outer);
  }
  const auto compute = [&]() -> std::optional<Ints> {
    const ArrayType& type = draft.txpr.TypeOf(var);
    const Equation* equation = draft.definitions.Of(var);
    if (equation == nullptr || IsInexact(type.dtype) ||
        type.shape.NumElements() > kMaxKnownElements)
      return std::nullopt;
    std::vector<Ints> operands;
    for (const VarId input : equation->inputs) {
      const std::optional<Ints> operand = Evaluated(draft, input);
      if (!operand) return std::nullopt;
      operands.push_back(*operand);
    }
    const std::optional<Ints> values = Computed(draft.txpr, *equation, operands);
    const auto fits = [](int64_t value) { return value >= INT32_MIN && value <= INT32_MAX; };
    return values && std::ranges::all_of(*values, fits) ? values : std::nullopt;
  };
  return draft.known[var] = compute();
}

// That operand is the result's shape.
VarIds WithShape(Site& s, std::string_view static_form, size_t operand) {
  if (!s.Declared().IsStatic()) s.SetShape(0, KnownIntegers(s, s.In(operand)));
  return ApplyRule(static_form, s);
}

VarIds DynamicIota(Site& s) { return WithShape(s, "stablehlo.iota", 0); }
VarIds DynamicReshape(Site& s) { return WithShape(s, "stablehlo.reshape", 1); }
VarIds DynamicBroadcast(Site& s) { return WithShape(s, "stablehlo.broadcast_in_dim", 1); }

VarIds DynamicPad(Site& s) {
  return {s.Op(
      kPad, {s.In(0), s.In(1)},
      PadAttrs{KnownIntegers(s, s.In(2)), KnownIntegers(s, s.In(3)), KnownIntegers(s, s.In(4))})};
}

// If the starts are traced, the limits must be the starts plus known sizes.
VarIds RealDynamicSlice(Site& s) {
  const Ints strides = KnownIntegers(s, s.In(3));
  if (const std::optional<Ints> starts = Evaluated(s.draft(), s.In(1))) {
    return {s.Op(kSlice, {s.In(0)}, SliceAttrs{*starts, KnownIntegers(s, s.In(2)), strides})};
  }
  const Equation* sum = s.definitions().Match(s.In(2), kAdd);
  if (sum == nullptr || sum->inputs[0] != s.In(1) || strides != Ints(strides.size(), 1)) {
    Fail("the size of the slice depends on the inputs' elements");
  }
  const Ints sizes = KnownIntegers(s, sum->inputs[1]);
  VarIds operands = {s.In(0)};
  for (const int64_t axis : Range(std::ssize(sizes))) {
    operands.push_back(s.Reshape(s.Op(kSlice, {s.In(1)}, SliceAttrs{{axis}, {axis + 1}, {1}}), {}));
  }
  return {s.Op(kDynamicSlice, operands, DynamicSliceAttrs{sizes})};
}

// The message's {0}, {1} and so on stand for the operands after the first.
VarIds ShapeAssertion(Site& s) {
  if (KnownIntegers(s, s.In(0)) == Ints{1}) return {};
  std::string message(Unquoted(s.attributes().Text("error_message")));
  for (size_t i = 1; i < s.in().size(); ++i) {
    const Ints value = KnownIntegers(s, s.In(i));
    const std::string mark = Format("{{{}}}", i - 1);
    for (size_t at = message.find(mark); at != std::string::npos && !value.empty();
         at = message.find(mark)) {
      message.replace(at, mark.size(), std::to_string(value[0]));
    }
  }
  Fail("the shapes do not fit the export: {}", OneLine(message));
}

VarIds DynamicReduceWindow(Site& s) {
  constexpr size_t kLists = 5;
  const size_t first = std::max(s.in().size(), kLists) - kLists;
  const auto list = [&](size_t i) { return KnownIntegers(s, s.In(first + i)); };
  WindowAttrs window{.combiner = Combiner::kRegion,
                     .sizes = list(0),
                     .strides = list(1),
                     .base_dilation = list(2),
                     .window_dilation = list(3)};
  SplitPairs(list(4), window.pad_low, window.pad_high);
  s.KeepOperands(first);
  return ReduceWindows(s, window, s.Callee());
}

VarIds DynamicTopK(Site& s) {
  Ints dims = s.TypeOf(s.In(0)).shape.Dims();
  const Ints k = KnownIntegers(s, s.In(1));
  if (dims.empty() || k.size() != 1) Fail("expected an array and one count");
  dims.back() = k[0];
  s.SetShape(0, dims);
  return ApplyRule("chlo.top_k", s);
}

VarIds DynamicRngBitGenerator(Site& s) {
  s.SetShape(1, KnownIntegers(s, s.In(1)));
  s.KeepOperands(1);
  return ApplyRule("stablehlo.rng_bit_generator", s);
}

constexpr NamedRule kDynamicRules[] = {
    {"stablehlo.dynamic_broadcast_in_dim", DynamicBroadcast},
    {"stablehlo.dynamic_iota", DynamicIota},
    {"stablehlo.dynamic_pad", DynamicPad},
    {"stablehlo.dynamic_reshape", DynamicReshape},
    {"stablehlo.real_dynamic_slice", RealDynamicSlice},
};

constexpr NamedRule kDynamicCalls[] = {
    {"shape_assertion", ShapeAssertion},
    {"stablehlo.dynamic_reduce_window", DynamicReduceWindow},
    {"stablehlo.dynamic_rng_bit_generator", DynamicRngBitGenerator},
    {"stablehlo.dynamic_top_k", DynamicTopK},
};

}  // namespace

std::span<const NamedRule> DynamicRules() { return kDynamicRules; }

Rule* DynamicCallRule(std::string_view target) {
  const auto* found = std::ranges::find(kDynamicCalls, target, &NamedRule::name);
  return found == std::end(kDynamicCalls) ? nullptr : found->rule;
}

void TakeShapeOperands(Site& s) {
  const Ints positions = s.attributes().Integers("indices_of_shape_operands", Ints());
  for (size_t i = 0; i < positions.size(); ++i) s.SetShape(i, KnownIntegers(s, s.In(positions[i])));
  if (!positions.empty()) s.KeepOperands(std::ranges::min(positions));
}

Ints KnownIntegers(Site& s, VarId var) {
  if (const std::optional<Ints> values = Evaluated(s.draft(), var)) return *values;
  Fail(
      "a size depends on the inputs' elements; only sizes that follow from the inputs' shapes are "
      "supported");
}

}  // namespace tenzr::stablehlo
