// SPDX-License-Identifier: Apache-2.0
// The rule that turns each operation into equations.
#pragma once

#include "common/lists.h"
#include "stablehlo/import/site.h"

namespace tenzr::stablehlo {

// Returns the results. Operands and attributes are as the text gave them: nothing is checked yet.
using Rule = VarIds(Site& s);
struct NamedRule {
  std::string_view name;
  Rule* rule;
};

// An elementwise op of the op table with no attributes needs no rule; these are all the others.
std::span<const NamedRule> ElementwiseRules(), ShapeRules(), LinearRules(), ReductionRules(),
    SortRules(), ControlRules(), CustomRules(), CollectiveRules(), DynamicRules();

// The rule for the custom call of that name.
Rule ApproxTopK;
// The same for a call that only programs with symbolic sizes have, or null.
Rule* DynamicCallRule(std::string_view target);
// Sets the results' shapes from a custom call's last operands, if it says that they give them.
void TakeShapeOperands(Site& s);

// The elements of a small integer array that depends only on constants and sizes. Throws for any
// other.
Ints KnownIntegers(Site& s, VarId var);
// reduce_window of the operands, which are the arrays and then their initial values.
VarIds ReduceWindows(Site& s, WindowAttrs window, const Program& region);

bool IsSupported(std::string_view name);
// Throws at the name's place, with the remedy.
void ExpectSupported(std::string_view name);
VarIds ApplyRule(std::string_view name, Site& site);

// Takes apart a flattened list of pairs, such as the low and high padding of each axis.
void SplitPairs(const Ints& pairs, Ints& first, Ints& second);

}  // namespace tenzr::stablehlo
