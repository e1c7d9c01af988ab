// SPDX-License-Identifier: Apache-2.0
// Import of calls, branches and loops.

#include "passes/passes.h"
#include "stablehlo/import/loops.h"
#include "stablehlo/import/rules.h"
#include "stablehlo/locations.h"
#include "stablehlo/spelling.h"

namespace tenzr::stablehlo {
namespace {

using enum OpCode;

std::optional<Primitive> DecompositionLabelled(const std::string& label) {
  std::vector<Primitive> all = {{kLu}};
  for (const QrMode mode : {QrMode::kReduced, QrMode::kComplete, QrMode::kRaw})
    all.push_back({kQr, QrAttrs{mode}});
  for (const bool flag : {false, true}) {
    for (const bool vectors : {false, true}) {
      all.push_back({kEigh, EighAttrs{flag, vectors}});
      all.push_back({kSvd, SvdAttrs{flag, vectors}});
    }
  }
  const auto found = std::ranges::find(all, label, passes::LabelOf);
  return found == all.end() ? std::nullopt : std::optional(*found);
}

// A function that has lost its rule stays whole, so that differentiating it is an error. A
// decomposition gets its rule back, by becoming the primitive again.
VarIds Call(Site& s) {
  const std::optional<std::string_view> quoted = s.attributes().Find(kCustomRuleAttribute);
  if (!quoted) return s.Call();
  const std::string name = Unescaped(Unquoted(*quoted));
  if (const std::optional<Primitive> primitive = DecompositionLabelled(name))
    return s.Append(*primitive, s.in());
  return s.Append({kCustomDerivative, CustomDerivativeAttrs{name}, {s.Callee()}}, s.in());
}

// Serializing wraps a CHLO op in a composite. The primitive is faster than its decomposition, and
// has the exact derivative.
VarIds Composite(Site& s) {
  const std::string_view name = Unquoted(s.attributes().Text({"name", "0"}));
  return name.starts_with("chlo.") && IsSupported(name) ? ApplyRule(name, s) : s.Call();
}

VarIds Branch(Site& s, VarId index, size_t count, bool reversed) {
  VarIds in = {index};
  Primitive branch{kCase};
  for (Txpr& region : s.Regions(count, in, /*are_branches=*/true))
    branch.programs.emplace_back(std::move(region));
  if (reversed) std::ranges::reverse(branch.programs);
  return s.Append(branch, in);
}

VarIds Case(Site& s) { return Branch(s, s.In(0), s.op().regions.size(), false); }

VarIds If(Site& s) {
  if (s.TypeOf(s.In(0)) != ArrayType{{}, DType::kBool}) Fail("the predicate must be bool[]");
  return Branch(s, s.Convert(s.In(0), DType::kInt32), 2, true);
}

VarIds While(Site& s) {
  VarIds captured;
  std::vector<Txpr> regions = s.Regions(2, captured);
  const Primitive loop = {
      kWhile, WhileAttrs{std::ssize(captured)}, {std::move(regions[0]), std::move(regions[1])}};
  const VarIds in = Join(captured, s.in());
  s.Check(loop, in);
  return AppendLoop(s.draft().txpr, s.definitions(), loop, in);
}

VarIds Barrier(Site& s) { return s.Append({kBarrier}, s.in()); }

constexpr NamedRule kControlRules[] = {
    {"call", Call},
    {"func.call", Call},
    {"stablehlo.composite", Composite},
    {"stablehlo.case", Case},
    {"stablehlo.if", If},
    {"stablehlo.while", While},
    {"stablehlo.optimization_barrier", Barrier},
};

}  // namespace

std::span<const NamedRule> ControlRules() { return kControlRules; }

}  // namespace tenzr::stablehlo
