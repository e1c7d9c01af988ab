// SPDX-License-Identifier: Apache-2.0
// Sample uses of each primitive.
#pragma once

#include "support/arrays.h"

namespace tenzr::test {

struct OpSample {
  Function f;
  Arrays inputs;  // Floating ones are float64, away from kinks and ties.
};

// Empty for an op that nobody has written a sample for, which fails the tests that walk the table.
std::vector<OpSample> SamplesOf(OpCode op);

// Operands of this type within the domain of an elementwise op.
Arrays ElementwiseOperands(OpCode op, DType dtype);

}  // namespace tenzr::test
