// SPDX-License-Identifier: Apache-2.0
// A user's op that is defined by StableHLO text.
#pragma once

#include "tenzr/txpr/op_def.h"
#include "txpr/op_table.h"

namespace tenzr::stablehlo {

// A private function that applies the op. Being its own function, its names clash with no others.
// Throws if the op has neither a StablehloOp nor an Emit step.
std::string UserOpFunction(const OpDef& def, std::string_view function, const Types& operands,
                           const ArrayType& result);

// The same function as a program, so that an op without a host kernel can run on the host.
Txpr UserOpProgram(const OpDef& def, const Types& operands, const ArrayType& result);

}  // namespace tenzr::stablehlo
