// SPDX-License-Identifier: Apache-2.0
// Merges equations that compute the same thing.

#include <numeric>
#include <unordered_map>

#include "passes/passes.h"
#include "passes/rewriter.h"
#include "txpr/program.h"

namespace tenzr::passes {

Txpr EliminateCommonSubexpressions(const Txpr& txpr) {
  std::unordered_map<std::string, VarId> seen(txpr.Equations().size());
  const auto merge = [&](Rewriter& rewriter, const Equation& equation) -> std::optional<VarIds> {
    if (!equation.programs.empty() || HasEffects(equation) || equation.op == OpCode::kBarrier) {
      return std::nullopt;
    }
    std::string key(1, static_cast<char>(equation.op));
    const auto count = static_cast<int32_t>(equation.inputs.size());
    key.append(reinterpret_cast<const char*>(&count), sizeof(count));
    key.append(reinterpret_cast<const char*>(equation.inputs.data()), count * sizeof(VarId));
    detail::AppendKey(equation.attributes, key);
    const auto [entry, is_new] = seen.try_emplace(std::move(key));
    // The rewriter gives a kept equation the next variables.
    if (is_new) entry->second = static_cast<VarId>(rewriter.out().Variables().size());
    if (is_new) return std::nullopt;
    VarIds earlier(equation.outputs.size());
    std::iota(earlier.begin(), earlier.end(), entry->second);
    return earlier;
  };
  return Rewriter::Run(txpr, EliminateCommonSubexpressions, merge);
}

}  // namespace tenzr::passes
