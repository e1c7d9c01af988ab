// SPDX-License-Identifier: Apache-2.0
// Rewrites a Txpr into equations that are StableHLO ops one to one, with nothing left open.

#pragma once

#include "txpr/expansions/value.h"

namespace tenzr::stablehlo {

// Takes a program that passes::Expand has been through. In the result, every reduction, scatter and
// sort has its region, and each equation means the same in Txpr and in StableHLO.
Txpr Legalize(const Txpr& txpr);

// The region of a built-in combiner.
Txpr CombinerRegion(Combiner combiner, DType dtype);

// legalize_indexing.cc
Expansion ScatterInOrder;  // Of the combiner kSet, whose last write must win.
Expansion SortByComparator;

}  // namespace tenzr::stablehlo
