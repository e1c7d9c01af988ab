// SPDX-License-Identifier: Apache-2.0
// The run-time checks that TENZR_CHECKS=1 and JitOptions::checks turn on.
#pragma once

#include "kernels/kernels.h"

namespace tenzr::backend::interpreter {

// Read from the environment once.
bool ChecksEnabled();

// Throws if the primitive would clamp an index or drop a write.
void CheckIndices(const Primitive& primitive, const kernels::Tensors& operands);

// As in "sqrt in block3 (backward pass)", from this thread's scope.
std::string DescribeOp(const Primitive& primitive);

}  // namespace tenzr::backend::interpreter
