// SPDX-License-Identifier: Apache-2.0
// Chooses between formulas, loops and calls.

#include "backend/cpu/lower/treatment.h"

#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;
using enum Treatment;

Treatment TreatmentOfDot(const Txpr& txpr, const Equation& dot) {
  if (HasPackedWords(dot)) return dot.As<DotAttrs>().lhs_contracting.empty() ? kFormula : kProduct;
  const auto [m, n, k] = ProductSizes(txpr, dot);
  if (cost::IsTinyProduct(m, n, k)) return kFormula;
  return cost::IsThinProduct(m, n, k) ? kNest : kProduct;
}

Treatment TreatmentOfConvolution(const Txpr& txpr, const Equation& equation) {
  const auto& attrs = equation.As<ConvolutionAttrs>();
  const int64_t features = txpr.ShapeOf(equation.outputs[0]).Dim(attrs.out_layout[1]) /
                           (attrs.feature_groups * attrs.batch_groups);
  return features >= cost::kMinProductFeatures && !SumsAlongFeatures(txpr, equation) ? kProduct
                                                                                     : kNest;
}

Treatment TreatmentOfConcatenation(const Txpr& txpr, const Equation& equation) {
  const auto length = [&](VarId var) {
    return txpr.ShapeOf(var).Dim(equation.As<ConcatenateAttrs>().axis);
  };
  const VarIds& parts = equation.inputs;
  const bool adds_an_edge =
      parts.size() == 2 &&
      cost::IsEdge(std::min(length(parts[0]), length(parts[1])), length(equation.outputs[0]));
  return adds_an_edge ? kFormula : kNest;
}

}  // namespace

Treatment TreatmentOf(const Txpr& txpr, const Equation& equation) {
  const OpCode op = equation.op;
  if (op == kWhile || op == kCase || op == kBarrier || op == kConstant) return kStep;
  if (op == kUserOp || op == kDebugPrint || HasTrait(op, kOpaque)) return kLibraryCall;
  const auto is_empty = [&](VarId var) { return txpr.ShapeOf(var).NumElements() == 0; };
  if (std::ranges::all_of(equation.outputs, is_empty)) return kNothing;
  if (IsElementwise(op)) return kFormula;
  if (HasTrait(op, kRearranging)) return kView;
  switch (op) {
    case kIota:
    case kUninitialized:
    case kDynamicSlice:
      return kView;
    case kGather:
    case kPad:
      return kFormula;
    case kBitcastConvert:
      return txpr.ShapeOf(equation.inputs[0]) == txpr.ShapeOf(equation.outputs[0]) ? kFormula
                                                                                   : kStep;
    case kConcatenate:
      return TreatmentOfConcatenation(txpr, equation);
    case kDynamicUpdateSlice:
    case kScatter:
    case kCumulative:
      return kNest;
    case kReduce: {
      const bool is_short = cost::TermsOf(txpr, equation) <= cost::kMaxUnrolledTerms ||
                            cost::IsTiny(txpr.ShapeOf(equation.inputs[0]).Dims());
      return is_short ? kFormula : kNest;
    }
    case kReduceWindow:
      return cost::TermsOf(txpr, equation) <= cost::kMaxUnrolledWindow ? kFormula : kNest;
    case kDotGeneral:
      return TreatmentOfDot(txpr, equation);
    case kConvolution:
      return TreatmentOfConvolution(txpr, equation);
    default:
      return kLibraryCall;
  }
}

bool HasBatchLast(const Txpr& txpr, const Equation& dot) {
  const auto& attrs = dot.As<DotAttrs>();
  const ProductSizes sizes(txpr, dot);
  const bool is_left = sizes.m >= sizes.n;
  const Shape& larger = txpr.ShapeOf(dot.inputs[is_left ? 0 : 1]);
  return Contains(is_left ? attrs.lhs_batch : attrs.rhs_batch, larger.Rank() - 1) &&
         larger.Dim(-1) >= cost::kMinRowsLast;
}

bool SumsAlongFeatures(const Txpr& txpr, const Equation& convolution) {
  const auto& attrs = convolution.As<ConvolutionAttrs>();
  const Ints weights = Pick(txpr.ShapeOf(convolution.inputs[1]).Dims(), attrs.rhs_layout);
  return attrs.lhs_layout[1] + 1 == std::ssize(weights) &&
         cost::HasFewOutputs(weights[1], weights[0] / (attrs.feature_groups * attrs.batch_groups));
}

ProductSizes::ProductSizes(const Txpr& txpr, const Equation& dot) {
  const auto& attrs = dot.As<DotAttrs>();
  const Shape& lhs = txpr.ShapeOf(dot.inputs[0]);
  k = Product(Pick(lhs.Dims(), attrs.lhs_contracting));
  const int64_t shared = k * Product(Pick(lhs.Dims(), attrs.lhs_batch));
  m = lhs.NumElements() / shared;
  n = txpr.ShapeOf(dot.inputs[1]).NumElements() / shared;
}

}  // namespace tenzr::backend::cpu
