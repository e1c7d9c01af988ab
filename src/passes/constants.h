// SPDX-License-Identifier: Apache-2.0
// Work that depends only on constants, such as the arrays that a function captures.
#pragma once

#include <vector>

#include "tenzr/txpr/txpr.h"

namespace tenzr::passes {

// The program, with the same inputs, but using these values in place of the leading ones. A value
// without a buffer leaves its input as it is.
Txpr WithInputsFixed(const Txpr& txpr, const std::vector<detail::Tensor>& values);

// Whether the equation may be computed while compiling.
bool IsFoldable(const Equation& equation);

// By variable: whether it depends only on constants.
std::vector<bool> ConstantVariables(const Txpr& txpr, const Ints& constant_inputs = {});

// For Math::kFast: moves a constant factor for each feature from the result of a convolution or
// product into its constant weights, and adds up the constant offsets. That folds a batch norm.
Txpr FoldScales(const Txpr& txpr);

}  // namespace tenzr::passes
