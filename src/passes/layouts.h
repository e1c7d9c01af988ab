// SPDX-License-Identifier: Apache-2.0
// What the passes that change layouts share.
#pragma once

#include <optional>

#include "txpr/builder.h"

namespace tenzr::passes {

// Appends the same op on `inputs`, whose axes are in this order, as those of its result will be.
// Gives nothing unless it is an op whose arrays all have the same axes, such as a pad.
std::optional<VarId> AppendReordered(Builder& b, const Equation& equation, VarIds inputs,
                                     const Ints& order);

// Appends the same reduction of `x`, whose axes are in `order`. The result's are in `result_order`.
VarId AppendReduction(Builder& b, const Equation& reduce, VarId x, const Ints& order,
                      const Ints& result_order);

}  // namespace tenzr::passes
