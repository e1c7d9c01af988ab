// SPDX-License-Identifier: Apache-2.0
// The passes, each from Txpr to Txpr with the same inputs and outputs, sub-programs included.
#pragma once

#include <optional>

#include "kernels/kernels.h"
#include "kernels/strided.h"

namespace tenzr::passes {

// Removes what only transformations need: inlines calls, checkpoints (behind a barrier when they
// recompute) and custom derivatives, drops stop_gradient, and turns scan into while. Throws for
// what cannot be run: captured, and a custom_linear that has only a transpose.
Txpr Expand(const Txpr& txpr);
// The same for text that may be imported and differentiated. It keeps stop_gradient, and each
// custom derivative that is no mere shortcut. An op whose expansion would not have its derivative,
// such as a decomposition, becomes one too, under its label.
Txpr ExpandForExport(const Txpr& txpr);
// As in "eigh[lower=true vectors=true]".
std::string LabelOf(const Primitive& primitive);

// Whether it is a check_range, or holds one.
bool MayFailCheck(const Equation& equation);
// For a back end that fails on a check_range. Each gets only the worst of its ids, and what used
// its result takes true.
Txpr ReduceChecks(const Txpr& txpr);
// Moves the checks, and what they need, before all else, so that a run that fails has done little.
Txpr PutChecksFirst(const Txpr& txpr);

// How much FoldConstants computes. By default that is only what is one number throughout, and so
// never grows a program.
struct Folding {
  // Arrays of at most so many elements, such as a Jacobian's seed or a robot's geometry. These also
  // move into the loops and branches that use them.
  int64_t max_small_elements = 0;
  // Larger ones, such as transformed weights. It leaves views, and elementwise work that would make
  // an array larger, such as widening quantised weights.
  bool takes_large = false;
  // Runs an op. Those two need one that takes every foldable op.
  kernels::Tensors (*compute)(const Primitive&, kernels::Tensors,
                              const std::vector<ArrayType>&) = kernels::Apply;
  detail::Tensor (*write_out)(detail::Tensor) = kernels::Dense;  // A broadcast.
};
// Computes now what the program would compute from its constants in every run.
Txpr FoldConstants(const Txpr& txpr, const Folding& folding = {});

// Rewrites that keep every result bit for bit.
Txpr SimplifyAlgebra(const Txpr& txpr);

Txpr EliminateCommonSubexpressions(const Txpr& txpr);

// Also drops the unused results, carries and operands of control flow.
Txpr EliminateDeadCode(const Txpr& txpr);

// All of the above: what a back end starts from.
Txpr Simplify(const Txpr& txpr, const Folding& folding = {});

// Computes once, before a while loop, what its body would compute the same in every step.
// An outermost loop skips large work of that kind if it makes no step.
Txpr HoistInvariants(const Txpr& txpr);

// Has each convolution with at least so many output features in a group, and each depthwise one,
// write them last. The ops between convolutions take the same layout.
Txpr PutFeaturesLast(const Txpr& txpr, int64_t min_features);

// The rewrites of Math::kFast on whole arrays.
Txpr Relax(const Txpr& txpr, bool has_fma);

// Turns a select between updates of one array into updates that can work in place, and reads a
// small part of an elementwise result from its operands instead. It leaves sub-programs as they
// are, and what depends only on the first `num_invariant` inputs. It gives nothing if nothing
// changes.
std::optional<Txpr> Localize(const Txpr& txpr, size_t num_invariant);

}  // namespace tenzr::passes
