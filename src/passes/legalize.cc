// SPDX-License-Identifier: Apache-2.0
// The pass that replaces each equation that a target lacks by an expansion.

#include "passes/legalize.h"

#include <map>

#include "common/format.h"
#include "passes/constants.h"
#include "passes/passes.h"
#include "txpr/expansion.h"

namespace tenzr::passes {
namespace {

// `source` is the op that this program is an expansion of, and that expansion.
Txpr Legalized(const Txpr& txpr, const Judge& judge, const Rewriter::Pass& tidy,
               std::pair<OpCode, Expansion*> source) {
  bool has_changed = false;
  const Uses uses(txpr);
  const std::vector<bool> is_constant = ConstantVariables(txpr);
  std::map<std::pair<Expansion*, std::string>, Txpr> expanded;  // A network's layers repeat.
  const auto rule = [&](Rewriter& rewriter, const Equation& equation) -> std::optional<VarIds> {
    const Site site = {rewriter.original(), txpr, uses, is_constant};
    const std::pair choice = {equation.op, judge(site)};
    if (choice.second == nullptr || choice == source) return std::nullopt;
    has_changed = true;
    std::string key = Format("{} {}", NameOf(equation), site.operands());
    detail::AppendKey(equation.attributes, key);
    const auto [entry, is_new] = expanded.try_emplace({choice.second, key});
    if (is_new || !equation.programs.empty()) {
      const Txpr written = Expanded(choice.second, site.equation, site.operands());
      entry->second = Legalized(tidy ? tidy(written) : written, judge, tidy, choice);
    }
    return rewriter.builder().Inline(entry->second, equation.inputs);
  };
  Txpr legal =
      Rewriter::Run(txpr, [&](const Txpr& inner) { return Legalize(inner, judge, tidy); }, rule);
  if (!has_changed) return legal;
  return EliminateDeadCode(EliminateCommonSubexpressions(legal));
}

}  // namespace

Txpr Legalize(const Txpr& txpr, const Judge& judge, const Rewriter::Pass& tidy) {
  return Legalized(txpr, judge, tidy, {});
}

}  // namespace tenzr::passes
