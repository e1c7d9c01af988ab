// SPDX-License-Identifier: Apache-2.0
// From a Txpr of small arrays to the cheapest block that computes it.
#pragma once

#include "backend/cpu/blocks/evaluator.h"
#include "backend/cpu/ir/block.h"
#include "backend/cpu/options.h"
#include "tenzr/txpr/txpr.h"

namespace tenzr::backend::cpu {

// Takes the program of one row, whose equations all fit a block, and the layouts of its operands
// and results. The block has one piece, and no buffers yet. Gives nothing if it would take more
// than `max_instructions`.
std::optional<Block> Scalarize(const Txpr& txpr, std::span<const RowLayout> layouts,
                               int64_t max_instructions, const Options& options);

}  // namespace tenzr::backend::cpu
