// SPDX-License-Identifier: Apache-2.0
// Import of sharding annotations, and of the custom calls that have a meaning without their host.

#include "common/lists.h"
#include "stablehlo/import/call_graph.h"
#include "stablehlo/import/lapack.h"
#include "stablehlo/import/rules.h"

namespace tenzr::stablehlo {
namespace {

using enum OpCode;

// These say where an array should live, which means nothing on one device.
constexpr std::string_view kPlacementCalls[] = {
    "Sharding",
    "LayoutConstraint",
    "annotate_device_placement",
    "xla.sdy.FuncResultSharding",
};

VarIds Identity(Site& s) { return s.in(); }

VarIds Nothing(Site&) { return {}; }

bool IsPureCallback(Site& s, std::string_view target) {
  return (target == "xla_ffi_python_cpu_callback" || target == "xla_python_cpu_callback") &&
         s.attributes().Find("has_side_effect").value_or("false") == "false";
}

// Equinox, and so Diffrax and its like, raise their errors from a callback in a branch. It becomes
// a check that always fails. A back end that cannot fail gives NaN, for the derivatives too.
VarIds FailWhenReached(Site& s) {
  s.Op(kCheckRange, {s.Full({{}, DType::kInt64}, 1)},
       RangeAttrs{
           0, 0, "the program has reached a callback to Python (error ",
           " of a branch), which often reports a failure; run it on JAX to see what it does"});
  VarId nan = s.Full({{}, DType::kFloat32}, NAN);
  for (const VarId var : s.in()) {
    const ArrayType type = s.TypeOf(var);
    if (!IsInexact(type.dtype)) continue;
    const VarId sum = s.Op(kReduce, {var}, ReduceAttrs{Combiner::kAdd, Range(type.shape.Rank())});
    nan = s.Op(kMul, {nan, s.Convert(sum, DType::kFloat32)});
  }
  VarIds results;
  for (size_t i = 0; i < s.op().result_types.size(); ++i) {
    const ArrayType type = s.Result(i);
    results.push_back(IsInexact(type.dtype) ? s.Broadcast(s.Convert(nan, type.dtype), type.shape)
                                            : s.Full(type, MarkOfFailure(type.dtype)));
  }
  return results;
}

VarIds CustomCall(Site& s) {
  const std::string_view target = CallTarget(s.op());
  if (std::ranges::find(kPlacementCalls, target) != std::end(kPlacementCalls)) return s.in();
  // The assertions of StableHLO's own test programs.
  if (target.starts_with("check.")) return {};
  TakeShapeOperands(s);
  if (s.draft().is_in_branch && IsPureCallback(s, target)) return FailWhenReached(s);
  if (Rule* rule = DynamicCallRule(target)) return rule(s);
  if (target == "mhlo.topk") return ApplyRule("chlo.top_k", s);
  if (target == "ApproxTopK") return ApproxTopK(s);
  if (target.starts_with("mhlo.")) {
    const std::string name = Format("chlo.{}", target.substr(5));
    if (IsSupported(name)) return ApplyRule(name, s);
  }
  if (Rule* rule = LapackRule(target)) return rule(s);
  Fail(
      "@{} is not supported: its code is in the library that exported the program; compute that "
      "step with plain array ops, or outside the function",
      Excerpt(target));
}

constexpr NamedRule kCustomRules[] = {
    {"stablehlo.custom_call", CustomCall},
    {"sdy.sharding_constraint", Identity},
    {"sdy.reshard", Identity},
    {"sdy.sharding_group", Nothing},
};

}  // namespace

std::span<const NamedRule> CustomRules() { return kCustomRules; }

}  // namespace tenzr::stablehlo
