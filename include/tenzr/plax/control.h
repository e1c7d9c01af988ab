// SPDX-License-Identifier: Apache-2.0
// The control-flow primitives, over lists of arrays. Each function given is traced once.
#pragma once

#include "tenzr/frontend/flat.h"

#pragma GCC visibility push(default)

namespace tenzr::plax {

using Function = std::function<std::vector<Array>(const std::vector<Array>&)>;

// `body` maps the carry and a slice of each of `xs` to the next carry and the values to stack.
// Returns the last carry, then the stacks.
std::vector<Array> Scan(const Function& body, const ArrayList& carry, const ArrayList& xs,
                        Int length, bool reverse = false);

// `test` returns one bool[]. `checkpoints` is as in LoopOptions.
std::vector<Array> While(const Function& test, const Function& body, const ArrayList& state,
                         Int checkpoints = 0);

// `index` is i32[]; out of range, it takes the last branch.
std::vector<Array> Case(const Array& index, const std::vector<Function>& branches,
                        const ArrayList& operands);

// f(operands), recomputed in the backward pass.
std::vector<Array> Checkpoint(const Function& f, const ArrayList& operands);

}  // namespace tenzr::plax

#pragma GCC visibility pop
