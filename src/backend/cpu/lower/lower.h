// SPDX-License-Identifier: Apache-2.0
// From a Txpr to a first plan.
#pragma once

#include "backend/cpu/blocks/outline.h"
#include "backend/cpu/ir/plan.h"
#include "backend/cpu/options.h"

namespace tenzr::backend::cpu {

// Takes a simplified program, and expands each equation that Lower has no loops or routine for into
// ones that it has.
Txpr Legalize(const Txpr& txpr, const Options& options);

// Expands what Legalize leaves. It follows OutlineBlocks, since these passes are written for loops:
// as blocks they would run no faster, and take seconds to compile.
Txpr ExpandFourierTransforms(const Txpr& txpr, const Options& options);

using Planner = std::function<Plan(const Txpr& subroutine, bool is_chunk)>;

// Takes a legal program, and the blocks that it names. Gives a kernel of one nest to
// each array that is worth storing; everything else is computed where it is used.
Plan Lower(const Txpr& txpr, BlockTable blocks, const Planner& planner, const Options& options);

}  // namespace tenzr::backend::cpu
