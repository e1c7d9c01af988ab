// SPDX-License-Identifier: Apache-2.0
// The checked specification of a plan.
#pragma once

#include "backend/cpu/ir/plan.h"

namespace tenzr::backend::cpu {

// Throws an Error that names `pass`, the last to have run, unless all of this holds:
//
// - Expressions are well typed, use only earlier ones, and agree with the buffers that they load.
//   Stores stay within their buffers, and those with an accumulator fit the nest's loops.
// - A step lists all that it touches, and writes no constant and no input that was not donated.
// - Each element is written before it is read, and no step, tile or iteration writes outside its
//   own part of a buffer. See verify_elements.h.
// - The nests of a tiled kernel share their rows, tiles hold whole vectors, and no step has more
//   tasks than the target has threads.
// - A library call has its scratch memory, and results apart from its operands.
// - After buffer assignment each buffer in use has a place, and no two that are live at once
//   overlap.
void Verify(const Plan& plan, std::string_view pass);

}  // namespace tenzr::backend::cpu
