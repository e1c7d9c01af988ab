// SPDX-License-Identifier: Apache-2.0
// The passes, each from Txpr to Txpr with the same inputs and outputs, sub-programs included.
#pragma once

#include <optional>

#include "tenzr/txpr/txpr.h"

namespace tenzr::passes {

// Removes what only transformations need: inlines calls, checkpoints (behind a barrier when they
// recompute) and custom derivatives, drops stop_gradient, and turns scan into while. Throws for
// what cannot be run: captured, and a custom_linear that has only a transpose.
Txpr Expand(const Txpr& txpr);
// The same for text that may be imported and differentiated. It keeps stop_gradient, and each
// custom derivative that is no mere shortcut. A decomposition becomes one too, under its label,
// since the loops that StableHLO gets for it have wrong derivatives.
Txpr ExpandForExport(const Txpr& txpr);
// As in "eigh[lower=true vectors=true]".
std::string LabelOf(const Primitive& decomposition);

// Whether it is a check_range, or holds one.
bool MayFailCheck(const Equation& equation);
// For a back end that fails on a check_range. Each gets only the worst of its ids, and what used
// its result takes true.
Txpr ReduceChecks(const Txpr& txpr);
// Moves the checks, and what they need, before all else, so that a run that fails has done little.
Txpr PutChecksFirst(const Txpr& txpr);

// Computes equations whose operands are all scalar constants or broadcasts of them.
Txpr FoldConstants(const Txpr& txpr);

// The same for any constants of at most so many elements, which also move into the loops and
// branches that use them. It may grow a program.
Txpr PropagateConstants(const Txpr& txpr, int64_t max_elements);

// Rewrites that keep every result bit for bit.
Txpr SimplifyAlgebra(const Txpr& txpr);

Txpr EliminateCommonSubexpressions(const Txpr& txpr);

// Also drops the unused results, carries and operands of control flow.
Txpr EliminateDeadCode(const Txpr& txpr);

// All of the above: what a back end starts from. Constants are propagated only if a size is given.
Txpr Simplify(const Txpr& txpr, int64_t max_propagated_elements = 0);

// Computes once, before a while loop, what its body would compute the same in every step.
Txpr HoistInvariants(const Txpr& txpr);

// Has each convolution with at least so many output features in a group, and each depthwise one,
// write them last. The ops between convolutions take the same layout.
Txpr PutFeaturesLast(const Txpr& txpr, int64_t min_features);

// The rewrites of Math::kFast on whole arrays.
Txpr Relax(const Txpr& txpr, bool has_fma);

// Turns a select between updates of one array into updates that can work in place. It
// leaves sub-programs as they are, and gives nothing if there is no such select.
std::optional<Txpr> LocalizeUpdates(const Txpr& txpr);

}  // namespace tenzr::passes
