// SPDX-License-Identifier: Apache-2.0
// The run-time checks that TENZR_CHECKS=1 turns on.
#pragma once

#include "kernels/kernels.h"

namespace tenzr::backend::interpreter {

// Read from the environment once.
bool ChecksEnabled();

// Throws if the primitive would clamp an index or drop a write.
void CheckIndices(const Primitive& primitive, const kernels::Tensors& operands);

// Throws if a result holds NaN and no operand does.
void CheckNoNewNan(const Primitive& primitive, const kernels::Tensors& operands,
                   const kernels::Tensors& results);

}  // namespace tenzr::backend::interpreter
