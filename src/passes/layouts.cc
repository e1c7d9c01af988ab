// SPDX-License-Identifier: Apache-2.0
// Puts the features last in the results of convolutions, and keeps them there.
//
// A convolution's vectors run along its output features. One that is written for another layout
// becomes a convolution with the features last and a transpose. That transpose then sinks: an op
// that can work in any layout takes the array as it lies, and is followed by the transpose in its
// turn. The next convolution absorbs it. So a network in NCHW runs in NHWC from end to end.

#include "passes/layouts.h"

#include <unordered_map>

#include "common/lists.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace tenzr::passes {
namespace {

using enum OpCode;

class Layouts {
 public:
  explicit Layouts(int64_t min_features) : min_features_(min_features) {}

  Txpr Run(const Txpr& txpr) && {
    const auto inner = [&](const Txpr& program) { return Layouts(min_features_).Run(program); };
    return Rewriter::Run(txpr, inner, [&](Rewriter& rewriter, const Equation& equation) {
      rewriter_ = &rewriter;
      const std::optional<VarId> result = Rewritten(equation);
      return result ? std::optional(VarIds{*result}) : std::nullopt;
    });
  }

 private:
  // Axis i of `stored` is axis order[i] of the array that the program sees.
  struct Moved {
    VarId stored;
    Ints order;
  };

  Builder& b() { return rewriter_->builder(); }

  VarId Seen(VarId stored, const Ints& order) {
    const VarId seen = b().Transpose(stored, InversePermutation(order));
    if (seen != stored) moved_[seen] = {stored, order};
    return seen;
  }

  VarId InOrder(VarId var, const Ints& order) {
    if (b().TypeOf(var).shape.Rank() != std::ssize(order)) return var;
    const auto found = moved_.find(var);
    const bool is_ready = found != moved_.end() && found->second.order == order;
    return is_ready ? found->second.stored : b().Transpose(var, order);
  }

  // Has the operand's layout name the axes of what is stored.
  void Absorb(VarId& var, IntList& layout) const {
    const auto found = moved_.find(var);
    if (found == moved_.end()) return;
    layout = Pick<int64_t>(InversePermutation(found->second.order), layout);
    var = found->second.stored;
  }

  VarId Convolved(const Equation& convolution) {
    ConvolutionAttrs attrs = convolution.As<ConvolutionAttrs>();
    VarIds in = convolution.inputs;
    Absorb(in[0], attrs.lhs_layout);
    Absorb(in[1], attrs.rhs_layout);
    const int64_t rank = std::ssize(attrs.out_layout);
    const auto moving_last = [&](int64_t axis, IntList& layout) {
      const Ints order = AxesLast(rank, {axis});
      layout = Pick<int64_t>(InversePermutation(order), layout);
      return order;
    };
    const int64_t groups = attrs.feature_groups * attrs.batch_groups;
    const int64_t features = b().TypeOf(in[1]).shape.Dim(attrs.rhs_layout[0]);
    if (features / groups < min_features_) {
      // Vectors across the groups need them last in both operands. Few features are left alone.
      const bool only_scales =
          b().TypeOf(in[1]).shape.NumElements() == features && in[0] == convolution.inputs[0];
      // A transposed one with a long stride has vectors along its taps.
      const bool spreads = !attrs.lhs_dilation.empty() && attrs.lhs_dilation.back() > min_features_;
      if (features != groups || groups < 2 * min_features_ || only_scales || spreads)
        return b().Op(kConvolution, in, attrs);
      const int64_t grouped = attrs.lhs_layout[attrs.batch_groups > 1 ? 0 : 1];
      in[0] = b().Transpose(in[0], moving_last(grouped, attrs.lhs_layout));
      in[1] = b().Transpose(in[1], moving_last(attrs.rhs_layout[0], attrs.rhs_layout));
    }
    const Ints order = moving_last(attrs.out_layout[1], attrs.out_layout);
    return Seen(b().Op(kConvolution, in, attrs), order);
  }

  std::optional<VarId> Rewritten(const Equation& equation) {
    if (equation.op == kConvolution) return Convolved(equation);
    const auto first =
        std::ranges::find_if(equation.inputs, [&](VarId var) { return moved_.contains(var); });
    // An array that is updated in place keeps its layout.
    if (first == equation.inputs.end() || !equation.programs.empty() ||
        equation.op == kDynamicUpdateSlice)
      return std::nullopt;
    const Moved lead = moved_[*first];
    if (equation.op == kReduce) {
      const int64_t rank = std::ssize(lead.order) - std::ssize(equation.As<ReduceAttrs>().axes);
      return AppendReduction(b(), equation, lead.stored, lead.order, Range(rank));
    }
    VarIds inputs;
    for (const VarId var : equation.inputs) inputs.push_back(InOrder(var, lead.order));
    const std::optional<VarId> result = AppendReordered(b(), equation, inputs, lead.order);
    return result ? std::optional(Seen(*result, lead.order)) : std::nullopt;
  }

  int64_t min_features_;
  Rewriter* rewriter_ = nullptr;
  std::unordered_map<VarId, Moved> moved_;
};

std::optional<Attributes> ReorderedAttributes(const Equation& equation, const Ints& order) {
  const Ints place = InversePermutation(order);
  const auto by_axis = [&](const IntList& list) { return Pick<int64_t>(list, order); };
  if (IsElementwise(equation.op)) return equation.attributes;
  switch (equation.op) {
    case kDynamicUpdateSlice:
      return equation.attributes;
    case kDynamicSlice:
      return DynamicSliceAttrs{by_axis(equation.As<DynamicSliceAttrs>().sizes)};
    case kIota:
    case kUninitialized: {
      const auto& [type, axis] = equation.As<IotaAttrs>();
      return IotaAttrs{{Pick(type.shape.Dims(), order), type.dtype},
                       equation.op == kIota ? place[axis] : 0};
    }
    case kReverse: {
      Ints axes = Pick<int64_t>(place, equation.As<ReverseAttrs>().axes);
      std::ranges::sort(axes);
      return ReverseAttrs{axes};
    }
    case kCumulative: {
      const auto& [combiner, axis, reverse] = equation.As<CumulativeAttrs>();
      return CumulativeAttrs{combiner, place[axis], reverse};
    }
    case kPad: {
      const auto& [low, high, interior] = equation.As<PadAttrs>();
      return PadAttrs{by_axis(low), by_axis(high), by_axis(interior)};
    }
    case kSlice: {
      const auto& [starts, limits, strides] = equation.As<SliceAttrs>();
      return SliceAttrs{by_axis(starts), by_axis(limits), by_axis(strides)};
    }
    case kConcatenate:
      return ConcatenateAttrs{place[equation.As<ConcatenateAttrs>().axis]};
    case kReduceWindow:
    case kSelectAndScatter: {
      WindowAttrs window = equation.As<WindowAttrs>();
      // A window's elements must keep their order, which settles ties.
      Ints spanned = order;
      std::erase_if(spanned, [&](int64_t axis) { return window.sizes[axis] == 1; });
      if (!std::ranges::is_sorted(spanned)) return std::nullopt;
      for (IntList* list : {&window.sizes, &window.strides, &window.pad_low, &window.pad_high,
                            &window.base_dilation, &window.window_dilation}) {
        *list = by_axis(*list);
      }
      return window;
    }
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<VarId> AppendReordered(Builder& b, const Equation& equation, VarIds inputs,
                                     const Ints& order) {
  const std::optional<Attributes> attributes = ReorderedAttributes(equation, order);
  if (!attributes) return std::nullopt;
  if (equation.op == kDynamicSlice || equation.op == kDynamicUpdateSlice) {
    const auto [arrays, starts] = Chop(inputs, inputs.size() - order.size());
    inputs = Join(arrays, Pick(starts, order));
  }
  return b.Op(equation.op, std::move(inputs), *attributes);
}

VarId AppendReduction(Builder& b, const Equation& reduce, VarId x, const Ints& order,
                      const Ints& result_order) {
  const auto& [combiner, axes] = reduce.As<ReduceAttrs>();
  Ints reduced = Pick<int64_t>(InversePermutation(order), axes);
  std::ranges::sort(reduced);
  const Ints kept = Pick(order, OtherAxes(std::ssize(order), reduced));
  return b.Transpose(b.Op(kReduce, {x}, ReduceAttrs{combiner, reduced}),
                     Pick(SortOrder(kept), result_order));
}

Txpr PutFeaturesLast(const Txpr& txpr, int64_t min_features) {
  if (!HasOp(txpr, kConvolution)) return txpr;
  return EliminateDeadCode(SimplifyAlgebra(Layouts(min_features).Run(txpr)));
}

}  // namespace tenzr::passes
