// SPDX-License-Identifier: Apache-2.0
// How each linear op moves a support, and the guards of products.

#include "transforms/autodiff/support_tracer.h"

#include <cstring>

#include "transforms/autodiff/jvp.h"

namespace tenzr {
namespace {

using detail::ArrayImpl;
using enum OpCode;

struct Supported {
  Array value;
  Support support;
};

// How the axes of a product's linear operand meet those of its known factor, and of its result. A
// support is taken as whole along the others, such as those of a convolution's window.
struct Meeting {
  Ints shared, in_factor;
  Ints kept, in_result;
};

Meeting MeetingInDot(const DotAttrs& dot, size_t linear, const Types& types) {
  const Ints sides[] = {Join(dot.lhs_batch, dot.lhs_contracting),
                        Join(dot.rhs_batch, dot.rhs_contracting)};
  const Ints own = OtherAxes(types[linear].shape.Rank(), sides[linear]);
  const int64_t batch = std::ssize(dot.lhs_batch);
  const int64_t first = batch + (linear == 0 ? 0 : types[0].shape.Rank() - std::ssize(sides[0]));
  return {sides[linear], sides[1 - linear], Join(Part(sides[linear], 0, batch), own),
          Join(Range(batch), Range(first, first + std::ssize(own)))};
}

Meeting MeetingInConvolution(const ConvolutionAttrs& conv, size_t linear) {
  const Ints* layouts[] = {&conv.lhs_layout, &conv.rhs_layout};
  Meeting meeting;
  if (conv.feature_groups == 1) {
    meeting.shared = {(*layouts[linear])[1]};
    meeting.in_factor = {(*layouts[1 - linear])[1]};
  }
  if (linear == 1 || conv.batch_groups == 1) {
    meeting.kept = {(*layouts[linear])[0]};
    meeting.in_result = {conv.out_layout[linear]};
  }
  return meeting;
}

Meeting MeetingIn(const Primitive& primitive, size_t linear, const Types& types) {
  if (primitive.op == kDotGeneral) return MeetingInDot(primitive.As<DotAttrs>(), linear, types);
  if (primitive.op == kConvolution)
    return MeetingInConvolution(primitive.As<ConvolutionAttrs>(), linear);
  const int64_t rank = types[1].shape.Rank();
  const Ints batch = Range(rank - 2);
  const Ints systems =
      Join(batch, Ints{rank - (primitive.As<TriangularSolveAttrs>().left_side ? 1 : 2)});
  return {batch, batch, systems, systems};
}

// The axes along which the windows are single elements.
Ints UnmixedAxes(const WindowAttrs& window) {
  Ints axes;
  for (int64_t i = 0; i < std::ssize(window.sizes); ++i) {
    if (window.sizes[i] * window.strides[i] * window.base_dilation[i] == 1 &&
        window.pad_low[i] == 0 && window.pad_high[i] == 0) {
      axes.push_back(i);
    }
  }
  return axes;
}

// The same op for masks, in which a sum becomes an "or". Nothing if the op is not linear.
std::optional<Primitive> OnMasks(const Primitive& primitive) {
  const auto with_or = [&](auto attrs) -> std::optional<Primitive> {
    if (attrs.combiner == Combiner::kSet) return primitive;
    if (std::exchange(attrs.combiner, Combiner::kMax) != Combiner::kAdd) return std::nullopt;
    return Primitive{primitive.op, attrs};
  };
  if (primitive.op == kCumulative) return with_or(primitive.As<CumulativeAttrs>());
  if (primitive.op == kScatter) return with_or(primitive.As<ScatterAttrs>());
  constexpr OpCode kMoving[] = {kSelect, kPad, kConcatenate, kDynamicSlice, kDynamicUpdateSlice,
                                kGather};
  if (HasTrait(primitive.op, kRearranging) || std::ranges::count(kMoving, primitive.op) > 0)
    return Primitive{primitive.op, primitive.op == kSelect ? Attributes() : primitive.attributes};
  return std::nullopt;
}

Guard GuardFrom(const Primitive& primitive) {
  if (primitive.op == kSelect)
    return primitive.attributes.empty() ? Guard::kAll : Guard::kElementwise;
  return primitive.op == kPad || primitive.op == kConcatenate ? Guard::kElementwise : Guard::kNone;
}

bool PassesSupports(const Primitive& primitive) {
  if (primitive.op != kCustomDerivative) return false;
  const auto& rule = primitive.As<CustomDerivativeAttrs>().rule;
  return rule && rule->bind_guarded;
}

bool IsAllFinite(const Array& known) {
  const TracerScope untraced(nullptr);
  return All(IsFinite(known)).Item<bool>();
}

}  // namespace

Arrays SupportTracer::Process(const Primitive& primitive, Arrays operands) {
  if (!OwnsAny(operands)) return BindKnown(primitive, std::move(operands));
  const OpCode op = primitive.op;
  if (op == kCase || HasTrait(op, kRunsBody) || PassesSupports(primitive))
    return FollowIntoPrograms(*this, primitive, operands);
  Arrays values = Values(operands);
  if (op == kBarrier) {
    values = Bind(primitive, std::move(values));
    for (size_t i = 0; i < values.size(); ++i) {
      if (Owns(operands[i])) values[i] = Wrap(values[i], SupportOf(operands[i]));
    }
    return values;
  }
  const auto is_whole = [&](const Array& operand) {
    return !IsInexact(operand.dtype()) ||
           (Owns(operand) ? SupportOf(operand).IsWhole() : !IsZero(operand));
  };
  std::optional<Support> support;
  if (primitive.programs.empty() && !std::ranges::all_of(operands, is_whole))
    support = OfResult(primitive, operands, values);
  operands.clear();  // An eager kernel may overwrite what nothing else refers to.
  Arrays results = Bind(primitive, std::move(values));
  if (!support || !HasTangent(results[0].type())) return WithWholeSupport(std::move(results));
  return {Wrap(results[0], *std::move(support))};
}

std::optional<Support> SupportTracer::OfResult(const Primitive& primitive, const Arrays& operands,
                                               Arrays& values) {
  const auto shape = [&] { return InferTypes(primitive, TypesOf(values))[0].shape; };
  const auto along = [&](const Array& operand, const Ints& axes) {
    return SupportOf(operand).Projected(axes, shape(), axes);
  };
  switch (primitive.op) {
    case kNeg:
    case kReal:
    case kImag:
    case kConvert:
    case kReducePrecision:
    case kStopGradient:
      return SupportOf(operands[0]);
    case kAdd:
    case kSub:
    case kComplex:
      return Support::Union(SupportOf(operands[0]), SupportOf(operands[1]));
    case kMul:
    case kDiv:
    case kDotGeneral:
    case kConvolution:
    case kTriangularSolve:
      return OfProduct(primitive, operands, values);
    case kBroadcast:
      return SupportOf(operands[0]).Broadcast(shape(), primitive.As<BroadcastAttrs>().axes);
    case kReduce: {
      const auto& [combiner, axes] = primitive.As<ReduceAttrs>();
      if (combiner != Combiner::kAdd) return std::nullopt;
      const Ints kept = OtherAxes(values[0].shape().Rank(), axes);
      return SupportOf(operands[0]).Projected(kept, shape(), Range(std::ssize(kept)));
    }
    case kCumulative:
      if (SupportOf(operands[0]).IsUniformAlong(primitive.As<CumulativeAttrs>().axis))
        return SupportOf(operands[0]);
      break;
    case kFft:
      return along(operands[0],
                   Range(values[0].shape().Rank() - std::ssize(primitive.As<FftAttrs>().lengths)));
    case kReduceWindow:
      if (primitive.As<WindowAttrs>().combiner != Combiner::kAdd) return std::nullopt;
      [[fallthrough]];
    case kSelectAndScatter:
    case kSelectAndGather:
      if (SupportOf(operands.back()).guard() != Guard::kAll) return std::nullopt;
      return along(operands.back(), UnmixedAxes(primitive.As<WindowAttrs>()));
    default:
      break;
  }
  const std::optional<Primitive> on_masks = OnMasks(primitive);
  if (!on_masks) return std::nullopt;
  // The other operands are predicates and indices.
  Mask is_moved;
  std::vector<Support> parts;
  for (const Array& operand : operands) {
    is_moved.push_back(IsInexact(operand.dtype()));
    if (is_moved.back()) parts.push_back(SupportOf(operand));
  }
  // A mask for the whole array would cost a loop's step far more than its update does.
  const bool updates = primitive.op == kScatter || primitive.op == kDynamicUpdateSlice;
  if (updates && parts[0].IsWhole() && parts[1].guard() != Guard::kAll) return std::nullopt;
  const auto move = [on_masks, is_moved](const Arrays& masks, const Arrays& others) {
    return Bind(*on_masks, Merge(is_moved, masks, others))[0];
  };
  return Support::Of(shape(), move, std::move(parts), Keep(values, Inverted(is_moved)),
                     GuardFrom(primitive));
}

std::optional<Support> SupportTracer::OfProduct(const Primitive& primitive, const Arrays& operands,
                                                Arrays& values) {
  const OpCode op = primitive.op;
  const size_t linear = Owns(operands[0]) ? 0 : 1;
  const bool divides = op == kDiv || op == kTriangularSolve;
  if (Owns(operands[1 - linear]) || (divides && linear != (op == kDiv ? 0 : 1)))
    return std::nullopt;
  const Support support = SupportOf(operands[linear]);
  Array& factor = values[1 - linear];
  const auto guard = [&](const Support& met) {
    const Array mask = IsHarmless(factor, divides) ? Array() : met.Mask();
    if (IsNull(mask)) return;
    // The derivative of this select needs no wider guard than the zeros that called for it.
    const Attributes kind = support.guard() == Guard::kAll ? Attributes() : KinkAttrs{};
    factor = BindOne(kSelect, {mask, factor, plax::Full(factor.type(), divides ? 1 : 0)}, kind);
    NoteGuard();
  };
  if (IsElementwise(op)) {
    if (support.guard() != Guard::kNone) guard(support);
    return support;
  }
  if (support.guard() != Guard::kAll) return std::nullopt;
  const Types types = TypesOf(values);
  const Meeting meeting = MeetingIn(primitive, linear, types);
  guard(support.Projected(meeting.shared, factor.shape(), meeting.in_factor));
  return support.Projected(meeting.kept, InferTypes(primitive, types)[0].shape, meeting.in_result);
}

// Looking through a large constant pays only if it is done once, for a program.
bool SupportTracer::IsHarmless(const Array& factor, bool is_divisor) const {
  if (const auto number = SplatOf(factor))
    return std::isfinite(std::abs(*number)) && (!is_divisor || *number != 0.0);
  return !is_divisor && !factor.IsSymbolic() && IsStaging() && IsAllFinite(factor);
}

Arrays SupportTracer::BindKnown(const Primitive& primitive, Arrays operands) {
  std::optional<std::complex<double>> number;
  if (primitive.op == kConstant) {
    number = SplatOf(Array(primitive.As<ConstantAttrs>().value));
  } else if (HasTrait(primitive.op, kRearranging)) {
    number = SplatOf(operands[0]);
  } else if (primitive.op == kConvert && IsZero(operands[0])) {
    number = 0;
  } else if (primitive.op == kMul && SplatOf(operands[0]) && SplatOf(operands[1])) {
    // A gradient's first steps scale its seed by constants. In their type, that may overflow.
    const DType dtype = operands[0].dtype();
    const detail::Tensor product =
        Scalar(*SplatOf(operands[0]) * *SplatOf(operands[1])).ToTensor(dtype);
    const std::complex<double> rounded = Scalar::Load(dtype, product.data()).AsComplex();
    if (rounded != 0.0) number = rounded;
  }
  Arrays results = Bind(primitive, std::move(operands));
  if (number) NoteSplat(results[0], *number);
  return results;
}

std::optional<std::complex<double>> SupportTracer::SplatOf(const Array& array) const {
  if (!IsInexact(array.dtype())) return std::nullopt;
  if (array.IsSymbolic()) {
    const auto found = splats_.find(ArrayImpl::Of(array));
    return found == splats_.end() ? std::nullopt : std::optional(found->second.second);
  }
  const auto& [tensor, device] = ContentsOf(array);
  if (device || tensor.size() == 0) return std::nullopt;
  const int64_t step = SizeOf(array.dtype());
  // A program holds a small broadcast as a dense constant.
  const bool is_splat =
      tensor.IsDense()
          ? tensor.size() <= kMaxLiteralElements &&
                std::memcmp(tensor.data(), tensor.data() + step, tensor.type.NumBytes() - step) == 0
          : std::ranges::count(tensor.strides, 0) == array.shape().Rank();
  return is_splat ? std::optional(Scalar::Load(array.dtype(), tensor.data()).AsComplex())
                  : std::nullopt;
}

void SupportTracer::NoteSplat(const Array& array, std::complex<double> number) {
  if (array.IsSymbolic()) splats_.try_emplace(ArrayImpl::Of(array), array, number);
}

bool SupportTracer::IsZero(const Array& array) const {
  const auto number = SplatOf(array);
  return number == 0.0 && !std::signbit(number->real()) && !std::signbit(number->imag());
}

const Array* SupportTracer::ValueInParent(const Array& traced) const {
  return &PayloadOf<Supported>(traced).value;
}

Array SupportTracer::Wrap(const Array& value, Support support) const {
  return MakeValue(value.type(), Supported{value, std::move(support)});
}

Arrays SupportTracer::WithWholeSupport(Arrays values) const {
  for (Array& value : values) {
    if (!IsNull(value) && HasTangent(value.type()))
      value = Wrap(value, Support::Whole(value.shape()));
  }
  return values;
}

Arrays SupportTracer::Values(Arrays arrays) const {
  for (Array& array : arrays) {
    if (Owns(array)) array = *ValueInParent(array);
  }
  return arrays;
}

Support SupportTracer::SupportOf(const Array& array) const {
  if (Owns(array)) return PayloadOf<Supported>(array).support;
  return IsZero(array) ? Support::Empty(array.shape()) : Support::Whole(array.shape());
}

Arrays FollowingZeros(const FlatFn& linear, const Arrays& seeds,
                      const std::vector<Support>& supports) {
  SupportTracer tracer;
  Arrays inputs = tracer.WithWholeSupport(seeds);
  for (size_t i = 0; i < supports.size(); ++i) {
    if (tracer.Owns(inputs[i])) inputs[i] = tracer.Wrap(seeds[i], supports[i]);
  }
  return tracer.Values(tracer.Call(linear, inputs));
}

}  // namespace tenzr
