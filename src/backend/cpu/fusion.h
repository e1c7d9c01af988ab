// SPDX-License-Identifier: Apache-2.0
// The cost model: how each equation is compiled, and which arrays are stored.
#pragma once

#include "tenzr/txpr/txpr.h"

namespace tenzr::backend::cpu {

enum class Treatment : uint8_t {
  kView,     // Index arithmetic.
  kFormula,  // Each element is an expression, which can be computed where it is used.
  kNest,     // Loops of its own, into which its operands fuse.
  kGemm,     // A library's matrix product, which takes strided views.
  kKernel,   // Any other call of a kernel.
  kControl,
};

Treatment TreatmentOf(const Txpr& txpr, const Equation& equation);

// The sizes of a dot_general as a batch of matrix products.
struct ProductSizes {
  ProductSizes(const Txpr& txpr, const Equation& dot);
  int64_t m, n, k;
};

struct Fusion {
  explicit Fusion(const Txpr& txpr);

  std::vector<Treatment> treatments;  // By equation.
  // By variable.
  std::vector<const Equation*> definitions;
  std::vector<const Equation*> first_users;
  std::vector<int32_t> uses;
  std::vector<bool> is_stored;  // For the result of a view or formula.
};

}  // namespace tenzr::backend::cpu
