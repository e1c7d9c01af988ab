// SPDX-License-Identifier: Apache-2.0
// Runs a branch or a loop's step for only some examples of a batch.
#pragma once

#include "transforms/batching/batch.h"

namespace tenzr {

// For each result of the branches, the input that it can update in place, or Footprint::kNoInput.
// No input serves two results.
Ints UpdatedInputs(const std::vector<Program>& branches);

// Applies the program to the `chosen` examples, of which there is at least one, and keeps `results`
// for the others. Where `updated` names an input, the result takes its place: the two must be equal
// for the chosen examples.
Arrays RunWhere(const Array& chosen, const Program& program, Batch in, const Arrays& results,
                const Ints& updated);

}  // namespace tenzr
