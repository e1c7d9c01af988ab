// SPDX-License-Identifier: Apache-2.0
// Which equations a block can hold.
#pragma once

// A plain block takes equations of small arrays. A block with rows takes equations that keep its
// rows apart, as Vmap's do, if the rest of each array is small.

#include "passes/axis_classes.h"
#include "txpr/uses.h"

namespace tenzr::backend::cpu {

// Whether a block with these rows, or a plain one if there are none, can hold the equation.
bool FitsBlock(const Txpr& txpr, const Uses& uses, const Equation& equation,
               const passes::Rows& rows = {});

// The rows of a block that could hold an equation which is too large for a plain one, if any.
passes::Rows BlockRowsOf(const Txpr& txpr, const Uses& uses, const Equation& equation,
                         const passes::AxisClasses& classes);

// Whether some block is sure to take this factorisation, whatever surrounds it.
bool FactorizationFitsBlock(const Txpr& txpr, const Equation& equation);

// How many instructions the equation may add to a block, before loops would serve better.
int64_t AllowanceOf(const Uses& uses, const Equation& equation);

}  // namespace tenzr::backend::cpu
