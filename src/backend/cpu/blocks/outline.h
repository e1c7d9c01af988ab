// SPDX-License-Identifier: Apache-2.0
// Finds the parts of a program that do better as blocks than as loops.
#pragma once

#include "backend/cpu/ir/block.h"
#include "backend/cpu/options.h"
#include "tenzr/txpr/txpr.h"

namespace tenzr::backend::cpu {

// By the index in an equation's BlockAttrs.
using BlockTable = std::vector<Block>;

// Takes a legal program, and replaces each such part by an equation of the op `block`.
Txpr OutlineBlocks(const Txpr& txpr, const Options& options, BlockTable& blocks);

}  // namespace tenzr::backend::cpu
