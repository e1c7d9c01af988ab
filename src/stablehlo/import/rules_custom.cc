// SPDX-License-Identifier: Apache-2.0
// Import of sharding annotations, and of the custom calls that have a meaning without their host.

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

// JAX passes LAPACK's option letters as numbers.
bool HasOption(const Site& s, const char* name, char letter) {
  return s.attributes().Nested("mhlo.backend_config").Integer(name) == letter;
}

// Returns the factor, and a status that is not 0 where the matrix is not positive definite.
VarIds LapackCholesky(Site& s) {
  const VarId factor = s.Op(kCholesky, {s.In(0)}, CholeskyAttrs{HasOption(s, "uplo", 'L')});
  const int64_t rank = s.TypeOf(factor).shape.Rank();
  const VarId failed = s.Op(kReduce, {s.Op(kNe, {factor, factor})},
                            ReduceAttrs{Combiner::kMax, {rank - 2, rank - 1}});
  return {factor, s.Convert(failed, DType::kInt32)};
}

VarIds LapackTriangularSolve(Site& s) {
  const TriangularSolveAttrs attrs{HasOption(s, "side", 'L'), HasOption(s, "uplo", 'L'),
                                   HasOption(s, "diag", 'U'), !HasOption(s, "trans_x", 'N'),
                                   HasOption(s, "trans_x", 'C')};
  const VarId x = s.Op(kTriangularSolve, {s.In(0), s.In(1)}, attrs);
  if (s.in().size() == 2) return {x};
  return {s.Op(kMul, {s.Broadcast(s.In(2), s.TypeOf(x).shape), x})};
}

VarIds CustomCall(Site& s) {
  const std::string_view target = Unquoted(s.attributes().Text({"call_target_name", "0"}));
  if (std::ranges::find(kPlacementCalls, target) != std::end(kPlacementCalls)) return s.in();
  // The assertions of StableHLO's own test programs.
  if (target.starts_with("check.")) return {};
  if (target == "mhlo.topk") return ApplyRule("chlo.top_k", s);
  if (target.starts_with("mhlo.")) {
    const std::string name = Format("chlo.{}", target.substr(5));
    if (IsSupported(name)) return ApplyRule(name, s);
  }
  if (target.starts_with("lapack_")) {
    if (target.ends_with("potrf_ffi")) return LapackCholesky(s);
    if (target.ends_with("trsm_ffi")) return LapackTriangularSolve(s);
  }
  Fail(
      "@{} is not supported: its code is in the library that exported the program; compute that "
      "step with plain array ops, or outside the function",
      Excerpt(target));
}

constexpr NamedRule kRules[] = {
    {"stablehlo.custom_call", CustomCall},
    {"sdy.sharding_constraint", Identity},
    {"sdy.reshard", Identity},
    {"sdy.sharding_group", Nothing},
};

}  // namespace

std::span<const NamedRule> CustomRules() { return kRules; }

}  // namespace tenzr::stablehlo
