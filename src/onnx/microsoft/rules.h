// SPDX-License-Identifier: Apache-2.0
// The families of ops that ONNX Runtime's optimiser and quantiser write, each in a file of its
// name.
#pragma once

#include "onnx/rules.h"

namespace tenzr::onnx::microsoft {

Rules AttentionRules();
Rules BlockRules();
Rules FusedRules();
Rules QLinearRules();

// `y` plus that operand, if the node has it.
Array PlusBias(const Call& call, const Array& y, size_t operand);

}  // namespace tenzr::onnx::microsoft
