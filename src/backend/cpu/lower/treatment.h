// SPDX-License-Identifier: Apache-2.0
// How each equation is compiled.
#pragma once

#include "backend/cpu/options.h"
#include "txpr/op_table.h"

namespace tenzr::backend::cpu {

enum class Treatment : uint8_t {
  kView,         // Index arithmetic.
  kFormula,      // Each element is an expression, which can be computed where it is used.
  kNest,         // Loops of its own, into which its operands fuse.
  kProduct,      // A register-tiled nest. Its operands fuse into the nests that pack them.
  kLibraryCall,  // A call, or a block, on dense operands.
  kStep,         // Control flow, a constant, a barrier or a copy of bytes.
  kNothing,      // Its results are empty.
};

// Whether an equation's result can be computed in its users, and its operands in it.
constexpr bool IsFusible(Treatment t) { return t == Treatment::kView || t == Treatment::kFormula; }
constexpr bool FusesOperands(Treatment t) {
  return IsFusible(t) || t == Treatment::kNest || t == Treatment::kProduct;
}

// For an equation that Legalize keeps. It asks this too, since some needs depend on the answer.
Treatment TreatmentOf(const Txpr& txpr, const Equation& equation);

// Whether its vectors lie along its input features, which are last, since it has few output
// features.
bool SumsAlongFeatures(const Txpr& txpr, const Equation& convolution);

// The sizes of a dot_general as a batch of matrix products.
struct ProductSizes {
  ProductSizes(const Txpr& txpr, const Equation& dot);
  int64_t m, n, k;
};

// Whether a product's batch is last in its larger operand, and long enough for a vector.
bool HasBatchLast(const Txpr& txpr, const Equation& dot);

}  // namespace tenzr::backend::cpu
