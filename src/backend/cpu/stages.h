// SPDX-License-Identifier: Apache-2.0
// The passes from a simplified Txpr to a plan that is ready for LLVM, in order.
#pragma once

#include "backend/cpu/plan.h"
#include "tenzr/txpr/txpr.h"

namespace tenzr::backend::cpu {

Txpr ExpandArgReductions(const Txpr& txpr);

// A nest for each array that is worth storing, with everything else computed where it is used.
Plan Lower(const Txpr& txpr, const Ints& donated);

// Joins nests with the same loops, so that values pass between them in registers.
void MergeNests(Plan& plan);

// Groups nests that share their first axis into kernels that run a tile of rows at a time, shrinks
// the buffers between them to one tile, and divides large kernels among threads.
void TileKernels(Plan& plan, int64_t threads);

// Chooses each nest's vector axis and width, for registers of `vector_bytes`.
void Vectorize(Plan& plan, int64_t vector_bytes);

// Lets updates, loop carries and donated inputs share buffers, and adds the copies that remain.
void PlaceCopies(Plan& plan);

// Gives each buffer its place, reusing the arena by lifetime.
void PlanMemory(Plan& plan);

// Has kernels that touch more than the last cache holds write their large results past it.
void StreamStores(Plan& plan, int64_t cache_bytes);

std::string ToString(const Plan& plan);

}  // namespace tenzr::backend::cpu
