// SPDX-License-Identifier: Apache-2.0
// Recognises a mapped program, and lays its arrays out for vectors across the batch.
#pragma once

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/options.h"
#include "passes/axis_classes.h"
#include "txpr/uses.h"

namespace tenzr::backend::cpu {

// The class of axes that nearly all the program's arithmetic has, if one looks like a batch.
passes::Rows BatchOf(const Txpr& txpr, const passes::AxisClasses& classes, const Options& options);

// A chunk's rows are the first axis of its results.
passes::Rows RowsOfChunk(const Txpr& chunk, const passes::AxisClasses& classes);

// That of the equations at these positions. `edge` is what they take and give.
cost::BatchWork WorkOf(const Txpr& txpr, const Uses& uses, const std::vector<size_t>& positions,
                       const VarIds& edge, const passes::Rows& rows);

// Makes subroutines of the parts that treat the examples independently, where they hold loops or
// other work that no block can. Each runs on a few examples at a time, which threads divide, so its
// arrays stay in the cache, and its loops end as soon as those few are done.
Txpr OutlineChunks(Txpr txpr, const Options& options);

// Puts the batch last, if the axes of one example are too short for vectors, or it is a chunk.
Txpr WithBatchLast(Txpr txpr, const Options& options);

}  // namespace tenzr::backend::cpu
