// SPDX-License-Identifier: Apache-2.0
// Notes on each step which equations it computes.

#include <set>

#include "backend/cpu/lower/lowering.h"

namespace tenzr::backend::cpu {
namespace {

// A block or a subroutine stands for the equations in it, with those of its loops and branches.
void AddOrigin(const Equation& equation, const ScopePath& outer, Origins& origins,
               bool is_within = false) {
  const ScopePath scope = outer.Then(equation.scope);
  if (!HasTrait(equation.op, kOpaque)) origins.ops.push_back({equation.op, scope});
  if (!HasTrait(equation.op, kOpaque) && !is_within) return;
  for (const Program& program : equation.programs) {
    for (const Equation& inner : program->Equations()) AddOrigin(inner, scope, origins, true);
  }
}

// The equations of a sub-program have scopes within that of its own equation.
void PutWithin(const ScopePath& outer, Origins& origins) {
  for (Origins::Op& origin : origins.ops) origin.scope = outer.Then(origin.scope);
}

}  // namespace

Origins Lowering::OriginsOf(const Equation& equation) const {
  std::set<const Equation*> fused = {&equation};
  for (std::vector pending = {&equation}; !pending.empty() && equation.programs.empty();) {
    const Equation* user = pending.back();
    pending.pop_back();
    for (const VarId var : user->inputs) {
      const Equation* producer = uses_.DefinitionOf(var);
      if (buffer_of_[var] == kNone && fused.insert(producer).second) pending.push_back(producer);
    }
  }
  Origins origins;
  for (const Equation* part : fused) AddOrigin(*part, {}, origins);
  return origins;
}

void Lowering::NoteOrigins(const Origins& origins, size_t first_step) {
  for (Step& step : std::span(region_.steps).subspan(first_step)) {
    ForEachOrigins(step, [&](Origins& own) { own = origins; });
    for (Region& region : step.regions()) {
      ForEachStep(region, [&](Step& inner) {
        ForEachOrigins(inner, [&](Origins& own) { PutWithin(origins.ops[0].scope, own); });
      });
    }
  }
}

}  // namespace tenzr::backend::cpu
