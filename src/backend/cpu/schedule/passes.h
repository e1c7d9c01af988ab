// SPDX-License-Identifier: Apache-2.0
// The passes over a plan, in the order in which pipeline.cc runs them. Each has a file.
#pragma once

#include "backend/cpu/ir/plan.h"

namespace tenzr::backend::cpu {

// Moves out of a loop the packing of a product's factor that is the same in every step.
void HoistPacking(Plan& plan);

// Puts first, in each reduction, the loop that tiles and threads will do best to divide.
void OrderLoops(Plan& plan);

// Turns tiny nests into scalar code, and short last axes that would idle the lanes into stores.
void UnrollShortAxes(Plan& plan);

// Joins kernels of one nest that have the same loops, so that values pass between them in
// registers.
void MergeKernels(Plan& plan);

// Drops the stores that nothing reads, such as those whose loads a merge has replaced.
void EliminateDeadStores(Plan& plan);

// Groups nests that share their first axis, the rows, and read only their own row of one another.
void GroupNests(Plan& plan);

// Chooses the rows and tasks of each large kernel, which gets one tile. Ungroups the others.
void DivideKernels(Plan& plan);

// Gives a nest the loops of an earlier one in its kernel, if it could then take its values from it.
void MatchProducerLoops(Plan& plan);

// Copies into order, once, what every row of a kernel reads with a stride.
void RepackOperands(Plan& plan);

// Gives each task its own accumulators for reductions over the rows, and combines them afterwards.
void SplitAccumulators(Plan& plan);

// Joins the nests within a kernel that have come to have the same loops.
void MergeWithinKernels(Plan& plan);

// Reorders the loops of a transposition, so that it uses up each cache line that it touches.
void BlockTranspositions(Plan& plan);

// Chooses the rows of a tile, and shrinks to one tile the buffers that only one kernel touches.
void TileKernels(Plan& plan);

// Chooses each product's tile of accumulators, and the order of its loops.
void TileProducts(Plan& plan);

// Chooses each other nest's vector axis and width, and whether its interior gets a loop of its own.
void Vectorize(Plan& plan);

// Runs the passes of blocks/code_passes.h on each block, and gives it tasks and scratch memory.
void ScheduleBlocks(Plan& plan);

// Lets updates, loop carries and donated inputs share buffers, and adds the copies that remain.
void PlaceCopies(Plan& plan);

// Copies each result that is an input, a constant or an earlier result to a buffer of its own.
void SeparateResults(Plan& plan);

// Makes general the regions that would be no faster with their sizes as constants.
void ChooseGeneralRegions(Plan& plan);

// Gives each buffer its place, reusing the arena as buffers die.
void AssignBuffers(Plan& plan);

// Has kernels that touch more than the last cache holds write their large results past it.
void MarkNonTemporalStores(Plan& plan);

}  // namespace tenzr::backend::cpu
