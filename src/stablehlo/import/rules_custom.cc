// SPDX-License-Identifier: Apache-2.0
// Import of sharding annotations, and of the custom calls that have a meaning without their host.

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

VarIds CustomCall(Site& s) {
  const std::string_view target = CallTarget(s.op());
  if (std::ranges::find(kPlacementCalls, target) != std::end(kPlacementCalls)) return s.in();
  // The assertions of StableHLO's own test programs.
  if (target.starts_with("check.")) return {};
  TakeShapeOperands(s);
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
