// SPDX-License-Identifier: Apache-2.0
// The passes, each from Txpr to Txpr with the same inputs and outputs, sub-programs included.
#pragma once

#include "tenzr/txpr/txpr.h"

namespace tenzr::passes {

// Removes what only transformations need: inlines calls, checkpoints (behind a barrier when they
// recompute) and custom derivatives, drops stop_gradient, and turns scan into while. Throws for
// custom_linear and captured, which cannot be run.
Txpr Expand(const Txpr& txpr);

// Computes equations whose operands are all scalar constants or broadcasts of them.
Txpr FoldConstants(const Txpr& txpr);

// Rewrites that keep every result bit for bit.
Txpr SimplifyAlgebra(const Txpr& txpr);

Txpr EliminateCommonSubexpressions(const Txpr& txpr);

// Also drops the unused results, carries and operands of control flow.
Txpr EliminateDeadCode(const Txpr& txpr);

// All of the above: what a back end starts from.
Txpr Simplify(const Txpr& txpr);

// Computes once, before a while loop, what its body would compute the same in every step.
Txpr HoistInvariants(const Txpr& txpr);

}  // namespace tenzr::passes
