// SPDX-License-Identifier: Apache-2.0
// Turns argmax and argmin into plain reductions, which fuse and vectorise.

#include "backend/cpu/stages.h"
#include "common/lists.h"
#include "passes/rewriter.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;

// The least position of the extreme value. If there is a NaN, nothing equals the extreme.
std::optional<VarIds> Expand(passes::Rewriter& rewriter, const Equation& equation) {
  if (equation.op != kArgMax && equation.op != kArgMin) return std::nullopt;
  const auto& [axis, dtype] = equation.As<ArgReduceAttrs>();
  Builder& b = rewriter.builder();
  const VarId x = equation.inputs[0];
  const Shape shape = b.TypeOf(x).shape;
  const Combiner combiner = equation.op == kArgMax ? Combiner::kMax : Combiner::kMin;
  const VarId extreme = b.Op(kReduce, {x}, ReduceAttrs{combiner, {axis}});
  VarId is_hit = b.Op(kEq, {x, b.Broadcast(extreme, shape, OtherAxes(shape.Rank(), {axis}))});
  if (IsFloating(b.TypeOf(x).dtype)) is_hit = b.Op(kOr, {is_hit, b.Op(kNe, {x, x})});
  const ArrayType type = {shape, shape.Dim(axis) <= INT32_MAX ? DType::kInt32 : DType::kInt64};
  const VarId positions = b.Op(
      kSelect, {is_hit, b.Op(kIota, {}, IotaAttrs{type, axis}), b.Full(type, shape.Dim(axis))});
  return VarIds{b.Convert(b.Op(kReduce, {positions}, ReduceAttrs{Combiner::kMin, {axis}}), dtype)};
}

}  // namespace

Txpr ExpandArgReductions(const Txpr& txpr) {
  return passes::Rewriter::Run(txpr, ExpandArgReductions, Expand);
}

}  // namespace tenzr::backend::cpu
