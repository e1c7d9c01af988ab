// SPDX-License-Identifier: Apache-2.0
// Identities that keep every bit. x * 0, x - x and x + 0.0 are not among them.

#include <cmath>

#include "common/lists.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace tenzr::passes {
namespace {

using enum OpCode;

std::optional<Scalar> ValueOf(Rewriter& rewriter, VarId var) {
  const std::optional<detail::Tensor> splat = rewriter.SplatOf(var);
  if (!splat) return std::nullopt;
  return Scalar::Load(splat->type.dtype, splat->data());
}

// Whether `var` is `wanted` throughout, the sign of a floating zero included.
bool Is(Rewriter& rewriter, VarId var, double wanted) {
  const std::optional<Scalar> value = ValueOf(rewriter, var);
  if (!value || IsComplex(value->dtype()) || value->AsDouble() != wanted) return false;
  return !IsFloating(value->dtype()) || std::signbit(value->AsDouble()) == std::signbit(wanted);
}

const Equation* DefinedBy(Rewriter& rewriter, VarId var, OpCode op) {
  const Equation* definition = rewriter.DefinitionOf(var);
  return definition != nullptr && definition->op == op ? definition : nullptr;
}

std::optional<VarId> SimplifyElementwise(Rewriter& rewriter, const Equation& equation) {
  const VarIds& in = equation.inputs;
  switch (equation.op) {
    case kAdd:
    case kMul:
      for (const int side : {0, 1}) {
        if (Is(rewriter, in[side], equation.op == kAdd ? -0.0 : 1)) return in[1 - side];
      }
      break;
    case kSub:
    case kDiv:
      if (Is(rewriter, in[1], equation.op == kSub ? 0 : 1)) return in[0];
      break;
    case kPow:
      // A product is the correctly rounded square.
      if (Is(rewriter, in[1], 1)) return in[0];
      if (Is(rewriter, in[1], 2)) return rewriter.builder().Op(kMul, {in[0], in[0]});
      break;
    case kNeg:
    case kNot:
      if (const Equation* inner = DefinedBy(rewriter, in[0], equation.op)) return inner->inputs[0];
      break;
    case kSelect:
      if (in[1] == in[2] || Is(rewriter, in[0], 1)) return in[1];
      if (Is(rewriter, in[0], 0)) return in[2];
      if (rewriter.out().DtypeOf(in[1]) != DType::kBool) break;
      if (Is(rewriter, in[1], 1) && Is(rewriter, in[2], 0)) return in[0];
      break;
    case kConvert:
      return rewriter.builder().Convert(in[0], equation.As<ConvertAttrs>().dtype);
    default:
      break;
  }
  return std::nullopt;
}

std::optional<VarId> SimplifyMovement(Rewriter& rewriter, const Equation& equation) {
  Builder& b = rewriter.builder();
  const VarId x = equation.inputs[0];
  const Shape shape = rewriter.out().ShapeOf(x);
  const Equation* inner = DefinedBy(rewriter, x, equation.op);
  const Ints zeros(shape.Rank(), 0);
  switch (equation.op) {
    case kReshape:
      return b.Reshape(inner != nullptr ? inner->inputs[0] : x, equation.As<ReshapeAttrs>().shape);
    case kTranspose: {
      const Ints& order = equation.As<TransposeAttrs>().permutation;
      if (const Equation* broadcast = DefinedBy(rewriter, x, kBroadcast)) {
        const Ints axes = Pick(InversePermutation(order), broadcast->As<BroadcastAttrs>().axes);
        if (std::ranges::is_sorted(axes))
          return b.Broadcast(broadcast->inputs[0], Pick(shape.Dims(), order), axes);
      }
      if (inner == nullptr) return b.Transpose(x, order);
      return b.Transpose(inner->inputs[0], Pick(inner->As<TransposeAttrs>().permutation, order));
    }
    case kBroadcast: {
      const auto& [to, axes] = equation.As<BroadcastAttrs>();
      if (inner == nullptr) return b.Broadcast(x, to, axes);
      return b.Broadcast(inner->inputs[0], to, Pick(axes, inner->As<BroadcastAttrs>().axes));
    }
    case kSlice:
      if (InferTypes(equation, {b.TypeOf(x)})[0].shape == shape) return x;
      break;
    case kPad: {
      const auto& [low, high, interior] = equation.As<PadAttrs>();
      if (low == zeros && high == zeros && interior == zeros) return x;
      break;
    }
    case kReverse:
      if (Product(Pick(shape.Dims(), equation.As<ReverseAttrs>().axes)) == 1) return x;
      break;
    case kConcatenate:
      if (equation.inputs.size() == 1) return x;
      break;
    case kDynamicSlice:
      if (equation.As<DynamicSliceAttrs>().sizes == shape.Dims()) return x;
      break;
    case kDynamicUpdateSlice:
      if (rewriter.out().ShapeOf(equation.inputs[1]) == shape) return equation.inputs[1];
      break;
    default:
      break;
  }
  return std::nullopt;
}

// State that the body hands on untouched becomes a captured value, which nothing has to copy.
std::optional<VarIds> CaptureInvariantState(Rewriter& rewriter, const Equation& loop) {
  const int64_t num_captured = loop.As<WhileAttrs>().num_captured;
  const Txpr& body = *loop.programs[1];
  Ints order = Range(num_captured);
  Ints varying;
  for (int64_t i = 0; i < std::ssize(body.OutBinders()); ++i) {
    if (body.OutBinders()[i] == body.InBinders()[num_captured + i]) {
      order.push_back(num_captured + i);
    } else {
      varying.push_back(i);
    }
  }
  if (varying.size() == body.OutBinders().size()) return std::nullopt;
  const WhileAttrs attrs{std::ssize(order)};
  for (const int64_t i : varying) order.push_back(num_captured + i);
  const VarIds state = rewriter.out().Append(
      {kWhile,
       attrs,
       {Rearranged(*loop.programs[0], order, {0}), Rearranged(body, order, varying)}},
      Pick(loop.inputs, order));
  VarIds results = Part(loop.inputs, num_captured);
  for (size_t i = 0; i < varying.size(); ++i) results[varying[i]] = state[i];
  return results;
}

std::optional<VarIds> InlineKnownBranch(Rewriter& rewriter, const Equation& equation) {
  const std::optional<Scalar> index = ValueOf(rewriter, equation.inputs[0]);
  if (!index) return std::nullopt;
  const size_t branch = std::min<size_t>(index->AsInteger(), equation.programs.size() - 1);
  return rewriter.builder().Inline(*equation.programs[branch], Part(equation.inputs, 1));
}

std::optional<VarIds> SimplifyEquation(Rewriter& rewriter, const Equation& equation) {
  if (equation.op == kWhile) return CaptureInvariantState(rewriter, equation);
  if (equation.op == kCase) return InlineKnownBranch(rewriter, equation);
  if (equation.inputs.empty()) return std::nullopt;
  const std::optional<VarId> result = IsElementwise(equation.op)
                                          ? SimplifyElementwise(rewriter, equation)
                                          : SimplifyMovement(rewriter, equation);
  if (!result) return std::nullopt;
  return VarIds{*result};
}

}  // namespace

Txpr SimplifyAlgebra(const Txpr& txpr) {
  return Rewriter::Run(txpr, SimplifyAlgebra, SimplifyEquation);
}

}  // namespace tenzr::passes
