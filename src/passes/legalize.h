// SPDX-License-Identifier: Apache-2.0
// The pass that replaces each equation that a target lacks by an expansion.

#pragma once

#include "passes/rewriter.h"
#include "txpr/uses.h"

namespace tenzr::passes {

// An equation where it stands.
struct Site {
  Types operands() const { return txpr.TypesOf(equation.inputs); }
  Types results() const { return txpr.TypesOf(equation.outputs); }

  const Equation& equation;
  const Txpr& txpr;
  const Uses& uses;
  const std::vector<bool>& is_constant;  // By variable.
};

// Gives the expansion that a target needs for the equation, or null if it has the op as it stands.
using Judge = std::function<Expansion*(const Site&)>;

// What an expansion writes goes through `tidy`, if that is given, and is then judged in its turn.
// An expansion may wrap the op itself, as a guarded division does, and is not applied to that
// again.
Txpr Legalize(const Txpr& txpr, const Judge& judge, const Rewriter::Pass& tidy = nullptr);

}  // namespace tenzr::passes
